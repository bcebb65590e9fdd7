"""Annotators, items and rounds that only the paths of the files name."""

import json
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest

import annotrust
from annotrust import InputError, SettingError
from annotrust.registry import KINDS
from tests.kinds.cases import case_of

PEOPLE = ["ann", "bob"]
FORMATS = {"yolo": "boxes", "voc": "boxes", "brat": "spans"}
each_format = pytest.mark.parametrize("format", FORMATS)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def tables(folder, **items):
    """A table of these items for each name, in which `__` stands for a slash."""
    for name, own in items.items():
        rows = pd.DataFrame({"item": list(own), "label": ["cat", "dog"] * (len(own) // 2)})
        write(folder / f"{name.replace('__', '/')}.csv", rows.to_csv(index=False))
    return folder


def draw(format, folder, scene, names=range(6), shift=0):
    """A file per item, with one mark whose place follows from the `scene` and the item's name."""
    for name in names:
        x, y = np.random.default_rng(list(f"{scene}{name}".encode())).integers(0, 16, 2) * 5
        x, path = x + shift, folder / str(name)
        if format == "yolo":
            write(path.with_suffix(".txt"), f"0 {(x + 5) / 100} {(y + 5) / 100} 0.1 0.1")
        elif format == "voc":
            box = f"<xmin>{x}</xmin><ymin>{y}</ymin><xmax>{x + 10}</xmax><ymax>{y + 10}</ymax>"
            thing = f"<object><name>a</name><bndbox>{box}</bndbox></object>"
            write(path.with_suffix(".xml"), f"<annotation>{thing}</annotation>")
        else:
            write(path.with_suffix(".txt"), "a " * 100 + f"{scene}{name}")
            write(path.with_suffix(".ann"), f"T1\tA {2 * x} {2 * x + 9}\ta a a a a")
    return folder


def offered(source, **options):
    with pytest.raises(InputError) as caught:
        annotrust.read(source, **options)
    return [" ".join(flags) for flags, *_ in caught.value.offers]


@pytest.mark.parametrize("answer", KINDS)
@pytest.mark.parametrize("layout", ["{who}/{week}.csv", "{week}/{who}.csv"])
def test_a_file_per_annotator_and_week_may_be_nested_either_way(answer, layout, tmp_path):
    rows = case_of(answer).annotations
    week = pd.factorize(rows["left" if answer == "pair" else "item"])[0] % 2
    for (who, k), own in rows.groupby(["annotator", week]):
        text = own.drop(columns="annotator").to_csv(index=False)
        write(tmp_path / layout.format(who=who, week=f"week{k}"), text)

    data = annotrust.read(tmp_path, answer=answer, **case_of(answer).options)

    assert {*data.annotators} == {*rows["annotator"]}


@pytest.mark.parametrize(
    "files",
    [
        {"ann__05-01": "ab", "ann__05-08": "bc", "bob__05-02": "ab", "bob__05-09": "cd"},
        {"week1__ann": "ab", "week1__bob": "cd", "week2__ann": "ef", "week2__bob": "gh"},
        {"may__ann": "ab", "may__bob": "ab", "june__ann": "ab", "june__bob": "ab"},
        {"ann__news": "ab", "ann__blogs": "cd", "bob__news": "ab", "bob__blogs": "cd"},
        {"ann__labels": "ab", "bob__labels": "ab", "fixes__ann__labels": "ab", "gold": "ab"},
        {"pilot__ann": "ab", "pilot__bob": "ab", "live__ann": "cd", "live__bob": "cd"},
        {"ann": "ab", "bob": "ab", "relabeled__ann": "ab", "relabeled__bob": "ab"},
        {"ann__draft": "ab", "ann__final": "ab", "bob__draft": "ab", "bob__final": "ab"},
        {"ann_week1": "ab", "ann_week2": "cd", "bob_2026-03-02": "abcd", "gold_standard": "ab"},
        {"ann__news": "abcdefgh", "ann__blogs": "ijklmnop", "bob__news": "aq", "bob__blogs": "rs"},
        {"ann": "ab", "bob": "ab", "gold__key": "ab"},
        {"ann": "ab", "bob__week1": "ab", "bob__week2": "cd"},
    ],
)
def test_the_annotators_are_told_from_rounds_and_topics(files, tmp_path):
    assert list(annotrust.read(tables(tmp_path, **files)).annotators) == PEOPLE


def test_among_people_a_month_is_a_person(tmp_path):
    tables(tmp_path, jan__news="ab", jan__blogs="cd", bob__news="ab", bob__blogs="cd")

    assert list(annotrust.read(tmp_path).annotators) == ["bob", "jan"]


@pytest.mark.parametrize(
    "files",
    [
        {"east__ann": "ab", "east__bob": "ab", "west__ann": "cd", "west__bob": "cd"},
        {"ann__rgb": "ab", "ann__ir": "ab", "bob__rgb": "cd", "bob__ir": "cd"},
        {"ann__x": "ab", "ann__y": "cd", "bob__z": "ab", "bob__u": "cd"},
        {"ann__x": "ab", "ann__y": "cd", "bob__x": "ef", "bob__y": "gh"},
    ],
)
def test_paths_that_can_be_read_two_ways_are_asked_about(files, tmp_path):
    assert "--annotator-like ann" in offered(tables(tmp_path, **files))
    assert list(annotrust.read(tmp_path, annotator_like="bob").annotators) == PEOPLE


@pytest.mark.parametrize(
    ("files", "like"),
    [("ann models__v1 models__v2", "v1"), ("ann gpt_round1 gpt_round2", "gpt_round1")],
)
def test_versions_that_answer_the_same_items_are_not_merged_unasked(files, like, tmp_path):
    tables(tmp_path, **dict.fromkeys(files.split(), "ab"))

    assert f"--annotator-like {like}" in offered(tmp_path)
    assert annotrust.read(tmp_path, annotator_like=like).n_annotators == 3


@pytest.mark.parametrize("alone", ["ann", "cy"])
def test_a_workbooks_only_sheet_may_be_an_annotators(alone, tmp_path):
    for week, people in enumerate([PEOPLE, [alone]], 1):
        with pd.ExcelWriter(tmp_path / f"week{week}.xlsx") as book:
            for who in people:
                rows = pd.DataFrame({"item": [f"a{week}", f"b{week}"], "label": ["cat", "dog"]})
                rows.to_excel(book, sheet_name=who, index=False)

    assert {*annotrust.read(tmp_path).annotators} == {*PEOPLE, alone}


def test_a_column_of_annotators_leaves_nothing_to_ask(tmp_path):
    for site, who in product(["east", "west"], PEOPLE):
        write(tmp_path / site / f"{who}.csv", f"item,annotator,label\ni,{who},cat")

    assert list(annotrust.read(tmp_path).annotators) == PEOPLE


def test_levels_of_the_same_names_can_each_be_chosen(tmp_path):
    for folder, name in product("12", "12"):
        tables(tmp_path, **{f"{folder}__{name}": range(2 * int(folder))})

    counts = [
        annotrust.read(tmp_path, annotator_like=flags.split()[1])
        .to_frame()["annotator"]
        .value_counts()
        for flags in offered(tmp_path)
    ]

    assert [sorted(own) for own in counts] == [[2, 4], [4, 4]]


def test_an_example_that_is_in_no_path_is_refused(tmp_path):
    with pytest.raises(SettingError, match="is called 'cy'"):
        annotrust.read(tables(tmp_path, ann="ab", bob="ab"), annotator_like="cy")


@pytest.mark.parametrize(
    ("files", "added"),
    [
        ({"east__ann": "cd", "east__cy": "cd", "west__ann": "ef"}, {"ann": 4, "cy": 2}),
        ({"ann__week2": "cd", "ann__week3": "ef"}, {"ann": 4}),
        ({"ann__week2": "cd"}, {"ann": 2}),
        ({"bob_week2": "cd"}, {"bob": 2}),
        ({"cy": "cd"}, {"cy": 2}),
        ({"ann__cy": "cd", "ann__dan": "cd"}, {"cy": 2, "dan": 2}),
    ],
)
def test_a_batch_goes_by_the_names_of_the_projects_annotators(files, added, tmp_path):
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tables(tmp_path / "one", ann="ab", bob="ab"), method="majority")

    rows = project.add(tables(tmp_path / "two", **files)).annotations

    assert rows.query("item > 'b'")["annotator"].value_counts().to_dict() == added


@pytest.mark.parametrize("weeks", [{"week1": "ab", "week2": "abcd"}, {"week2": "ab"}])
def test_a_newcomers_weeks_are_not_taken_for_annotators(weeks, tmp_path):
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tables(tmp_path / "one", ann="ab", bob="ab"), method="majority")
    folder = tables(tmp_path / "cy", **weeks)

    with pytest.raises(InputError, match="--annotator-like cy"):
        project.add(folder)
    assert list(project.add(folder, annotator_like="cy").data.annotators) == [*PEOPLE, "cy"]


@pytest.mark.parametrize(
    "names",
    ["week2 week10", "may june", "pilot main", "week1 corrections", "zoo more/a", "v1 v1-fixed"],
)
@pytest.mark.parametrize("is_packed", [False, True])
def test_a_folders_files_come_in_the_order_of_their_rounds(names, is_packed, tmp_path):
    for name, label in zip(names.split(), ["cat", "dog"], strict=True):
        write(tmp_path / "in" / f"{name}.csv", f"item,annotator,label\ni,ann,{label}")
    folder = tmp_path / "in"
    source = shutil.make_archive(tmp_path / "all", "zip", folder) if is_packed else folder

    assert annotrust.read(source, repeats="last").to_frame()["label"].tolist() == ["dog"]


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
        ("{who}/{inner}", "batch1 batch2", "{inner}", {"subfolders": "items"}, 12),
        ("{who}/{inner}", "rough careful", "", {"subfolders": "rounds"}, 6),
        ("{who}/{inner}", ". mine", "", {"subfolders": "rounds"}, 6),
        ("{inner}/{who}", "east west", "{inner}", {"annotator_like": "ann"}, 12),
        ("{who}/{inner}", "rgb ir", "{who}", {"annotator_like": "ann", "subfolders": "items"}, 24),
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

    with pytest.raises(InputError, match=r"the project's 0 and .*ann/0 are the same item"):
        project.add(tmp_path / "batch2")
    assert project.add(tmp_path / "batch2", subfolders="items").data.n_items == 12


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

    assert "--subfolders items" in offered(tmp_path / "data", answer=FORMATS[format])
    data = annotrust.read(tmp_path / "data", answer=FORMATS[format], subfolders="items")
    assert (data.n_items, data.items[0]) == (12, "batch1/0")


def test_a_correction_must_show_which_of_two_namesakes_it_is_of(tmp_path):
    for who, site in product(PEOPLE, ["east", "west"]):
        draw("yolo", tmp_path / "in" / who / site, site)
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tmp_path / "in", answer="boxes")

    with pytest.raises(InputError, match="could correct any of 'east/0', 'west/0'"):
        project.add(draw("yolo", tmp_path / "ann/fixes", "west", [0], 1), subfolders="rounds")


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


