"""Outputs replace only what the same job wrote, and nothing that a user edits affects them."""

import shutil
from zlib import crc32

import pandas as pd
import pytest

import annotrust
from annotrust import SettingError
from annotrust.io.write.ownership import RECORD, save_table
from tests.io.support import LONG, save
from tests.support import long_table

FRAME = long_table("xxy", "yxx", "yyy", "xx.", "xyy")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def result():
    return annotrust.aggregate(FRAME, method="dawid-skene")


@pytest.fixture(params=["aggregate", "predict", "denoise", "simulate", "one table"])
def job(request, result):
    """What writes a job into a folder, and one of its tables."""
    return {
        "aggregate": (result.write, "items.csv"),
        "predict": (result.model.predict(FRAME).write, "items.csv"),
        "denoise": (annotrust.denoise(result).write, "kept.csv"),
        "simulate": (annotrust.simulate.crowd("plain", 3, n_items=9).write, "annotations.csv"),
        "one table": (lambda at: save_table(at / "p.csv", result.items, job="route"), "p.csv"),
    }[request.param]


def test_a_rerun_replaces_its_own_files_and_no_others(job, tmp_path):
    write, table = job
    save(tmp_path, "mine", "review.csv")
    write(tmp_path)
    first = contents(tmp_path)
    write(tmp_path)
    assert contents(tmp_path) == first

    save(tmp_path, "name,text\na,My own\n", table)
    before = contents(tmp_path)
    with pytest.raises(SettingError, match=rf"{table} .*would overwrite"):
        write(tmp_path)
    assert contents(tmp_path) == before


def test_without_the_record_nothing_is_replaced(job, tmp_path):
    write, _ = job
    write(tmp_path)
    (tmp_path / RECORD).unlink()
    with pytest.raises(SettingError, match="no record"):
        write(tmp_path)


def test_a_users_file_is_kept_even_if_it_looks_like_ours(job, tmp_path):
    write, table = job
    write(tmp_path)
    with (tmp_path / table).open("a") as file:
        file.write("a row that somebody added\n")
    with pytest.raises(SettingError, match="edited since"):
        write(tmp_path)


def test_a_prediction_does_not_replace_the_results_of_a_fit(result, tmp_path):
    result.write(tmp_path / "fit")
    with pytest.raises(SettingError, match="another job, annotrust aggregate"):
        result.model.predict(FRAME).write(tmp_path / "fit", tables="jsonl")
    result.model.predict(FRAME).write(tmp_path / "new")
    assert annotrust.load_result(tmp_path / "new").write(tmp_path / "new")


def test_stale_tables_exports_and_staging_folders_go(result, tmp_path):
    result.write(tmp_path / "clean", tables="parquet")
    result.write(out := tmp_path / "out", export=["mace", "label-studio"])
    save(out, "half a file", f".annotrust-{crc32(b'aggregate'):08x}.x1y2z3/items.csv")
    own = shutil.copy(out / "items.csv", out / "items.xlsx")
    edited = save(out, (out / "annotators.csv").read_text() + "a note\n", "annotators.csv")

    result.write(out, tables="parquet")

    assert set(contents(out)) == {*contents(tmp_path / "clean"), own.name, edited.name}


def test_an_input_stays_protected_though_no_path_is_stored(result, tmp_path):
    kept, _ = annotrust.denoise(result).write(tmp_path)
    annotrust.aggregate(kept, method="majority").write(tmp_path)
    assert not any(tmp_path.name.encode() in data for data in contents(tmp_path).values())
    with pytest.raises(SettingError, match="is an input"):
        annotrust.denoise(annotrust.load_result(tmp_path)).write(tmp_path)

    source = save(tmp_path, LONG, "data/annotations.csv")
    annotrust.aggregate(source, method="majority").write(tmp_path / "out")
    with pytest.raises(SettingError, match="would overwrite"):
        annotrust.load_result(tmp_path / "out").write(source.parent)


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_editing_the_tables_changes_nothing_else(tmp_path):
    untouched, edited = (annotrust.aggregate(FRAME, method="dawid-skene") for _ in range(2))
    names = ("items", "probabilities", "annotators", "annotations", "confusions")
    for table in (*(getattr(edited, name) for name in names), edited.confusion("a0")):
        for column in table.select_dtypes("float"):
            table.loc[:, column] = 0.125
        table.index.names = [f"mine {k}" for k in range(table.index.nlevels)]
        table.columns.name = "mine"
        table.sort_index(ascending=False, inplace=True)
    edited.summary["agreement"].clear()

    assert (edited.items["confidence"] == 0.125).all()
    for folder, result in (("a", untouched), ("b", edited)):
        result.write(tmp_path / folder)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    for use in (lambda r: annotrust.route(r, budget=3), lambda r: r.confusion("a0")):
        pd.testing.assert_frame_equal(use(edited), use(untouched))
