"""What the methods for ratings share: the model of the annotators, intervals and known scores."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import special

from annotrust.core.arrays import Bools, Floats
from annotrust.core.errors import UnsupportedDataError
from annotrust.core.fit import Parameters
from annotrust.core.ratings import RatingFit, Ratings
from annotrust.core.voices import mean_per_voice
from annotrust.methods.frames.base import BaseMethod, Context
from annotrust.methods.frames.options import option
from annotrust.methods.rating import content, crowd
from annotrust.methods.rating.crowd import Beliefs, Crowd, Habits, Normal
from annotrust.methods.rating.line import Line, learn_line
from annotrust.methods.rating.units import Units, off_scale, off_scale_warnings
from annotrust.stats.calibration import FITTED
from annotrust.stats.camps import shared_dissent

WEIGHING_ROUNDS = 4
FAIR_CORRELATION = 0.5
"""The ratings of someone who surely follows the scores less well than this count for less."""


class Anchor(NamedTuple):
    """The average annotator, in whose units the scores are given."""

    scale: float
    bias: float
    noise: float

    @classmethod
    def of(cls, data: Ratings, habits: Habits, weight: Floats) -> "Anchor":
        counts = data.sum_by_annotator(weight) + 1e-9
        columns = np.abs(habits.scale), habits.bias, habits.noise
        scale, bias, noise = (float(np.average(column, weights=counts)) for column in columns)
        return cls(scale, bias, noise)

    def rates(self, scores: Normal) -> Normal:
        return Normal(self.scale * scores.mean + self.bias, self.scale**2 * scores.variance)


class View(NamedTuple):
    """The ratings' own account of a batch, in standard units, before any known score is used."""

    scores: Normal
    others: Normal
    reliability: Floats
    is_off: Bools


