import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import annotrust
from annotrust import methods, simulate
from annotrust.core.progress import reporting_to
from tests.support import long_table

LEARNERS = [name for name, method in methods.REGISTRY.items() if method.takes_prior]


@pytest.fixture(scope="module")
def crowd():
    return simulate.crowd("text", "topic-experts", n_items=1200, labels_per_item=4)


@pytest.fixture(scope="module")
def model(crowd):
    return annotrust.aggregate(crowd.annotations[:4000], items=crowd.items[:1000]).model


def liar_and_two_honest():
    return long_table(*["xxy", "yyx"] * 20)


def test_what_was_learned_decides_a_new_item():
    model = annotrust.aggregate(liar_and_two_honest(), method="ibcc").model

    result = model.predict(long_table("..x"))

    assert result.items["label"].item() == "y"
    assert list(result.probabilities) == ["x", "y"]


def test_a_newcomer_is_named_and_counts_for_less_than_a_proven_annotator():
    model = annotrust.aggregate(liar_and_two_honest(), method="ibcc").model

    result = model.predict(long_table("y..x", "...x"))

    assert result.items["label"].tolist() == ["y", "x"]
    assert any(
        "'a3'" in warning and "newcomer" in warning for warning in result.summary["warnings"]
    )


def test_an_unseen_class_is_refused_but_another_spelling_is_not():
    model = annotrust.aggregate(liar_and_two_honest(), method="ibcc").model

    assert model.predict(long_table("XX.")).items["label"].item() == "x"
    with pytest.raises(annotrust.InputError, match=r"never seen the class 'z'.*'x', 'y'"):
        model.predict(long_table("xz."))


def test_content_alone_gets_a_label(crowd, model, tmp_path):
    result = model.predict(items=crowd.items[1000:])

    assert (result.items["label"].to_numpy() == crowd.gold["label"][1000:]).mean() > 0.55
    assert result.annotators.empty
    assert annotrust.load_result(result.write(tmp_path)[0].parent).items.equals(result.items)


def test_a_model_without_content_says_that_it_cannot_use_any(crowd):
    model = annotrust.aggregate(crowd.annotations, method="ibcc").model

    assert "no use of content" in model.predict(items=crowd.items).summary["warnings"][0]
    with pytest.raises(annotrust.SettingError, match="nothing to predict"):
        model.predict()


def test_expected_accuracy_finds_each_new_items_experts(crowd, model):
    table = model.expected_accuracy(crowd.items[1000:])

    expert_in = table.idxmax(axis=1).str.split("-").str[0]
    assert table.shape == (200, 10)
    assert (expert_in == crowd.topics[table.index]).mean() >= 0.9


def test_expected_accuracy_falls_back_to_the_overall_one():
    model = annotrust.aggregate(liar_and_two_honest(), method="dawid-skene").model

    table = model.expected_accuracy(pd.DataFrame({"item": [1, 2], "text": ["a", "b"]}))

    assert_allclose(table, [[1, 1, 0]] * 2, atol=0.02)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_prior_carries_its_annotators_through_a_batch_that_they_miss(name):
    good_and_poor = [*map(simulate.Annotator.graded, [0.95, 0.9, 0.9, 0.6])]
    rows = simulate.crowd("plain", good_and_poor, n_items=300).annotations
    first, second = rows[:1000], rows[1000:].query("annotator in ('graded-2', 'graded-3')")
    earlier = annotrust.aggregate(first, method=name).model

    later = annotrust.aggregate(second, prior=earlier)

    assert later.summary["method"] == name
    assert later.annotators.index.tolist() == ["graded-2", "graded-3"]
    classes = list(earlier.classes)
    for labels in (classes, classes[::-1]):
        clash = pd.DataFrame({"item": 0, "annotator": ["graded-1", "graded-4"], "label": labels})
        assert later.model.predict(clash).items["label"].item() == labels[0]


def test_expertise_from_other_texts_is_not_read_in_a_later_fits_directions(crowd, model):
    later = crowd.annotations[4000:].query("annotator != 'films-expert-1'")

    table = annotrust.aggregate(
        later, items=crowd.items[1000:], prior=model
    ).model.expected_accuracy(crowd.items)

    before = model.expected_accuracy(crowd.items)
    assert table["films-expert-1"].std() < before["films-expert-1"].std() / 3


def test_two_batches_in_turn_teach_about_as_much_as_both_at_once(tmp_path):
    rows = simulate.crowd("plain", 6, n_items=800, labels_per_item=4).annotations
    annotrust.aggregate(rows[:3000], method="ibcc").model.save(tmp_path / "first")

    later = annotrust.aggregate(rows[3000:], prior=tmp_path / "first")

    at_once = annotrust.aggregate(rows, method="ibcc")
    assert_allclose(later.confusions, at_once.confusions, atol=0.02)
    assert later.model.track_record[:, 1].sum() == len(rows)


def test_a_prior_that_cannot_be_used_is_refused():
    frame = liar_and_two_honest()
    model = annotrust.aggregate(frame, method="majority").model

    with pytest.raises(annotrust.SettingError, match=r"majority cannot build on a prior.*auto"):
        annotrust.aggregate(frame, prior=model)
    with pytest.raises(annotrust.SettingError, match="prior is a model of majority"):
        annotrust.aggregate(frame, prior=model, method="ibcc")


def test_progress_reaches_the_listener_given_or_else_the_one_around_the_call():
    given, around = [], []
    annotrust.aggregate(liar_and_two_honest())  # Only a first run may report compiling.

    annotrust.aggregate(liar_and_two_honest(), progress=lambda *step: given.append(step))
    with reporting_to(lambda *step: around.append(step)):
        annotrust.aggregate(liar_and_two_honest())

    assert given == around
    assert {"Reading", "Fitting"} <= set(np.array(given)[:, 0])
