"""Marks for functions that become machine code. Numba is not imported until one has to."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

INLINED: list[Callable[..., Any]] = []


def kernel(function: F) -> F:
    """Compile on first use, release the GIL, and keep the machine code for the next run.

    This is for work that is sequential. What treats each item by itself is an `item_kernel`.
    """

    @wraps(function)
    def run(*arguments: Any) -> Any:
        from annotrust.engine.compiler import compiled

        return compiled(function)(*arguments)

    return cast(F, run)


def inlined(function: F) -> F:
    """A plain function that kernels may call, and that makes no arrays."""
    INLINED.append(function)
    return function
