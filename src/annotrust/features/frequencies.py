"""In how many texts each term occurs, counted in a table of bounded size."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Array, Ints

MAX_CANDIDATES = 2**20
"""Eight times as many terms as get a column, so those that are forgotten are far from one."""


class Frequencies(NamedTuple):
    """Distinct terms in rising order, and the number of texts that have each."""

    terms: Array
    counts: Ints

    @classmethod
    def total(cls, parts: Iterable[Frequencies]) -> Frequencies:
        """The sum of `parts`, exact for up to `MAX_CANDIDATES` distinct terms.

        Beyond that the rarest are forgotten along the way, and start from 0 if they come again.
        """
        table, waiting = cls(np.zeros(0, np.uint64), np.zeros(0, np.int32)), []
        for part in parts:
            waiting.append(part)
            if sum(len(one.terms) for one in waiting) >= MAX_CANDIDATES:
                table, waiting = _add(table, *waiting).commonest(MAX_CANDIDATES), []
        return _add(table, *waiting)

    def counts_of(self, terms: Array) -> Ints:
        """0 for a term that is not in the table."""
        start, stop = (np.searchsorted(self.terms, terms, side) for side in ("left", "right"))
        return np.where(start < stop, np.append(self.counts, 0)[start], 0)

    def commonest(self, count: int) -> Frequencies:
        """At most `count` terms. Of equally common ones, the first are kept."""
        if len(self.terms) <= count:
            return self
        least = np.sort(self.counts)[-count]
        kept = self.counts > least
        kept[np.flatnonzero(self.counts == least)[: count - kept.sum()]] = True
        return Frequencies(self.terms[kept], self.counts[kept])


def _add(*parts: Frequencies) -> Frequencies:
    terms = np.concatenate([part.terms for part in parts])
    counts = np.concatenate([part.counts for part in parts])
    # The stable sort is fast here, since it merges runs that are in order.
    counts = counts[np.argsort(terms, kind="stable")]
    terms.sort(kind="stable")
    is_first = np.ones(len(terms), dtype=bool)
    is_first[1:] = terms[1:] != terms[:-1]
    totals = np.add.reduceat(counts, np.flatnonzero(is_first), dtype=np.int32)
    return Frequencies(terms[is_first], totals)
