"""`add`, and what a sample stands for once more has come."""

import json
import zipfile
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import annotrust
from annotrust import simulate
from annotrust.core.checksums import by_reading
from annotrust.registry import KINDS
from tests.project.support import add, batch_of, contents, started, study_of
from tests.support import long_table

each_kind = pytest.mark.parametrize("answer", KINDS)


@each_kind
def test_batches_give_what_one_file_would_and_the_verdict_waits_for_their_sample(answer, tmp_path):
    study, project = study_of(answer), started(tmp_path, answer, 4, method="auto", target=0.6)
    whole = add(project, answer, 4, 10)
    assert_frame_equal(whole.items, study.blind.items)
    assert_frame_equal(whole.annotations, study.blind.annotations)

    project = started(tmp_path / "second", answer, 4, target=0.6)
    first = project.rule(study.filled(project.review(sample=50, doubtful=0)))
    later = add(project, answer, 4, 10)
    sheet = project.review(sample=60, doubtful=0)
    measured = project.rule(study.filled(sheet))

    assert later.summary["verdict"]["outcome"] == "cannot tell yet"
    assert later.summary["n_unmeasured"] == later.data.n_units - first.data.n_units
    assert sheet["item"].isin(batch_of(answer, 0, 4).everything["item"]).mean() < 0.1
    assert (measured.summary["n_sampled"], measured.summary["n_unmeasured"]) == (110, 0)
    assert measured.data.sample_weights.sum() == pytest.approx(measured.data.n_units)
    assert annotrust.load_result(project.folder).summary == measured.summary


@each_kind
def test_gold_stays_and_stands_only_for_its_batch(answer, tmp_path):
    week = batch_of(answer, 0, 5)
    project = started(tmp_path, answer, 5, gold=week.as_gold(week.everything[:40]))
    assert project.result.summary[week.key]["basis"] == "sample"

    summary = add(project, answer, 5, 10).summary
    assert (summary["n_gold"], summary[week.key]["basis"]) == (40, "model")
    week = batch_of(answer, 5, 10)
    summary = project.add(gold=week.as_gold(week.everything[:30])).summary
    assert (summary["n_sampled"], summary[week.key]["basis"]) == (70, "sample")
    assert started(tmp_path, answer, 10).result.summary["n_sampled"] == 70
    assert started(tmp_path, answer, 10, gold=False).result.summary["n_gold"] == 0


def test_a_sample_that_favours_a_batch_still_covers_the_truth(tmp_path):
    """The easy third has most of the sample, whose plain mean would be far too good."""
    study, held = study_of("choice"), []
    for seed in range(5):
        project = started(tmp_path / str(seed), "choice", 3)
        first = study.filled(annotrust.review(project.result, sample=100, doubtful=0, seed=seed))
        second = annotrust.review(
            add(project, "choice", 3, 10, rulings=first), sample=30, doubtful=0, seed=seed
        )
        sheets = [first, study.filled(second)]
        for result in (project.rule(sheets[1]), study.run(rulings=sheets, method="majority")):
            assert result.summary["n_sampled"] == 130
            held.append(study.covers(result))
    assert np.mean(held) >= 0.8


@pytest.mark.parametrize("is_sampled_before", [True, False])
def test_items_that_are_dropped_and_come_back_need_a_sample_that_saw_them(
    is_sampled_before, tmp_path
):
    project, study = started(tmp_path, "choice", 10), study_of("choice")
    if not is_sampled_before:
        started(tmp_path, "choice", 4)
    project.rule(study.filled(project.review(doubtful=0)))
    started(tmp_path, "choice", 4)

    summary = add(project, "choice", 4, 10).summary

    assert summary["n_unmeasured"] == (0 if is_sampled_before else 240)


def test_a_file_is_read_with_the_flags_of_the_first(tmp_path):
    for name, rows in (("a", "007,ann,low,x\n007,bob,-,y\n"), ("b", "8,cho,HIGH,x\n8,ann,-,y\n")):
        (tmp_path / f"{name}.csv").write_text(f"key,by,said,also\n{rows}")
    flags = {"item": "key", "annotator": "by", "label": "said", "missing": "-", "answer": "rating"}
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(
        tmp_path / "a.csv", order=["low", "mid", "high"], tables="jsonl", method="mean", **flags
    )

    result = project.add(tmp_path / "b.csv")

    assert result.items["score"].to_dict() == {"007": 1, "8": 3}
    assert len((project.folder / "items.jsonl").read_text().splitlines()) == 2


