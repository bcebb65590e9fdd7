"""Reading spans."""

import re
from typing import Any

import numpy as np

from annotrust.core.errors import InputError, plural, preview
from annotrust.core.ids import locate
from annotrust.core.spans import Marks, Spans, parse_spans, quotable
from annotrust.core.tokens import place_tokens
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import pool
from annotrust.io.read.spans.encoding import (
    to_spans,
    trimmed,
    with_checked_offsets,
    without_pending,
)
from annotrust.io.read.spans.exports import declares_spans, written_spans
from annotrust.io.read.spans.offsets import in_code_points
from annotrust.io.read.spans.sources import SpanReader
from annotrust.io.read.tables.table import Table
from annotrust.kinds.regions.codec import RegionCodec, as_sheet


class SpanCodec(RegionCodec[Spans]):
    data_type = Spans
    example = 'PER 0-2 "Bo"; LOC "Oslo"'
    reader = SpanReader()
    options = ("start_column", "end_column", "offsets")

    recognises = staticmethod(declares_spans)
    encode = staticmethod(to_spans)
    with_content_checked = staticmethod(with_checked_offsets)

    def finished(self, data: Spans) -> Spans:
        data = super().finished(data)
        if n_bare := int(np.sum(data.texts == "")):
            data = data.with_warnings(
                f"There is no text for {plural(n_bare, 'item')}, so their offsets were not checked "
                "and their words cannot help. Pass the texts as items (--items)."
            )
        return without_pending(data)

    def listed(self, text: str) -> list[tuple[str, re.Match[str]]] | None:
        spans = parse_spans(text)
        return None if spans is None else [(span["label"], span) for span in spans]

    def marks_at(self, data: Spans, item: int, places: list[tuple[int, Any]]) -> Marks:
        text = data.texts[item]
        rows = [(item, *ends, label) for label, span in places for ends in _places(text, span)]
        marks = trimmed(data, Marks.of(rows))
        return marks.take(marks.start < marks.end)

    def as_lists(self, data: Spans, source: Any, options: ReadOptions) -> Table:
        raw = pool(SpanReader(is_gold=True).read(source, options))
        texts = np.append(data.texts, "")
        if raw.items is not None and "text" in raw.items:
            own = raw.items[["item", "text"]].dropna()
            theirs = texts[locate(own["item"].to_numpy(), data.items)]
            if len(differing := own["item"][(theirs != "") & (theirs != own["text"])]):
                raise InputError(
                    f"In {raw.name}, the text of {preview(differing.unique(), 3)} is not the one "
                    "that was annotated, so the offsets cannot be compared. Use the same texts and "
                    "ids."
                )
        spans = in_code_points(
            raw.answers, texts[locate(raw.answers["item"].to_numpy(), data.items)]
        )
        return as_sheet(written_spans(spans), raw.name, raw.warnings)


def _places(text: str, span: re.Match[str]) -> list[tuple[int, int]]:
    """The offsets that are given, or else those of every place where the words stand whole."""
    words = span["words"] or ""
    if span["start"] is not None:
        start, end = int(span["start"]), int(span["end"])
        fits = end <= len(text) and (not words or quotable(words) == quotable(text[start:end]))
        if start < end and (fits or not text):
            return [(start, end)]
        raise InputError(
            f"{span[0].strip('; ')} does not fit the text, which has "
            f"{preview([text[start:end]])} there. Mend the offsets, or leave them out to have the "
            "words found."
        )
    tokens = place_tokens([text], *np.zeros((2, 0), int))
    starts, ends = set(tokens.start.tolist()), set(tokens.end.tolist())
    found = [m.span() for m in re.finditer(r"\s+".join(map(re.escape, words.split())), text)]
    found = [(a, b) for a, b in found if a in starts and b in ends and a < b]
    if not found:
        raise InputError(f"the text does not have the words {preview([words])}. Copy them exactly.")
    return found
