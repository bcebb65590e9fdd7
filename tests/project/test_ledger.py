"""Rulings stay in a folder, whatever is run on it."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from filelock import FileLock

import annotrust
from annotrust.registry import KINDS
from tests.api.stored_cases import KEPT
from tests.project.support import batch_of, contents, known_in, ledger, started, study_of

each_kind = pytest.mark.parametrize("answer", KINDS)


def reviewed(folder, answer="choice"):
    project = started(folder, answer)
    sheet = study_of(answer).filled(project.review(sample=20, doubtful=5))
    return project, sheet, project.rule(sheet, reviewer="ann")


@each_kind
def test_a_result_that_is_written_leaves_the_ledger_whole_and_says_what_it_lacks(answer, tmp_path):
    project, _, ruled = reviewed(tmp_path, answer)
    before = ledger(project)

    with pytest.warns(UserWarning, match="does not use 25 rulings"):
        batch_of(answer, 0, 3).baseline_result.write(tmp_path)

    assert ledger(project).equals(before) and "25 rulings" in str(project.status())
    assert {*before["round"], *before["reviewer"]} == {"1", "ann"}
    assert abs(pd.Timestamp(before["entered"][0]) - pd.Timestamp.now("UTC")) < pd.Timedelta("1h")
    again = started(tmp_path, answer)
    assert "Kept the rulings on 25" in again.written.remarks[0]
    assert again.result.summary == ruled.summary


@pytest.mark.parametrize("answer", sorted(p.name[8:] for p in KEPT.glob("reviewed/7595177-*")))
def test_a_folder_of_the_last_release_becomes_a_project(answer, tmp_path):
    folder = shutil.copytree(KEPT / "reviewed" / f"7595177-{answer}", tmp_path / "old")
    files = ", ".join(
        f'"{name}.annotrust": {{"job": "aggregate", "sha256": ""}}' for name in ("model", "result")
    )
    (folder / ".annotrust.json").write_text(f"{{{files}}}")
    project = annotrust.Project(folder)
    before = project.result

    after = project.add()

    assert known_in(after) == known_in(before) != {}
    assert len(ledger(project)) == len(known_in(before))
    assert after.data.is_known.sum() == before.data.is_known.sum()


@pytest.mark.parametrize(
    ("change", "sign"),
    [
        (lambda rows: rows.assign(item="other " + rows["item"]), "its items are"),
        (lambda rows: rows.assign(label="no " + rows["label"]), "its classes are"),
        (
            lambda rows: rows.assign(label=rows["label"].sample(frac=1, random_state=0).array),
            "unrelated",
        ),
    ],
)
def test_another_job_stops_the_run_until_the_rulings_are_set_aside(change, sign, tmp_path):
    project, *_ = reviewed(tmp_path)
    before, other = contents(tmp_path), change(batch_of("choice", 0, 3).annotations)

    with pytest.raises(annotrust.InputError, match=sign):
        project.aggregate(other, method="majority")
    assert contents(tmp_path) == before

    assert project.aggregate(other, method="majority", fresh=True).summary["n_rulings"] == 0
    assert (tmp_path / "ledger-set-aside-1.csv").read_bytes() == before[tmp_path / "ledger.csv"]
    assert project.add().summary["n_rulings"] == 0


def test_a_fresh_start_awaits_no_old_sheet_and_refuses_one_with_other_texts(tmp_path):
    project, rows = annotrust.Project(tmp_path), batch_of("choice", 0, 3).annotations
    project.aggregate(
        rows.assign(text="May " + rows["item"]), method="majority", pseudonyms=True, target=0.8
    )
    sheet = study_of("choice").filled(project.review(sample=20))
    assert project.aggregate(rows, method="majority").summary["verdict"]["target"] == 0.8
    assert "Annotator 1" in (tmp_path / "report.html").read_text()

    project.aggregate(rows.assign(text="June " + rows["item"]), method="majority", fresh=True)

    assert "rule" not in project.status().command.split()
    with pytest.raises(annotrust.InputError, match="another text"):
        project.rule(sheet)


def test_an_old_sheet_handed_in_again_does_not_undo_a_correction(tmp_path):
    project, sheet, result = reviewed(tmp_path)
    later = project.review(sample=len(result.items), doubtful=0)
    item, old = sheet[["item", "ruling"]].iloc[-1]
    new = next(name for name in result.data.classes if name != old)
    project.rule({item: new})

    assert later.set_index("item")["ruling"][item] == old
    for again in (sheet, sheet.assign(round="1.0"), study_of("choice").filled(later)):
        assert project.rule(again).items["label"][item] == new
    assert project.rule({item: old}).items["label"][item] == old


@each_kind
def test_reviewers_who_differ_are_asked_again(answer, tmp_path):
    study, project = study_of(answer), started(tmp_path, answer)
    sheet = study.filled(project.review(sample=30, doubtful=0, reviewers=["ann", "bob"]))
    twice = sheet[sheet["item"].duplicated()]
    row = twice.index[0]
    others = ["(none)", "PER 0-1"] if answer == "spans" else sheet["ruling"]
    sheet.loc[row, "ruling"] = next(other for other in others if other != sheet["ruling"][row])

    half = project.rule(sheet.assign(ruling=sheet["ruling"].where(sheet["reviewer"] == "ann")))
    both = project.rule(sheet[sheet["reviewer"] == "bob"])
    again = project.review(sample=0, doubtful=1)

    assert (len(twice), sheet["item"].nunique()) == (3, 30)
    assert not half.summary["alerts"] and half.summary["n_sampled"] == sum(
        sheet["reviewer"] == "ann"
    )
    assert both.summary["n_rulings"] == 29 and "Reviewers differ on 1" in str(
        both.summary["warnings"]
    )
    assert list(again["item"]) == [sheet["item"][row]]
    assert project.rule(study.filled(again)).summary["n_sampled"] == 30


def test_a_filled_in_cell_counts_if_and_only_if_the_reviewer_changed_it(tmp_path):
    gold = study_of("choice").as_gold(batch_of("choice", 0, 3).everything[:30])
    project = started(tmp_path, "choice", gold=gold)
    a, b, _ = project.result.data.classes
    changed, kept = project.result.items.index.difference(gold.index)[:2]
    project.rule([{changed: a, kept: a}, {changed: b, kept: b}])
    sheet = project.review(sample=1000, doubtful=0)
    project.rule({kept: a})

    result = project.rule(sheet.assign(ruling=sheet["ruling"].mask(sheet["item"] == changed, a)))

    assert result.items["label"][[changed, kept]].tolist() == [a, a]


def test_the_ledger_and_the_result_agree_on_the_latest_ruling(tmp_path):
    project = started(tmp_path, "choice")
    item, (a, b, _) = project.result.items.index[0], project.result.data.classes
    first = project.rule([{item: a}, {item: b}, {item: a}])
    assert project.add().items["label"][item] == a

    project.rule({item: b})
    for older in (first, batch_of("choice", 0, 3).run(rulings={item: a})):
        with pytest.warns(UserWarning, match="does not use 1 ruling"):
            older.write(tmp_path)
    assert list(ledger(project)["ruling"]) == [a, b, a, b]


def test_gold_comes_back_when_the_ruling_against_it_is_disputed(tmp_path):
    gold = study_of("choice").as_gold(batch_of("choice", 0, 3).everything[:30])
    project, item = started(tmp_path, "choice", gold=gold), gold.index[0]
    others = project.result.data.classes.drop(gold[item])

    for name, ruling in zip(("ann", "bob"), others, strict=True):
        result = project.rule(
            pd.DataFrame({"item": [item], "ruling": ruling, "round": 1}), reviewer=name
        )

    assert result.items["label"][item] == gold[item]


def test_a_sheet_of_data_that_only_overlaps_never_stands_for_all(tmp_path):
    sheet, project = batch_of("choice", 0, 4).reviewed(doubtful=0), annotrust.Project(tmp_path)
    project.aggregate(batch_of("choice", 2, 6).annotations, rulings=sheet, method="majority")

    assert project.result.summary["n_unmeasured"] == project.add().summary["n_unmeasured"] > 50


def test_first_batches_at_once_both_arrive(tmp_path):
    batches = [batch_of("choice", k, k + 1).annotations for k in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda rows: annotrust.Project(tmp_path / "new").add(rows), batches))

    assert len(annotrust.load_result(tmp_path / "new").data) == sum(map(len, batches))


def test_runs_at_once_wait_for_each_other(tmp_path):
    result = started(tmp_path, "choice").result
    rulings = [{item: result.data.classes[0]} for item in result.items.index[:4]]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda ruling: annotrust.Project(tmp_path).rule(ruling), rulings))

    assert annotrust.load_result(tmp_path).summary["n_rulings"] == 4


def test_a_run_that_waits_too_long_says_so(tmp_path, monkeypatch):
    project = started(tmp_path, "choice")
    monkeypatch.setattr("annotrust.store.folder.PATIENCE", 0.05)
    with (
        FileLock(tmp_path / ".project.lock"),
        pytest.raises(annotrust.SettingError, match="Another run"),
    ):
        project.add()


FULL_DISK = """
import resource, signal, sys
from functools import partial
import annotrust
result = annotrust.load_result(sys.argv[1])
import openpyxl
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, -1))
for write in (partial(result.write, tables="xlsx"), lambda out: annotrust.review(result, out=out)):
    try:
        write(sys.argv[1])
    except annotrust.OutputError as error:
        print(error)
"""


def test_a_full_disk_under_a_workbook_is_a_plain_error(tmp_path):
    started(tmp_path, "choice", 10)
    before = contents(tmp_path)

    run = subprocess.run(
        [sys.executable, "-B", "-c", FULL_DISK, tmp_path], capture_output=True, text=True
    )

    assert (run.stdout.count("Earlier output is unchanged"), run.stderr) == (2, "")
    assert contents(tmp_path) == before
