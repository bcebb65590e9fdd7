"""Numbers to coordinates in which a linear model can draw curved boundaries."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats, row_blocks

MAX_LANDMARKS = 1024
MAX_CELLS = 2**25
"""Large data gets fewer landmarks, so that its coordinates stay within this many numbers."""


class KernelMap(NamedTuple):
    """Nystroem features of a Gaussian kernel: similarities to landmarks, whitened."""

    centre: Floats
    scale: Floats
    landmarks: Floats
    whitening: Floats

    @classmethod
    def fit(cls, values: Floats, *, common_scale: bool) -> KernelMap:
        """Standardise each column, or all with a `common_scale` if they are one embedding."""
        known = np.ma.masked_invalid(values)
        centre, spread = known.mean(axis=0).filled(0), known.var(axis=0).filled(0)
        if common_scale:
            spread = np.full_like(spread, spread.mean())
        scale = np.sqrt(np.where(spread > 0, spread, 1) * max(np.count_nonzero(spread), 1))
        points = _standardize(values, centre, scale)
        wanted = min(128 + 16 * points.shape[1], MAX_LANDMARKS, MAX_CELLS // len(points))
        landmarks = _like(points, max(wanted, 64))
        strength, axes = np.linalg.eigh(_similarity(landmarks, landmarks))
        kept = strength > 1e-4
        whitening = axes[:, kept] / np.sqrt(strength[kept])
        return cls(centre, scale, landmarks, whitening.astype(np.float32))

    def arrays(self, name: str) -> dict[str, Floats]:
        """The map under its keys in a model file, which start with `name`."""
        return {
            f"{name}.centre": self.centre,
            f"{name}.scale": self.scale,
            f"{name}.landmarks": self.landmarks,
            f"{name}.whitening": self.whitening,
        }

    @classmethod
    def from_arrays(cls, saved: Mapping[str, Floats], name: str) -> KernelMap:
        centre, scale = saved[f"{name}.centre"], saved[f"{name}.scale"]
        return cls(centre, scale, saved[f"{name}.landmarks"], saved[f"{name}.whitening"])

    def standardize(self, values: Floats) -> Floats:
        """Centred rows with a mean square length of 1. A missing value sits at the centre."""
        return _standardize(values, self.centre, self.scale)

    def transform(self, values: Floats) -> Floats:
        features = np.empty((len(values), self.whitening.shape[1]))
        for rows in row_blocks(len(values), len(self.landmarks)):
            points = self.standardize(values[rows])
            features[rows] = _similarity(points, self.landmarks) @ self.whitening
        return features


def _standardize(values: Floats, centre: Floats, scale: Floats) -> Floats:
    return np.where(np.isfinite(values), (values - centre) / scale, 0.0)


def _like(points: Floats, count: int) -> Floats:
    """Normal draws with the covariance of the points. A model is shared, so it holds no item."""
    sample = _spread_out(points, MAX_LANDMARKS)
    _, spread, axes = np.linalg.svd(sample / np.sqrt(len(sample)), full_matrices=False)
    draws = np.random.default_rng(0).standard_normal((count, points.shape[1]))
    return np.asarray(draws @ axes.T * spread @ axes)


def _spread_out(points: Floats, count: int) -> Floats:
    """Distinct rows at even steps along an arbitrary direction: a sample that ignores order."""
    direction = np.cos(np.arange(1, points.shape[1] + 1))
    rows = np.unique((points @ direction).round(9), return_index=True)[1]
    return points[rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(int)]]


def _similarity(points: Floats, landmarks: Floats) -> Floats:
    distance = (points**2).sum(axis=1)[:, None] - 2 * points @ landmarks.T
    distance += (landmarks**2).sum(axis=1)
    # With few dimensions the items lie close together, and a narrower kernel can be afforded.
    sharpness = 0.5 + 6 / points.shape[1]
    return np.exp(-sharpness * distance, out=distance)
