"""Ids and labels: encoded once, in an order that does not depend on the rows they came in."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Ints

BLANK = "(blank)"
"""What stands for an empty cell among groups or prompts."""


def encode(values: Any, name: str) -> tuple[Ints, pd.Index]:
    """Return a code per value (-1 for a missing one) and the distinct values, sorted."""
    codes, distinct = _as_offsets(values) or pd.factorize(values)
    distinct = pd.Index(distinct, name=name, tupleize_cols=False)
    if isinstance(distinct, pd.CategoricalIndex):
        distinct = distinct.astype(distinct.categories.dtype)
    order = natural_order(distinct)
    rank = np.full(len(order) + 1, -1, dtype=np.int32)
    rank[order] = np.arange(len(order), dtype=np.int32)
    return rank[codes], distinct[order]


def _as_offsets(values: Any) -> tuple[Ints, Ints] | None:
    """`pd.factorize` for whole numbers that lie close together, which need no hashing."""
    if getattr(values, "dtype", None) != np.int64 or not len(numbers := np.asarray(values)):
        return None
    if int(numbers.max()) - int(least := numbers.min()) > len(numbers):
        return None
    occurs = np.bincount(offsets := numbers - least) > 0
    return (np.cumsum(occurs) - 1)[offsets], np.flatnonzero(occurs) + least


def natural_order(ids: pd.Index) -> Ints:
    """Sort numbers by value, and text with a trailing number as people do: t2 before t10."""
    if pd.api.types.is_numeric_dtype(ids.dtype):
        return np.asarray(ids.argsort())
    import pyarrow as pa
    import pyarrow.compute as pc

    text = pa.array(as_text(ids), type=pa.large_string())
    keys = {"stem": pc.utf8_rtrim(text, "0123456789"), "length": pc.binary_length(text)}
    stem = keys["stem"][0].as_py() if len(ids) else ""
    if pc.all(pc.match_substring_regex(text, r"^-?\d+(\.\d+)?$")).as_py():
        keys = {"value": text.cast(pa.float64())}
    elif (
        pc.all(pc.equal(keys["stem"], stem)).as_py()
        and pc.max(keys["length"]).as_py() < len(stem) + 18
    ):
        # Numbers are far quicker to sort. A 1 before each keeps 7 and 007 apart.
        numbers = pc.utf8_replace_slice(text, 0, len(stem), "1").cast(pa.int64())
        return np.argsort(np.asarray(numbers))
    table = pa.table({**keys, "text": text})
    order = pc.sort_indices(table, [(key, "ascending") for key in table.column_names])
    return np.asarray(order, dtype=np.int64)


def as_text(ids: pd.Index) -> pd.Index:
    """Ids as a file would spell them. Whole floats lose the `.0` that gaps gave their column."""
    if pd.api.types.is_string_dtype(ids):
        return ids
    spelled = [str(int(i)) if isinstance(i, float) and i.is_integer() else str(i) for i in ids]
    return pd.Index(spelled, name=ids.name)


def locate(wanted: Any, among: pd.Index) -> Ints:
    """The position of each wanted id, or -1. The 7 of a frame matches the "7" of a file."""
    wanted = pd.Index(wanted, tupleize_cols=False)
    # Where one begins with the other, as when a batch is added, to compare is quicker than to hash.
    n = min(len(wanted), len(among))
    if among.dtype != wanted.dtype or not among[:n].equals(wanted[:n]):
        return _look_up(wanted, among)
    return np.append(np.arange(n), _look_up(wanted[n:], among))


def _look_up(wanted: pd.Index, among: pd.Index) -> Ints:
    if not len(wanted) or not len(among):  # Or pandas would build a hash table for nothing.
        return np.full(len(wanted), -1)
    if among.dtype == wanted.dtype and isinstance(among.dtype, pd.StringDtype):
        import pyarrow as pa
        import pyarrow.compute as pc

        # pandas would first make a Python object of each.
        own, known = (pa.array(ids, pa.large_string()) for ids in (wanted, among))
        return np.array(pc.index_in(own, value_set=known).fill_null(-1), dtype=np.int64)
    found = among.get_indexer(wanted) if wanted.dtype == among.dtype else np.full(len(wanted), -1)
    if (lost := found < 0).any():
        spelled = as_text(among)
        first = np.flatnonzero(~spelled.duplicated())
        position = spelled[first].get_indexer(as_text(wanted[lost]))
        found[lost] = np.where(position < 0, -1, first[position])
    return np.asarray(found)


def joined_names(columns: Mapping[str, pd.Index]) -> pd.Index:
    """One name for each unit, as in `a or b on p1`, from the columns that name it."""
    names, *others = columns.values()
    for role, ids in zip(list(columns)[1:], map(as_text, others), strict=True):
        names = as_text(names)
        word = " on " if role == "prompt" else " or "
        names = (names + word + ids).where((names != "") & (ids != ""), names + ids)
    return names
