"""`Spans`: who marked which stretch of which text, and what a method concludes from that."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Bools, Floats, Ints, ranges
from annotrust.core.fit import BaseFit
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses

NOTHING = -1
"""The start, end and label of an answer that marks no span."""
NO_SPANS = "(none)"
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
        """From a row of four numbers per span."""
        return cls(*np.array(rows, np.int64).reshape(-1, 4).T)

    def take(self, rows: Ints | Bools | slice) -> "Marks":
        return Marks(*(column[rows] for column in self))

    def find(self, among: "Marks") -> Ints:
        """The position of each in `among`, which has no span twice, or -1."""
        known, wanted = (pd.MultiIndex.from_arrays(marks) for marks in (among, self))
        return np.asarray(known.get_indexer(wanted))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Spans(Responses):
    """A row per marked span, or one with `NOTHING` where someone read an item and marked none.

    Gold is the true spans of each item as `write` gives them.
    """

    answer = "spans"
    PER_ANSWER = ("start", "end", "label")
    EXACT_TEXT = True
    UNKNOWN = np.array("", dtype=object)
    PICKS_CLASSES = True

    start: Ints
    end: Ints
    label: Ints

    @cached_property
    def is_mark(self) -> Bools:
        return np.asarray(self.label != NOTHING)

    @cached_property
    def marks(self) -> Marks:
        """The rows that are spans."""
        return Marks(self.item, self.start, self.end, self.label).take(self.is_mark)

    @property
    def picks(self) -> tuple[Ints, Ints]:
        return np.flatnonzero(self.is_mark), self.marks.label

    @cached_property
    def opens_reading(self) -> Bools:
        return np.asarray(
            (np.diff(self.item, prepend=-1) | np.diff(self.annotator, prepend=-1)) != 0
        )

    @cached_property
    def per_unit(self) -> Ints:
        return np.bincount(self.item[self.opens_reading], minlength=self.n_items)

    @cached_property
    def texts(self) -> Array:
        """Each item's text, which is empty where none was given."""
        return np.full(self.n_items, "", object) if self.content.text is None else self.content.text

    @cached_property
    def known_marks(self) -> Marks:
        """The spans of the items with a ruling or gold, in order."""
        return self.parse(self.known[self.is_known], np.flatnonzero(self.is_known))

    def parse(self, written: Iterable[str], items: Iterable[int]) -> Marks:
        """Undo `write`."""
        code = {name: k for k, name in enumerate(self.class_names)}
        return Marks.of(
            [
                (item, int(span["start"]), int(span["end"]), code[span["label"]])
                for item, text in zip(items, written, strict=True)
                for span in parse_spans(text) or ()
            ]
        )

    def words(self, marks: Marks) -> list[str]:
        """The text that each span covers."""
        spans = zip(self.texts[marks.item], marks.start.tolist(), marks.end.tolist(), strict=True)
        return [text[start:end] for text, start, end in spans]

    def write(self, marks: Marks, items: Iterable[int]) -> list[str]:
        """The spans of each of these items, as `PER 0-2 "Bo"; LOC 10-14 "Oslo"` or `(none)`."""
        items = list(items)
        marks = marks.take(np.isin(marks.item, items))
        marks = marks.take(np.lexsort(marks[::-1]))
        by_item: dict[int, dict[str, None]] = {item: {} for item in items}
        for item, span in zip(marks.item.tolist(), self._spelled(marks), strict=True):
            by_item[item][span] = None
        return ["; ".join(by_item[item]) or NO_SPANS for item in items]

    def labels(self, rows: Ints | slice) -> Sequence[Any]:
        marks = Marks(self.item, self.start, self.end, self.label).take(rows)
        spelled = iter(self._spelled(marks.take(marks.label != NOTHING)))
        return [NO_SPANS if label == NOTHING else next(spelled) for label in marks.label]

    def spell_readings(self, rows: Ints) -> Sequence[Any]:
        ends = np.searchsorted(self.reading, self.reading[rows], side="right")
        return ["; ".join(self.labels(slice(*own))) for own in zip(rows, ends, strict=True)]

    def spell(self, values: Array) -> Sequence[Any]:
        return list(values)

    def _recoded(self, classes: pd.Index, code: Ints) -> Self:
        data = replace(self, classes=classes, label=np.append(code, np.int32(NOTHING))[self.label])
        known = self.known_marks._replace(label=code[self.known_marks.label])
        gold, ruled = self.gold.copy(), self.locate_units(self.rulings.units)
        gold[self.has_gold] = data.write(known, np.flatnonzero(self.has_gold))
        values = np.array(data.write(known, ruled), object)
        return replace(data, gold=gold, rulings=replace(self.rulings, values=values))

    def to_frame(self) -> pd.DataFrame:
        """`item`, `annotator`, `start`, `end` and `label`, the last three empty for no span."""
        rows = np.flatnonzero(self.is_mark)
        spans = {
            "start": pd.array(self.marks.start, "Int64"),
            "end": pd.array(self.marks.end, "Int64"),
            "label": self.classes.take(self.marks.label).astype(object),
        }
        who = {
            "item": self.items.take(self.item),
            "annotator": self.annotators.take(self.annotator),
        }
        return pd.DataFrame(who).join(pd.DataFrame(spans, index=rows))

    @cached_property
    def class_names(self) -> list[str]:
        """The classes as `write` spells them."""
        return [" ".join(name.split()) for name in as_text(self.classes)]

    def _spelled(self, marks: Marks) -> list[str]:
        return [
            f"{self.class_names[label]} {start}-{end}" + (f' "{quotable(words)}"' if words else "")
            for _, start, end, label, words in zip(*marks, self.words(marks), strict=True)
        ]


