"""The files that models and results are stored in."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

import annotrust
from annotrust import methods
from annotrust.store.archive import FORMAT_VERSION, MANIFEST
from tests.api.stored_cases import CASES, KEPT, figures
from tests.support import long_table
from tests.test_contract import crowd, side_inputs

TABLES = ("items", "probabilities", "annotators", "annotations")


def texts(*words):
    return pd.DataFrame({"item": [f"i{i}" for i in range(len(words))], "text": words})


def predict_a_fixed_batch(model):
    batch = long_table("xxy.", "yxx.", "..yx", "y...")
    return model.predict(batch, items=texts("a red fox", "a blue fox", "red", "blue", "red hen"))


def rewrite(path, change):
    """Let `change` edit the manifest and the dict of the other entries."""
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries.pop(MANIFEST))
    change(manifest, entries)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {MANIFEST: json.dumps(manifest), **entries}.items():
            archive.writestr(name, content)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.fixture
def path(tmp_path):
    annotrust.aggregate(crowd()[0], method="dawid-skene").model.save(tmp_path / "m.annotrust")
    return tmp_path / "m.annotrust"


@pytest.mark.parametrize("name", methods.REGISTRY)
def test_a_loaded_model_predicts_exactly_as_the_saved_one(name, tmp_path):
    frame, truth = crowd()
    items = pd.DataFrame({"item": truth.index, "text": "it says " + truth, "x": range(60)})
    inputs = {**side_inputs(name, truth), "items": items}
    model = annotrust.aggregate(frame, method=name, **inputs).model
    batch = frame[:100].replace({"annotator": {"a0": "newcomer"}})

    model.save(tmp_path / "first")
    loaded = annotrust.load(tmp_path / "first")
    loaded.save(tmp_path / "second")

    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    for annotations in (batch, None):
        before, after = (m.predict(annotations, items=items) for m in (model, loaded))
        for table in TABLES:
            assert getattr(before, table).equals(getattr(after, table))
    assert model.expected_accuracy(items).equals(loaded.expected_accuracy(items))


@pytest.mark.parametrize("path", sorted(KEPT.glob("*.annotrust")), ids=lambda path: path.stem)
def test_a_model_from_an_earlier_release_predicts_as_it_did(path):
    expected = pd.read_csv(path.with_suffix(".csv"), index_col="item")

    found = predict_a_fixed_batch(annotrust.load(path)).probabilities

    if path.stem.startswith("auto"):
        check_recalibrated(found, expected)
    else:
        assert_allclose(found, expected, atol=1e-6)


def check_recalibrated(found, expected):
    """A stored model of `auto` comes under today's calibration, which keeps its labels."""
    assert np.argmax(found, axis=1).tolist() == np.argmax(expected, axis=1).tolist()
    assert_allclose(found, expected, atol=0.25)


@pytest.mark.parametrize(
    "ids",
    [
        [3, 10],
        [0.5, 2.5],
        [False, True],
        ["007", "早\x00"],
        [1, "b"],
        [("a", 1), ("b", 2)],
        pd.array([1, 2], "Int64"),
        pd.to_datetime(["2024-01-01", "2024-01-02"]),
        pd.to_datetime(["2024-01-01", "2024-01-02"], utc=True),
    ],
    ids=lambda ids: repr(ids[1]),
)
def test_ids_keep_their_types(ids, tmp_path):
    frame = pd.DataFrame({"item": ["s", "t"], "annotator": ids, "label": ["x", "y"]})
    model = annotrust.aggregate(frame, method="majority").model

    model.save(tmp_path / "model")

    pd.testing.assert_index_equal(annotrust.load(tmp_path / "model").annotators, model.annotators)


def test_no_damaged_byte_goes_unnoticed_or_changes_the_model(path, tmp_path):
    whole = path.read_bytes()
    for position in range(0, len(whole), 13):
        flipped = whole[:position] + bytes([whole[position] ^ 0x15]) + whole[position + 1 :]
        for damaged in (flipped, whole[:position]):
            path.write_bytes(damaged)
            try:
                model = annotrust.load(path)
            except annotrust.ModelFileError:
                continue
            model.save(tmp_path / "again")  # A zip's dates and attributes have no checksum.
            assert (tmp_path / "again").read_bytes() == whole


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda manifest, _: manifest.update(format_version=FORMAT_VERSION + 1), "newer.*Upgrade"),
        (lambda manifest, _: manifest.update(method="future"), "newer.*'future'"),
        (lambda manifest, _: manifest.update(format="annotrust result"), "model is needed"),
        (lambda manifest, _: manifest.pop("classes"), "damaged"),
        (lambda _, files: files.pop("track_record.npy"), "damaged"),
        (lambda _, files: files.update({"track_record.npy": npy(np.ones(2))}), "one row per"),
        (lambda _, files: files.update({"track_record.npy": npy(np.array([{}]))}), "allow_pickle"),
    ],
)
def test_an_unusable_file_gets_a_clear_error(path, change, words):
    rewrite(path, change)

    with pytest.raises(annotrust.ModelFileError, match=rf"m\.annotrust.*{words}"):
        annotrust.load(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(annotrust.InputError, match=r"Could not open .*model\.annotrust"):
        annotrust.load(tmp_path)


def test_a_folder_gives_back_the_whole_result(tmp_path):
    frame, truth = crowd()
    items = pd.DataFrame({"item": truth.index, "text": "it says " + truth, "x": range(60)})
    result = annotrust.aggregate(frame, items=items, gold=truth[:5])
    result.write(tmp_path)

    again = annotrust.load_result(tmp_path)

    assert again.summary == result.summary
    assert all(getattr(again, table).equals(getattr(result, table)) for table in TABLES)
    assert again.explain("i7").equals(result.explain("i7"))
    assert annotrust.route(again, budget=20).equals(annotrust.route(result, budget=20))


@pytest.mark.parametrize("folder", sorted(KEPT.glob("result-v*")), ids=lambda path: path.name)
def test_a_result_from_an_earlier_release_opens_whole(folder):
    expected = pd.read_csv(folder / "items.csv", index_col="item")

    result = annotrust.load_result(folder)

    assert_allclose(result.probabilities, expected[["p_x", "p_y"]])
    assert result.data.content.text[0] == "a red fox"
    assert_allclose(result.explain("i2")["confidence"].iloc[-1], expected.loc["i2", "confidence"])


def test_every_method_has_a_fixture():
    assert {folder.name for folder in KEPT.glob("v1/*")} >= {*CASES, *methods.REGISTRY}


@pytest.mark.parametrize(
    "folder", sorted(KEPT.glob("v1/*")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_a_stored_fit_gives_the_figures_that_it_gave_when_saved(folder):
    recorded = json.loads((folder / "figures.json").read_text(encoding="utf-8"))

    found = figures(folder.name, annotrust.load_result(folder))

    if folder.name.startswith("auto"):  # Its steps are scaled to add up to the probabilities.
        del recorded["explanation"]
        check_recalibrated(found["new probabilities"], recorded.pop("new probabilities"))
        table = "new expected accuracy"
        assert_allclose(found[table], recorded.pop(table), atol=0.1)
        del recorded["new scores"]  # They follow from those two.
        steps = special.softmax(np.sum(found["explanation"], axis=0))
        assert_allclose(steps, annotrust.load_result(folder).probabilities.loc["i18"], atol=1e-5)
    for table, expected in recorded.items():
        assert_allclose(found[table], expected, atol=1e-5, err_msg=table)
