"""`Comparisons`: who preferred which of two items, and what a method concludes from that."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import scipy
from scipy import special

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.fit import BaseFit
from annotrust.core.ids import locate
from annotrust.core.responses import Responses
from annotrust.core.rulings import no_ids

TIE = "tie"
SIDES = pd.Index(["right", TIE, "left"], name="label")
"""By twice the left item's share of the win."""


class Pairs(NamedTuple):
    """The distinct pairs that were compared or are listed. `first` has the lower code."""

    first: Ints
    second: Ints
    of_answer: Ints
    of_listed: Ints


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparisons(Responses):
    """Two items per answer, of which `item` is the left one. A unit is a pair of items.

    A known answer is the share of the win of the pair's first item. `gold` has one for each of
    the listed pairs, which need not have been compared.
    """

    answer = "pair"
    PER_ANSWER = ("right", "won", "has_sides")
    ITEM_CODES = ("item", "right")
    UNKNOWN = np.nan
    UNIT = "pair"
    REPEATS_COUNT = True

    right: Ints
    won: Floats
    """The left item's share of the win: 1, 0, or a half for a tie."""
    has_sides: Bools
    """Whether left and right say how the items were shown."""
    listed_first: pd.Index = field(default_factory=no_ids)
    listed_second: pd.Index = field(default_factory=no_ids)
    gold: Floats = field(default_factory=lambda: np.zeros(0))
    gold_is_implied: bool = False
    """Whether it follows from scores of items, so that pairs which share an item err together."""

    def spell(self, values: Floats) -> pd.Index:
        return SIDES.take((2 * values).astype(int))

    def spell_for(self, units: Ints, values: Floats) -> Any:
        return self.winners(self.pairs.first[units], self.pairs.second[units], values)

    def labels(self, rows: Ints | slice) -> Any:
        return self.winners(self.item[rows], self.right[rows], self.won[rows])

    def winners(self, left: Ints, right: Ints, won: Floats) -> pd.Index:
        """The id of each winner, or `tie`."""
        ids = self.items.take(np.where(won > 0.5, left, right))
        return ids.astype(object).where(won != 0.5, TIE) if (won == 0.5).any() else ids

    def to_frame(self) -> pd.DataFrame:
        """One row per comparison: `annotator`, `left`, `right` and `label`, in the caller's ids."""
        frame = super().to_frame().rename(columns={"item": "left"})
        return frame.assign(right=self.items.take(self.right))[
            ["annotator", "left", "right", "label"]
        ]

    def sum_by_side(self, left: Floats, right: Floats) -> Floats:
        """Per item, the sum of one value where it is on the left and another where on the right."""
        return self.sum_by_item(left) + np.bincount(self.right, right, self.n_items)

    @cached_property
    def n_compared(self) -> Ints:
        """How many answers each item is part of."""
        return self.per_item + np.bincount(self.right, minlength=self.n_items)

    @cached_property
    def win_rate(self) -> Floats:
        """Per item, or NaN."""
        wins = self.sum_by_side(self.won, 1 - self.won)
        return wins / np.where(self.n_compared, self.n_compared, np.nan)

    @cached_property
    def pairs(self) -> Pairs:
        listed = (locate(ids, self.items) for ids in (self.listed_first, self.listed_second))
        keys = self._keys(*map(np.append, (self.item, self.right), listed))
        pair, distinct = pd.factorize(keys, sort=True)
        first, second = np.divmod(distinct, max(self.n_items, 1))
        return Pairs(first, second, pair[: len(self)], pair[len(self) :])

    @cached_property
    def first_won(self) -> Floats:
        """`won`, for the first item of each answer's pair."""
        return np.where(self.item < self.right, self.won, 1 - self.won)

    @cached_property
    def sides_vary(self) -> bool:
        """Whether a shared side bias can be told from better items on one side.

        It cannot if some scores would put the left item ahead by the same in every comparison.
        """
        left, right = self.item[self.has_sides], self.right[self.has_sides]
        shown = scipy.sparse.coo_array((np.ones(len(left)), (left, right)), (self.n_items,) * 2)
        shown.sum_duplicates()
        weight, n = np.sqrt(shown.data), shown.nnz
        entries = np.r_[weight, -weight], (np.tile(np.arange(n), 2), np.r_[shown.row, shown.col])
        gaps = scipy.sparse.csr_array(entries, (n, self.n_items))
        unexplained = scipy.sparse.linalg.lsqr(gaps, weight, iter_lim=100)[3] ** 2
        return bool(unexplained > len(left) / 4)

    def by_unit(self) -> Annotations:
        """The answers as one of `SIDES` for each of `pairs`, with its first item on the left."""
        pairs = pd.RangeIndex(len(self.pairs.first))
        return Annotations.coded(self, self.unit, self.annotator, 2 * self.first_won, pairs, SIDES)

    def as_votes(self) -> Annotations:
        item, annotator = np.append(self.item, self.right), np.tile(self.annotator, 2)
        won, classes = np.append(self.won, 1 - self.won), pd.Index(["lost", "tied", "won"])
        return Annotations.coded(self, item, annotator, 2 * won, self.items, classes)

    @property
    def unit(self) -> Ints:
        return self.pairs.of_answer

    @property
    def n_units(self) -> int:
        return len(self.pairs.first)

    @cached_property
    def per_unit(self) -> Ints:
        return np.bincount(self.unit, minlength=self.n_units)

    def items_of(self, units: Ints) -> dict[str, Ints]:
        return {"left": self.pairs.first[units], "right": self.pairs.second[units]}

    def unit_ids(self, units: Ints | Bools) -> pd.Index:
        first, second = (self.items[side[units]] for side in self.pairs[:2])
        return pd.Index(list(zip(first, second, strict=True)), dtype=object, tupleize_cols=False)

    def locate_units(self, ids: pd.Index) -> Ints:
        return self.locate_pairs(*(locate([id[k] for id in ids], self.items) for k in (0, 1)))

    def locate_pairs(self, left: Ints, right: Ints) -> Ints:
        """The unit of each two items, whichever way round, or -1."""
        return locate(self._keys(left, right), pd.Index(self._keys(*self.pairs[:2])))

    @cached_property
    def unit_gold(self) -> Floats:
        gold = np.full(self.n_units, np.nan)
        gold[self.pairs.of_listed] = self.gold
        return gold

    @property
    def gold_can_measure(self) -> bool:
        return not self.gold_is_implied

    def with_gold(self, gold: Floats) -> Self:
        return replace(self, gold=gold[self.pairs.of_listed])

    def with_gold_like(self, gold: Floats, other: Self) -> Self:
        return replace(
            self.with_gold(gold), gold_is_implied=self.gold_is_implied or other.gold_is_implied
        )

    def without_gold(self) -> Self:
        return replace(super().without_gold(), gold_is_implied=False).without_idle_pairs()

    def without_idle_pairs(self) -> Self:
        """With only the pairs listed that have a known answer."""
        keep, names = self.is_known[self.pairs.of_listed], ("listed_first", "listed_second", "gold")
        return replace(self, **{name: getattr(self, name)[keep] for name in names})

    def listing(self, left: Ints, right: Ints) -> Self:
        """With these pairs as units that can have a known answer."""
        listed = self._keys(*self.pairs[:2])[self.pairs.of_listed]
        first, second = np.divmod(np.setdiff1d(self._keys(left, right), listed), self.n_items)
        return replace(
            self,
            listed_first=self.listed_first.append(self.items[first]),
            listed_second=self.listed_second.append(self.items[second]),
            gold=np.append(self.gold, np.full(len(first), np.nan)),
        )

    def with_units(self, ids: pd.Index) -> Self:
        left, right = (locate([id[k] for id in ids], self.items) for k in (0, 1))
        return self.listing(*(side[(left >= 0) & (right >= 0)] for side in (left, right)))

    def _gold_of_items(self, rows: Ints) -> Floats:
        return self.gold

    def _keys(self, left: Ints, right: Ints) -> Ints:
        return np.minimum(left, right).astype(np.int64) * self.n_items + np.maximum(left, right)


@dataclass(frozen=True, eq=False, kw_only=True)
class PairFit(BaseFit):
    """A score per item. Its parameters have each annotator's `skill` and `side_bias`."""

    score: Floats
    low: Floats
    high: Floats
    strength: Floats
    """The score in log odds: a gap is the log odds of a typical annotator's choice."""
    variance: Floats
    """The variance of the gap between two items is taken as the sum of theirs."""
    group: Ints
    """Items that a chain of comparisons links, numbered from the largest group as 0."""
    expected: Floats
    """Per answer: a typical annotator's chance of choosing left, by all the other answers."""

    def gap(self, left: Ints, right: Ints) -> tuple[Floats, Floats]:
        """Its mean and variance. The mean is NaN where no comparisons link the two items."""
        gap = self.strength[left] - self.strength[right]
        variance = self.variance[left] + self.variance[right]
        return np.where(self.group[left] == self.group[right], gap, np.nan), variance


def mean_sigmoid(mean: Floats, variance: Floats) -> Floats:
    """The expected sigmoid of a normal variable, by MacKay's (1992) approximation."""
    return np.asarray(special.expit(mean / np.sqrt(1 + np.pi / 8 * variance)))
