"""Agreement on spans: the F1 of one annotator against another, pooled over all pairs.

Chance agreement is left in, since nobody can count the spans that were not marked.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotrust.analysis.agreement import Agreeing, chosen_level, no_overlap
from annotrust.analysis.coefficients import Coefficients
from annotrust.core.arrays import Floats, sum_by
from annotrust.core.spans import Marks, Spans, overlaps


def agreeing(data: Spans, level: str | None, order: Sequence[Any] | None) -> Agreeing:
    sums, level = item_sums(data), chosen_level(data, level, order, "spans")
    return Agreeing(sums, sums[:, -1], coefficients, no_overlap(data), level)


def item_sums(data: Spans) -> Floats:
    """Per item with two readers or more, over each span and each other reader of the item.

    The columns count where that reader marked the same span, where they marked one of the class
    that overlaps it, and all such cases.
    """
    marks, reading = data.marks, data.reading[data.is_mark]
    rows, votes = np.unique(np.column_stack(marks), axis=0, return_counts=True)
    spans = Marks.of(rows)
    groups = (part.item.astype(np.int64) * data.n_classes + part.label for part in (spans, marks))
    span, mark = overlaps(next(groups), spans, next(groups), marks)
    pairs = np.unique(span.astype(np.int64) * len(data) + reading[mark])
    touching = np.bincount(pairs // max(len(data), 1), minlength=len(rows))
    readers = np.column_stack([votes, touching, data.per_unit[spans.item]])
    return sum_by(spans.item, votes[:, None] * (readers - 1), data.n_items)[data.per_unit > 1]


def coefficients(sums: Floats, weights: Floats) -> Coefficients:
    exact, overlapping, possible = weights @ sums
    return {
        "pairwise_f1": exact / possible if possible else None,
        "pairwise_f1_overlap": overlapping / possible if possible else None,
    }
