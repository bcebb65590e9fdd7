"""What one more label is expected to be worth.

An item's doubt is its expected Brier score, `1 - sum(p**2)`. A label's gain is the doubt that it
is expected to remove. Unlike the drop in expected errors, that is above zero for a label which
could not change the label by itself but might with the next one.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from annotrust.analysis.outcome import Outcome
from annotrust.core.annotations import NO_GOLD, Annotations
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.ids import locate
from annotrust.stats.intervals import Z_90

BLOCK_CELLS = 2_000_000
LEADING_CLASSES = 8
NO_DOUBT = 1e-4
"""An item with less doubt than this is worth no further label."""
OPTIMISM = 0.3  # The share of the way to the top of their interval at which annotators are rated.
UNTESTED = 0.5  # The chance of knowing the answer, when nobody's work could be checked.


def beliefs(result: Outcome) -> Floats:
    """Class probabilities. Scores are replaced by a vote weighted by the audited accuracies."""
    if result.model.method.probabilistic:
        return result.fit.posterior
    data = result.data
    right = np.clip(_audited(result)["accuracy"].to_numpy(), 1 / data.n_classes, 0.99)
    weight = np.log(right * max(data.n_classes - 1, 1) / (1 - right))
    probabilities = special.softmax(data.votes(weight[data.annotator]), axis=1)
    probabilities[data.is_known] = result.fit.posterior[data.is_known]
    return np.asarray(probabilities)


@dataclass(frozen=True, eq=False)
class Outlook:
    """What is expected of annotators on items. Codes past the result's own stand for new ones."""

    result: Outcome
    n_items: int
    annotators: pd.Index

    @property
    def n_annotators(self) -> int:
        return len(self.annotators)

    @cached_property
    def is_newcomer(self) -> Bools:
        """Who has given no label, here or to the model."""
        return np.asarray(self._overall["n_annotations"] == 0)

    @cached_property
    def doubt(self) -> Floats:
        known = 1 - np.einsum("ik,ik->i", self._beliefs, self._beliefs)
        new = np.full(self.n_items - len(known), 1 - self._class_shares @ self._class_shares)
        doubt = np.r_[known, new]
        return np.where(doubt > NO_DOUBT, doubt, 0)

    @cached_property
    def accuracy(self) -> Floats:
        """Each annotator's overall accuracy, taken hopefully where little is known."""
        return self._overall["accuracy"].to_numpy() + self._benefit_of_doubt

    def strength(self, item: Ints, annotator: Ints) -> Floats:
        """Per pair, sorted by item: the doubt that the label removes over the doubt it leaves.

        Like precisions, the strengths of several labels on one item add up.
        """
        size = max(BLOCK_CELLS // max(len(np.unique(annotator)), self.result.data.n_classes), 1)
        cuts = np.searchsorted(item, np.unique(item)[size::size])
        blocks = zip(np.split(item, cuts), np.split(annotator, cuts), strict=True)
        gain = np.concatenate([self._gain(*block) for block in blocks])
        doubt = self.doubt[item]
        return gain / np.maximum(doubt - gain, 1e-3 * doubt + 1e-300)

    def _gain(self, item: Ints, annotator: Ints) -> Floats:
        items, row = np.unique(item, return_inverse=True)
        known = items[items < len(self._beliefs)]
        new = np.tile(self._class_shares, (len(items) - len(known), 1))
        right = self._accuracy_on(known, row, annotator)
        return expected_gain(np.vstack([self._beliefs[known], new]), row, right)

    def _accuracy_on(self, items: Ints, row: Ints, annotator: Ints) -> Floats:
        """The accuracy of each pair, judged from the item's content where the method can."""
        result, right = self.result, self.accuracy[annotator]
        if not (result.data.content and len(items)):
            return right
        who, column = np.unique(annotator, return_inverse=True)
        parameters = result.model.parameters.for_annotators(self._rows_in_model[who])
        table = result.model.method.expected_accuracy(_blank(result.data, items, who), parameters)
        if table is not None:
            seen = row < len(items)
            right[seen] = table[row[seen], column[seen]] + self._benefit_of_doubt[annotator[seen]]
        return right

    @cached_property
    def _overall(self) -> pd.DataFrame:
        """The audit, or the model's record of someone where earlier batches make that longer."""
        table = _audited(self.result).reset_index(drop=True).reindex(range(self.n_annotators))
        right, given = np.vstack([self.result.model.track_record, [0, 0]])[self._rows_in_model].T
        accuracy = (right + 1) / (given + 2)
        high = np.minimum(accuracy + Z_90 * np.sqrt(accuracy * (1 - accuracy) / (given + 2)), 1)
        longer = given > table["n_annotations"].fillna(0).to_numpy()
        table.loc[longer] = np.column_stack([given, accuracy, high])[longer]
        typical = table["accuracy"].mean()
        return table.fillna({"n_annotations": 0, "accuracy": typical, "accuracy_high": 1.0})

    @cached_property
    def _rows_in_model(self) -> Ints:
        return locate(self.annotators, self.result.model.annotators)

    @cached_property
    def _benefit_of_doubt(self) -> Floats:
        return OPTIMISM * (self._overall["accuracy_high"] - self._overall["accuracy"]).to_numpy()

    @cached_property
    def _beliefs(self) -> Floats:
        """The model's own. The doubt that calibration adds is one that no label would remove."""
        if self.result.fit.raw_correct is None:
            return beliefs(self.result)
        return np.asarray(self.result.auditor.class_chances(np.arange(self.result.data.n_items)))

    @cached_property
    def _class_shares(self) -> Floats:
        return np.asarray(self._beliefs.mean(axis=0))


def expected_gain(probabilities: Floats, row: Ints, accuracy: Floats) -> Floats:
    """The expected fall in the doubt of `probabilities[row]`, from a label of that accuracy.

    Errors are taken to be spread evenly, and nobody is credited for being worse than chance.
    """
    k = probabilities.shape[1]
    if k == 1:
        return np.zeros(len(row))
    hit = np.clip(accuracy, 1 / k, 0.999)
    miss = (1 - hit) / (k - 1)
    purity = np.einsum("ik,ik->i", probabilities, probabilities)[row]

    def moved(p: Floats) -> Floats:
        """P(an answer) times the squared distance that it moves the item; `p` is of its class."""
        return (hit - miss) ** 2 * p**2 * (1 - 2 * p + purity) / (miss + (hit - miss) * p)

    leading = np.sort(probabilities, axis=1)[:, -LEADING_CLASSES:]
    gain = sum(moved(p[row]) for p in leading.T)
    if others := k - leading.shape[1]:
        gain += others * moved(((1 - leading.sum(axis=1)) / others)[row])
    return np.maximum(gain, 0)


def _audited(result: Outcome) -> pd.DataFrame:
    table = result.audit[["n_annotations", "accuracy", "accuracy_high"]].astype(float)
    return table.fillna(UNTESTED + (1 - UNTESTED) / result.data.n_classes)


def _blank(data: Annotations, items: Ints, annotators: Ints) -> Annotations:
    """These items' content, without any annotation."""
    return replace(
        data,
        item=data.item[:0],
        annotator=data.annotator[:0],
        label=data.label[:0],
        items=data.items[items],
        annotators=pd.Index(annotators),
        gold=np.full(len(items), NO_GOLD, dtype=np.int32),
        content=data.content.take(items),
    )
