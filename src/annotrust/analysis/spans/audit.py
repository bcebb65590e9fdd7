"""The audit of those who mark spans, against the final spans.

Only items that someone else read too, or whose spans are known, count. A flag needs a whole
interval to be on the wrong side of its line.
"""

from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.audit.remarks import with_remarks
from annotrust.analysis.audit.speed import fast_work
from annotrust.analysis.proportions import wilson
from annotrust.core.arrays import Array, Ints, ranges
from annotrust.core.errors import plural
from annotrust.core.spans import Marks, Spans, overlaps

VERDICTS = ("right", "boundary", "class", "spurious")
"""A span is final, overlaps a final one of its class, overlaps only others, or overlaps none."""
COUNTS = (*VERDICTS, "marked", "true", "missed")
MIN_SPANS = 10
SPURIOUS = 0.5
INCOMPLETE = 0.5
"""Of the share of final spans that the median annotator finds."""
LOOSE, LOOSER = 0.25, 1.5
"""The share of spans with wrong boundaries, and its ratio to the median annotator's."""


def verdicts(marks: Marks, final: Marks) -> Ints:
    """Each span's position in `VERDICTS`."""
    row, other = overlaps(marks.item, marks, final.item, final)
    verdict = np.full(len(marks.item), 3)
    np.minimum.at(verdict, row, np.where(marks.label[row] == final.label[other], 1, 2))
    return np.where(marks.find(final) >= 0, 0, verdict)


def count_by_class(data: Spans, final: Marks) -> Array:
    """(annotator, class, `COUNTS`). A final span is missed if none of theirs overlaps it."""
    counts = np.zeros((data.n_annotators, data.n_classes, len(COUNTS)), np.int64)
    is_checked = ((data.n_readers > 1) | data.is_known)[data.item]
    rows = is_checked[data.is_mark]
    marks, marker = data.marks.take(rows), data.annotator[data.is_mark][rows]
    np.add.at(counts, (marker, marks.label, verdicts(marks, final)), 1)
    np.add.at(counts[..., COUNTS.index("marked")], (marker, marks.label), 1)

    opens = np.flatnonzero(data.opens_reading & is_checked)
    first = np.searchsorted(final.item, np.arange(data.n_items + 1))
    owner, span = ranges(first[data.item[opens]], first[data.item[opens] + 1])
    due, reader = final.take(span), data.annotator[opens][owner]
    is_missed = np.ones(len(span), bool)
    touched = overlaps(data.reading[opens][owner], due, data.reading[data.is_mark][rows], marks)[0]
    is_missed[touched] = False
    np.add.at(counts[..., COUNTS.index("true")], (reader, due.label), 1)
    np.add.at(counts[..., COUNTS.index("missed")], (reader, due.label), is_missed)
    return counts


def class_table(data: Spans, counts: Array) -> pd.DataFrame:
    index = pd.MultiIndex.from_product(
        [data.annotators, data.classes], names=["annotator", "label"]
    )
    table = pd.DataFrame(counts.reshape(-1, len(COUNTS)), index, list(COUNTS))
    return _rates(table[table["marked"] + table["true"] > 0])


def annotator_table(data: Spans, counts: Array) -> pd.DataFrame:
    totals = pd.DataFrame(counts.sum(axis=1), data.annotators.copy(), list(COUNTS))
    table = _rates(totals)
    sizes = (totals["marked"] + totals["true"]) / 2
    ends = [wilson(f1, size)[1:] for f1, size in zip(table["f1"], sizes, strict=True)]
    table.insert(0, "n_annotations", data.per_annotator)
    table.insert(
        1, "n_items", np.bincount(data.annotator[data.opens_reading], minlength=len(table))
    )
    low, high = np.array(ends).reshape(-1, 2).T
    table.insert(table.columns.get_loc("f1") + 1, "f1_low", low)
    table.insert(table.columns.get_loc("f1") + 2, "f1_high", high)
    usual = table[totals["true"] >= MIN_SPANS][["missed", "boundary_errors"]].median().fillna(0)
    found = [_flag(row, *usual) for row in totals.to_dict("records")]
    table = table.assign(flag=[flag for flag, _ in found], reason=[reason for _, reason in found])
    timed = [fast_work(data.take(data.opens_reading))] if "duration" in data.metadata else []
    return with_remarks(table, timed)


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


def _flag(counts: dict[Any, int], usually_missed: float, usually_loose: float) -> tuple[str, str]:
    right, boundary, wrong_class, spurious, marked, true, missed = counts.values()

    def least(count: int, total: int) -> float:
        """Errors come in runs, so the spans count as half as many."""
        return wilson(count / total, total / 2).low if total >= MIN_SPANS else 0

    if max(marked, true) < MIN_SPANS:
        return "too-few", f"Only {plural(max(marked, true), 'span')} could be checked."
    if least(spurious + wrong_class, marked) > SPURIOUS:
        wrong = spurious + wrong_class
        return (
            "spammer",
            f"{wrong:,} of their {marked:,} spans overlap no final span of that class.",
        )
    if 1 - least(missed, true) < INCOMPLETE * (1 - usually_missed):
        return "incomplete", (
            f"Missed {missed:,} of {true:,} final spans, where {usually_missed:.0%} is usual."
        )
    if least(boundary, marked) > max(LOOSE, LOOSER * usually_loose):
        return "loose", (
            f"{boundary:,} of their {marked:,} spans start or end in the wrong place, where "
            f"{usually_loose:.0%} is usual."
        )
    return "ok", f"{right:,} of their {marked:,} spans are final ones, of which there are {true:,}."
