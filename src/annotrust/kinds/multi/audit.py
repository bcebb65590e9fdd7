"""How much each annotator finds of what applies, and how much they invent."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.audit.auditor import MIN_CHECKED, Auditor, People
from annotrust.analysis.audit.terms import SPAMMER, TOO_FEW, Column, Flag
from annotrust.core.arrays import Bools, Floats, Ints, row_blocks
from annotrust.core.errors import plural
from annotrust.core.selections import UNKNOWN
from annotrust.kinds.multi.measure import MultiMeasure
from annotrust.methods.specialists import left_to_others, still_ignored
from annotrust.report.wording import quoted
from annotrust.stats.blending import rate
from annotrust.stats.intervals import Interval, wilson

OMITS = ("ticks far too little", "tick far too little")
INVENTS = ("ticks far too much", "tick far too much")
FLAGS = {
    "ok": Flag("plain", "Ticks what applies far more often than what does not."),
    "too-few": TOO_FEW,
    "biased": Flag(
        "warn",
        "Omits or invents far more than the others.",
        lambda row: INVENTS if row.reason.lower().startswith(INVENTS[0]) else OMITS,
    ),
    "spammer": SPAMMER,
}
GUESSING = 0.15
"""Someone's hit rate must surely exceed their false-alarm rate by less than this to be guessing."""


class MultiAuditor(Auditor[MultiMeasure]):
    columns = (
        Column("f1", "F1", ".0%", interval=True),
        Column("hit_rate", "Finds", ".0%"),
        Column("precision", "Ticks that are right", ".0%"),
        Column("false_alarm_rate", "False alarms", ".1%"),
    )
    own_flags = FLAGS
    score_name = "F1"

    def figure(self, people: People) -> Interval:
        return self._rates(people)["f1"]

    def judged(self) -> pd.DataFrame:
        data, checked, rates = self.measure.data, self._checked, self._rates(self.everyone)
        by_answer = self._cases(checked, self._excused)
        crowd = {name: np.sum(part, axis=1) for name, part in by_answer.items()}
        return self.flagged(
            {key: v for column in self.columns for key, v in column.of(rates[column.name]).items()},
            _judge,
            n_checked=data.sum_by_annotator(~np.isnan(self.answer_scores())).astype(int),
            most_lead=self._most_lead(),
            **{f"usual_{name}": found / max(cases, 1) for name, (found, cases) in crowd.items()},
        )

    def answer_scores(self) -> Floats:
        is_checked = (self._checked.sum(axis=1) > 0)[self.measure.data.item]
        return np.where(is_checked, np.asarray(self.measure.fit.reliability), np.nan)

    def departures(self) -> tuple[Ints, list[str]]:
        data, names = self.measure.data, [quoted(name) for name in self.measure.data.classes]
        applies = (self.measure.fit.posterior > 0.5)[data.item] & ~self._excused[data.annotator]
        rows, label = np.nonzero(data.ticks != applies)
        cells = zip(label, data.ticks[rows, label], strict=True)
        return rows, [
            f"Ticked {names[k]} where it does not apply" if is_ticked else f"Left out {names[k]}"
            for k, is_ticked in cells
        ]

    @property
    def _checked(self) -> Bools:
        return np.asarray(
            self.measure.data.is_shared[:, None] | (self.measure.data.known != UNKNOWN)
        )

    def _most_lead(self) -> Floats:
        """By how much each one's hit rate may exceed their false alarms, where they look at all."""
        data, total = self.measure.data, self.measure.data.sum_by_annotator
        cases = self._cases(self._checked, still_ignored(data, self.measure.fit.parameters))
        hits, alarms = (
            wilson((total(found) / total(n).clip(1e-9)).clip(0, 1), total(n))
            for found, n in (cases["hit_rate"], cases["false_alarm_rate"])
        )
        return np.asarray(hits.high - alarms.low)

    @cached_property
    def _excused(self) -> Bools:
        return left_to_others(self.measure.data, self.measure.fit.parameters)

    def _rates(self, people: People) -> dict[str, Interval]:
        is_gold = self.measure.data.gold != UNKNOWN
        by_crowd, by_gold = (
            self._cases(x, self._excused) for x in (self._checked & ~is_gold, is_gold)
        )
        return {
            k: rate(people.of_answer, people.size, by_crowd[k], by_gold[k], self.gold_overlap)
            for k in by_crowd
        }

    def _cases(self, counted: Bools, skipped: Bools) -> dict[str, tuple[Floats, Floats]]:
        """For each rate and answer: what it found, and among how many of the `counted` cells.

        `skipped` has the classes that do not count for each annotator.
        """
        data, fit = self.measure.data, self.measure.fit
        posterior = fit.posterior if fit.raw is None else fit.raw
        tables = posterior * counted, (1 - posterior) * counted
        hits, alarms = map(data.sum_over_ticks, tables)
        present, absent = (table.sum(axis=1)[data.item] for table in tables)
        some = np.flatnonzero(skipped.sum(axis=1)[data.annotator])
        for rows in (some[block] for block in row_blocks(len(some), data.n_classes)):
            for table, found, cases in zip(tables, (hits, alarms), (present, absent), strict=True):
                own = table[data.item[rows]] * ~skipped[data.annotator[rows]]
                found[rows], cases[rows] = own.sum(axis=1, where=data.ticks[rows]), own.sum(axis=1)
        return {
            "f1": (hits, (hits + alarms + present) / 2),
            "hit_rate": (hits, present),
            "precision": (hits, hits + alarms),
            "false_alarm_rate": (alarms, absent),
        }


def _judge(row: Any) -> tuple[str, str]:
    if row.n_checked < MIN_CHECKED or np.isnan(row.hit_rate):
        answers = plural(row.n_checked, "answer")
        return "too-few", f"Only {answers} could be checked, which shows little."
    found = f"Ticks {row.hit_rate:.0%} of the classes that apply"
    record = f"{found}, and {np.nan_to_num(row.false_alarm_rate):.0%} of those that do not"
    if row.most_lead < GUESSING:
        return "spammer", f"{record}, which is little better than not looking."
    if row.hit_rate_high < row.usual_hit_rate / 2:
        return "biased", f"{found}, where the crowd ticks {row.usual_hit_rate:.0%}."
    if row.precision_high < row.usual_precision / 2:
        return "biased", (
            f"{INVENTS[0].capitalize()}: {row.precision:.0%} of their ticks are right, against "
            f"{row.usual_precision:.0%} of the crowd's."
        )
    return "ok", f"{record}."
