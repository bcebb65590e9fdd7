"""Ridge regression in which every item is scored by a fit that did not see it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from operator import iadd
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy

from annotrust.core.arrays import Bools, Floats, row_blocks
from annotrust.core.memory import release_unused
from annotrust.core.threads import in_threads
from annotrust.features.chunks import chunks_by_size, shared_rows
from annotrust.features.space import View

Block: TypeAlias = "scipy.sparse.csr_array"

PENALTY = 0.7
"""The penalty for rows of unit length. To cross-validate it would cost a solve per value."""
DENSE_PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
MAX_COLUMNS = 20
"""How many sparse problems are solved side by side."""
BLOCK_ENTRIES = 2_000_000
"""Enough work for one thread."""
MAX_THREADS = 8
"""Each holds a full set of weights."""
MAX_STEPS = 40
MANY_ITEMS = 20_000


class Effort(NamedTuple):
    n_folds: int
    tolerance: float
    """A solve ends when two steps lower the loss by less than this share of that without a fit."""


THOROUGH, QUICK = Effort(10, 1e-3), Effort(4, 1e-2)
"""The effort for few items and for many. The last steps fit little but the labels' noise."""


class Ridge(NamedTuple):
    scores: Floats
    """(item, class): from fits that left each item out."""
    weights: Floats
    """(feature, class): from the fit to all items, for new ones."""


class DenseRidge:
    """Exact leave-one-out ridge regression, with the penalty that predicts best."""

    def __init__(self, features: Floats, known: Bools) -> None:
        self.features, self.known = features, known
        chunks = row_blocks(*features.shape)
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
        n_folds, self.tolerance = THOROUGH if n_items < MANY_ITEMS else QUICK
        # Dealt out by content, so that ids do not matter and equal texts can inform each other.
        direction = np.cos(np.arange(self.n_features))
        keys = np.concatenate([block @ direction for block, _ in self.blocks])
        self.fold = np.argsort(np.argsort(keys, kind="stable")) % n_folds
        # One column per fold, and a last one that leaves nothing out.
        self.trains = known[:, None] & (self.fold[:, None] != np.arange(n_folds + 1))
        squares = self._sum(lambda block, rows: block.power(2).T @ self.trains[rows])
        self.diagonal = squares + PENALTY
        release_unused()
        self.solved = np.zeros((n_items, 0))
        """The targets that `ridge` is the fit to."""
        self.ridge = Ridge(self.solved, np.zeros((self.n_features, 0)))

    def fit(self, targets: Floats) -> Ridge:
        """A fit is linear in its targets, so only their change since the last is solved for."""
        if self.solved.shape != targets.shape:
            self.solved = np.zeros(targets.shape)
            blanks = (np.zeros((len(part), targets.shape[1]), np.float32) for part in self.ridge)
            self.ridge = Ridge(*blanks)
        axes, tolerances = self._changed_axes(targets)
        if len(axes):
            change, step = (targets - self.solved) @ axes.T, MAX_COLUMNS // self.trains.shape[1]
            batches = (slice(k, k + step) for k in range(0, len(axes), step))
            fits = [self._fit(change[:, k].astype(np.float32), tolerances[k]) for k in batches]
            scores, weights = (np.hstack(part) @ axes for part in zip(*fits, strict=True))
            self.solved += change @ axes
            self.ridge = Ridge(self.ridge.scores + scores, self.ridge.weights + weights)
        return self.ridge

    def _changed_axes(self, targets: Floats) -> tuple[Floats, Floats]:
        """The main axes of the change on which it exceeds the tolerance, and that tolerance.

        Centred probabilities add up to 0, so even their first fit has one axis fewer than classes.
        """
        change = targets - self.solved
        power, axes = np.linalg.eigh(change.T @ change)
        along = targets @ axes
        loss = _dot(along, along)
        tolerances = self.tolerance * loss + 1e-9 * loss.max()
        matters = power > tolerances
        return axes.T[matters].astype(np.float32), tolerances[matters]

    def _fit(self, targets: Floats, tolerances: Floats) -> Ridge:
        n_fits = self.trains.shape[1]

        def masked(rows: slice) -> Floats:
            return np.repeat(self.trains[rows], targets.shape[1], axis=1)

        def moments(block: Block, rows: slice) -> Floats:
            return block.T @ (masked(rows) * np.tile(targets[rows], n_fits))

        def gram(weights: Floats) -> Floats:
            total = self._sum(lambda block, rows: block.T @ (masked(rows) * (block @ weights)))
            total += PENALTY * weights
            return total

        diagonal = np.repeat(self.diagonal, targets.shape[1], axis=1)
        weights = _solve(gram, self._sum(moments), diagonal, np.tile(tolerances, n_fits))

        def left_out(block: Block, rows: slice) -> Floats:
            scores = (block @ weights).reshape(block.shape[0], n_fits, targets.shape[1])
            return scores[np.arange(len(scores)), self.fold[rows]]

        scores = np.concatenate([*self._map(left_out)])
        return Ridge(scores, np.split(weights, n_fits, axis=1)[-1])

    def _map(self, function: Callable[[Block, slice], Floats]) -> Iterator[Floats]:
        return in_threads(lambda block: function(*block), self.blocks, MAX_THREADS)

    def _sum(self, function: Callable[[Block, slice], Floats]) -> Floats:
        return reduce(iadd, self._map(function))


def _solve(
    times: Callable[[Floats], Floats], residual: Floats, diagonal: Floats, tolerances: Floats
) -> Floats:
    """Solve `times(x) = residual` for each column. `residual` is overwritten.

    Terms differ in frequency by orders of magnitude, and dividing by the `diagonal` of the system
    evens that out, which saves about two thirds of the steps.
    """
    solution, direction = np.zeros_like(residual), residual / diagonal
    size, gains = _dot(residual, direction), []
    for _ in range(MAX_STEPS):
        image = times(direction)
        step = size / (_dot(direction, image) + 1e-20)
        solution += step * direction
        gains.append(step * size)
        # The first steps can gain little although much is left, so the gains must also be fading.
        if (sum(gains[-2:]) <= np.minimum(tolerances, sum(gains) / 10)).all():
            break
        residual -= step * image
        scaled = np.divide(residual, diagonal, out=image)
        size, before = _dot(residual, scaled), size
        direction *= size / (before + 1e-20)
        direction += scaled
    return solution


def _dot(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ic,ic->c", left, right))
