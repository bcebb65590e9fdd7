"""`auto` on simulated crowds, where the truth and everyone's behaviour are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import annotrust
from annotrust import simulate
from annotrust.engine.shards import LocalShards
from annotrust.kinds.choice.metrics import ece
from annotrust.methods import Auto
from annotrust.methods.auto import counts
from annotrust.methods.copies import find_links
from annotrust.methods.frames.base import Context
from annotrust.simulate import Annotator
from tests.support import accuracy, long_table

FIVE = [Annotator.graded(share) for share in (0.65, 0.75, 0.8, 0.8, 0.85)]


def truth_of(crowd):
    return crowd.gold.set_index("item")["label"]


def miscalibration(result, truth):
    codes = result.probabilities.columns.get_indexer(truth[result.items.index])
    return ece(result.probabilities.to_numpy(), codes)


def shared_errors(n_items, rng, *, chance):
    """Seven annotators of whom each is right with a `chance` that is the item's own."""
    truth = pd.Series(rng.integers(2, size=n_items))
    right = rng.random((n_items, 7)) < chance[:, None]
    labels = np.where(right, truth.to_numpy()[:, None], 1 - truth.to_numpy()[:, None])
    return pd.DataFrame(labels).stack().rename_axis(["item", "annotator"]).rename("label"), truth


@pytest.mark.parametrize(("size", "n_classes", "per_item"), [(30, 2, 7), (30, 5, 5), (1000, 2, 5)])
def test_independent_annotators_suit_the_raw_model_and_the_pool_errs_low(size, n_classes, per_item):
    crowd = simulate.crowd(
        "plain", size, n_items=3000, n_classes=n_classes, labels_per_item=per_item
    )

    result = annotrust.aggregate(crowd.annotations)

    raw, truth = annotrust.aggregate(crowd.annotations, without="dependence"), truth_of(crowd)
    assert miscalibration(raw, truth) < 4
    assert 0 < accuracy(result, truth) - result.items["confidence"].mean() < 0.16
    assert not result.annotators["copy_group"].any()


def test_three_annotators_are_not_taken_for_independent():
    rng = np.random.default_rng(0)
    labels, truth = shared_errors(2000, rng, chance=rng.beta(2, 0.6, 2000))
    three = labels.reset_index().query("annotator < 3")

    result = annotrust.aggregate(three)

    assert miscalibration(annotrust.aggregate(three, without="dependence"), truth) > 10
    assert miscalibration(result, truth) < 6


def test_annotators_who_agree_as_guessers_do_give_no_confidence():
    answers = np.random.default_rng(0).random((1000, 3)) < [0.8, 0.5, 0.2]

    result = annotrust.aggregate(long_table(*("".join(row) for row in np.where(answers, "y", "n"))))

    assert result.items["confidence"].mean() < 0.65


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_class_mix_of_a_batch_is_no_bias_of_its_team(n_classes):
    rng, frames, truths = np.random.default_rng(0), [], []
    for team, (main, share) in enumerate([(0, 0.95), (1, 0.9)]):
        rest = (main + rng.integers(1, n_classes, 300)) % n_classes
        truth = pd.Series(
            np.where(rng.random(300) < share, main, rest), 300 * team + np.arange(300)
        )
        frame = simulate.crowd(truth, [Annotator.graded(0.85)] * 3, seed=team).annotations
        frames.append(frame.assign(annotator=frame["annotator"].astype(str) + f" of {team}"))
        truths.append(truth)
    frame, truth = pd.concat(frames), pd.concat(truths)

    result = annotrust.aggregate(frame)

    assert accuracy(result, truth) >= accuracy(annotrust.aggregate(frame, method="majority"), truth)


def test_an_item_that_others_get_wrong_is_hard_for_everyone():
    rng = np.random.default_rng(0)
    chance = rng.choice([0.6, 0.97], 1000)
    labels, _ = shared_errors(1000, rng, chance=chance)

    result = annotrust.aggregate(labels.reset_index())
    predicted = result.model.predict(labels.reset_index())

    answers = result.annotations
    assert roc_auc_score(chance[answers["item"]] > 0.9, answers["expected_accuracy"]) > 0.85
    for items in (result.items, predicted.items):
        assert roc_auc_score(chance < 0.9, items["difficulty"].sort_index()) > 0.9


def test_expected_accuracy_does_not_see_the_answer_itself():
    rng = np.random.default_rng(0)
    labels, _ = shared_errors(300, rng, chance=rng.beta(2, 0.6, 300))
    frame = labels.reset_index()
    model = annotrust.aggregate(frame).model
    flipped = frame.assign(label=frame["label"].where(frame["annotator"] > 0, 1 - frame["label"]))

    before, after = (model.predict(f).annotations.query("annotator == 0") for f in (frame, flipped))

    assert_allclose(before["expected_accuracy"], after["expected_accuracy"])


