"""What the methods for spans share: from judged spans to a fit, calibrated by any gold."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.fit import Parameters
from annotrust.core.spans import Marks, SpanFit, Spans
from annotrust.methods.frames.base import BaseMethod, Context
from annotrust.methods.spans.layout import Layout, Stretches, lay_out

GOLD_FOLDS = 6
"""The tagger learns much from each item of gold, so fewer folds would understate the F1."""
CALIBRATION_PULL = 2.0
"""The precision of the prior that holds the calibration at a slope of 1 and no shift."""


class Judged(NamedTuple):
    """Spans, among them all that were marked. No two that are chosen share a position."""

    spans: Stretches
    probability: Floats
    chosen: Bools
    beginnings: Floats | None = None
    """Per position: the chance that a span of any class begins there."""


@dataclass(frozen=True, kw_only=True)
class SpanMethod(BaseMethod[Spans, SpanFit]):
    """A way to aggregate spans. A subclass judges them on a `Layout` of tokens."""

    answer = Spans.answer
    probabilistic = False

    @abstractmethod
    def judge(self, layout: Layout, parameters: Parameters) -> Judged:
        """What the votes and the text say, whatever is known."""

    def learn(self, layout: Layout, context: Context) -> tuple[Parameters, Judged]:
        """The parameters, and the spans as they are judged with them."""
        return Parameters(), self.judge(layout, Parameters())

    def fit(self, data: Spans, context: Context) -> SpanFit:
        def learned(data: Spans) -> SpanFit:
            layout = lay_out(data)
            return _as_fit(layout, *self.learn(layout, context))

        fit = learned(data)
        if not (self.probabilistic and data.has_gold.any()):
            return fit
        # Each fold of the gold is judged by a fit that did not know its spans.
        fold, gold = np.full(data.n_items, -1), np.flatnonzero(data.has_gold)
        fold[gold[np.argsort(data.texts[gold], kind="stable")]] = np.arange(len(gold)) % GOLD_FOLDS
        parts = [learned(data.knowing(fold != k)) for k in range(fold.max() + 1)]
        line = _calibration(data, parts, fold)
        counts = [_calibrated(part, line).counts(data) for part in parts]
        shared = {**fit.parameters.shared, "calibration": line}
        return replace(
            _calibrated(fit, line),
            parameters=replace(fit.parameters, shared=shared),
            held_out=np.array(counts)[fold[gold], gold],
        )

    def predict(self, data: Spans, parameters: Parameters) -> SpanFit:
        layout = lay_out(data)
        fit = _as_fit(layout, parameters, self.judge(layout, parameters))
        return _calibrated(fit, parameters["calibration"]) if "calibration" in parameters else fit


def best_first(spans: Stretches, score: Floats, least: float) -> Bools:
    """Choose from the highest score down to `least`, but no span that overlaps an earlier one."""
    chosen, used = np.zeros(len(score), bool), bytearray(int(spans.stop.max(initial=0)))
    order = np.lexsort((spans.label, -spans.stop, spans.start, -score.round(9)))
    order = order[score[order] >= least]
    for k, start, stop in zip(
        order, spans.start[order].tolist(), spans.stop[order].tolist(), strict=True
    ):
        if used.find(1, start, stop) < 0:
            used[start:stop], chosen[k] = b"\1" * (stop - start), True
    return chosen


def _as_fit(layout: Layout, parameters: Parameters, judged: Judged) -> SpanFit:
    rows = np.column_stack(layout.in_characters(judged.spans))
    fit = SpanFit.of(rows, *judged[1:3], parameters=parameters, unlisted=np.zeros(0))
    fit, data = fit.with_unlisted(layout.data), layout.data
    if judged.beginnings is None:
        return fit
    # In a text that nobody read, a span may be likely though no one class or place is.
    lacking = np.bincount(layout.item[layout.sequence], judged.beginnings, data.n_items)
    listed = np.maximum(fit.probability, fit.chosen)
    lacking = lacking - np.bincount(fit.candidates.item, listed, data.n_items)
    return replace(fit, unlisted=np.maximum(fit.unlisted, lacking * (data.per_unit == 0)))


def _log_odds(probability: Floats) -> Floats:
    return np.asarray(scipy.special.logit(np.clip(probability, 0.005, 0.995)))


def _calibration(data: Spans, parts: list[SpanFit], fold: Ints) -> Floats:
    """The slope and shift of the log odds that fit the held-out spans best (Platt 1999)."""
    held = [(part, part.chosen & (fold[part.candidates.item] == k)) for k, part in enumerate(parts)]
    spans = Marks.of(np.concatenate([part.spans[rows] for part, rows in held]))
    probability = np.concatenate([part.probability[rows] for part, rows in held])
    is_true = spans.find(data.known_marks) >= 0
    design = np.column_stack([_log_odds(probability), np.ones(len(is_true))])
    neutral = np.array([1.0, 0.0])

    def loss(line: Floats) -> tuple[float, Floats]:
        odds, pull = design @ line, CALIBRATION_PULL * (line - neutral)
        misfit = np.sum(np.logaddexp(0, odds) - is_true * odds) + pull @ (line - neutral) / 2
        return misfit, design.T @ (scipy.special.expit(odds) - is_true) + pull

    bounds = [(0.1, None), (None, None)]
    return np.asarray(scipy.optimize.minimize(loss, neutral, jac=True, bounds=bounds).x)


def _calibrated(fit: SpanFit, line: Floats) -> SpanFit:
    slope, shift = line
    calibrated = scipy.special.expit(slope * _log_odds(fit.probability) + shift)
    return replace(fit, probability=np.where(fit.chosen, calibrated, fit.probability))
