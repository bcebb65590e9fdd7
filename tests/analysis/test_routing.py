from argparse import Namespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import annotrust
from annotrust import simulate
from annotrust.kinds.choice.routing import planner
from annotrust.kinds.choice.routing.gain import expected_gain
from annotrust.simulate import Annotator
from benchmarks.routing import replay
from tests.support import long_table, shared

PAIR = ["item", "annotator"]


@pytest.fixture(scope="module")
def result():
    panel = [*map(Annotator.graded, [0.97, 0.85, 0.8, 0.75, 0.7]), Annotator.random()]
    crowd = simulate.crowd("plain", panel, n_items=600, n_classes=3, labels_per_item=3)
    return annotrust.aggregate(crowd.annotations, method="ibcc")


def everything(result):
    return pd.MultiIndex.from_product([result.items.index, result.annotators.index]).to_frame(False)


@pytest.mark.parametrize(("n_classes", "tolerance"), [(2, 1e-9), (5, 1e-9), (30, 0.05)])
def test_gain_is_the_fall_in_brier_score_over_every_possible_answer(n_classes, tolerance):
    prior, accuracy = np.random.default_rng(0).dirichlet(np.full(n_classes, 0.3)), 0.8
    given = np.where(np.eye(n_classes), accuracy, (1 - accuracy) / (n_classes - 1))
    joint = given * prior  # (answer, truth)
    after = sum(row.sum() * (1 - np.sum((row / row.sum()) ** 2)) for row in joint)

    gain = expected_gain(prior[None], np.array([0]), np.array([accuracy]))

    assert_allclose(gain, 1 - prior @ prior - after, rtol=tolerance)


def test_the_budget_goes_to_doubtful_items_and_good_annotators(result):
    plan = annotrust.route(result, budget=50)

    assert list(plan) == [*PAIR, "gain"]
    assert len(plan) == 50
    assert plan["gain"].is_monotonic_decreasing
    confidence = result.items["confidence"]
    assert confidence[plan["item"]].max() < confidence.median()
    assert plan["annotator"].mode().item() == "graded-1"
    assert "random" not in set(plan["annotator"])


def test_nobody_is_asked_twice_and_each_further_label_gains_less(result):
    plan = annotrust.route(result, budget=10**6)

    assert not pd.concat([plan[PAIR], result.annotations[PAIR]]).duplicated().any()
    doubt = 1 - (result.probabilities**2).sum(axis=1)
    total = plan.groupby("item")["gain"].sum()
    assert len(plan) > 2 * len(total)
    assert (total < doubt[total.index]).all()


def test_small_windows_keep_nearly_all_the_gain(result, monkeypatch):
    exact = annotrust.route(result, budget=200, capacity=60, candidates=everything(result))
    monkeypatch.setattr(planner, "BLOCK_CELLS", 800)
    monkeypatch.setattr(planner, "WINDOW_ANNOTATORS", 2)

    plan = annotrust.route(result, budget=200, capacity=60)

    assert not plan.duplicated(PAIR).any()
    assert plan["gain"].sum() == pytest.approx(exact["gain"].sum(), rel=0.05)


def test_only_candidates_are_asked_within_their_capacity(result):
    allowed = everything(result).sample(frac=0.3, random_state=0)

    plan = annotrust.route(result, budget=80, candidates=allowed, capacity={"graded-1": 7})

    assert len(plan.merge(allowed)) == 80
    assert plan["annotator"].value_counts()["graded-1"] == 7


def test_a_dear_expert_gives_way_to_cheaper_labels(result):
    costs = pd.Series(0.1, result.annotators.index)
    costs["graded-1"] = 5

    plan = annotrust.route(result, budget=3, costs=costs)

    assert len(plan) == 30
    assert "graded-1" not in set(plan["annotator"])


def test_newcomers_get_a_trial_beside_better_known_annotators(result):
    plan = annotrust.route(result, budget=40, capacity={"new-1": 100, "new-2": 100})

    asked = plan["annotator"].value_counts()
    assert len(plan) == 40
    assert asked["new-1"] == asked["new-2"] == 2


