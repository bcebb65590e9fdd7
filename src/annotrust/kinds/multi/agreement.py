"""Agreement on multi-select answers, per class and overall."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotrust.analysis.agreement import Agreeing, chosen_level, no_overlap
from annotrust.analysis.coefficients import Coefficients
from annotrust.core.arrays import Floats
from annotrust.core.selections import Selections
from annotrust.core.voices import one_per_voice


def agreeing(data: Selections, level: str | None, order: Sequence[Any] | None) -> Agreeing:
    """Krippendorff's alpha over all classes, and the F1 between two answers to one item."""
    units, level = item_counts(data), chosen_level(data, level, order, "nominal")
    return Agreeing(units, units[:, 0], coefficients, no_overlap(data), level)


def item_counts(data: Selections) -> Floats:
    """For each item with several annotators: its answers, and then the ticks for each class."""
    data = data.take(one_per_voice(data.item, data.annotator))
    return np.column_stack([data.per_item, data.counts])[data.is_shared]


def coefficients(units: Floats, weights: Floats) -> Coefficients:
    """Each class is a question of yes or no, and their disagreements are added up."""
    observed, expected = (float(part.sum()) for part in _disagreements(units, weights))
    ticks = float(weights @ units[:, 1:].sum(axis=1))
    return {
        "krippendorff_alpha": 1 - observed / expected if expected else None,
        "pairwise_f1": 1 - observed / ticks if ticks else None,
    }


def alpha_by_class(data: Selections) -> Floats:
    """NaN for a class on which chance alone would give full agreement."""
    units = item_counts(data)
    observed, expected = _disagreements(units, np.ones(len(units)))
    return 1 - observed / np.where(expected > 0, expected, np.nan)


def _disagreements(units: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Per class: the ticks that another answer to the same item lacks, and as many by chance."""
    size, ticks = units[:, :1], units[:, 1:]
    total, ticked = weights @ size, weights @ ticks
    observed = weights @ (ticks * (size - ticks) / (size - 1))
    return observed, ticked * (total - ticked) / np.maximum(total - 1, 1)