@pytest.mark.parametrize("step", ["add", "aggregate"])
def test_answers_and_gold_keep_their_words_when_a_step_is_put_between_them(tmp_path, step):
    words = ["low", "high", "high", "mid"]
    rows = pd.DataFrame({"item": list("abcd"), "annotator": "ann", "label": words})
    options, project = {"answer": "rating", "method": "mean"}, annotrust.Project(tmp_path)
    project.aggregate(rows[:3], order=["low", "high"], gold={"a": "high"}, **options)
    project.rule({"b": "high"})

    with pytest.raises(annotrust.InputError, match="steps 'low'"):
        project.add(order=["mid", "high"])
    with pytest.raises(annotrust.InputError, match="steps 'mid'"):
        project.add(annotrust.read(rows[3:], answer="rating", order=["low", "mid", "high"]))
    if step == "add":
        result = project.add(rows[3:], order=["low", "mid", "high"])
    else:
        result = project.aggregate(rows, order=["low", "mid", "high"], **options)

    assert result.items["score"].tolist() == [3, 3, 3, 2]
    assert project.rule({"a": "mid"}).items["score"].tolist() == [2, 3, 3, 2]


@pytest.mark.parametrize(
    ("answer", "cells"),
    [
        ("multi", {"label": "(none)"}),
        ("spans", {"start": None, "end": None, "label": None}),
        ("choice", {"label": "neutral"}),
        ("rating", {"label": 3}),
        ("pair", {"label": "tie"}),
    ],
)
def test_a_batch_may_be_too_plain_to_stand_alone(answer, cells, tmp_path):
    project, batch = started(tmp_path, answer, 8), batch_of(answer, 8, 10)
    before = project.result
    rows = batch.annotations.assign(**cells).drop_duplicates()[:2]

    result = project.add(rows, items=batch.items)

    assert len(result.data) == len(before.data) + 2
    assert len(before.model.predict(rows, items=batch.items).data) == 2


def test_a_longer_scale_is_remembered(tmp_path):
    project = annotrust.Project(tmp_path)
    project.aggregate(long_table("34", "45", "55"), answer="rating")
    item = project.result.items.index[0]
    with pytest.raises(annotrust.InputError, match="off the scale"):
        project.rule({item: 1})

    project.add(order=[1, 2, 3, 4, 5])

    assert project.rule({item: 1}).items.loc[item, "score"] == 1


def test_the_same_pairs_on_new_prompts_count_and_the_same_file_does_not(tmp_path):
    weeks = [
        simulate.pairs(n_items=3, n_annotators=2, n_comparisons=n, seed=n).annotations
        for n in (300, 40)
    ]
    project = annotrust.Project(tmp_path)

    batches = [*weeks, weeks[1][::-1], weeks[0], pd.concat([*weeks, weeks[1][:5]])]
    sizes = [len(project.add(batch, answer="pair").data) for batch in batches]

    assert sizes == [300, 340, 340, 340, 345]


@pytest.mark.parametrize(("repeats", "labels"), [("distinct", "xy"), ("first", "x"), ("last", "y")])
def test_a_changed_answer_follows_the_rule_for_repeats(repeats, labels, tmp_path):
    project, first = annotrust.Project(tmp_path), long_table("xx", "yy")
    project.aggregate(first, repeats=repeats, method="majority")

    project.add(first[:1].assign(label="y"))
    rows = project.add(first).annotations.merge(first[["item", "annotator"]][:1])

    assert "".join(rows["label"]) == labels


@pytest.mark.parametrize("n_first", [60, 150, 400])
def test_comparisons_that_are_equal_by_chance_all_count(n_first, tmp_path):
    rows = simulate.pairs(n_items=12, n_annotators=5, n_comparisons=850).annotations
    project = annotrust.Project(tmp_path)
    project.aggregate(rows[:n_first], answer="pair", method="win-rate")

    assert len(project.add(rows[n_first:800]).data) == 800
    assert len(project.add(rows[1:]).data) in (849, 850)


