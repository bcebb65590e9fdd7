"""The one path from answers to a fit, for every kind and wherever the answers are held."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annotrust.analysis.measure import FOLDS, Measure
from annotrust.analysis.sample import with_evaluation_sample
from annotrust.analysis.stated import heeding_confidence
from annotrust.core.arrays import Floats
from annotrust.core.errors import SettingError
from annotrust.core.fit import Parameters
from annotrust.core.responses import Responses
from annotrust.methods.frames.base import BaseMethod, Context
from annotrust.methods.trained import TrainedMethod
from annotrust.registry import Kind
from annotrust.store.schema import PRIOR_FILE

AnyMeasure = Measure[Any, Any]

UNMOVED = 0.005
"""If gold changes fewer of the other answers than this, the fit without it can stand in for it."""


@dataclass
class Job:
    """Answers that wait for a fit. A subclass may keep most of them elsewhere."""

    kind: Kind
    data: Any
    """The units on this machine: all, or those with known answers and a sample of the rest."""
    n_units: int | None = None
    """How many there are, if `data` does not have them all."""

    def attempt(self, method: BaseMethod, context: Context, seen: Any) -> Any:
        """Fit to all the answers, with the gold of `seen`, which is otherwise `data`."""
        return method.fit(seen, context)

    def track_record(self, final: AnyMeasure) -> Floats:
        data = final.data
        return np.column_stack([data.sum_by_annotator(final.track_scores), data.per_annotator])

    def run(
        self, method: BaseMethod, earlier: TrainedMethod | None, seed: int
    ) -> tuple[AnyMeasure, TrainedMethod]:
        """Fit `method`, building on any earlier model."""
        data, context = self.kind.codec.finished(self.data), Context(seed=seed)
        if earlier is not None:
            if earlier.has_counted(data):
                raise SettingError(
                    "The prior has learned from these annotations already, and would count them "
                    "twice. Use a model from before them: a folder keeps the one that its run "
                    f"built on as {PRIOR_FILE}. Or leave the prior out."
                )
            context = replace(context, prior=earlier.parameters_for(data.annotators))
        if _knows_any(data):
            method.check(data.knowing(data.has_gold | data.sampled))
            final = self._with_known_answers(data, method, context)
        else:
            method.check(data)
            final = _finished(self.kind.measure(data, self.attempt(method, context, data), method))
        model = TrainedMethod.of(method, data, final.fit, self.track_record(final), seed)
        return final, model.after(earlier)

    def _with_known_answers(self, given: Any, method: BaseMethod, context: Context) -> AnyMeasure:
        """A blind fit shows which known answers are random, and a second fit learns from those."""
        first = (self.kind.methods["auto"](), Context()) if method.needs.gold else (method, context)
        blind = self.kind.measure(given, self.attempt(*first, given.knowing(False)), method)
        blind = replace(blind, data=with_evaluation_sample(blind, self.n_units or given.n_units))
        data, gold = blind.data, blind.data.has_gold
        if gold.any() or method.needs.gold:
            method.check(seen := data.knowing(gold))
            taught = replace(blind, fit=self.attempt(method, context, seen))
            judged = self._judge_gold(taught, blind, context)
            # Gold is given to be learned from, and a review's sample to measure.
            is_wanted = blind.needs_gold or (gold & given.has_gold).any()
            if is_wanted or blind.gains_from(judged, np.flatnonzero(gold)):
                held_out = taught.predictions[data.is_known]
                held_out[gold[data.is_known]] = judged[data.is_known[gold]]
                return _made_final(taught, held_out, context)
        return _made_final(blind, blind.predictions[data.is_known], context)

    def _judge_gold(self, taught: AnyMeasure, blind: AnyMeasure, context: Context) -> Floats:
        """Each gold unit's prediction by a fit that learned from the other gold alone."""
        if taught.fit.held_out is not None:
            return np.asarray(taught.fit.held_out)
        gold = taught.data.has_gold
        moved = taught.differs_from(blind, np.flatnonzero(~gold))
        if gold.sum() < FOLDS or taught.units_are_linked or moved.sum() <= UNMOVED * len(moved):
            return blind.predictions[gold]
        return taught.cross_predicted(
            gold, lambda seen: self.attempt(taught.method, context, seen), context
        )


def predict(kind: Kind, data: Any, method: BaseMethod, parameters: Parameters) -> AnyMeasure:
    """Judge a batch that has been adopted, and learn nothing from it."""
    data = kind.codec.finished(data)
    if method.needs.content and not data.content:
        method.check(data)
    fit = replace(method.predict(data.knowing(False), parameters), parameters=parameters)
    blind = kind.measure(data, fit, method)
    if not _knows_any(data):
        return _finished(blind)
    blind = replace(blind, data=with_evaluation_sample(blind, data.n_units))
    return _made_final(blind, blind.predictions[data.is_known], Context())


def _knows_any(data: Responses) -> bool:
    return bool(len(data.rulings.units) or data.has_gold.any())


def _made_final(measure: AnyMeasure, held_out: Floats, context: Context) -> AnyMeasure:
    """Certain of every known answer, whether or not the fit learned from it."""
    data, fit = measure.data, measure.fit
    if measure.units_are_linked:

        def rescored(seen: Responses) -> Any:
            return measure.method.predict(seen, fit.parameters)

        held_out = measure.cross_predicted(data.is_known, rescored, context)
        course = {name: getattr(fit, name) for name in ("history", "converged", "warnings")}
        fit = replace(rescored(data.knowing(data.is_known)), **course)
    return _finished(replace(measure, fit=replace(fit, held_out=held_out)))


def _finished(measure: AnyMeasure) -> AnyMeasure:
    return heeding_confidence(measure).made_final()
