"""What items are about, with the detail smoothed away that an annotator's record cannot resolve."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Floats

N_CLUSTERS = 16
"""About as many subjects as a few hundred answers per annotator can tell apart."""
SHARPNESS = 10.0
"""Multiplies the cosine to each centre before the softmax, so most items have one main cluster."""


class Subjects(NamedTuple):
    """Soft clusters of dense features. An item stands where the clusters that it resembles do."""

    centres: Floats  # (cluster, feature)
    mean: Floats
    axes: Floats  # (feature, subject)

    @classmethod
    def fit(cls, dense: Floats) -> Subjects:
        """Soft k-means on the sphere, from both ends of the main directions: no seed is needed."""
        dense = dense[:: max(len(dense) // 20_000, 1)]
        main = np.eye(dense.shape[1])[: N_CLUSTERS // 2]
        centres = np.vstack([main, -main, np.zeros(dense.shape[1])])
        for _ in range(20):
            centres = _unit(_memberships(dense, centres).T @ dense)
        smooth = _smooth(dense, centres)
        mean = smooth.mean(axis=0)
        return cls(
            centres, mean, np.linalg.svd(smooth - mean, full_matrices=False)[2][:N_CLUSTERS].T
        )

    def transform(self, dense: Floats) -> Floats:
        return np.asarray((_smooth(dense, self.centres) - self.mean) @ self.axes)


def _memberships(dense: Floats, centres: Floats) -> Floats:
    return np.asarray(scipy.special.softmax(SHARPNESS * dense @ centres.T, axis=1))


def _smooth(dense: Floats, centres: Floats) -> Floats:
    return _unit(_memberships(dense, centres) @ centres)


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6))
