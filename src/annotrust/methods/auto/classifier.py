"""From content to each item's prior, always by a fit that did not see the item."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Bools, Floats
from annotrust.features.duplicates import DuplicateItems
from annotrust.features.ridge import DenseRidge, SparseRidge
from annotrust.features.space import View


class Classifier:
    """One ridge regression per view of the content, blended with any scores from `outside`."""

    def __init__(
        self,
        views: Mapping[str, View],
        outside: Mapping[str, Floats],
        known: Bools,
        duplicates: DuplicateItems,
        n_classes: int,
    ) -> None:
        known, self.first = known & duplicates.is_first, duplicates.first
        self.ridges = {
            name: (SparseRidge if scipy.sparse.issparse(view) else DenseRidge)(view, known)
            for name, view in views.items()
            if view.shape[1]
        }
        self.outside, self.known = outside, known
        self.sources = (*outside, *self.ridges)
        self.weights: dict[str, Floats] = {}
        self.blend = Blend(np.zeros(0), np.zeros(n_classes))

    def fit(self, evidence: Floats, log_class_shares: Floats) -> Floats:
        """Learn from the log `evidence` of the votes, and return each item's log prior.

        The targets leave the classifier's own opinion out, or it would learn to trust itself.
        """
        targets = scipy.special.softmax(evidence + log_class_shares, axis=1)
        targets = (targets - targets[self.known].mean(axis=0)) * self.known[:, None]
        scores = dict(self.outside)
        for name, ridge in self.ridges.items():
            left_out, self.weights[name] = ridge.fit(targets)
            scores[name] = left_out[self.first]
        self.blend = Blend.fit(scores, evidence, self.known)
        return self.blend.log_prior(scores)

    def regress(self, target: Floats) -> tuple[Floats, dict[str, Floats]]:
        """Predict one number per item from the same views: the left-out scores, and the weights."""
        target = (target - target[self.known].mean()) * self.known
        fits = [ridge.fit(target[:, None]) for ridge in self.ridges.values()]
        scores = np.hstack([fit.scores[self.first] for fit in fits]).astype(float)
        scales = scipy.optimize.nnls(scores[self.known], target[self.known])[0].tolist()
        scaled = (scale * fit.weights[:, 0] for scale, fit in zip(scales, fits, strict=True))
        return scores @ scales, dict(zip(self.ridges, scaled, strict=True))


class Blend(NamedTuple):
    """A scale per source of scores and a bias per class, which together make a log prior."""

    scales: Floats
    bias: Floats

    @classmethod
    def fit(cls, sources: Mapping[str, Floats], evidence: Floats, known: Bools) -> Blend:
        """Maximise the likelihood of the annotations, whose log `evidence` per class is given.

        A source that does not help to predict them gets a scale of 0.
        """
        rows = np.flatnonzero(known)
        rows = rows[:: max(len(rows) * evidence.shape[1] // 200_000, 1)]
        # With the classes first, sums over them run along whole rows.
        scores = np.stack([source[rows].T.copy() for source in sources.values()])
        evidence, n_sources = evidence[rows].T.copy(), len(sources)
        unit = scores.std(axis=(1, 2)) + 1e-9
        scores = scores / unit[:, None, None]

        def loss(point: Floats) -> tuple[float, Floats]:
            logits = np.tensordot(point[:n_sources], scores, 1) + point[n_sources:, None]
            before, prior = _log_sum_and_shares(logits)
            after, posterior = _log_sum_and_shares(logits + evidence)
            gap = prior - posterior
            slope = np.concatenate([np.tensordot(scores, gap), gap.sum(axis=1)])
            return before - after + 0.25 * float(point @ point), slope + 0.5 * point

        bounds = [(0, None)] * n_sources + [(None, None)] * len(evidence)
        start = np.zeros(len(bounds))
        point = scipy.optimize.minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x
        return cls(point[:n_sources] / unit, point[n_sources:])

    def log_prior(self, sources: Mapping[str, Floats]) -> Floats:
        scaled = (scale * s for scale, s in zip(self.scales, sources.values(), strict=True))
        return np.asarray(scipy.special.log_softmax(sum(scaled, self.bias), axis=1))


def _log_sum_and_shares(logits: Floats) -> tuple[float, Floats]:
    top = logits.max(axis=0)
    shares = np.exp(logits - top)
    total = shares.sum(axis=0)
    return float((top + np.log(total)).sum()), shares / total
