"""Reliability per item: how an item's subject shifts each annotator's log odds of being right.

Each annotator has a Bayesian logistic regression on the item's subjects. They share one
prior variance per subject, so the crowd finds together which of them matter, if any do.
"""

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools, Floats, Ints

MIN_LABELS = 20
"""Fewer answers than there are subjects, or hardly more, would leave a regression at its prior."""
MAX_ANNOTATORS = 4096
"""Bounds the memory of their covariance matrices."""
MAX_SHIFT = 4.0
"""In log odds: enough to turn a guesser into an expert."""


class Expertise:
    """The regressions of the busier annotators, improved by one Newton step at a time."""

    def __init__(
        self, data: Annotations, features: Floats, is_rule: Bools, is_repeat: Bools
    ) -> None:
        # A rule picks its own subject, where nothing but its own words could speak for it.
        labels = data.per_annotator * ~is_rule
        busy = np.argsort(-labels, kind="stable")[:MAX_ANNOTATORS]
        self.busy = busy[labels[busy] >= MIN_LABELS]
        order, ends = np.argsort(data.annotator, kind="stable"), np.cumsum(data.per_annotator)
        self.rows = [order[ends[j] - data.per_annotator[j] : ends[j]] for j in self.busy]
        self.data, self.teaches = data, ~is_repeat
        """Repeated answers to twins are scored like the first, but do not count again."""
        self.features = np.ascontiguousarray(features, dtype=float)
        self.variance: Floats = np.ones(features.shape[1])
        self.weights = np.zeros((data.n_annotators, features.shape[1]))
        self.shift = np.zeros(len(data))
        """Per annotation, from a fit that leaves it out."""

    def step(self, p_correct: Floats, fitted: Floats) -> None:
        """Learn from how much more often annotators seem right than the `fitted` accuracy says."""
        if len(self.busy) == 0:
            return
        data, slope, curvature = self.data, p_correct - fitted, fitted * (1 - fitted)
        # An uncertain true label tells less than a known one. The slopes' variance says how much.
        told = (data.sum_by_annotator(slope**2) + 1) / (data.sum_by_annotator(curvature) + 1)
        curvature *= told[data.annotator]
        pull = slope + curvature * self.shift
        sums = (self._sums(rows[self.teaches[rows]], curvature, pull) for rows in self.rows)
        precision, moment = map(np.array, zip(*sums, strict=True))
        for _ in range(3):
            covariance = np.linalg.inv(precision + np.diag(1 / self.variance))
            weights = np.einsum("jde,je->jd", covariance, moment)
            self.variance = _reestimate(self.variance, weights, covariance)
        self.weights[self.busy], self.shift = weights, np.zeros(len(data))
        for rows, own, spread in zip(self.rows, weights, covariance, strict=True):
            features = self.features[data.item[rows]]
            variance = np.einsum("nd,nd->n", features @ spread, features)
            # By the Sherman-Morrison formula, which takes each answer's own term out.
            shift = (features @ own - variance * pull[rows]) / (1 - variance * curvature[rows])
            self.shift[rows] = shift.clip(-MAX_SHIFT, MAX_SHIFT)

    def _sums(self, rows: Ints, curvature: Floats, pull: Floats) -> tuple[Floats, Floats]:
        """What one annotator's answers add to the precision of their weights, and to its moment."""
        features = self.features[self.data.item[rows]]
        return (features.T * curvature[rows]) @ features, pull[rows] @ features


def _reestimate(variance: Floats, weights: Floats, covariance: Floats) -> Floats:
    """MacKay's update of the prior variances, with three more annotators whose weights are 0."""
    determined = (1 - np.einsum("jdd->jd", covariance) / variance).clip(1e-12)
    doubt = 3 * np.minimum(determined.max(axis=0), 1)
    return np.asarray(((weights**2).sum(axis=0) / (determined.sum(axis=0) + doubt)).clip(1e-3, 30))
