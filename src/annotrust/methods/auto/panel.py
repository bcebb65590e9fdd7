"""`Panel`: everything that `auto` knows about the annotators, in the form that its kernels read."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats
from annotrust.methods.auto import rules
from annotrust.methods.auto.tallies import Pool, Tallies


class Panel(NamedTuple):
    tallies: Tallies
    pool: Pool
    right: Floats  # (annotator,)
    total: Floats  # (annotator,)
    seen: Floats  # (annotator, true), when annotators have tables of their own
    own_tables: bool
    rule_precision: Floats  # (annotator,); 0 for anyone who is not a rule
    hedge: float
    """The share of each vote's evidence that comes from a plain weighted vote."""

    @classmethod
    def of(
        cls, tallies: Tallies, pool: Pool, own_tables: bool, presumed: Floats, hedge: float
    ) -> Panel:
        """`presumed` is each rule's precision before its record is seen."""
        right, total = tallies.record()
        precision = rules.precision(presumed, right, total)
        seen = tallies.confusions.sum(axis=1)
        return cls(tallies, pool, right, total, seen, own_tables, precision, float(hedge))

    def accuracies(self) -> Floats:
        """(annotator, true): the chance of a right answer on a new item of no special subject."""
        (lent_right, lent_wrong), m = self.pool.skill, self.pool.row_weight
        odds = (self.right + lent_right) / (self.total - self.right + lent_wrong)
        accuracy = 1 - 1 / (1 + np.outer(odds, self.pool.class_odds))
        if self.own_tables:
            accuracy = (self.tallies.right + m * accuracy) / (self.seen + m)
        return np.where(self.rule_precision[:, None] > 0, self.rule_precision[:, None], accuracy)
