"""What commands print. Users' text is shown as text, never as markup or terminal escapes."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from time import monotonic
from typing import Any, TextIO

from annotrust.cli.stages import Stages, clock_time
from annotrust.core.progress import COMPILING, Listener, reporting_to

LONG_WORK_SECONDS = 1.0
LOG_EVERY_SECONDS = 30.0
POLL_SECONDS = 1.0
BAR_WIDTH = 12
"""With a wider bar, the longest lines would not fit in 80 columns."""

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

    A log gets a line now and then from each long stage. That it is compiling is said once to both.
    """
    if quiet:
        yield
        return
    with _bars() if sys.stderr.isatty() else _log_lines() as show:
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
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    stages, due = Stages(), monotonic() + LONG_WORK_SECONDS

    def draw() -> Table:
        grid = Table.grid(padding=(0, 1))
        for stage in stages.running if monotonic() > due else ():
            total = stage.total if stage.is_measurable else None
            grid.add_row(
                Text(_visible(stage.name)),
                ProgressBar(total, stage.done, width=BAR_WIDTH),
                Text(clock_time(stage.elapsed), style="progress.elapsed"),
                Text(stage.status()),
            )
        return grid

    live = Live(
        console=Console(stderr=True), get_renderable=draw, transient=True, redirect_stdout=False
    )

    def listen(name: str, done: int, total: int | None) -> None:
        stages.listen(name, done, total)
        if not done:  # The work that begins may keep the drawing thread waiting.
            live.refresh()

    with live:
        yield listen


@contextmanager
def _log_lines() -> Iterator[Listener]:
    """A thread writes the lines, since a stage may be silent for the whole of a long step."""
    stages, finished = Stages(), Event()

    def watch() -> None:
        while not finished.wait(POLL_SECONDS):
            log_long_stages(stages)

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield stages.listen
    finally:
        finished.set()
        watcher.join()


def log_long_stages(stages: Stages) -> None:
    """Print a line for each stage that has run for long without one."""
    for stage in stages.running:
        if (elapsed := stage.elapsed) >= stage.logged + LOG_EVERY_SECONDS:
            stage.logged = elapsed - elapsed % LOG_EVERY_SECONDS
            status = stage.status() or "still running"
            _print(f"{stage.name}, after {clock_time(elapsed)}: {status}", sys.stderr)


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(_visible(text).encode(encoding, "backslashreplace").decode(encoding) + "\n")
    stream.flush()


def _visible(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
