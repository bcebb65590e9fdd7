"""Annotators who look for only some of the classes, in every kind whose answers have several."""

import numpy as np
import pandas as pd
import pytest

import annotrust
from tests.support import shared

N_ITEMS, CLASSES = 150, ["cat", "dog", "hen", "owl"]
TRUTH = np.random.default_rng(0).random((N_ITEMS, 4)) < [0.4, 0.3, 0.3, 0]
each_kind = pytest.mark.parametrize("answer", ["multi", "spans", "boxes"])
ticks_and_boxes = pytest.mark.parametrize("answer", ["multi", "boxes"])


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
    table = pd.crosstab(marks["item"].astype(int), marks["label"])
    return table.reindex(index=range(N_ITEMS), columns=CLASSES).gt(0).to_numpy()


@each_kind
@pytest.mark.parametrize(
    ("others", "n_others"),
    [(only("hen"), 1), (only("hen"), 2), (TRUTH, 2)],
    ids=["a specialist", "a team", "generalists"],
)
def test_silence_says_nothing_of_a_class_that_someone_does_not_look_for(answer, others, n_others):
    parts = [answers(answer, who, only("cat", "dog")) for who in "abcd"]
    parts += [answers(answer, who, others) for who in "xy"[:n_others]]

    result = run(answer, parts)

    assert np.array_equal(found(result), TRUTH)
    assert np.array_equal(found(result.model.predict(pd.concat(parts))), TRUTH)
    assert "spammer" not in {*result.annotators["flag"]}


def two_teams(answer, hits=1, seed=0):
    rng = np.random.default_rng(seed)
    views = dict.fromkeys("abc", only("cat", "dog")) | dict.fromkeys("xy", only("hen"))
    return [answers(answer, k, v & (rng.random(v.shape) < hits)) for k, v in views.items()]


@ticks_and_boxes
@pytest.mark.parametrize("families", ["abcxy", "fffgg", "fffff"])
def test_teams_that_overlook_some_keep_their_classes_and_their_good_name(answer, families):
    who = pd.DataFrame({"annotator": list("abcxy"), "family": list(families)})

    result = run(answer, two_teams(answer, 0.9), annotators=who)

    assert not (found(result) & ~TRUTH).any()
    assert np.all(found(result).sum(axis=0) >= 0.6 * TRUTH.sum(axis=0))
    assert {*result.annotators["flag"]} <= {"ok", "too-few"}


@ticks_and_boxes
def test_a_team_is_judged_on_its_own_classes_and_a_shirker_on_all(answer):
    recall = "hit_rate" if answer == "multi" else "recall"
    everything = [answers(answer, who, TRUTH) for who in "abc"]

    teams = run(answer, two_teams(answer)).annotators
    shirking = run(answer, [*everything, answers(answer, "x", only("hen"))]).annotators

    assert teams[recall].min() > 0.85
    assert shirking[recall]["x"] == pytest.approx(only("hen").sum() / TRUTH.sum(), abs=0.05)


@ticks_and_boxes
def test_a_slip_does_not_make_someone_look_for_a_class(answer):
    hens = np.flatnonzero(TRUTH[:, 2])
    parts = [
        answers(answer, who, np.where(np.arange(N_ITEMS)[:, None] == k, TRUTH, only("cat", "dog")))
        for who, k in zip("abcd", hens, strict=False)
    ]

    assert np.array_equal(found(run(answer, [*parts, *two_teams(answer)[3:]])), TRUTH)


@ticks_and_boxes
def test_a_saved_model_hears_those_who_now_give_the_other_class(answer):
    model = run(answer, two_teams(answer)).model

    result = model.predict(pd.concat(answers(answer, who, TRUTH) for who in "abc"))

    assert np.array_equal(found(result), TRUTH)
    assert result.items["confidence"].between(0.5, 1).all()


