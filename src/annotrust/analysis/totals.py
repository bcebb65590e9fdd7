"""The sums over units that a summary rests on. Those of separate shards add up."""

from typing import Any, NamedTuple, Self

import numpy as np

from annotrust.core.arrays import Floats, Ints
from annotrust.core.responses import Responses

N_STEPS, STEPS_PER_E = 10_000, 200


class Counts(NamedTuple):
    n_items: int
    n_annotations: int
    n_gold: int
    n_rulings: int
    n_sampled: int


class OpenUnits(NamedTuple):
    """The units whose answer is not known."""

    counts: Ints
    """How many there are in each step of expected loss."""
    losses: Floats
    """The loss that the model expects in each step."""
    cases: float

    @property
    def count(self) -> int:  # type: ignore[override]
        return int(self.counts.sum())

    def without_least_sure(self, count: int) -> "OpenUnits":
        counts = (self.counts.cumsum() - count).clip(0, self.counts)
        losses = self.losses * counts / self.counts.clip(1)
        return OpenUnits(counts, losses, self.cases * (1 - count / self.count))


class Totals(NamedTuple):
    counts: Counts
    open: OpenUnits
    own: Any
    """See `Measure.own_totals`."""

    @classmethod
    def of(cls, data: Responses, expected_losses: Floats, own: Any) -> Self:
        known = data.has_gold & ~data.is_ruled, data.is_ruled, data.sampled
        loss, cases = expected_losses[~data.is_known].T
        step = step_of(loss)
        by_step = np.bincount(step, minlength=N_STEPS), np.bincount(step, loss, N_STEPS) * 1.0
        counts = Counts(data.n_items, len(data), *(int(units.sum()) for units in known))
        return cls(counts, OpenUnits(*by_step, float(cases.sum())), own)


def step_of(loss: Floats) -> Ints:
    """Each loss's step, from 0 for the highest.

    Steps are even in the logarithm, to suit any scale.
    """
    step = N_STEPS / 2 - STEPS_PER_E * np.log(np.maximum(loss, 1e-300))
    return step.clip(0, N_STEPS - 1).astype(int)


def add(one: Any, other: Any) -> Any:
    """Two shards' totals."""
    return type(one)(*map(add, one, other)) if isinstance(one, tuple) else one + other
