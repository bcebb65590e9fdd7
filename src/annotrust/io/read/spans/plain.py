"""Spans in plain tables: a row per span, or a record per text with a list of them as spaCy has."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.errors import preview
from annotrust.core.turns import turns_in
from annotrust.io.read.columns import matching, offset_columns
from annotrust.io.read.known import keys
from annotrust.io.read.marks import blanks
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.reader import at_rows
from annotrust.io.read.spans import offsets
from annotrust.io.read.spans.exports import spans_in
from annotrust.io.read.tables.table import Table, spell

LABELS = ("spans", "ents", "entities", "labels", "tag", "type", "entitytype", "entity")
QUOTES = ("words", "span", "spantext", "mention", "quote")


def span_columns(table: Table, options: ReadOptions) -> dict[str, Any]:
    """`start`, `end` and perhaps the marked `words`, unless the spans are listed in cells."""
    if options.start_column is not None or options.end_column is not None:
        names = options.start_column or "start", options.end_column or "end"
        ends = [table.find("offset", name) for name in names]
    elif not (ends := offset_columns(table.columns)):
        return {}
    quotes = [c for name in QUOTES for c in matching(table.columns, name) if c != options.label]
    return dict(zip(("start", "end", "words"), [*ends, *quotes], strict=False))


def with_spans(
    raw: RawAnswers, table: Table, own: Mapping[str, Any], options: ReadOptions
) -> RawAnswers:
    places = pd.Series(f"{table.name}, {table.unit} " + table.frame.index.astype(str))
    rows = raw.answers.assign(place=at_rows(places, raw.answers), words=None, turn=table.name)
    if "start" not in own:
        return replace(raw, answers=_listed(table, rows.dropna(subset="item"), own["label"]))
    rows = rows.assign(**{end: at_rows(table.trimmed(own[end]), rows) for end in ("start", "end")})
    start, end = (pd.to_numeric(rows[name], errors="coerce") for name in ("start", "end"))
    is_nothing = ~((start >= 0) & (start < end)) & np.isin(
        keys(rows["label"]), ["o", *blanks(options)]
    )
    rows = rows.assign(**{c: rows[c].mask(is_nothing) for c in ("start", "end", "label")})
    rows = offsets.with_numbers(rows, inclusive=True).dropna(subset=["item", "annotator"])
    quote = own.get("words")
    if (
        quote is None
        and "text" in own
        and _are_quotes(at_rows(table.cells(own["text"]), rows), rows)
    ):
        quote, raw = own["text"], replace(raw, items=None)
    if quote is not None:
        rows["words"] = at_rows(table.cells(quote).map(spell, na_action="ignore"), rows)
    return replace(raw, answers=rows.assign(lists_blanks=rows["label"].isna().any()))


def _are_quotes(texts: pd.Series, rows: pd.DataFrame) -> bool:
    """Whether a column called `text` holds what each span covers, rather than the whole text."""
    length = texts.astype(object).fillna("").astype(str).str.len()
    is_as_long = (length - (rows["end"] - rows["start"])).abs() <= 1
    is_partial = (length < rows["end"]).any() or texts.groupby(rows["item"]).nunique().max() > 1
    return bool(is_as_long.sum() > rows["start"].count() / 2 and is_partial)


def _listed(table: Table, answers: pd.DataFrame, column: Any) -> pd.DataFrame:
    readings = []
    for k, (row, place, cell) in enumerate(answers[["row", "place", "label"]].to_numpy()):
        cell = (
            list(cell) if isinstance(cell, tuple) else cell if isinstance(cell, str | dict) else []
        )
        if (spans := spans_in(cell, table.limits)) is None:
            raise table.error(
                f"{column!r} is {preview([cell])}, not a list of spans. Give each a start, an end "
                "and a label, or name the columns of those (--start-column, --end-column).",
                table.frame.index[row],
            )
        readings.append((k, None, place, spans))
    rows = offsets.with_numbers(offsets.span_rows(readings))
    shared = answers.drop(columns=["label", "place", "words"]).assign(
        turn=turns_in(answers, table.name)
    )
    return rows.assign(**shared.iloc[rows["item"].to_numpy(int)].reset_index(drop=True))
