from collections import Counter
from math import gcd

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import annotrust
from annotrust.core import ids, scores
from annotrust.core.encoding import encode_annotations
from tests.support import long_table

ROWS = st.lists(
    st.tuples(st.integers(0, 3), st.sampled_from("ab"), st.sampled_from("xyz")), min_size=1
)


def encoded(rows, repeats):
    return encode_annotations(*map(pd.Series, zip(*rows, strict=True)), repeats=repeats)


def in_lowest_terms(rows):
    counts = Counter(rows)
    divisor = {row: gcd(*(n for r, n in counts.items() if r[:2] == row[:2])) for row in counts}
    return [row for row, n in counts.items() for _ in range(n // divisor[row])]


@given(ROWS)
def test_repeats_follow_their_rule(rows):
    expected = {
        "all": rows,
        "distinct": in_lowest_terms(rows),
        "last": {row[:2]: row for row in rows}.values(),
        "first": {row[:2]: row for row in reversed(rows)}.values(),
    }
    for repeats, kept in expected.items():
        data = encoded(rows, repeats)
        assert list(data.to_frame().itertuples(index=False)) == sorted(kept)
        assert bool(data.warnings) == (len(expected["last"]) < len(rows))


@given(ROWS)
def test_the_sparse_majority_is_the_dense_one(rows):
    data = encoded(rows, "all")

    np.testing.assert_array_equal(scores.majority(data), scores.winners(data.votes(data.voice)))


@pytest.mark.parametrize(
    "ordered", [["t1", "t2", "t10", "u"], ["-2", "-1", "0.5", "3", "10"], [2, 10], [10, "a"]]
)
def test_ids_sort_as_people_would_have_them(ordered):
    assert ids.encode(pd.Series(ordered[::-1]), "item")[1].tolist() == ordered


def test_numbers_match_their_spelling_and_nothing_else():
    assert ids.locate([7, 8.0, 9], pd.Index(["8", "7", "09"])).tolist() == [1, 0, -1]


def test_annotations_cannot_be_changed():
    data = annotrust.read(long_table("xy"))

    with pytest.raises(ValueError, match="read-only"):
        data.label[0] = 1


def test_a_tie_is_flagged_and_goes_to_the_class_that_sorts_first():
    items = annotrust.aggregate(long_table("yx", "xy", "yy"), method="majority").items

    assert items["label"].tolist() == ["x", "x", "y"]
    assert items["tie"].tolist() == [True, True, False]


def test_reliability_matches_enumeration():
    prior, knows, given = np.array([0.5, 0.3, 0.2]), np.array([0.9, 0.6, 0.2]), np.array([0, 2, 0])
    joint = np.zeros((3, 2, 2, 2))  # The true class, then whether each annotator knew it.
    for truth, *knew in np.ndindex(joint.shape):
        answers = np.where(knew, knows * (given == truth), (1 - knows) / 3)
        joint[(truth, *knew)] = prior[truth] * answers.prod()
    joint /= joint.sum()

    found = scores.reliability_from(knows + (1 - knows) / 3, joint.sum(axis=(1, 2, 3))[given], 3)

    np.testing.assert_allclose(found, [joint.take(1, axis=j).sum() for j in (1, 2, 3)])
