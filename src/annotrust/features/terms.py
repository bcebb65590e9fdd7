"""Terms of texts, named by 64-bit hashes, and their TF-IDF weights."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from annotrust.core.arrays import Array, Floats, Ints
from annotrust.features.frequencies import Frequencies
from annotrust.features.tokens import Tokens, places

MAX_TERMS = 2**17
STEM_LENGTH = 5
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Terms(NamedTuple):
    """One entry per occurrence of a term in a text."""

    text: Ints
    term: Array

    @classmethod
    def join(cls, *parts: Terms) -> Terms:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def marked(self, mark: int) -> Terms:
        """The same terms under other names, so that they get columns of their own."""
        return Terms(self.text, self.term * _MIX + np.uint64(mark))

    def where(self, keep: Array) -> Terms:
        return Terms(self.text[keep], self.term[keep])

    def occur_in(self, other: Terms) -> Array:
        """Whether each entry's term is also in the same text of `other`."""
        mine, theirs = (pd.Index(t.term * _MIX + t.text.astype(np.uint64)) for t in (self, other))
        return np.asarray(mine.isin(theirs))

    def frequencies(self) -> Frequencies:
        column, terms = pd.factorize(self.term)
        counts = np.diff(_count(self.text, column, self.text.max(initial=0) + 1, len(terms)).indptr)
        order = np.argsort(terms)
        return Frequencies(terms[order], counts[order].astype(np.int32))


def words(tokens: Tokens) -> Terms:
    return Terms(tokens.text, _hash(tokens.words)[tokens.word])


def stems(tokens: Tokens) -> Terms:
    """The first letters of each word: a stemmer that is crude, but knows no one language."""
    return Terms(tokens.text, _hash([word[:STEM_LENGTH] for word in tokens.words])[tokens.word])


def pairs(terms: Terms) -> Terms:
    """Each term with the one before it, which for the first is the start of the text."""
    before = np.roll(terms.term, 1)
    before[np.diff(terms.text, prepend=-1) != 0] = 1
    return Terms(terms.text, before * _MIX + terms.term)


def letter_runs(tokens: Tokens, length: int = 3, most: int | None = None) -> Terms:
    """Every run of `length` letters or digits, read across spaces and punctuation.

    With `most`, only that many letters of each text are read.
    """
    spelled = [word[:most] if word[0].isalnum() else "" for word in tokens.words]
    sizes = np.fromiter(map(len, spelled), dtype=int)[tokens.word]
    joined = "".join(np.array(spelled, dtype=object)[tokens.word].tolist())
    letters = np.frombuffer(joined.encode("utf-32-le"), dtype=np.uint32)
    text = np.repeat(tokens.text, sizes)
    count = max(len(text) - length + 1, 0)
    term = letters[:count].astype(np.uint64)
    for shift in range(1, length):
        term *= _MIX
        term += letters[shift : shift + count]
    is_whole = text[:count] == text[length - 1 :]
    if most is not None:
        is_whole &= places(text)[length - 1 :] < most
    return Terms(text[:count], term).where(is_whole)


class Vocabulary(NamedTuple):
    """The terms that get a column, and the weight of each."""

    terms: Array
    idf: Floats

    @classmethod
    def fit(cls, found: Terms, n_texts: int) -> Vocabulary:
        return cls.of(found.frequencies(), n_texts)

    @classmethod
    def of(cls, frequencies: Frequencies, n_texts: int) -> Vocabulary:
        """Keep the commonest terms. One that is in a single text says nothing of the others."""
        terms, counts = frequencies.commonest(MAX_TERMS)
        kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > 1)]
        return cls(terms[kept], 1 + np.log((1 + n_texts) / (1 + counts[kept])))

    def weigh(self, found: Terms, n_texts: int) -> scipy.sparse.csr_array:
        """TF-IDF with a logarithmic term frequency, in rows of unit length."""
        column = pd.Index(self.terms).get_indexer(found.term)
        known = column >= 0
        table = _count(found.text[known], column[known], n_texts, len(self.terms)).tocsr()
        row = np.repeat(np.arange(n_texts), np.diff(table.indptr))
        weights = (1 + np.log(table.data)) * self.idf[table.indices]
        table.data = weights / np.sqrt(np.bincount(row, weights**2, n_texts))[row]
        return table


def _hash(strings: Array | list[str]) -> Array:
    return np.asarray(pd.util.hash_array(np.asarray(strings, dtype=object), categorize=False))


def _count(row: Ints, column: Ints, *shape: int) -> scipy.sparse.csc_array:
    """How often each cell occurs. Within a column the rows are nearly in order already."""
    cells = row.astype(np.int32), column.astype(np.int32)
    return scipy.sparse.csc_array((np.ones(len(row), np.int32), cells), shape)
