"""How good a result's final answers are: measured by a random sample, or else presumed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from annotrust.analysis.late_classes import LateClasses
from annotrust.analysis.measure import Figure, Measure
from annotrust.analysis.totals import OpenUnits, Totals, step_of
from annotrust.core.arrays import Floats, Ints
from annotrust.core.batches import TOLERANCE
from annotrust.stats.intervals import Interval, above_zero, corrected_share, corrected_square
from annotrust.stats.powered import design_effect

FEWEST_ALIKE = 3
WORST_SQUARE = 9
"""A score that was too hard to rule on may be off by this many mean squared errors."""


@dataclass(frozen=True, kw_only=True)
class Quality:
    """The loss that is left among all units. Those with a known answer count as right."""

    figure: Figure
    loss: Interval
    cases: float
    basis: Literal["sample", "model"]
    n_unmeasured: int = 0
    """The number of open units that a sample does not cover, if it measures only some."""
    remeasured: Callable[[OpenUnits], tuple[Interval, float]] | None = None
    """`measured_loss` by the same sample, if only these units were left open."""

    @property
    def poorest(self) -> float:
        return float(self.figure.value(self.loss.high / max(self.cases, 1e-9)))

    def as_facts(self) -> dict[str, Any]:
        estimate, *ends = self.figure.value(np.array(self.loss) / max(self.cases, 1e-9))
        low, high = np.sort(ends)
        return {"estimate": estimate, "low": low, "high": high, "basis": self.basis}


class Unseen(NamedTuple):
    """What a sample leaves open, and the poor end of its interval therefore counts as wrong."""

    n_skipped: int = 0
    skipped_share: float = 0
    n_units: float = 0
    """The units that the sample could not have been drawn from, or whose ruling may be stale."""


def estimate_quality(
    measure: Measure[Any, Any], totals: Totals, late: LateClasses | None
) -> Quality:
    """`measure` must have the units with known answers, and `totals` the sums over all."""
    data, figure, rest = measure.data, measure.figure, totals.open
    units, coverage = np.flatnonzero(data.is_known), data.rulings.coverage
    settled = measure.observed(measure.predictions[units], units)[:, 1]
    weights = data.sample_weights[units]
    if not rest.count:
        return Quality(figure=figure, loss=Interval(0, 0, 0), cases=settled.sum(), basis="sample")
    if min(np.count_nonzero(weights), settled[weights > 0].sum()) < figure.min_sample:
        loss, cases = measure.presumed_loss(totals), rest.cases + settled.sum()
        return Quality(figure=figure, loss=loss, cases=cases, basis="model")

    is_partial = coverage.n_unsampled > TOLERANCE * (rest.count + len(units))
    n_outdated = 0 if late is None else late.share * late.stale(data).sum()
    n_unseen = 0 if is_partial else coverage.n_unsampled + n_outdated
    unseen = Unseen(len(coverage.skipped), coverage.skipped_share, n_unseen)
    observed = measure.observed(measure.held_out, units)
    expected = measure.expected(measure.held_out, units)
    cluster = data.sample_clusters[units]
    measured = partial(
        measured_loss,
        observed,
        expected,
        weights,
        is_share=figure.is_share,
        unseen=unseen,
        cluster=cluster,
    )
    loss, cases = measured(rest)
    quality = Quality(figure=figure, loss=loss, cases=cases + settled.sum(), basis="sample")
    if not is_partial:
        return replace(quality, remeasured=measured)
    # The later units may be unlike the sampled ones, so only the model speaks for those.
    presumed = measure.presumed_loss(totals)
    ends = np.minimum(loss.low, presumed.low), np.maximum(loss.high, presumed.high)
    loss = presumed if np.isnan(presumed.estimate) else Interval(loss.estimate, *ends)
    return replace(quality, loss=loss, basis="model", n_unmeasured=coverage.n_unsampled)


def measured_loss(
    observed: Floats,
    expected: Floats,
    weights: Floats,
    rest: OpenUnits,
    is_share: bool,
    unseen: Unseen,
    cluster: Ints,
) -> tuple[Interval, float]:
    """The loss that the sample shows the model to make, less what people put right; and its cases.

    The first three arrays are about the units with known answers, judged without those answers.
    Those that were not drawn at random have no weight.
    """
    # Beyond the least sure open unit every answer is known, so those say nothing of the rest.
    alike, sampled = step_of(expected[:, 0]) >= np.flatnonzero(rest.counts)[0], weights > 0
    if np.sum(sampled & alike & (observed[:, 1] > 0)) < FEWEST_ALIKE:
        alike[:] = True
    found, predicted, weights = (part[sampled & alike] for part in (observed, expected, weights))
    population = rest.count + int(alike.sum())
    overall = (expected[alike].sum(axis=0) + np.array([rest.losses.sum(), rest.cases])) / population
    corrected = corrected_share if is_share else corrected_square
    mean = corrected(found, predicted, weights, overall, population)
    mean = allowing_for_clusters(mean, found, weights, cluster[sampled & alike])

    mended, known_cases = observed[alike].sum(axis=0)
    if not is_share:
        # The sample's mean holds no error beyond its own largest, so none is taken off.
        mended = observed[alike, 0].clip(max=found[:, 0].max()).sum()
    surplus = np.average((found - predicted)[:, 1], weights=weights)
    cases = known_cases + max(rest.cases + rest.count * surplus, 0)
    # A lucky sample may show less loss than was put right, but no less than none can be left.
    left = above_zero(Interval(*(np.multiply(mean, cases) - mended)))
    worst = overall[1] if is_share else WORST_SQUARE * mean.estimate
    if n := unseen.n_skipped * (unseen.skipped_share > 0):
        # The skipped units stand for their share of all, of which the alike ones are a part.
        odds = unseen.skipped_share / (1 - unseen.skipped_share) * sampled.sum() / len(weights)
        found = np.vstack([found, [[worst, overall[1]]] * n])
        predicted = np.vstack([predicted, [overall] * n])
        weights = np.append(weights, np.full(n, odds * weights.sum() / n))
        poorest = corrected(found, predicted, weights, overall, population).high * cases - mended
        left = left._replace(high=max(left.high, poorest))
    left = left._replace(high=left.high + unseen.n_units * worst)
    most = cases - known_cases if is_share else np.inf
    return Interval(*np.minimum(left, most).tolist()), cases - known_cases


def allowing_for_clusters(
    mean: Interval, found: Floats, weights: Floats, cluster: Ints
) -> Interval:
    """Widen the interval of a mean loss, where whole prompts were sampled."""
    return mean.widened(design_effect(found @ [1, -mean.estimate], weights, cluster))
