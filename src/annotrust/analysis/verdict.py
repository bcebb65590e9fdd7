"""Whether the final answers are good enough to ship, and what would decide the question."""

from typing import Any

import numpy as np
from scipy import special

from annotrust.analysis.quality import Quality
from annotrust.analysis.totals import Totals
from annotrust.core.errors import plural
from annotrust.core.responses import Responses
from annotrust.stats.intervals import Z_90, Interval

MET, NOT_MET, UNDECIDED = "met", "not met", "cannot tell yet"
FIRST_SAMPLE = 100
SUFFICES = 0.9
"""The chance that an advised sample decides the question."""
TRIES, FEWEST_LEFT = 100, 5
"""Sizes of a review are tried for as long as this many sampled units are like those left."""
ROOM = 0.95
"""An advised review aims at this share of the allowed loss, since rulings can move the fit."""
HERE = "."
"""The results folder in a command, since a result does not know where it will be written."""


def review_command(*, sample: int = 0, doubtful: int = 0) -> str:
    return f"annotrust review {HERE} --sample {sample} --doubtful {doubtful}"


def first_sample(quality: Quality, totals: Totals, data: Responses) -> int:
    """How many to draw where no sample measures all the units."""
    can_be_told_apart = quality.n_unmeasured and data.rulings.coverage.edges is not None
    return min(FIRST_SAMPLE, quality.n_unmeasured if can_be_told_apart else totals.open.count)


def measuring_advice(quality: Quality, totals: Totals, data: Responses) -> str:
    why, count = "Without a random sample nothing is measured.", first_sample(quality, totals, data)
    if data.sampled.any():
        why = "The random sample so far is too small to measure anything."
    if quality.n_unmeasured:
        why = f"The sample does not cover {plural(quality.n_unmeasured, data.UNIT)}."
    command = review_command(sample=count)
    return f"{why} Rule on {plural(count, data.UNIT)} drawn at random ({command})."


def verdict(target: float, quality: Quality, totals: Totals, data: Responses) -> dict[str, Any]:
    """Only a random sample can show that `target` is met, or that it is not."""
    allowed = quality.figure.mean_loss(target) * quality.cases * (1 + 1e-9)
    loss, unit = quality.loss, data.UNIT

    def reviewing(count: int) -> str:
        doubtful = plural(count, f"doubtful {unit}")
        return f"rule on about {doubtful} ({review_command(doubtful=count)})"

    to_sample = to_review = 0
    if quality.basis == "model":
        outcome, to_sample = UNDECIDED, first_sample(quality, totals, data)
        advice = measuring_advice(quality, totals, data)
    elif loss.high <= allowed:
        side = "below" if quality.figure.is_error else "above"
        outcome, advice = MET, f"The whole 90% interval is at or {side} the target."
    elif loss.low > allowed:
        outcome, to_review = NOT_MET, _to_review(quality, totals, allowed)
        advice = f"To reach it, {reviewing(to_review)}."
    else:
        outcome, to_sample = UNDECIDED, _to_sample(loss, totals, allowed)
        to_review = _to_review(quality, totals, allowed)
        advice = (
            f"To tell, rule on about {plural(to_sample, f'more random {unit}')} "
            f"({review_command(sample=to_sample)}). To make sure of it, {reviewing(to_review)}."
        )
    if skipped := len(data.rulings.coverage.skipped):
        advice += f" The interval allows for {plural(skipped, f'sampled {unit}')} without a ruling."
    counts = {"to_sample": to_sample, "to_review": to_review}
    return {"target": target, "outcome": outcome, **counts, "advice": advice}


def _to_review(quality: Quality, totals: Totals, allowed: float) -> int:
    """How many of the least sure units must be put right for the sample to show `allowed` loss.

    The sample has its share of the surer units already, so the next interval can be foreseen.
    """
    rest, remeasured = totals.open, quality.remeasured
    ends = np.append(0, rest.counts.cumsum())
    for count in np.unique(np.geomspace(1, rest.count, TRIES).astype(int)).tolist():
        if not remeasured or 1 - count / rest.count < FEWEST_LEFT / totals.counts.n_sampled:
            break
        # Among units that are equally sure, mending some leaves the interval as wide as it was.
        whole = ends[np.searchsorted(ends, count, side="right") - 1]
        before, after = (remeasured(rest.without_least_sure(n))[0] for n in (whole, count))
        if before.high - (before.estimate - after.estimate) <= ROOM * allowed:
            return int(count)
    return rest.count


def _to_sample(loss: Interval, totals: Totals, allowed: float) -> int:
    """How many more to sample before the interval is likely to have left the target."""
    (estimate, low, high), n = loss, totals.counts.n_sampled
    # Units with known answers are drawn as well, and come with their ruling.
    more = np.arange(1, totals.open.count + 1)
    left = 1 - more / len(more)
    # The interval narrows with the square root of the sample, and the sampled units are put right.
    narrowing = np.sqrt(n / (n + more) * left)
    highest, lowest = (
        allowed + (estimate - low) * narrowing,
        allowed - (high - estimate) * narrowing,
    )
    # The estimate moves as well, and the question stays open if it ends up between those two.
    moves = (high - low) / (2 * Z_90) * np.sqrt(more / (n + more)) * left + 1e-300
    stays_open = np.subtract(*special.ndtr(([highest, lowest] - estimate * left) / moves))
    return int(more[np.argmax((stays_open <= 1 - SUFFICES) | (left == 0))])
