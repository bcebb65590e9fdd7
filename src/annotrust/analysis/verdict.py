"""Whether the final answers are good enough to ship, and what would decide the question."""

from typing import Any

import numpy as np

from annotrust.analysis.quality import Quality
from annotrust.analysis.totals import OpenUnits, Totals
from annotrust.core.errors import plural
from annotrust.core.responses import Responses
from annotrust.stats.intervals import Interval

MET, NOT_MET, UNDECIDED = "met", "not met", "cannot tell yet"
FIRST_SAMPLE = 100


def verdict(target: float, quality: Quality, totals: Totals, data: Responses) -> dict[str, Any]:
    """Only a random sample can show that `target` is met, or that it is not."""
    allowed = quality.figure.mean_loss(target) * quality.cases * (1 + 1e-9)
    loss, rest, unit = quality.loss, totals.open, data.UNIT

    def reviewing(count: int) -> str:
        doubtful = plural(count, f"doubtful {unit}")
        return f"rule on about {doubtful} (annotrust review --doubtful {count})"

    to_sample = to_review = 0
    if quality.basis == "model":
        outcome, to_sample = UNDECIDED, min(FIRST_SAMPLE, rest.count)
        advice = (
            f"Without a random sample nothing is measured. Rule on {plural(to_sample, unit)} "
            f"drawn at random (annotrust review --sample {to_sample})."
        )
    elif loss.high <= allowed:
        side = "above" if quality.figure.is_share else "below"
        outcome, advice = MET, f"The whole 90% interval is at or {side} the target."
    elif loss.low > allowed:
        outcome, to_review = NOT_MET, _to_review(rest, loss.estimate, allowed)
        advice = f"To reach it, {reviewing(to_review)}."
    else:
        outcome, to_sample = UNDECIDED, _to_sample(loss, totals, allowed)
        to_review = _to_review(rest, loss.high, allowed)
        advice = (
            f"To tell, rule on about {plural(to_sample, f'more random {unit}')} (annotrust review "
            f"--sample {to_sample}). To make sure of it, {reviewing(to_review)}."
        )
    if skipped := data.rulings.n_skipped:
        advice += f" The interval allows for {plural(skipped, f'sampled {unit}')} without a ruling."
    counts = {"to_sample": to_sample, "to_review": to_review}
    return {"target": target, "outcome": outcome, **counts, "advice": advice}


def _to_review(rest: OpenUnits, loss: float, allowed: float) -> int:
    """How many of the least sure units must be put right to leave only the `allowed` loss."""
    # Loss that the model did not expect may be anywhere.
    expected = rest.losses * min(loss / max(rest.losses.sum(), 1e-300), 1)
    by_step = expected + (loss - expected.sum()) * rest.counts / rest.count
    filled = rest.counts > 0
    found, checked = (np.cumsum([0, *part[filled]]) for part in (by_step, rest.counts))
    return int(np.ceil(np.interp(loss - allowed, found, checked)))


def _to_sample(loss: Interval, totals: Totals, allowed: float) -> int:
    """How many more to sample before the interval leaves the target, if they fare as those did."""
    (estimate, low, high), n = loss, totals.counts.n_sampled
    more = np.arange(1, totals.open.count + 1)
    left = 1 - more / len(more)
    # The interval narrows with the square root of the sample, and the sampled units are put right.
    narrowing = np.sqrt(n / (n + more) * left)
    lows, highs = (estimate * left + (end - estimate) * narrowing for end in (low, high))
    return int(more[np.argmax((highs <= allowed) | (lows > allowed))])
