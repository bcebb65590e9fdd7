"""Scores of probabilities against gold labels.

Each function takes `probabilities`, (n_items, n_classes), and `gold`, the column of each item's
true class. Classes that tie for an item share its prediction evenly, so no score depends on how
ties are broken.
"""

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints
from annotrust.core.scores import split_wins

SMALLEST_PROBABILITY = 1e-6
CALIBRATION_BINS = 10


def accuracy(probabilities: Floats, gold: Ints) -> float:
    """The percentage of items whose most probable class is the true one."""
    return 100 * float(_at(gold, split_wins(probabilities)).mean())


def macro_f1(probabilities: Floats, gold: Ints) -> float:
    """The mean F1, in percent, of the classes that are ever true or predicted."""
    predictions, n_classes = split_wins(probabilities), probabilities.shape[1]
    hits = np.bincount(gold, _at(gold, predictions), n_classes)
    sizes = np.bincount(gold, minlength=n_classes) + predictions.sum(axis=0)
    return 100 * float(np.mean(2 * hits[sizes > 0] / sizes[sizes > 0]))


def log_loss(probabilities: Floats, gold: Ints) -> float:
    """Minus the mean log probability of the true class, which is clipped at 1e-6."""
    return float(np.log(1 / np.maximum(_at(gold, probabilities), SMALLEST_PROBABILITY)).mean())


def ece(probabilities: Floats, gold: Ints) -> float:
    """Expected calibration error in points, over ten equal-width bins of the top probability."""
    confidence = probabilities.max(axis=1)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    gaps = np.bincount(bins, _at(gold, split_wins(probabilities)) - confidence)
    return 100 * float(np.abs(gaps).sum()) / len(gold)


METRICS = {metric.__name__: metric for metric in (accuracy, macro_f1, log_loss, ece)}


def score(probabilities: Floats, gold: Ints) -> dict[str, float]:
    """Every metric, by name."""
    return {name: metric(probabilities, gold) for name, metric in METRICS.items()}


def score_annotated(probabilities: Floats, data: Annotations) -> dict[str, float]:
    """Every metric on the items of `data` that have both gold and annotations."""
    scored = data.has_gold & (data.per_item > 0)
    return score(probabilities[scored], data.gold[scored])


def _at(gold: Ints, table: Floats) -> Floats:
    return table[np.arange(len(gold)), gold]
