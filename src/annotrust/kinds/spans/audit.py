"""The audit of those who mark spans, against the final spans."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.audit.auditor import MIN_CHECKED, Auditor, People
from annotrust.analysis.audit.terms import TOO_FEW, Column, Flag
from annotrust.core.arrays import Floats, Ints, ranges
from annotrust.core.errors import plural
from annotrust.core.spans import Marks, SpanCounts, overlaps
from annotrust.kinds.spans.measure import SpanMeasure
from annotrust.report.wording import quoted
from annotrust.stats.blending import rate
from annotrust.stats.intervals import Interval, wilson

FLAGS = {
    "ok": Flag("plain", "No sign of trouble."),
    "too-few": TOO_FEW,
    "spammer": Flag(
        "bad",
        "Most of their spans match no final span, even in part.",
        ("marks mostly wrong spans", "mark mostly wrong spans"),
    ),
    "incomplete": Flag(
        "warn",
        "Finds under half as much as the others. A narrow rule does so by design.",
        ("misses most spans", "miss most spans"),
    ),
    "loose": Flag(
        "warn",
        "Finds the spans, but often starts or ends them elsewhere.",
        ("often misplaces boundaries", "often misplace boundaries"),
    ),
}
MATCHES = ("right", "boundary", "class", "spurious")
"""A span is final, overlaps a final one of its class, overlaps only others, or overlaps none."""
COUNTS = (*MATCHES, "marked", "true", "missed")
HABITS = {
    "boundary": "Started or ended a span of {} in another place",
    "class": "Gave {} to a span of another class",
    "spurious": "Marked {} where there is no span",
    "missed": "Missed a span of {}",
}
SPURIOUS = 0.5
INCOMPLETE = 0.5
"""Of the share of final spans that the median annotator finds."""
LOOSE, LOOSER = 0.25, 1.5
"""The share of spans with wrong boundaries, and its ratio to the median annotator's."""


def matches(marks: Marks, final: Marks) -> Ints:
    """Each span's position in `MATCHES`."""
    row, other = overlaps(marks.item, marks, final.item, final)
    match = np.full(len(marks.item), 3)
    np.minimum.at(match, row, np.where(marks.label[row] == final.label[other], 1, 2))
    return np.where(marks.find(final) >= 0, 0, match)


