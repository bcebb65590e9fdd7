"""The maths of comparisons. A prediction is the gap between a pair's scores, and its variance."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from annotrust.analysis.measure import SURE, Figure, Measure, Quantity, one_each
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.comparisons import Comparisons, PairFit
from annotrust.kinds.pair.agreement import agreeing
from annotrust.kinds.pair.order import DECIMALS
from annotrust.kinds.pair.standings import corrected
from annotrust.stats.calibration import FITTED, pool, tempering


class PairMeasure(Measure[Comparisons, PairFit]):
    """A pair is right if its better item wins. One that is known to be a tie counts for nothing."""

    figure = Figure(
        "accuracy",
        "Accuracy",
        "{value} of {answers} should be in the right order",
        "pair",
        "n_pairs",
    )
    coefficients = {
        "krippendorff_alpha": "Krippendorff's alpha",
        "raw_agreement": "Raw agreement",
        "gwet_ac1": "Gwet's AC1",
    }
    units_are_linked = True
    agreeing = staticmethod(agreeing)

    @cached_property
    def predictions(self) -> Floats:
        if self.data.by_prompt and self.fit.on_prompts is not None:
            return np.nan_to_num(self.fit.on_prompts)
        return np.nan_to_num(np.column_stack(self.fit.gap(*self.data.pairs[:2])))

    def expected(self, predictions: Floats, units: Ints | slice) -> Floats:
        """A crowd sees only part of what makes an item better, however many of them are asked.

        So a pair is calibrated as two classes are: the model's chance is pooled with that of a
        typical annotator's vote, and tempered by the crowd's lead over guessing.
        """
        gap, variance = predictions[:, :1] * [-1, 1], predictions[:, 1:]
        members = special.ndtr(gap / np.sqrt(variance)), special.expit(gap)
        power = tempering(self._lead, **FITTED[Annotations.answer])
        return one_each(pool(members, (1, 1), power).min(axis=1))

    @cached_property
    def _lead(self) -> float:
        """How far answers side with the item that all the others favour. Ties say nothing."""
        choice = 2 * self.data.won - 1
        return float(choice @ np.sign(self.fit.expected - 0.5) / max(choice @ choice, 1))

    def observed(self, predictions: Floats, units: Ints) -> Floats:
        known = self.data.known[units]
        return one_each(np.abs(_won(predictions) - known)) * (known != 0.5)[:, None]

    def final(self, units: Ints | slice) -> Floats:
        return np.where(self.data.is_known, self.data.known, _won(self.predictions))[units]

    @property
    def is_sure(self) -> Bools:
        """The order of a pair rests on its items' other comparisons too."""
        return np.asarray(self.confidence >= SURE)

    @property
    def can_compare(self) -> bool:
        return bool(self.data.n_compared.max(initial=0) > 1)

    @property
    def own_quantity(self) -> Quantity:
        """The first item's share of the win. Known answers bear on other units, so none is used."""
        data = self.data
        say = data.say * (self.fit.parameters["skill"].clip(0)[data.annotator] + 1e-9)
        won, total = (np.bincount(data.unit, x, data.n_units) for x in (say * data.first_won, say))
        return Quantity(data.known, (won + 1e-12) / (total + 2e-12), "share of wins", is_merit=True)

    def answer_errors(self, rows: Ints) -> Floats:
        known = self.data.known[self.data.unit[rows]]
        return np.where(known == 0.5, np.nan, np.sqrt(np.abs(self.data.first_won[rows] - known)))

    def made_final(self) -> "PairMeasure":
        data = self.data
        if data.entries is None or data.sampled.sum() < self.figure.min_sample:
            return self
        return PairMeasure(
            data, corrected(data, self.fit, self.own_quantity.predicted), self.method
        )

    def pull(self, say: Floats) -> Floats | None:
        data = self.data
        toward = np.bincount(data.unit, say * (2 * data.first_won - 1), data.n_units)
        return np.column_stack([toward, 0 * toward]) if data.by_prompt else None

    def pulled(self, predictions: Floats, pull: Floats) -> Floats:
        return predictions + pull

    def log_loss(self, predictions: Floats, units: Ints) -> Floats:
        way = 2 * self.data.known[units] - 1
        return np.asarray(-special.log_expit(way * predictions[:, 0]))

    def with_predictions(self, predictions: Floats) -> PairFit:
        return replace(self.fit, on_prompts=predictions)

    def overturns(self, units: Ints) -> Bools:
        return np.asarray(_won(self.predictions[units]) != self.data.known[units])


def _won(predictions: Floats) -> Floats:
    return (np.sign(predictions[:, 0].round(DECIMALS)) + 1) / 2
