"""Output: exact, safe to open in a spreadsheet, and whole whatever goes wrong."""

import csv
import errno
import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from openpyxl.utils.escape import unescape

import annotrust
from annotrust.io.write.atomic import write_files
from annotrust.io.write.tables import TABLE_FORMATS, write_table
from tests.io.support import LONG, save
from tests.io.tools.samples import label_studio
from tests.io.written import read_written
from tests.support import long_table

RISKY = ["=1+1", "@SUM(A1)", "-1", "+1.5", "-2+3"]


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def result():
    rows = [(label, who, label) for label in RISKY for who in ("=cmd", "bob")]
    items = pd.DataFrame({"item": ["!new"], "text": ["No votes"]})
    return annotrust.aggregate(
        pd.DataFrame(rows, columns=["item", "annotator", "label"]).assign(text="Some text"),
        items=items,
        method="dawid-skene",
    )


@pytest.mark.parametrize("tables", TABLE_FORMATS)
def test_tables_hold_the_result(result, tmp_path, monkeypatch, tables):
    monkeypatch.setattr("annotrust.io.write.probabilities.PIECE_CELLS", 1)
    monkeypatch.setattr("annotrust.io.write.tables.CSV_CELLS", 1)
    result.write(tmp_path, tables=tables)
    items = read_written(tmp_path / f"items.{tables}").set_index("item")
    assert items["label"].to_dict() == result.items["label"].to_dict()
    shares = items[[f"p_{label}" for label in result.probabilities]]
    assert_allclose(shares, result.probabilities, rtol=1e-15 if tables == "xlsx" else 0)
    warnings = json.loads((tmp_path / "summary.json").read_text())["warnings"]
    assert any("formula" in warning for warning in warnings) == (tables in ("csv", "xlsx"))


@pytest.mark.parametrize("cells", [1, 1000])
def test_a_huge_csv_file_differs_only_in_rounding(tmp_path, monkeypatch, cells):
    rows = long_table("xxy", "yyz", "zzz", "xyz")
    rows["item"] = rows["item"].map(
        dict(zip(rows["item"].unique(), ['a"\nb', "c,\n", "=d", "e"], strict=True))
    )
    result = annotrust.aggregate(rows)
    result.write(tmp_path / "exact")
    monkeypatch.setattr("annotrust.io.write.probabilities.MAX_IN_FULL", 0)
    monkeypatch.setattr("annotrust.io.write.probabilities.CSV_CELLS", cells)

    result.write(tmp_path / "huge")

    exact, huge = (pd.read_csv(tmp_path / name / "items.csv") for name in ("exact", "huge"))
    pd.testing.assert_frame_equal(
        huge, exact.round({"p_x": 6, "p_y": 6, "p_z": 6}), atol=1e-12, rtol=0
    )


def test_formulas_stay_text_and_numbers_stay_as_they_are(result, tmp_path):
    result.write(tmp_path)
    rows = list(csv.DictReader((tmp_path / "annotations.csv").read_text().splitlines()))
    result.write(tmp_path, tables="xlsx")
    assert {row["label"] for row in rows} == {"'=1+1", "'@SUM(A1)", "-1", "+1.5", "'-2+3"}
    assert {row["annotator"] for row in rows} == {"'=cmd", "bob"}
    cells = openpyxl.load_workbook(tmp_path / "annotations.xlsx").active["C"][1:]
    assert {(cell.value, cell.data_type) for cell in cells} == {(label, "s") for label in RISKY}


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, "full"), annotrust.OutputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
@pytest.mark.parametrize("failing_step", range(9))
def test_a_failure_at_any_step_leaves_earlier_output_whole(
    tmp_path, monkeypatch, fault, raised, failing_step
):
    write_files(tmp_path, dict.fromkeys("acd", lambda path: path.write_text("old")))
    steps, move = iter(range(100)), Path.replace

    def step():
        if next(steps) == failing_step:
            raise fault

    monkeypatch.setattr(Path, "replace", lambda *paths: (move(*paths), step()))
    with pytest.raises(raised):
        write_files(
            tmp_path,
            dict.fromkeys("abc", lambda path: (path.write_text("new"), step())),
            removing="d",
        )
    assert contents(tmp_path) == {"a": b"old", "c": b"old", "d": b"old"}


