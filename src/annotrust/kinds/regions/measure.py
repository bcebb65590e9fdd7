"""The maths of marks. A prediction is a row of `MarkCounts`, and the figure is the F1."""

from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from annotrust.analysis.evaluation import f1_scores
from annotrust.analysis.measure import Figure, Measure, Quantity
from annotrust.analysis.totals import Totals
from annotrust.core.arrays import Array, Floats, Ints
from annotrust.core.errors import plural_of
from annotrust.core.ids import locate
from annotrust.core.regions import MarkCounts, RegionFit, Regions, f1_distance, gathered
from annotrust.stats.intervals import Interval

D = TypeVar("D", bound=Regions)
F = TypeVar("F", bound=RegionFit)


def f1_of(noun: str, count_key: str, note: str = "") -> Figure:
    claim = "{answers} should have an F1 of {value}"
    return Figure("f1", "F1", claim, noun, count_key, aim="F1", note=note)


class RegionMeasure(Measure[D, F]):
    """A found mark and a true one are half a case each, and are lost unless they match."""

    coefficients = {
        "pairwise_f1": "Pairwise F1",
        "pairwise_f1_overlap": "Pairwise F1 with overlaps",
    }

    @cached_property
    def predictions(self) -> Floats:
        return self.fit.counts(self.data)

    def expected(self, predictions: Floats, units: Ints | slice) -> Floats:
        counts = MarkCounts(*predictions.T)
        return _losses(counts.expected_right, counts.found, counts.expected_true)

    def observed(self, predictions: Floats, units: Ints) -> Floats:
        counts = MarkCounts(*predictions.T)
        return _losses(counts.right, counts.found, counts.true)

    def final(self, units: Ints) -> Array:
        return np.array(self.data.write(self.fit.final, units), object)

    @cached_property
    def confidence(self) -> Floats:
        return self.fit.item_confidence()

    def overturn_chance(self, units: Ints) -> float:
        """The model cannot see what nobody marked, so the marks' own error rate counts too."""
        counts = MarkCounts(*self.predictions[units].T)
        size = np.maximum(counts.found, counts.true)
        is_right = (counts.right.sum() / max(size.sum(), 1)) ** size
        by_model = self.usually_at_least(self.confidence[units].mean())
        return float(1 - min(by_model, is_right.mean()))

    def presumed_loss(self, totals: Totals) -> Interval:
        """Shares of the votes presume nothing."""
        nothing = Interval(np.nan, np.nan, np.nan)
        return super().presumed_loss(totals) if self.method.probabilistic else nothing

    def scores(self, predictions: Floats, units: Ints) -> dict[str, float]:
        counts = MarkCounts(*predictions.sum(axis=0))
        return f1_scores(counts.right, counts.found, counts.true)

    @property
    def own_quantity(self) -> Quantity:
        found = np.where(self.data.is_known, MarkCounts(*self.predictions.T).true, np.nan)
        predicted = self.blind(lambda rows: MarkCounts(*rows.T).found)
        name = f"number of {plural_of(self.data.NOUN)} per item"
        return Quantity(found, predicted, name, (0, np.inf))

    def presumed_mean(self, mean: Floats, poorest: float) -> Interval:
        """The true mean's range, since the F1 may be this low by false marks or by missed ones."""
        kept = max(poorest, 1e-9) / (2 - poorest)
        return Interval(mean, mean * kept, mean / kept)

    def answer_errors(self, rows: Ints) -> Floats:
        data = self.data
        given, true = data.marks_of(data.reading[rows]), gathered(data.known_marks, data.item[rows])
        return np.sqrt(f1_distance(given, true, len(rows)))

    def against(self, data: D) -> Self:
        code, marks = locate(self.data.classes, data.classes), self.fit.candidates
        fit = self.fit.with_candidates(marks._replace(label=code[marks.label]))
        return type(self)(data, fit, self.method)


def _losses(right: Floats, found: Floats, true: Floats) -> Floats:
    return np.column_stack([(found + true) / 2 - right, (found + true) / 2])
