"""Honest confidence. Annotators who err together know less than the sum of their votes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Floats, Ints
from annotrust.engine.jit import kernel
from annotrust.engine.kernels import settle

FULL_DEPENDENCE = 0.05
"""The correlation of errors at which the response to it has all but levelled off."""
MAX_DAMPING = 1.0
MAX_HEDGE = 0.3


class Dependence(NamedTuple):
    """The correlation between two annotators' errors on one item, given its true class."""

    correlation: float
    standard_error: float

    @property
    def strength(self) -> float:
        """From 0 for independent annotators toward 1, discounting what could be chance."""
        doubt = (self.standard_error / max(self.correlation, 1e-9)) ** 2
        return float(np.tanh(self.correlation * max(1 - 4 * doubt, 0) / FULL_DEPENDENCE))


class Calibration(NamedTuple):
    """Maps each class's log-odds gap to the winner to a smaller one. No label changes."""

    damping: float = 0.0
    """0 leaves the gaps alone. Above it they grow only as a logarithm of the evidence."""
    scale: float = 1.0

    def apply(self, log_joint: Floats) -> Floats:
        """Turn `log_joint` into probabilities, in place."""
        _calibrate(log_joint, float(self.damping), float(self.scale))
        return log_joint

    def loss(self, log_joint: Floats, gold: Ints) -> float:
        """The summed log loss on items with known classes."""
        probabilities = self.apply(log_joint.copy())[np.arange(len(gold)), gold]
        return -float(np.log(probabilities + 1e-12).sum())

    def tuned(self, log_joint: Floats, gold: Ints) -> Calibration:
        """Fit to gold items, staying near this calibration while they are few."""

        def at(point: Floats) -> Calibration:
            return Calibration(max(self.damping + point[0], 0), self.scale * np.exp(point[1]))

        def cost(point: Floats) -> float:
            return at(point).loss(log_joint, gold) + 2 * point[0] ** 2 + 2 * point[1] ** 2

        bounds = [(-self.damping, None), (-8, 1)]
        return at(scipy.optimize.minimize(cost, np.zeros(2), bounds=bounds).x)

    def cross_fitted(self, log_joint: Floats, gold: Ints, n_folds: int = 5) -> Floats:
        """The probabilities of gold items, each calibrated on the other folds."""
        fold = np.argsort(np.lexsort((log_joint.max(axis=1), gold))) % n_folds
        probabilities = np.empty_like(log_joint)
        for left_out in (fold == f for f in np.unique(fold)):
            tuned = self.tuned(log_joint[~left_out], gold[~left_out])
            probabilities[left_out] = tuned.apply(log_joint[left_out])
        return probabilities


@kernel
def _calibrate(log_joint: Floats, damping: float, scale: float) -> None:
    n_classes = log_joint.shape[1]
    # Up to this gap the winner is no likelier than its rivals together: nothing is overstated.
    knee = np.log(max(n_classes - 1, 1))
    for i in range(len(log_joint)):
        top = log_joint[i].max()
        for k in range(n_classes):
            gap = top - log_joint[i, k]
            if gap > knee and damping > 0:
                gap = knee + np.log1p(damping * (gap - knee)) / damping
            log_joint[i, k] = -scale * gap
        settle(log_joint[i], -1)
