"""The table of annotators: whether each is a person, their family, and their price."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.errors import preview
from annotrust.core.ids import as_text, locate
from annotrust.core.responses import R
from annotrust.core.roster import MODEL, PERSON, RULE, TYPES, Roster
from annotrust.io.read.known import column_called
from annotrust.io.read.labels import class_key
from annotrust.io.read.numbers import numeric_columns
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.tables.loading import load_table
from annotrust.io.read.tables.table import Table

_TYPES = {"": "", "human": PERSON, "llm": MODEL, "heuristic": RULE} | {name: name for name in TYPES}
_COLUMNS = ("type", "family", "cost")


def with_roster(data: R, source: Any, options: ReadOptions) -> R:
    """`source` is a table, or a mapping from each annotator to their row."""
    if isinstance(source, Mapping) and all(isinstance(row, Mapping) for row in source.values()):
        source = [{"annotator": who, **row} for who, row in source.items()]
    table = load_table(source, "annotators", options)
    found = {name: c for name in _COLUMNS if (c := column_called(table, name)) is not None}
    if (who := table.find("annotator", besides=found.values())) is None or not found:
        raise table.error(
            "needs the column 'annotator' and any of 'type', 'family' and 'cost', but has "
            f"{preview(table.columns, 30)}."
        )
    ids = pd.Index(table.ids(who, "annotator").to_numpy(), name="annotator")
    _refuse(table, as_text(ids).duplicated(), who, "is listed again. Keep one row per annotator.")
    if len(data) and (locate(data.annotators, ids) < 0).all():
        raise table.error(
            f"none of its annotators ({preview(ids, 3)}) gave an answer, as "
            f"{preview(data.annotators, 3)} did. Use the same names in both."
        )
    columns = {name: np.asarray(_READERS[name](table, column)) for name, column in found.items()}
    data = replace(data, roster=data.roster.updated(Roster.from_frame(pd.DataFrame(columns, ids))))
    absent = data.annotators[locate(data.annotators, data.roster.annotators) < 0]
    unlisted = f"{table.name} lacks {preview(absent, 3)}, so each is taken for a person."
    return data.with_warnings(*table.warnings, *[unlisted] * bool(len(absent)))


def _families(table: Table, column: Any) -> pd.Series:
    return table.cells(column).astype(object).map(class_key, na_action="ignore").fillna("")


def _types(table: Table, column: Any) -> pd.Series:
    types = _families(table, column).map(_TYPES)
    _refuse(table, types.isna(), column, "is no type. Write person, model or rule.")
    return types


def _costs(table: Table, column: Any) -> Any:
    cells = table.trimmed(column)
    costs = numeric_columns(table, [column]).get(column, pd.to_numeric(cells, errors="coerce"))
    is_wrong = cells.notna().to_numpy() & ~((costs >= 0) & np.isfinite(costs))
    _refuse(table, is_wrong, column, "is no cost. Write a number from 0, without a currency.")
    return costs


def _refuse(table: Table, is_wrong: Any, column: Any, problem: str) -> None:
    if np.any(is_wrong):
        cell = table.cells(column).iloc[[np.argmax(is_wrong)]]
        raise table.error(f"{preview(cell)} {problem}", cell.index[0])


_READERS = {"type": _types, "family": _families, "cost": _costs}
