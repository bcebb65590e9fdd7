"""The maths of spans. A prediction is a row of `SpanCounts`, and the figure is the F1."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from annotrust.analysis.evaluation import f1_scores
from annotrust.analysis.measure import Figure, Measure, Quantity
from annotrust.analysis.totals import Totals
from annotrust.core.arrays import Array, Floats, Ints
from annotrust.core.ids import locate
from annotrust.core.spans import SpanCounts, SpanFit, Spans, parse_spans
from annotrust.kinds.spans.agreement import agreeing
from annotrust.stats.intervals import Interval


class SpanMeasure(Measure[Spans, SpanFit]):
    """A found span and a true one are half a case each, and are lost unless they match."""

    figure = Figure(
        "f1", "F1", "{answers} should have an F1 of {value}", "span", "n_spans", aim="F1"
    )
    coefficients = {
        "pairwise_f1": "Pairwise F1",
        "pairwise_f1_overlap": "Pairwise F1 with overlaps",
    }
    agreeing = staticmethod(agreeing)

    @cached_property
    def predictions(self) -> Floats:
        return self.fit.counts(self.data)

    def expected(self, predictions: Floats, units: Ints | slice) -> Floats:
        counts = SpanCounts(*predictions.T)
        return _losses(counts.expected_right, counts.found, counts.expected_true)

    def observed(self, predictions: Floats, units: Ints) -> Floats:
        counts = SpanCounts(*predictions.T)
        return _losses(counts.right, counts.found, counts.true)

    def final(self, units: Ints) -> Array:
        return np.array(self.data.write(self.fit.final, units), object)

    @cached_property
    def confidence(self) -> Floats:
        return self.fit.item_confidence()

    def overturn_chance(self, units: Ints) -> float:
        """The model cannot see what nobody marked, so the spans' own error rate counts too."""
        counts = SpanCounts(*self.predictions[units].T)
        size = np.maximum(counts.found, counts.true)
        is_right = (counts.right.sum() / max(size.sum(), 1)) ** size
        by_model = self.usually_at_least(self.confidence[units].mean())
        return float(1 - min(by_model, is_right.mean()))

    def presumed_loss(self, totals: Totals) -> Interval:
        """Shares of the votes presume nothing."""
        nothing = Interval(np.nan, np.nan, np.nan)
        return super().presumed_loss(totals) if self.method.probabilistic else nothing

    def scores(self, predictions: Floats, units: Ints) -> dict[str, float]:
        counts = SpanCounts(*predictions.sum(axis=0))
        return f1_scores(counts.right, counts.found, counts.true)

    @property
    def own_quantity(self) -> Quantity:
        found = np.where(self.data.is_known, SpanCounts(*self.predictions.T).true, np.nan)
        predicted = self.blind(lambda rows: SpanCounts(*rows.T).found)
        return Quantity(found, predicted, "number of spans per item", (0, np.inf))

    def presumed_mean(self, mean: Floats, poorest: float) -> Interval:
        """All that keeps the F1 this low may be false spans, or else missed ones."""
        kept = max(poorest, 1e-9) / (2 - poorest)
        return Interval(mean, mean * kept, mean / kept)

    def distances(self, rows: Ints, one: Ints, other: Ints) -> Floats:
        spans = _as_sets(self.data.spell_readings(rows))
        return _unlikeness(spans[one], spans[other])

    def answer_errors(self, rows: Ints) -> Floats:
        given, known = self.data.spell_readings(rows), self.data.known[self.data.item[rows]]
        return np.sqrt(_unlikeness(_as_sets(given), _as_sets(known)))

    def against(self, data: Spans) -> Self:
        code, spans = locate(self.data.classes, data.classes), self.fit.candidates
        fit = replace(self.fit, spans=np.column_stack(spans._replace(label=code[spans.label])))
        return type(self)(data, fit, self.method)


def _as_sets(written: Iterable[str]) -> Array:
    parsed = (parse_spans(text) or () for text in written)
    return np.fromiter(({s.group("label", "start", "end") for s in own} for own in parsed), object)


def _unlikeness(ones: Array, others: Array) -> Floats:
    """One less the F1 between sets of spans."""
    return np.array(
        [len(a ^ b) / max(len(a) + len(b), 1) for a, b in zip(ones, others, strict=True)]
    )


def _losses(right: Floats, found: Floats, true: Floats) -> Floats:
    return np.column_stack([(found + true) / 2 - right, (found + true) / 2])
