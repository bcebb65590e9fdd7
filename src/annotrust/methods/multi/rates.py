"""How often each annotator ticks a class that applies (a hit), and one that does not."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from annotrust.core.arrays import Bools, Floats, pair_codes, sum_by
from annotrust.core.selections import UNKNOWN, Selections
from annotrust.methods.multi.prior import log_odds_shift
from annotrust.methods.specialists import FEW_PICKS, SELDOM, ignored_classes
from annotrust.stats.camps import carry_over

CROWD_WEIGHT = 20
"""How many cases the crowd's rate counts for, toward an annotator's and toward a class's."""
OWN_WEIGHT = 1000
"""How many cases those two count for, toward the annotator's rate on that class.

With fewer, a rare class's few ticks would explain themselves.
"""
FEW_ANNOTATORS = 100
"""Who saw which item is then a dense table, which is smaller than the posterior and quicker."""


class Rates(NamedTuple):
    """The rates of hits and of false alarms, each as (n_annotators, n_classes)."""

    hit: Floats
    false_alarm: Floats


class Ticks:
    """The answers as sparse matrices, so that no step makes a table of answers by classes."""

    def __init__(self, data: Selections, voice: Floats, ignores: Bools | None = None) -> None:
        row, self.label = data.picks
        self.item, self.annotator, self.data = data.item[row], data.annotator[row], data
        self.seen = data.seen_by(voice)
        if data.n_annotators <= min(data.n_classes, FEW_ANNOTATORS):
            self.seen = self.seen.toarray()
        self.looks = None if ignores is None or not ignores.any() else ~ignores
        """Per annotator and class, unless everyone looks for every class."""
        self.voice = voice[row]
        if self.looks is not None:  # A tick from outside one's classes counts where nobody looks.
            is_unwatched = self.n_looking[self.item, self.label] == 0
            self.voice *= self.looks[self.annotator, self.label] | is_unwatched

    @cached_property
    def n_looking(self) -> Floats:
        """Per item and class, or in one column for all classes."""
        everyone = np.ones((self.data.n_annotators, 1))
        return np.asarray(self.seen @ self._where_looking(everyone)).round(12)

    @cached_property
    def plausible_cases(self) -> tuple[Floats, Floats]:
        """Per class: the fewest and the most of the answered items that it may apply to.

        Two answers cannot tell a rare class from a common one that is mostly missed, and EM would
        drift to either end. The limits are half of the vote's, and what twice the answers find.
        """
        shares, is_answered = self.vote_shares(), self.n_looking > 0
        shares = np.where(self.data.gold == UNKNOWN, shares, self.data.gold)
        voted, found = ((shares > least).sum(axis=0, where=is_answered) for least in (0.5, 0))
        return voted / 2, found * (2 - found / is_answered.sum(axis=0).clip(1))

    def vote_shares(self) -> Floats:
        """Per item and class."""
        ticked = self._add(self.item, 1.0, self.data.gold.shape)
        return np.asarray((ticked / self.n_looking.clip(1e-9)).round(11).clip(max=1))

    def start(self, false_share: float) -> Floats:
        """The shares of the votes, but for one tick against one silence.

        Those cannot show who is right. So as many of them are false as make up a `false_share` of
        their annotator's ticks, and all are if colleagues share fewer than they would by chance.
        """
        shares, (item, label) = self.vote_shares(), (self.item, self.label)
        is_checked = np.broadcast_to(self.n_looking, shares.shape)[item, label] > 1
        is_tied = self.is_tied[item, label]
        n_ticks, n_tied, n_by_chance = (
            np.bincount(self.annotator, own)[self.annotator][is_tied]
            for own in (is_checked, is_tied, shares.mean(axis=0)[label] * is_checked)
        )
        true = (1 - false_share * n_ticks / n_tied).clip(0)
        shares[item[is_tied], label[is_tied]] = true * (n_ticks - n_tied > n_by_chance - FEW_PICKS)
        return shares

    @cached_property
    def is_tied(self) -> Bools:
        """Per item and class: whether one tick stands against one silence."""
        return np.asarray((self.vote_shares() == 0.5) & (self.n_looking == 2))

    @property
    def is_undecidable(self) -> Bools:
        """The ties in classes without gold, on which two annotators did nearly all the work."""
        work = np.sort(self._where_looking(self.data.n_readings[:, None] * 1.0), axis=0)
        is_pair = work[:-2].sum(axis=0) <= SELDOM * work.sum(axis=0)
        return np.asarray(self.is_tied & is_pair & (self.data.gold == UNKNOWN).all(axis=0))

    def batch_shift(self, posterior: Floats, share: Floats) -> Floats:
        """Per item and class: the log odds by which its annotators' other items differ from all.

        Without it, a team whose batch has few classes seems to miss them.
        """
        n_seen, excess = self.seen.sum(axis=0), posterior - share
        weight = self._where_looking(1 / (n_seen[:, None] + CROWD_WEIGHT))
        level = self.seen @ (weight * (self.seen.T @ excess))
        level -= (self.seen @ weight) * excess
        level /= self.n_looking.clip(1)
        level *= carry_over(level, excess)
        return log_odds_shift(level, share)

    def counts(self, posterior: Floats) -> tuple[Floats, Floats]:
        """Per annotator and class: how many such cases they ticked, and how many they saw."""
        seen = self.seen.T @ posterior
        ticked = self._add(self.annotator, posterior[self.item, self.label], seen.shape)
        return self._where_looking(ticked), self._where_looking(seen)

    def log_ratio(self, rates: Rates) -> Floats:
        """Per item and class: what the answers add to the log odds that it applies."""
        silent = self._where_looking(np.log1p(-rates.hit) - np.log1p(-rates.false_alarm))
        ticked = (np.log(rates.hit / rates.false_alarm) - silent)[self.annotator, self.label]
        ratio = np.asarray(self.seen @ silent)
        np.add.at(ratio, (self.item, self.label), ticked * self.voice)
        return ratio

    def _where_looking(self, table: Floats) -> Floats:
        return table if self.looks is None else table * self.looks

    def _add(self, owner: np.ndarray, values: Floats | float, shape: tuple[int, int]) -> Floats:
        cell = owner.astype(np.int64) * shape[1] + self.label
        return sum_by(cell, values * self.voice, shape[0] * shape[1]).reshape(shape)


