"""Batches that have the same ids for other items, or for another question."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

import annotrust
from annotrust import InputError
from tests.kinds.studies import study_type
from tests.project.paths import export, offered, write

PEOPLE, N_ITEMS = ["ann", "bob", "cy"], 60
KINDS = ["choice", "rating", "multi", "pair", "spans", "text", "boxes"]
each_kind = pytest.mark.parametrize("answer", KINDS)


def answers(answer, scene, who, ids=range(N_ITEMS), slips=0.1):
    """One person's answers. The truth follows from the `scene`."""
    truth = np.random.default_rng(list(scene.encode())).integers(0, 6, N_ITEMS)
    rng = np.random.default_rng(list(f"{scene}{who}".encode()))
    k = np.where(rng.random(N_ITEMS) < slips, rng.integers(0, 6, N_ITEMS), truth)
    words = np.array(["cat", "dog", "hen", "cow", "fox", "owl"], object)
    own = {
        "choice": {"label": words[k]},
        "rating": {"label": k + 1},
        "multi": {"label": words[k] + "|" + words[(k + 1) % 6]},
        "text": {"label": "a " + words[k] + " and " + words[(k + 1) % 6]},
        "pair": {"left": "a", "right": "b", "label": np.array(["a", "b", "tie"])[k % 3]},
        "spans": {"start": 4 * k, "end": 4 * k + 3, "label": "pet"},
        "boxes": {"x": 50 * k, "y": 20, "width": 30, "height": 30, "label": "pet"},
    }[answer]
    name = "prompt" if answer == "pair" else "item"
    return pd.DataFrame({name: [f"i{j}" for j in range(N_ITEMS)], **own}).iloc[list(ids)]


def batch(answer, scene, people=PEOPLE, **options):
    return pd.concat(answers(answer, scene, who, **options).assign(annotator=who) for who in people)


def files(answer, folder, layout, scenes):
    for who, (name, scene) in product(PEOPLE, scenes.items()):
        path = folder / f"{layout.format(who=who, name=name)}.csv"
        write(path, answers(answer, scene, who).to_csv(index=False))
    return folder


@each_kind
def test_batches_that_each_number_their_own_items_are_not_pooled(answer, tmp_path):
    for week in "week1", "week2":
        write(tmp_path / f"{week}.csv", batch(answer, week).to_csv(index=False))

    data = annotrust.read(tmp_path, answer=answer, item_ids="per-batch")

    assert offered(tmp_path, answer=answer) == ["--item-ids per-batch", "--item-ids shared"]
    assert (data.n_units, len(data)) == (2 * N_ITEMS, 2 * N_ITEMS * len(PEOPLE))
    assert "week2/i0" in data.to_frame().to_numpy()


@each_kind
@pytest.mark.parametrize("people", [["ann"], ["dee", "eve"]])
def test_a_batch_that_numbers_afresh_leaves_the_project_as_it_was(answer, people, tmp_path):
    project, later = annotrust.Project(tmp_path), batch(answer, "later", people)
    plain = study_type(answer).baseline
    before = project.aggregate(batch(answer, "first"), answer=answer, method=plain).data.to_frame()

    with pytest.raises(InputError, match="do not go together"):
        project.add(later)
    data = project.add(later, item_ids="per-batch").data

    assert (data.n_units, len(data)) == (2 * N_ITEMS, len(before) + len(later))


@each_kind
def test_more_answers_to_the_same_items_are_read_unasked(answer):
    later = [batch(answer, "", ["dee", "eve"], slips=0.4), batch(answer, "", ["fay"])]
    spammers = [] if answer == "boxes" else [batch(answer, "", ["gil", "hal"], slips=1)]

    assert annotrust.read([batch(answer, ""), *later, *spammers], answer=answer).n_units == N_ITEMS


@pytest.mark.parametrize("layout", ["{who}/{name}", "{name}/{who}", "{who}_{name}"])
def test_a_batch_is_named_by_what_its_path_says_besides_the_annotator(layout, tmp_path):
    files("choice", tmp_path, layout, {"week1": "a", "week2": "b"})

    data = annotrust.read(tmp_path, annotator_like="ann", item_ids="per-batch")

    assert offered(tmp_path, annotator_like="ann")[0] == "--item-ids per-batch"
    assert (list(data.annotators), data.items[0], data.items[-1]) == (
        PEOPLE,
        "week1/i0",
        "week2/i59",
    )


