"""The audit of those who write: how many of their words are right, and how the others go wrong."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from annotrust.analysis.audit.auditor import MIN_CHECKED, Auditor, People
from annotrust.analysis.audit.terms import TOO_FEW, Column, Flag
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.errors import plural
from annotrust.core.texts import lengths
from annotrust.kinds.text.measure import TextMeasure
from annotrust.stats.intervals import Interval

FLAGS = {
    "ok": Flag("plain", "Not shown to be far less accurate than the others."),
    "too-few": TOO_FEW,
    "spammer": Flag(
        "bad",
        "Gets under half as many words right as the median annotator, or repeats one reply.",
        ("gets few words right", "get few words right"),
    ),
}
HABITS = {"replace": "Wrote another word", "delete": "Left words out", "insert": "Added words"}


class TextAuditor(Auditor[TextMeasure]):
    """`accuracy` is one less the word error rate, which counts as at most 1 for an answer."""

    columns = (
        Column("accuracy", "Word accuracy", ".0%", interval=True),
        Column("replaced", "Replaced", ".0%"),
        Column("omitted", "Omitted", ".0%"),
        Column("added", "Added", ".0%"),
    )
    own_flags = FLAGS
    score_name = "Word accuracy"

    def figure(self, people: People) -> Interval:
        cases = self.measure.data.voice * self._checked * self._worth
        return self.share_right(people, np.asarray(self.measure.fit.reliability) * cases, cases)

    def judged(self) -> pd.DataFrame:
        data, accuracy = self.measure.data, self.figure(self.everyone)
        counts = data.sum_by_annotator(self._edits * self._checked[:, None])
        shares = counts[:, :-1] / np.where(counts[:, -1:], counts[:, -1:], np.nan)
        n_checked = data.sum_by_annotator(data.voice * self._checked).round().astype(int)
        names = [column.name for column in self.columns[1:]]
        return self.flagged(
            self.columns[0].of(accuracy) | dict(zip(names, shares.T, strict=True)),
            _judge,
            n_checked=n_checked,
            n_stock=data.sum_by_annotator(data.voice * data.is_stock),
            usual=pd.Series(accuracy.estimate[n_checked >= MIN_CHECKED]).median(),
        )

    def answer_scores(self) -> Floats:
        return np.where(self._checked, np.asarray(self.measure.fit.reliability), np.nan)

    def departures(self) -> tuple[Ints, list[str]]:
        rows, edit = np.nonzero(self._edits[:, :-1])
        return rows, [[*HABITS.values()][k] for k in edit]

    @cached_property
    def _worth(self) -> float:
        """How many cases an answer counts as: one annotator's shares vary less than 0 and 1 do."""
        data = self.measure.data
        shares = pd.Series(self.answer_scores()).dropna()
        spread = shares.groupby(data.annotator[shares.index]).var().mean()
        worth = shares.mean() * (1 - shares.mean()) / (spread + 1e-9)
        return float(np.clip(np.nan_to_num(worth), 1, max(np.median(data.length), 1)))

    @property
    def _checked(self) -> Bools:
        """A stock reply checks nobody's answer."""
        data = self.measure.data
        is_alone = data.sum_by_item(~data.is_stock)[data.item] == ~data.is_stock
        return np.asarray(data.is_known[data.item] | (data.is_checked[data.item] & ~is_alone))

    @cached_property
    def _edits(self) -> Ints:
        """Per answer: its edits of each of `HABITS`, and the length of the final text."""
        data = self.measure.data
        final, counts = self.measure.final_words[data.item], []
        for true, given in zip(final, data.words, strict=True):
            made = [edit.tag for edit in Levenshtein.editops(true, given)]
            counts.append([made.count(edit) for edit in HABITS])
        return np.column_stack([np.reshape(counts, (-1, len(HABITS))), lengths(final)])


def _judge(row: Any) -> tuple[str, str]:
    answers = plural(row.n_checked, "answer")
    if row.n_checked < MIN_CHECKED:
        return "too-few", f"Only {answers} could be checked."
    if row.n_stock > row.n_checked / 2 and row.accuracy_high < 0.5:
        return "spammer", f"Gave a stock reply in {row.n_stock:,.0f} of {answers}, unlike others."
    record = (
        f"Gets about {row.accuracy:.0%} of the words right ({row.accuracy_low:.0%} to "
        f"{row.accuracy_high:.0%}) in {answers}, where {row.usual:.0%} is usual."
    )
    if row.omitted > row.replaced + row.added:
        record += " Most of their errors are words left out."
    return "spammer" if row.accuracy_high < row.usual / 2 else "ok", record
