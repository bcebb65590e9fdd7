"""`Selections`: who ticked which classes for which item, and what a method concludes from them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Bools, Floats, Ints, sum_by
from annotrust.core.fit import BaseFit
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses

NONE = "(none)"
"""An answer that ticks nothing."""
UNKNOWN = -1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Selections(Responses):
    """Any number of classes per answer. Gold has a column per class: 1, 0 or `UNKNOWN`."""

    answer = "multi"
    PER_ANSWER = ("ticks",)
    UNKNOWN = UNKNOWN
    PICKS_CLASSES = True

    ticks: Bools
    """(n_answers, n_classes)."""

    @cached_property
    def counts(self) -> Floats:
        """(n_items, n_classes): how often each class was ticked."""
        row, label = self.picks
        cell = self.item[row].astype(np.int64) * self.n_classes + label
        return np.bincount(cell, minlength=self.gold.size).reshape(self.gold.shape).astype(float)

    @cached_property
    def picks(self) -> tuple[Ints, Ints]:
        row, label = np.divmod(np.flatnonzero(self.ticks), max(self.n_classes, 1))
        return row, label

    def labels(self, rows: Ints | slice) -> Sequence[Any]:
        return self.spell(self.ticks[rows])

    def parts(self, rows: Ints) -> list[tuple[Any, ...]]:
        return [names or (NONE,) for names in self.sets(self.ticks[rows])]

    def distances(self, rows: Ints, one: Ints, other: Ints) -> Floats:
        """One less their F1."""
        a, b = (self.ticks[rows[side]] for side in (one, other))
        return np.asarray((a != b).sum(axis=1) / (a.sum(axis=1) + b.sum(axis=1)).clip(1))

    def sum_over_ticks(self, table: Floats) -> Floats:
        """Per answer: the sum of an (n_items, n_classes) table over the classes that it ticks."""
        row, label = self.picks
        return sum_by(row, table[self.item[row], label], len(self))

    def sets(self, ticks: Bools) -> list[tuple[Any, ...]]:
        """The classes that are ticked in each row."""
        names = self.classes.to_numpy(object)
        return [tuple(names[row]) for row in ticks]

    def spell(self, values: Array) -> list[str]:
        """Each row as `a|b`, or as a JSON list where a class has a bar in its name."""
        names, ticks = as_text(self.classes).to_numpy(object), values == 1
        if any("|" in name for name in names):
            return [json.dumps(list(names[row]), ensure_ascii=False) for row in ticks]
        return ["|".join(names[row]) or NONE for row in ticks]

    def _recoded(self, classes: pd.Index, code: Ints) -> Self:
        def widened(table: Array) -> Array:
            # An answer that covers all the classes rules out a new one too.
            is_whole = (table != UNKNOWN).all(axis=1, keepdims=True)
            is_whole &= self.n_classes > 0 or table is self.ticks
            wide = np.where(is_whole, 0, UNKNOWN).astype(table.dtype).repeat(len(classes), axis=1)
            wide[:, code] = table
            return wide

        return self._with_known_recoded(widened, ticks=widened(self.ticks), classes=classes)


@dataclass(frozen=True, eq=False, kw_only=True)
class SelectionFit(BaseFit):
    posterior: Floats
    """(n_items, n_classes): the chance that each class applies."""
    raw: Floats | None = None
    """The posterior before the vote was pooled in, which would let a guess vouch for itself."""

    def made_final(self, data: Selections) -> Self:
        """Apply the known answers. `reliability` becomes each answer's expected F1."""
        posterior = np.where(data.known == UNKNOWN, self.posterior, data.known)
        found, given = data.sum_over_ticks(posterior), data.ticks.sum(axis=1)
        overlap = 2 * found / np.maximum(given + posterior.sum(axis=1)[data.item], 1)
        reliability = np.where(given > 0, overlap, (1 - posterior).prod(axis=1)[data.item])
        raw = None if self.raw is None else np.where(data.known == UNKNOWN, self.raw, data.known)
        return replace(self, posterior=posterior, raw=raw, reliability=reliability)
