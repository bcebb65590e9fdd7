"""Work that is shared when one source is read several times, for its questions or for offers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
_done: ContextVar[dict[Any, Any]] = ContextVar("done")


@contextmanager
def sharing_work() -> Iterator[None]:
    token = _done.set(_done.get({}))
    try:
        yield
    finally:
        _done.reset(token)


def once(key: Any, work: Callable[[], T]) -> T:
    """The result of `work`, which within `sharing_work` is kept under `key`."""
    if key not in (done := _done.get({})):
        done[key] = work()
    result: T = done[key]
    return result