def test_a_file_that_may_have_the_earlier_comparisons_is_refused(tmp_path):
    rows = simulate.pairs(n_items=3, n_annotators=2, n_comparisons=600).annotations
    project = annotrust.Project(tmp_path)
    project.aggregate(rows[:40], answer="pair", method="win-rate")

    with pytest.raises(annotrust.InputError, match="may or may not"):
        project.add(rows[40:])
    assert len(project.add(rows[40:], repeats="all").data) == 600


def test_an_answer_that_only_lost_a_span_is_a_changed_one(tmp_path):
    project, batch = started(tmp_path, "spans", repeats="last"), batch_of("spans", 0, 3)
    edited = batch.annotations.drop_duplicates(["item", "annotator"])

    assert len(project.add(edited).data) == len(edited) < len(batch.annotations)


PLACES = {"spans": ["start", "end"], "boxes": ["x", "y", "width", "height"]}


def marks(answer, *own):
    """Each is an item, an annotator, a class and a number for its place; or the first two alone."""
    rows = pd.DataFrame([(*mark, None, np.nan)[:4] for mark in own])
    rows = rows.set_axis(["item", "annotator", "label", "at"], axis=1)
    at = rows.pop("at") * 20
    place = [at, at + 3] if answer == "spans" else [at, at, at * 0 + 15, at * 0 + 15]
    return rows.assign(**dict(zip(PLACES[answer], place, strict=True)), text="cat " * 30)


@pytest.mark.parametrize("answer", PLACES)
@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize(
    ("again", "kept"),
    [
        ([("cat", 1)], [("cat", 1)]),
        ([("dog", 0)], [("dog", 0)]),
        ([("dog", 0.1)], [("dog", 0.1)]),
        ([()], [()]),
        ([("dog", 1)], [("cat", 0), ("dog", 1)]),
    ],
    ids=["moved", "renamed", "renamed and moved", "removed", "a layer"],
)
def test_marks_that_are_handed_in_again_replace_the_earlier(answer, at_once, again, kept, tmp_path):
    others = [("i", "bob", "cat", 3), ("j", "ann"), ("j", "bob", "dog", 3)]
    files = [tmp_path / "1.csv", tmp_path / "2.csv"]
    marks(answer, ("i", "ann", "cat", 0), *others).to_csv(files[0], index=False)
    marks(answer, *(("i", "ann", *m) for m in again), ("k", "cy", "cat", 3)).to_csv(
        files[1], index=False
    )

    project = annotrust.Project(tmp_path / "out")
    result = project.aggregate(files if at_once else files[0], answer=answer)
    result = result if at_once else project.add(files[1])

    found = result.annotations.query("item == 'i' and annotator == 'ann'").dropna(subset="label")
    assert found["label"].tolist() == [mark[0] for mark in kept if mark]
    assert found[PLACES[answer][0]].tolist() == [20 * mark[1] for mark in kept if mark]


@pytest.mark.parametrize("answer", PLACES)
@pytest.mark.parametrize("at_once", [True, False])
def test_a_class_that_the_earlier_file_had_is_no_layer(answer, at_once, tmp_path):
    files = [tmp_path / "1.csv", tmp_path / "2.csv"]
    marks(answer, ("i", "ann", "cat", 0), ("j", "ann", "dog", 0)).to_csv(files[0], index=False)
    marks(answer, ("i", "ann", "dog", 3)).to_csv(files[1], index=False)

    project = annotrust.Project(tmp_path / "out")
    result = project.aggregate(files if at_once else files[0], answer=answer)
    result = result if at_once else project.add(files[1])

    assert result.annotations["label"].tolist() == ["dog", "dog"]


