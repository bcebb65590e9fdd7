"""The posterior that answers are checked against.

It is the method's own, with two exceptions. Vote shares and other scores are no probabilities, so
the default method stands in for them, without the items' content. And that method hedges its
probabilities, which suits the labels but draws every annotator toward chance.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotrust.analysis.known import made_final
from annotrust.core import progress
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints, row_blocks
from annotrust.core.fit import Fit, Parameters
from annotrust.core.labelling import Labelling
from annotrust.engine.shards import LocalShards, Shape, Shard, Shards, Sums
from annotrust.methods.auto import Auto
from annotrust.methods.frames.base import Context, Method


@dataclass(frozen=True, eq=False)
class Audited:
    """The probabilities of some items. With many classes there is no room to keep them twice."""

    posterior: Floats
    is_hedged: bool

    @classmethod
    def of(cls, result: Labelling, method: Method) -> "Audited":
        """For annotations on this machine."""
        if method.probabilistic:
            return cls(result.fit.posterior, method.calibrated)
        data = result.data
        shape = Shape(data.n_items, data.n_annotators, data.n_classes, len(data))
        prepare_posterior(shards := LocalShards(data, Auto().statistics(shape)), method)
        return cls(made_final(data, Fit(posterior=shards.posterior)).posterior, is_hedged=True)

    @classmethod
    def in_shard(cls, shard: Shard) -> "Audited":
        return cls(shard.posterior, "hedged" in shard.state)

    def shards(self, data: Annotations, statistics: int) -> LocalShards:
        shards = LocalShards(data, statistics, self.posterior)
        if self.is_hedged:
            shards.sweep(_mark_as_hedged)
        return shards

    def rows(self, items: Ints | slice = slice(None)) -> Floats:
        if not self.is_hedged:
            return self.posterior[items]
        sharp = _sharpened(self.posterior[items])
        sharp /= _totals(sharp)[:, None]
        return sharp

    def __getitem__(self, cells: tuple[Ints, Ints | int]) -> Floats:
        """The probability of one class for each of the items."""
        values = self.posterior[cells].astype(float)
        return _sharpened(values) / self._sharp_totals[cells[0]] if self.is_hedged else values

    @cached_property
    def _sharp_totals(self) -> Floats:
        blocks = row_blocks(*self.posterior.shape)
        return np.concatenate([_totals(_sharpened(self.posterior[rows])) for rows in blocks])


def prepare_posterior(shards: Shards, method: Method) -> None:
    """Make the shards ready for `Audited.in_shard`. Rulings are the caller's to put back."""
    with progress.stage("Auditing annotators"):
        if not method.probabilistic:
            method = Auto()
            shards.sweep(_score, method.learn(shards, Context()).parameters)
        if method.calibrated:
            shards.sweep(_mark_as_hedged)


def _score(shard: Shard, parameters: Parameters) -> Sums:
    Auto().score(shard, parameters)
    return ()


def _mark_as_hedged(shard: Shard) -> Sums:
    shard.state["hedged"] = np.ones((), dtype=bool)
    return ()


def _sharpened(probabilities: Floats) -> Floats:
    """To the power of 1.5.

    At 1, annotators who share no mistakes are underrated. At 2, real ones are overrated.
    """
    root = np.sqrt(probabilities)
    return np.asarray(np.multiply(root, probabilities, out=root))


def _totals(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ik->i", rows))
