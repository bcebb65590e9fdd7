"""Spans in plain tables: a row per span, or a record per text with a list of them as spaCy has."""

from typing import Any

import pandas as pd

from annotrust.core.errors import preview
from annotrust.core.source import Source
from annotrust.io.read.columns import simplify
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.plain.times import chosen_timing
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.spans import offsets
from annotrust.io.read.spans.exports import ENDS, STARTS, spans_in
from annotrust.io.read.tables.table import Table, spell

LISTS = ("spans", "ents", "entities", "label", "labels")
LABELS = ("tag", "type", "entitytype", "entity")
OWN_OUTPUT = ("confidence", "n_votes", "verdict", "reliability")
QUOTES = ("words", "span", "spantext", "mention", "quote")


def named(table: Table, names: tuple[str, ...]) -> Any:
    """The column with the first of these names that any has, or None."""
    return next((c for name in names for c in table.columns if simplify(c) == name), None)


def read_plain(table: Table, options: ReadOptions, *, needs_annotator: bool = True) -> RawAnswers:
    """Without a column of annotators, the table is one annotator's and has their name."""
    text = None if options.text is False else table.find("text", options.text)
    if (item := table.find("item", options.item)) is None and (item := text) is None:
        raise table.lacks("item")
    annotator = table.find("annotator", next(iter(options.annotators), None), besides=[item])
    if annotator is None and needs_annotator and not table.owner:
        raise table.lacks("annotator")
    who = pd.DataFrame({"item": table.ids(item, "item")})
    who["annotator"] = table.owner if annotator is None else table.ids(annotator, "annotator")
    who["place"] = f"{table.name}, {table.unit} " + table.frame.index.astype(str)
    texts = None if text is None else table.cells(text).map(spell, na_action="ignore")

    if (start := named(table, STARTS)) is None or (end := named(table, ENDS)) is None:
        used = [
            named(table, LISTS) if options.label is None else table.find("label", options.label)
        ]
        rows = offsets.with_numbers(_listed(table, who, *used))
    else:
        label = table.find("label", options.label, besides=[item, annotator]) or named(
            table, LABELS
        )
        if label is None:
            raise table.lacks("label")
        cells = {
            "start": table.trimmed(start),
            "end": table.trimmed(end),
            "label": table.trimmed(label),
        }
        rows = offsets.with_numbers(who.assign(**cells, words=None, turn=table.name))
        if (quote := named(table, QUOTES)) not in (None, item, label):
            rows["words"] = table.cells(quote).map(spell, na_action="ignore")
        elif texts is not None and _are_quotes(texts, rows):
            rows["words"], texts = texts, None
        used = [start, end, label, quote]
    timed, timing = chosen_timing(table, options)
    for kind, values in timing.items():
        rows[kind] = rows["place"].map(dict(zip(who["place"], values, strict=True)))
    unused = table.filled(
        c for c in table.columns if c not in (item, annotator, text, *used, *timed, *OWN_OUTPUT)
    )
    warnings = [f"Did not use {preview(unused, 8)} in {table.name}."] if unused else []
    items = None if texts is None else pd.DataFrame({"item": who["item"], "text": texts})
    source = Source(format="long", text=None if texts is None else str(text))
    return RawAnswers(name=table.name, answers=rows, items=items, warnings=warnings, source=source)


def _are_quotes(texts: pd.Series, rows: pd.DataFrame) -> bool:
    """Whether a column called `text` holds what each span covers, rather than the whole text."""
    length = texts.astype(object).fillna("").str.len()
    is_as_long = (length - (rows["end"] - rows["start"])).abs() <= 1
    is_partial = (length < rows["end"]).any() or texts.groupby(rows["item"]).nunique().max() > 1
    return bool(is_as_long.sum() > rows["start"].count() / 2 and is_partial)


def _listed(table: Table, who: pd.DataFrame, column: Any) -> pd.DataFrame:
    if column is None:
        raise table.error(
            f"found no spans among {preview(table.columns, 30)}. Give the columns 'start', 'end' "
            "and 'label', or a list of spans per text in 'spans'."
        )
    readings = []
    for (number, cells), row in zip(table.records(), who.itertuples(index=False), strict=True):
        if (spans := spans_in(cells.get(str(column), []), table.limits)) is None:
            raise table.error(
                f"{column!r} is {preview([cells[str(column)]])}, not a list of spans. Give each a "
                "start, an end and a label, or use columns with those names.",
                number,
            )
        readings.append((row.item, row.annotator, row.place, spans))
    return offsets.span_rows(readings)
