"""One figure per annotator from two: against the consensus, and against gold.

In log odds, the figure against gold is that against the consensus, plus a shift that all share,
plus a part of each one's own. This is a random-effects model, averaged over the size of those
parts. So gold for some annotators also corrects the others, and widens their intervals.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import special

from annotrust.core.arrays import Floats, Ints
from annotrust.stats.intervals import Z_90, Interval, wilson

SPREADS = 0.25 * 2.0 ** np.arange(5)[:, None]
"""The deviations of the annotators' own parts that are considered. The shift's is twice that."""
VAGUE = 1e4
"""The variance of a figure that rests on nothing."""
SHARED_LUCK = 0.5
"""The correlation of annotators' errors on one unit: a hard sample is hard for all of them."""
ROUNDS = 4
MOST_CASES = 40
"""The consensus is itself estimated, so no record counts as more independent cases than this."""


class LogOdds(NamedTuple):
    mean: Floats
    variance: Floats

    @classmethod
    def of_share(cls, found: Floats, cases: Floats) -> Self:
        variance = np.where(cases >= 0.5, 1 / (found + 0.5) + 1 / (cases - found + 0.5), VAGUE)
        return cls(np.log((found + 0.5) / (cases - found + 0.5)), variance)

    def step_towards(self, found: Floats, cases: Floats) -> "LogOdds":
        """Newton's step from this estimate. Unlike `of_share` it has no bias with few cases."""
        mean = self.mean.clip(-4, 4)
        share = special.expit(mean)
        variance = 1 / (cases * share * (1 - share) + 1 / VAGUE)
        return LogOdds(mean + (found - cases * share) * variance, variance)

    def share(self, z: float = 0) -> Floats:
        """`z` standard errors above the estimate."""
        return np.asarray(special.expit(self.mean + z * np.sqrt(self.variance)))


def blend(by_crowd: LogOdds, by_gold: LogOdds, overlap: float) -> LogOdds:
    """`overlap` is how many annotators answered a unit with gold, on average."""
    gap, prior = by_gold.mean - by_crowd.mean, by_crowd.variance + SPREADS**2
    weight = 1 / (prior + by_gold.variance)
    shift_variance = 1 / (weight.sum(axis=1, keepdims=True) + 1 / (2 * SPREADS) ** 2)
    shift = shift_variance * (weight @ gap)[:, None]
    misfit = (weight * gap * (gap - shift) - np.log(weight)).sum(axis=1, keepdims=True)
    belief = special.softmax((np.log(shift_variance / SPREADS**2) - misfit) / 2)

    trust = prior * weight
    means = by_crowd.mean + shift + trust * (gap - shift)
    variances = (1 - trust) * prior + (1 - trust) ** 2 * shift_variance
    mean = (belief * means).sum(axis=0)
    luck = SHARED_LUCK * (overlap - 1) / np.sum(1 / by_gold.variance + 1 / VAGUE)
    return LogOdds(mean, (belief * (variances + (means - mean) ** 2)).sum(axis=0) + min(luck, 1))


def rate(
    who: Ints,
    n: int,
    by_crowd: tuple[Floats, Floats],
    by_gold: tuple[Floats, Floats],
    overlap: float,
) -> Interval:
    """A share for each of `n` annotators, from what each answer found and among how many cases."""
    found, cases = (np.bincount(who, part, n) * 1.0 for part in by_crowd)
    if by_gold[1].any():
        crowd, gold = (
            LogOdds.of_share(*_independent(who, n, *by_crowd)),
            _independent(who, n, *by_gold),
        )
        blended = blend(crowd, LogOdds.of_share(*gold), overlap)
        for _ in range(ROUNDS):
            blended = blend(crowd, blended.step_towards(*gold), overlap)
        found, cases = found + gold[0], cases + gold[1]
        estimate, low, high = map(blended.share, (0, -Z_90, Z_90))
        interval = Interval(estimate, low * (found >= 1), np.maximum(high, cases - found < 1))
    else:
        share = (found / np.maximum(cases, 1e-9)).clip(0, 1)
        interval = wilson(share, cases * MOST_CASES / (cases + MOST_CASES))
    return Interval(*np.where(cases >= 0.5, interval, np.array([[np.nan], [0], [1]])))


def _independent(who: Ints, n: int, found: Floats, cases: Floats) -> tuple[Floats, Floats]:
    """The sums per annotator, scaled down as far as the cases of one answer go together."""
    totals = np.array([np.bincount(who, part, n) for part in (found, cases)])
    share = (totals[0] / np.maximum(totals[1], 1e-9)).clip(0, 1)[who]
    dispersion = (np.sum((found - share * cases) ** 2) + 1) / (share * (1 - share) @ cases + 1)
    found, cases = totals / max(dispersion, 1)
    return np.minimum(found, cases), cases
