"""What is read from a text, or from a pair of texts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar
from zlib import crc32

import numpy as np
import scipy

from annotrust.core import progress
from annotrust.core.arrays import Array, Floats, Ints
from annotrust.core.memory import release_unused
from annotrust.core.threads import in_threads
from annotrust.features import terms
from annotrust.features.chunks import SparseRows, chunks_by_size
from annotrust.features.frequencies import Frequencies
from annotrust.features.terms import Terms, Vocabulary
from annotrust.features.tokens import Tokens, tokenize

T = TypeVar("T")

MAX_TOKENS, MAX_CHARACTERS = 1000, 20_000
"""A text is read until it reaches either. Prose reaches the first."""
SPELLED_TOKENS, SPELLED_LETTERS = 50, 1000
"""Runs of letters are many, so they are taken from the start of a text alone."""
SAMPLE_TEXTS, SAMPLE_CHARACTERS = 50_000, 2**23
"""Terms are counted in a sample that has both. It shows each term that earns a column often."""
CHUNK_CHARACTERS = 2**18
MAX_THREADS = 4
"""Each holds the terms of a chunk, and more would mostly wait for the interpreter."""
_DIGIT = re.compile(r"\d")


class TextVectors(NamedTuple):
    terms: scipy.sparse.csr_array
    overlap: Floats | None = None
    """How much the two texts of each pair share, as (n_texts, n_measures)."""


def fit_vocabulary(texts: Sequence[Array]) -> Vocabulary:
    """The commonest terms of one column of texts, or of two that make pairs."""
    # A shuffle that the texts themselves decide, so that their ids and order change nothing.
    order = np.lexsort([[crc32(text[:MAX_CHARACTERS].encode()) for text in side] for side in texts])
    n_short = np.count_nonzero(np.cumsum(_lengths(texts)[order]) <= SAMPLE_CHARACTERS)
    rows = order[: max(SAMPLE_TEXTS, n_short)]
    sample = [side[rows] for side in texts]
    parts = _by_chunk("Counting terms", lambda *sides: _terms(*sides).frequencies(), sample)
    return Vocabulary.of(Frequencies.total(parts), len(rows))


def read_texts(texts: Sequence[Array], vocabulary: Vocabulary) -> TextVectors:
    """The weights of each item's terms; for two columns of texts, also how much they overlap."""

    def read(*sides: Tokens) -> TextVectors:
        weights = vocabulary.weigh(_terms(*sides), sides[0].n_texts)
        return TextVectors(weights, _overlap(*sides) if len(sides) == 2 else None)

    rows, overlaps = SparseRows(len(vocabulary.terms)), []
    for weights, overlap in _by_chunk("Weighing terms", read, texts):
        rows.append(weights)
        if overlap is not None:
            overlaps.append(overlap)
    return TextVectors(rows.matrix(), np.concatenate(overlaps) if overlaps else None)


def _by_chunk(stage: str, function: Callable[..., T], texts: Sequence[Array]) -> Iterator[T]:
    """`function` of the tokens of each column, for one chunk of the items after another."""

    def apply(rows: slice) -> T:
        starts = ([text[:MAX_CHARACTERS] for text in side[rows]] for side in texts)
        return function(*(tokenize(side).first(MAX_TOKENS) for side in starts))

    chunks = chunks_by_size(_lengths(texts), CHUNK_CHARACTERS)
    release_unused()  # What one thread has freed is of no use to another.
    with progress.stage(stage, len(chunks)) as advance:
        for result in in_threads(apply, chunks, MAX_THREADS):
            yield result
            advance()
    release_unused()


def _lengths(texts: Sequence[Array]) -> Ints:
    """How many characters are read of each item. An empty text counts as one."""
    lengths = np.array([np.fromiter(map(len, side), dtype=int) for side in texts])
    return np.asarray(lengths.clip(1, MAX_CHARACTERS).sum(axis=0))


def _terms(one: Tokens, other: Tokens | None = None) -> Terms:
    """Words, word pairs and runs of letters; for two texts, also what they do and do not share."""
    if other is None:
        return _phrases(one)
    left, right = terms.stems(one), terms.stems(other)
    in_right, in_left = left.occur_in(right), right.occur_in(left)
    return Terms.join(
        _phrases(one),
        _phrases(other).marked(2),
        left.where(in_right).marked(3),
        left.where(~in_right).marked(4),
        right.where(~in_left).marked(5),
    )


def _phrases(tokens: Tokens) -> Terms:
    words = terms.words(tokens)
    runs = terms.letter_runs(tokens.first(SPELLED_TOKENS), 4, SPELLED_LETTERS)
    return Terms.join(words, terms.pairs(words), runs)


def _overlap(one: Tokens, other: Tokens) -> Floats:
    """For several kinds of term, the share of each text that the other has too; and lengths."""
    kinds = (_long_words, _numerals, _word_pairs, terms.letter_runs, _long_runs)
    columns = []
    for kind in kinds:
        left, right = kind(one), kind(other)
        columns += [_share_in(left, right, one.n_texts), _share_in(right, left, one.n_texts)]
    columns += [np.log1p(np.bincount(side.text, minlength=one.n_texts)) for side in (one, other)]
    return np.column_stack(columns)


def _long_words(tokens: Tokens) -> Terms:
    """Stems of the words that carry meaning: in most languages, the longer ones."""
    long = np.array([len(word.encode()) > 3 or not word.isascii() for word in tokens.words], bool)
    return terms.stems(tokens).where(long[tokens.word])


def _numerals(tokens: Tokens) -> Terms:
    has_digit = np.fromiter(map(bool, map(_DIGIT.search, tokens.words)), dtype=bool)
    return terms.words(tokens).where(has_digit[tokens.word])


def _word_pairs(tokens: Tokens) -> Terms:
    return terms.pairs(terms.stems(tokens))


def _long_runs(tokens: Tokens) -> Terms:
    return terms.letter_runs(tokens, 6)


def _share_in(mine: Terms, theirs: Terms, n_texts: int) -> Floats:
    shared = np.bincount(mine.text, mine.occur_in(theirs), n_texts)
    return (shared + 0.25) / (np.bincount(mine.text, minlength=n_texts) + 0.5)
