"""Equations that are written once, for one item, and run in either of two ways.

On large data they are compiled, and a loop calls them for each item. Small data is done before
Numba could have started, so NumPy runs the same source on all the items with equally many votes at
once. Each number is then a vector, with one lane per item.

A kernel therefore has no `if` on a value that differs between items, but uses the functions below.
`engine.scalars` has what they are in machine code.
"""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import numpy as np

from annotrust.core.arrays import Array, Ints
from annotrust.engine.jit import inlined
from annotrust.engine.shards import Shard, Votes

Lanes: TypeAlias = Any
"""A number for one item, or a vector of them for several."""

WORK_ROWS = 6
MAX_UNCOMPILED = 400_000
"""The most votes x classes that NumPy is given. A pass then takes up to a twentieth of a second."""
CALL_COST = 400
"""NumPy's overhead on a vector, in lanes."""
MAX_UNROLLED = 8
"""Up to this many classes, each number of them has its own machine code, with loops unrolled."""


def item_kernel(function: Callable[..., Lanes]) -> Callable[..., float]:
    """Turn `function(i, rows, work, votes, *arguments)` into `run(shard, *arguments)`.

    `i` is an item, `rows` are those of its votes, and `work` is `WORK_ROWS` rows of scratch
    space, with a number per class. `run` returns the sum of what the function returns. Which
    way it takes depends on the data alone, since the two differ in the last digits.

    `run` also takes `settled`: per item, the class that is beyond doubt, or else -1. Where there
    are many classes, `classes_of` then gives that one alone.
    """

    @wraps(function)
    def run(shard: Shard, *others: Any, settled: Ints | None = None) -> float:
        votes, n_classes, arguments = shard.votes, shard.n_classes, (shard.votes, *others)
        if _is_small(votes, n_classes):
            return _in_lanes(function, votes.offsets, n_classes, arguments)
        from annotrust.engine.compiler import compiled_loop

        unrolled = n_classes <= MAX_UNROLLED
        room = (0,) * n_classes if unrolled else tuple(np.empty((WORK_ROWS, n_classes)))
        settled = np.zeros(0, np.intp) if settled is None else settled
        return float(compiled_loop(function)(votes.offsets, n_classes, settled, room, arguments))

    return run


def _is_small(votes: Votes, n_classes: int) -> bool:
    room = MAX_UNCOMPILED / max(n_classes, 1) - len(votes.label)
    if room < 0 or os.environ.get("ANNOTRUST_ALWAYS_COMPILE"):
        return False
    return bool(CALL_COST * _sizes(votes.offsets).sum() <= room)


def _sizes(offsets: Ints) -> Ints:
    return np.flatnonzero(np.bincount(np.diff(offsets)))


@np.errstate(all="ignore")  # Both values of a `choose` are worked out, and one may be nonsense.
def _in_lanes(
    function: Callable[..., Lanes], offsets: Ints, n_classes: int, arguments: tuple[Any, ...]
) -> float:
    total, sizes = 0.0, np.diff(offsets)
    for size in _sizes(offsets):
        items = np.flatnonzero(sizes == size)
        rows = offsets[items] + np.arange(size)[:, None]
        work = np.empty((WORK_ROWS, n_classes, len(items)))
        total += np.sum(function(items, rows, work, *arguments))
    return float(total)


def classes_of(row: Lanes) -> range:
    """The classes that need working out, for a row of `work`."""
    return range(len(row))


def vote_in(votes: Votes, row: Lanes) -> tuple[Lanes, Lanes]:
    """The annotator and the label."""
    return votes.annotator[row].astype(np.intp), votes.label[row].astype(np.intp)


def choose(condition: Lanes, if_true: Lanes, if_false: Lanes) -> Lanes:
    return np.where(condition, if_true, if_false)


def anywhere(condition: Lanes) -> bool:
    """For skipping work, where doing it would change nothing for the items without `condition`."""
    return bool(condition.any())


def larger(one: Lanes, other: Lanes) -> Lanes:
    return np.maximum(one, other)


def smaller(one: Lanes, other: Lanes) -> Lanes:
    return np.minimum(one, other)


def plus(total: Lanes, term: Lanes) -> Lanes:
    """A step in a sum over the classes, which may be taken in any order."""
    return total + term


def exp(value: Lanes) -> Lanes:
    return np.exp(value)


def log(value: Lanes) -> Lanes:
    """Of a finite number that is at least 1e-307."""
    return np.log(value)


def summed(value: Lanes) -> float:
    """What all the lanes add to one total."""
    return float(value.sum())


def add_at(table: Array, index: tuple[Lanes, ...], value: Lanes) -> None:
    """`table[index] += value`, where several lanes may have the same index."""
    np.add.at(table.reshape(-1), np.ravel_multi_index(index, table.shape), value)


def add_to_class(scores: Lanes, label: Lanes, value: Lanes) -> None:
    """`scores[label] += value`, for a row of `work`."""
    scores[label, np.arange(len(label))] += value


def place_in(table: Array, index: Lanes) -> Lanes:
    """The index into a table that may have just one row, which then holds for all."""
    return np.minimum(index, len(table) - 1)


@inlined
def total_of(values: Lanes) -> Lanes:
    """The sum over the classes."""
    total = 0.0
    for k in classes_of(values):
        total = plus(total, values[k])
    return total


@inlined
def mean_of(values: Lanes) -> Lanes:
    return total_of(values) / len(classes_of(values))


@inlined
def top_of(values: Lanes) -> Lanes:
    """The maximum over the classes."""
    top = -np.inf
    for k in classes_of(values):
        top = larger(top, values[k])
    return top


@inlined
def softmax_in_place(scores: Lanes) -> Lanes:
    """Turn an item's log joint into its posterior, and return its log likelihood."""
    top = top_of(scores)
    for k in classes_of(scores):
        scores[k] = exp(scores[k] - top)
    total = total_of(scores)
    scale = 1 / total
    for k in classes_of(scores):
        scores[k] *= scale
    return top + log(total)


@inlined
def settle(scores: Lanes, gold: Lanes) -> Lanes:
    """`softmax_in_place`, in which gold rules the other classes out."""
    if anywhere(gold >= 0):
        for k in classes_of(scores):
            scores[k] = choose((gold < 0) | (gold == k), larger(scores[k], -1e300), -np.inf)
    return softmax_in_place(scores)
