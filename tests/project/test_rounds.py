"""The items and rounds that the paths of spans and boxes name."""

from itertools import product

import pytest

import annotrust
from annotrust import InputError
from tests.project.paths import FORMATS, PEOPLE, draw, each_format, offered, write


@each_format
@pytest.mark.parametrize(
    "layouts",
    [("{}/week1", "{}/week2"), ("may/{}", "june/{}"), ("{}", "{}/fixes"), ("{}", "week2/{}")],
)
def test_a_later_rounds_file_corrects_the_earlier_of_its_name(format, layouts, tmp_path):
    answer, project = FORMATS[format], annotrust.Project(tmp_path / "out")
    for who in PEOPLE:
        draw(format, tmp_path / "in" / layouts[0].format(who), "")
        draw(format, tmp_path / "meant" / who, "")
    project.aggregate(tmp_path / "in", answer=answer)
    later = draw(format, tmp_path / "in" / layouts[1].format("ann"), "", range(3, 8), shift=1)
    draw(format, tmp_path / "meant/ann", "", range(3, 8), shift=1)

    meant = annotrust.read(tmp_path / "meant", answer=answer).to_frame().dropna()
    for data in annotrust.read(tmp_path / "in", answer=answer), project.add(later).data:
        assert data.to_frame().dropna().to_numpy().tolist() == meant.to_numpy().tolist()


@each_format
def test_folders_of_other_items_belong_to_the_items_names(format, tmp_path):
    for who, site in product(PEOPLE, ["east", "west"]):
        draw(format, tmp_path / "in" / who / site, site)
        draw(format, tmp_path / "gold" / site, site, [0])
    project = annotrust.Project(tmp_path / "out")

    data = project.aggregate(tmp_path / "in", answer=FORMATS[format], gold=tmp_path / "gold").data
    again = project.add(draw(format, tmp_path / "east/ann", "east", shift=1).parent).data

    assert list(data.items[data.has_gold]) == ["east/0", "west/0"]
    assert (list(again.annotators), again.n_items, len(again)) == (PEOPLE, 12, 24)


@each_format
@pytest.mark.parametrize(
    ("layout", "inner", "scene", "flags", "n_items"),
    [
        ("{who}/{inner}", "batch1 batch2", "{inner}", {"item_ids": "per-batch"}, 12),
        ("{who}/{inner}", "rough careful", "", {"item_ids": "shared"}, 6),
        ("{who}/{inner}", ". mine", "", {"item_ids": "shared"}, 6),
        ("{inner}/{who}", "east west", "{inner}", {"annotator_like": "ann"}, 12),
        (
            "{who}/{inner}",
            "rgb ir",
            "{who}",
            {"annotator_like": "ann", "item_ids": "per-batch"},
            24,
        ),
    ],
)
def test_files_of_one_name_that_may_be_of_one_item_or_two_are_asked_about(
    format, layout, inner, scene, flags, n_items, tmp_path
):
    for who, own in product(PEOPLE, inner.split()):
        names = {"who": who, "inner": own}
        stems = [who * (scene == "{who}") + str(k) for k in range(6)]
        draw(format, tmp_path / layout.format(**names), scene.format(**names), stems)

    offers = offered(tmp_path, answer=FORMATS[format])
    data = annotrust.read(tmp_path, answer=FORMATS[format], **flags)

    typed = " ".join(f"--{name.replace('_', '-')} {own}" for name, own in flags.items())
    assert typed in offers or f"--annotator-like ann {typed}" in offers
    assert (list(data.annotators), data.n_items) == (PEOPLE, n_items)


@each_format
def test_a_batch_that_numbers_its_items_afresh_overwrites_nothing(format, tmp_path):
    for batch, who in product(["batch1", "batch2"], PEOPLE):
        draw(format, tmp_path / batch / who, batch)
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tmp_path / "batch1", answer=FORMATS[format])

    with pytest.raises(InputError, match="--item-ids per-batch"):
        project.add(tmp_path / "batch2")
    assert project.add(tmp_path / "batch2", item_ids="per-batch").data.n_items == 12


def test_a_batchs_folders_may_have_a_round_in_only_some_names(tmp_path):
    for who in PEOPLE:
        draw("yolo", tmp_path / "one" / who, "")
    for name in ("ann", "bob_week2"):
        draw("yolo", tmp_path / "two" / name, "", [7])
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tmp_path / "one", answer="boxes")

    assert list(project.add(tmp_path / "two").data.annotators) == PEOPLE


@each_format
def test_a_folder_of_gold_is_no_annotator(format, tmp_path):
    for who in [*PEOPLE, "gold"]:
        draw(format, tmp_path / who, "")

    data = annotrust.read(tmp_path, answer=FORMATS[format])

    assert list(data.annotators) == PEOPLE
    assert any("Left out 'gold'" in warning for warning in data.warnings)


