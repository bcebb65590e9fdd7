"""How many of a result's labels are right: measured by a random sample, or else a wide range."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import special

from annotrust.analysis.evaluation import Z_90
from annotrust.analysis.open_items import OpenItems, step_of
from annotrust.analysis.proportions import Interval, corrected_share, wilson
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.labelling import Labelling
from annotrust.methods import Method

MIN_SAMPLE = 20
"""A smaller sample gives a wider interval than the model's own range."""
MODEL_REACH = 0.9
"""In log odds, how far a model's estimate lies from the truth on about nine real sets in ten."""
MIN_ALPHA = 0.1
"""With less agreement than this, the labels may be no better than chance."""

Basis = Literal["sample", "model"]


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    """The errors that are left among a result's labels."""

    errors: Interval
    n_items: int
    basis: Basis
    n_sampled: int

    def share(self, errors: float) -> float:
        return 1 - errors / max(self.n_items, 1)

    def as_facts(self) -> dict[str, Any]:
        estimate, high, low = map(self.share, self.errors)
        return {"estimate": estimate, "low": low, "high": high, "basis": self.basis}


def estimate_accuracy(
    result: Labelling, method: Method, rest: OpenItems, alpha: float | None
) -> Accuracy:
    """`result` must have the items with known answers, and `rest` has the sums over all others."""
    n_sampled, n_items = int(result.data.sampled.sum()), int(result.data.is_known.sum()) + rest.size
    basis: Basis = "sample" if n_sampled >= MIN_SAMPLE or not rest.size else "model"
    if not rest.size:
        errors = Interval(0, 0, 0)
    elif basis == "sample":
        data, probabilities = result.data, held_out(result, method)
        errors = measured_errors(
            probabilities.argmax(axis=1) != data.known[data.is_known],
            probabilities.max(axis=1),
            data.sampled[data.is_known],
            open_sizes=rest.sizes,
            open_doubt=rest.doubts.sum(),
        )
    else:
        errors = _presumed_errors(method, rest, result.data.n_classes, alpha)
    return Accuracy(errors=errors, n_items=n_items, basis=basis, n_sampled=n_sampled)


def held_out(result: Labelling, method: Method) -> Floats:
    """What the model says of each item with a known answer, without that answer."""
    if result.fit.held_out is not None:
        return result.fit.held_out
    data = result.data  # Some stored results lack it. Their parameters did learn from the gold.
    blind = data.with_gold_of(np.zeros(data.n_items, dtype=bool))
    return method.predict(blind, result.fit.parameters).posterior[data.is_known]


def measured_errors(
    wrong: Bools, confidence: Floats, sampled: Bools, *, open_sizes: Ints, open_doubt: float
) -> Interval:
    """The errors that the sample shows the model to make, less those that people put right.

    The first three arrays are about the items with known answers, judged without those answers.
    `open_sizes` counts the other items by `step_of` their confidence, and `open_doubt` is the
    number of errors that the model expects among them. There must be at least one such item.
    """
    # Below the least confident open item every answer is known, so those say nothing of the rest.
    alike = step_of(confidence) >= np.flatnonzero(open_sizes)[0]
    n_open = int(open_sizes.sum())
    sampled, population = sampled & alike, n_open + int(alike.sum())
    doubt = (open_doubt + np.sum(1 - confidence[alike])) / population
    found = wrong[sampled].astype(float)
    share, size = corrected_share(found, 1 - confidence[sampled], doubt, population)
    # Errors are few and whole, so the interval is widened by half of one (a continuity correction).
    half = 0.5 / max(size, 1)
    ends = wilson(max(share - half, 0), size).low, wilson(min(share + half, 1), size).high
    left, low, high = np.multiply([share, *ends], population) - wrong[alike].sum()
    # A lucky sample may show fewer errors than were put right. No fewer than none can be left, so
    # the estimate is the median of the part of its distribution that lies above zero.
    if (spread := (high - left) / Z_90) > 0:
        above = special.log_ndtr(left / spread)
        left, high = left - spread * special.ndtri_exp(above + np.log([0.5, 0.05]))
    return Interval(*np.clip([left, low, high], 0, n_open).tolist())


def _presumed_errors(
    method: Method, rest: OpenItems, n_classes: int, alpha: float | None
) -> Interval:
    """The model's own count, in a range that allows for errors which the annotators share."""
    by_model, by_votes = 1 - rest.doubts.sum() / rest.size, rest.by_votes / rest.size
    right = by_model if method.calibrated else (by_model + by_votes) / 2
    right, low, high = model_range(right, rest.size)
    low = min(low, by_votes, 1 / n_classes if alpha is None or alpha < MIN_ALPHA else 1)
    return Interval(*(float(rest.size * (1 - share)) for share in (right, high, low)))


def model_range(right: float, n_items: int) -> Interval:
    """Where the share of right labels may lie, given a model's own estimate of it."""
    right = float(np.clip(right, 1e-6, 1 - 1e-6))
    # Few items add their own luck. This is the variance of log odds, with halves added.
    luck = Z_90**2 * (1 / (right * n_items + 0.5) + 1 / ((1 - right) * n_items + 0.5))
    reach = np.sqrt(MODEL_REACH**2 + luck)
    low, high = special.expit(special.logit(right) + np.array([-reach, reach]))
    return Interval(right, float(low), float(high))
