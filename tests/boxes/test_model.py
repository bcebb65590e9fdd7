from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import annotrust
from annotrust import simulate
from annotrust.core.boxes import Rectangles
from benchmarks import boxes as benchmark
from tests.kinds.boxes_case import COLUMNS, Study, by_item, f1, iou, matched
from tests.support import shared

corner, side = st.integers(-5, 20), st.integers(1, 15)
rectangles = st.lists(st.tuples(st.integers(0, 2), corner, corner, side, side, st.just(0)))


def table(*rows):
    return pd.DataFrame(rows, columns=["item", "annotator", *COLUMNS])


@given(rectangles, rectangles, st.sampled_from([0.3, 0.5]))
def test_overlaps_are_those_of_all_pairs(ones, others, least):
    row, other, _ = Rectangles.of(ones).overlaps(Rectangles.of(others), least)

    assert {*zip(row, other, strict=True)} == {
        (i, j)
        for i, a in enumerate(ones)
        for j, b in enumerate(others)
        if a[0] == b[0] and iou(a[1:], b[1:]) >= least
    }


def test_the_vote_is_the_median_of_what_over_half_drew():
    cats = [("i", who, x, 0, 50, 50, "cat") for who, x in zip("abc", (0, 2, 9), strict=True)]
    rows = table(*cats, ("i", "a", 200, 0, 9, 9, "dog"), ("i", "d", *[None] * 5))

    boxes = annotrust.aggregate(rows, answer="boxes", method="box-vote").boxes

    assert boxes.to_numpy().tolist() == [["i", 2, 0, 50, 50, "cat", 0.75, 3]]


def test_having_drawn_nothing_is_evidence_and_not_having_looked_is_none():
    rows, lone = simulate.boxes(n_items=100).annotations, ("z", "a8", 9, 9, 50, 50, "cat")
    blanks = [("z", who, *[None] * 5) for who in ("a1", "a2", "a3")]

    alone, opposed = (
        annotrust.aggregate(pd.concat([rows, table(lone, *more)]), answer="boxes")
        for more in ([], blanks)
    )

    assert (alone.items["n_boxes"]["z"], opposed.items["n_boxes"]["z"]) == (1, 0)


def test_those_who_draw_the_same_box_everywhere_do_not_win():
    good = [(k, who, 10 + k, 20, 30, 30, "cat") for k in range(30) for who in "ab"]
    lazy = [(k, who, 0, 0, 640, 480, "cat") for k in range(30) for who in "cd"]

    result = annotrust.aggregate(table(*good, *lazy), answer="boxes")

    assert result.boxes["width"].tolist() == [30] * 30
    assert result.annotators["flag"].tolist() == ["ok", "ok", "spammer", "spammer"]


def test_a_rider_and_a_bicycle_stay_two_objects():
    things = [(0, 0, 50, 80, "rider"), (0, 10, 52, 80, "bicycle")]
    rows = table(*(("i", who, *box) for who in "abc" for box in things))

    assert annotrust.aggregate(rows, answer="boxes").boxes[COLUMNS].values.tolist() == [
        *map(list, things)
    ]


def test_it_learns_who_draws_loosely_and_who_swaps_classes():
    crowd, rng = simulate.boxes(n_items=150), np.random.default_rng(0)
    true = crowd.gold
    shaky = true.assign(x=true["x"] + true["width"] * rng.normal(0, 0.1, len(true)))
    swapped = true.assign(label=true["label"].replace("cat", "dog"))
    people = {"ann": true, "bob": true, "shaky": shaky, "swapper": swapped}
    rows = pd.concat(own.assign(annotator=who) for who, own in people.items())

    result = annotrust.aggregate(rows, answer="boxes")

    assert Study(rows, true).figure(result) > 0.98
    assert result.annotators["tightness"].idxmin() == "shaky"
    assert result.annotators["class_errors"].idxmax() == "swapper"


def in_teams(true, **classes):
    """Each annotator draws all the objects of their own classes, and sees every image."""
    own = (
        pd.concat([true[true["label"].isin(labels.split())], true[["item"]]]).assign(annotator=who)
        for who, labels in classes.items()
    )
    return pd.concat(own).drop_duplicates()


