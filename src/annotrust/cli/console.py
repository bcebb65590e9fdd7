"""What commands print. Users' text is shown as text, never as markup or terminal escapes."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from time import monotonic
from typing import Any, TextIO

from annotrust.core.progress import COMPILING, Listener, reporting_to

LONG_WORK_SECONDS = 1.0

# Control characters, and the marks that reverse the direction of what follows them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(text: str = "") -> None:
    """Print a line of results."""
    _print(text, sys.stdout)


def warn(warnings: Iterable[str]) -> None:
    """Print warnings on standard error."""
    for warning in warnings:
        _print(f"Warning: {warning}", sys.stderr)


def complain(error: object) -> None:
    """Print an error on standard error."""
    _print(f"Error: {error}", sys.stderr)


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], *, indent: int = 0) -> None:
    """Print aligned columns, with figures to the right."""
    from rich.cells import cell_len

    lines = [[_visible(" ".join(str(cell).split())) for cell in row] for row in (header, *rows)]
    for k, column in enumerate(zip(*lines, strict=True)):
        width = max(map(cell_len, column))
        figures = all(re.fullmatch(r"[-+\d.,% ]*", cell) for cell in column[1:])
        for line in lines:
            padding = " " * (width - cell_len(line[k]))
            line[k] = padding + line[k] if figures else line[k] + padding
    for line in lines:
        say(" " * indent + "  ".join(line).rstrip())


@contextmanager
def progress(quiet: bool = False) -> Iterator[None]:
    """Show the library's progress on a terminal, once the work in this block has proved long.

    That it is compiling is said once, and to a log too.
    """
    if quiet:
        yield
        return
    with _bars() if sys.stderr.isatty() else nullcontext(lambda *_: None) as show:
        is_first = True

        def listen(name: str, done: int, total: int | None) -> None:
            nonlocal is_first
            if name == COMPILING and is_first:
                is_first = False
                _print("Compiling for this machine. Only a first run has to wait.", sys.stderr)
            show(name, done, total)

        with reporting_to(listen):
            yield


@contextmanager
def _bars() -> Iterator[Listener]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

    class Bars(Progress):
        due = monotonic() + LONG_WORK_SECONDS

        def get_renderables(self) -> Iterable[Any]:
            return super().get_renderables() if monotonic() > self.due else ()

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bars = Bars(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    running: dict[str, TaskID] = {}

    def listen(name: str, done: int, total: int | None) -> None:
        if name not in running:
            running[name] = bars.add_task(_visible(name), total=total)
        bars.update(running[name], completed=done)
        if done == total:
            bars.remove_task(running.pop(name))

    with bars:
        yield listen


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(_visible(text).encode(encoding, "backslashreplace").decode(encoding) + "\n")
    stream.flush()


def _visible(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