@ticks_and_boxes
def test_one_persons_own_class_among_the_usual_ones_needs_gold(answer):
    parts = [*two_teams(answer)[:3], answers(answer, "x", TRUTH)]
    gold = answers(answer, "", TRUTH, range(50)).drop(columns="annotator")

    alone, backed = run(answer, parts), run(answer, parts, gold=gold)

    assert np.array_equal(found(alone), only("cat", "dog"))
    assert any("Only 'x' gives 'hen'" in text for text in alone.summary["warnings"])
    assert np.array_equal(found(backed), TRUTH)


@ticks_and_boxes
def test_a_pilot_with_all_classes_does_not_undo_the_teams(answer):
    in_pilot = np.arange(N_ITEMS)[:, None] < 20
    views = dict.fromkeys("abcd", only("cat", "dog")) | dict.fromkeys("xy", only("hen"))
    parts = [answers(answer, who, np.where(in_pilot, TRUTH, own)) for who, own in views.items()]

    assert np.array_equal(found(run(answer, parts)), TRUTH)


@each_kind
@pytest.mark.parametrize("shares", [[1, 0.4], [1, 1, 0, 0]])
def test_the_lazy_do_not_outvote_as_many_careful_ones(answer, shares):
    rng = np.random.default_rng(2)
    views = (TRUTH & (rng.random(TRUTH.shape) < share) for share in shares)

    result = run(answer, [answers(answer, k, view) for k, view in enumerate(views)])

    assert np.sum(found(result) != TRUTH) < 0.05 * TRUTH.sum()


def test_a_team_that_has_just_begun_is_not_turned_upside_down():
    rng = np.random.default_rng(0)
    views = (only("hen") ^ ((rng.random(TRUTH.shape) < 0.12) & [0, 0, 1, 0] > 0) for _ in "xy")
    begun = [answers("multi", who, view, range(60)) for who, view in zip("xy", views, strict=True)]

    result = run("multi", [*two_teams("multi", 0.9)[:3], *begun])

    assert np.mean(found(result)[:60] == TRUTH[:60], axis=0).min() > 0.8


def test_a_persons_mix_ups_beside_a_detector_do_not_rename_the_other_classes():
    person = answers("boxes", "pat", TRUTH)
    cats = person.index[person["label"] == "cat"]
    person.loc[cats[:4], "label"] = ["dog", "hen", "dog", "hen"]

    result = run("boxes", [person, answers("boxes", "detector", only("cat"))])

    assert np.all(found(result) >= only("dog", "hen"))


def test_two_ticks_per_item_do_not_make_a_class_apply_everywhere():
    rows = pd.read_csv(shared("data/multi/sonyc-fine") / "annotations.csv")
    ticks = rows["label"].str.get_dummies("|").drop(columns="(none)")
    is_second = rows["annotator"].isin(rows["annotator"].value_counts().index[1::2]).to_numpy()
    ticks *= ticks.columns.isin(ticks.sum().sort_values().index[::2]) == is_second[:, None]
    rows["label"] = ticks.dot(ticks.columns + "|").str.rstrip("|").replace("", "(none)")

    applies = annotrust.aggregate(rows, answer="multi").probabilities.gt(0.5).sum()

    assert (applies - 2 * ticks.groupby(rows["item"]).max().sum()).max() <= 0


@ticks_and_boxes
def test_the_members_of_a_team_need_not_each_have_done_much(answer):
    parts = [
        answers(answer, f"{name}{k}", only(*names), range(start, start + 10))
        for start in range(0, N_ITEMS, 10)
        for name, names, size in ((f"a{start}", ["cat", "dog"], 4), (f"b{start}", ["hen"], 2))
        for k in range(size)
    ]

    result = run(answer, parts)

    assert np.array_equal(found(result), TRUTH)
    assert any("'a00' did not for 'hen'" in text for text in result.summary["warnings"])


@ticks_and_boxes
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


@ticks_and_boxes
def test_gold_can_show_that_a_teams_class_is_none(answer):
    parts = [answers(answer, who, only("cat", "dog")) for who in "abc"]
    gold = answers(answer, "", only("cat", "dog"), range(60)).drop(columns="annotator")

    result = run(answer, [*parts, answers(answer, "x", only("hen"))], gold=gold)

    assert np.array_equal(found(result), only("cat", "dog"))


