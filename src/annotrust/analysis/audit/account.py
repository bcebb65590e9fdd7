"""`Audit`: the one account of each annotator, from which their row and their matrix both come."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from annotrust.analysis.audit.accuracy import Accuracy, estimate_accuracy
from annotrust.analysis.audit.changes import changes_over_time, changes_since
from annotrust.analysis.audit.checked import Counts, count_answers, voices
from annotrust.analysis.audit.confusions import confusion_matrices
from annotrust.analysis.audit.flags import flag_annotators
from annotrust.analysis.audit.overlap import measure_overlap
from annotrust.analysis.audit.posterior import Audited
from annotrust.analysis.audit.remarks import Remarks, against_bar, with_remarks
from annotrust.analysis.audit.skill import profiles
from annotrust.analysis.audit.speed import fast_work
from annotrust.core import progress
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints
from annotrust.core.bars import Bars
from annotrust.core.errors import UnsupportedDataError
from annotrust.core.fit import MAX_CONFUSION_CELLS, Parameters
from annotrust.core.labelling import Labelling
from annotrust.engine.shards import Shards
from annotrust.methods.copies import Links, find_links
from annotrust.methods.trained import TrainedMethod


@dataclass(frozen=True, eq=False)
class Audit:
    """An answer is right with the probability that the shards' posterior gives its class.

    The audit adds those up per annotator, and works out how far the sums can be trusted.
    """

    shards: Shards
    result: Labelling
    """For its annotators, classes and what the method learned. Its items may be elsewhere."""
    links: Links
    counts: Counts
    accuracy: Accuracy

    @classmethod
    def of(cls, shards: Shards, result: Labelling) -> Self:
        """Touch the answers only through `shards.sweep`, and leave the posterior as it is."""
        with progress.stage("Auditing annotators"):
            links = find_links(shards)
            voice = voices(links, shards.shape.n_annotators)
            counts = count_answers(shards, voice)
            overlap = measure_overlap(shards, voice, counts)
            return cls(shards, result, links, counts, estimate_accuracy(counts, overlap))

    def table(self, model: TrainedMethod, bars: Bars, more: Iterable[Remarks] = ()) -> pd.DataFrame:
        """A row per annotator, which ends with the method's own columns."""
        table, remarks = self._accuracies_and_flags(), list(more)
        if self.result.data.source.unnamed:
            table, remarks = unjudged(table).assign(accuracy_low=0.0, accuracy_high=1.0), []
        elif (earlier := self._earlier_record(model)) is not None:
            remarks.append(changes_since(earlier, self.counts))
        if bars.min_accuracy is not None:
            remarks.append(against_bar(table, bars.min_accuracy))
        table, own = with_remarks(table, remarks), self.result.fit.annotator_columns
        return table.assign(**{name: values for name, values in own.items() if name not in table})

    def confusion_table(self, annotators: Ints | None = None) -> pd.DataFrame:
        """Per annotator and true class, the probability of giving each class."""
        data, learned = self.result.data, self.result.fit.confusions
        if annotators is None:
            annotators = _all_that_fit(data)
        if learned is None:
            matrices = confusion_matrices(self.shards, annotators, self.accuracy.mean[annotators])
        else:
            matrices = learned[annotators]
        rows = [data.annotators[annotators], data.classes.rename("true_label")]
        cells = matrices.reshape(-1, data.n_classes)
        return pd.DataFrame(cells, pd.MultiIndex.from_product(rows), data.classes.copy())

    def _accuracies_and_flags(self) -> pd.DataFrame:
        data, accuracy, counts = self.result.data, self.accuracy, self.counts
        flag, reason = flag_annotators(profiles(self.shards, counts, accuracy), self.links, data)
        columns = accuracy_columns(counts, accuracy) | {"flag": flag, "reason": reason}
        return pd.DataFrame(columns, index=data.annotators)

    def _earlier_record(self, model: TrainedMethod) -> Floats | None:
        """Right answers and answers before this batch. A record of scores cannot be compared."""
        if not model.method.probabilistic:
            return None
        model = replace(model, parameters=Parameters()).for_annotators(self.result.data.annotators)
        return model.track_record if self.result.fit.is_prediction else model.earlier_record


def accuracy_columns(counts: Counts, accuracy: Accuracy) -> dict[str, Any]:
    """Where no answer at all can be checked, there is not even a crowd's accuracy to go by."""
    mean, low, high = accuracy.mean, accuracy.low, accuracy.high
    if not counts.checked.any():
        mean, low, high = (np.full(len(mean), value) for value in (np.nan, 0.0, 1.0))
    return {
        "n_annotations": counts.given,
        "accuracy": mean,
        "accuracy_low": low,
        "accuracy_high": high,
    }


def unjudged(table: pd.DataFrame) -> pd.DataFrame:
    """A table of annotators without its figures and flags, for votes that nobody is named for."""
    reason = "This is the place of an unnamed vote within its item, and no person to be judged."
    blank = dict.fromkeys(table.select_dtypes(float), np.nan)
    return table.assign(**blank, flag="too-few", reason=reason)


def timed_remarks(data: Annotations, posterior: Audited) -> Iterator[Remarks]:
    """What the answers' times and durations show, where they are known."""
    if "time" in data.metadata:
        yield changes_over_time(data, posterior)
    if "duration" in data.metadata:
        yield fast_work(data)


def _all_that_fit(data: Annotations) -> Ints:
    if data.n_annotators * data.n_classes**2 > MAX_CONFUSION_CELLS:
        raise UnsupportedDataError(
            f"The confusion matrices of {data.n_annotators:,} annotators over "
            f"{data.n_classes:,} classes are too large for one table. "
            "On one machine, ask for one at a time with result.confusion(annotator)."
        )
    return np.arange(data.n_annotators)