def test_unlabelled_items_come_first():
    frame = long_table(*["xxx", "yyy", "xxy", "yxy"] * 10)
    items = pd.DataFrame({"item": [*frame["item"].unique(), "listed"], "text": "same"})
    result = annotrust.aggregate(frame, items=items, method="ibcc")
    allowed = pd.DataFrame({"item": ["listed", "unheard of"], "annotator": "a0"})

    assert annotrust.route(result, budget=1)["item"].item() == "listed"
    assert len(annotrust.route(result, budget=5, candidates=allowed)) == 2


def test_settled_and_gold_items_are_left_alone(result):
    done = annotrust.settled(result, target=0.9)

    plan = annotrust.route(result, budget=10**6, target=0.9)

    assert done.tolist() == (result.items["confidence"] >= 0.9).tolist()
    assert set(plan["item"]) == set(done.index[~done])
    known = annotrust.aggregate(long_table("xy.", "xxy"), gold={"i0": "x"}, method="ibcc")
    assert annotrust.route(known, budget=5).empty


def test_one_vote_does_not_settle_an_item_under_majority():
    frame = long_table(*["xxx", "yyy", "xxy", "yxy", "xyy"] * 5, "x..")
    result = annotrust.aggregate(frame, method="majority")

    assert not annotrust.settled(result)["i25"]
    assert annotrust.route(result, budget=1)["item"].item() == "i25"


def test_items_go_to_the_experts_in_their_topic():
    crowd = simulate.crowd("text", "topic-experts", n_items=1200, labels_per_item=3)
    result = annotrust.aggregate(crowd.annotations, items=crowd.items)

    for outlook in (result, result.model.predict(items=crowd.items)):
        plan = annotrust.route(outlook, budget=200)

        expert_in = plan["annotator"].str.split("-").str[0]
        assert (expert_in == plan["item"].map(crowd.topics)).mean() > 0.8


@pytest.mark.parametrize("copies", [False, True], ids=["fellow experts", "copies"])
def test_experts_who_are_routed_to_the_same_items_are_not_taken_for_copies(copies):
    expert = Annotator.topic_expert("films")
    fellow = Annotator.copier(0) if copies else expert
    panel = [expert, fellow, fellow, *map(Annotator.graded, [0.7] * 5)]
    crowd = simulate.crowd("text", panel, n_items=2000)
    rows = crowd.annotations
    by_expert = ~rows["annotator"].str.startswith("graded")
    routed = by_expert & (rows["item"].map(crowd.topics) == "films")
    rows = rows[routed | (np.random.default_rng(0).random(len(rows)) < 0.35)]

    table = annotrust.aggregate(rows, items=crowd.items).annotators

    assert table["copy_group"].any() == copies


def test_a_small_batch_is_routed_by_the_record_in_the_model(result):
    batch = result.annotations[[*PAIR, "label"]].query("annotator == 'random'")[:5]

    plan = annotrust.route(result.model.predict(batch), budget=5)

    assert plan["annotator"].value_counts().idxmax() == "graded-1"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"budget": -1}, "budget"),
        ({"costs": 0}, "cost above 0"),
        ({"capacity": {"graded-1": "many"}}, "graded-1"),
        ({"target": 95}, "target"),
        ({"candidates": pd.DataFrame({"item": ["t1"]})}, "annotator"),
    ],
)
def test_impossible_terms_are_named(result, options, words):
    with pytest.raises(annotrust.AnnotrustError, match=words):
        annotrust.route(result, **{"budget": 5, **options})


def test_three_routed_labels_beat_five_by_majority_on_rte():
    shared("data/labels/rte")
    options = Namespace(method="auto", strategies=["route"], batches=5)

    (*_, majority), *_, (*_, routed) = replay("labels/rte", 0, options)

    assert routed > majority + 3
