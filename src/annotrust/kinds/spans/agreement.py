"""How often annotators mark the same span, or overlapping ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotrust.analysis.agreement import Agreeing
from annotrust.core.spans import Marks, Spans, overlaps
from annotrust.kinds.regions.agreement import agreeing_by


def agreeing(data: Spans, level: str | None, order: Sequence[Any] | None) -> Agreeing:
    marks, reading = data.marks, data.reading[data.is_mark]
    rows, votes = np.unique(np.column_stack(marks), axis=0, return_counts=True)
    spans = Marks.of(rows)
    groups = (part.item.astype(np.int64) * data.n_classes + part.label for part in (spans, marks))
    span, mark = overlaps(next(groups), spans, next(groups), marks)
    pairs = np.unique(span.astype(np.int64) * len(data) + reading[mark])
    touching = np.bincount(pairs // max(len(data), 1), minlength=len(rows))
    found = (np.bincount(spans.item, votes * (n - 1), data.n_items) for n in (votes, touching))
    return agreeing_by(data, level, order, *found)
