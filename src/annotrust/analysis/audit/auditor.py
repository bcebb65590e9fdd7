"""`Auditor`: the frame of every audit. A kind adds its figures, and its lines and words for flags.

An answer counts only if its unit has a known answer or an independent annotator. People's pay
hangs on a flag, so each needs a whole interval to be on the wrong side of a fixed line.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from annotrust.analysis.audit.changes import changes_over_time
from annotrust.analysis.audit.remarks import Remarks, against_bar, with_remarks
from annotrust.analysis.audit.speed import fast_work
from annotrust.analysis.audit.terms import FOR_MACHINES, MACHINE_FLAGS, Column, Flag
from annotrust.analysis.groups import item_groups
from annotrust.analysis.measure import Measure
from annotrust.core.arrays import Floats, Ints
from annotrust.core.errors import InputError
from annotrust.methods.trained import TrainedMethod
from annotrust.stats.blending import rate
from annotrust.stats.intervals import Interval

M = TypeVar("M", bound=Measure[Any, Any])

MIN_CHECKED = 10
"""Fewer checked answers than this say too little for any flag."""
NO_MAJORITY = (
    "Answers the opposite way to as many others, so one side has the question the wrong way round. "
    "Only known answers can show which."
)
MIXED = "(mixed)"
"""The group of an answer about items of different groups."""


class People(NamedTuple):
    """Annotators, each of whom may count as a different person in each group of items."""

    of_answer: Ints
    annotator: Ints
    group: Ints

    @property
    def size(self) -> int:
        return len(self.annotator)

    def total(self, values: Any) -> Floats:
        return np.bincount(self.of_answer, values, self.size) * 1.0


@dataclass(frozen=True, eq=False, repr=False)
class Auditor(ABC, Generic[M]):
    columns: ClassVar[Sequence[Column]]
    """The figures to show. The first is the kind's own, with an interval. Higher is better."""
    own_flags: ClassVar[Mapping[str, Flag]]
    """Starting with `ok` and `too-few`."""
    score_name: ClassVar[str] = "Accuracy"
    """What the mean of `answer_scores` is called."""

    measure: M
    model: TrainedMethod

    @abstractmethod
    def figure(self, people: People) -> Interval:
        """The first of `columns`, by any gold as well as by the other annotators."""

    @abstractmethod
    def judged(self) -> pd.DataFrame:
        """A row per annotator, with their figures, their `flag` and its `reason`."""

    @abstractmethod
    def answer_scores(self) -> Floats:
        """How good each answer is, from 0 to 1, or NaN where nothing checks it."""

    @abstractmethod
    def departures(self) -> tuple[Ints, Sequence[str]]:
        """Each way in which a reading departs from the final answer: its first row, and words."""

    @property
    def flags(self) -> Mapping[str, Flag]:
        """The flags that these annotators can get."""
        is_machine, flags = self.measure.data.who.is_machine, {}
        for name, flag in self.own_flags.items():
            if name not in FOR_MACHINES or not is_machine.all():
                flags[name] = flag
            if name in FOR_MACHINES and is_machine.any():
                flags[FOR_MACHINES[name]] = MACHINE_FLAGS[FOR_MACHINES[name]]
        return flags

    def usual_scores(self, scores: Floats) -> Floats:
        """What colleagues score in the place of each answer."""
        by_unit = pd.Series(scores).groupby(self.measure.data.unit)
        others = (by_unit.transform("sum") - scores) / (by_unit.transform("count") - 1)
        return np.asarray(others.where(np.isfinite(others), pd.Series(scores).mean()))

    def remarks(self) -> Iterator[Remarks]:
        data = self.measure.data
        if "time" in data.metadata:
            scores = self.answer_scores()
            yield changes_over_time(data, scores, self.usual_scores(scores), self.score_name)
        if "duration" in data.metadata:
            yield fast_work(data.take(data.opens_reading))

    def table(self, min_accuracy: float | None) -> pd.DataFrame:
        table, column = self.judged(), self.columns[0]
        is_reversed = table["flag"] == "adversarial"
        has_majority = 2 * is_reversed.sum() < np.sum(table["n_annotations"] >= MIN_CHECKED)
        if not has_majority and self.measure.data.is_known.sum() < MIN_CHECKED:
            table.loc[is_reversed, ["flag", "reason"]] = "too-few", NO_MAJORITY
        if is_unnamed := self.measure.data.source.unnamed:
            reason = (
                "This is the place of an unnamed vote within its item, and no person to be judged."
            )
            blank = dict.fromkeys(table.select_dtypes(float), np.nan)
            table = table.assign(**blank, flag="too-few", reason=reason)
        who = self.measure.data.who
        table["flag"] = table["flag"].mask(who.is_machine, table["flag"].replace(FOR_MACHINES))
        bars = [] if min_accuracy is None else [against_bar(table, column, min_accuracy)]
        table = with_remarks(table, bars if is_unnamed else [*self.remarks(), *bars])
        return table.assign(**{name: own.to_numpy() for name, own in who.to_frame().items()})

    def by(self, name: Any) -> pd.DataFrame:
        """The kind's own figure for each annotator and value of a column of the items."""
        data = self.measure.data
        if data.source.unnamed:
            raise InputError("The votes are unnamed, so there are no annotators to break down.")
        of_item, groups = item_groups(data, name)
        names = [*groups, MIXED]
        sides = of_item[[getattr(data, side) for side in data.ITEM_CODES]]
        group = np.where((sides == sides[0]).all(axis=0), sides[0], len(groups))
        cells, person = np.unique(
            data.annotator * np.int64(len(names)) + group, return_inverse=True
        )
        people = People(person, *np.divmod(cells, len(names)))
        index = data.annotators[people.annotator], [names[group] for group in people.group]
        columns = {"n_annotations": np.bincount(person), **self.columns[0].of(self.figure(people))}
        return pd.DataFrame(
            columns, pd.MultiIndex.from_arrays(index, names=["annotator", str(name)])
        )

    @property
    def everyone(self) -> People:
        data = self.measure.data
        return People(
            data.annotator, np.arange(data.n_annotators), np.zeros(data.n_annotators, int)
        )

    @property
    def gold_overlap(self) -> float:
        data = self.measure.data
        return float(data.per_unit[data.has_gold].clip(1).sum() / max(data.has_gold.sum(), 1))

    def share_right(self, people: People, right: Floats, cases: Floats) -> Interval:
        """Each person's share of right cases. Their answers to gold items correct the rest."""
        has_gold = self.measure.data.has_gold[self.measure.data.unit]
        by_crowd, by_gold = ((right * rows, cases * rows) for rows in (~has_gold, has_gold))
        return rate(people.of_answer, people.size, by_crowd, by_gold, self.gold_overlap)

    def flagged(
        self, columns: Mapping[str, Any], judge: Callable[[Any], tuple[str, str]], **evidence: Any
    ) -> pd.DataFrame:
        """`judged`, with a flag and a reason from each annotator's row of columns and evidence."""
        data = self.measure.data
        table = pd.DataFrame(
            {"n_annotations": data.per_annotator, **columns}, data.annotators.copy()
        )
        found = [judge(row) for row in table.assign(**evidence).itertuples()]
        return table.join(pd.DataFrame(found, table.index, ["flag", "reason"], dtype="str"))
