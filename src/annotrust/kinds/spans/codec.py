"""Reading spans. Known ones come in tables of spans, or as a list per item as a sheet has it."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array
from annotrust.core.errors import InputError, plural, preview
from annotrust.core.ids import locate
from annotrust.core.spans import Marks, Spans, parse_spans, quotable
from annotrust.core.tokens import place_tokens
from annotrust.io.read import known
from annotrust.io.read.codec import Codec
from annotrust.io.read.columns import offset_columns
from annotrust.io.read.labels import locate_classes
from annotrust.io.read.options import BESIDE_ANSWERS, ReadOptions
from annotrust.io.read.raw import RawAnswers, pool
from annotrust.io.read.spans.encoding import (
    distinct,
    to_spans,
    trimmed,
    with_checked_offsets,
    without_pending,
)
from annotrust.io.read.spans.exports import as_written, declares_spans
from annotrust.io.read.spans.offsets import in_code_points
from annotrust.io.read.spans.sources import SpanReader
from annotrust.io.read.tables.table import Table, spell

EXAMPLE = 'PER 0-2 "Bo"; LOC "Oslo"'


class SpanCodec(Codec[Spans]):
    data_type = Spans
    reader = SpanReader()
    options = ("start_column", "end_column", "offsets")

    recognises = staticmethod(declares_spans)
    encode = staticmethod(to_spans)
    with_content_checked = staticmethod(with_checked_offsets)

    def read_answers(self, source: Any, options: ReadOptions) -> list[RawAnswers]:
        return SpanReader().read(source, options)

    def finished(self, data: Spans) -> Spans:
        if not data.n_classes:
            raise InputError(
                "Nobody marked any span. Check the question and the columns that were read."
            )
        if n_bare := int(np.sum(data.texts == "")):
            data = data.with_warnings(
                f"There is no text for {plural(n_bare, 'item')}, so their offsets were not checked "
                "and their words cannot help. Pass the texts as items (--items)."
            )
        return without_pending(data)

    def resumed(self, data: Spans, options: ReadOptions) -> Spans:
        return distinct(data)

    def parse(
        self, data: Spans, rows: pd.DataFrame, options: ReadOptions, *, is_gold: bool
    ) -> tuple[Spans, Array]:
        lists, merge = [parse_spans(spell(text)) for text in rows["label"]], options.merge_labels
        names = pd.Index(sorted({span["label"] for spans in lists for span in spans or ()}))
        if is_gold:
            data = known.with_classes_for(data, names, "is gold", merge=merge)
        code = dict(zip(names, locate_classes(names, data.classes, merge=merge), strict=True))
        written = []
        for k, (item, spans) in enumerate(zip(rows["unit"], lists, strict=True)):
            try:
                marks = trimmed(data, _marks(data, item, spans, code))
            except InputError as error:
                raise known.error_in(rows[k:], True, str(error)) from None
            written += data.write(marks.take(marks.start < marks.end), [item])
        return data, np.array(written, object)

    def gold_rows(self, data: Spans, source: Any, options: ReadOptions) -> tuple[Any, Table]:
        """Gold comes in any format that answers do. An item that is listed has no other spans."""
        if known.as_table(source) is not source:
            return super().gold_rows(data, source, options)
        raw = pool(SpanReader(is_gold=True).read(source, _plainly(options)))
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
        table = _by_item(spans, Table(frame=spans, name=raw.name, warnings=tuple(raw.warnings)))
        return known.sheet_rows(table, data, options), table

    def ruling_rows(self, data: Spans, source: Any, options: ReadOptions) -> list[pd.DataFrame]:
        def as_sheet(table: Table) -> Table:
            if not offset_columns(table.columns) or table.has("ruling"):
                return table
            spans = pool(SpanReader(is_gold=True).read(table, _plainly(options))).answers
            return _by_item(spans, table)

        tables = map(as_sheet, known.sheets_in(source, options))
        return [known.sheet_rows(table, data, options) for table in tables]


def _by_item(spans: pd.DataFrame, table: Table) -> Table:
    sheet = as_written(spans).rename(columns={"gold": "ruling"})
    return replace(table, frame=sheet.set_index(sheet["item"].to_numpy()), unit="item")


def _plainly(options: ReadOptions) -> ReadOptions:
    """Without the names that the caller gave for the annotations' own columns."""
    unnamed: dict[str, Any] = dict.fromkeys(("format", "label", "item", "text", *BESIDE_ANSWERS))
    unnamed |= {
        "start_column": None,
        "end_column": None,
        "named": True,
        "ignore": (),
        "question": None,
    }
    return replace(options, annotators=(), **unnamed)


def _marks(
    data: Spans, item: int, spans: list[re.Match[str]] | None, code: dict[str, int]
) -> Marks:
    if spans is None:
        raise InputError(f"{{label}} is no list of spans. Write {EXAMPLE}, or (none).")
    rows = []
    for span in spans:
        if (label := code[span["label"]]) < 0:
            raise InputError(
                f"{preview([span['label']])} is none of the classes "
                f"({preview(data.classes, 12)}). Spell it as they do, and put ; between spans."
            )
        rows += [(item, *ends, label) for ends in _places(data.texts[item], span)]
    return Marks.of(rows)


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