def test_a_rare_class_is_not_taken_for_a_hard_one():
    truth = pd.Series(np.random.default_rng(0).random(3000) < 0.02).map({True: "r", False: "c"})
    crowd = simulate.crowd(truth, [Annotator.graded(0.85)] * 50, labels_per_item=3)

    result = annotrust.aggregate(crowd.annotations)

    # The votes alone give the rare class 16%.
    assert (result.items["label"] == "r").mean() < 0.03
    assert accuracy(result, truth) > 0.975


def test_annotators_who_err_together_are_believed_less():
    rng = np.random.default_rng(0)
    labels, truth = shared_errors(2000, rng, chance=rng.beta(2, 0.6, 2000))

    damped = annotrust.aggregate(labels.reset_index())
    trusting = annotrust.aggregate(labels.reset_index(), without="dependence")

    assert miscalibration(damped, truth) < miscalibration(trusting, truth) / 2


@pytest.mark.parametrize("fidelity", [1.0, 0.9])
def test_five_copies_count_as_one_voice(fidelity):
    panel = [*FIVE, *[Annotator.copier(0, fidelity=fidelity)] * 5]
    crowd = simulate.crowd("plain", panel, n_items=2000, n_classes=3)
    labels, truth = crowd.annotations, truth_of(crowd)
    is_copy = labels["annotator"].astype(str).str.contains("copier")

    result = annotrust.aggregate(labels)

    assert accuracy(result, truth) > accuracy(annotrust.aggregate(labels[~is_copy]), truth) - 0.01
    assert accuracy(annotrust.aggregate(labels, without="copies"), truth) < 0.75
    assert result.annotators["copy_group"].value_counts().to_dict() == {1: 6, 0: 4}
    assert miscalibration(annotrust.aggregate(labels, without="dependence"), truth) < 3


def test_a_small_batch_inherits_copies_and_dependence():
    rng = np.random.default_rng(0)
    labels, _ = shared_errors(2000, rng, chance=rng.beta(2, 0.6, 2000))
    frame = labels.reset_index()
    frame = pd.concat([frame, frame[frame["annotator"] == 0].assign(annotator=7)])
    earlier = annotrust.aggregate(frame[frame["item"] >= 3])

    result = annotrust.aggregate(frame[frame["item"] < 3], prior=earlier.model)

    assert result.annotators["copy_group"].tolist() == [1, 0, 0, 0, 0, 0, 0, 1]
    assert_allclose(*(r.summary["details"]["damping"] for r in (result, earlier)), atol=0.01)


def test_experts_who_agree_because_they_are_right_are_not_copies():
    panel = [Annotator.graded(share) for share in (0.99, 0.99, 0.7, 0.7, 0.6)]

    result = annotrust.aggregate(simulate.crowd("plain", panel, n_items=2000).annotations)

    assert not result.annotators["copy_group"].any()


def test_two_experts_among_poor_annotators_are_never_merged():
    panel = [Annotator.graded(share) for share in (0.97, 0.97, 0.62, 0.62, 0.62)]
    for seed in range(20):
        data = annotrust.read(simulate.crowd("plain", panel, n_items=150, seed=seed).annotations)

        assert not len(find_links(LocalShards(data)).firm.first)


def test_constant_answers_do_not_outvote_those_who_agree():
    result = annotrust.aggregate(long_table(*["yyyyyyy", "yyyynnn"] * 12))

    assert result.items["label"].tolist() == ["y", "n"] * 12
    assert not result.annotators["is_rule"].any()


def test_an_adversary_and_narrow_experts_are_seen_through():
    crowd = simulate.crowd("plain", "experts", n_items=1000)

    assert accuracy(annotrust.aggregate(crowd.annotations), truth_of(crowd)) > 0.97


def rule_labels(truth, rng, *, first=0):
    """Per class, three rules that fire on 25% of its items and on 2% of the others."""
    return pd.concat(
        pd.DataFrame({"item": truth.index[fires], "annotator": f"rule {label} {n}", "label": label})
        for label in sorted(truth.unique())[first:]
        for n in range(3)
        for fires in [rng.random(len(truth)) < np.where(truth == label, 0.25, 0.02)]
    )


