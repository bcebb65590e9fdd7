"""The audit of those who mark spans or boxes, against the final ones."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from annotrust.analysis.audit.auditor import MIN_CHECKED, Auditor, People
from annotrust.analysis.audit.terms import TOO_FEW, Column, Flag
from annotrust.core.arrays import Bools, Floats, Ints, normalize, sum_by
from annotrust.core.errors import plural, plural_of
from annotrust.core.regions import MarkCounts, gathered, rows_of
from annotrust.kinds.regions.measure import RegionMeasure
from annotrust.methods.specialists import left_to_others
from annotrust.report.wording import quoted
from annotrust.stats.calibration import annotator_range
from annotrust.stats.intervals import Interval, wilson

MATCHES = ("right", "boundary", "class", "spurious")
"""A mark is final, overlaps a final one of its class, overlaps only others, or overlaps none."""
COUNTS = (*MATCHES, "marked", "true", "missed")
HABITS = {
    "boundary": "Put the boundaries of a {noun} of {name} in another place",
    "class": "Gave {name} to a {noun} of another class",
    "spurious": "Marked {name} where there is no {noun}",
    "missed": "Missed a {noun} of {name}",
}
SPURIOUS = 0.5
INCOMPLETE = 0.5
"""Someone is incomplete below this share of what the median annotator finds."""
LOOSE, LOOSER = 0.25, 1.5
"""The share of marks with wrong boundaries, and its ratio to the median annotator's."""


def flags_for(noun: str) -> dict[str, Flag]:
    nouns = plural_of(noun)
    return {
        "ok": Flag("plain", "No sign of trouble."),
        "too-few": TOO_FEW,
        "spammer": Flag(
            "bad",
            f"Most of their {nouns} match no final {noun}, even in part.",
            (f"marks mostly wrong {nouns}", f"mark mostly wrong {nouns}"),
        ),
        "incomplete": Flag(
            "warn",
            "Finds under half as much as the others. A narrow rule does so by design.",
            (f"misses most {nouns}", f"miss most {nouns}"),
        ),
        "loose": Flag(
            "warn",
            f"Finds the {nouns}, but often puts their boundaries elsewhere.",
            ("often misplaces boundaries", "often misplace boundaries"),
        ),
    }


