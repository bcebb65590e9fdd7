"""Progress reports. The library never prints: it tells whoever is listening."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int | None], None]
"""Called with a stage's name, the steps done and their total (None when unknown).

A stage's last call has `done == total`.
"""

COMPILING = "Compiling"
"""The stage in which a kernel becomes machine code, which later runs find in a cache."""

MAY_STOP_EARLY = frozenset({"Fitting"})
"""The stages whose total is only a limit. They end when they converge, usually far below it."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener | None) -> Iterator[None]:
    """Send the progress of everything in this block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def stage(name: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Announce a piece of long work, and yield a function to call after each of its steps."""
    listener = _listener.get() or (lambda *_: None)
    done = 0

    def advance() -> None:
        nonlocal done
        done += 1
        if done != total:
            listener(name, done, total)

    listener(name, 0, total)
    try:
        yield advance
    finally:
        listener(name, done, done)
