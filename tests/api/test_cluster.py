"""`aggregate` on a real cluster of worker processes, against the same call on one machine."""

import json
import os
import signal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

import annotrust
from annotrust import InputError, OutputError, SettingError, UnsupportedDataError, simulate
from annotrust.cli.app import app
from annotrust.features import encoders
from annotrust.methods.auto.content import ContentModel
from tests.support import long_table

dd = pytest.importorskip("dask.dataframe")
pytest.importorskip("distributed")

BRIEF = {"tol": 1e-3}
"""On a cluster, each round of a small fit costs far more than its work."""


@pytest.fixture(scope="module")
def client():
    from annotrust.engine import cluster

    with pytest.MonkeyPatch.context() as patched:
        patched.setenv("ANNOTRUST_THREADS", "2")
        client, _ = cluster.connect("local")
    with client:
        yield client


@pytest.fixture(scope="module")
def crowd():
    return simulate.crowd("plain", 12, n_items=600, n_classes=3, labels_per_item=4)


def scattered(frame):
    """A Dask frame in which no item's rows are together."""
    return dd.from_pandas(frame.sample(frac=1, random_state=0, ignore_index=True), npartitions=3)


def assert_same_table(found, expected):
    assert_frame_equal(
        found.astype(object).where(found.notna(), None).infer_objects(),
        expected.astype(object).where(expected.notna(), None).infer_objects(),
        check_index_type=False,
        check_column_type=False,
        atol=1e-6,
        rtol=0,
    )


def assert_same(spread, local):
    for name in ("items", "probabilities"):
        found, expected = getattr(spread, name).compute(), getattr(local, name)
        assert len(found) == len(expected)
        assert_same_table(found.loc[expected.index], expected)
    keys = ["item", "annotator", "label"]
    tables = spread.annotations.compute(), local.annotations
    assert_same_table(*(table.sort_values(keys, ignore_index=True) for table in tables))
    assert_allclose(spread.model.track_record, local.model.track_record, atol=1e-6)


@pytest.mark.parametrize("method", ["majority", "one-coin", "dawid-skene", "ibcc", "mace", "auto"])
def test_every_table_equals_that_of_one_machine(client, crowd, method):
    options = {"method": method} | ({} if method == "majority" else BRIEF)

    # First on one machine, so that the workers find the kernels compiled.
    local = annotrust.aggregate(crowd.annotations, **options)
    spread = annotrust.aggregate(scattered(crowd.annotations), **options)

    assert_same(spread, local)
    assert_same_table(spread.confusions, local.confusions)


def test_gold_a_prior_the_audit_and_the_summary(client, crowd):
    first, second = crowd.annotations[:1200], crowd.annotations[1200:]
    options = {"gold": crowd.gold[280:330], "prior": annotrust.aggregate(first, **BRIEF).model}
    options |= BRIEF

    spread = annotrust.aggregate(scattered(second), scheduler=client, **options)
    local = annotrust.aggregate(second, **options)

    assert_same(spread, local)
    assert_same_table(spread.annotators, local.annotators)
    assert spread.summary["n_gold"] == 30
    assert spread.summary.keys() == local.summary.keys()
    # A cluster judges the gold items by cross-validation, where one machine has a closed form.
    assert spread.summary["accuracy"] == pytest.approx(local.summary.pop("accuracy"), abs=0.04)
    assert spread.summary["source"]["format"] == local.summary.pop("source")["format"]
    for key, value in local.summary.items():
        assert spread.summary[key] == (value if key == "settings" else pytest.approx(value)), key


def test_an_adversary_is_flagged(client):
    panel = [*[simulate.Annotator.graded(0.9)] * 5, simulate.Annotator.graded(0.05)]
    rows = simulate.crowd("plain", panel, n_items=200).annotations

    flags = annotrust.aggregate(scattered(rows), scheduler=client, **BRIEF).annotators["flag"]

    assert flags.value_counts().to_dict() == {"ok": 5, "adversarial": 1}


def test_rulings_and_gold_that_is_not_random(client, crowd):
    truth, options = crowd.gold.set_index("item")["label"], {"method": "mace", "max_iter": 5}
    before = annotrust.aggregate(crowd.annotations, **options)
    sheet = annotrust.review(before, sample=40, doubtful=0).assign(
        ruling=lambda t: t["item"].map(truth)
    )
    options |= {"rulings": sheet, "gold": truth[before.items["confidence"].nsmallest(30).index]}

    spread = annotrust.aggregate(scattered(crowd.annotations), scheduler=client, **options)
    local = annotrust.aggregate(crowd.annotations, **options)

    assert_same(spread, local)
    assert spread.summary["alerts"] == local.summary["alerts"] != []
    assert spread.summary["accuracy"] == pytest.approx(local.summary["accuracy"])


