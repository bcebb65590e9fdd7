"""Batches that have the same ids for other items, or for another question."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

import annotrust
from annotrust import InputError
from tests.project.paths import offered, write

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
    before = project.aggregate(batch(answer, "first"), answer=answer).data.to_frame()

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


def test_later_work_finds_its_batch_by_name_or_else_is_asked_about(tmp_path):
    def late(name, who, scene):
        return write(tmp_path / name, answers("choice", scene, who).to_csv(index=False))

    project = annotrust.Project(tmp_path / "out")
    source = files("choice", tmp_path / "in", "{name}/{who}", {"week1": "a", "week2": "b"})
    project.aggregate(source, item_ids="per-batch")

    assert project.add(late("week2/dee.csv", "dee", "b")).data.n_items == 2 * N_ITEMS
    with pytest.raises(InputError, match="is a new item, since the project has week1/i0"):
        project.add(fixes := late("fixes/ann.csv", "ann", "b"))
    with pytest.raises(InputError, match="could correct any of 'week1/i0', 'week2/i0'"):
        project.add(fixes, item_ids="shared")
    with pytest.raises(InputError, match="a name of its own"):
        project.add(late("again/week1/ann.csv", "ann", "c"), item_ids="per-batch")
    with pytest.raises(InputError, match="Add the answers first"):
        project.add(fixes, item_ids="per-batch", gold={"i0": "cat"})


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
    options = {"answer": answer, "annotator_like": None if "_" in layout else "ann"}

    data = annotrust.read(tmp_path, question="style", **options)

    assert offered(tmp_path, **options)[:2] == ["--question fluency", "--question style"]
    assert (len(data), data.source.question) == (N_ITEMS * len(PEOPLE), "style")


def test_a_project_takes_no_file_of_another_criterion_unless_it_has_all_questions(tmp_path):
    files("choice", tmp_path / "in", "{who}_{name}", {"fluency": "a", "style": "a"})
    late = write(tmp_path / "dee_style.csv", answers("choice", "a", "dee").to_csv(index=False))
    one, both = (annotrust.Project(tmp_path / name) for name in ("one", "both"))
    one.aggregate(sorted(tmp_path.glob("in/*_fluency.csv")))
    both.aggregate(tmp_path / "in", question="all")

    with pytest.raises(InputError, match="several questions: 'fluency', 'style'"):
        one.add(late)
    counts = {question: own.data.n_annotators for question, own in both.add(late).items()}
    assert counts == {"fluency": 3, "style": 4}


@pytest.mark.parametrize(("scene", "is_one"), [("a", True), ("b", False)])
def test_other_endings_are_questions_only_if_the_answers_say_so(scene, is_one, tmp_path):
    files("choice", tmp_path, "{who}_{name}", {"plain": "a", "cot": scene})

    if is_one:
        assert annotrust.read(tmp_path).n_annotators == 2 * len(PEOPLE)
    else:
        assert "--question cot" in offered(tmp_path)
        assert len(annotrust.read(tmp_path, question="cot")) == N_ITEMS * len(PEOPLE)