class RegionAuditor(Auditor[RegionMeasure[Any, Any]]):
    columns: ClassVar[Sequence[Column]] = (
        Column("f1", "F1", ".0%", interval=True),
        Column("precision", "Precision", ".0%"),
        Column("recall", "Recall", ".0%"),
        Column("boundary_errors", "Boundary errors", ".0%"),
    )
    score_name = "F1"

    def figure(self, people: People) -> Interval:
        f1 = self._rate(people, "marked", "true")
        # What the whole crowd overlooks is held against nobody, until gold shows it.
        is_exposed = np.full(people.size, not self.measure.data.has_gold.any())
        return annotator_range(f1, is_exposed * 1.0, has_camp=False)

    def judged(self) -> pd.DataFrame:
        data, people = self.measure.data, self.everyone
        counts = self._total(data.annotator[self._tallies[0]], data.n_annotators)
        rates, f1 = _rates(counts), self.figure(people)
        usual = rates[counts["true"] >= MIN_CHECKED][
            ["missed", "boundary_errors", "class_errors"]
        ].median()
        # What one of two misses, the other may have made up. So too if nobody's are mostly final.
        is_sound = (counts["marked"] > 0) & (rates["spurious"] <= SPURIOUS)
        can_tell = data.is_known.any() or (data.n_annotators > 2 and is_sound.any())
        if not can_tell:
            usual["missed"] = 1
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
            noun=data.NOUN,
            counts=list(counts.itertuples(index=False, name=None)),
            usual=[tuple(usual.fillna(0))] * people.size,
            can_tell=can_tell,
            is_proven=data.has_gold.any() & (f1.low > pd.Series(f1.estimate).dropna().median()),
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
            HABITS[COUNTS[how]].format(name=names[k], noun=self.measure.data.NOUN)
            for how, k in zip(count, label, strict=True)
        ]

    def class_table(self) -> pd.DataFrame:
        data, (row, label, _) = self.measure.data, self._tallies
        index = pd.MultiIndex.from_product([data.annotators, data.classes.rename("label")])
        counts = self._total(data.annotator[row] * np.int64(data.n_classes) + label, len(index))
        return _rates(counts.set_axis(index).query("marked + true > 0"))

    @cached_property
    def counterparts(self) -> Ints:
        """Per mark, the position of the final one that it matches, or -1."""
        given, due = self.beside_final
        final, items = self.measure.fit.final, self.measure.data.item[self._first]
        position = rows_of(final.item, items)[1]
        return np.append(position, -1)[given.find(due)]

    @cached_property
    def matches(self) -> Ints:
        """Each mark's position in `MATCHES`."""
        (given, due), (row, other) = self.beside_final, self.touching
        match = np.full(len(given.item), 3)
        np.minimum.at(match, row, np.where(given.label[row] == due.label[other], 1, 2))
        return np.where(self.counterparts >= 0, 0, match)

    @property
    def _first(self) -> Ints:
        return np.flatnonzero(self.measure.data.opens_reading)

    @cached_property
    def beside_final(self) -> tuple[Any, Any]:
        """The marks of each reading and the final ones of its item, with the reading as item."""
        data = self.measure.data
        given = data.marks._replace(item=data.reading[data.is_mark])
        return given, gathered(self.measure.fit.final, data.item[self._first])

    @cached_property
    def touching(self) -> tuple[Ints, Ints]:
        given, due = self.beside_final
        row, other = given.touching(due)
        return row, other

    @cached_property
    def _tallies(self) -> Ints:
        """Per mark that is counted: its reading's first row, its class, and a place in `COUNTS`.

        A final mark is missed if none of the annotator's overlaps it.
        """
        data, (given, due), first = self.measure.data, self.beside_final, self._first
        is_missed = np.ones(len(due.item), bool)
        is_missed[self.touching[1]] = False
        is_due = ~(is_missed & self._excused[data.annotator[first[due.item]], due.label])
        is_missed &= is_due
        parts: list[tuple[Any, ...]] = [
            (first[given.item], given.label, self.matches),
            (first[given.item], given.label, COUNTS.index("marked")),
            (first[due.item[is_due]], due.label[is_due], COUNTS.index("true")),
            (first[due.item[is_missed]], due.label[is_missed], COUNTS.index("missed")),
        ]
        tallies = np.hstack([np.array(np.broadcast_arrays(*part), np.int32) for part in parts])
        return np.asarray(tallies[:, data.is_checked[data.item[tallies[0]]]])

    @cached_property
    def _excused(self) -> Bools:
        return left_to_others(self.measure.data, self.measure.fit.parameters)

    def _expected_true(self) -> Floats:
        """Per row: the true marks that its item is expected to have, of its annotator's classes."""
        data, fit = self.measure.data, self.measure.fit
        true = MarkCounts(*self.measure.predictions.T).expected_true[data.item]
        if not self._excused.any():
            return np.asarray(true)
        rows, label = self._first, fit.candidates.label
        reading, mark = rows_of(fit.candidates.item, data.item[rows])
        is_excused = self._excused[data.annotator[rows[reading]], label[mark]]
        true[rows] -= np.bincount(reading, fit.probability[mark] * is_excused, len(rows))
        share = self._excused @ normalize(sum_by(label, fit.probability, data.n_classes))
        return np.asarray(true - fit.unlisted[data.item] * share[data.annotator]).clip(0)

    def _total(self, owner: Ints, n: int) -> pd.DataFrame:
        cells = np.bincount(
            owner * np.int64(len(COUNTS)) + self._tallies[2], minlength=n * len(COUNTS)
        )
        return pd.DataFrame(cells.reshape(n, len(COUNTS)), columns=list(COUNTS))

    def _by_reading(self, *names: str) -> Floats:
        """The mean of these counts, in the first row of each reading."""
        row, _, count = self._tallies
        is_named = np.isin(count, [COUNTS.index(name) for name in names])
        return np.bincount(row[is_named], minlength=len(self.measure.data)) / len(names)

    @cached_property
    def _expected_counts(self) -> dict[str, Floats]:
        """The counts of `_by_reading` in expectation.

        To match marks that one helped choose is too easy.
        """
        data, fit = self.measure.data, self.measure.fit
        counts = {name: self._by_reading(name) for name in ("right", "marked", "true")}
        if not self.measure.method.probabilistic:
            return counts
        is_checked = data.is_checked[data.item] & data.opens_reading
        right = np.zeros(len(data))
        right[data.opens_reading] = np.bincount(
            data.reading, np.asarray(fit.reliability) * data.is_mark
        )
        return counts | {"right": right * is_checked, "true": self._expected_true() * is_checked}

    def _rate(self, people: People, *among: str) -> Interval:
        expected = self._expected_counts
        cases = np.mean([expected[name] for name in among], axis=0)
        return self.share_right(people, np.minimum(expected["right"], cases), cases)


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
    (usually_missed, usually_loose, usually_mixed), wrong = row.usual, spurious + wrong_class
    nouns = plural_of(row.noun)
    record = f"{right:,} of their {marked:,} {nouns} are final ones, of which there are {true:,}."

    def least(count: float, total: int) -> float:
        """Errors come in runs, so the marks count as half as many."""
        return float(wilson(count / total, total / 2).low) if total >= MIN_CHECKED else 0

    if max(marked, true) < MIN_CHECKED:
        return "too-few", f"Only {plural(max(marked, true), row.noun)} could be checked."
    if row.is_proven:
        return "ok", f"{record} By the gold, they do better than most."
    # A class that everyone gives otherwise than the gold does is a fault of the guidelines.
    if least(wrong - min(wrong_class, usually_mixed * marked), marked) > SPURIOUS:
        fact = f"{wrong:,} of their {marked:,} {nouns} overlap no final {row.noun} of that class."
        if row.can_tell:
            return "spammer", fact
        return "too-few", f"{fact} Only known answers can show whether others overlooked them."
    if 1 - least(missed, true) < INCOMPLETE * (1 - usually_missed):
        return "incomplete", (
            f"Missed {missed:,} of {true:,} final {nouns}, where {usually_missed:.0%} is usual."
        )
    if not marked:
        return "incomplete", f"Marked nothing, where there are {true:,} final {nouns}."
    if least(boundary, marked) > max(LOOSE, LOOSER * usually_loose):
        return "loose", (
            f"{boundary:,} of their {marked:,} {nouns} have misplaced boundaries, where "
            f"{usually_loose:.0%} is usual."
        )
    return "ok", record
