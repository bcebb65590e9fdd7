"""Sentence encoders: texts to vectors with a pretrained model, each text encoded only once."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotrust.core import progress
from annotrust.core.cache import cache_folder
from annotrust.core.errors import DownloadError, InputError, SettingError, require

Vectors = NDArray[np.float32]

BATCH_SIZE = 64
# Texts between two writes to the cache, so that an interrupted run keeps its work.
CHUNK_SIZE = 512


def encode(texts: Sequence[str], model: str, *, device: str | None = None) -> Vectors:
    """(n_texts, n_dimensions): unit vectors from a sentence-transformers model.

    `model` is a name on the Hugging Face hub or a folder. Without a `device`, a GPU is used if
    there is one. Vectors are kept on disk; when all are there, the model is not even loaded.
    """
    if not len(texts):
        return encode([""], model, device=device)[:0]
    distinct = list(dict.fromkeys(texts))
    cache = _Cache(model)
    vectors = cache.read(distinct)
    # Texts of like length need the least padding.
    missing = sorted((text for text in distinct if text not in vectors), key=lambda t: (len(t), t))
    if missing:
        encoder = load_encoder(model, device)
        starts = range(0, len(missing), CHUNK_SIZE)
        with progress.stage("Encoding texts", len(starts)) as advance:
            for start in starts:
                fresh = _run(encoder, missing[start : start + CHUNK_SIZE])
                cache.write(fresh)
                vectors.update(fresh)
                advance()
    return np.stack([vectors[text] for text in texts])


@lru_cache(maxsize=1)
def load_encoder(model: str, device: str | None = None) -> Any:
    """The `SentenceTransformer` of that name or folder."""
    library = require("sentence_transformers", extra="neural", purpose="A sentence encoder")
    if device is not None:
        check_device(device)
    is_folder = Path(model).is_dir()
    if not is_folder and (Path(model).is_absolute() or model.startswith(".")):
        raise InputError(f"There is no folder {model}. An encoder is a folder or a hub name.")
    try:
        with _no_loading_bars():
            return library.SentenceTransformer(model, device=device)
    except Exception as error:  # Three libraries' own kinds, for files, formats and the network.
        cause = str(error).strip().partition("\n")[0]
        if is_folder:
            raise InputError(f"{model} holds no sentence-transformers model: {cause}") from error
        raise DownloadError(
            f"Could not fetch the encoder {model!r}: {cause} Check the name and the connection, "
            "or give a folder that holds the model."
        ) from error


def check_device(device: str) -> None:
    """Refuse a device that PyTorch does not know, or that this machine lacks."""
    torch = require("torch", extra="neural", purpose="Choosing a device")
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        cause = str(error).partition("\n")[0]
        raise SettingError(f"device {device!r} cannot be used ({cause}). Try 'cpu'.") from error


def _run(encoder: Any, texts: list[str]) -> dict[str, Vectors]:
    vectors = encoder.encode(
        texts, batch_size=BATCH_SIZE, normalize_embeddings=True, show_progress_bar=False
    )
    return dict(zip(texts, vectors.astype(np.float32), strict=True))


@contextmanager
def _no_loading_bars() -> Iterator[None]:
    from transformers.utils import logging

    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()


class _Cache:
    """One model's vectors by the hash of their text. Where the disk fails, nothing is cached."""

    def __init__(self, model: str) -> None:
        self.path = cache_folder() / "encodings" / f"{_digest(_identity(model)).hex()}.sqlite"

    def read(self, texts: list[str]) -> dict[str, Vectors]:
        found = {}
        with suppress(OSError, sqlite3.Error), closing(self._connect()) as database:
            for text in texts:
                query = database.execute("SELECT vector FROM vectors WHERE key=?", [_digest(text)])
                if row := query.fetchone():
                    found[text] = np.frombuffer(row[0], dtype="<f4")
        return found

    def write(self, vectors: dict[str, Vectors]) -> None:
        rows = [(_digest(text), vector.astype("<f4").tobytes()) for text, vector in vectors.items()]
        with suppress(OSError, sqlite3.Error), closing(self._connect()) as database, database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self.path)
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        return database


def _identity(model: str) -> str:
    """A hub name, or the state of a folder's files: a model retrained in place is a new one."""
    folder = Path(model).resolve()
    if not folder.is_dir():
        return model
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return repr([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
