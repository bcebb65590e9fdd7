"""The maths of multi-select answers. A prediction is the chance that each class applies."""

from dataclasses import replace

import numpy as np
from scipy import special

from annotrust.analysis.evaluation import f1_scores
from annotrust.analysis.measure import Figure, Measure, one_each
from annotrust.core.arrays import Array, Floats, Ints
from annotrust.core.selections import SelectionFit, Selections
from annotrust.kinds.multi.agreement import agreeing
from annotrust.stats.calibration import FITTED
from annotrust.stats.stacking import FLOOR


class MultiMeasure(Measure[Selections, SelectionFit]):
    """An item is right if all of its classes are."""

    figure = Figure(
        "accuracy",
        "Accuracy",
        "{value} of {answers} should have exactly the right classes",
        "item",
        min_sample=20,
    )
    coefficients = {"krippendorff_alpha": "Krippendorff's alpha", "pairwise_f1": "Pairwise F1"}
    classes_exclude = False
    agreeing = staticmethod(agreeing)

    @property
    def predictions(self) -> Floats:
        return self.fit.posterior

    def expected(self, predictions: Floats, units: Ints | slice) -> Floats:
        right = np.maximum(predictions, 1 - predictions).prod(axis=1)
        # On some items even a unanimous crowd differs from an expert.
        return one_each(1 - (1 - FITTED[self.data.answer]["shared"]) * right)

    def observed(self, predictions: Floats, units: Ints) -> Floats:
        return one_each((self.data.known[units] == (predictions <= 0.5)).any(axis=1))

    def final(self, units: Ints | slice) -> Array:
        return (self.fit.posterior[units] > 0.5).astype(np.int8)

    @property
    def answer_groups(self) -> Ints:
        """The likeliest class, or none."""
        return np.asarray(np.insert(self.fit.posterior, 0, 0.5, axis=1).argmax(axis=1))

    def scores(self, predictions: Floats, units: Ints) -> dict[str, float]:
        known, applies = self.data.known[units], predictions > 0.5
        counts = np.sum(applies & (known == 1)), np.sum(applies & (known >= 0)), np.sum(known == 1)
        is_whole = self.data.is_known[units]  # Partial gold cannot show that a set is right.
        return super().scores(predictions[is_whole], units[is_whole]) | f1_scores(*counts)

    def class_probabilities(self, predictions: Floats) -> Floats:
        return predictions

    def pull(self, say: Floats) -> Floats:
        return self.data.sum_by_item(say[:, None] * (2 * self.data.ticks - 1))

    def pulled(self, predictions: Floats, pull: Floats) -> Floats:
        return np.asarray(special.expit(special.logit(predictions.clip(FLOOR, 1 - FLOOR)) + pull))

    def log_loss(self, predictions: Floats, units: Ints) -> Floats:
        right = np.where(self.data.known[units] == 1, predictions, 1 - predictions)
        return np.asarray(-np.log(right + FLOOR).sum(axis=1))

    def with_predictions(self, predictions: Floats) -> SelectionFit:
        return replace(self.fit, posterior=predictions)
