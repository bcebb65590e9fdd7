"""Ridge regression in which every item is scored by a fit that did not see it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from operator import iadd
from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Bools, Floats
from annotrust.core.threads import in_threads
from annotrust.features.chunks import chunks_by_size, dense_chunks, shared_rows
from annotrust.features.space import View

PENALTY = 0.7
"""For rows of unit length. Choosing it by cross-validation would cost a solve per value."""
DENSE_PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
MAX_COLUMNS = 24
"""How many sparse problems are solved side by side."""
BLOCK_ENTRIES = 2**21
"""Enough work for one thread."""
MAX_THREADS = 8
"""Each holds a full set of weights."""
MAX_STEPS, TOLERANCE = 40, 1e-3
"""A solve ends when two steps lower the loss by less than this share of the loss without a fit."""


class Ridge(NamedTuple):
    scores: Floats
    """(item, class): from fits that left each item out."""
    weights: Floats
    """(feature, class): from the fit to all items, for new ones."""


class DenseRidge:
    """Exact leave-one-out ridge regression, with the penalty that predicts best."""

    def __init__(self, features: Floats, known: Bools) -> None:
        self.features, self.known = features, known
        chunks = dense_chunks(*features.shape)
        seen = (features[rows][known[rows]] for rows in chunks)
        strength, self.axes = np.linalg.eigh(sum(part.T @ part for part in seen))
        self.shrink = 1 / (strength[:, None] + DENSE_PENALTIES)
        leverages = [(features[rows] @ self.axes) ** 2 @ self.shrink for rows in chunks]
        self.leverage = np.concatenate(leverages) * known[:, None]

    def fit(self, targets: Floats) -> Ridge:
        moments = self.axes.T @ (self.features.T @ targets)

        def ridge(shrink: Floats, leverage: Floats) -> Ridge:
            weights, own = self.axes @ (shrink[:, None] * moments), leverage[:, None]
            return Ridge((self.features @ weights - own * targets) / (1 - own), weights)

        fits = map(ridge, self.shrink.T, self.leverage.T)
        return min(fits, key=lambda fit: float(((fit.scores - targets)[self.known] ** 2).sum()))


class SparseRidge:
    """Ridge regression in folds, solved by conjugate gradients."""

    def __init__(self, features: View, known: Bools) -> None:
        matrix = scipy.sparse.csr_array(features, dtype=np.float32)
        n_items, self.n_features = matrix.shape
        chunks = chunks_by_size(np.diff(matrix.indptr), BLOCK_ENTRIES)
        self.blocks = [(shared_rows(matrix, rows), rows) for rows in chunks]
        n_folds = 10 if n_items < 20_000 else 4
        # Dealt out by content, so that ids do not matter and equal texts can inform each other.
        direction = np.cos(np.arange(self.n_features))
        keys = np.concatenate([block @ direction for block, _ in self.blocks])
        self.fold = np.argsort(np.argsort(keys, kind="stable")) % n_folds
        # One column per fold, and a last one that leaves nothing out.
        self.trains = known[:, None] & (self.fold[:, None] != np.arange(n_folds + 1))
        squares = self._sum(lambda block, rows: block.power(2).T @ self.trains[rows])
        self.diagonal = squares + PENALTY
        self.last: tuple[Floats, Ridge] | None = None

    def fit(self, targets: Floats) -> Ridge:
        """A fit is linear in its targets, so only their change since the last call is solved for."""
        (n_items, n_classes), change = targets.shape, targets
        scores = np.zeros((n_items, n_classes), np.float32)
        weights = np.zeros((self.n_features, n_classes), np.float32)
        if self.last is not None and self.last[0].shape == targets.shape:
            change, (scores, weights) = targets - self.last[0], self.last[1]
        loss = float(np.mean(_dot(targets, targets)))
        # Centred probabilities add up to 0, so they span one direction fewer than they have columns.
        power, axes = np.linalg.eigh(change.T @ change)
        axes = axes[:, power > 1e-9 * loss].astype(np.float32)
        step = MAX_COLUMNS // self.trains.shape[1]
        for some in (axes[:, k : k + step] for k in range(0, axes.shape[1], step)):
            part = self._fit((change @ some).astype(np.float32), TOLERANCE * loss)
            scores, weights = scores + part.scores @ some.T, weights + part.weights @ some.T
        self.last = targets.copy(), Ridge(scores, weights)
        return self.last[1]

    def _fit(self, targets: Floats, tolerance: float) -> Ridge:
        n_fits = self.trains.shape[1]

        def masked(rows: slice) -> Floats:
            return np.repeat(self.trains[rows], targets.shape[1], axis=1)

        def moments(block: View, rows: slice) -> Floats:
            return block.T @ (masked(rows) * np.tile(targets[rows], n_fits))

        def gram(weights: Floats) -> Floats:
            total = self._sum(lambda block, rows: block.T @ (masked(rows) * (block @ weights)))
            total += PENALTY * weights
            return total

        diagonal = np.repeat(self.diagonal, targets.shape[1], axis=1)
        weights = _solve(gram, self._sum(moments), diagonal, tolerance)

        def left_out(block: View, rows: slice) -> Floats:
            scores = (block @ weights).reshape(block.shape[0], n_fits, targets.shape[1])
            return scores[np.arange(len(scores)), self.fold[rows]]

        scores = np.concatenate([*self._map(left_out)])
        return Ridge(scores, np.split(weights, n_fits, axis=1)[-1])

    def _map(self, function: Callable[[View, slice], Floats]) -> Iterator[Floats]:
        return in_threads(lambda block: function(*block), self.blocks, MAX_THREADS)

    def _sum(self, function: Callable[[View, slice], Floats]) -> Floats:
        return reduce(iadd, self._map(function))


def _solve(
    times: Callable[[Floats], Floats], residual: Floats, diagonal: Floats, tolerance: float
) -> Floats:
    """Solve `times(x) = residual` for each column. `residual` is overwritten.

    Terms differ in frequency by orders of magnitude, and dividing by the `diagonal` of the system
    evens that out, which saves about two thirds of the steps.
    """
    solution, direction = np.zeros_like(residual), residual / diagonal
    size, last_gain = _dot(residual, direction), np.inf
    for _ in range(MAX_STEPS):
        image = times(direction)
        step = size / (_dot(direction, image) + 1e-20)
        solution += step * direction
        gain = step * size
        if (last_gain + gain <= tolerance).all():
            break
        residual -= step * image
        scaled = np.divide(residual, diagonal, out=image)
        size, before, last_gain = _dot(residual, scaled), size, gain
        direction *= size / (before + 1e-20)
        direction += scaled
    return solution


def _dot(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ic,ic->c", left, right))
