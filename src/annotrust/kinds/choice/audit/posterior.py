"""The posterior that answers are checked against.

It is the method's own, with two exceptions. Vote shares and other scores are no probabilities, so
the default method stands in for them, without the items' content. And that method tempers its
probabilities, which suits the labels but draws every annotator toward chance.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotrust.core import progress
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints, row_blocks
from annotrust.core.fit import Fit, Parameters
from annotrust.engine.shards import LocalShards, Shape, Shard, Shards, Sums
from annotrust.kinds.choice.measure import ChoiceMeasure
from annotrust.methods.auto import Auto
from annotrust.methods.frames.base import Context, Method


@dataclass(frozen=True, eq=False)
class Audited:
    """The probabilities of some items. With many classes there is no room to keep them twice."""

    posterior: Floats
    is_tempered: bool

    @classmethod
    def of(cls, measure: ChoiceMeasure) -> "Audited":
        """For annotations on this machine."""
        if (method := measure.method).probabilistic:
            return cls(measure.fit.posterior, method.calibrated)
        data = measure.data
        shape = Shape.of(data)
        prepare_posterior(shards := LocalShards(data, Auto().statistics(shape)), method)
        return cls(Fit(posterior=shards.posterior).made_final(data).posterior, is_tempered=True)

    @classmethod
    def in_shard(cls, shard: Shard) -> "Audited":
        return cls(shard.posterior, "tempered" in shard.state)

    def shards(self, data: Annotations, statistics: int) -> LocalShards:
        shards = LocalShards(data, statistics, self.posterior)
        if self.is_tempered:
            shards.sweep(_mark_as_tempered)
        return shards

    def rows(self, items: Ints | slice = slice(None)) -> Floats:
        if not self.is_tempered:
            return self.posterior[items]
        sharp = _sharpened(self.posterior[items])
        sharp /= _totals(sharp)[:, None]
        return sharp

    def __getitem__(self, cells: tuple[Ints, Ints | int]) -> Floats:
        """The probability of one class for each of the items."""
        values = self.posterior[cells].astype(float)
        return _sharpened(values) / self._sharp_totals[cells[0]] if self.is_tempered else values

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
            shards.sweep(_mark_as_tempered)


def _score(shard: Shard, parameters: Parameters) -> Sums:
    Auto().score(shard, parameters)
    return ()


def _mark_as_tempered(shard: Shard) -> Sums:
    shard.state["tempered"] = np.ones((), dtype=bool)
    return ()


def _sharpened(probabilities: Floats) -> Floats:
    """To the power of 1.5.

    At 1, annotators who share no mistakes are underrated. At 2, real ones are overrated.
    """
    root = np.sqrt(probabilities)
    return np.asarray(np.multiply(root, probabilities, out=root))


def _totals(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ik->i", rows))
