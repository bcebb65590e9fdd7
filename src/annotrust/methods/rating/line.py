"""From the crowd's scores to true ones: a line through the items whose score is known.

Agreement alone cannot show that a whole crowd rates too high, or keeps to the middle of the scale.
This is a Bayesian regression in standard units, which starts from the line that changes nothing.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import special

from annotrust.core.arrays import Array, Floats
from annotrust.core.errors import plural
from annotrust.core.ratings import FEW, Ratings
from annotrust.methods.rating.crowd import Normal
from annotrust.methods.rating.units import Units

STRENGTHS: tuple[float, ...] = (30.0, 3.0, 0.3, 1e-3, 1e-6)
"""How many known items the unchanged line may be worth. The last two allow for another unit."""
VARIANCE_ITEMS = 3
"""How many known items the model's own view of its errors is worth."""
FIXED = 1e12
MIN_CORRELATION = 0.1


class Line(NamedTuple):
    change: Floats
    """What it adds to the intercept of 0 and to the slope of 1."""
    covariance: Floats
    """The covariance of `change`."""
    stretch: Floats
    """The factor on the variance of each score."""
    is_bounded: Array
    """Whether the ends of the ratings are those of the true scores too."""

    def arrays(self) -> dict[str, Array]:
        return {f"line.{name}": array for name, array in self._asdict().items()}

    @classmethod
    def from_arrays(cls, saved: Mapping[str, Array]) -> "Line":
        return cls(*(saved[f"line.{name}"] for name in cls._fields))

    def in_units(self, units: Units) -> dict[str, float]:
        """True score = `intercept` + `slope` * the crowd's score."""
        shift, tilt = self.change
        return {"intercept": shift * units.spread - tilt * units.centre, "slope": 1 + tilt}

    def apply(self, scores: Normal) -> Normal:
        x = _design(scores.mean)
        variance = self.stretch * scores.variance + np.einsum("ia,ab,ib->i", x, self.covariance, x)
        return Normal(scores.mean + x @ self.change, variance)


def learn_line(
    data: Ratings, units: Units, scores: Normal, *, may_move: bool
) -> tuple[Line, Floats, tuple[str, ...]]:
    """The line, each gold item's score by a line that did not see its gold, and any warning."""
    used = data.has_gold
    if not used.any():
        return Line(np.zeros(2), np.zeros((2, 2)), np.ones(()), np.array(True)), np.zeros(0), ()
    own, known = Normal(scores.mean[used], scores.variance[used]), data.gold[used]
    # No check can tell so few from corrections, so they hardly move the line.
    strengths, warnings = STRENGTHS[: None if len(known) >= FEW else 1], []
    if _is_unrelated(own.mean, known):
        warnings.append(
            f"The known scores of {plural(len(known), 'item')} do not rise with the ratings, so "
            "they fix only their own items. Check that both use the same scale, the same way round."
        )
    if warnings or not may_move:
        strengths = (FIXED,)
    fits = (_fit(own, units.standard(known), strength) for strength in strengths)
    _, line, held_out = max(fits, key=lambda fit: fit[0])
    is_inside = (known >= units.lowest) & (known <= units.highest)
    line = line._replace(is_bounded=np.asarray(is_inside.all()))
    return line, held_out, tuple(warnings)


def _is_unrelated(scores: Floats, known: Floats) -> bool:
    """A line through such items would flatten all the scores, or turn their order round."""
    x, y = scores - scores.mean(), known - known.mean()
    return len(known) >= FEW and bool(x @ y <= MIN_CORRELATION * np.sqrt((x @ x) * (y @ y)))


def _fit(scores: Normal, known: Floats, strength: float) -> tuple[float, Line, Floats]:
    """The log evidence up to a constant, the line and the held-out scores, under one prior."""
    x, y, weight = _design(scores.mean), known - scores.mean, 1 / scores.variance
    prior = strength * weight.mean()
    precision = x.T @ (x * weight[:, None]) + prior * np.eye(2)
    covariance = np.linalg.inv(precision)
    change = covariance @ (x.T @ (weight * y))
    residual = y - x @ change
    squares = VARIANCE_ITEMS + weight @ residual**2 + prior * change @ change
    count = VARIANCE_ITEMS + len(y)
    evidence = np.log(prior) - np.linalg.slogdet(precision)[1] / 2 - count / 2 * np.log(squares)

    # The errors follow Student's t. This is the normal distribution with the same 90% interval.
    stretch = squares / count * (special.stdtrit(count, 0.95) / special.ndtri(0.95)) ** 2
    leverage = weight * np.einsum("ia,ab,ib->i", x, covariance, x)
    line = Line(change, stretch * covariance, np.asarray(stretch), np.array(True))
    return float(evidence), line, known - residual / np.maximum(1 - leverage, 1e-9)


def _design(scores: Floats) -> Floats:
    return np.column_stack([np.ones_like(scores), scores])