@pytest.mark.parametrize("answer", PLACES)
@pytest.mark.parametrize("n_at_once", [1, 2, 3])
def test_correcting_one_layer_leaves_the_others(answer, n_at_once, tmp_path):
    files = []
    for label, at in ("cat", 0), ("dog", 2), ("cat", 1):
        own = [(item, who, label, at) for item in "ij" for who in ("ann", "bob")]
        marks(answer, *own).to_csv(path := tmp_path / f"{at}.csv", index=False)
        files.append(path)

    project = annotrust.Project(tmp_path / "out")
    result = project.aggregate(files[:n_at_once], answer=answer)
    for file in files[n_at_once:]:
        result = project.add(file)

    found = result.annotations.groupby(["label", PLACES[answer][0]]).size()
    assert found.to_dict() == {("cat", 20): 4, ("dog", 40): 4}
    marks(answer, ("i", "ann")).to_csv(blank := tmp_path / "blank.csv", index=False)
    with pytest.raises(annotrust.InputError, match="which of the project's layers"):
        project.add(blank)
    with pytest.raises(annotrust.InputError, match="which of the project's layers"):
        annotrust.aggregate([*files, blank], answer=answer)


@pytest.mark.parametrize("answer", PLACES)
@pytest.mark.parametrize(
    ("repeats", "dogs", "expected"),
    [
        ("last", [("i", "ann", "dog", 2)], {"cat": 3, "dog": 4, "lynx": 1}),
        ("all", [], {"cat": 4, "dog": 4, "lynx": 1}),
    ],
)
def test_a_new_class_on_a_layers_marks_may_correct_them(answer, repeats, dogs, expected, tmp_path):
    project = annotrust.Project(tmp_path)
    for label, at in ("cat", 0), ("dog", 2):
        layer = marks(answer, *((item, "ann", label, at) for item in "ijkl"))
        project.add(layer, answer=answer, item_ids="shared")
    lynx = "i", "ann", "lynx", 0

    with pytest.raises(annotrust.InputError, match="very places of their 'cat'"):
        project.add(marks(answer, lynx), item_ids="shared")
    result = project.add(marks(answer, lynx, *dogs), item_ids="shared", repeats=repeats)

    assert result.annotations["label"].value_counts().to_dict() == expected


@pytest.mark.parametrize("answer", PLACES)
def test_layers_may_now_and_then_mark_the_same_place(answer):
    cats = marks(answer, *((item, "ann", "cat", 0) for item in "ijkl"))
    dogs = marks(answer, ("i", "ann", "dog", 0), *((item, "ann", "dog", 2) for item in "jkl"))

    assert len(annotrust.read([cats, dogs], answer=answer, item_ids="shared")) == 8


def test_a_layers_empty_list_of_spans_leaves_the_other_layers(tmp_path):
    for label, items in ("cat", "ij"), ("dog", "i"):
        spans = [{"start": 4 * len(items), "end": 4 * len(items) + 3, "label": label}]
        records = [
            {"id": item, "annotator": who, "text": "cat " * 9, "spans": spans * (item in items)}
            for item in "ij"
            for who in ("ann", "bob")
        ]
        pd.DataFrame(records).to_json(tmp_path / f"{label}.jsonl", orient="records", lines=True)

    found = annotrust.aggregate(tmp_path, answer="spans").spans

    assert sorted(found["item"] + found["label"]) == ["icat", "idog", "jcat"]


def test_numbers_for_classes_that_the_project_has_by_name_are_refused(tmp_path):
    rows = pd.DataFrame({"item": list("aabb"), "annotator": list("xyxy"), "label": "cat"})
    project = annotrust.Project(tmp_path)
    project.aggregate(rows)
    coded = rows.assign(item=list("ccdd"), label="0")

    with pytest.raises(annotrust.InputError, match="Say which is which"):
        project.add(coded)
    assert list(project.add(coded, map={"0": "cat"}).data.classes) == ["cat"]


@pytest.mark.parametrize("label", ["1.0", "-1", "other"])
def test_a_project_of_numbered_classes_takes_another_spelling_or_class(label, tmp_path):
    rows = pd.DataFrame({"item": list("aabb"), "annotator": list("xyxy"), "label": list("0011")})
    project = annotrust.Project(tmp_path)
    project.aggregate(rows)

    assert len(project.add(rows.assign(item=list("ccdd"), label=label)).data) == 8


