"""The maths of comparisons. A prediction is the gap between a pair's scores, and its variance."""

from functools import cached_property

import numpy as np
from scipy import special

from annotrust.analysis.measure import SURE, Figure, Measure, one_each
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.comparisons import Comparisons, PairFit
from annotrust.kinds.pair.agreement import agreeing
from annotrust.kinds.pair.order import DECIMALS
from annotrust.stats.calibration import FITTED


class PairMeasure(Measure[Comparisons, PairFit]):
    """A pair is right if its better item wins. One that is known to be a tie counts for nothing."""

    figure = Figure(
        "accuracy",
        "Accuracy",
        "{value} of {answers} should be in the right order",
        "pair",
        "n_pairs",
    )
    coefficients = {"krippendorff_alpha": "Krippendorff's alpha", "raw_agreement": "Raw agreement"}
    units_are_linked = True
    agreeing = staticmethod(agreeing)

    @cached_property
    def predictions(self) -> Floats:
        return np.nan_to_num(np.column_stack(self.fit.gap(*self.data.pairs[:2])))

    def expected(self, predictions: Floats, units: Ints | slice) -> Floats:
        """A crowd sees only part of what makes an item better, however many of them are asked."""
        gap, variance = predictions.T
        gaps = self.predictions[:, 0]
        unseen = FITTED[self.data.answer]["shared"] * (gaps @ gaps) / max(len(gaps), 1)
        return one_each(special.ndtr(-np.abs(gap) / np.sqrt(variance + unseen)))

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
