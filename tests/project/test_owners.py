"""Annotators whom only the paths of their tables name."""

import shutil
from itertools import product

import pandas as pd
import pytest

import annotrust
from annotrust import InputError, SettingError
from annotrust.registry import KINDS
from tests.kinds.cases import case_of
from tests.project.paths import PEOPLE, export, offered, tables, write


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
        ({"ann_news": "ab", "ann_blogs": "cd", "bob_news": "ab", "bob_blogs": "cd"}, "ann_blogs"),
        ({"ann": "ab", "ann2": "cd", "bob": "abcd"}, "ann2"),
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
    "names", ["rater_1 rater_2", "rater_1 rater_2 a b c d e f", "gpt-4 gpt-4.1 gpt-4_cot o1"]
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
    assert any("'results/'" in own for own in annotrust.read(tmp_path).warnings)
    assert "Read no answers from items.csv, since it belongs to --items." in data.warnings


def test_a_model_that_each_judges_file_names_may_be_what_was_judged(tmp_path):
    for judge in PEOPLE:
        write(tmp_path / f"{judge}.csv", "id,model,label\n1,x,good\n1,y,bad\n2,x,bad\n2,y,bad")

    assert offered(tmp_path)[0] == "--item-column id --item-column model"


def test_exports_of_one_account_go_by_their_files_in_later_batches_too(tmp_path):
    project = annotrust.Project(tmp_path / "out")
    judge = write(tmp_path / "gpt.csv", "item,label\n1,cat\n2,dog")
    project.aggregate(
        [export(tmp_path, "ann", [1, 2], "cat"), export(tmp_path, "bob", [1, 2], "dog"), judge]
    )

    for name in ("ann_week2", "bob_week2", "cy"):
        rows = project.add(export(tmp_path, name, [3], "cat")).annotations

    assert rows["annotator"].value_counts().to_dict() == {"ann": 3, "bob": 3, "gpt": 2, "cy": 1}