def test_an_image_is_in_doubt_if_nobody_looked_there_for_a_class():
    true = simulate.boxes(n_items=60).gold
    rows = in_teams(true, a="cat dog", b="cat dog", x="bird", y="bird")
    is_skipped = rows["item"].isin(true["item"].unique()[:20]) & rows["annotator"].isin(["x", "y"])

    confidence = annotrust.aggregate(rows[~is_skipped], answer="boxes").items["confidence"]

    has_no_bird = np.exp(-(true["label"] == "bird").sum() / 60)
    is_unseen = confidence.index.isin(rows["item"][is_skipped])
    assert confidence[is_unseen].max() < has_no_bird + 0.1 < confidence[~is_unseen].max()


def test_a_teams_mix_ups_do_not_take_its_class_away():
    crowd = simulate.boxes(n_annotators=6, per_item=5)
    rows = crowd.annotations
    is_own = (rows["label"] == "bird") == (rows["annotator"] > "a3")
    rows = pd.concat([rows[is_own], rows[["item", "annotator"]]]).drop_duplicates()
    teams = (own for _, own in rows.groupby(rows["annotator"] > "a3"))

    joint = annotrust.aggregate(rows, answer="boxes")

    apart = pd.concat(annotrust.aggregate(own, answer="boxes").boxes for own in teams)
    true, items = by_item(crowd.gold), crowd.items["item"]
    assert f1(by_item(joint.boxes), true, items) > f1(by_item(apart), true, items) - 0.02


def test_a_lazy_colleague_does_not_make_ones_boxes_false():
    true = simulate.boxes(n_items=200).gold
    lazy = pd.concat([true.sample(frac=0.3, random_state=0), true[["item"]]])
    rows = pd.concat([true.assign(annotator="ann"), lazy.assign(annotator="bob")])

    result = annotrust.aggregate(rows, answer="boxes")

    assert (Study(rows, true).figure(result), result.annotators["flag"]["ann"]) == (1, "ok")


def test_an_object_that_someone_drew_twice_is_one():
    places = {"ann": [0, 4], "bob": [0], "cy": [0], "dee": [4], "eve": [4]}
    rows = table(*(("i", who, x, 0, 50, 50, "cat") for who, own in places.items() for x in own))

    assert annotrust.aggregate(rows, answer="boxes").boxes["n_votes"].tolist() == [5]


def test_agreement_is_the_f1_between_annotators():
    rows = simulate.boxes(n_items=30).annotations
    found = []
    for item, own in rows.groupby("item"):
        drawn = [by_item(part).get(item, []) for _, part in own.groupby("annotator")]
        found += [matched(a, b) for a, b in permutations(drawn, 2)]

    agreement = annotrust.agreement(rows, answer="boxes")

    assert agreement.coefficients["value"]["pairwise_f1"] == pytest.approx(
        np.concatenate(found).mean()
    )


def test_a_real_crowd():
    folder = shared("data/boxes/braylan")
    rows, gold = (pd.read_csv(folder / name) for name in ("annotations.csv", "gold.csv"))

    result, voted = (
        annotrust.aggregate(rows, answer="boxes", method=m) for m in ("auto", "box-vote")
    )

    assert benchmark.f1(result.boxes, gold) >= 74
    assert benchmark.f1(voted.boxes, gold) == pytest.approx(68.5, abs=1.2)  # A peer's vote.
    claims = benchmark.honesty(result, rows, gold)
    assert claims["Boxes: calibration error"] < 4
    assert claims["Annotators' F1: the interval holds it"] > 85
    assert result.summary["f1"]["recall"] is None

    layers = annotrust.aggregate(benchmark.in_layers(rows, gold), answer="boxes")
    assert benchmark.f1(layers.boxes, gold) >= 70

    readings, excess = rows[["item", "annotator"]].drop_duplicates(), []
    for seed in range(5):  # One draw of two annotators per image moves it by some 3 points.
        two = readings.sample(frac=1, random_state=seed).groupby("item").head(2)
        boxes = annotrust.aggregate(rows.merge(two), answer="boxes").boxes
        excess.append(boxes["confidence"].mean() - np.mean(benchmark.matches(boxes, gold) > 0))
    assert abs(np.mean(excess)) < 0.04