@pytest.mark.parametrize("answer", PLACES)
@pytest.mark.parametrize("at_once", [True, False])
def test_a_file_that_may_remove_a_class_or_leave_it_out_is_asked_about(answer, at_once, tmp_path):
    cats, dogs = ([(item, "ann", *mark) for item in "ijk"] for mark in (("cat", 0), ("dog", 2)))
    files = [tmp_path / "1.csv", tmp_path / "2.csv"]
    marks(answer, *cats, *dogs, ("i", "bob", "cat", 0)).to_csv(files[0], index=False)
    marks(answer, *cats).to_csv(files[1], index=False)
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(files[0], answer=answer)

    def labels(**options):
        if at_once:
            return {*annotrust.aggregate(files, answer=answer, **options).annotations["label"]}
        return {*project.add(files[1], **options).annotations["label"]}

    with pytest.raises(annotrust.InputError, match=r"ann handed in 3 items again without .*'dog'"):
        labels()
    assert labels(repeats="all") == {"cat", "dog"}
    assert labels(repeats="last") == {"cat"}


@pytest.mark.parametrize("answer", PLACES)
@pytest.mark.parametrize("rounds", ["9 10 9", "r2 r1 r1", "pilot pilot main", "30/01 06/02 06/02"])
def test_a_later_round_in_one_table_corrects_the_earlier(answer, rounds):
    own = [("i", "ann", "cat", 0), ("i", "ann", "cat", 1), ("i", "bob", "cat", 1)]
    order = {"r2": [1, 0, 2], "pilot": [2, 0, 1]}.get(rounds.split()[0], [0, 1, 2])
    rows = marks(answer, *(own[k] for k in order))

    data = annotrust.read(rows.assign(round=rounds.split()), answer=answer)

    assert data.to_frame()[PLACES[answer][0]].tolist() == [20, 20]


@pytest.mark.parametrize(("drawn", "kept"), [("345", "12345"), ("2345", "2345")])
def test_an_export_that_lists_every_image_empties_one_only_if_it_redoes_others(
    drawn, kept, tmp_path
):
    def export(batch, own):
        (folder := tmp_path / batch).mkdir()
        images = [{"id": k, "file_name": f"{k}.jpg"} for k in range(1, 6)]
        boxes = [{"image_id": int(k), "category_id": 1, "bbox": [5, 5, 20, 20]} for k in own]
        coco = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "cat"}]}
        for who in ("ann", "bob"):
            (folder / f"{who}.json").write_text(json.dumps(coco))
        return folder

    project = annotrust.Project(tmp_path / "out")
    project.aggregate(export("may", "12"))

    assert "".join(project.add(export("june", drawn)).boxes["item"].str[0]) == kept


@pytest.mark.parametrize("at_once", [True, False])
def test_a_cumulative_export_empties_an_image_however_much_others_see_in_it(at_once, tmp_path):
    def export(week, **drawn):
        (folder := tmp_path / week).mkdir()
        images = [{"id": k, "file_name": f"{k}.jpg"} for k in range(1, 5)]
        for who, own in drawn.items():
            places = product(map(int, own), range(5))
            boxes = [
                {"image_id": k, "category_id": 1, "bbox": [30 * x, 5, 20, 20]} for k, x in places
            ]
            coco = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "a"}]}
            (folder / f"{who}.json").write_text(json.dumps(coco))
        return folder

    def drawn_by_ann(result):
        rows = result.annotations.dropna(subset="label").query("annotator == 'ann'")
        return "".join(rows["item"].unique()).replace(".jpg", "")

    weeks = [export("week1", ann="123", bob="123"), export("week2", ann="234", bob="1234")]
    project = annotrust.Project(tmp_path / "out")
    result = project.aggregate(weeks if at_once else weeks[0])

    assert drawn_by_ann(result if at_once else project.add(weeks[1])) == "234"
    assert at_once or drawn_by_ann(project.add(weeks[0])) == "234"


def with_texts(path, who, texts, first_id):
    rows = pd.DataFrame({"text": [f"This is text {k}." for k in texts], "label": "cat"})
    rows.assign(id=rows.index + first_id, annotator=who).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("first_id", [0, 100])
def test_a_batch_that_numbers_the_projects_texts_anew_gets_their_ids(first_id, tmp_path):
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(with_texts(tmp_path / "1.csv", "ann", range(10), 0))

    data = project.add(with_texts(tmp_path / "2.csv", "bob", range(11, 1, -1), first_id)).data

    shared = data.per_unit == 2
    assert (data.n_items, list(data.items[shared])) == (12, [*"23456789"])
    assert list(data.content.text[shared]) == [f"This is text {k}." for k in range(2, 10)]


