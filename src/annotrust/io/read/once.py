"""Work that is shared when one source is read several times, for its questions or for offers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from annotrust.core.errors import AmbiguousInput

T = TypeVar("T")
_done: ContextVar[dict[Any, Any]] = ContextVar("done")


@contextmanager
def sharing_work(earlier: AmbiguousInput | None = None) -> Iterator[None]:
    """What was done before an error leaves with that error, to be taken up as `earlier` work."""
    token = _done.set(done := (earlier and earlier.work_done) or _done.get({}))
    try:
        yield
    except AmbiguousInput as error:
        error.work_done = done
        raise
    finally:
        _done.reset(token)


def once(key: Any, work: Callable[[], T]) -> T:
    """The result of `work`, which within `sharing_work` is kept under `key`."""
    if key not in (done := _done.get({})):
        done[key] = work()
    result: T = done[key]
    return result
