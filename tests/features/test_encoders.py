import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from annotrust import InputError, SettingError
from annotrust.core.progress import reporting_to
from annotrust.features import encoders
from annotrust.features.encoders import encode
from tests.support import hub_encoder


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNOTRUST_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def asked(monkeypatch):
    """The texts that reach a stand-in model, whose vector for a text is its length."""
    asked = []

    class Lengths:
        def encode(self, texts, **_):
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
