"""How many items have exactly the right set of classes."""

from typing import Any

import numpy as np

from annotrust.analysis.accuracy import MIN_SAMPLE, measured_errors, model_range
from annotrust.analysis.open_items import step_of
from annotrust.analysis.randomness import rank_shift
from annotrust.core.arrays import Floats
from annotrust.core.selections import SelectionFit, Selections

SHARED_ERRORS = 0.03
"""The share of items on which even a unanimous crowd is presumed to differ from an expert."""


def set_confidence(posterior: Floats) -> Floats:
    """The chance that the likelier side is the right one in every class."""
    return np.asarray((1 - SHARED_ERRORS) * np.maximum(posterior, 1 - posterior).prod(axis=1))


def estimate_accuracy(data: Selections, fit: SelectionFit) -> dict[str, Any]:
    """As `summary["accuracy"]` for one class per item. Only a random sample measures it."""
    known, sampled, n_items = data.is_known, data.sampled, max(data.n_items, 1)
    confidence = set_confidence(fit.posterior)
    confidence[known] = set_confidence(fit.held_out)
    rest = confidence[~known]
    if not len(rest):
        basis, errors = "sample", np.zeros(3)
    elif sampled.sum() >= MIN_SAMPLE and not rank_shift(confidence, sampled):
        left = measured_errors(
            ((fit.held_out > 0.5) != data.known[known]).any(axis=1),
            confidence[known],
            sampled[known],
            open_sizes=np.bincount(step_of(rest)),
            open_doubt=float(np.sum(1 - rest)),
        )
        basis, errors = "sample", np.array(left)
    else:
        right, low, high = model_range(float(rest.mean()), len(rest))
        basis, errors = "model", (1 - np.array([right, high, low])) * len(rest)
    estimate, high, low = 1 - errors / n_items
    return {"estimate": estimate, "low": low, "high": high, "basis": basis}