@pytest.mark.parametrize("layout", ["{who}/{week}.conll", "{week}/{who}.conll"])
def test_conlls_sentences_are_numbered_within_their_round(layout, tmp_path):
    for who, week in product(PEOPLE, ["week1", "week2"]):
        write(tmp_path / layout.format(who=who, week=week), f"Bo B-PER\n{week} O\n")

    data = annotrust.read(tmp_path, answer="spans")

    assert (list(data.annotators), list(data.items)) == (PEOPLE, ["week1:1", "week2:1"])


@each_format
def test_other_peoples_round_may_number_its_items_afresh_too(format, tmp_path):
    for batch, who in ("batch1", "ann"), ("batch1", "bob"), ("batch2", "cy"), ("batch2", "dan"):
        draw(format, tmp_path / "data" / batch / who, batch)

    assert "--item-ids per-batch" in offered(tmp_path / "data", answer=FORMATS[format])
    data = annotrust.read(tmp_path / "data", answer=FORMATS[format], item_ids="per-batch")
    assert (data.n_items, data.items[0]) == (12, "batch1/0")


def test_a_correction_must_show_which_of_two_namesakes_it_is_of(tmp_path):
    for who, site in product(PEOPLE, ["east", "west"]):
        draw("yolo", tmp_path / "in" / who / site, site)
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tmp_path / "in", answer="boxes")

    with pytest.raises(InputError, match="could correct any of 'east/0', 'west/0'"):
        project.add(draw("yolo", tmp_path / "ann/fixes", "west", [0], 1), item_ids="shared")


def test_a_batch_of_empty_yolo_files_removes_their_boxes(tmp_path):
    for who in PEOPLE:
        draw("yolo", tmp_path / "in" / who, "")
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tmp_path / "in", answer="boxes")

    rows = project.add(write(tmp_path / "fixes/ann/0.txt", "").parent).annotations

    assert rows[rows["label"].isna()][["item", "annotator"]].to_numpy().tolist() == [["0", "ann"]]


def rounds_of_a_box(folder, rounds):
    head = "item,x,y,width,height,label\n"
    for (k, name), who in product(enumerate(rounds), PEOPLE):
        write(folder / name / who / "labels.csv", f"{head}i,{k},0,20,20,cat")
    return [folder / name for name in rounds]


@pytest.mark.parametrize(
    "rounds",
    [
        "week1 week2",
        "may june",
        "2025-12-29 2026-01-05",
        "week3 fixes",
        "export export_v2",
        "pilot live",
    ],
)
def test_files_of_one_name_correct_one_another(rounds, tmp_path):
    rounds_of_a_box(tmp_path, rounds.split())

    assert annotrust.read(tmp_path, answer="boxes").to_frame()["x"].tolist() == [1, 1]


@pytest.mark.parametrize(
    "rounds",
    ["dec2025 jan2026", "december january", "week52 week01", "28-01 04-02", "week1 relabeled"],
)
def test_rounds_whose_names_show_no_order_must_be_passed_in_theirs(rounds, tmp_path):
    folders = rounds_of_a_box(tmp_path, rounds.split())

    with pytest.raises(InputError, match="do not show which is the later"):
        annotrust.read(tmp_path, answer="boxes")
    assert annotrust.read(folders, answer="boxes").to_frame()["x"].tolist() == [1, 1]


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize("later", [range(6, 12), range(12), range(2, 6)])
def test_conlls_sentences_are_known_by_their_words_in_a_later_round(at_once, later, tmp_path):
    for (week, own), who in product([("week1", range(6)), ("week2", later)], PEOPLE):
        lines = "".join(f"Bo B-PER\nsaid{k} O\n\n" for k in own)
        write(tmp_path / "in" / week / f"{who}.conll", lines)
    project = annotrust.Project(tmp_path / "out")
    result = project.aggregate(tmp_path / ("in" if at_once else "in/week1"), answer="spans")

    data = (result if at_once else project.add(tmp_path / "in/week2")).data

    assert sorted(data.content.text) == sorted({f"Bo said{k}" for k in (*range(6), *later)})


@pytest.mark.parametrize("other", ["ann_fixed", "cy_final", "late/cy"])
def test_conlls_sentences_keep_their_places_as_ids_beside_a_round(other, tmp_path):
    for name in [*PEOPLE, other]:
        own = [3] if name == "ann_fixed" else range(6)
        write(tmp_path / f"{name}.conll", "".join(f"Bo B-PER\nsaid{k} O\n\n" for k in own))

    data = annotrust.read(tmp_path, answer="spans")

    assert (list(data.items), {*data.annotators} - {"cy"}) == ([*"123456"], {*PEOPLE})


def test_a_newcomers_conll_file_has_their_name_and_gold_is_found_by_its_words(tmp_path):
    def conll(name, own):
        return write(tmp_path / f"{name}.conll", "".join(f"Bo B-PER\nsaid{k} O\n\n" for k in own))

    project = annotrust.Project(tmp_path / "out")
    project.aggregate([conll(who, range(6)) for who in PEOPLE], answer="spans")

    data = project.add(conll("cy", range(6)), gold=conll("key", [4, 5])).data

    assert (list(data.annotators), list(data.items[data.has_gold])) == ([*PEOPLE, "cy"], ["5", "6"])
