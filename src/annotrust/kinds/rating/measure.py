"""The maths of ratings. A prediction is a score and its deviation; the loss is squared error."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from annotrust.analysis.measure import (
    FEWEST_FOR_SURE,
    NO_CLASSES,
    Figure,
    Measure,
    Quantity,
    one_each,
)
from annotrust.analysis.totals import Totals
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.errors import UnavailableError, UnsupportedDataError
from annotrust.core.ratings import RatingFit, Ratings, step_chances, step_edges
from annotrust.kinds.rating.agreement import agreeing
from annotrust.stats.calibration import FITTED
from annotrust.stats.intervals import Interval

NEAR = 0.5
"""Nobody corrects a score that is off by less than this share of the usual correction."""
LEAST_CORRELATION = 0.1
"""Someone who only guesses has errors that are large, and not infinite."""


class RatingMeasure(Measure[Ratings, RatingFit]):
    figure = Figure(
        "error",
        "Error",
        "{answers} should be off by {value}",
        "score",
        aim="for the error",
        is_share=False,
        is_error=True,
        note="That is the root mean square error.",
    )
    coefficients = {
        "krippendorff_alpha": "Krippendorff's alpha",
        "icc": "One-way ICC(1,1)",
        "icc_of_mean": "One-way ICC(1,k) of an item's mean",
        "icc_2_1": "Two-way ICC(2,1) = ICC(A,1), absolute",
        "icc_2_k": "Two-way ICC(2,k) = ICC(A,k), absolute",
        "icc_3_1": "Two-way ICC(3,1) = ICC(C,1), consistency",
        "icc_3_k": "Two-way ICC(3,k) = ICC(C,k), consistency",
    }
    agreeing = staticmethod(agreeing)

    @cached_property
    def predictions(self) -> Floats:
        return np.column_stack([self.fit.score, self.fit.deviation])

    def expected(self, predictions: Floats, units: Ints | slice) -> Floats:
        """The model's variance, and how far from the others lie those who are usually reliable."""
        data, fit = self.data, self.fit
        usual = data.sum_by_annotator(np.asarray(fit.reliability)) / data.per_annotator.clip(1)
        apart = data.sum_by_item(usual[data.annotator] * (data.value - fit.others) ** 2)
        return one_each(predictions[:, 1] ** 2 + (apart / data.per_item.clip(1) ** 2)[units])

    def observed(self, predictions: Floats, units: Ints) -> Floats:
        return one_each((predictions[:, 0] - self.data.known[units]) ** 2)

    def final(self, units: Ints) -> Floats:
        """The nearest step, where there are steps."""
        if self.data.n_classes:
            return self.data.steps[self.nearest[units]]
        return self.fit.score[units].round(self.decimals)

    @property
    def confidence(self) -> Floats:
        if (probabilities := self.class_probabilities(self.predictions)) is None:
            raise UnavailableError(f"A score is never exactly right. {NO_CLASSES}")
        return probabilities[np.arange(len(probabilities)), self.nearest]

    @cached_property
    def nearest(self) -> Ints:
        """Per item, a step. The likeliest would be an end of the scale wherever doubt is great."""
        if self.fit.step is not None:
            return self.fit.step
        return np.searchsorted(step_edges(self.data.steps)[1:-1], self.fit.score)

    @property
    def is_sure(self) -> Bools:
        """No score is certain, so the audit allows for each one's deviation instead."""
        return np.asarray(self.data.per_item >= FEWEST_FOR_SURE)

    @property
    def needs_gold(self) -> bool:
        """Whether the known scores are in another unit, among which the others must not stand."""
        return self.data.is_other_unit(self.data.known[self.data.is_known])

    @property
    def answer_groups(self) -> Ints:
        score = self.fit.score
        return np.searchsorted(np.quantile(score, [0.25, 0.5, 0.75]), score)

    def overturns(self, units: Ints) -> Bools:
        low, high = self._accepted(units)
        return np.asarray((self.data.known[units] < low) | (self.data.known[units] > high))

    def overturn_chance(self, units: Ints) -> float:
        """Corrections have no small errors. Normal errors around any line through them would."""
        known, (low, high) = self.data.known[units], self._accepted(units)
        design = np.column_stack([np.ones(len(units)), self.fit.score[units]])
        line = design @ np.linalg.lstsq(design, known)[0]
        spread = np.sqrt(np.sum((known - line) ** 2) / max(len(units) - 2, 1)) + 1e-300
        return float(1 - np.mean(np.subtract(*special.ndtr(([high, low] - line) / spread))))

    def presumed_loss(self, totals: Totals) -> Interval:
        below, above = FITTED[self.data.answer]["reach"]
        loss, low, high = np.exp([0, -below, above]) ** 2 * np.sum(self.fit.deviation**2)
        # Many annotators who share no error leave less: that of a mean, or half of it if weighted.
        data, size = self.data, self.data.per_item.clip(1)
        scatter = data.sum_by_item((data.value - data.means[data.item]) ** 2) / size**2
        least = scatter[~data.is_known].sum() / 4 if self.can_compare else low
        return Interval(loss, min(low, least), high)

    def against(self, data: Ratings) -> Self:
        known, score = data.known[data.is_known], self.fit.score[data.is_known]
        if data.is_other_unit(known) != data.is_other_unit(score):
            raise UnsupportedDataError(
                "The known scores are in another unit than the result's. Give them in the same "
                "unit, or let auto learn theirs from other known scores, as --use-gold does."
            )
        return super().against(data)

    def class_probabilities(self, predictions: Floats) -> Floats | None:
        return step_chances(self.data.steps, *predictions.T) if self.data.n_classes else None

    @property
    def own_quantity(self) -> Quantity:
        scores = self.blind(lambda rows: rows[:, 0])
        return Quantity(self.data.known, scores, "mean score", (-np.inf, np.inf))

    def presumed_mean(self, mean: Floats, poorest: float) -> Interval:
        return Interval(mean, mean - poorest, mean + poorest)

    def answer_errors(self, rows: Ints) -> Floats:
        """Each rating's error in true units, without its annotator's bias and scale."""
        who = self.data.annotator[rows]
        size = np.bincount(who)[who]
        given, known = self.data.value[rows], self.data.known[self.data.item[rows]]
        x, y = (values - np.bincount(who, values)[who] / size for values in (given, known))
        xx, xy, yy = (np.bincount(who, product)[who] for product in (x * x, x * y, y * y))
        can_tell = (size > 2) & (xx > 0) & (yy > 0)
        scale = np.maximum(np.abs(xy), LEAST_CORRELATION * np.sqrt(xx * yy)) * np.where(
            xy < 0, -1, 1
        )
        return np.where(can_tell, (x * yy - y * xy) / np.where(can_tell, scale, 1), np.nan)

    def pull(self, say: Floats) -> Floats:
        """Toward the surer of an item's ratings, and to a smaller deviation where all are sure."""
        data = self.data
        moves = np.column_stack([data.value - data.means[data.item], np.full(len(data), -0.5)])
        return data.sum_by_item(say[:, None] * moves) / data.per_item.clip(1)[:, None]

    def pulled(self, predictions: Floats, pull: Floats) -> Floats:
        return np.c_[predictions[:, 0] + pull[:, 0], predictions[:, 1] * np.exp(pull[:, 1])]

    def log_loss(self, predictions: Floats, units: Ints) -> Floats:
        """The log loss, with deviations scaled to the errors so that only their order counts."""
        deviation = predictions[:, 1].clip(1e-9)
        squares = ((predictions[:, 0] - self.data.known[units]) / deviation) ** 2
        usual = squares[self.data.sampled[units]].mean() + 1e-12
        return np.asarray(np.log(deviation) + (np.log(usual) + squares / usual) / 2)

    def with_predictions(self, predictions: Floats) -> RatingFit:
        fit, (score, deviation) = self.fit, predictions.T
        stretch = deviation / fit.deviation.clip(1e-300)
        low, high = (score + (end - fit.score) * stretch for end in (fit.low, fit.high))
        return replace(fit, score=score, deviation=deviation, low=low, high=high)

    def least_confidence(self, figure: float) -> float:
        stretch = figure / (np.sqrt(np.mean(self.fit.deviation**2)) or 1)
        fit = replace(self.fit, deviation=self.fit.deviation * stretch)
        return float(RatingMeasure(self.data, fit, self.method).confidence.mean())

    @cached_property
    def decimals(self) -> int:
        """As many decimals as show a tenth of the usual error."""
        usual = np.sqrt(np.sum(self.fit.deviation**2) / max(int(np.sum(self.fit.deviation > 0)), 1))
        return max(1 - int(np.floor(np.log10(usual or 1))), 0)

    def _accepted(self, units: Ints) -> tuple[Floats, Floats]:
        """The true scores at which nobody would correct these: near, and on the same step."""
        score, edges = self.fit.score[units], step_edges(self.data.steps)
        reach = NEAR * np.sqrt(np.mean((self.data.known[units] - score) ** 2))
        above = np.searchsorted(edges, score)
        return np.maximum(score - reach, edges[above - 1]), np.minimum(score + reach, edges[above])