@pytest.mark.parametrize("name", ["gold", "gold__key"])
def test_gold_is_not_added_as_a_newcomer(name, tmp_path):
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tables(tmp_path / "one", ann="ab", bob="ab"), method="majority")

    with pytest.raises(InputError, match="Pass it as --gold"):
        project.add(tables(tmp_path / "two", **{name: "ab"}))


@pytest.mark.parametrize(
    ("files", "apart"),
    [
        ({"ann": "ab", "ann_v2": "ab", "bob": "ab"}, "ann_v2"),
        ({"ann": "ab", "ann (1)": "ab", "bob": "ab"}, "ann (1)"),
        ({"ann_1": "ab", "ann_2": "cd", "bob_1": "ab", "bob_2": "cd"}, "ann_1"),
        ({"Batch 1 - ann": "ab", "ann_labels": "cd", "bob": "abcd"}, "ann_labels"),
    ],
)
def test_names_that_differ_by_a_tail_may_be_one_persons(files, apart, tmp_path):
    offers = offered(tables(tmp_path, **files))

    assert offers == [f"--annotator-like {apart}", "--annotator-like ann"]
    assert list(annotrust.read(tmp_path, annotator_like="ann").annotators) == PEOPLE
    assert annotrust.read(tmp_path, annotator_like=apart).n_annotators == len(files)


