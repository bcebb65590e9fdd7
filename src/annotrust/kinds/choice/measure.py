"""The maths of one class per item. A prediction is the probability of each class."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse, special

from annotrust.analysis.coefficients import Coefficients, Tally, Units, nominal, remarks
from annotrust.analysis.measure import Figure, Measure, one_each
from annotrust.analysis.randomness import PLAIN_Z
from annotrust.analysis.totals import Totals
from annotrust.core import scores
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.fit import Fit
from annotrust.core.ids import locate
from annotrust.engine.shards import LocalShards, Shard, Sums
from annotrust.kinds.choice import metrics
from annotrust.kinds.choice.agreement import agreeing
from annotrust.kinds.choice.likelihood import held_out_log_likelihood
from annotrust.methods.frames.base import Context, Method
from annotrust.stats.calibration import share_range
from annotrust.stats.intervals import Interval, wilson
from annotrust.stats.stacking import floored_log

MIN_ALPHA = 0.1
"""With less agreement than this, the labels may be no better than chance."""
DISSENTERS = 0.1
"""The share of all annotations that marks those who oppose the labels as a camp."""
CLEAR_GAIN_Z = 2.0


class VoteTotals(NamedTuple):
    tally: Tally
    n_unannotated: int
    n_ties: int
    expected_errors: float
    changed_from_majority: int
    by_votes: float
    """The open items' labels that should be right, going by the votes alone."""
    by_raw_model: float
    """The same figure if the model were right, and annotators shared no errors."""
    overruled: Ints
    """How many of their majorities, and how many unanimous votes, lost to another label."""
    decided: Ints
    """How many of them had a majority, and how many a unanimous vote, of two votes or more."""


