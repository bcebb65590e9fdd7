"""Figures that others have published for public data."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import balanced_accuracy_score, f1_score

import annotrust
from annotrust import methods
from annotrust.kinds.choice.metrics import score_annotated
from tests.support import shared

# F1 on RTE, from Table 8 of Li et al. (2019).
TABLE_8 = [
    ("dawid-skene", 92.6),
    ("glad", 92.4),
    ("lfc", 92.5),
    (methods.LFC(features=True), 92.5),
    ("cubam", 92.6),
    ("yan", 90.4),
    ("vi", 92.5),
    (methods.VI(inference="bp"), 92.5),
    ("ibcc", 92.3),
    (methods.IBCC(inference="gibbs"), 92.3),
    ("minimax", 92.4),
    ("mace", 92.4),
    (methods.MACE(inference="em"), 92.4),
    ("catd", 92.3),
    ("pm", 92.0),
    ("em-mv", 92.5),
    ("em-opt", 92.4),
]


@cache
def rte():
    """With entailment as class 1. The paper's vote owes its F1 to giving ties to class 0."""
    folder = shared("data/content/rte")
    frame, gold = (
        pd.read_csv(folder / name, dtype=str) for name in ("annotations.csv", "gold.csv")
    )
    frame["label"] = (frame["label"] == "entailment").astype(int)
    data = annotrust.read(frame, items=folder / "items.csv")
    return data, (gold.set_index("item")["label"] == "entailment").astype(int)


def score_on_rte(method):
    """F1, and the balanced accuracy on the 65 items whose votes tie.

    The vote's F1 is within a point of the best, so only the ties tell a method from the vote.
    """
    data, gold = rte()
    labels = annotrust.aggregate(data, method=method).items["label"]
    tied = data.items[np.ptp(data.votes(), axis=1) == 0]
    on_ties = balanced_accuracy_score(gold[tied], labels[tied])
    return 100 * f1_score(gold, labels[gold.index]), on_ties


@pytest.mark.parametrize(("method", "published"), TABLE_8, ids=lambda v: getattr(v, "name", v))
def test_rte_is_near_the_paper_or_above_and_ties_are_broken_on_merit(method, published):
    f1, on_ties = score_on_rte(method)

    assert f1 > published - 0.4
    assert on_ties > 0.58


def test_the_vote_has_the_papers_f1_but_breaks_ties_no_better_than_chance():
    assert score_on_rte("majority") == (pytest.approx(91.9, abs=0.1), 0.5)


def test_kos_fails_on_rte_exactly_as_in_the_paper():
    assert score_on_rte("kos")[0] == pytest.approx(63.2, abs=0.1)


@pytest.mark.parametrize("dataset", ["rte", "bluebird", "dog", "ms", "zencrowd-us"])
@pytest.mark.parametrize(("name", "slack"), [("bwa", 0.2), ("ibcc", 0.1), ("ebcc", 0.5)])
def test_accuracy_matches_the_authors_code(name, slack, dataset):
    folder = shared(f"data/labels/{dataset}")
    peers = pd.read_csv(shared("data/peer-results.csv"), index_col=["dataset", "method"])

    result = annotrust.aggregate(folder / "annotations.csv", method=name)

    with_gold = annotrust.read(result.data, gold=folder / "gold.csv")
    accuracy = score_annotated(result.fit.posterior, with_gold)["accuracy"]
    assert accuracy == pytest.approx(peers["accuracy"][dataset, name.upper()], abs=slack)


def test_dawid_skene_gives_the_known_class_shares_of_the_anaesthetists_ratings():
    folder = shared("data/special/anaesthesia")
    reference = pd.read_csv(folder / "reference-marginals.csv")

    result = annotrust.aggregate(folder / "annotations.csv", method="dawid-skene", repeats="all")

    assert_allclose(result.probabilities.mean(), reference.iloc[:, -1], atol=0.005)
    assert result.items["label"].iloc[1] == "4"
    close_calls = result.probabilities.iloc[[6, 34]]
    assert_allclose(close_calls, [[0.98, 0.02, 0, 0], [0, 0.95, 0.05, 0]], atol=0.01)
