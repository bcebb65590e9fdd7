"""Ruling on the review page by ticking classes."""

from collections.abc import Iterable

import pandas as pd

from annotrust.core.arrays import Array
from annotrust.core.selections import NONE
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.selections import parse_sets
from annotrust.kinds.multi.measure import MultiMeasure
from annotrust.report.review.editor import Editor


class TickEditor(Editor[MultiMeasure]):
    script = "ticks.js"
    none = NONE
    hint = "Tick every class that applies, then press Enter."

    def values(self, answers: Array) -> list[list[int]]:
        return [(row == 1).nonzero()[0].tolist() for row in answers]

    def are_answers(self, cells: Iterable[str]) -> bool:
        column, classes = pd.Series(list(cells), dtype=object), self.measure.data.classes
        _, sets = parse_sets(column, ReadOptions(), classes)
        return super().are_answers(name for names in sets for name in names)
