"""Plain tables, as people save them."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import annotrust
from annotrust import InputError, SettingError
from tests.io.support import LONG, VOTES, WIDE, read_text, said, save, votes

FRAME = pd.DataFrame(VOTES, columns=["item", "annotator", "label"])

SAVED_AS = {
    "plain": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "spaces": lambda text: text.replace(",", " , "),
    "quotes after spaces": lambda text: text.replace(",yes", ', "yes"'),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "separator hint": lambda text: "sep=:\n" + text.replace(",", ":"),
    "title": lambda text: "Round 2, all votes\n\nExported,2024-03-04,\n" + text,
    "empty rows": lambda text: text.replace("\nt2", "\n\n  \n,,\nt2") + ",,\n\n",
    "empty last column": lambda text: text.replace("\n", ",\n"),
    "header case": lambda text: text.replace("item", " Item ID ").replace("label", "LABEL"),
    "header twice": lambda text: text.replace("t3,", text.split()[0] + "\nt3,", 1),
    "units": lambda text: text.replace("\n", "\n-,-,-\n", 1),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zstd": lambda text: pa.compress(text.encode(), "zstd", asbytes=True),
}


@pytest.mark.parametrize("text", [LONG, WIDE], ids=["long", "wide"])
@pytest.mark.parametrize("way", SAVED_AS)
def test_the_way_a_table_was_saved_changes_nothing(tmp_path, text, way):
    assert votes(read_text(tmp_path, SAVED_AS[way](text))) == VOTES


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["très", "größer"]),
        ("cp1251", ["положительный", "отрицательный"]),
        ("cp932", ["これは良い評価です", "これは悪い評価です"]),
        ("gb18030", ["这是正面的评价", "这是负面的评价"]),
    ],
)
def test_legacy_encodings_are_guessed_aloud_or_named(tmp_path, encoding, words):
    content = LONG.replace("yes", words[0]).replace(",no", "," + words[1]).encode(encoding)
    guessed, named = read_text(tmp_path, content), read_text(tmp_path, content, encoding=encoding)
    assert set(guessed.classes) == set(named.classes) == set(words)
    assert said(guessed, "not UTF-8")
    assert not named.warnings


def test_a_file_that_is_not_in_the_named_encoding_is_refused_at_the_line(tmp_path):
    with pytest.raises(InputError, match="line 9: this is not valid utf-8"):
        read_text(tmp_path, (LONG + "é,é,é\n").encode() + b"t4,\xe9,no\n", encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LONG + "t4,ann\n", "line 8: found 2 cells"),
        (LONG + "t4,ann,yes,no\n", "line 8: found 4 cells"),
        (LONG + 't4,ann,"ye', "line 8: a quoted cell is not closed"),
        (LONG + "t4,,yes\n", "row 8: the annotator is missing"),
        (LONG + "t4,ann,yes|no\n", "multi-select"),
        (LONG.replace("t2", "\0\0"), "line 4: found a NUL"),
        ("item,label,label\nt1,a,b\n", "more than one column is called 'label'"),
        ("item,worker,rater,label\nt1,a,b,c\n", "'worker', 'rater' could be the annotator"),
        ("item,annotator,mood,topic\nt1,a,b,c\n", "--question"),
        (LONG.replace("item,annotator,label", "a,b,c"), "no annotator column"),
        (LONG.replace("annotator,label", "who,what"), "no annotator column"),
        (LONG.split("\n", 1)[1], "needs a header"),
        ("x,y,z\n" + "".join(f"{k // 3},{k % 3},{k % 2}\n" for k in range(90)), "no annotator col"),
        ("id,who1,says1,who2,says2\n" + "".join(f"{k},a,x,a,x\n" for k in range(9)), "questions"),
        ("yes,no\nno,no\nyes,yes\n", "'mace' or 'snorkel'"),
        ("item,annotator,label\n", "no annotations"),
        (",,\n,,\n", "empty"),
        ("", "empty"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_text(tmp_path, content)
    assert "input.csv" in str(refusal.value)


def test_ids_are_opaque_and_only_an_empty_cell_is_missing(tmp_path):
    rows = [("007", "1", "NA"), ("7", "1.0", "None"), ("9" * 25, "NA", "nan")]
    text = "item,annotator,label\n7,1,\n" + "".join(",".join(row) + "\n" for row in rows)
    data = read_text(tmp_path, text)
    assert votes(data) == rows
    assert data.skipped == {"empty": 1}
    assert said(data, "'1', '1.0' look alike")


def test_spellings_of_a_class_merge_into_the_commonest_unless_told_not_to():
    labels = ["Café", "Café", " café", "Cafe\u0301", "1.0", "1.0", "1", "01", "1.5"]
    frame = pd.DataFrame({"item": range(9), "annotator": "a", "label": labels})
    merged = annotrust.read(frame)
    assert merged.to_frame()["label"].tolist() == ["Café"] * 4 + ["1"] * 3 + ["01", "1.5"]
    assert said(merged, "'1.0' as '1'")
    assert annotrust.read(frame, merge_labels=False).to_frame()["label"].tolist() == labels


def test_nearly_as_many_classes_as_rows_gets_a_warning():
    frame = pd.DataFrame({"item": 1, "annotator": ["a", "b"] * 10, "label": range(20)})
    assert said(annotrust.read(frame), "20 classes in only 20 annotations")


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_keeps_its_types(convert):
    columns = {"task": [2**60 + 1, 2, 2], "worker": [5, 5, 6], "label": [True, False, None]}
    found = votes(annotrust.read(convert(columns)))
    assert found == [(2, 5, False), (2**60 + 1, 5, True)]
    assert [type(value) for value in found[0]] == [int, int, bool]


def test_other_shapes_of_frame():
    assert votes(annotrust.read(FRAME.astype("category"))) == VOTES
    assert votes(annotrust.read(FRAME.set_index(["item", "annotator"]))) == VOTES
    assert votes(annotrust.read(FRAME.pivot(index="item", columns="annotator"))) == VOTES
    assert votes(annotrust.read([FRAME[:2], FRAME[2:]])) == VOTES
    assert votes(annotrust.read(VOTES)) == VOTES
    by_item = {item: {a: label for i, a, label in VOTES if i == item} for item, *_ in VOTES}
    assert votes(annotrust.read(by_item)) == VOTES
    nested = [
        {
            "id": item,
            "label": "yes",
            "votes": [{"id": 1, "rater": a, "answer": given[a]} for a in given],
        }
        for item, given in by_item.items()
    ]
    assert votes(annotrust.read(nested)) == votes(annotrust.read(pl.DataFrame(nested))) == VOTES


def test_an_id_that_only_numbers_the_rows_stops_the_run():
    frame = FRAME.rename(columns={"item": "text"}).assign(id=range(6))
    with pytest.raises(InputError, match="--item-column text"):
        annotrust.read(frame)
    assert votes(annotrust.read(frame, item="text")) == VOTES


def test_matrices_with_gaps_have_whole_number_classes():
    expected = [(0, 0, 1), (0, 1, 1), (1, 0, 0), (2, 0, 0), (2, 1, 0)]
    matrix = np.array([[1, 1], [0, np.nan], [0, 0]])
    assert votes(annotrust.read(pd.DataFrame(matrix))) == expected
    assert annotrust.read(matrix).classes.dtype.kind == "i"
    assert votes(annotrust.read(np.nan_to_num(matrix, nan=-1), format="snorkel")) == expected
    assert -1 in annotrust.read(np.nan_to_num(matrix, nan=-1)).classes


def test_columns_can_be_named(tmp_path):
    text = LONG.replace("item,annotator,label", "a,b,c")
    assert votes(read_text(tmp_path, text, item="a", annotator="B", label="c")) == VOTES
    text = WIDE.replace("\n", ",no\n").replace("bob,no", "bob,cho")
    assert votes(read_text(tmp_path, text, annotator=["ann", "bob"])) == VOTES


def test_a_wide_tables_other_columns_are_not_annotators(tmp_path):
    rows = "".join(f"t{k},x{k},{k % 2},no,no,yes,no\n" for k in range(6))
    data = read_text(
        tmp_path, "doc name,link,fold,ann,model,gold,cho\n" + rows + "Total,,3,6,0,,\n"
    )
    assert list(data.annotators) == ["ann", "cho", "model"]
    assert list(data.items) == [f"t{k}" for k in range(6)]
    assert said(data, "Did not use 'link', 'fold', 'gold'")


def test_a_question_column_is_never_pooled():
    frame = pd.concat([FRAME.assign(question="mood"), FRAME.assign(question="topic", label="x")])
    with pytest.raises(InputError, match="'mood', 'topic'"):
        annotrust.read(frame)
    assert votes(annotrust.read(frame, question="mood")) == VOTES


def test_a_file_per_annotator_loose_in_folders_or_in_archives(tmp_path):
    own = {
        who: rows[["item", "label"]].to_csv(index=False) for who, rows in FRAME.groupby("annotator")
    }
    loose = [save(tmp_path, text, f"loose/{who}.csv") for who, text in own.items()]
    namesakes = [save(tmp_path, text, f"{who}/labels.csv") for who, text in own.items()]
    with (
        zipfile.ZipFile(tmp_path / "a.zip", "w") as packed,
        tarfile.open(tmp_path / "a.tgz", "w:gz") as tar,
    ):
        for path in loose:
            packed.write(path, path.name)
            tar.add(path, path.name)
        packed.writestr("__MACOSX/._ann.csv", "\0")
        packed.writestr("README.txt", "Round two")
    folder = tmp_path / "loose"
    for source in (
        loose,
        namesakes,
        folder,
        folder.glob("*"),
        tmp_path / "a.zip",
        tmp_path / "a.tgz",
    ):
        data = annotrust.read(source)
        assert votes(data) == VOTES
        assert data.paths


def test_annotators_files_with_two_questions_are_not_taken_for_wide_tables(tmp_path):
    text = WIDE.replace("ann,bob", "funny,rude")
    paths = [save(tmp_path, text, name) for name in ("x.csv", "y.csv")]
    with pytest.raises(InputError, match="--question"):
        annotrust.read(paths)
    assert list(annotrust.read(paths, question="rude").annotators) == ["x", "y"]


def test_a_sheet_per_annotator_beside_a_sheet_of_notes(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["Be careful"]}).to_excel(book, sheet_name="Notes", index=False)
        for who, rows in FRAME.groupby("annotator"):
            rows[["item", "label"]].to_excel(
                book, sheet_name=who, index=False, startrow=2, startcol=1
            )
    data = annotrust.read(path, gold=f"{path}::ann")
    assert votes(data) == VOTES
    assert said(data, "'Notes'")
    assert list(data.classes[data.gold]) == ["yes", "no", "no"]


def test_merged_cells_in_a_sheet_hold_for_each_of_their_rows(tmp_path):
    FRAME.set_index(["item", "annotator"]).to_excel(tmp_path / "book.xlsx", merge_cells=True)
    assert votes(annotrust.read(tmp_path / "book.xlsx")) == VOTES


def test_a_formula_without_a_result_is_not_an_empty_cell(tmp_path):
    FRAME.replace("no", "=A1").to_excel(tmp_path / "book.xlsx", index=False)
    with pytest.raises(InputError, match="cell C4: this formula was never calculated"):
        annotrust.read(tmp_path / "book.xlsx")


def test_streams_and_standard_input(monkeypatch):
    assert votes(annotrust.read(io.StringIO(LONG))) == VOTES
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(WIDE.encode()))))
    assert votes(annotrust.read("-")) == VOTES


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("cell_size", LONG + f"t4,ann,{'x' * 200}\n"),
        ("cell_size", LONG * 20 + f"t4,ann,{'x' * 200}\n"),
        ("cell_size", f'{{"item": 1, "annotator": 1, "label": "{"x" * 200}"}}'),
        ("json_depth", f'{{"item": 1, "annotator": "[", "label": 1, "x": {"[" * 60}{"]" * 60}}}'),
        ("unpacked_size", gzip.compress(LONG.encode())),
        ("classes", LONG + "".join(f"t4,ann,c{k}\n" for k in range(60))),
    ],
)
def test_limits_refuse_and_can_be_raised(tmp_path, limit, content):
    with pytest.raises(InputError, match=f"--limit {limit}=N"):
        read_text(tmp_path, content, limits={limit: 50})
    assert len(read_text(tmp_path, content, limits={limit: 500}))


@pytest.mark.parametrize(
    "options", [{"format": "excel"}, {"limits": {"rows": 1}}, {"limits": {"classes": "x"}}]
)
def test_wrong_options(options):
    with pytest.raises(SettingError):
        annotrust.read(FRAME, **options)


def test_a_last_label_that_starts_like_another_is_read_with_a_warning(tmp_path):
    data = read_text(tmp_path, LONG.replace(",no", ",not_sure") + "t4,ann,no")
    assert list(data.classes) == ["no", "not_sure", "yes"]
    assert said(data, "cut short")
