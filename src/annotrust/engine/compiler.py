"""From a kernel to machine code, which is kept for later runs. Numba starts with this module."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from threading import Lock
from types import FunctionType
from typing import Any

import numba
from numba.core import event

from annotrust.core import progress
from annotrust.core.arrays import Ints
from annotrust.engine import lanes, rows, scalars
from annotrust.engine.lanes import INLINED
from annotrust.engine.rows import borrowed, work_in

Function = Callable[..., Any]

_lock = Lock()
_dispatchers: dict[Function, Function] = {}
_declared: set[Function] = set()


def compiled(function: Function) -> Function:
    """The machine code of a `kernel`."""
    with _lock:
        if function not in _dispatchers:
            _dispatchers[function] = _compile(function, function, {})
        return _dispatchers[function]


def compiled_loop(function: Function) -> Function:
    """The machine code of `_loop` over an `item_kernel`."""
    with _lock:
        if function not in _dispatchers:
            _declare(function, function)
            _dispatchers[function] = _compile(_loop, function, {"_step": function})
        return _dispatchers[function]


_step: Function


def _loop(
    offsets: Ints, n_classes: int, settled: Ints, room: tuple[Any, ...], arguments: tuple[Any, ...]
) -> float:
    total, (room, arguments) = 0.0, borrowed((room, arguments))
    for i in range(len(offsets) - 1):
        only = settled[i] if len(settled) else -1
        work = work_in(room, max(only, 0), n_classes if only < 0 else only + 1)
        total += _step(i, range(offsets[i], offsets[i + 1]), work, *arguments)  # noqa: F821
    return total


def _compile(code: Function, kernel: Function, names: dict[str, Function]) -> Function:
    """Compile `code` with these further global `names`, and file it under the kernel's name."""
    _declare(lanes.plus, scalars.plus, "reassoc")
    for plain, scalar in scalars.SCALAR.items():
        _declare(plain, scalar)
    for function in INLINED:
        _declare(function, function)
    copy = FunctionType(code.__code__, code.__globals__ | names)
    jit = partial(numba.njit, copy, nogil=True, error_model="numpy")
    try:
        # Numba names its files after the function, so it never opens those of another source.
        module = kernel.__module__
        copy.__qualname__ = f"{module}.{kernel.__name__}-{_source_key(module)}"
        return jit(cache=True)
    except (OSError, RuntimeError):  # Without the source or a writable folder, every run compiles.
        return jit()


def _declare(called: Function, meant: Function, *freedoms: str) -> None:
    """Tell Numba what to inline where a kernel calls `called`, and how freely it may round."""
    if called not in _declared:
        _declared.add(called)
        options = {"error_model": "numpy", "forceinline": True, "fastmath": {"contract", *freedoms}}
        numba.extending.overload(called, jit_options=options, strict=False)(lambda *_: meant)


@cache
def _source_key(module: str) -> str:
    """A hash of a module's source, and of the functions, named tuples and numbers that it imports.

    Numba itself checks only the kernel's own file, and unpickles the classes of its arguments
    before that check. What a kernel uses must be imported by name, at the top of its module.
    """
    shared = (__name__, lanes.__name__, rows.__name__, scalars.__name__)
    parts = [inspect.getsource(sys.modules[name]) for name in (*shared, module)]
    for value in vars(sys.modules[module]).values():
        is_tuple_class = isinstance(value, type) and tuple in value.__mro__
        is_inlined = isinstance(value, FunctionType) and value in INLINED
        if isinstance(value, int | float):
            parts.append(repr(value))
        elif (is_tuple_class or is_inlined) and value.__module__ != module:
            parts.append(_source_key(value.__module__))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


class _WhileCompiling(event.Listener):
    """Reports a stage while a kernel compiles. Numba compiles in one thread at a time."""

    def __init__(self) -> None:
        self.open: list[ExitStack] = []

    def on_start(self, compiling: event.Event) -> None:
        self.open.append(stack := ExitStack())
        module = str(compiling.data["dispatcher"].py_func.__module__)
        if len(self.open) == 1 and module.startswith("annotrust."):
            stack.enter_context(progress.stage(progress.COMPILING))

    def on_end(self, compiling: event.Event) -> None:
        if self.open:
            self.open.pop().close()


event.register("numba:compile", _WhileCompiling())
