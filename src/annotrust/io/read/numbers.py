"""Numbers as people write them: with a decimal point or comma, and perhaps grouped thousands."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from annotrust.core.arrays import Floats
from annotrust.core.errors import preview
from annotrust.io.read.tables.table import Table, spell
from annotrust.io.read.vocabulary import MARKERS

_MISSING = {"", *MARKERS}
_PATTERNS = {
    mark: re.compile(
        rf"[-+]?(([1-9]\d{{0,2}}([{group} ']\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def numeric_columns(table: Table, names: Iterable[Any]) -> dict[Any, Floats]:
    """The columns among these that hold numbers, with NaN where one is missing."""
    numbers, written = {}, {}
    for name in names:
        if (values := _plain_numbers(table.frame[name])) is not None:
            numbers[name] = values
        elif (cells := _written_numbers(table, name)) is not None:
            numbers[name], written[name] = np.empty(0), cells
    marks = set().union(*map(_proven_marks, written.values()))
    if any((values % 1 > 0).any() for values in map(_finite, numbers.values()) if written):
        marks.add(".")
    for name, cells in written.items():
        unproven = set() if cells.str.contains(",").any() else {"."}
        numbers[name] = _parse(table, name, cells, _proven_marks(cells) or marks or unproven)
    for name, values in numbers.items():
        if (infinite := np.isinf(values)).any():
            row = table.frame.index[infinite.argmax()]
            raise table.error(f"{name!r} is infinite. Correct it, or leave the cell empty.", row)
    return {name: values for name, values in numbers.items() if not np.isnan(values).all()}


def _finite(values: Floats) -> Floats:
    return values[np.isfinite(values)]


def _plain_numbers(column: pd.Series) -> Floats | None:
    if pd.api.types.is_numeric_dtype(column.dtype):
        return np.asarray(column.to_numpy(float, na_value=np.nan))
    try:
        text = pa.array(column, from_pandas=True)
        if pa.types.is_temporal(text.type):
            return None
        if pa.types.is_string(text.type) or pa.types.is_large_string(text.type):
            if _may_group_thousands(text):
                return None
            text = pc.if_else(pc.equal(text, ""), None, text)
        return np.asarray(text.cast(pa.float64()), dtype=float)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None


def _may_group_thousands(text: pa.Array) -> bool:
    """Whether every point in a column is followed by three digits, as in 1.234."""
    first = text[:1000].filter(pc.match_substring(text[:1000], "."))
    return bool(pc.all(pc.match_substring_regex(first, r"^[-+]?[1-9]\d{0,2}\.\d{3}$")).as_py())


def _written_numbers(table: Table, name: Any) -> pd.Series | None:
    """The tidied cells of a column in which most are numbers."""
    column = table.frame[name]
    sample = [cell for cell in map(_tidy, column.dropna()[:200]) if cell not in _MISSING]
    numeric = sum(any(p.fullmatch(cell) for p in _PATTERNS.values()) for cell in sample)
    if sample and numeric <= len(sample) / 2:
        return None
    cells = column.astype(object).map(_tidy)
    return cells if sample or _proven_marks(cells) else None


def _tidy(cell: Any) -> str:
    text = spell(cell) if pd.api.types.is_scalar(cell) else str(cell)
    text = unicodedata.normalize("NFKC", text).strip().lower().replace("\N{MINUS SIGN}", "-")
    return re.sub(r"^\((\d.*)\)$|^(\d.*)-$", r"-\1\2", text)  # As accountants write negatives.


def _proven_marks(cells: pd.Series) -> set[str]:
    """The decimal marks shown by cells that can be read in only one way, unlike 1,234."""
    fits = ([mark for mark, p in _PATTERNS.items() if p.fullmatch(cell)] for cell in cells.unique())
    return {marks[0] for marks in fits if len(marks) == 1}


def _parse(table: Table, name: Any, cells: pd.Series, marks: set[str]) -> Floats:
    values = {}
    for position in np.flatnonzero(~cells.duplicated()):
        row, cell = cells.index[position], cells.iloc[position]
        readings = {
            float(re.sub(rf"[^-+\de{mark}]", "", cell).replace(",", "."))
            for mark, pattern in _PATTERNS.items()
            if pattern.fullmatch(cell) and (mark in marks or not marks)
        }
        if len(readings) > 1:
            raise table.error(
                f"{preview([cell])} in column {name!r} could be {min(readings):g} or "
                f"{max(readings):g}. Write numbers with a decimal point and no thousands mark.",
                row,
            )
        if not readings and cell not in _MISSING:
            raise table.error(
                f"{preview([table.frame[name].iloc[position]])} in column {name!r} is not a number "
                "like the others. Correct it, or leave the cell empty.",
                row,
            )
        values[cell] = readings.pop() if readings else np.nan
    return np.asarray(cells.map(values), dtype=float)