@pytest.mark.parametrize("column", ["id", "aspect"])
def test_the_same_texts_stay_other_items_if_a_name_or_a_column_says_so(column, tmp_path):
    files = []
    for k, aspect in enumerate(["food", "price"]):
        rows = pd.read_csv(path := with_texts(tmp_path / f"{k}.csv", "ann", range(10), 10 * k))
        rows[column] = aspect + rows["id"].astype(str) if column == "id" else aspect
        pd.concat([rows, rows.assign(annotator="bob")]).to_csv(path, index=False)
        files.append(path)
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(files[0])

    assert annotrust.read(files).n_items == project.add(files[1]).data.n_items == 20


def test_a_text_that_happens_to_recur_leaves_the_ids_alone(tmp_path):
    files = [
        with_texts(tmp_path / f"{k}.csv", "ann", range(9 * k, 9 * k + 10), 10 * k) for k in (0, 1)
    ]
    files.append(with_texts(tmp_path / "2.csv", "ann", [19], 20))
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(files[0])

    for data in annotrust.read(files), project.add(files[1:]).data:
        assert list(data.items) == [*map(str, range(21))]


def test_a_batch_can_be_added_again_as_the_last_word(tmp_path):
    project, rows = annotrust.Project(tmp_path / "out"), long_table("xx", "yy")
    project.aggregate(rows, method="majority")
    changed = rows[:1].assign(label="y")

    assert len(project.add(changed).data) == 5
    assert project.add(changed, repeats="last").annotations["label"].tolist() == [*"yxyy"]


@pytest.mark.parametrize("answer", PLACES)
def test_a_reading_that_is_only_presumed_replaces_nothing(answer, tmp_path):
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(marks(answer, ("i", "ann", "cat", 0), ("i", "cy", "cat", 0)), answer=answer)
    later = [(item, who, "cat", 0) for item in "jk" for who in ("ann", "bob")]

    result = project.add(marks(answer, ("i", "bob", "cat", 0), *later))

    assert "Counted 1 item as read" in " ".join(result.data.warnings)
    assert result.annotations.query("item == 'i'")["label"].tolist() == ["cat"] * 3


def test_ids_that_mean_other_items_are_refused(tmp_path):
    project, rows = annotrust.Project(tmp_path / "out"), long_table("xx", "yy")
    project.aggregate(rows.assign(text=rows["item"] + " of May"), method="majority")
    before = contents(project.folder)
    with pytest.raises(annotrust.InputError, match="other texts"):
        project.add(rows.assign(text=rows["item"] + " of June"))
    assert contents(project.folder) == before

    (may := tmp_path / "may.csv").write_text("x,x\ny,y\n")
    (june := tmp_path / "june.csv").write_text("y,x\nx,x\n")
    project.aggregate(may, format="mace", method="majority")
    with pytest.raises(annotrust.InputError, match="row numbers"):
        project.add(june)


@pytest.mark.parametrize("in_a_project", [True, False])
def test_a_new_class_ends_the_sample_and_names_the_items_to_look_at_again(in_a_project, tmp_path):
    crowd = simulate.crowd("plain", [simulate.Annotator.graded(0.9)] * 4, n_items=500, n_classes=3)
    truth, rows = crowd.gold.set_index("item")["label"], crowd.annotations
    *old, new = sorted(set(truth))
    is_early = rows["item"].isin(truth.index[:300])
    guesses = np.random.default_rng(0).choice(old, len(rows))
    rows = rows.assign(label=rows["label"].mask(is_early & (rows["label"] == new), guesses))
    project = annotrust.Project(tmp_path)
    first = annotrust.review(project.aggregate(rows[is_early], target=0.8), sample=60, doubtful=0)
    first["ruling"] = first["item"].map(truth).replace(new, old[0])
    assert project.rule(first).summary["verdict"]["outcome"] == "met"

    later = rows[~is_early]
    result = (
        project.add(later) if in_a_project else annotrust.aggregate(rows, rulings=first, target=0.8)
    )
    again = annotrust.review(result, sample=0, doubtful=len(result.second_look))

    assert result.summary["verdict"]["outcome"] == "cannot tell yet"
    assert f"The class {new!r} came later" in " ".join(result.summary["alerts"])
    assert again["ruling"].isna().all() and set(again["item"][:60]) == set(first["item"])
    assert (again["item"][60:].map(truth) == new).mean() > 1.5 * (truth == new).mean()
    if in_a_project:
        sheet = project.review(sample=100, doubtful=len(again))
        result = project.rule(sheet.assign(ruling=sheet["item"].map(truth)))
        claim, right = result.summary["accuracy"], (result.items["label"] == truth).mean()
        assert claim["basis"] == "sample" and claim["low"] <= right <= claim["high"]


