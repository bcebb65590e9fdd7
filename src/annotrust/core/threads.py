"""Work that releases the GIL, shared among the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import numpy as np

from annotrust.core.arrays import Array, Floats, row_blocks
from annotrust.core.errors import SettingError

A = TypeVar("A")
B = TypeVar("B")

CACHED_CELLS = 2**16


def in_threads(function: Callable[[A], B], values: Iterable[A], most: int = 64) -> Iterator[B]:
    """`map`, on at `most` this many threads. They run only a little ahead, which bounds memory."""
    count = min(thread_count(), most, len(values) if isinstance(values, Sized) else most)
    if count <= 1:
        yield from map(function, values)
        return
    pending: deque[Future[B]] = deque()
    with ThreadPoolExecutor(count) as threads:
        for value in values:
            # In the caller's context, or their progress would be reported to nobody.
            pending.append(threads.submit(copy_context().run, function, value))
            if len(pending) > 2 * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def by_blocks(function: Callable[[slice], Array], shape: tuple[int, ...]) -> Floats:
    """A table from its blocks of rows. Their temporary arrays stay in the processor's cache."""
    table = np.empty(shape)

    def fill(rows: slice) -> None:
        table[rows] = function(rows)

    deque(in_threads(fill, row_blocks(shape[0], shape[1], CACHED_CELLS)), 0)
    return table


def thread_count() -> int:
    """`ANNOTRUST_THREADS`, or else the number of cores that this process may use."""
    if wanted := os.environ.get("ANNOTRUST_THREADS"):
        if not wanted.isdecimal() or int(wanted) < 1:
            raise SettingError(f"ANNOTRUST_THREADS must be 1 or more, not {wanted!r}.")
        return int(wanted)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
