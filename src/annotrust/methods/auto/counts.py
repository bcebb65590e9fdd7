"""Soft counts of each annotator's answers: the sufficient statistics of EM."""

from typing import Any, NamedTuple

import numpy as np

from annotrust.core.arrays import Floats
from annotrust.engine.shards import Shard, Sums, dense

MAX_OWN_CELLS = 2**23
"""Beyond this many annotators x classes x classes, the crowd shares one table of confusions."""


class SoftCounts(NamedTuple):
    """Sums of the posterior, over the items that can tell how good an annotator is."""

    confusions: Floats  # (annotator, given, true), or (1, given, true) for the whole crowd
    right: Floats  # (annotator, given)
    wrong: Floats  # (annotator, given)
    classes: Floats

    @classmethod
    def of(cls, confusions: Floats, classes: Floats, *answers: Any) -> "SoftCounts":
        """Make the counts from what the shards' `sums_of` add up to."""
        if answers:
            right, wrong = map(dense, answers)
        else:
            right = np.einsum("jkk->jk", confusions).copy()
            wrong = np.maximum(np.einsum("jlk->jl", confusions) - right, 0)
        return cls(confusions, right, wrong, classes)

    def record(self) -> tuple[Floats, Floats]:
        """Per annotator: how many answers were right, and how many were given."""
        right, wrong = (np.einsum("jl->j", x, dtype=float) for x in (self.right, self.wrong))
        return right, right + wrong

    def seen(self) -> Floats:
        """(annotator, true): how many items."""
        return np.asarray(np.einsum("jlk->jk", self.confusions))

    def plus(self, earlier: "SoftCounts") -> "SoftCounts":
        """These counts and those of an earlier fit, whose tables are merged if these are."""
        if len(self.confusions) != len(earlier.confusions):
            earlier = earlier._replace(confusions=earlier.confusions.sum(axis=0)[None])
        return SoftCounts(*map(np.add, self, earlier))


def blank_counts(shard: Shard, own_tables: bool) -> tuple[Floats, Floats]:
    """The confusions and classes that a kernel adds to."""
    k = shard.n_classes
    return np.zeros((shard.n_annotators if own_tables else 1, k, k)), np.zeros(k)


def sums_of(shard: Shard, confusions: Floats, classes: Floats) -> Sums:
    """A shard's counts. A shared table does not tell who was right, so that is added."""
    if len(confusions) == shard.n_annotators:
        return confusions, classes
    counted = shard.state["counted"].astype(shard.posterior.dtype)[item := shard.item]
    counted *= shard.state["vote_weight"] > 0
    right = counted * shard.posterior[item, shard.votes.label]
    return confusions, classes, shard.sum_by_answer(right), shard.sum_by_answer(counted - right)
