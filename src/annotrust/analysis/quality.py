"""How good a result's final answers are: measured by a random sample, or else presumed."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from annotrust.analysis.measure import Figure, Measure
from annotrust.analysis.totals import OpenUnits, Totals, step_of
from annotrust.core.arrays import Bools, Floats
from annotrust.stats.intervals import Interval, above_zero, corrected_share, corrected_square

FEWEST_ALIKE = 3


@dataclass(frozen=True, kw_only=True)
class Quality:
    """The loss that is left among all units. Those with a known answer count as right."""

    figure: Figure
    loss: Interval
    cases: float
    basis: Literal["sample", "model"]

    @property
    def poorest(self) -> float:
        return float(self.figure.value(self.loss.high / max(self.cases, 1e-9)))

    def as_facts(self) -> dict[str, Any]:
        estimate, *ends = self.figure.value(np.array(self.loss) / max(self.cases, 1e-9))
        low, high = np.sort(ends)
        return {"estimate": estimate, "low": low, "high": high, "basis": self.basis}


def estimate_quality(measure: Measure[Any, Any], totals: Totals) -> Quality:
    """`measure` must have the units with known answers, and `totals` the sums over all."""
    figure, rest, units = measure.figure, totals.open, np.flatnonzero(measure.data.is_known)
    settled = measure.observed(measure.predictions[units], units)[:, 1]
    sampled = measure.data.sampled[units]
    if not rest.count:
        return Quality(figure=figure, loss=Interval(0, 0, 0), cases=settled.sum(), basis="sample")
    if min(sampled.sum(), settled[sampled].sum()) < figure.min_sample:
        loss, cases = measure.presumed_loss(totals), rest.cases + settled.sum()
        return Quality(figure=figure, loss=loss, cases=cases, basis="model")
    losses = (of(measure.held_out, units) for of in (measure.observed, measure.expected))
    loss, cases = measured_loss(next(losses), next(losses), sampled, rest, figure.is_share)
    return Quality(figure=figure, loss=loss, cases=cases + settled.sum(), basis="sample")


def measured_loss(
    observed: Floats, expected: Floats, sampled: Bools, rest: OpenUnits, is_share: bool
) -> tuple[Interval, float]:
    """The loss that the sample shows the model to make, less what people put right; and its cases.

    The first three arrays are about the units with known answers, judged without those answers.
    """
    # Beyond the least sure open unit every answer is known, so those say nothing of the rest.
    alike = step_of(expected[:, 0]) >= np.flatnonzero(rest.counts)[0]
    if np.sum(sampled & alike & (observed[:, 1] > 0)) < FEWEST_ALIKE:
        alike[:] = True
    found, predicted = observed[sampled & alike], expected[sampled & alike]
    population = rest.count + int(alike.sum())
    overall = (expected[alike].sum(axis=0) + np.array([rest.losses.sum(), rest.cases])) / population
    mean = (corrected_share if is_share else corrected_square)(
        found, predicted, overall, population
    )

    mended, known_cases = observed[alike].sum(axis=0)
    cases = known_cases + max(rest.cases + rest.count * np.mean(found - predicted, axis=0)[1], 0)
    # A lucky sample may show less loss than was put right, but no less than none can be left.
    left = above_zero(Interval(*(np.multiply(mean, cases) - mended)))
    most = cases - known_cases if is_share else np.inf
    return Interval(*np.minimum(left, most).tolist()), cases - known_cases
