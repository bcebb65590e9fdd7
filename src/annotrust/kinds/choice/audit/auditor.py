"""`ChoiceAuditor`: the sums on each annotator, from which their row and their matrix both come."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from annotrust.analysis.audit.auditor import Auditor, People
from annotrust.analysis.audit.changes import changes_since
from annotrust.analysis.audit.remarks import Remarks
from annotrust.analysis.audit.terms import Column
from annotrust.core import progress
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints
from annotrust.core.errors import UnavailableError
from annotrust.core.fit import MAX_CONFUSION_CELLS, Fit, Parameters
from annotrust.engine.shards import Shard, Shards, Votes
from annotrust.kinds.choice.audit.accuracy import Accuracy, estimate_accuracy
from annotrust.kinds.choice.audit.checked import Counts, copy_groups, count_answers, has_camp
from annotrust.kinds.choice.audit.confusions import confusion_matrices
from annotrust.kinds.choice.audit.flags import FLAGS, flag_annotators
from annotrust.kinds.choice.audit.overlap import measure_overlap
from annotrust.kinds.choice.audit.posterior import (
    audited_fit,
    audited_shards,
    chance_right,
    class_chances,
)
from annotrust.kinds.choice.audit.skill import profiles
from annotrust.kinds.choice.measure import ChoiceMeasure
from annotrust.methods.copies import Links, find_links
from annotrust.report.wording import quoted
from annotrust.stats.intervals import Interval


@dataclass(frozen=True, eq=False, repr=False)
class ChoiceAuditor(Auditor[ChoiceMeasure]):
    """An answer is right with the probability that the shards' posterior gives its class.

    The audit adds those up per annotator, and works out how far the sums can be trusted.
    """

    columns = (Column("accuracy", "Accuracy", ".0%", interval=True),)
    own_flags = FLAGS

    elsewhere: Shards | None = None
    """The answers, where they are on a cluster. They are touched only through `sweep`."""

    @cached_property
    def fit(self) -> Fit:
        return audited_fit(self.measure)

    @cached_property
    def chance_right(self) -> Floats:
        """Per answer."""
        return chance_right(self._whole)

    def class_chances(self, items: Ints) -> Floats:
        return class_chances(self._whole.take(items))

    @cached_property
    def _whole(self) -> Shard:
        data, raw = self.measure.data, self.fit.raw_correct
        state = {} if raw is None else {"raw_correct": raw}
        return Shard(Votes.from_data(data), data.n_annotators, self.fit.posterior, state)

    @cached_property
    def shards(self) -> Shards:
        data = self.measure.data
        return self.elsewhere or audited_shards(data, self.fit, data.n_annotators * data.n_classes)

    @cached_property
    def annotator_stats(self) -> tuple[Links, Counts, Accuracy]:
        with progress.stage("Auditing annotators"):
            links = find_links(self.shards)
            group = copy_groups(links.firm, self.measure.data.who.kin)
            counts, accuracy = _counted(self.shards, group)
            return links.firm, counts, replace(accuracy, has_camp=has_camp(links, counts))

    def figure(self, people: People) -> Interval:
        data = self.measure.data
        apart = replace(data, annotator=people.of_answer, annotators=pd.RangeIndex(people.size))
        links, _, overall = self.annotator_stats
        group = copy_groups(links, data.who.kin)[people.annotator]
        group = np.unique(np.c_[group, people.group], axis=0, return_inverse=True)[1].ravel()
        counts, accuracy = _counted(audited_shards(apart, self.fit, people.size), group)
        return _interval(counts, replace(accuracy, has_camp=overall.has_camp))

    def judged(self) -> pd.DataFrame:
        data, (links, counts, accuracy) = self.measure.data, self.annotator_stats
        flag, reason = flag_annotators(profiles(self.shards, counts, accuracy), links, data)
        figures = {"n_annotations": counts.given, **self.columns[0].of(_interval(counts, accuracy))}
        return pd.DataFrame(figures | {"flag": flag, "reason": reason}, index=data.annotators)

    def departures(self) -> tuple[Ints, list[str]]:
        data, names = self.measure.data, [quoted(name) for name in self.measure.data.classes]
        final = self.measure.winners[0][data.item]
        rows = np.flatnonzero(data.label != final)
        pairs = zip(data.label[rows], final[rows], strict=True)
        return rows, [f"Gave {names[given]} where it was {names[right]}" for given, right in pairs]

    def answer_scores(self) -> Floats:
        data = self.measure.data
        is_checked = (data.per_item > 1) | data.has_gold
        return np.where(is_checked[data.item], self.chance_right, np.nan)

    def remarks(self) -> Iterator[Remarks]:
        yield from super().remarks()
        data, counts = self.measure.data, self.annotator_stats[1]
        model = replace(self.model, parameters=Parameters()).for_annotators(data.annotators)
        earlier = model.track_record if self.measure.fit.is_prediction else model.earlier_record
        if earlier is not None and model.method.probabilistic:  # Scores cannot be compared.
            right = counts.gold_right + counts.compared_right
            yield changes_since(earlier, np.c_[right, counts.checked])

    def table(self, min_accuracy: float | None) -> pd.DataFrame:
        """The table of annotators, which ends with the method's own columns."""
        table, own = super().table(min_accuracy), self.measure.fit.annotator_columns
        table = table.fillna({"accuracy_low": 0.0, "accuracy_high": 1.0})
        return table.assign(**{name: values for name, values in own.items() if name not in table})

    def confusion_table(self, annotators: Ints | None = None) -> pd.DataFrame:
        """Per annotator and true class, the probability of giving each class."""
        data, learned = self.measure.data, self.measure.fit.confusions
        if annotators is None:
            annotators = _all_that_fit(data)
        matrices = self.matrices(annotators) if learned is None else learned[annotators]
        rows = [data.annotators[annotators], data.classes.rename("true_label")]
        cells = matrices.reshape(-1, data.n_classes)
        return pd.DataFrame(cells, pd.MultiIndex.from_product(rows), data.classes.copy())

    def matrices(self, annotators: Ints) -> Floats:
        """Confusion matrices that agree with the accuracies, as a method's own need not."""
        accuracy = self.annotator_stats[2].mean[annotators]
        return confusion_matrices(self.shards, annotators, accuracy)


def _counted(shards: Shards, copy_group: Ints) -> tuple[Counts, Accuracy]:
    counts = count_answers(shards, copy_group)
    return counts, estimate_accuracy(counts, measure_overlap(shards, copy_group, counts))


def _interval(counts: Counts, accuracy: Accuracy) -> Interval:
    """Where no answer at all can be checked, there is not even a crowd's accuracy to go by."""
    if counts.checked.any():
        return accuracy.stated
    return Interval(*(np.full(len(counts.given), value) for value in (np.nan, 0.0, 1.0)))


def _all_that_fit(data: Annotations) -> Ints:
    if data.n_annotators * data.n_classes**2 > MAX_CONFUSION_CELLS:
        raise UnavailableError(
            f"The confusion matrices of {data.n_annotators:,} annotators over "
            f"{data.n_classes:,} classes are too large for one table. "
            "On one machine, ask for one at a time with result.confusion(annotator)."
        )
    return np.arange(data.n_annotators)