class SpanAuditor(Auditor[SpanMeasure]):
    columns = (
        Column("f1", "F1", ".0%", interval=True),
        Column("precision", "Precision", ".0%"),
        Column("recall", "Recall", ".0%"),
        Column("boundary_errors", "Boundary errors", ".0%"),
    )
    own_flags = FLAGS
    score_name = "F1"

    def figure(self, people: People) -> Interval:
        return self._rate(people, "marked", "true")

    def judged(self) -> pd.DataFrame:
        data, people = self.measure.data, self.everyone
        counts = self._total(data.annotator[self._tallies[0]], data.n_annotators)
        rates, f1 = _rates(counts), self.figure(people)
        usual = rates[counts["true"] >= MIN_CHECKED][["missed", "boundary_errors"]].median()
        columns = {
            "n_items": people.total(data.opens_reading).astype(int),
            "n_checked": counts["marked"].array,
            **self.columns[0].of(f1),
            "precision": self._rate(people, "marked").estimate,
            "recall": self._rate(people, "true").estimate,
            **{name: rates[name].array for name in rates.loc[:, "boundary_errors":]},
        }
        return self.flagged(
            columns,
            _judge,
            counts=list(counts.itertuples(index=False, name=None)),
            usual=[tuple(usual.fillna(0))] * people.size,
            is_proven=data.has_gold.any() & (f1.low > pd.Series(f1.estimate).median()),
        )

    def answer_scores(self) -> Floats:
        right, cases = self._by_reading("right"), self._by_reading("marked", "true")
        return np.where(cases > 0, right / np.maximum(cases, 0.5), np.nan)

    def departures(self) -> tuple[Ints, list[str]]:
        rows, label, count = self._tallies[
            :, np.isin(self._tallies[2], [COUNTS.index(k) for k in HABITS])
        ]
        names = [quoted(name) for name in self.measure.data.classes]
        return rows, [
            HABITS[COUNTS[how]].format(names[k]) for how, k in zip(count, label, strict=True)
        ]

    def class_table(self) -> pd.DataFrame:
        data, (row, label, _) = self.measure.data, self._tallies
        index = pd.MultiIndex.from_product([data.annotators, data.classes.rename("label")])
        counts = self._total(data.annotator[row] * np.int64(data.n_classes) + label, len(index))
        return _rates(counts.set_axis(index).query("marked + true > 0"))

    @cached_property
    def _tallies(self) -> Ints:
        """Per span that is counted: its reading's first row, its class, and a place in `COUNTS`.

        A final span is missed if none of the annotator's overlaps it.
        """
        data, final = self.measure.data, self.measure.fit.final
        is_checked, opens = (
            (data.is_shared | data.is_known)[data.item],
            np.flatnonzero(data.opens_reading),
        )
        marks = data.marks.take(is_checked[data.is_mark])
        marker, opens_checked = (
            opens[data.reading[is_checked & data.is_mark]],
            opens[is_checked[opens]],
        )
        first = np.searchsorted(final.item, np.arange(data.n_items + 1))
        owner, span = ranges(first[data.item[opens_checked]], first[data.item[opens_checked] + 1])
        due, reader = final.take(span), opens_checked[owner]
        is_missed = np.ones(len(span), bool)
        is_missed[overlaps(reader, due, marker, marks)[0]] = False
        parts: list[tuple[Any, ...]] = [
            (marker, marks.label, matches(marks, final)),
            (marker, marks.label, COUNTS.index("marked")),
            (reader, due.label, COUNTS.index("true")),
            (reader[is_missed], due.label[is_missed], COUNTS.index("missed")),
        ]
        return np.hstack([np.broadcast_arrays(*part) for part in parts])

    def _total(self, owner: Ints, n: int) -> pd.DataFrame:
        cells = np.bincount(owner * len(COUNTS) + self._tallies[2], minlength=n * len(COUNTS))
        return pd.DataFrame(cells.reshape(n, len(COUNTS)), columns=list(COUNTS))

    def _by_reading(self, *names: str) -> Floats:
        """The mean of these counts, in the first row of each reading."""
        counts = self._total(self._tallies[0], len(self.measure.data))
        return counts[list(names)].mean(axis=1).to_numpy()

    @cached_property
    def _expected_counts(self) -> dict[str, Floats]:
        """Like `_by_reading`. Annotators chose the final spans, so to match those is too easy."""
        data, fit = self.measure.data, self.measure.fit
        counts = {name: self._by_reading(name) for name in ("right", "marked", "true")}
        if not self.measure.method.probabilistic:
            return counts
        is_checked = (data.is_shared | data.is_known)[data.item] & data.opens_reading
        right, true = np.zeros(len(data)), SpanCounts(*self.measure.predictions.T).expected_true
        right[data.opens_reading] = np.bincount(
            data.reading, np.asarray(fit.reliability) * data.is_mark
        )
        return counts | {"right": right * is_checked, "true": true[data.item] * is_checked}

    def _rate(self, people: People, *among: str) -> Interval:
        expected = self._expected_counts
        cases = np.mean([expected[name] for name in among], axis=0)
        right = np.minimum(expected["right"], cases)
        has_gold = self.measure.data.has_gold[self.measure.data.item]
        by_crowd, by_gold = ((right * rows, cases * rows) for rows in (~has_gold, has_gold))
        return rate(people.of_answer, people.size, by_crowd, by_gold, self.gold_overlap)


def _rates(counts: pd.DataFrame) -> pd.DataFrame:
    marked, true, right = counts["marked"], counts["true"], counts["right"]
    columns = {
        "n_checked": marked,
        "f1": 2 * right / (marked + true),
        "precision": right / marked,
        "recall": right / true,
        "boundary_errors": counts["boundary"] / marked,
        "class_errors": counts["class"] / marked,
        "spurious": counts["spurious"] / marked,
        "missed": counts["missed"] / true,
    }
    return pd.DataFrame(columns)


def _judge(row: Any) -> tuple[str, str]:
    right, boundary, wrong_class, spurious, marked, true, missed = row.counts
    (usually_missed, usually_loose), wrong = row.usual, spurious + wrong_class
    record = f"{right:,} of their {marked:,} spans are final ones, of which there are {true:,}."

    def least(count: int, total: int) -> float:
        """Errors come in runs, so the spans count as half as many."""
        return float(wilson(count / total, total / 2).low) if total >= MIN_CHECKED else 0

    if max(marked, true) < MIN_CHECKED:
        return "too-few", f"Only {plural(max(marked, true), 'span')} could be checked."
    if row.is_proven:
        return "ok", f"{record} By the gold, they do better than most."
    if least(wrong, marked) > SPURIOUS:
        return (
            "spammer",
            f"{wrong:,} of their {marked:,} spans overlap no final span of that class.",
        )
    if 1 - least(missed, true) < INCOMPLETE * (1 - usually_missed):
        return "incomplete", (
            f"Missed {missed:,} of {true:,} final spans, where {usually_missed:.0%} is usual."
        )
    if not marked:
        return "incomplete", f"Marked nothing, where there are {true:,} final spans."
    if least(boundary, marked) > max(LOOSE, LOOSER * usually_loose):
        return "loose", (
            f"{boundary:,} of their {marked:,} spans start or end in the wrong place, where "
            f"{usually_loose:.0%} is usual."
        )
    return "ok", record