def late(folder, name, scene):
    who = name.rpartition("/")[2]
    return write(folder / f"{name}.csv", answers("choice", scene, who).to_csv(index=False))


@pytest.fixture
def weeks(tmp_path):
    """A project whose first week has bare ids, and whose second has its own."""
    project = annotrust.Project(tmp_path / "out")
    files("choice", tmp_path / "in", "{name}/{who}", {"week1": "a", "week2": "b"})
    project.aggregate(tmp_path / "in/week1", method="majority")
    project.add(tmp_path / "in/week2", item_ids="per-batch")
    return project


@pytest.mark.parametrize("name", ["week2/dee", "fixes/Week2/dee", "week2_fixes/dee"])
def test_later_work_finds_its_batch_by_name(name, weeks, tmp_path):
    rows = weeks.add(late(tmp_path, name, "b")).annotations

    assert rows["item"][rows["annotator"] == "dee"].str.startswith("week2/").sum() == N_ITEMS


def test_later_work_of_no_known_name_is_asked_about(weeks, tmp_path):
    for scene, flags in ("a", "--item-ids shared"), ("b", "--batch week2"), ("c", "per-batch"):
        with pytest.raises(InputError) as caught:
            weeks.add(late(tmp_path, "more/dee", scene))
        assert flags in " ".join(caught.value.offers[0][0])
    with pytest.raises(InputError, match="give --batch a name that is new"):
        weeks.add(more := late(tmp_path, "more/ann", "c"), batch="week2")
    with pytest.raises(InputError, match="has a batch week2 already"):
        weeks.add(late(tmp_path, "week2/ann", "c"), item_ids="per-batch")
    assert weeks.add(more, batch="week3").data.items[-1] == "week3/i59"


def test_a_growing_folder_adds_only_its_new_batch(weeks, tmp_path):
    assert len(weeks.add(tmp_path / "in").data) == 2 * N_ITEMS * len(PEOPLE)
    files("choice", tmp_path / "in", "{name}/{who}", {"week3": "c"})

    assert weeks.add(tmp_path / "in", item_ids="per-batch").data.n_items == 3 * N_ITEMS


@each_kind
def test_a_growing_folder_with_texts_does_not_add_its_first_batch_again(answer, tmp_path):
    def week(name):
        for who in PEOPLE:
            rows = answers(answer, name, who)
            rows["text"] = "cat " * 9 + name + rows.iloc[:, 0]
            write(tmp_path / f"in/{name}/{who}.csv", rows.to_csv(index=False))
        return tmp_path / "in"

    project = annotrust.Project(tmp_path / "out")
    project.aggregate(week("week1"), answer=answer, method=study_type(answer).baseline)

    assert project.add(week("week2"), item_ids="per-batch").data.n_units == 2 * N_ITEMS


def test_gold_and_items_may_have_their_batchs_own_ids(weeks, tmp_path):
    items = pd.DataFrame({"item": ["i1"], "text": ["A hen"]})

    with pytest.raises(InputError, match="with --batch week2"):
        weeks.add(gold={"i0": "cat"})
    weeks.add(gold={"i0": "cat"}, batch="week2")
    third = late(tmp_path, "week3/ann", "c")
    data = weeks.add(third, item_ids="per-batch", gold={"i0": "cat"}, items=items).data

    assert list(data.items[data.has_gold]) == ["week2/i0", "week3/i0"]
    assert list(data.items[data.content.text != ""]) == ["week3/i1"]


def test_typed_rulings_must_say_which_batch_they_are_of(weeks, tmp_path):
    def ruled(item):
        data = weeks.rule(pd.DataFrame({"item": [item], "ruling": ["cat"]})).data
        return list(data.items[data.is_ruled])

    with pytest.raises(InputError, match="Write them as week2/i0, or as /i0"):
        ruled("i0")
    assert (ruled("/i0"), ruled("week2/i1")) == (["i0"], ["i0", "week2/i1"])
    assert weeks.add(late(tmp_path, "week2/dee", "b")).data.is_ruled.sum() == 2
    with pytest.raises(InputError, match="would lose under their batch's name"):
        weeks.aggregate(tmp_path / "in", item_ids="per-batch")


def test_each_frame_is_a_new_batch_unless_the_project_has_it(tmp_path):
    first, second, third = (batch("choice", scene) for scene in "abc")
    project = annotrust.Project(tmp_path)
    project.aggregate([first, second], item_ids="per-batch", method="majority")

    project.add(third, item_ids="per-batch")
    data = project.add(third, item_ids="per-batch").data

    assert (data.n_items, data.items[-1]) == (3 * N_ITEMS, "batch3/i59")