class SpanCounts(NamedTuple):
    """A fit's spans per item. `right` and `true` are 0 unless the item's spans are known."""

    found: Array
    expected_right: Array
    expected_true: Array
    right: Array
    true: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class SpanFit(BaseFit):
    """Every span that was considered, in reading order. Any that someone marked is among them."""

    spans: Ints
    """A row of item, start, end and label per span."""
    probability: Floats
    """The chance that exactly this span, with its class, is true."""
    chosen: Bools
    """Which are the final spans."""
    unlisted: Floats
    """Per item: how many true spans are expected that were not even considered."""

    @classmethod
    def of(cls, rows: Ints, probability: Floats, chosen: Bools, **more: Any) -> Self:
        """Of a span that is listed twice, such as in two layers, the better listing stands."""
        order = np.lexsort((-probability, ~chosen, *rows.T[::-1]))
        order = order[np.diff(rows[order], axis=0, prepend=-1).any(axis=1)]
        return cls(spans=rows[order], probability=probability[order], chosen=chosen[order], **more)

    @cached_property
    def candidates(self) -> Marks:
        return Marks.of(self.spans)

    @cached_property
    def final(self) -> Marks:
        return self.candidates.take(self.chosen)

    def made_final(self, data: Spans) -> Self:
        """On an item with known spans, those are certain and all others are wrong."""
        known, is_open = np.column_stack(data.known_marks), ~data.is_known[self.candidates.item]
        merged = self.of(
            np.vstack([self.spans, known]),
            np.concatenate([self.probability * is_open, np.ones(len(known))]),
            np.concatenate([self.chosen & is_open, np.ones(len(known), bool)]),
            unlisted=self.unlisted * ~data.is_known,
        )
        reliability = merged.item_confidence()[data.item]
        reliability[np.isin(data.item, merged.final.item)] = 0
        reliability[data.is_mark] = merged.probability[data.marks.find(merged.candidates)]
        own = {name: getattr(merged, name) for name in ("spans", "probability", "chosen")}
        return replace(self, **own, unlisted=merged.unlisted, reliability=reliability)

    def with_unlisted(self, data: Spans) -> Self:
        """On real data, about as many true spans are never considered as are dropped."""
        size, is_open = np.array([len(text) or 1 for text in data.texts]), ~data.is_known
        dropped = self.probability[~self.chosen & is_open[self.candidates.item]].sum()
        return replace(self, unlisted=dropped * size / max(size[is_open].sum(), 1))

    def counts(self, data: Spans) -> Floats:
        """A row of `SpanCounts` per item."""
        final, known, n = self.final, data.known_marks, data.n_items
        counts = SpanCounts(
            found=np.bincount(final.item, minlength=n),
            expected_right=np.bincount(final.item, self.probability[self.chosen], n),
            expected_true=np.bincount(self.candidates.item, self.probability, n) + self.unlisted,
            right=np.bincount(final.item, final.find(known) >= 0, n),
            true=np.bincount(known.item, minlength=n),
        )
        return np.column_stack(counts)

    def item_confidence(self) -> Floats:
        """The chance that all of an item's final spans are right, and that no other is missing."""
        spans, final = self.candidates, self.final
        # If the final spans are right, their rivals are wrong already.
        counts = np.ones(len(self.spans), bool)
        counts[overlaps(spans.item, spans, final.item, final)[0]] = False
        right = np.where(self.chosen, self.probability, 1 - self.probability * counts)
        confidence = np.exp(-self.unlisted)
        np.multiply.at(confidence, spans.item, right)
        return confidence


def quotable(words: str) -> str:
    """A span's text on one line, without double quotes, and with the middle of a long one cut."""
    words, half = re.sub(f"[{_QUOTE}]", "'", " ".join(words.split())), MAX_QUOTED // 2
    return words if len(words) <= MAX_QUOTED else f"{words[:half]}…{words[-half:]}"


def parse_spans(written: str) -> list[re.Match[str]] | None:
    """Each span's `label`, with its `start` and `end`, its `words` or both. None if ill-formed."""
    written, spans, position = written.strip(), [], 0
    while position < len(written) and written.casefold() not in (NO_SPANS, "none"):
        if (span := _WRITTEN.match(written, position)) is None:
            return None
        spans.append(span)
        position = span.end()
    return spans


def overlaps(group: Ints, marks: Marks, other_group: Ints, others: Marks) -> tuple[Ints, Ints]:
    """The rows of every mark and other mark of one group that share a character."""
    width = int(max(marks.end.max(initial=0), others.end.max(initial=0))) + 1
    other_base = other_group.astype(np.int64) * width
    order = np.argsort(other_base + others.start, kind="stable")
    starts, ends = (other_base + others.start)[order], (other_base + others.end)[order]
    base = group.astype(np.int64) * width
    first = np.searchsorted(np.maximum.accumulate(ends), base + marks.start, "right")
    row, other = ranges(first, np.maximum(np.searchsorted(starts, base + marks.end), first))
    touches = ends[other] > (base + marks.start)[row]
    return row[touches], order[other[touches]]
