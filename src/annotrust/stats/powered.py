"""Prediction-powered means of several groups, from one random sample (Angelopoulos et al. 2023).

A group's mean is that of its sampled units, moved by as much as their predictions fall short of
those of the whole group. The predictions only need to be correlated with the truth.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from annotrust.core.arrays import Bools, Floats, Ints

MAX_SLOPE = 1.5
BORROWED = 4
"""The degrees of freedom that the scatter in all the groups lends to that in each."""


class Sample(NamedTuple):
    """A row per sampled unit."""

    found: Floats
    predicted: Floats
    weights: Floats
    group: Ints
    cluster: Ints
    """Units that were drawn together, such as the replies to one prompt, share a number."""

    def take(self, rows: Bools) -> "Sample":
        return Sample._make(part[rows] for part in self)

    def shares(self, n_groups: int) -> Floats:
        """Each one's part of the weight in its group."""
        return self.weights / np.bincount(self.group, self.weights, n_groups)[self.group]


class Regression(NamedTuple):
    """A regression of what was found on what was predicted, with one slope for all groups."""

    slope: float
    found: Floats
    predicted: Floats
    """Per group, the sample's means."""
    residuals: Floats

    @classmethod
    def of(cls, sample: Sample, n_groups: int) -> "Regression":
        share, group = sample.shares(n_groups), sample.group
        means: list[Any] = [np.bincount(group, share * values, n_groups) for values in sample[:2]]
        y, x = (values - mean[group] for values, mean in zip(sample[:2], means, strict=True))
        w = share * np.bincount(group)[group]
        can_fit = len(y) > len(np.unique(group)) + 1
        slope = float(np.clip(w @ (x * y) / max(w @ x**2, 1e-12), 0, MAX_SLOPE)) * can_fit
        return cls(slope, means[0], means[1], y - slope * x)

    def means(self, predicted: Floats | float) -> Floats:
        """Given the mean prediction over all of each group's units."""
        return np.asarray(self.found + self.slope * (predicted - self.predicted))


class Scatter(NamedTuple):
    """The uncertainty of each group's mean that comes from which units were sampled."""

    variance: Floats
    """The variance as if the groups had no end. It is infinite for one without a sampled unit."""
    freedom: Floats
    correlation: float
    """Between the residuals of two groups in one cluster."""
    members: Any
    """Sparse (cluster, group): the sample's weights, scaled so that each column has length 1."""
    totals: Any
    """Sparse (cluster, group): what the residuals add to each mean."""

    @classmethod
    def of(cls, sample: Sample, residuals: Floats, n_groups: int, miss: float) -> "Scatter":
        """A small sample may lack the rare unit that is far off, so a `miss` is added to it.

        Two groups get one each. More groups share one, since each borrows from the others too.
        """
        share, shape = sample.shares(n_groups), (sample.cluster.max(initial=0) + 1, n_groups)
        weight, total = (
            sparse.csr_array((values, (sample.cluster, sample.group)), shape)
            for values in (share, share * residuals)
        )
        n, length = (weight > 0).sum(axis=0), (weight**2).sum(axis=0)
        freedom, n_seen = np.maximum(n - 1, 0), max(int(np.count_nonzero(n)), 1)
        unseen = miss**2 / (n_seen if n_seen > 2 else 1)
        squares = (total**2).sum(axis=0) * n / length.clip(1e-300) + unseen
        squares *= n > 0
        # The slope was fitted to these same units, which costs a degree of freedom.
        squares *= freedom.sum() / max(freedom.sum() - 1, 1) if freedom.any() else 1
        borrowed = min(BORROWED, freedom.sum() / 2) * (n_seen > 1)
        usual = squares.sum() / max(freedom.sum(), 1)
        each = (squares + borrowed * usual) / np.maximum(freedom + borrowed, 1)
        variance = np.where(n > 0, each * length, np.inf)
        members = weight / np.sqrt(length.clip(1e-300))
        standard = total / np.sqrt(variance.clip(1e-300))
        shared, most = ((z.sum(axis=1) ** 2).sum() - (z**2).sum() for z in (standard, members))
        correlation = float(np.clip(shared / (most + 1), -0.5, 0.9))
        return cls(variance, np.maximum(freedom + borrowed, 1), correlation, members, total)

    def of_differences(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """The variances of the differences, and Satterthwaite's degrees of freedom."""
        overlap = (self.members.T @ self.members).toarray()[first, second]
        one, other = self.variance[first], self.variance[second]
        parts = one**2 / self.freedom[first] + other**2 / self.freedom[second]
        variance = one + other - 2 * self.correlation * overlap * np.sqrt(one * other)
        return variance, (one + other) ** 2 / parts.clip(1e-300)


def departures(values: Floats, group: Ints, cluster: Ints, n_groups: int) -> Any:
    """Sparse (cluster, group): how far each cluster moves each group's mean."""
    size = np.bincount(group, minlength=n_groups).clip(1)
    apart = (values - (np.bincount(group, values, n_groups) / size)[group]) / size[group]
    return sparse.csr_array((apart, (cluster, group)), (cluster.max(initial=0) + 1, n_groups))


def design_effect(values: Floats, weights: Floats, cluster: Ints) -> float:
    """How many times the variance of a sample's mean has grown by drawing whole clusters."""
    if not weights.any():
        return 1.0
    apart = weights * (values - np.average(values, weights=weights))
    totals = np.bincount(cluster, apart)
    return max(round(float(totals @ totals / (apart @ apart + 1e-300)), 9), 1.0)


def correlation_within(apart: Floats, spread: Floats, cluster: Ints) -> float:
    """Between two values of one cluster, given their departures and their standard deviations."""
    shared, most = (np.sum(np.bincount(cluster, x) ** 2) - x @ x for x in (apart, spread))
    return float(shared / most) if most > 1e-12 * (spread @ spread) else 0.0


def half_width(variance: Floats, freedom: Floats) -> Floats:
    """Half of a 90% interval, by Student's t."""
    return np.asarray(special.stdtrit(freedom, 0.95) * np.sqrt(variance))
