"""Agreement on marks: the F1 of one annotator against another, pooled over all pairs.

Chance agreement is left in, since nobody can count the marks that were not made.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotrust.analysis.agreement import Agreeing, chosen_level, no_overlap
from annotrust.analysis.coefficients import Coefficients
from annotrust.core.arrays import Array, Floats
from annotrust.core.regions import Regions


def agreeing_by(
    data: Regions, level: str | None, order: Sequence[Any] | None, *found: Array
) -> Agreeing:
    """`found` has two counts per item, over each mark and each other reader of the item.

    They count where that reader has a match, and where they have one of its class that overlaps.
    """
    possible = np.bincount(data.marks.item, minlength=data.n_items) * (data.per_unit - 1.0)
    sums = np.column_stack([*found, possible])[data.per_unit > 1]
    level = chosen_level(data, level, order, data.answer)
    return Agreeing(sums, sums[:, -1], _coefficients, no_overlap(data), level)


def _coefficients(sums: Floats, weights: Floats) -> Coefficients:
    exact, overlapping, possible = weights @ sums
    return {
        "pairwise_f1": exact / possible if possible else None,
        "pairwise_f1_overlap": overlapping / possible if possible else None,
    }