def test_ids_with_a_slash_of_their_own_are_of_no_batch(tmp_path):
    rows, project = batch("choice", ""), annotrust.Project(tmp_path)
    project.aggregate(rows.assign(item="train/" + rows["item"]), method="majority")

    assert project.add(rows).data.n_items == 2 * N_ITEMS


def test_wide_tables_and_lone_annotators_may_number_afresh_too(tmp_path):
    for week, who in ("week1", "ann"), ("week2", "bob"):
        wide = batch("choice", week).pivot(index="item", columns="annotator", values="label")
        write(tmp_path / f"wide/{week}.csv", wide.to_csv())
        write(tmp_path / f"lone/{week}.csv", batch("choice", week, [who]).to_csv(index=False))

    assert offered(tmp_path / "wide")[0] == "--item-ids per-batch"
    for name in "wide", "lone":
        assert annotrust.read(tmp_path / name, item_ids="per-batch").n_items == 2 * N_ITEMS


def test_a_batch_that_is_called_a_correction_is_checked_too(tmp_path):
    files("boxes", tmp_path, "{name}/{who}", {"batch1": "a", "final_batch": "b"})

    assert "--item-ids per-batch" in offered(tmp_path, answer="boxes")


def test_some_reused_names_among_the_images_are_enough():
    first, again, other = (batch("boxes", scene) for scene in "aab")
    is_reused = first["item"].isin(first["item"][:20])
    later = pd.concat([again[~is_reused], other[is_reused].assign(y=200)])

    assert "--item-ids per-batch" in offered([first, later], answer="boxes")


def test_one_accounts_exports_are_not_pooled_when_they_come_one_by_one(tmp_path):
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(export(tmp_path, "ann", range(4), "cat"))

    for who in "bob", "cy":
        with pytest.raises(InputError, match=f"--annotator-like {who}"):
            project.add(path := export(tmp_path, who, range(4), "dog"))
        data = project.add(path, annotator_like=who).data

    assert (list(data.annotators), len(data)) == (["1", "bob", "cy"], 12)


@pytest.mark.parametrize("answer", ["boxes", "spans"])
@pytest.mark.parametrize("at_once", [True, False])
def test_marks_of_other_classes_may_be_layers_or_other_items(answer, at_once, tmp_path):
    first, second = batch(answer, "a"), batch(answer, "b").assign(label="car")
    second = second.assign(**{c: second[c] + 300 for c in second.filter(["x", "start", "end"])})

    def read(name, **options):
        if at_once:
            return annotrust.read([first, second], answer=answer, **options)
        project = annotrust.Project(tmp_path / name)
        project.aggregate(first, answer=answer, method=study_type(answer).baseline)
        return project.add(second, **options).data

    with pytest.raises(InputError, match="no class in common"):
        read("unsaid")
    layers, apart = (read(way, item_ids=way) for way in ("shared", "per-batch"))
    assert (layers.n_items, apart.n_items) == (N_ITEMS, 2 * N_ITEMS)
    assert len(layers) == len(apart) == 2 * len(first)


def test_one_text_shows_that_spans_of_other_classes_are_a_layer():
    layers = [batch("spans", "a"), batch("spans", "b").assign(label="car")]
    layers[1][["start", "end"]] += 40
    items = layers[0][["item"]].drop_duplicates().assign(text="cat " * 20)

    assert annotrust.read(layers, answer="spans", items=items).n_items == N_ITEMS
    assert annotrust.read([own.merge(items) for own in layers], answer="spans").n_items == N_ITEMS


@pytest.mark.parametrize("at_once", [True, False])
def test_cocos_frames_of_another_film_replace_no_boxes(at_once, tmp_path):
    for who, film in product(PEOPLE, ["day1", "day2"]):
        places = np.random.default_rng(list(film.encode())).integers(0, 500, (4, 2))
        content = {
            "images": [{"id": k, "file_name": f"frame_{k}.jpg"} for k in range(4)],
            "categories": [{"id": 1, "name": "pet"}],
            "annotations": [
                {"id": k, "image_id": k, "category_id": 1, "bbox": [*corner, 30, 30]}
                for k, corner in enumerate(places.tolist())
            ],
        }
        write(tmp_path / "in" / film / f"{who}.json", json.dumps(content))
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tmp_path / "in/day1", answer="boxes")

    def read(**options):
        if at_once:
            return annotrust.read(tmp_path / "in", answer="boxes", **options)
        return project.add(tmp_path / "in/day2", **options).data

    with pytest.raises(InputError, match="--item-ids per-batch"):
        read()
    assert len(read(item_ids="per-batch")) == 2 * 4 * len(PEOPLE)


