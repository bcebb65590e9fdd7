"""Intervals for shares and means: from a random sample, or around a model's own estimate."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from annotrust.core.arrays import Floats
from annotrust.stats.powered import Regression, Sample

Z_90 = 1.645
Z = 1.96
"""One in forty."""
Z_STRICT = 3.09
"""One in a thousand, for lines that blameless annotators stand right on."""
UNSEEN_MISSES = 1.0
"""A small sample may show no unit on which the prediction fails, so one is counted in advance."""


class Interval(NamedTuple):
    estimate: Any
    low: Any
    high: Any

    @classmethod
    def around(cls, estimate: Any, error: Any) -> "Interval":
        return cls(estimate, estimate - Z_90 * error, estimate + Z_90 * error)

    def widened(self, times: float) -> "Interval":
        """The interval for a variance that is so many times as large."""
        low, high = (end + (end - self.estimate) * (times**0.5 - 1) for end in self[1:])
        return Interval(self.estimate, low, high)


def wilson(share: Any, size: Any) -> Interval:
    """Wilson's 90% interval around shares that were found among `size` independent cases."""
    weight = Z_90**2 / np.maximum(size, 1e-100)
    centre = (share + weight / 2) / (1 + weight)
    reach = np.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    low, high = np.where(share > 0, centre - reach, 0), np.where(share < 1, centre + reach, 1)
    return Interval(share, low.clip(0)[()], high.clip(max=1)[()])


def effective_size(weights: Floats) -> float:
    """Kish's size of a plain sample that is as precise as one with these weights."""
    return float(weights.sum() ** 2 / (weights @ weights))


def corrected_mean(
    found: Floats, predicted: Floats, weights: Floats, mean_predicted: float, population: int
) -> tuple[float, float]:
    """A mean by prediction-powered inference, and the size of a plain sample that is as precise.

    The arrays are about the sampled units, and `mean_predicted` is over all units.
    """
    n = len(found)
    if n in (0, population):
        return (float(found.mean()), np.inf) if n else (mean_predicted, 0.0)
    w = weights / weights.mean()
    line = Regression.of(Sample(found, predicted, w, np.zeros(n, int), np.arange(n)), 1)
    y = found - line.found
    # A miss that the sample lacks would be likeliest where each unit stands for most.
    plain, unseen = w @ y**2 + UNSEEN_MISSES * np.mean(w**2), UNSEEN_MISSES * np.mean(w**3)
    # The slope was fitted to these same units, which costs a degree of freedom.
    residual = w**2 @ line.residuals**2 * (n - 1) / max(n - 2, 1)
    gain = plain / (min(residual, w**2 @ y**2) + unseen)
    (mean,) = line.means(mean_predicted)
    return float(mean), float(n * gain * (population - 1) / (population - effective_size(w)))


def corrected_share(
    found: Floats, predicted: Floats, weights: Floats, overall: Floats, population: int
) -> Interval:
    """The share of errors among all cases, where a row has a unit's errors and its cases.

    The arguments are as for `corrected_mean`. This is the ratio estimator, linearised.
    """
    w = weights / weights.mean()
    errors, cases = w @ found
    plain = min(errors / cases, 1)  # A text can have more errors than words.
    excess, predicted, overall = (part @ [1, -plain] for part in (found, predicted, overall))
    mean, size = corrected_mean(excess, predicted, w, float(overall), population)
    share = float(np.clip(plain + mean * len(found) / cases, 0, 1))
    # A unit is worth as many independent cases as would vary as little, and at most its own.
    spread = plain * (1 - plain) * cases**2 / len(found)
    size *= min((spread + UNSEEN_MISSES) / (w @ excess**2 + UNSEEN_MISSES), cases / len(found))
    # Errors are few and whole, so the interval is widened by half of one (a continuity correction).
    half = 0.5 / max(size, 1)
    low, high = wilson(max(share - half, 0), size).low, wilson(min(share + half, 1), size).high
    return Interval(share, low, high)


def corrected_square(
    found: Floats, predicted: Floats, weights: Floats, overall: Floats, population: int
) -> Interval:
    """`corrected_share` for squared errors, of which each unit has one."""
    scale = max(np.average(found[:, 0], weights=weights), overall[0], 1e-300)
    squares, expected = found[:, 0] / scale, predicted[:, 0] / max(overall[0], 1e-300)
    mean, size = corrected_mean(squares, expected, weights, 1, population)
    plain = np.average(squares, weights=weights)
    mean, variance = max(mean, plain / 2), float(np.cov(squares, aweights=weights))
    # A mean of squares is close to a chi-squared variable, with fewer degrees of freedom the
    # heavier the tails of the errors are.
    freedom = size * min((2 * plain**2 + 1 / size) / (variance + 1 / size), 1)
    low, high = freedom / special.chdtri(freedom, [0.05, 0.95])
    return Interval(scale * mean, scale * mean * low, scale * (mean + 0.5 / size) * high)


def above_zero(interval: Interval) -> Interval:
    """The median and the top of the part of an interval that is not negative."""
    estimate, low, high = interval
    if (spread := (high - estimate) / Z_90) > 0:
        above = special.log_ndtr(estimate / spread)
        estimate, high = estimate - spread * special.ndtri_exp(above + np.log([0.5, 0.05]))
    return Interval(*np.maximum([estimate, low, high], 0).tolist())
