"""Sums over the pairs of annotations that share an item, as sparse tables of annotators."""

import numpy as np
from scipy import sparse

from annotrust.core.arrays import Array, Ints
from annotrust.engine.shards import Shard, Sums, Votes


def count_pairs(shard: Shard) -> Sums:
    """How many pairs of annotations a shard has."""
    size = np.diff(shard.votes.offsets)
    return (int(size @ (size - 1)) // 2,)


def pair_rows(votes: Votes, items: slice | Ints) -> tuple[Ints, Ints]:
    """The two rows of each pair on the given items. The left annotator has the lower code."""
    start, size = votes.offsets[:-1][items], np.diff(votes.offsets)[items]
    rows = ranges(start, size)
    later = np.repeat(start + size, size) - rows - 1
    left, right = np.repeat(rows, later), ranges(rows + 1, later)
    distinct = votes.annotator[left] != votes.annotator[right]
    return left[distinct], right[distinct]


def sum_by_pair(values: Array, left: Ints, right: Ints, n_annotators: int) -> sparse.csr_array:
    """Add up one value per pair of annotations into one per pair of annotators."""
    return sparse.csr_array((values.astype(float), (left, right)), shape=(n_annotators,) * 2)


def ranges(start: Ints, size: Ints) -> Ints:
    """`arange(start, start + size)` for each entry, end to end."""
    return np.arange(size.sum()) + np.repeat(start - (np.cumsum(size) - size), size)
