"""Sentence encoders: texts to vectors with a pretrained model, each text encoded only once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotrust.core import progress
from annotrust.core.errors import DownloadError, InputError, SettingError, require
from annotrust.features.encoder_cache import CUTS, VECTORS, EncoderCache

Vectors = NDArray[np.float32]

BATCH_SIZE = 64
# Texts between two writes to the cache, which an interrupted run keeps, and two steps of progress.
CHUNK_SIZE = 128
# A tokenizer without a limit reports a huge number in its place.
_NO_LIMIT = 10**9
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def encode(
    texts: Sequence[str], model: str, *, prompt: str | None = None, device: str | None = None
) -> Vectors:
    """(n_texts, n_dimensions): unit vectors from a sentence-transformers model.

    `model` is a name on the Hugging Face hub or a folder. A `prompt` goes before every text, in
    place of the model's default one. Without a `device`, a GPU is used if there is one. Vectors
    are kept on disk; when all are there, the model is not even loaded.
    """
    if not len(texts):
        return encode([""], model, prompt=prompt, device=device)[:0]

    def run(chunk: list[str]) -> list[bytes]:
        vectors = load_encoder(model, device).encode(
            chunk,
            prompt=prompt,
            batch_size=BATCH_SIZE,
            normalize_embeddings=True,
            show_progress_bar=False,
        )
        return [vector.astype("<f4").tobytes() for vector in vectors]

    rows = once_each(texts, run, EncoderCache(model, prompt, VECTORS), "Encoding texts")
    return np.stack([np.frombuffer(row, dtype="<f4") for row in rows])


def cut_at(
    texts: Sequence[str], model: str, *, prompt: str | None = None, device: str | None = None
) -> list[int]:
    """For each text, the number of tokens at which `encode` cuts it, or 0 if it reads it whole.

    The answers are kept on disk beside the vectors.
    """

    def run(chunk: list[str]) -> list[int]:
        encoder = load_encoder(model, device)
        tokenizer = getattr(encoder, "tokenizer", None)
        limit = getattr(encoder, "max_seq_length", None)
        # Models of static word vectors have another kind of tokenizer, and read any length.
        if not callable(tokenizer) or not limit or limit > _NO_LIMIT:
            return [0] * len(chunk)
        before = encoder.prompts.get(encoder.default_prompt_name) if prompt is None else prompt
        prompted = [(before or "") + text for text in chunk]
        tokens = tokenizer(text=prompted, truncation=True, max_length=limit + 1)["input_ids"]
        return [limit if len(ids) > limit else 0 for ids in tokens]

    return once_each(texts, run, EncoderCache(model, prompt, CUTS), "Counting tokens")


def check_prompt(prompt: object, encoder: object) -> None:
    """Refuse an `encoder_prompt` that is no text, or that has no encoder to read it."""
    if not isinstance(prompt, str | None):
        raise SettingError(f"encoder_prompt must be a text such as 'query: ', not {prompt!r}.")
    if prompt is not None and encoder is None:
        raise SettingError(
            f"encoder_prompt {prompt!r} is for a sentence encoder, but there is none. Name one as "
            "encoder (--encoder), or leave the prompt out."
        )


@lru_cache(maxsize=1)
def load_encoder(model: str, device: str | None = None) -> Any:
    """The `SentenceTransformer` of that name or folder."""
    library = require("sentence_transformers", extra="neural", purpose="A sentence encoder")
    if device is not None:
        check_device(device)
    with loading(model, "sentence-transformers model"):
        return library.SentenceTransformer(model, device=device)


@contextmanager
def loading(model: str, what: str) -> Iterator[None]:
    """Explain a failure to load `what` from a folder or the hub."""
    is_folder = Path(model).is_dir()
    if not is_folder and (Path(model).is_absolute() or model.startswith(".")):
        raise InputError(f"There is no folder {model}. An encoder is a folder or a hub name.")
    try:
        with _no_loading_bars():
            yield
    except Exception as error:  # Three libraries' own kinds, for files, formats and the network.
        cause = str(error).strip().partition("\n")[0]
        if is_folder:
            raise InputError(f"{model} holds no {what}: {cause}") from error
        raise DownloadError(
            f"Could not fetch the encoder {model!r} as a {what}: {cause} Check the name and the "
            "connection, or give a folder that holds the model."
        ) from error


def check_device(device: str) -> None:
    """Refuse a device that PyTorch does not know, or that this machine lacks."""
    torch = require("torch", extra="neural", purpose="Choosing a device")
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        cause = str(error).partition("\n")[0]
        raise SettingError(f"device {device!r} cannot be used ({cause}). Try 'cpu'.") from error


def once_each(
    texts: Sequence[str], run: Callable[[list[str]], list[Any]], cache: EncoderCache, stage: str
) -> list[Any]:
    """A value for each text: from the cache, or else from `run(texts)`."""
    distinct = list(dict.fromkeys(texts))
    values = cache.read(distinct)
    if chunks := _chunks([text for text in distinct if text not in values]):
        with progress.stage(stage, len(chunks)) as advance:
            for chunk in chunks:
                fresh = dict(zip(chunk, run(chunk), strict=True))
                cache.write(fresh)
                values.update(fresh)
                advance()
    return [values[text] for text in texts]


def _chunks(texts: list[str]) -> list[list[str]]:
    """Texts of like length together, since they need the least padding.

    Chunks of short and of long texts take turns, so that the pace so far predicts the time left.
    """
    texts = sorted(texts, key=lambda text: (len(text), text))
    chunks = [texts[start : start + CHUNK_SIZE] for start in range(0, len(texts), CHUNK_SIZE)]
    # Multiples of the golden ratio fill the unit interval evenly, however few of them are taken.
    places = (0.5 + np.arange(len(chunks)) * _GOLDEN_RATIO) % 1
    return [chunks[rank] for rank in places.argsort().argsort()]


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