@pytest.mark.parametrize("repeats", ["distinct", "first", "last"])
def test_untidy_rows_are_treated_and_reported_as_on_one_machine(client, repeats):
    rows = [(7, "a0", "X "), (7, "a0", "y"), (7, "a1", "y"), (7, "a1", "y"), (8, "a0", None)]
    tidy = long_table("xxy", "yyy", "x.x").assign(item=lambda t: t["item"].str[1:].astype(int))
    untidy = pd.DataFrame(rows, columns=tidy.columns)
    frame = pd.concat([untidy[::2], tidy, untidy[1::2]], ignore_index=True)
    options = {"method": "majority", "repeats": repeats, "gold": {"1": "z"}}

    spread = annotrust.aggregate(dd.from_pandas(frame, npartitions=3), **options)
    local = annotrust.aggregate(frame, **options)

    assert_same(spread, local)
    assert spread.summary["classes"] == ["x", "y", "z"]
    assert spread.summary["n_skipped"] == 1
    warnings = [warning.replace(", such as '8'", ": '8'") for warning in spread.summary["warnings"]]
    assert warnings == local.summary["warnings"]


def test_items_that_are_only_listed_take_the_type_of_the_annotated_ones(client, tmp_path):
    frame = pd.DataFrame({"task": [1, 1, 2, 2], "worker": [5, 6, 5, 6], "label": [0, 1, 1, None]})
    items = pd.DataFrame({"item": [str(k) for k in range(2, 12)], "text": "so so"})

    spread = annotrust.aggregate(scattered(frame), items=items, method="majority")
    spread.write(tmp_path)

    assert_same(spread, annotrust.aggregate(frame, items=items, method="majority"))
    assert sorted(pd.read_parquet(tmp_path / "items.parquet")["item"]) == list(range(1, 12))
    assert "for 1 item, such as '1'" in " ".join(spread.summary["warnings"])
    with pytest.raises(InputError, match="one type of id"):
        annotrust.aggregate(scattered(frame), items=items.replace("9", "nine"))


def test_the_texts_that_an_encoder_cuts_are_counted_over_all_shards(client, tmp_path, monkeypatch):
    model = SimpleNamespace(
        max_seq_length=5,
        tokenizer=lambda text, **_: {"input_ids": text},
        encode=lambda texts, **_: np.array([[len(text)] for text in texts]),
    )

    def stand_in(patch=None):
        patch = patch or pytest.MonkeyPatch()
        patch.setenv("ANNOTRUST_CACHE", str(tmp_path))
        patch.setattr(encoders, "load_encoder", lambda *_: model)

    stand_in(monkeypatch)
    client.run(stand_in)
    texts = ["cat", "rome", "dog", "lisbon"] * 3
    items = pd.DataFrame({"item": [f"i{i}" for i in range(12)], "text": texts})
    labels = scattered(long_table(*["aaa", "ccc"] * 6))

    spread = annotrust.aggregate(labels, items=items, encoder="one", encoder_prompt="q", **BRIEF)

    assert "cut 3 of 12 texts at 5 tokens" in " ".join(spread.summary["warnings"])


def test_a_fit_survives_a_killed_worker(client, crowd):
    held_by_victim = []

    def kill_in_third_round(stage, done, total):
        if stage == "Fitting" and done == 3:
            address, keys = max(client.has_what().items(), key=lambda held: len(held[1]))
            held_by_victim.extend(keys)
            os.kill(client.run(os.getpid, workers=[address])[address], signal.SIGKILL)

    options = {"method": "dawid-skene", "max_iter": 6, "tol": 0}
    spread = annotrust.aggregate(
        scattered(crowd.annotations), progress=kill_in_third_round, **options
    )

    assert held_by_victim
    assert_same(spread, annotrust.aggregate(crowd.annotations, **options))
    client.wait_for_workers(2, timeout=180)


@pytest.mark.parametrize("labels_per_item", [1, 2])
def test_content_helps_as_much_as_on_one_machine(client, labels_per_item):
    texts = simulate.crowd("text", 10, n_items=1500, labels_per_item=labels_per_item)
    truth = texts.gold.set_index("item")["label"]

    def accuracy(items):
        return (items["label"][truth.index] == truth).mean()

    spread = annotrust.aggregate(
        scattered(texts.annotations), items=scattered(texts.items), **BRIEF
    )
    local = accuracy(annotrust.aggregate(texts.annotations, items=texts.items, **BRIEF).items)

    assert local > accuracy(annotrust.aggregate(texts.annotations).items) + 0.01
    assert accuracy(spread.items.compute()) == pytest.approx(local, abs=0.005)


