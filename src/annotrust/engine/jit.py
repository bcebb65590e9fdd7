"""The two sorts of kernel. Numba is not imported until one has to be compiled.

Machine code is cached beside the source, or in the user's cache folder or `NUMBA_CACHE_DIR` if the
install is read-only.
"""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from annotrust.core.arrays import Ints
from annotrust.engine.lanes import WORK_ROWS, Lanes, Row
from annotrust.engine.shards import Shard

T = TypeVar("T")

ALWAYS = "ANNOTRUST_ALWAYS_COMPILE"
MAX_UNCOMPILED = 4_000_000
"""The most votes x classes that NumPy is given. It takes about five times as long as machine code,
so up to here it is done before that could be compiled, and about when it could be loaded."""
CALL_COST = 1500
"""NumPy's overhead on each step through the votes, as so many votes x classes."""
FEWEST_CLASSES = 4
"""A vote costs NumPy at least as much as it would with so many classes."""
MAX_UNROLLED = 8
"""Up to this many classes, each number of them has its own machine code, with loops unrolled."""


def kernel(function: Callable[..., T]) -> Callable[..., T]:
    """Compile on first use, release the GIL, and keep the machine code for the next run.

    With `is_small=True`, NumPy runs it instead, and takes each loop over `across` or `down` in one
    step. What treats each item of a shard by itself is an `item_kernel`.
    """

    @wraps(function)
    def run(*arguments: Any, is_small: bool = False) -> T:
        if is_small and not os.environ.get(ALWAYS):
            return function(*arguments)
        from annotrust.engine.compiler import compiled

        return cast(T, compiled(function)(*arguments))

    return run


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
        if _is_small(shard) and not os.environ.get(ALWAYS):
            return _in_lanes(function, votes.offsets, n_classes, arguments)
        from annotrust.engine.compiler import compiled_loop

        unrolled = n_classes <= MAX_UNROLLED
        room = (0,) * n_classes if unrolled else tuple(np.empty((WORK_ROWS, n_classes)))
        settled = np.zeros(0, np.intp) if settled is None else settled
        return float(compiled_loop(function)(votes.offsets, n_classes, settled, room, arguments))

    return run


def _is_small(shard: Shard) -> bool:
    votes, allowed = shard.votes, MAX_UNCOMPILED / shard.n_shards
    cost = len(votes.label) * max(shard.n_classes, FEWEST_CLASSES)
    if cost + CALL_COST * shard.most_votes > allowed:  # Once one shard compiles, all may as well.
        return False
    return cost + CALL_COST * int(_sizes(votes.offsets).sum()) <= allowed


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
        work = [*map(Row, np.empty((WORK_ROWS, n_classes, len(items))))]
        total += np.sum(function(items, rows, work, *arguments))
    return float(total)
