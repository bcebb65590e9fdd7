"""Texts as sequences of word vectors: from a word2vec or GloVe file, a hub model, or learned."""

import gzip
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple, cast

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Floats, Ints
from annotrust.core.errors import InputError
from annotrust.features import terms, tokenize
from annotrust.features.encoders import load_encoder

MAX_LENGTH = 256
"""Texts are read up to this many tokens."""
PADDING = 0
_FILE_ENDINGS = (".bin", ".gz", ".txt", ".vec")


class Words(NamedTuple):
    sequences: Ints
    """(n_texts, length): rows of `table`, then `PADDING`. Unknown words are left out."""
    table: Floats | None = None
    """The vector of each word. None when the network is to learn them."""


def known_words(texts: Array, vocabulary: Array) -> Words:
    """Number the words of `texts` by their place in a vocabulary of hashed terms."""
    found = terms.words(tokenize(texts))
    return Words(_pad(found.text, pd.Index(vocabulary).get_indexer(found.term), len(texts)))


def pretrained_words(texts: Array, source: str) -> Words:
    """Look `texts` up in a file of word vectors, or in the token table of a model."""
    path = Path(source)
    if not path.is_dir() and (path.is_file() or path.suffix in _FILE_ENDINGS):
        tokens = tokenize(texts)
        vectors = read_vectors(path, set(tokens.words))
        text, row = tokens.text, pd.Index(list(vectors)).get_indexer(tokens.words)[tokens.word]
        table = np.stack(list(vectors.values()))
    else:
        text, row, table = _token_table(texts, source)
    padding = np.zeros_like(table, shape=(1, table.shape[1]))
    return Words(_pad(text, row, len(texts)), np.concatenate([padding, table]))


def read_vectors(path: Path, wanted: set[str]) -> dict[str, Floats]:
    """The vectors of the `wanted` words. Files list common words first, so `Paris` serves for
    `paris` if it comes first. The file's first word is always there, to give the size.
    """
    vectors: dict[str, Floats] = {}
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            read = _binary_entries if ".bin" in path.suffixes else _text_entries
            for word, vector in read(cast(IO[bytes], file), wanted):
                vectors.setdefault(word, vector)
        if not np.isfinite(np.stack(list(vectors.values()))).all():
            raise ValueError("some of its numbers are not finite")
    except (OSError, EOFError, ValueError) as error:
        raise InputError(
            f"Cannot read word vectors from {path}: {error}. It should be word2vec's binary "
            "format (.bin), or text with a word and its numbers on each line; either may be .gz."
        ) from error
    return vectors


def _text_entries(file: IO[bytes], wanted: set[str]) -> Iterator[tuple[str, Floats]]:
    first = file.readline()
    if len(first.split()) == 2 and all(part.isdigit() for part in first.split()):
        first = file.readline()  # word2vec starts with its counts, and GloVe does not.
    size = len(first.split()) - 1
    if size < 1:
        raise ValueError("it does not start with a word and its numbers")
    for line in chain([first], file):
        word = _spell(line[: line.find(b" ")])
        # More fields than that belong to a phrase that starts with the word.
        if (line is first or word in wanted) and len(fields := line.split()) <= size + 1:
            if len(fields) <= size:
                raise ValueError(f"{word!r} has {len(fields) - 1} numbers, not {size}")
            yield word, np.array(fields[1:], dtype=np.float32)


def _binary_entries(file: IO[bytes], wanted: set[str]) -> Iterator[tuple[str, Floats]]:
    count, size = map(int, file.readline().split())
    for entry in range(count):
        letters = bytearray()
        while (letter := file.read(1)) not in (b" ", b""):
            letters += letter
        word, numbers = _spell(bytes(letters)), file.read(4 * size)
        if len(numbers) < 4 * size:
            raise ValueError(f"it ends after {entry:,} of its {count:,} words")
        if entry == 0 or word in wanted:
            yield word, np.frombuffer(numbers, dtype="<f4")


def _spell(word: bytes) -> str:
    return word.strip().decode(errors="replace").lower()


def _token_table(texts: Array, model: str) -> tuple[Ints, Ints, Floats]:
    """Each token's text and row, and the rows of the model's input layer that are needed."""
    module = load_encoder(model, "cpu")[0]
    if not hasattr(module, "auto_model"):
        raise InputError(f"{model} is no transformer and has no token table. Use it as encoder.")
    pieces = module.tokenizer(
        list(texts), add_special_tokens=False, truncation=True, max_length=MAX_LENGTH
    )["input_ids"]
    used, row = np.unique(np.fromiter(chain(*pieces), dtype=int), return_inverse=True)
    table = module.auto_model.get_input_embeddings().weight.detach().float().numpy()
    return np.repeat(np.arange(len(pieces)), [len(ids) for ids in pieces]), row, table[used]


def _pad(text: Ints, row: Ints, n_texts: int) -> Ints:
    text, row = text[row >= 0], row[row >= 0]
    place = np.arange(len(text)) - np.searchsorted(text, text)
    kept = place < MAX_LENGTH
    sequences = np.full((n_texts, place[kept].max(initial=0) + 1), PADDING, dtype=np.int32)
    sequences[text[kept], place[kept]] = row[kept] + 1
    return sequences
