"""Values that are no answers, maps of values, and scales."""

import numpy as np
import pandas as pd
import pytest

import annotrust
from annotrust import InputError
from annotrust.registry import KINDS
from tests.io.layouts import offered, read_with
from tests.io.support import said
from tests.io.test_every_kind import Job, by_item

TEXT = "We drove to Varnby with Ola and Mira."


def table(labels):
    rows = [(f"i{k // 3}", f"r{k % 3}", label) for k, label in enumerate(labels)]
    return pd.DataFrame(rows, columns=["item", "annotator", "label"])


@pytest.mark.parametrize("answer", ["choice", "rating"])
@pytest.mark.parametrize(
    ("scale", "code", "counts"),
    [
        ([1, 2, 3, 4, 5], 99, False),
        ([1, 2, 3, 4, 5], -1, False),
        ([0, 1], -99, False),
        ([0, 1], -1, True),
        ([*range(9)], 9, True),
        ([10, 35, 80], 99, True),
    ],
)
def test_a_code_beside_a_scale_is_no_answer(answer, scale, code, counts):
    frame = table([*scale, code] * 6)

    data = annotrust.read(frame, answer=answer)

    assert len(data) == len(frame) - 6 * (not counts)
    assert counts or said(data, f"'{code}'")
    assert len(annotrust.read(frame, answer=answer, missing=[])) == len(frame)


def test_a_class_that_a_model_knows_or_a_map_gives_is_no_code():
    model = annotrust.aggregate(table(np.repeat([1, 2, 3, 50, 99], 6))).model

    assert len(model.predict(table([1, 2, 3, 99, 99, 99])).annotations) == 6
    assert len(annotrust.read(table(["lo", "mid", "hi"]), map={"lo": -1, "mid": 1, "hi": 2})) == 3


@pytest.mark.parametrize("answer", ["choice", "rating", "multi", "pair"])
def test_a_judges_failure_is_no_answer(answer):
    rows = Job(answer, 0).rows().reset_index(drop=True)
    failed = rows.assign(label=rows["label"].mask(rows.index % 7 == 0, "__invalid__"))

    data = annotrust.read(failed, answer=answer)

    assert by_item(data) == by_item(annotrust.read(rows[rows.index % 7 > 0], answer=answer))
    assert sum(data.skipped.values()) == sum(rows.index % 7 == 0)


@pytest.mark.parametrize("answer", KINDS)
def test_a_map_gives_the_labels_that_it_names(answer):
    rows = (job := Job(answer, 0)).rows().assign(item=lambda rows: rows.index)
    rows = rows.filter(
        ["item", "annotator", "label", "left", "right", "model_a", "model_b", "text"]
    )
    old = {"choice": "cat", "rating": "2", "multi": "cost", "pair": "tie", "spans": "PER"}
    old = (old | {"text": "a bird sang", "boxes": "cat"})[answer]
    odd = rows.assign(label=rows["label"].str.replace(old, "Odd"))

    assert by_item(read_with(odd, ["--answer", answer, "--map", f"odd={old}"])) == by_item(
        job.expected
    )


def panel(last):
    truth = np.random.default_rng(0).integers(1, 8, 60)
    return pd.DataFrame({"item": range(60), "r1": truth, "r2": truth, "r3": last(truth)})


@pytest.mark.parametrize("other", [lambda x: (x - 1) / 6, lambda x: (x - 1) * 100 / 6])
def test_a_judge_on_another_scale_is_brought_to_the_usual_one(other):
    data = annotrust.read(panel(other), answer="rating", format="wide")

    assert data.value[data.annotator == 2] == pytest.approx(data.value[data.annotator == 0])
    assert said(data, "r3 from 0 to 1")
    with pytest.raises(InputError, match="--annotator-column r3"):
        annotrust.read(panel(other), answer="rating")


@pytest.mark.parametrize("habit", [lambda x: x.clip(3, 5), lambda x: (x - 2).clip(1)])
def test_a_cautious_or_harsh_rater_is_on_the_same_scale(habit):
    data = annotrust.read(frame := panel(habit), answer="rating")

    assert data.value[data.annotator == 2].tolist() == frame["r3"].tolist()


@pytest.mark.parametrize("shift", [(0, -1), (1, 1), (1, 0)])
def test_offsets_that_count_otherwise_are_read_by_the_offer(shift):
    ends = np.array([[12, 18], [24, 27], [32, 36]]) + shift
    rows = pd.DataFrame(ends, columns=["start", "end"]).assign(
        item="s", annotator="a", label="X", text=TEXT
    )

    with pytest.raises(InputError, match="cut a word") as refusal:
        annotrust.read(rows, answer="spans")

    data = read_with(rows, ["--answer", "spans", *offered(refusal.value)[0]])
    assert list(data.words(data.marks)) == ["Varnby", "Ola", "Mira"]


@pytest.mark.parametrize(
    ("absent", "n_blank"), [(lambda k, j: (j > 0) & (k > 7), 4), (lambda k, j: k % 3 == j, 0)]
)
def test_without_empty_rows_a_team_has_read_everything_unless_items_were_dealt_out(absent, n_blank):
    rows = [(k, j, 12, 18, "LOC", TEXT) for k in range(10) for j in range(3) if not absent(k, j)]
    frame = pd.DataFrame(rows, columns=["item", "annotator", "start", "end", "label", "text"])

    assert np.sum(~annotrust.read(frame, answer="spans").is_mark) == n_blank


@pytest.mark.parametrize("answer", ["choice", "rating"])
def test_a_minus_one_on_which_annotators_agree_is_a_step_of_the_scale(answer):
    assert len(annotrust.read(table(np.repeat([-1, 0, 1, 2, 3] * 4, 3)), answer=answer)) == 60
