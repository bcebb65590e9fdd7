"""The caller's terms for a plan, checked: who may be asked what, how often and at what cost."""

from collections.abc import Mapping
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Floats
from annotrust.core.errors import InputError, SettingError, preview
from annotrust.core.ids import as_text, encode, locate
from annotrust.io.writers import read_written


def read_candidates(candidates: Any) -> pd.DataFrame:
    """The allowed pairs, as columns `item` and `annotator`."""
    return _table(candidates, "candidates", ["item", "annotator"])


def read_amounts(amounts: Any, option: str, column: str) -> pd.Series | float | None:
    """One number for everyone, or numbers by annotator from a mapping, a table or a file."""
    if amounts is None or isinstance(amounts, Real):
        return None if amounts is None else float(amounts)
    if not isinstance(amounts, Mapping | pd.Series):
        amounts = _table(amounts, option, ["annotator", column]).set_index("annotator")[column]
    numbers = pd.to_numeric(pd.Series(amounts), errors="coerce").astype(float)
    unusable = numbers.isna().to_numpy() | as_text(numbers.index).duplicated()
    if unusable.any():
        who = preview(numbers.index[unusable])
        raise SettingError(f"{option} needs exactly one number per annotator. Mend it for {who}.")
    return numbers


def per_annotator(
    amounts: pd.Series | float | None, annotators: pd.Index, default: float
) -> Floats:
    """`amounts` in the order of `annotators`, with `default` for those not named."""
    if not isinstance(amounts, pd.Series):
        return np.full(len(annotators), default if amounts is None else amounts)
    return np.append(amounts.to_numpy(), default)[locate(annotators, amounts.index)]


def extended(known: pd.Index, *mentioned: Any) -> pd.Index:
    """`known`, followed by the mentioned ids that it lacks."""
    for ids in mentioned:
        distinct = encode(ids, str(known.name))[1]
        new = distinct[locate(distinct, known) < 0]
        known = known.append(new) if len(new) else known
    return known


def _table(source: Any, option: str, columns: list[str]) -> pd.DataFrame:
    if isinstance(source, str | PathLike):
        table, option = read_written(Path(source)), f"{option} ({source})"
    elif hasattr(source, "__arrow_c_stream__") and not isinstance(source, pd.DataFrame):
        import pyarrow as pa

        table = pa.table(source).to_pandas()
    else:
        table = source
    if not isinstance(table, pd.DataFrame) or not set(columns) <= set(table):
        found = (
            f"columns {preview(table.columns)}" if hasattr(table, "columns") else repr(table)[:60]
        )
        raise InputError(
            f"{option} must be a table with the columns {' and '.join(columns)}, but found {found}."
        )
    gaps = table[columns].isna().any(axis=1).to_numpy()
    if gaps.any():
        raise InputError(f"{option} has an empty cell in row {gaps.argmax() + 1}. Fill or drop it.")
    return table[columns]
