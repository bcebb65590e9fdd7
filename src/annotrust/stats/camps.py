"""Signs that annotators fall into camps: by shared dissent, by direction, or by their items."""

import numpy as np
from scipy import sparse

from annotrust.core.arrays import Floats, Ints
from annotrust.stats.intervals import Z_STRICT

MAX_COMPARED = 64
"""Only the busiest are compared. A camp of people who each did little could not be told."""


def shared_dissent(unit: Ints, annotator: Ints, residual: Floats) -> float:
    """The share of the squared residuals that surely goes with those of some one colleague."""
    busy = np.argsort(-np.bincount(annotator), kind="stable")[:MAX_COMPARED]
    values, answered = (
        sparse.csc_array((entries, (unit, annotator)))[:, busy]
        for entries in (residual, np.ones(len(unit)))
    )
    squares = (values.power(2).T @ answered).toarray()
    correlation = (values.T @ values).toarray() / np.sqrt(squares * squares.T + 1e-300)
    error = 1 / np.sqrt(np.maximum((answered.T @ answered).toarray() - 3, 1e-9))
    sure = np.tanh(np.arctanh(correlation.clip(0, 0.999)) - Z_STRICT * error)
    np.fill_diagonal(sure, 0)
    return float(sure.max(axis=1) @ squares.diagonal() / (residual @ residual + 1e-300))


def majority_sign(slope: Floats, error: Floats) -> int:
    """Which way most annotators surely follow the scores, by head count. 0 if as many go each way.

    Whether the scores or their opposite are true, the answers alone cannot show.
    """
    along, against = (int(np.sum(sign * slope > Z_STRICT * error)) for sign in (1, -1))
    return int(np.sign(along - against)) if against else 1


def carry_over(level: Floats, found: Floats) -> float:
    """How far the `level` of its annotators' other items predicts an item's own, from 0 to 1.

    Both are centred. If everyone got some items of each sort, the others say the opposite.
    """
    return float(np.clip(np.vdot(level, found) / (np.vdot(level, level) + 1e-300), 0, 1))