def test_no_item_is_scored_by_a_fit_that_saw_it(client, monkeypatch):
    from annotrust.io.read.partitioned.dealing import item_hash

    monkeypatch.setattr("annotrust.methods.auto.method.SAMPLE_ITEMS", 300)
    texts = simulate.crowd("text", "topic-experts", n_items=600, labels_per_item=3)
    rows, options = texts.annotations, {"items": texts.items, **BRIEF}
    chosen = texts.items[item_hash(texts.items["item"]) < 2**31]

    spread = annotrust.aggregate(scattered(rows), **options)

    sample = annotrust.aggregate(rows[rows["item"].isin(chosen["item"])], items=chosen, **BRIEF)
    crossed = {**sample.fit.workings, "shift": sample.fit.log_odds_shift}
    model = ContentModel.of(sample.model.parameters)
    for shard in spread._shards.held.gather():
        data, fresh = shard.data, model.read(shard.data)
        seen, here = data.items.isin(chosen["item"]), sample.data.items.isin(data.items)
        for name, inside, own in (
            ("log_prior", seen, here),
            ("shift", seen[data.item], here[sample.data.item]),
        ):
            used, by_model = shard.state[name], getattr(fresh, name)
            assert_allclose(used[inside], crossed[name][own], atol=1e-6)
            assert_allclose(used[~inside], by_model[~inside], atol=1e-6)
            assert not np.allclose(used[inside], by_model[inside], atol=1e-4)


def test_the_command_turns_parquet_into_parquet(client, crowd, tmp_path):
    scattered(crowd.annotations).to_parquet(tmp_path / "in", write_index=False)
    (tmp_path / "in" / "_SUCCESS").touch()
    out, address = tmp_path / "out", client.scheduler.address
    call = ["aggregate", str(tmp_path / "in"), "--scheduler", address, "--out", str(out)]

    ran = CliRunner().invoke(app, [*call, "--method", "one-coin"], catch_exceptions=False)

    local = annotrust.aggregate(crowd.annotations.astype(str), method="one-coin")
    local.write(tmp_path / "local", tables="parquet")
    assert "2,400 annotations of 600 items by 12 annotators" in ran.output
    assert len(list((out / "items.parquet").iterdir())) > 1
    for name, keys in {"items": 1, "annotators": 1, "annotations": 2}.items():
        tables = [pd.read_parquet(at / f"{name}.parquet") for at in (out, tmp_path / "local")]
        assert_same_table(*(t.sort_values(list(t)[:keys], ignore_index=True) for t in tables))
    assert json.loads((out / "summary.json").read_text())["n_items"] == 600
    predicted = annotrust.load(out).predict(crowd.annotations)
    assert_allclose(predicted.probabilities, local.probabilities, atol=1e-6)


def test_writing_replaces_everything_or_nothing(client, crowd, tmp_path, monkeypatch):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    result = annotrust.aggregate(scattered(crowd.annotations), method="majority")
    result.write(tmp_path)
    (tmp_path / "items.parquet" / "part-00009.parquet").write_bytes(b"of a larger run")
    before = files()

    with monkeypatch.context() as patched, pytest.raises(OutputError, match="No space"):
        patched.setattr(annotrust.Model, "save", full_disk)
        result.write(tmp_path)
    assert files() == before
    result.write(tmp_path)
    assert len(pd.read_parquet(tmp_path / "items.parquet")) == 600

    again = annotrust.aggregate(tmp_path / "annotations.parquet", scheduler=client, max_iter=1)
    with pytest.raises(SettingError, match="is an input"):
        again.write(tmp_path)
    with pytest.raises(SettingError, match="Parquet alone"):
        result.write(tmp_path, tables="csv")
    with pytest.raises(UnsupportedDataError, match="on one machine"):
        annotrust.settled(result)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"method": "glad"}, UnsupportedDataError, "cannot run on a cluster. These can: auto"),
        ({"method": "ibcc", "inference": "gibbs"}, UnsupportedDataError, "one machine only"),
        ({"embeddings": np.eye(2)}, SettingError, "'embeddings' cannot be used on a cluster"),
        ({"batch": "week2"}, SettingError, "'batch' cannot be used on a cluster"),
        ({"label": "verdict"}, InputError, "there is no column 'verdict'"),
        ({"items": pd.DataFrame({"item": ["q"], "text": "?"})}, InputError, "none of its items"),
    ],
)
def test_what_a_cluster_cannot_do_is_refused(client, options, error, message):
    with pytest.raises(error, match=message):
        annotrust.aggregate(scattered(long_table("xy", "yy")), **options)


def test_bad_files_are_named_with_the_row(client, tmp_path):
    frame = long_table("xy", "yy", "xx")
    frame.to_csv(tmp_path / "a.csv")
    frame.assign(item=frame["item"].mask(frame.index == 4)).to_parquet(tmp_path / "a.parquet")

    with pytest.raises(InputError, match=r"a\.parquet, row 5: the item is missing"):
        annotrust.aggregate(tmp_path / "a.parquet", scheduler=client)
    with pytest.raises(UnsupportedDataError, match="Parquet files alone"):
        annotrust.aggregate(tmp_path / "a.csv", scheduler=client)
    with pytest.raises(InputError, match="no file there"):
        annotrust.aggregate([tmp_path / "a.parquet", tmp_path / "b.parquet"], scheduler=client)