@dataclass(frozen=True, kw_only=True)
class RatingMethod(BaseMethod[Ratings, RatingFit]):
    """Learns the model of `crowd.py`, and leaves the score of an item to its subclass."""

    answer = Ratings.answer
    is_plain: ClassVar[bool] = True
    """Whether its scores stay as they are, whatever the content and the known scores."""

    shared_error: float = option(FITTED[answer]["shared"], minimum=0)
    """The variance of the error that all annotators make alike, relative to their own noise."""
    max_iter: int = option(200, minimum=1)
    tol: float = option(1e-5, minimum=0)

    @abstractmethod
    def scores(
        self, data: Ratings, y: Floats, model: Normal, weight: Floats, trust: float, anchor: Anchor
    ) -> Normal:
        """The scores in standard units, from the ratings `y`, their weights and the model."""

    def check(self, data: Ratings) -> None:
        if self.is_plain and data.is_other_unit(data.gold[data.has_gold]):
            raise UnsupportedDataError(
                f"The known scores are in another unit than the ratings, which {self.name} cannot "
                "convert. Use auto, or give them on the ratings' scale."
            )

    def fit(self, data: Ratings, context: Context) -> RatingFit:
        usable = ~off_scale(data)
        units = Units.of(data.value[usable], data.steps)
        y = mean_per_voice(data.item, data.annotator, units.standard(data.value), usable)
        run = crowd.learn(data, y, usable * data.say, max_iter=self.max_iter, tol=self.tol)
        habits, prior, weight = run.state
        shared = {"units": np.array(units), "anchor": np.array(Anchor.of(data, habits, weight))}
        if not self.is_plain:
            items = crowd.e_step(data, y, usable * data.say, run.state).items
            prior, arrays = content.learn_prior(data, prior, items)
            shared |= arrays
        shared["trust"] = np.array(_trust(data, y, usable * data.say, run.state))
        newcomer = habits.of_newcomer()._asdict()
        parameters = Parameters(shared=shared, per_annotator=habits._asdict(), newcomer=newcomer)

        view = self._view(data, parameters, prior)
        line, held_out, warnings = learn_line(data, units, view.scores, may_move=not self.is_plain)
        parameters = replace(parameters, shared=shared | line.arrays())
        fit = self._conclude(data, parameters, view, held_out)
        warnings = (*fit.warnings, *warnings)
        return replace(fit, history=run.history, converged=run.converged, warnings=warnings)

    def predict(self, data: Ratings, parameters: Parameters) -> RatingFit:
        view = self._view(data, parameters, content.saved_prior(data, parameters.shared))
        return self._conclude(data, parameters, view, np.zeros(0))

    def _view(self, data: Ratings, parameters: Parameters, prior: Normal) -> View:
        units, anchor = Units(*parameters["units"]), Anchor(*parameters["anchor"])
        habits, is_off = Habits(*(parameters[name] for name in Habits._fields)), off_scale(data)
        y = units.standard(data.value)
        heard = mean_per_voice(data.item, data.annotator, y, ~is_off)
        beliefs = _weigh(data, heard, ~is_off * data.say, habits, prior)
        model = anchor.rates(beliefs.items)
        at_best = habits._replace(scale=habits.scale + 3 * np.sqrt(habits.scale_variance))
        follows = (at_best.correlation / FAIR_CORRELATION).clip(0.01, 1)[data.annotator]
        trust = float(parameters["trust"])
        weight = trust * beliefs.weight * follows + (1 - trust) * data.say * ~is_off
        own = self.scores(data, y, model, weight, trust, anchor)
        mean, variance = np.where(data.per_item > 0, own, model)
        reliability = crowd.reliability(heard, habits, data.annotator, beliefs)
        # Annotators who agree on a step still share the error of rounding to it.
        rounding = (np.diff(data.steps).min() / units.spread) ** 2 / 12 if data.n_classes > 1 else 0
        return View(
            scores=Normal(mean, variance + self.shared_error * max(anchor.noise, rounding) + 1e-12),
            others=anchor.rates(beliefs.others),
            reliability=reliability * ~is_off,
            is_off=is_off,
        )

    def _conclude(
        self, data: Ratings, parameters: Parameters, view: View, held_out: Floats
    ) -> RatingFit:
        """The fit in the caller's units, within the scale.

        `held_out` has the scores of the gold.
        """
        units, line = Units(*parameters["units"]), Line.from_arrays(parameters.shared)
        on_scale = data.value[~view.is_off]
        ends = on_scale.min(initial=units.lowest), on_scale.max(initial=units.highest)
        lowest, highest = ends if line.is_bounded else (-np.inf, np.inf)
        mean, variance = line.apply(view.scores)
        score, held_out = units.original(mean), units.original(held_out)
        if not self.is_plain:
            score, held_out = score.clip(lowest, highest), held_out.clip(lowest, highest)
        deviation = units.spread * np.sqrt(variance)
        reach = special.ndtri(0.95) * deviation
        return RatingFit(
            score=score,
            deviation=deviation,
            low=np.minimum(np.maximum(score - reach, lowest), score),
            high=np.maximum(np.minimum(score + reach, highest), score),
            others=units.original(view.others.mean),
            others_variance=units.spread**2 * view.others.variance,
            held_out=np.column_stack([held_out, deviation[data.has_gold]]),
            reliability=view.reliability,
            parameters=parameters,
            details={"uses_content": "content" in parameters, **line.in_units(units)},
            warnings=tuple(off_scale_warnings(data, view.is_off)),
        )


def _trust(data: Ratings, y: Floats, usable: Floats, fitted: Crowd) -> float:
    """How far the ratings can show who is right, from 0 to 1. Two camps cannot show it."""
    if not (data.is_shared.any() and fitted.habits.majority_sign):
        return 0.0
    score = crowd.e_step(data, y, usable, fitted).items.mean[data.item]
    residual = y - fitted.habits.scale[data.annotator] * score - fitted.habits.bias[data.annotator]
    return max(1 - 3 * shared_dissent(data.item, data.annotator, residual * usable), 0)


def _weigh(data: Ratings, y: Floats, usable: Floats, habits: Habits, prior: Normal) -> Beliefs:
    """The E step, repeated so that the ratings that look like guesses drop out of it."""
    beliefs = crowd.e_step(data, y, usable, Crowd(habits, prior, usable))
    for _ in range(WEIGHING_ROUNDS - 1):
        beliefs = crowd.e_step(data, y, usable, Crowd(habits, prior, beliefs.weight))
    return beliefs
