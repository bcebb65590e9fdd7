"""Reading tables of ratings, in which a fine scale is taken in a few wide steps to find the layout.

Annotators' columns are recognised by the labels that they share, and decimals share none.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from annotrust.io.read import columns
from annotrust.io.read.reader import Reader
from annotrust.io.read.tables.table import Table

FEW_VALUES = 11
STEPS = 3
"""This many steps cover the middle 80% of a usual column."""


class RatingReader(Reader):
    label_names = ("rating", "score")
    is_numeric = True

    def comparable(self, table: Table) -> Callable[[Any, list[str]], list[str]]:
        widths = _step_widths(table.frame)
        return lambda name, keys: _in_steps(keys, widths[name]) if name in widths else keys


def _step_widths(head: pd.DataFrame) -> dict[object, float]:
    """The width of a step, for each column that may hold ratings, unless the scale is coarse."""
    numbers = {}
    for name, cells in head.items():
        values = _numbers(cells)
        # Ids are whole and differ, and are often sorted.
        is_count = values.is_unique and (values % 1 == 0).all() and values.is_monotonic_increasing
        if len(values) > cells.count() / 2 and not (is_count or columns.is_id(name)):
            numbers[name] = values
    fine = [values for values in numbers.values() if values.nunique() > FEW_VALUES]
    spreads = [np.ptp(values.quantile([0.1, 0.9])) or np.ptp(values) for values in fine]
    return dict.fromkeys(numbers, float(np.median(spreads)) / STEPS) if fine else {}


def _in_steps(keys: list[str], width: float) -> list[str]:
    """Each number as the count of steps that it is from 0. Other keys stay as they are."""
    steps = (_numbers(pd.Series(keys, dtype=object)) / width).round().to_dict()
    return [f"{steps[k]:z.0f}" if k in steps else key for k, key in enumerate(keys)]


def _numbers(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind not in "iuf":
        cells = pd.to_numeric(cells.astype(str).str.replace(",", "."), errors="coerce")
    values = cells.astype(float)
    return values[np.isfinite(values)]
