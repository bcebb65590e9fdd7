"""What `auto` counts, and the pooled picture of the crowd that it draws from the counts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats, normalize

MAX_OWN_CELLS = 2**23
"""Beyond this many annotators x classes x classes, the crowd shares one table of confusions."""
PRESUMED_ACCURACY = 0.8
"""Of a crowd about which the data says nothing."""
FEW_LABELS = 10.0


class Tallies(NamedTuple):
    """Soft counts over the items that can tell how good an annotator is."""

    confusions: Floats  # (annotator, given, true), or (1, given, true) for the whole crowd
    right: Floats  # (annotator, given)
    wrong: Floats  # (annotator, given)
    classes: Floats

    @classmethod
    def empty(cls, n_annotators: int, n_classes: int, own_tables: bool) -> Tallies:
        return cls(
            np.zeros((n_annotators if own_tables else 1, n_classes, n_classes)),
            np.zeros((n_annotators, n_classes)),
            np.zeros((n_annotators, n_classes)),
            np.zeros(n_classes),
        )

    def record(self) -> tuple[Floats, Floats]:
        """Per annotator: how many answers were right, and how many were given."""
        right = self.right.sum(axis=1)
        return right, right + self.wrong.sum(axis=1)


class Pool(NamedTuple):
    """What to expect of an annotator before seeing their own work."""

    skill: Floats
    """The two counts of a Beta prior on accuracy."""
    class_odds: Floats
    """By what factor each true class changes the odds of being right."""
    spread: Floats
    """(given, true): where wrong answers go. The diagonal is 0."""
    row_weight: Floats
    """How many answers all this is worth in a row of a confusion matrix. One number."""
    log_prior: Floats

    @classmethod
    def of(cls, tallies: Tallies, per_class: float) -> Pool:
        right, total = tallies.record()
        crowd = _crowd_confusions(tallies.confusions, total)
        return cls(
            skill=_skill_prior(right, total),
            class_odds=_class_odds(crowd),
            spread=_spread_of_errors(crowd),
            row_weight=np.array([per_class * len(crowd)]),
            log_prior=np.log(normalize(tallies.classes + 1)),
        )

    @classmethod
    def none(cls, tallies: Tallies) -> Pool:
        """A pool that lends a single answer, which leaves every annotator to their own counts."""
        k = len(tallies.classes)
        spread = (1 - np.eye(k)) / max(k - 1, 1)
        log_prior = np.log(normalize(tallies.classes + 1))
        return cls(np.array([0.2, 0.1]), np.ones(k), spread, np.array([1.0]), log_prior)


def _skill_prior(right: Floats, total: Floats) -> Floats:
    """Match a Beta to the mean of the accuracies, and to their variance less sampling noise."""
    right, total = right[total > 0], total[total > 0]
    accuracy, weight = right / total, total / (total + FEW_LABELS)
    mean = (weight @ accuracy + 0.2 * PRESUMED_ACCURACY) / (weight.sum() + 0.2)
    mean = np.clip(mean, 0.02, 0.98)
    noise = 1 / np.maximum(total, 1)
    excess = weight @ ((accuracy - mean) ** 2 - mean * (1 - mean) * noise)
    variance = excess / (weight @ (1 - noise) + 1e-9)
    strength = np.clip(mean * (1 - mean) / max(variance, 1e-4) - 1, 2, 50)
    return np.asarray(strength * np.array([mean, 1 - mean]))


def _crowd_confusions(confusions: Floats, total: Floats) -> Floats:
    """(given, true) counts in which no busy annotator drowns out the rest."""
    if len(confusions) == 1:
        return np.asarray(confusions[0])
    weight = 1 / (total + FEW_LABELS)
    # Scaled to Kish's effective sample size, so that the counts are as noisy as they look.
    weight *= (total @ weight + 1e-9) / (total @ weight**2 + 1e-9)
    return np.asarray(np.einsum("j,jlk->lk", weight, confusions))


def _class_odds(crowd: Floats) -> Floats:
    right, seen = np.diag(crowd), crowd.sum(axis=0)
    overall = (right.sum() + 1) / (seen.sum() + 2)
    by_class = (right + FEW_LABELS * overall) / (seen + FEW_LABELS)
    return np.asarray(by_class / (1 - by_class) * (1 - overall) / overall)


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