def test_a_failed_first_run_leaves_no_folder(tmp_path):
    with pytest.raises(ZeroDivisionError):
        write_files(tmp_path / "new" / "out", {"a": lambda path: 1 / 0})
    assert contents(tmp_path) == {}


def test_an_unwritable_folder_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # Permissions do not stop a root user.
    with pytest.raises(annotrust.OutputError, match="Permission denied"):
        write_files(tmp_path, {"a": Path.touch})


def test_output_never_replaces_an_input(tmp_path):
    source = save(tmp_path, LONG, "data/annotations.csv")
    (tmp_path / "link").symlink_to(source.parent)
    with pytest.raises(annotrust.SettingError, match="is an input"):
        annotrust.aggregate(source, method="majority").write(tmp_path / "link")
    assert contents(source.parent) == {"annotations.csv": LONG.encode()}


def test_full_items_have_the_texts_the_other_columns_and_the_votes(tmp_path):
    tasks = [task | {"data": {**task["data"], "label": "=old"}} for task in label_studio()]
    result = annotrust.aggregate(save(tmp_path, json.dumps(tasks)), method="majority")
    result.write(tmp_path / "out", full_items=True)
    row = read_written(tmp_path / "out/items.csv").set_index("item").loc["t2"]
    assert row["text"] == tasks[1]["data"]["text"]
    assert row[["label", "item's label", "votes"]].tolist() == ["no", "'=old", "ann: no; bob: yes"]


def test_mace_files_keep_the_places_of_blank_lines_and_columns(tmp_path):
    matrix = save(tmp_path, "b,,b\n\na,,b\n")
    annotrust.aggregate(matrix, format="mace", method="majority").write(tmp_path, export="mace")
    assert (tmp_path / "mace.prediction").read_text() == "b\n\na\n"
    assert (tmp_path / "mace.entropies").read_text() == "0.0\n\n0.6931471805599453\n"
    competence = (tmp_path / "mace.competence").read_text().rstrip("\n").split("\t")
    assert list(map(bool, competence)) == [True, False, True]


KINDS_OF_ID = {
    "bins": pd.cut([1, 9], 2),
    "zoned times": pd.to_datetime(["2024-01-01 09:00", "2024-01-02 09:00"]).tz_localize("CET"),
    "months": pd.period_range("2024-01", periods=2, freq="M"),
    "lengths of time": pd.to_timedelta([1, 2], "D"),
    "dates": [date(2024, 1, 1), date(2024, 1, 2)],
    "decimals": [Decimal("1.5"), Decimal("2.5")],
    "tuples": [("a", 1), ("b", 2)],
}


@pytest.mark.parametrize("kind", KINDS_OF_ID)
def test_ids_of_any_type_are_written_and_loaded(kind, tmp_path, monkeypatch):
    ids = pd.Series(KINDS_OF_ID[kind])
    frame = pd.DataFrame({"item": ids, "annotator": ids, "label": ids})
    data = annotrust.read(frame)
    result = annotrust.aggregate(data.take(data.item == 0), method="majority")
    for tables in TABLE_FORMATS:
        result.write(tmp_path, tables=tables)
        assert read_written(tmp_path / f"items.{tables}")["item"].nunique() == 2
        monkeypatch.setattr("annotrust.report.render", lambda *_, **__: "Once is enough.")
    again = annotrust.load_result(tmp_path)
    assert list(map(str, again.items["label"])) == list(map(str, result.items["label"]))
    assert again.model.predict(frame).probabilities.to_numpy().tolist() == [[1, 0], [0, 1]]


def test_xlsx_keeps_text_that_looks_like_its_escapes_and_refuses_what_xml_lacks(tmp_path):
    texts = ["a_x000D_b", "a\rb", "_x005F_", "_x0041_x0042_", "_x0041\r"]
    path = tmp_path / "table.xlsx"
    write_table(path, pd.DataFrame({"item": range(5), "annotator": "ann", "label": texts}))
    assert [unescape(cell.value) for cell in openpyxl.load_workbook(path).active["C"][1:]] == texts
    assert list(annotrust.read(path, merge_labels=False).to_frame()["label"]) == texts
    for text in ("a\uffff", "a\ufffe", "a\x01"):
        with pytest.raises(annotrust.SettingError, match="Write CSV or Parquet"):
            write_table(path, pd.DataFrame({"label": [text]}))
