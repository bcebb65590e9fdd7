"""`Annotations`: who gave which class to which item, validated and encoded once."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Floats, Ints, sum_by
from annotrust.core.responses import Responses

NO_GOLD = -1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Annotations(Responses):
    """Immutable annotations with one class each, as `annotrust.read` returns them.

    `item`, `annotator` and `label` hold one code per annotation and are sorted in that order.
    The codes are positions in `items`, `annotators` and `classes`, which hold the caller's own
    ids. An item may have content and no annotations.
    """

    answer = "choice"
    PER_ANSWER = ("label",)
    UNKNOWN = NO_GOLD
    PICKS_CLASSES = True

    label: Ints

    @classmethod
    def coded(
        cls,
        data: Responses,
        item: Ints,
        annotator: Ints,
        label: Array,
        items: pd.Index,
        classes: pd.Index,
    ) -> Self:
        """Another kind's answers as one class each, without gold."""
        order = np.argsort(item.astype(np.int64) * data.n_annotators + annotator, kind="stable")
        return cls(
            item=item[order],
            annotator=annotator[order],
            label=label[order].astype(np.int32),
            items=items,
            annotators=data.annotators,
            classes=classes,
            gold=np.full(len(items), NO_GOLD, dtype=np.int32),
        )

    def labels(self, rows: Ints | slice) -> pd.Index:
        return self.spell(self.label[rows])

    def spell(self, values: Ints) -> pd.Index:
        return self.classes.take(values)

    @property
    def picks(self) -> tuple[Ints, Ints]:
        return np.arange(len(self)), self.label

    def votes(self, weights: Floats | None = None) -> Floats:
        """(n_items, n_classes): the labels given, each counting once or by its weight."""
        cell = self.item.astype(np.int64) * self.n_classes + self.label
        weights = np.broadcast_to(1.0 if weights is None else weights, len(self))
        return sum_by(cell, weights, self.n_items * self.n_classes).reshape(self.n_items, -1)

    def _recoded(self, classes: pd.Index, code: Ints) -> Self:
        label = code[self.label]
        order = np.lexsort((label, self.annotator, self.item))
        content = self.content
        if content.probabilities is not None:
            widened = np.zeros((self.n_items, len(classes)))
            widened[:, code] = content.probabilities
            content = replace(content, probabilities=widened)
        recode = np.append(code, np.int32(NO_GOLD)).take
        return self.take(order)._with_known_recoded(
            recode, label=label[order], classes=classes, content=content
        )