def test_a_batch_without_any_tick_has_none_of_the_earlier_classes(tmp_path):
    project, empty = annotrust.Project(tmp_path), answers("multi", "a", TRUTH & False, [0])
    model = project.aggregate(pd.concat(two_teams("multi")), answer="multi").model

    for result in model.predict(empty.assign(item=999)), project.add(empty.assign(item=999)):
        assert result.annotations["label"].iloc[-1] == "(none)"
        assert result.probabilities.loc[999].max() < 0.5


@ticks_and_boxes
def test_people_who_take_turns_beside_two_detectors_keep_their_other_classes(answer):
    truth = TRUTH | [True, False, False, False]
    truth[::10, 0] = False
    parts = [answers(answer, f"p{k}", truth, range(k, N_ITEMS, 3)) for k in range(3)]
    parts += [answers(answer, who, truth & np.isin(CLASSES, "cat")) for who in "xy"]

    assert np.array_equal(found(run(answer, parts)), truth)


def test_two_teams_objects_in_one_place_stay_two():
    parts = two_teams("boxes")
    for own in parts[3:]:
        own.loc[own["item"] < 60, "x"] -= 98  # These hens sit on the cats.

    result = run("boxes", parts)

    assert np.array_equal(found(result), TRUTH)
    assert np.array_equal(found(result.model.predict(pd.concat(parts))), TRUTH)


@ticks_and_boxes
def test_a_false_slip_does_not_outweigh_the_team_that_looks(answer):
    slip = only("cat", "dog")
    slip[np.flatnonzero(~TRUTH[:, 2])[0], 2] = True

    result = run(answer, [*two_teams(answer, 0.9), answers(answer, "d", slip)])

    assert not (found(result) & ~TRUTH).any()


@ticks_and_boxes
def test_pseudonyms_hide_a_specialists_name(answer, tmp_path):
    rows = pd.concat(two_teams(answer))
    rows["annotator"] += "@example.org"

    (result := annotrust.aggregate(rows, answer=answer)).write(tmp_path, pseudonyms=True)

    assert any("a@example.org" in text for text in result.summary["warnings"])
    assert "@example.org" not in (tmp_path / "report.html").read_text()


def test_a_persons_ticks_in_a_file_per_class_are_not_taken_for_contradictions(tmp_path):
    files = [tmp_path / "cats.csv", tmp_path / "dogs.csv"]
    for file, name in zip(files, CLASSES, strict=False):
        pd.concat(answers("multi", who, only(name)) for who in "abc").to_csv(file, index=False)
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(files[0], answer="multi")

    for options in ({}, {"item_ids": "shared"}):
        with pytest.raises(annotrust.InputError, match="a row per tick"):
            annotrust.aggregate(files, answer="multi", **options)
        with pytest.raises(annotrust.InputError, match="a row per tick"):
            project.add(files[1], **options)
    mended = annotrust.aggregate(pd.concat(map(pd.read_csv, files)), answer="multi")
    assert np.array_equal(found(mended), only("cat", "dog"))


def test_layers_in_one_folder_need_no_order(tmp_path):
    for name in CLASSES[:2]:
        rows = pd.concat(answers("boxes", who, only(name)) for who in "abc")
        rows.to_csv(tmp_path / f"{name}.csv", index=False)

    result = annotrust.aggregate(tmp_path, answer="boxes", item_ids="shared")

    assert np.array_equal(found(result), only("cat", "dog"))


def test_teams_that_list_only_their_ticks_are_asked_for_the_rest():
    parts = [answers("multi", name + k, only(name)) for name in CLASSES[:3] for k in "123"]

    with pytest.raises(annotrust.InputError, match="'cat', 'dog', 'hen' each have annotators"):
        run("multi", [own[own["label"] != "(none)"] for own in parts])
    assert np.array_equal(found(run("multi", parts)), TRUTH)