@each_kind
@pytest.mark.parametrize("layout", ["{who}_{name}", "{name}/{who}"])
def test_files_named_after_several_criteria_are_several_questions(answer, layout, tmp_path):
    files(answer, tmp_path, layout, {"fluency": "", "style": ""})

    data = annotrust.read(tmp_path, answer=answer, question="style")

    assert offered(tmp_path, answer=answer)[:2] == ["--question fluency", "--question style"]
    assert (len(data), list(data.annotators)) == (N_ITEMS * len(PEOPLE), PEOPLE)
    assert not any("question" in warning for warning in data.warnings)


@pytest.mark.parametrize("layout", ["{who}_quality_{name}", "{name}/{who}", "{name}-{who}_week1"])
def test_all_that_stands_in_a_criterions_place_is_a_question(layout, tmp_path):
    names = ["context_relevance", "fluency", "relevance", "wit"]
    files("choice", tmp_path, layout, dict.fromkeys(names, ""))

    results = annotrust.aggregate_questions(tmp_path, method="majority")

    assert {q: len(own.data) for q, own in results.items()} == dict.fromkeys(names, 3 * N_ITEMS)


@pytest.mark.parametrize("layout", ["{name}/{who}_{name}", "{name}/{who}"])
def test_a_project_takes_no_file_of_another_criterion_unless_it_has_all_questions(layout, tmp_path):
    files("choice", tmp_path / "in", layout, {"fluency": "a", "style": "a"})
    style = late(tmp_path, layout.format(who="dee", name="style"), "a")
    one, both = (annotrust.Project(tmp_path / name) for name in ("one", "both"))
    one.aggregate(tmp_path / "in/fluency")
    both.aggregate(tmp_path / "in", question="all")

    with pytest.raises(InputError, match="about 'style' and the project about 'fluency'"):
        one.add(style)
    found = {question: list(own.data.annotators) for question, own in both.add(style).items()}
    assert found == {"fluency": PEOPLE, "style": [*PEOPLE, "dee"]}


def test_a_project_of_a_chosen_question_takes_no_new_items_of_another(tmp_path):
    files("choice", tmp_path / "in", "{who}_{name}", {"fluency": "a", "style": "a"})
    rows = batch("choice", "b").assign(item=lambda own: "new" + own["item"])
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tmp_path / "in", question="fluency", method="majority")

    with pytest.raises(InputError, match="about 'style'"):
        project.add(write(tmp_path / "week2_style.csv", rows.to_csv(index=False)))


def test_exports_with_one_control_each_go_by_their_names(tmp_path):
    for name, label in ("style", "cat"), ("tone", "dog"):
        export(tmp_path / "in", name, range(4), label)
    gold = write(tmp_path / "gold_tone.csv", "item,label\n0,dog")

    results = annotrust.aggregate_questions(tmp_path / "in", method="majority")

    assert {q: {*own.items["label"]} for q, own in results.items()} == {
        "style": {"cat"},
        "tone": {"dog"},
    }
    with pytest.raises(InputError, match="this is not about 'style'"):
        annotrust.read(tmp_path / "in", question="style", gold=gold)


def test_a_table_of_several_questions_may_be_named_after_one(tmp_path):
    def week(k):
        rows = (batch("choice", q).assign(question=q) for q in ("style", "wit"))
        rows = pd.concat(rows).assign(item=lambda own: own["item"] + f"w{k}")
        return write(tmp_path / f"style/week{k}.csv", rows.to_csv(index=False))

    project = annotrust.Project(tmp_path / "out")
    project.aggregate(week(1), question="style", method="majority")

    assert len(project.add(week(2)).data) == 2 * N_ITEMS * len(PEOPLE)


def test_other_endings_are_questions_only_if_the_answers_say_so(tmp_path):
    files("choice", tmp_path / "one", "{who}_{name}", {"plain": "a", "cot": "a"})
    files("choice", tmp_path / "two", "{who}_{name}", {"plain": "a", "wit": "b"})

    assert annotrust.read(tmp_path / "one").n_annotators == 2 * len(PEOPLE)
    with pytest.raises(InputError, match="another question"):
        annotrust.read(tmp_path / "two")
