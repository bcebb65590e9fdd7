"""The one way that kernels are compiled."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from annotrust.core import progress

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use, release the GIL, and keep the machine code for the next run."""
    return _compile(function)


def lean_kernel(function: F) -> F:
    """A `kernel` that makes no arrays, and so need not count references to those it is given.

    In a function that runs once per item or vote, that counting costs more than the arithmetic.
    """
    return _compile(function, _nrt=False, forceinline=True)


def _compile(function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the install nor the user's cache folder is writable.
        return cast(F, numba.njit(**options)(function))


class _Announcer(event.Listener):
    """Reports compiling as a stage. Numba compiles in one thread at a time, callees within."""

    def __init__(self) -> None:
        self.open: list[ExitStack] = []

    def on_start(self, compiling: event.Event) -> None:
        stack, module = ExitStack(), compiling.data["dispatcher"].py_func.__module__
        self.open.append(stack)
        if len(self.open) == 1 and str(module).startswith("annotrust."):
            stack.enter_context(progress.stage(progress.COMPILING))

    def on_end(self, compiling: event.Event) -> None:
        if self.open:
            self.open.pop().close()


event.register("numba:compile", _Announcer())