def test_a_batch_whose_name_has_a_tail_may_be_a_known_persons(tmp_path):
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tables(tmp_path / "one", ann="ab", bob="ab"), method="majority")
    later = tables(tmp_path / "two", ann_v2="cd")

    with pytest.raises(InputError, match="--annotator-like ann\n"):
        project.add(later)
    assert list(project.add(later, annotator_like="ann").data.annotators) == PEOPLE


@pytest.mark.parametrize(
    "names", ["rater_1 rater_2", "rater_1 rater_2 a b c d e f", "gpt-4 gpt-4.1 gpt-4-0613"]
)
def test_numbered_annotators_of_the_same_items_stay_apart(names, tmp_path):
    tables(tmp_path, **dict.fromkeys(names.split(), "ab"))

    assert {*annotrust.read(tmp_path).annotators} == {*names.split()}


def test_a_folder_may_hold_the_gold_the_items_and_the_results_too(tmp_path):
    tables(tmp_path, ann="abcd", bob="abcd", checked="ab")
    write(tmp_path / "items.csv", "item,category\na,books\nb,food")
    project = annotrust.Project(tmp_path / "results")

    for source in tmp_path, tmp_path, sorted(tmp_path.glob("*.csv")):
        data = project.aggregate(source, gold=tmp_path / "checked.csv", method="majority").data
        assert (list(data.annotators), data.has_gold.sum()) == (PEOPLE, 2)
    assert "Read no answers from items.csv, since it belongs to --items." in data.warnings


