"""When each answer of a long table was given, and how long it took."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.errors import preview
from annotrust.io.read import columns
from annotrust.io.read.numbers import numeric_columns
from annotrust.io.read.tables.table import Table

_SECONDS = {"ms": 1e-3, "millis": 1e-3, "milliseconds": 1e-3, "min": 60, "minutes": 60}


def read_durations(table: Table, name: Any) -> Any:
    cells = table.frame[name]
    if cells.dtype.kind != "m" and (numbers := numeric_columns(table, [name])):
        units = [_SECONDS[word] for word in columns.words(name) if word in _SECONDS]
        return numbers[name] * (units[0] if units else 1)
    spans = pd.to_timedelta(
        cells if cells.dtype.kind == "m" else table.trimmed(name), errors="coerce"
    )
    return complete(table, name, spans, "a duration").dt.total_seconds().to_numpy()


def read_times(table: Table, name: Any) -> Any:
    """Read a column of times, in UTC where they have a zone."""
    cells = table.frame[name]
    if cells.dtype.kind != "M" and (numbers := numeric_columns(table, [name])):
        unit = "ms" if np.nanmedian(numbers[name]) > 1e11 else "s"
        cells = pd.Series(pd.to_datetime(numbers[name], unit=unit, errors="coerce"), cells.index)
    elif cells.dtype.kind != "M":
        cells = _written_times(table, name)
    times = pd.to_datetime(complete(table, name, cells, "a time"), utc=True)
    return times.dt.tz_localize(None).to_numpy()


def _written_times(table: Table, name: Any) -> pd.Series:
    cells = table.trimmed(name)
    if cells.dropna()[:1].astype(str).str.match(r"\d{4}-").all():
        return pd.to_datetime(cells, errors="coerce", utc=True, format="ISO8601")
    with warnings.catch_warnings(action="ignore"):  # About the order that it settled on.
        first, second = sorted(
            (pd.to_datetime(cells, errors="coerce", utc=True, dayfirst=d) for d in (False, True)),
            key=lambda times: times.isna().sum(),
        )
    is_year_first = cells.dropna()[:1].astype(str).str.match(r"\d{4}").all()
    if first.count() == second.count() and not (is_year_first or first.equals(second)):
        row = (first.ne(second) & first.notna()).to_numpy().argmax()
        raise table.error(
            f"{preview([cells.iloc[row]])} in column {name!r} could start with the day or the "
            "month. Write dates like 2025-04-30.",
            cells.index[row],
        )
    return first


def complete(table: Table, name: Any, values: pd.Series, what: str) -> pd.Series:
    """The values that were read from a column, unless a filled cell gave none."""
    if not (missing := values.isna().to_numpy()).any():
        return values
    cells = table.trimmed(name)
    if (lost := missing & cells.notna().to_numpy()).any():
        problem = f"{preview([cells.iloc[lost.argmax()]])} in column {name!r} is not {what}."
        raise table.error(problem, cells.index[lost.argmax()])
    return values
