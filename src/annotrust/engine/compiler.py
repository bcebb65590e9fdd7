"""From a kernel to machine code, which is kept for later runs. Numba starts with this module."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from threading import Lock
from types import FunctionType
from typing import Any

import numba
from numba.core import event

from annotrust.core import progress
from annotrust.core.arrays import Ints
from annotrust.engine import lanes, rows, scalars
from annotrust.engine.lanes import INLINED
from annotrust.engine.rows import work_in

Function = Callable[..., Any]

_LEAN = {"error_model": "numpy", "_nrt": False, "forceinline": True}
"""What makes no arrays need not count references to them, which costs more than the arithmetic."""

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
            _dispatchers[function] = _compile(_loop, function, {"_step": function}, _nrt=False)
        return _dispatchers[function]


_step: Function


def _loop(
    offsets: Ints, n_classes: int, settled: Ints, room: tuple[Any, ...], arguments: tuple[Any, ...]
) -> float:
    total = 0.0
    for i in range(len(offsets) - 1):
        only = settled[i] if len(settled) else -1
        work = work_in(room, max(only, 0), n_classes if only < 0 else only + 1)
        total += _step(i, range(offsets[i], offsets[i + 1]), work, *arguments)  # noqa: F821
    return total


def _compile(
    code: Function, kernel: Function, names: dict[str, Function], **options: Any
) -> Function:
    """Compile `code` with these further global `names`, and file it under the kernel's name."""
    _declare(lanes.plus, scalars.plus, "reassoc")
    for plain, scalar in scalars.SCALAR.items():
        _declare(plain, scalar)
    for function in INLINED:
        _declare(function, function)
    copy = FunctionType(code.__code__, code.__globals__ | names)
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(copy)
    # Without the source, or a writable install or cache folder, every run compiles afresh.
    with suppress(OSError, RuntimeError):
        # Numba names its files after the function, so it never opens those of another source.
        name, key = f"{kernel.__module__}.{kernel.__name__}-", _source_key(kernel.__module__)
        copy.__qualname__ = name + key
        dispatcher.enable_caching()
        for file in Path(dispatcher.stats.cache_path).glob(f"*.{name}*.nb[ic]"):
            if key not in file.name:
                file.unlink(missing_ok=True)
    return dispatcher


def _declare(called: Function, meant: Function, *freedoms: str) -> None:
    """Tell Numba what to inline where a kernel calls `called`, and how freely it may round."""
    if called not in _declared:
        _declared.add(called)
        options = _LEAN | {"fastmath": {"contract", *freedoms}}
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
    """Reports a stage while a kernel compiles, and changes a global setting for just as long.

    Numba compiles in one thread at a time, callees within.
    """

    def __init__(self) -> None:
        self.open: list[ExitStack] = []

    def on_start(self, compiling: event.Event) -> None:
        stack, module = ExitStack(), compiling.data["dispatcher"].py_func.__module__
        self.open.append(stack)
        if len(self.open) == 1 and str(module).startswith("annotrust."):
            stack.enter_context(progress.stage(progress.COMPILING))
            # This lets the steps of an unrolled loop over few classes be taken together.
            stack.callback(setattr, numba.config, "SLP_VECTORIZE", numba.config.SLP_VECTORIZE)
            numba.config.SLP_VECTORIZE = 1

    def on_end(self, compiling: event.Event) -> None:
        if self.open:
            self.open.pop().close()


event.register("numba:compile", _WhileCompiling())
