"""Evidence that stands beside the flags, and changes none."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.analysis.audit.terms import CLEAR, Column
from annotrust.core.arrays import Array


class Remarks(NamedTuple):
    columns: Mapping[str, Array]
    """The columns to add to the table of annotators."""
    sentences: Mapping[int, str]
    """What to add to the reason, by annotator code."""


def with_remarks(table: pd.DataFrame, remarks: Iterable[Remarks]) -> pd.DataFrame:
    """Where two remarks fill one column, the earlier one's values stand."""
    table, reasons = table.copy(), table["reason"].tolist()
    for columns, sentences in remarks:
        for name, values in columns.items():
            table[name] = (
                table[name].where(table[name].notna(), values) if name in table else values
            )
        for j, sentence in sentences.items():
            reasons[j] += f" {sentence}"
    return table.assign(reason=reasons)


def against_bar(table: pd.DataFrame, column: Column, least: float) -> Remarks:
    """Someone is above or below the user's bar only if their whole interval is."""
    low, high = (table[end].to_numpy() for end in column.ends)
    bar = np.select([low >= least, high < least], ["above", "below"], "cannot-tell")
    write = column._replace(lines=(least,)).write
    sentences = {
        j: f"Below the {column.bar(least)}. It is at most {write(high[j])}."
        for j in np.flatnonzero(bar == "below").tolist()
    }
    return Remarks({"bar": bar}, sentences)


def needs_attention(table: pd.DataFrame) -> pd.Series:
    """Who has a flag or a remark against them, or has changed for the better."""
    remarked = table.reindex(columns=["bar", "change", "too_fast"])
    return (
        ~table["flag"].isin(CLEAR)
        | remarked["bar"].eq("below")
        | remarked["change"].notna()
        | remarked["too_fast"].eq(True)
    )
