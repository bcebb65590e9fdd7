"""Agreement on spans: the F1 of one annotator against another, pooled over all pairs.

Chance agreement is left in, since nobody can count the spans that were not marked.
"""

import numpy as np

from annotrust.analysis.agreement import Agreement, with_intervals
from annotrust.analysis.coefficients import Coefficients, no_overlap
from annotrust.core.arrays import Floats, sum_by
from annotrust.core.spans import Marks, Spans, overlaps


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
    readers = np.column_stack([votes, touching, data.n_readers[spans.item]])
    return sum_by(spans.item, votes[:, None] * (readers - 1), data.n_items)[data.n_readers > 1]


def coefficients(sums: Floats, weights: Floats) -> Coefficients:
    exact, overlapping, possible = weights @ sums
    return {
        "pairwise_f1": exact / possible if possible else None,
        "pairwise_f1_overlap": overlapping / possible if possible else None,
    }


def remarks(data: Spans) -> list[str]:
    return [] if (data.n_readers > 1).any() else no_overlap(data.n_annotators)


def measure(data: Spans, *, seed: int = 0) -> Agreement:
    sums = item_sums(data)
    return Agreement(
        coefficients=with_intervals(sums, sums[:, -1], coefficients, seed),
        level="spans",
        n_items=len(sums),
        notes=tuple(remarks(data)),
        data=data,
        seed=seed,
    )
