"""Reliability per item: how an item's subject shifts each annotator's log odds of being right.

Each annotator has a Bayesian logistic regression on the item's subjects. They share one
prior variance per subject, so the crowd finds together which of them matter, if any do.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools, Floats

MIN_LABELS = 20
"""Fewer answers than there are subjects, or hardly more, would leave a regression at its prior."""
MAX_ANNOTATORS = 4096
"""Bounds the memory of their covariance matrices."""
MAX_SHIFT = 4.0
"""The largest shift in log odds, which is enough to turn a guesser into an expert."""


class Expertise:
    """The regressions of the busier annotators, improved by one Newton step at a time."""

    def __init__(
        self, data: Annotations, features: Floats, is_rule: Bools, is_repeat: Bools
    ) -> None:
        # A rule picks its own subject, where nothing but its own words could speak for it.
        labels = data.per_annotator * ~is_rule
        busy = np.argsort(-labels, kind="stable")[:MAX_ANNOTATORS]
        self.busy = busy[labels[busy] >= MIN_LABELS]
        place = np.full(data.n_annotators, len(self.busy))
        place[self.busy] = np.arange(len(self.busy))
        ends = np.cumsum([0, *data.per_annotator[self.busy]])
        self.data, self.spans = data, [slice(*span) for span in pairwise(ends)]
        self.rows = np.argsort(place[data.annotator], kind="stable")[: ends[-1]]
        """The busy annotators' answers, in which each of them has a span."""
        self.features = features.astype(np.float32)[data.item[self.rows]]
        self.teaches = ~is_repeat[self.rows]
        """Repeated answers to duplicates are scored like the first, but do not count again."""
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
        pull, curvature = (slope + curvature * self.shift)[self.rows], curvature[self.rows]
        precision = np.array(
            [(x.T * c) @ x for x, c in self._each(curvature * self.teaches)], float
        )
        moment = np.array([p @ x for x, p in self._each(pull * self.teaches)], float)
        for _ in range(3):
            covariance = np.linalg.inv(precision + np.diag(1 / self.variance))
            weights = np.einsum("jde,je->jd", covariance, moment)
            self.variance = _reestimate(self.variance, weights, covariance)
        self.weights[self.busy], self.shift = weights, np.zeros(len(data))
        own = zip(
            self.spans, weights.astype(np.float32), covariance.astype(np.float32), strict=True
        )
        mean, variance = np.empty((2, len(self.rows)))
        for span, weight, spread in own:
            x = self.features[span]
            mean[span], variance[span] = x @ weight, np.einsum("nd,nd->n", x @ spread, x)
        # By the Sherman-Morrison formula, which takes each answer's own term out.
        shift = (mean - variance * pull) / (1 - variance * curvature)
        self.shift[self.rows] = shift.clip(-MAX_SHIFT, MAX_SHIFT)

    def _each(self, values: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Per busy annotator, the features of their answers and their part of `values`."""
        values = values.astype(np.float32)
        return ((self.features[span], values[span]) for span in self.spans)


def _reestimate(variance: Floats, weights: Floats, covariance: Floats) -> Floats:
    """MacKay's update of the prior variances, with three more annotators whose weights are 0."""
    determined = (1 - np.einsum("jdd->jd", covariance) / variance).clip(1e-12)
    pull = 3 * np.minimum(determined.max(axis=0), 1)
    return np.asarray(((weights**2).sum(axis=0) / (determined.sum(axis=0) + pull)).clip(1e-3, 30))
