import hashlib
import sqlite3
from contextlib import closing
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import annotrust
from annotrust import InputError, SettingError
from annotrust.core.progress import reporting_to
from annotrust.features import encoders
from annotrust.features.encoders import cut_at, encode
from annotrust.store.archive import read_archive
from tests.support import hub_encoder, long_table


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNOTRUST_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def asked(monkeypatch):
    """The texts that reach a stand-in model, whose vector for a text is its length.

    Its tokens are characters, of which it reads five.
    """
    asked = []

    class Lengths:
        max_seq_length, prompts, default_prompt_name = 5, MappingProxyType({}), None

        def tokenizer(self, text, max_length, **_):
            return {"input_ids": [list(each[:max_length]) for each in text]}

        def encode(self, texts, prompt, **_):
            texts = [(prompt or "") + text for text in texts]
            asked.extend(texts)
            return np.array([[len(text)] for text in texts])

    monkeypatch.setattr(encoders, "load_encoder", lambda *_: Lengths())
    return asked


def test_vectors_are_those_of_sentence_transformers(capfd):
    model, texts = hub_encoder(), ["A cat sleeps.", "", "Stocks fell sharply today.", "猫"]
    capfd.readouterr()

    vectors = encode(texts, model, device="cpu")

    assert vectors.dtype == np.float32
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    assert_allclose(vectors, encoders.load_encoder(model, "cpu").encode(texts), atol=1e-5)
    assert encode([], model, device="cpu").shape == (0, 384)
    assert capfd.readouterr() == ("", "")


def test_each_text_is_encoded_once_per_model(asked):
    assert_array_equal(encode(["bb", "a", "bb"], "one"), [[2], [1], [2]])
    assert_array_equal(encode(["ccc", "a"], "one"), [[3], [1]])
    encode(["a"], "another")

    assert asked == ["a", "bb", "ccc", "a"]


def test_a_model_changed_in_its_folder_is_asked_again(asked, tmp_path):
    weights = tmp_path / "model" / "weights"
    weights.parent.mkdir()
    for version in ("first", "retrained"):
        weights.write_text(version)
        encode(["a"], str(weights.parent))
        encode(["a"], str(weights.parent))

    assert asked == ["a", "a"]


def test_a_damaged_cache_costs_only_time(asked, cache):
    encode(["a"], "one")
    (file,) = cache.rglob("*.sqlite")
    file.write_text("no database at all" * 100)

    assert_array_equal(encode(["a"], "one"), [[1]])


def test_progress_is_reported(asked):
    calls = []
    with reporting_to(lambda *call: calls.append(call)):
        encode([str(n) for n in range(encoders.CHUNK_SIZE + 1)], "one")

    assert calls == [("Encoding texts", done, 2) for done in range(3)]


def test_a_wrong_folder_or_device_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no folder .*absent"):
        encode(["a"], str(tmp_path / "absent"))
    with pytest.raises(InputError, match="holds no sentence-transformers model"):
        encode(["a"], str(tmp_path))
    with pytest.raises(SettingError, match="'abacus' cannot be used"):
        encode(["a"], str(tmp_path), device="abacus")


def test_a_text_counts_as_cut_exactly_when_its_last_word_is_not_read():
    model = hub_encoder()
    # With its two special tokens and the prompt's two, the model has room for 252 words.
    cats, dogs = (["a " * n + last for n in (251, 252)] for last in ("cat", "dog"))
    options = {"prompt": "query: ", "device": "cpu"}

    gaps = np.abs(encode(cats, model, **options) - encode(dogs, model, **options)).max(axis=1)

    assert (gaps < 1e-6).tolist() == [False, True]
    assert cut_at(cats, model, **options) == [0, 256]
    assert cut_at(cats, model, device="cpu") == [0, 0]


def test_each_prompt_has_vectors_of_its_own(asked):
    found = [encode(["a"], "one", prompt=prompt).item() for prompt in (None, "q: ", "q:", "q: ")]

    assert found == [1, 4, 3, 4]
    assert asked == ["a", "q: a", "q:a"]


def test_a_cache_of_the_first_release_keeps_its_vectors_and_hides_no_cut(asked, cache):
    name, key = (hashlib.blake2b(text, digest_size=16).digest() for text in (b"one", b"lengthy"))
    (cache / "encodings").mkdir(parents=True)
    path = cache / "encodings" / f"{name.hex()}.sqlite"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE vectors (key BLOB PRIMARY KEY, vector BLOB)")
        database.execute("INSERT INTO vectors VALUES (?, ?)", (key, np.float32(42).tobytes()))

    assert cut_at(["lengthy"], "one") == [5]
    assert encode(["lengthy"], "one").item() == 42
    assert encode(["lengthy"], "one", prompt="q").item() == 8


def test_the_first_half_of_the_steps_does_about_half_of_the_work(asked, monkeypatch):
    monkeypatch.setattr(encoders, "CHUNK_SIZE", 2)
    encode(["a" * n for n in range(1, 41)], "one")

    lengths = [len(text) for text in asked]
    assert sum(lengths[:20]) / sum(lengths) == pytest.approx(0.5, abs=0.05)


METHODS = [{"method": "auto"}, {"method": "neural", "folds": 1, "max_iter": 1, "pretrain_steps": 1}]
LABELS = long_table(*["aaa", "ccc"] * 3)
ITEMS = pd.DataFrame(
    {"item": [f"i{i}" for i in range(6)], "text": ["a", "cccc", "aa", "cccccc", "a", "cccccc"]}
)


def cuts_in(result):
    return [text.split(",")[0] for text in result.summary["warnings"] if "encoder" in text]


@pytest.mark.parametrize("options", METHODS)
def test_cut_texts_are_counted_with_and_without_the_model(asked, monkeypatch, options):
    result = annotrust.aggregate(LABELS, items=ITEMS, encoder="one", **options)
    monkeypatch.setattr(encoders, "load_encoder", None)

    assert cuts_in(result) == ["The encoder cut 2 of 6 texts at 5 tokens"]
    assert cuts_in(result.model.predict(items=ITEMS[:4])) == [
        "The encoder cut 1 of 4 texts at 5 tokens"
    ]
    assert cuts_in(result.model.predict(items=ITEMS[:3])) == []


@pytest.mark.parametrize("options", METHODS)
def test_a_saved_model_keeps_its_prompt_and_has_no_key_without_one(asked, tmp_path, options):
    for name, prompt in (("plain", None), ("prompted", "q: ")):
        given = {"encoder": "one", "encoder_prompt": prompt, **options}
        annotrust.aggregate(LABELS, items=ITEMS, **given).model.save(tmp_path / name)

    new = annotrust.load(tmp_path / "prompted").predict(items=ITEMS[:1].assign(text="new"))

    assert asked[-1] == "q: new"
    assert cuts_in(new) == ["The encoder cut 1 of 1 text at 5 tokens"]
    with read_archive(tmp_path / "plain", "model") as tree:
        assert tree["settings"]["encoder_prompt"] is None


@pytest.mark.parametrize("method", ["auto", "neural"])
def test_a_prompt_must_be_a_text_and_have_an_encoder(method):
    with pytest.raises(SettingError, match="for a sentence encoder, but there is none"):
        annotrust.aggregate(LABELS, method=method, encoder_prompt="query: ")
    with pytest.raises(SettingError, match="must be a text"):
        annotrust.aggregate(LABELS, method=method, encoder="one", encoder_prompt=1)