class ChoiceMeasure(Measure[Annotations, Fit]):
    figure = Figure("accuracy", "Accuracy", "{value} of {answers} should be right", min_sample=20)
    coefficients = {
        "krippendorff_alpha": "Krippendorff's alpha",
        "fleiss_kappa": "Fleiss' kappa",
        "raw_agreement": "Raw agreement",
        "gwet_ac1": "Gwet's AC1",
    }
    agreeing = staticmethod(agreeing)
    method: Method

    @property
    def predictions(self) -> Floats:
        return self.fit.posterior

    def expected(self, predictions: Floats, units: Ints | slice) -> Floats:
        is_own = predictions is self.predictions
        return one_each(1 - (self.confidence if is_own else predictions.max(axis=1).astype(float)))

    def observed(self, predictions: Floats, units: Ints) -> Floats:
        return one_each(predictions.argmax(axis=1) != self.data.known[units])

    def final(self, units: Ints) -> Ints:
        return self.winners[0][units]

    @cached_property
    def confidence(self) -> Floats:
        return self.fit.posterior[np.arange(self.data.n_items), self.winners[0]].astype(float)

    @property
    def can_compare(self) -> bool:
        return self.data.n_classes > 1 and super().can_compare

    @property
    def answer_groups(self) -> Ints:
        return self.winners[0]

    def overturn_chance(self, units: Ints) -> float:
        """No public crowd is nearly always wrong, unless a camp within it is the one that knows."""
        data = self.data
        agreeing = data.sum_by_annotator(self.winners[0][data.item] == data.label)
        by_chance = special.bdtr(agreeing, data.per_annotator, 1 / data.n_classes)
        opposed = by_chance < special.ndtr(-PLAIN_Z)
        return float(data.per_annotator[opposed].sum() > DISSENTERS * len(data))

    def gains_from(self, taught: Floats, units: Ints) -> bool:
        """A small sample may move labels by chance, so it must clearly lower the Brier score."""
        cells = np.arange(len(units)), self.data.known[units]
        before, after = (
            np.square(p).sum(axis=1) - 2 * p[cells] for p in (self.predictions[units], taught)
        )
        gain = before - after
        return bool(gain.sum() > CLEAR_GAIN_Z * gain.std() * np.sqrt(len(gain)) and len(gain) > 1)

    def presumed_loss(self, totals: Totals) -> Interval:
        size, alpha = totals.open.count, nominal(totals.own.tally)["krippendorff_alpha"]
        by_model, by_votes = 1 - totals.open.losses.sum() / size, totals.own.by_votes / size
        right = by_model if self.method.calibrated else (by_model + by_votes) / 2
        right, low, high = share_range(right, size)
        low = min(low, by_votes, 1 / self.data.n_classes if (alpha or 0) < MIN_ALPHA else 1)
        high = max(high, wilson(min(totals.own.by_raw_model / size, 1), size).high)
        return Interval(*(float(size * (1 - share)) for share in (right, high, low)))

    def scores(self, predictions: Floats, units: Ints) -> dict[str, float]:
        return metrics.score(predictions, self.data.known[units])

    @staticmethod
    def explanatory_power(method: Method, data: Annotations, context: Context) -> dict[str, float]:
        return {"held_out_log_likelihood": held_out_log_likelihood(method, data, context)}

    def against(self, data: Annotations) -> Self:
        posterior = np.zeros((data.n_items, data.n_classes), self.fit.posterior.dtype)
        posterior[:, locate(self.data.classes, data.classes)] = self.fit.posterior
        return type(self)(data, Fit(posterior=posterior), self.method)

    def class_probabilities(self, predictions: Floats) -> Floats:
        return predictions

    def pull(self, say: Floats) -> Floats:
        return self.data.votes(say)

    def pulled(self, predictions: Floats, pull: Floats) -> Floats:
        return np.asarray(special.softmax(floored_log(predictions) + pull, axis=1))

    def log_loss(self, predictions: Floats, units: Ints) -> Floats:
        return -floored_log(predictions)[np.arange(len(units)), self.data.known[units]]

    def with_predictions(self, predictions: Floats) -> Fit:
        return replace(self.fit, posterior=predictions)

    def own_totals(self) -> VoteTotals:
        data, (label, tie), voted = self.data, self.winners, self.majority[0]
        is_open = ~data.is_known
        counts = *self._top_votes(), data.sum_by_item(data.voice)
        own, rival, total = (votes[is_open].round(9) for votes in counts)
        # The chance that the label would beat its closest rival if everyone were asked.
        would_win = special.betainc(rival + 1, own + 1, 0.5)
        needed = np.stack([total // 2 + 1, total]).clip(min=2)
        return VoteTotals(
            tally=Tally(*LocalShards(data, posterior=self.fit.posterior).sweep(_tally)),
            n_unannotated=int(np.sum(data.per_item == 0)),
            n_ties=int(tie.sum()),
            expected_errors=float(np.sum(1 - self.confidence)),
            changed_from_majority=int(np.sum((label != voted) & (voted >= 0))),
            by_votes=float(np.where(total > 0, would_win, self.confidence[is_open]).sum()),
            by_raw_model=float(self._raw_confidence()[is_open].sum()),
            overruled=np.sum(rival >= needed, axis=1),
            decided=np.sum(np.maximum(own, rival) >= needed, axis=1),
        )

    def agreement(self, totals: Totals) -> tuple[Coefficients, list[str]]:
        values = nominal(totals.own.tally)
        return values, remarks(values, self.data.n_annotators)

    @property
    def track_scores(self) -> Floats:
        return self.p_correct if self.fit.expected_accuracy is None else self.fit.expected_accuracy

    # The arrays behind the tables, in the codes and row order of `data`

    @cached_property
    def winners(self) -> tuple[Ints, Bools]:
        return scores.winners(self.fit.posterior)

    @cached_property
    def majority(self) -> tuple[Ints, Bools]:
        return scores.majority(self.data)

    @cached_property
    def p_correct(self) -> Floats:
        return self.fit.posterior[self.data.item, self.data.label].astype(float, copy=False)

    @cached_property
    def expected_accuracy(self) -> Floats:
        if self.fit.expected_accuracy is not None:
            return self.fit.expected_accuracy
        data, p_correct = self.data, self.p_correct
        total = data.sum_by_annotator(p_correct)[data.annotator]
        crowd = float(p_correct.sum()) / max(len(data), 1)
        count = data.per_annotator[data.annotator]
        return scores.accuracy_elsewhere(p_correct, total, count, crowd)

    @cached_property
    def reliability(self) -> Floats:
        if self.fit.reliability is not None:
            return self.fit.reliability
        return scores.reliability_from(self.expected_accuracy, self.p_correct, self.data.n_classes)

    def _raw_confidence(self) -> Floats:
        data, found = self.data, self.confidence.copy()
        if (raw := self.fit.raw_correct) is not None:
            rows = np.flatnonzero(data.label == self.winners[0][data.item])
            found[data.item[rows]] = raw[rows]
        return found

    def _top_votes(self) -> tuple[Floats, Floats]:
        """Per item: the votes for its label, and the most for any other class."""
        data = self.data
        is_own = data.label == self.winners[0][data.item]
        entries = ~is_own * data.voice, data.label, data.offsets
        others = sparse.csr_array(entries, shape=(data.n_items, data.n_classes), copy=True)
        others.sum_duplicates()
        return data.sum_by_item(is_own * data.voice), others.max(axis=1).toarray().ravel()


def _tally(shard: Shard) -> Sums:
    return Units.of(shard.votes, shard.n_classes).tally()
