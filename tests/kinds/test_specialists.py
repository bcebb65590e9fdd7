"""Annotators who look for only some of the classes, in every kind whose answers have several."""

import numpy as np
import pandas as pd
import pytest

import annotrust

N_ITEMS, CLASSES = 150, ["cat", "dog", "hen", "owl"]
TRUTH = np.random.default_rng(0).random((N_ITEMS, 4)) < [0.4, 0.3, 0.3, 0]
each_kind = pytest.mark.parametrize("answer", ["multi", "spans", "boxes"])


def answers(answer, who, view, items=range(N_ITEMS)):
    """Each class has a place of its own in an item."""
    if answer == "multi":
        labels = ["|".join(np.array(CLASSES)[view[k]]) or "(none)" for k in items]
        return pd.DataFrame({"item": items, "annotator": who, "label": labels})
    item, k = np.nonzero(view)
    box = {"x": 50 * k + item % 9, "y": item, "width": 30, "height": 30}
    place = box if answer == "boxes" else {"start": 4 * k, "end": 4 * k + 3}
    marks = pd.DataFrame({"item": item, **place, "label": np.array(CLASSES)[k]})
    return pd.DataFrame({"item": items, "annotator": who}).merge(marks, how="left")


def only(*names):
    return TRUTH & np.isin(CLASSES, names)


def run(answer, parts, **options):
    return annotrust.aggregate(pd.concat(parts), answer=answer, **options)


def found(result):
    if result.data.answer == "multi":
        return result.probabilities.reindex(columns=CLASSES).gt(0.5).to_numpy()
    marks = getattr(result, result.data.answer)
    table = pd.crosstab(marks["item"], marks["label"])
    return table.reindex(index=range(N_ITEMS), columns=CLASSES).gt(0).to_numpy()


@each_kind
@pytest.mark.parametrize("others", [only("hen"), TRUTH], ids=["a team", "generalists"])
@pytest.mark.parametrize("n_others", [1, 2])
def test_silence_says_nothing_of_a_class_that_someone_does_not_look_for(answer, others, n_others):
    parts = [answers(answer, who, only("cat", "dog")) for who in "abcd"]
    parts += [answers(answer, who, others) for who in "xy"[:n_others]]

    result = run(answer, parts)

    assert np.array_equal(found(result), TRUTH)
    assert np.array_equal(found(result.model.predict(pd.concat(parts))), TRUTH)
    assert "spammer" not in {*result.annotators["flag"]}


@pytest.mark.parametrize("answer", ["multi", "boxes"])
def test_the_members_of_a_team_need_not_each_have_done_much(answer):
    parts = [
        answers(answer, f"{name}{k}", only(*names), range(start, start + 10))
        for start in range(0, N_ITEMS, 10)
        for name, names, size in ((f"a{start}", ["cat", "dog"], 4), (f"b{start}", ["hen"], 2))
        for k in range(size)
    ]

    result = run(answer, parts)

    assert np.array_equal(found(result), TRUTH)
    assert any("a00 did not for 'hen'" in text for text in result.summary["warnings"])


@pytest.mark.parametrize("answer", ["multi", "boxes"])
@pytest.mark.parametrize("shares", [[0.1], [0.5, 0.5], [1]])
def test_a_class_that_only_guessers_give_is_none(answer, shares):
    rng = np.random.default_rng(1)
    parts = [answers(answer, who, TRUTH) for who in "abc"]
    for k, share in enumerate(shares):
        guesses = answers(answer, f"x{k}", rng.random(TRUTH.shape) < share)
        parts.append(guesses if answer == "multi" else guesses.assign(y=guesses["y"] + 99 * k + 99))

    assert np.array_equal(found(run(answer, parts)), TRUTH)


def test_a_tick_that_someone_puts_on_everything_is_none():
    always = np.tile(np.isin(CLASSES, "owl"), (N_ITEMS, 1))
    parts = [
        answers("multi", who, view) for who, view in (("a", TRUTH), ("b", TRUTH), ("x", always))
    ]

    assert np.array_equal(found(run("multi", parts)), TRUTH)


@pytest.mark.parametrize("answer", ["multi", "boxes"])
def test_gold_can_show_that_one_annotators_own_class_is_none(answer):
    parts = [answers(answer, who, only("cat", "dog")) for who in "abc"]
    gold = answers(answer, "", only("cat", "dog"), range(60)).drop(columns="annotator")

    result = run(answer, [*parts, answers(answer, "x", TRUTH)], gold=gold)

    assert np.array_equal(found(result), only("cat", "dog"))
