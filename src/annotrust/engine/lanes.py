"""Equations that are written once, for one item, and run in either of two ways.

On large data they are compiled, and a loop calls them for each item. Small data is done before
Numba could have started, so NumPy runs the same source on all the items with equally many votes at
once. Each number is then a vector, with one lane per item, and a loop over the classes takes them
all in one step.

A kernel therefore has no `if` on a value that differs between items or classes, and only `plus` and
`highest` carry a value from one class to the next. `engine.scalars` and `engine.rows` have what the
functions below are in machine code.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

import numpy as np

from annotrust.core.arrays import Array, Floats, Ints
from annotrust.engine.shards import Votes

F = TypeVar("F", bound=Callable[..., Any])

Lanes: TypeAlias = Any
"""A number for one item, or a vector of them for several."""

WORK_ROWS = 6
INLINED: list[Callable[..., Any]] = []


def inlined(function: F) -> F:
    """A plain function that kernels may call, and that makes no arrays."""
    INLINED.append(function)
    return function


class Row:
    """A row of `work`, as (class, lane). Its one index is the column of all the classes."""

    def __init__(self, values: Floats) -> None:
        self.values, self.classes = values, np.arange(len(values))[:, None]

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Ints]:
        yield self.classes

    def __getitem__(self, _: Ints) -> Floats:
        return self.values

    def __setitem__(self, _: Ints, values: Lanes) -> None:
        self.values[:] = values


def all_classes(row: Lanes) -> Lanes:
    """What to loop over, for a row of `work`."""
    return row


def classes_of(row: Lanes) -> Lanes:
    """The classes of `all_classes` that need working out, which may be fewer for a settled item."""
    return row


@lru_cache(64)
def across(count: int) -> Lanes:
    """What a `kernel` loops over, for `range(count)`."""
    return (np.arange(count),)


@lru_cache(64)
def down(count: int) -> Lanes:
    """`across` for a loop that encloses such a loop. `plus` then sums over this one."""
    return (np.arange(count)[:, None],)


def vote_in(votes: Votes, row: Lanes) -> tuple[Lanes, Lanes]:
    """The annotator and the label."""
    return votes.annotator[row].astype(np.intp), votes.label[row].astype(np.intp)


def choose(condition: Lanes, if_true: Lanes, if_false: Lanes) -> Lanes:
    return np.where(condition, if_true, if_false)


def anywhere(condition: Lanes) -> bool:
    """Whether any item meets the `condition`, so that work which none needs can be skipped."""
    return bool(condition.any())


def larger(one: Lanes, other: Lanes) -> Lanes:
    return np.maximum(one, other)


def smaller(one: Lanes, other: Lanes) -> Lanes:
    return np.minimum(one, other)


def plus(total: Lanes, term: Lanes) -> Lanes:
    """A step in a sum over the classes, which may be taken in any order."""
    return total + term.sum(axis=0)


def highest(top: Lanes, term: Lanes) -> Lanes:
    """A step in a maximum over the classes."""
    return np.maximum(top, term.max(axis=0))


def exp(value: Lanes) -> Lanes:
    return np.exp(value)


def log(value: Lanes) -> Lanes:
    """The logarithm of a finite number that is at least 1e-307."""
    return np.log(value)


def summed(value: Lanes) -> Lanes:
    """What all the lanes add to one total, or to one per class."""
    return value.sum(axis=-1, keepdims=value.ndim > 1)


def add_at(table: Array, index: tuple[Lanes, ...], value: Lanes) -> None:
    """`table[index] += value`, where several lanes may have the same index."""
    np.add.at(table.reshape(-1), np.ravel_multi_index(index, table.shape).ravel(), value.ravel())


def add_to_class(scores: Lanes, label: Lanes, value: Lanes) -> None:
    """`scores[label] += value`, for a row of `work`."""
    scores.values[label, np.arange(len(label))] += value


def of_class(scores: Lanes, label: Lanes) -> Lanes:
    """`scores[label]`, for a row of `work`. It is 0 for a class that is not among `classes_of`."""
    return scores.values[label, np.arange(len(label))]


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
        top = highest(top, values[k])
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
def softmax_with_gold(scores: Lanes, gold: Lanes) -> Lanes:
    """`softmax_in_place`, in which gold rules the other classes out."""
    if anywhere(gold >= 0):
        for k in classes_of(scores):
            scores[k] = choose((gold < 0) | (gold == k), larger(scores[k], -1e300), -np.inf)
    return softmax_in_place(scores)
