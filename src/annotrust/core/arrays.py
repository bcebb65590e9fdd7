"""Names for the array types in signatures."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]

HUGE_TABLE = 50_000_000
"""More probabilities than this are held in single precision."""
BLOCK_CELLS = 2**19


def row_blocks(n_rows: int, n_columns: int, cells: int | None = None) -> list[slice]:
    """Cuts through a table, so that work on a part needs little room. There is at least one."""
    step = max((cells or BLOCK_CELLS) // max(n_columns, 1), 1)
    return [slice(start, start + step) for start in range(0, max(n_rows, 1), step)]


def normalize(counts: Floats, axis: int = -1) -> Floats:
    """Scale `counts` to sum to 1 along `axis`. All zeros become uniform."""
    total = counts.sum(axis=axis, keepdims=True)
    uniform = np.full(counts.shape, 1 / counts.shape[axis])
    return np.divide(counts, total, out=uniform, where=total > 0)


def scaled_in_place(table: Floats) -> Floats:
    """`normalize` for large tables without empty rows. On short rows `einsum` beats `sum`."""
    table /= np.einsum("...k->...", table)[..., None]
    return table


def sum_by(group: Ints, values: Array, size: int) -> Floats:
    """Add up the values, or the rows of values, of each of `size` groups."""
    if values.ndim == 1:
        return np.bincount(group, values, size).astype(float, copy=False)
    return np.stack([sum_by(group, column, size) for column in values.T], axis=1)


def cheapest(group: Ints, cost: Array) -> Ints:
    """The position of the lowest cost in each group. A tie goes to the first."""
    order = np.lexsort((cost.round(9), group))
    return order[np.diff(group[order], prepend=-1) > 0]


def ranges(start: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """All the numbers from each `start` up to its `stop`, after the row that each comes from."""
    size = stop - start
    row = np.repeat(np.arange(len(size), dtype=np.int32), size)
    return row, np.arange(len(row)) + (start - np.cumsum(size) + size)[row]


def is_in(values: Array, others: Array) -> Bools:
    """`np.isin` by hashing, which is several times as quick for checksums."""
    return np.array(pd.Series(values).isin(others))


def row_codes(table: Bools) -> Ints:
    """A number from 0 for each distinct row, in their order. `np.unique` is slow on wide tables."""
    packed = np.array([row.tobytes() for row in np.packbits(table, axis=1)], object)
    return np.asarray(pd.factorize(packed, sort=True)[0])


def pair_codes(first: Ints, second: Ints) -> Ints:
    """A number from 0 for each distinct pair of codes, in their order."""
    keys = first * (np.int64(second.max(initial=0)) + 1) + second
    return np.asarray(pd.factorize(keys, sort=True)[0])
