"""Agreement on multi-select answers, per class and overall."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from annotrust.analysis.agreement import Agreeing, chosen_level, no_overlap
from annotrust.analysis.coefficients import Coefficients
from annotrust.core.arrays import Floats
from annotrust.core.selections import Selections
from annotrust.core.voices import one_per_voice


@dataclass(frozen=True)
class Counts:
    """Per item with several annotators. The tables are sparse, with a column per class."""

    size: Floats
    ticks: Any
    lacking: Any
    """The ticks that another answer to the same item lacks."""

    def __len__(self) -> int:
        return len(self.size)

    def __getitem__(self, rows: Any) -> "Counts":
        return Counts(self.size[rows], self.ticks[rows], self.lacking[rows])


def agreeing(data: Selections, level: str | None, order: Sequence[Any] | None) -> Agreeing:
    """Krippendorff's alpha over all classes, and the F1 between two answers to one item."""
    units, level = item_counts(data), chosen_level(data, level, order, "nominal")
    return Agreeing(units, units.size, coefficients, no_overlap(data), level)


def item_counts(data: Selections) -> Counts:
    data = data.take(one_per_voice(data.item, data.annotator))
    size, ticks = data.per_item[data.is_shared], sparse.csr_array(data.counts)[data.is_shared]
    lacking, own = ticks.copy(), size.repeat(np.diff(ticks.indptr))
    lacking.data *= (own - ticks.data) / (own - 1)
    return Counts(size * 1.0, ticks, lacking)


def coefficients(units: Counts, weights: Floats) -> Coefficients:
    """Each class is a question of yes or no, and their disagreements are added up."""
    observed, expected = (float(part.sum()) for part in _disagreements(units, weights))
    ticks = float((weights @ units.ticks).sum())
    return {
        "krippendorff_alpha": 1 - observed / expected if expected else None,
        "pairwise_f1": 1 - observed / ticks if ticks else None,
    }


def alpha_by_class(data: Selections) -> Floats:
    """NaN for a class on which chance alone would give full agreement."""
    units = item_counts(data)
    observed, expected = _disagreements(units, np.ones(len(units)))
    return 1 - observed / np.where(expected > 0, expected, np.nan)


def _disagreements(units: Counts, weights: Floats) -> tuple[Floats, Floats]:
    """Per class: the ticks that are `lacking`, and as many by chance."""
    total, ticked = weights @ units.size, weights @ units.ticks
    return weights @ units.lacking, ticked * (total - ticked) / np.maximum(total - 1, 1)
