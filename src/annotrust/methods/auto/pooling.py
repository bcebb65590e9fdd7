"""Empirical Bayes: what the whole crowd's counts say to expect of any one annotator."""

from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats, normalize
from annotrust.methods.auto.counts import SoftCounts

PRESUMED_ACCURACY = 0.8
"""The accuracy of a crowd about which the data says nothing."""
FEW_ANSWERS = 10.0
"""With this many answers an annotator has half of a full say in the crowd's averages."""


class CrowdPrior(NamedTuple):
    """What to expect of an annotator before seeing their own work, and of an item."""

    skill: Floats
    """The two counts of a Beta prior on accuracy."""
    spread: Floats
    """(given, true): where wrong answers go. The diagonal is 0."""
    row_weight: float
    """How many answers all this is worth in a row of a confusion matrix."""
    log_prior: Floats
    """The log of the class shares."""

    @classmethod
    def of(cls, counts: SoftCounts, row_weight: float, log_prior: Floats) -> "CrowdPrior":
        right, total = counts.record()
        crowd = _crowd_confusions(counts.confusions, total)
        skill = _skill_prior(right, total)
        return cls(skill, _spread_of_errors(crowd), row_weight, log_prior)

    @classmethod
    def weak(cls, log_prior: Floats) -> "CrowdPrior":
        """A prior worth a single answer, which leaves every annotator to their own counts."""
        k = len(log_prior)
        spread = (1 - np.eye(k)) / max(k - 1, 1)
        return cls(np.array([0.2, 0.1]), spread, 1.0, log_prior)


class Batches(NamedTuple):
    """The class mix of each annotator's own items, which need not be that of all the items.

    Without this, a team whose batch is nearly all of one class looks biased toward that class.
    """

    classes: Floats
    """(annotator, true): soft counts of this fit's items."""
    weight: float
    """How many items the overall mix is worth beside them. Infinite if batches do not differ."""

    @classmethod
    def alike(cls) -> "Batches":
        return cls(np.zeros((1, 1)), np.inf)

    @classmethod
    def of(cls, classes: Floats, overall: Floats) -> "Batches":
        """Match a Dirichlet around `overall` to how much more the mixes vary than by chance."""
        size = classes.sum(axis=1)
        seen, size = classes[size > 1], size[size > 1]
        chi_square = ((seen - np.outer(size, overall)) ** 2 / overall).sum(axis=1) / size
        say = 1 / (size + FEW_ANSWERS)
        excess = say @ (chi_square / max(len(overall) - 1, 1) - 1)
        if excess <= 0:
            return cls.alike()
        return cls(classes, max(float(say @ (size - 1) / excess) - 1, 1.0))


def class_shares(counts: SoftCounts) -> Floats:
    return normalize(counts.classes + 1)


def _skill_prior(right: Floats, total: Floats) -> Floats:
    """Match a Beta to the mean of the accuracies, and to their variance less sampling noise."""
    right, total = right[total > 0], total[total > 0]
    accuracy, weight = right / total, total / (total + FEW_ANSWERS)
    # The presumption counts as a fifth of an annotator, so it only matters in an empty crowd.
    mean = (weight @ accuracy + 0.2 * PRESUMED_ACCURACY) / (weight.sum() + 0.2)
    mean = np.clip(mean, 0.02, 0.98)
    noise = 1 / np.maximum(total, 1)
    excess = weight @ ((accuracy - mean) ** 2 - mean * (1 - mean) * noise)
    variance = excess / (weight @ (1 - noise) + 1e-9)
    # Worth at least 2 answers, as a uniform prior is, and never so many that nobody can stand out.
    strength = np.clip(mean * (1 - mean) / max(variance, 1e-4) - 1, 2, 50)
    return np.asarray(strength * np.array([mean, 1 - mean]))


def _crowd_confusions(confusions: Floats, total: Floats) -> Floats:
    """(given, true) counts in which no busy annotator drowns out the rest."""
    if len(confusions) == 1:
        return np.asarray(confusions[0])
    weight = 1 / (total + FEW_ANSWERS)
    # Scaled to Kish's effective sample size, so that the counts are as noisy as they look.
    weight *= (total @ weight + 1e-9) / (total @ weight**2 + 1e-9)
    return np.asarray(np.einsum("j,jlk->lk", weight, confusions))


def _spread_of_errors(crowd: Floats) -> Floats:
    """The crowd's errors, shrunk toward an even spread by the share that chance would explain."""
    k = len(crowd)
    elsewhere = 1 - np.eye(k)
    errors, even = crowd * elsewhere, elsewhere / max(k - 1, 1)
    expected = even * errors.sum(axis=0)
    chi_square = ((errors - expected) ** 2 / (expected + 1e-9)).sum()
    trust = max(1 - k * (k - 2) / (chi_square + 1e-9), 0)
    observed = (errors + even) / (errors.sum(axis=0) + 1)
    return np.asarray(trust * observed + (1 - trust) * even)
