"""`Spans`: who marked which stretch of which text, and what a method concludes from that."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Bools, Floats, Ints, ranges
from annotrust.core.regions import RegionFit, Regions, candidate_ranges, listed_marks

MAX_QUOTED = 60

_QUOTE = '"“”„'
_WRITTEN = re.compile(
    rf"\s*(?P<label>\S.*?)"
    rf"(?:\s+(?P<start>\d{{1,9}})\s*[-\N{{EN DASH}}]\s*(?P<end>\d{{1,9}})|(?=\s*[{_QUOTE}]))"
    rf"\s*(?:[{_QUOTE}](?P<words>[^{_QUOTE}]*)[{_QUOTE}]\s*)?(?:[;\n]|$)"
)


class Marks(NamedTuple):
    """Spans as aligned arrays. Offsets count code points, and ends are exclusive."""

    item: Ints
    start: Ints
    end: Ints
    label: Ints

    @classmethod
    def of(cls, rows: Any) -> "Marks":
        """Make spans from a row of four numbers each."""
        return cls(*np.array(rows, np.int64).reshape(-1, 4).T)

    def take(self, rows: Ints | Bools | slice) -> "Marks":
        return Marks(*(column[rows] for column in self))

    def find(self, among: "Marks") -> Ints:
        """The position of each in `among`, which has no span twice, or -1."""
        known, wanted = (pd.MultiIndex.from_arrays(marks) for marks in (among, self))
        return np.asarray(known.get_indexer(wanted))

    def touching(self, others: "Marks") -> tuple[Ints, Ints]:
        """The rows of each two spans of one item that share a character."""
        return overlaps(self.item, self, others.item, others)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Spans(Regions):
    """Spans are written as `PER 0-2 "Bo"`."""

    answer = "spans"
    PER_ANSWER = ("start", "end", "label")
    EXACT_TEXT = True
    MARKS = Marks
    NOUN = "span"

    start: Ints
    end: Ints

    @cached_property
    def texts(self) -> Array:
        """Each item's text, which is empty where none was given."""
        return np.full(self.n_items, "", object) if self.content.text is None else self.content.text

    def _listed(self, text: str) -> list[tuple[str, tuple[int, int]]]:
        return [(s["label"], (int(s["start"]), int(s["end"]))) for s in parse_spans(text) or ()]

    def words(self, marks: Marks) -> list[str]:
        """The text that each span covers."""
        spans = zip(self.texts[marks.item], marks.start.tolist(), marks.end.tolist(), strict=True)
        return [text[start:end] for text, start, end in spans]

    def _spelled(self, marks: Marks) -> list[str]:
        return [
            f"{self.class_names[label]} {start}-{end}" + (f' "{quotable(words)}"' if words else "")
            for _, start, end, label, words in zip(*marks, self.words(marks), strict=True)
        ]


@dataclass(frozen=True, eq=False, kw_only=True)
class SpanFit(RegionFit):
    """Every span that was considered, in reading order. Any that someone marked is among them."""

    spans: Ints
    """A row of item, start, end and label per span."""

    @classmethod
    def of(cls, rows: Ints, probability: Floats, chosen: Bools, **more: Any) -> Self:
        """Make a fit.

        Of a span that is listed twice, as in two layers, the better listing stands.
        """
        order = np.lexsort((-probability, ~chosen, *rows.T[::-1]))
        order = order[np.diff(rows[order], axis=0, prepend=-1).any(axis=1)]
        return cls(spans=rows[order], probability=probability[order], chosen=chosen[order], **more)

    @cached_property
    def candidates(self) -> Marks:
        return Marks.of(self.spans)

    def with_candidates(self, marks: Marks) -> Self:
        return replace(self, spans=np.column_stack(marks))

    def made_final(self, data: Spans) -> Self:
        """On an item with known spans, those are certain and all others are wrong."""
        known, is_open = np.column_stack(data.known_marks), ~data.is_known[self.candidates.item]
        merged = self.of(
            np.vstack([self.spans, known]),
            np.concatenate([self.probability * is_open, np.ones(len(known))]),
            np.concatenate([self.chosen & is_open, np.ones(len(known), bool)]),
            unlisted=self.unlisted * ~data.is_known,
        )
        found = data.marks.find(merged.candidates)
        reliability = merged.by_row(data, merged.probability[found])
        own = {name: getattr(merged, name) for name in ("spans", "probability", "chosen")}
        return replace(self, **own, unlisted=merged.unlisted, reliability=reliability)

    def with_unlisted(self, data: Spans) -> Self:
        """Set `unlisted`.

        On real data, about as many true spans are never considered as dropped.
        """
        size, is_open = np.array([len(text) or 1 for text in data.texts]), ~data.is_known
        dropped = self.probability[~self.chosen & is_open[self.candidates.item]].sum()
        return replace(self, unlisted=dropped * size / max(size[is_open].sum(), 1))


def quotable(words: str) -> str:
    """A span's text on one line, without double quotes, and with the middle of a long one cut."""
    words, half = re.sub(f"[{_QUOTE}]", "'", " ".join(words.split())), MAX_QUOTED // 2
    return words if len(words) <= MAX_QUOTED else f"{words[:half]}…{words[-half:]}"


def parse_spans(written: str) -> list[re.Match[str]] | None:
    """Each span's `label`, with its `start` and `end`, its `words` or both. None if ill-formed."""
    return listed_marks(_WRITTEN, written)


def overlaps(group: Ints, marks: Marks, other_group: Ints, others: Marks) -> tuple[Ints, Ints]:
    """The rows of every mark and other mark of one group that share a character."""
    order, first, stop = candidate_ranges(
        group, marks.start, marks.end, other_group, others.start, others.end
    )
    row, place = ranges(first, stop)
    touches = others.end[order[place]] > marks.start[row]
    return row[touches], order[place[touches]]