def ignored_ticks(data: Selections) -> Bools:
    """(annotator, class). Ticks that someone puts on nearly every item are no speciality."""
    row, label = data.picks
    who, item = data.annotator[row], data.item[row]
    habit, known = pair_codes(who, label), data.gold[item, label]
    is_stock = np.bincount(habit)[habit] > (1 - SELDOM) * (data.n_readings[who] + 1)
    is_chosen = sum_by(label, 0.5 - is_stock, data.n_classes) > 0
    return ignored_classes(data, pair_codes(item, label), known == 1, known == 0) & is_chosen


def pooled_rate(
    ticked: Floats, seen: Floats, usual: float, most: Floats | float = 1
) -> tuple[Floats, Floats]:
    """Each annotator's rate per class, drawn to their own and the class's; and the class's.

    The crowd's starts at `usual`, which keeps hits above false alarms when little can be checked.
    A class's starts at the crowd's, but at `most`.
    """
    crowd = float((ticked.sum() + CROWD_WEIGHT * usual) / (seen.sum() + CROWD_WEIGHT))
    start = np.minimum(crowd, most)
    of_class = (ticked.sum(axis=0) + CROWD_WEIGHT * start) / (seen.sum(axis=0) + CROWD_WEIGHT)
    # An annotator is compared with what is usual for their own classes, or those would count twice.
    n_seen = seen.sum(axis=1) + CROWD_WEIGHT
    own, due = ((x + CROWD_WEIGHT * crowd) / n_seen for x in (ticked.sum(axis=1), seen @ of_class))
    log_odds = (special.logit(own) - special.logit(due))[:, None] + special.logit(of_class)
    return (ticked + OWN_WEIGHT * special.expit(log_odds)) / (seen + OWN_WEIGHT), of_class