def test_rules_are_weighed_by_precision():
    truth = truth_of(simulate.crowd("plain", n_items=1500, n_classes=3))

    result = annotrust.aggregate(rule_labels(truth, np.random.default_rng(0)))

    assert result.annotators["is_rule"].all()
    assert accuracy(result, truth) > 0.8
    assert any("labelling rules" in warning for warning in result.summary["warnings"])


def test_a_rule_among_people_is_told_from_a_spammer():
    crowd = simulate.crowd("plain", FIVE, n_items=1500, labels_per_item=3)
    truth = truth_of(crowd)
    spam = pd.DataFrame({"item": truth.index[:500], "annotator": "spam", "label": truth.iloc[0]})
    rules = rule_labels(truth, np.random.default_rng(0), first=1)

    table = annotrust.aggregate(pd.concat([crowd.annotations, rules, spam])).annotators

    assert set(table.index[table["is_rule"]]) == set(rules["annotator"])


def test_gold_exposes_a_crowd_that_is_wrong_together():
    rng = np.random.default_rng(0)
    labels, truth = shared_errors(600, rng, chance=rng.choice([0.05, 0.95], 600))
    careful = np.where(rng.random(600) < 0.92, truth, 1 - truth)
    careful = pd.DataFrame({"item": truth.index, "annotator": 7, "label": careful})
    frame = pd.concat([labels.reset_index(), careful])

    helped = annotrust.aggregate(frame, gold=truth[:50])

    assert accuracy(annotrust.aggregate(frame), truth) < 0.6
    assert accuracy(helped, truth[50:]) > 0.85
    assert helped.fit.held_out.shape == (50, 2)
    assert 0.7 < (helped.fit.held_out.argmax(axis=1) == truth[:50]).mean() < 1
    expected = helped.annotations.groupby("annotator")["expected_accuracy"].mean()
    assert expected[7] > 0.75 > expected[:7].max()
    batch = frame.assign(item=frame["item"] + 600)
    for later in (helped.model.predict(batch), annotrust.aggregate(batch, prior=helped.model)):
        assert accuracy(later, truth.set_axis(truth.index + 600)[50:]) > 0.85
    steps = helped.explain(99)
    assert steps["source"].tolist() == ["prior", *["vote"] * 8]
    assert steps["weight"].idxmax() == 8


def test_held_out_probabilities_cannot_learn_gold_that_is_noise():
    crowd = simulate.crowd("plain", 40, n_items=300, labels_per_item=5)
    data = annotrust.read(crowd.annotations)
    gold = np.where(np.arange(300) < 200, np.random.default_rng(0).integers(2, size=300), -1)

    fit = Auto().fit(replace(data, gold=gold.astype(np.int32)), Context())

    assert (fit.held_out.argmax(axis=1) == gold[:200]).mean() < 0.6
    assert fit.held_out.max(axis=1).mean() < 0.7


def test_lone_labels_of_a_rare_class_stand():
    rows = ["x.", ".x"] * 100 + ["y.", ".y"]

    result = annotrust.aggregate(long_table(*rows))

    assert result.items["label"].tolist()[-2:] == ["y", "y"]
    assert result.items["confidence"].max() < 0.9


def test_one_table_for_the_whole_crowd_serves_many_classes(monkeypatch):
    crowd = simulate.crowd("plain", 40, n_items=1500, n_classes=30, labels_per_item=4)
    own = annotrust.aggregate(crowd.annotations)
    monkeypatch.setattr(counts, "MAX_OWN_CELLS", 100)

    pooled = annotrust.aggregate(crowd.annotations)

    assert pooled.fit.parameters["confusions"].shape == (1, 30, 30)
    assert accuracy(pooled, truth_of(crowd)) > accuracy(own, truth_of(crowd)) - 0.005
    again = pooled.model.predict(crowd.annotations)
    assert (again.items["label"] == pooled.items["label"]).mean() > 0.97


def test_the_votes_of_a_prediction_explain_all_of_it():
    crowd = simulate.crowd("text", "topic-experts", n_items=300, labels_per_item=3)
    model = annotrust.aggregate(crowd.annotations, items=crowd.items, without="dependence").model
    result = model.predict(crowd.annotations, items=crowd.items)

    table = result.explain("t7")

    assert table["source"].tolist() == ["prior", "vote", "vote", "vote"]
    assert_allclose(table["confidence"].iloc[-1], result.items.loc["t7", "confidence"])


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"without": "copies,magic"}, "'pooling'.*not 'magic'"),
        ({"without": 3}, "not '3'"),
        ({"encoder": object()}, "name or folder"),
    ],
)
def test_wrong_options_are_refused(option, message):
    with pytest.raises(annotrust.SettingError, match=message):
        annotrust.aggregate(long_table("xy"), **option)
