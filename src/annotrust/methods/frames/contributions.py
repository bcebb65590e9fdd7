"""What each vote added to an item, in the two common cases."""

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, normalize
from annotrust.core.fit import Fit

FLOOR = 1e-12


def log_likelihoods(
    data: Annotations, fit: Fit, item: int, counts: Floats
) -> tuple[Floats, Floats]:
    """The log class shares, and the log likelihood of each vote under each true class."""
    rows, k = slice(*data.offsets[item : item + 2]), data.n_classes
    who, label = data.annotator[rows], data.label[rows]
    if fit.confusions is not None:
        likelihood = fit.confusions[who, :, label]
    else:
        right = np.asarray(fit.expected_accuracy)[rows, None]
        likelihood = np.where(label[:, None] == np.arange(k), right, (1 - right) / max(k - 1, 1))
    return np.log(np.maximum(normalize(counts), FLOOR)), np.log(np.maximum(likelihood, FLOOR))


def score_shares(data: Annotations, fit: Fit, item: int, weights: Floats) -> tuple[Floats, Floats]:
    """Steps without a prior, in which each class's score is divided among its voters by weight."""
    rows, k = slice(*data.offsets[item : item + 2]), data.n_classes
    who, label = data.annotator[rows], data.label[rows]
    weight = np.maximum(weights[who], FLOOR)
    votes = weight[:, None] * (label[:, None] == np.arange(k))
    if data.gold[item] >= 0:
        return np.zeros(k), votes / max(weight.sum(), FLOOR)
    return np.zeros(k), fit.posterior[item] * votes / np.maximum(votes.sum(axis=0), FLOOR)
