"""How good a result's final answers are: measured by a random sample, or else presumed."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from annotrust.analysis.measure import Figure, Measure
from annotrust.analysis.totals import OpenUnits, Totals, step_of
from annotrust.core.arrays import Bools, Floats
from annotrust.stats.intervals import Interval, above_zero, corrected_share, corrected_square

FEWEST_ALIKE = 3
WORST_SQUARE = 9
"""In mean squared errors: what a score that was too hard to rule on may be off by."""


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
    observed = measure.observed(measure.held_out, units)
    expected = measure.expected(measure.held_out, units)
    n_skipped = measure.data.rulings.n_skipped
    loss, cases = measured_loss(observed, expected, sampled, rest, figure.is_share, n_skipped)
    return Quality(figure=figure, loss=loss, cases=cases + settled.sum(), basis="sample")


def measured_loss(
    observed: Floats,
    expected: Floats,
    sampled: Bools,
    rest: OpenUnits,
    is_share: bool,
    n_skipped: int = 0,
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
    corrected = corrected_share if is_share else corrected_square
    mean = corrected(found, predicted, overall, population)

    mended, known_cases = observed[alike].sum(axis=0)
    if not is_share:
        # The sample's mean holds no error beyond its own largest, so none is taken off.
        mended = observed[alike, 0].clip(max=found[:, 0].max()).sum()
    cases = known_cases + max(rest.cases + rest.count * np.mean(found - predicted, axis=0)[1], 0)
    # A lucky sample may show less loss than was put right, but no less than none can be left.
    left = above_zero(Interval(*(np.multiply(mean, cases) - mended)))
    if n_skipped:  # They may have been too hard, so at the poor end they are all wrong.
        worst = overall[1] if is_share else WORST_SQUARE * mean.estimate
        found = np.vstack([found, [[worst, overall[1]]] * n_skipped])
        predicted = np.vstack([predicted, [overall] * n_skipped])
        poorest = corrected(found, predicted, overall, population).high * cases - mended
        left = left._replace(high=max(left.high, poorest))
    most = cases - known_cases if is_share else np.inf
    return Interval(*np.minimum(left, most).tolist()), cases - known_cases
