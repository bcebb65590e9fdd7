"""The maths of comparisons. A prediction is the gap between a pair's scores, and its variance."""

from functools import cached_property

import numpy as np
from scipy import special

from annotrust.analysis.measure import SURE, Figure, Measure, one_each
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.comparisons import Comparisons, PairFit
from annotrust.kinds.pair.agreement import agreeing
from annotrust.kinds.pair.order import DECIMALS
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

    def overturns(self, units: Ints) -> Bools:
        return np.asarray(_won(self.predictions[units]) != self.data.known[units])


def _won(predictions: Floats) -> Floats:
    return (np.sign(predictions[:, 0].round(DECIMALS)) + 1) / 2