def test_a_model_that_each_judges_file_names_may_be_what_was_judged(tmp_path):
    for judge in PEOPLE:
        write(tmp_path / f"{judge}.csv", "id,model,label\n1,x,good\n1,y,bad\n2,x,bad\n2,y,bad")

    assert offered(tmp_path)[0] == "--item-column id --item-column model"


def test_exports_of_one_account_go_by_their_files_in_later_batches_too(tmp_path):
    def export(name, items, label):
        result = [{"from_name": "pet", "type": "choices", "value": {"choices": [label]}}]
        done = [{"completed_by": 1, "result": result}]
        tasks = [{"id": k, "data": {"text": f"Text {k}"}, "annotations": done} for k in items]
        return write(tmp_path / f"{name}.json", json.dumps(tasks))

    project = annotrust.Project(tmp_path / "out")
    judge = write(tmp_path / "gpt.csv", "item,label\n1,cat\n2,dog")
    project.aggregate([export("ann", [1, 2], "cat"), export("bob", [1, 2], "dog"), judge])

    for name in ("ann_week2", "bob_week2", "cy"):
        rows = project.add(export(name, [3], "cat")).annotations

    assert rows["annotator"].value_counts().to_dict() == {"ann": 3, "bob": 3, "gpt": 2, "cy": 1}


def test_a_newcomers_conll_file_has_their_name_and_gold_is_found_by_its_words(tmp_path):
    def conll(name, own):
        return write(tmp_path / f"{name}.conll", "".join(f"Bo B-PER\nsaid{k} O\n\n" for k in own))

    project = annotrust.Project(tmp_path / "out")
    project.aggregate([conll(who, range(6)) for who in PEOPLE], answer="spans")

    data = project.add(conll("cy", range(6)), gold=conll("key", [4, 5])).data

    assert (list(data.annotators), list(data.items[data.has_gold])) == ([*PEOPLE, "cy"], ["5", "6"])
