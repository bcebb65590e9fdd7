"""Terms of texts, named by 64-bit hashes, and their TF-IDF weights."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from annotrust.core.arrays import Array, Floats, Ints
from annotrust.features.tokens import Tokens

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


def letter_runs(tokens: Tokens, length: int = 3) -> Terms:
    """Every run of `length` letters or digits, read across spaces and punctuation."""
    spelled = [word if word[0].isalnum() else "" for word in tokens.words]
    sizes = np.array([len(word) for word in spelled], dtype=int)[tokens.word]
    joined = "".join(np.array(spelled, dtype=object)[tokens.word])
    letters = np.frombuffer(joined.encode("utf-32-le"), dtype=np.uint32).astype(np.uint64)
    text = np.repeat(tokens.text, sizes)
    term = letters
    for shift in range(1, length):
        term = term * _MIX + np.roll(letters, -shift)
    count = max(len(text) - length + 1, 0)
    return Terms(text[:count], term[:count]).where(text[:count] == text[length - 1 :])


class Vocabulary(NamedTuple):
    """The terms that get a column, and the weight of each."""

    terms: Array
    idf: Floats

    @classmethod
    def fit(cls, found: Terms, n_texts: int) -> Vocabulary:
        """Keep the commonest terms. One that is in a single text says nothing of the others."""
        column, terms = pd.factorize(found.term)
        frequency = _count(found.text, column, (n_texts, len(terms))).count_nonzero(axis=0)
        common = np.flatnonzero(frequency > 1)
        kept = common[np.lexsort((terms[common], -frequency[common]))[:MAX_TERMS]]
        return cls(terms[kept], 1 + np.log((1 + n_texts) / (1 + frequency[kept])))

    def weigh(self, found: Terms, n_texts: int) -> sparse.csr_array:
        """TF-IDF with a logarithmic term frequency, in rows of unit length."""
        column = pd.Index(self.terms).get_indexer(found.term)
        known = column >= 0
        matrix = _count(found.text[known], column[known], (n_texts, len(self.terms)))
        weights = (1 + np.log(matrix.data)) * self.idf[matrix.indices]
        row = np.repeat(np.arange(n_texts), np.diff(matrix.indptr))
        matrix.data = weights / np.sqrt(np.bincount(row, weights**2, n_texts))[row]
        return matrix


def _hash(strings: Array | list[str]) -> Array:
    return np.asarray(pd.util.hash_array(np.asarray(strings, dtype=object), categorize=False))


def _count(row: Ints, column: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    places = (row.astype(np.int32), column.astype(np.int32))
    return sparse.coo_array((np.ones(len(row)), places), shape=shape).tocsr()
