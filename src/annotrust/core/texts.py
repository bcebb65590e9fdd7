"""`Texts`: who wrote what for which item, and what a method concludes from that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import scipy
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from annotrust.core.arrays import Array, Bools, Floats, Ints, pair_codes, ranges
from annotrust.core.fit import BaseFit
from annotrust.core.responses import Responses
from annotrust.core.words import words_of

MAX_PEERS = 20
"""An answer is compared with so many of its item's answers, of which the commonest come first."""


class Compared(NamedTuple):
    """Each `row` beside each of its item's peers, which may be the row itself."""

    row: Ints
    peer: Ints
    edits: Ints


FEW = 3
"""So many answers or words may be alike by chance. So many answers weigh as the crowd's mean."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Texts(Responses):
    """A free text per answer. Gold is a text per item."""

    answer = "text"
    PER_ANSWER = ("value",)
    UNKNOWN = np.array("", dtype=object)

    value: Array

    def labels(self, rows: Ints | slice) -> Sequence[Any]:
        return list(self.value[rows])

    def distances(self, rows: Ints, one: Ints, other: Ints) -> Floats:
        return distances(self.words[rows[one]], self.words[rows[other]])

    def spell(self, values: Array) -> Sequence[Any]:
        return list(values)

    @cached_property
    def words(self) -> Array:
        """Per answer, the keys of its words."""
        return keys_of(self.value)

    @cached_property
    def length(self) -> Ints:
        return lengths(self.words)

    @cached_property
    def compared(self) -> Compared:
        wording = pair_codes(self.item, pd.factorize(self.words, sort=True)[0])
        order = np.lexsort((wording, -np.bincount(wording)[wording], self.item))
        start = self.offsets[self.item]
        row, place = ranges(start, start + self.per_item[self.item].clip(max=MAX_PEERS))
        return Compared(row, order[place], edits(self.words[row], self.words[order[place]]))

    @cached_property
    def heed(self) -> Floats:
        """Per answer: 1, less how much more often its annotator gives it than the dissenters do.

        Those who type the same on every item agree perfectly, and have seen none of them. If
        colleagues confirm most of someone's other answers, their usual one is a common truth.
        """
        (row, peer, edits), (wording, distinct) = self.compared, pd.factorize(self.words)
        if not edits.any():
            return np.ones(len(self))
        who, family = self.annotator, self.who.kin[self.annotator]
        confirms = (family[row] != family[peer]) & (2 * edits < self.length[row])
        is_confirmed = np.bincount(row, confirms, len(self)) > 0
        row, peer = row[edits > 0], peer[edits > 0]
        times = scipy.sparse.csr_array(
            (self.voice, (who, wording)), (self.n_annotators, len(distinct))
        )
        total = self.sum_by_annotator(self.voice)[who]
        own = (times[who, wording] - FEW).clip(0) / total  # A few repeats are chance.
        confirmed, rare = (self.sum_by_annotator((own == 0) * x) for x in (is_confirmed, 1))
        own *= (2 * confirmed <= rare + FEW)[who]
        theirs, among = (
            np.bincount(row, x, len(self))
            for x in (times[who[peer], wording[row]], total[peer] - 1)
        )
        return np.asarray(1 - (own * among - theirs).clip(0) / (among + FEW))

    @property
    def is_stock(self) -> Bools:
        return self.heed < 0.5


@dataclass(frozen=True, eq=False, kw_only=True)
class TextFit(BaseFit):
    """A text per item. Its `reliability` is one less each answer's expected word error rate."""

    text: Array
    confidence: Floats
    """The chance that every word is right."""
    error: Floats
    """The expected word error rate."""

    def made_final(self, data: Texts) -> Self:
        is_known, reliability = data.is_known, np.array(self.reliability)
        rows = np.flatnonzero(is_known[data.item])
        true = keys_of(data.known[data.item[rows]])
        reliability[rows] = 1 - error_rates(data.words[rows], true).clip(max=1)
        return replace(
            self,
            text=np.where(is_known, data.known, self.text),
            confidence=np.where(is_known, 1, self.confidence),
            error=self.error * ~is_known,
            reliability=reliability,
        )


def keys_of(texts: Array) -> Array:
    code, distinct = pd.factorize(texts)
    return np.fromiter((words_of(text).keys for text in distinct), object, len(distinct))[code]


def lengths(words: Array) -> Ints:
    return np.fromiter(map(len, words), int, len(words))


def edits(ones: Array, others: Array) -> Ints:
    """The fewest words to put in, take out or replace, to turn each of `ones` into the other."""
    found = process.cpdist(ones.tolist(), others.tolist(), scorer=Levenshtein.distance)
    return np.asarray(found, int)


def error_rates(given: Array, true: Array) -> Floats:
    """Edits per true word. Where there is none, any word is one whole error."""
    size = lengths(true)
    return np.asarray(edits(given, true) / np.where(size, size, lengths(given).clip(1)))


def distances(ones: Array, others: Array) -> Floats:
    """Edits per word of the longer, from 0 to 1."""
    return np.asarray(edits(ones, others) / np.maximum(lengths(ones), lengths(others)).clip(1))
