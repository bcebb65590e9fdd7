"""The maths of free text. A prediction is a text's expected word error rate, and its true one."""

from functools import cached_property

import numpy as np

from annotrust.analysis.measure import Figure, Measure, Quantity
from annotrust.analysis.totals import Totals
from annotrust.core.arrays import Array, Floats, Ints
from annotrust.core.texts import TextFit, Texts, error_rates, keys_of, lengths
from annotrust.kinds.text.agreement import agreeing
from annotrust.stats.calibration import share_range
from annotrust.stats.intervals import Interval


class TextMeasure(Measure[Texts, TextFit]):
    """Every item counts alike, and as many cases as a usual answer has words."""

    figure = Figure(
        "error",
        "Error",
        "{answers} should have a word error rate of {value}",
        "text",
        aim="for the word error rate",
        is_error=True,
        note="The error is the share of words to put in, take out or replace.",
    )
    coefficients = {
        "krippendorff_alpha": "Krippendorff's alpha",
        "word_agreement": "Agreement on words",
        "raw_agreement": "Agreement on whole answers",
    }
    agreeing = staticmethod(agreeing)

    @cached_property
    def final_words(self) -> Array:
        return keys_of(self.fit.text)

    @cached_property
    def predictions(self) -> Floats:
        """A row per item: the error that is expected, any that is known, and the text's length."""
        data, final, found = self.data, self.final_words, np.zeros(self.data.n_items)
        found[data.is_known] = error_rates(final[data.is_known], keys_of(data.known[data.is_known]))
        return np.column_stack([self.fit.error, found, lengths(final)])

    def expected(self, predictions: Floats, units: Ints | slice) -> Floats:
        return self._losses(predictions[:, 0])

    def observed(self, predictions: Floats, units: Ints) -> Floats:
        return self._losses(predictions[:, 1])

    def final(self, units: Ints) -> Array:
        return np.asarray(self.fit.text[units])

    @property
    def confidence(self) -> Floats:
        return self.fit.confidence

    def overturn_chance(self, units: Ints) -> float:
        """A long text is seldom flawless, so the errors that its words were found to have count."""
        _, error, length = self.predictions[units].T
        is_right = (1 - min(error.mean(), 1)) ** length.clip(1)
        return float(1 - min(self.usually_at_least(self.confidence[units].mean()), is_right.mean()))

    def presumed_loss(self, totals: Totals) -> Interval:
        """The range of the loss, which allows that two who agree against the result may be right.

        Where somebody's own answer was chosen, its distance from the others may be their fault.
        """
        if not self.method.probabilistic:
            return Interval(np.nan, np.nan, np.nan)
        (loss, low, high), cases = super().presumed_loss(totals), totals.open.cases
        if not self.fit.details["merged"]:
            low = min(
                low, cases * (1 - share_range(1 - min(loss / 2 / max(cases, 1), 1), cases).high)
            )
            return Interval(loss, low, high)
        seconded = self._seconded()[~self.data.is_known].sum() * self._usual_length
        return Interval(loss, low, max(high, min(loss + seconded, cases)))

    def scores(self, predictions: Floats, units: Ints) -> dict[str, float]:
        error = predictions[:, 1]
        return {"error": float(100 * error.mean()), "accuracy": float(100 * np.mean(error == 0))}

    @property
    def own_quantity(self) -> Quantity:
        found = np.where(self.data.is_known, self.predictions[:, 2], np.nan)
        predicted = self.blind(lambda rows: rows[:, 2])
        return Quantity(found, predicted, "number of words per item", (0, np.inf))

    def presumed_mean(self, mean: Floats, poorest: float) -> Interval:
        """All the errors may be words too many, or else words that are missing."""
        return Interval(mean, mean / (1 + poorest), mean / max(1 - poorest, 1e-9))

    def least_confidence(self, figure: float) -> float:
        return float(np.mean((1 - min(figure, 1)) ** self.predictions[:, 2].clip(1)))

    def answer_errors(self, rows: Ints) -> Floats:
        true = keys_of(self.data.known[self.data.item[rows]])
        return np.sqrt(error_rates(self.data.words[rows], true))

    def _seconded(self) -> Floats:
        """Per item, the result's error by the nearer of two answers that share a departure."""
        data, (row, peer, edits) = self.data, self.data.compared
        share = error_rates(self.final_words[data.item], data.words)
        off = (share * data.length.clip(1)).round()
        kin, found = data.who.kin[data.annotator], np.zeros(data.n_items)
        is_shared = (off[row] + off[peer] > edits) & (kin[row] != kin[peer])
        np.maximum.at(found, data.item[row], np.minimum(share[row], share[peer]) * is_shared)
        return found

    def _losses(self, error: Floats) -> Floats:
        """At most all of an item is wrong, however short its true text."""
        return np.column_stack([error.clip(max=1), np.ones(len(error))]) * self._usual_length

    @cached_property
    def _usual_length(self) -> float:
        return float(np.median(self.data.length).clip(1)) if len(self.data) else 1.0