@pytest.mark.parametrize("answer", ["choice", "spans"])
def test_a_prior_counts_each_batch_once(answer, tmp_path):
    project, week = started(tmp_path, answer, method="auto"), batch_of(answer, 3, 6)
    options = {"items": week.items, "prior": tmp_path / "model.annotrust"}
    first = project.aggregate(week.annotations, **options)

    for batch in (week, batch_of(answer, 0, 10)):
        with pytest.raises(annotrust.SettingError, match=r"prior\.annotrust"):
            project.aggregate(batch.annotations, **options | {"items": batch.items})
    again = project.aggregate(week.annotations, **options | {"prior": tmp_path / "prior.annotrust"})
    for result in (again, project.add(week.annotations)):
        assert np.array_equal(result.model.track_record, first.model.track_record)


@each_kind
def test_a_saved_model_knows_its_batch_and_holds_no_checksum_of_an_answer(answer, tmp_path):
    week = batch_of(answer, 0, 6)
    result = annotrust.aggregate(week.annotations, items=week.items, answer=answer)
    result.model.save(path := tmp_path / "shared.annotrust")

    with zipfile.ZipFile(path) as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    for checksum in by_reading(result.data).ravel():
        assert checksum.tobytes() not in stored
        assert str(checksum).encode() not in stored
    backwards = annotrust.read(week.annotations[::-1], items=week.items, answer=answer)
    assert annotrust.load(path).has_counted(KINDS[answer].codec.finished(backwards))


def comparisons(n, flipped=0):
    rows = pd.DataFrame([*combinations(range(16), 2)], columns=["left", "right"])
    rows = rows.merge(pd.Series([*"abc"], name="annotator"), how="cross")[:n]
    return rows.assign(label=np.where(rows.index < flipped, "right", "left"))


@pytest.mark.parametrize("repeats", ["distinct", "last"])
def test_a_grown_export_of_pairs_does_not_undo_corrections(repeats, tmp_path):
    project = annotrust.Project(tmp_path)
    project.aggregate(comparisons(150), answer="pair", method="win-rate", repeats=repeats)
    project.add(comparisons(3, flipped=3), repeats="last")

    grown = project.add(comparisons(240)).annotations

    assert (len(grown), sum(grown["label"] == grown["right"])) == (240, 3)


def test_a_grown_export_of_pairs_with_many_changes_is_not_counted_twice(tmp_path):
    project = annotrust.Project(tmp_path)
    project.aggregate(comparisons(150), answer="pair", method="win-rate")

    with pytest.raises(annotrust.InputError, match="may or may not"):
        project.add(comparisons(240, flipped=20))


@pytest.mark.parametrize("answer", [name for name in KINDS if name != "pair"])
def test_an_export_that_has_grown_does_not_undo_corrections(answer, tmp_path):
    project, rows = started(tmp_path, answer), batch_of(answer, 0, 3).annotations
    own = rows[rows["annotator"] == rows["annotator"].iloc[0]].dropna(subset="label")[:8]
    corrected = project.add(own.assign(label=np.roll(own["label"], 1)), repeats="last")

    grown = add(annotrust.Project(tmp_path), answer, 0, 5)

    kept = grown.annotations["item"].isin(rows["item"])
    assert grown.annotations["label"][kept].tolist() == corrected.annotations["label"].tolist()
    assert any("another version, which stays" in text for text in grown.summary["warnings"])
    restored = add(project, answer, 0, 5, repeats="last").annotations["label"]
    assert restored.equals(started(tmp_path / "plain", answer, 5).result.annotations["label"])
