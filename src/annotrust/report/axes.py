"""Scales and ticks for the page's charts. A position runs from 0 to 1 along its axis."""

from collections.abc import Sequence
from math import ceil, floor, log10
from typing import NamedTuple

from annotrust.report.wording import percent


class Axis(NamedTuple):
    start: float
    end: float
    ticks: list[tuple[float, str]]

    def at(self, value: float) -> float:
        return (value - self.start) / (self.end - self.start)


def share_axis(start: float) -> Axis:
    """Percentages from `start` up to 100."""
    shares = [n / 100 for n in range(100, round(100 * start) - 1, -10 if start >= 0.5 else -20)]
    return Axis(start, 1, [((share - start) / (1 - start), percent(share)) for share in shares])


def count_axis(largest: float, *, exact: bool = False) -> Axis:
    """Round counts from 0. The axis ends at `largest` if `exact`, or else at the next tick."""
    largest = max(largest, 1)
    unit = 10 ** max(floor(log10(largest / 5)), 0)
    step = next(n * unit for n in (1, 2, 5, 10) if 5 * n * unit >= largest)
    end = largest if exact else ceil(largest / step) * step
    return Axis(0, end, [(n / end, _short(n, end)) for n in range(0, int(end) + 1, step)])


def number_axis(values: Sequence[float]) -> Axis:
    """An axis for any numbers, with a few round ticks among them."""
    start, end = min(values, default=0), max(values, default=1)
    if end - start <= 1e-9 * max(abs(start), abs(end)):
        start, end = start - (abs(start) or 1) / 2, end + (abs(end) or 1) / 2
    unit = 10.0 ** floor(log10((end - start) / 6))
    step = next(n * unit for n in (1, 2, 5, 10) if 6 * n * unit >= (end - start) * (1 - 1e-9))
    marks = (n * step for n in range(ceil(start / step - 1e-9), floor(end / step + 1e-9) + 1))
    return Axis(start, end, [((mark - start) / (end - start), f"{mark:zg}") for mark in marks])


def log_axis(smallest: float, largest: float) -> Axis:
    """Counts by their common logarithm, over at least a factor of five."""
    margin = max(0.15, (0.7 - log10(largest / smallest)) / 2)
    start, end = log10(smallest) - margin, log10(largest) + margin
    leads = (1, 2, 5) if end - start < 2 else (1,)
    counts = [n * 10**power for power in range(10) for n in leads]
    ticks = [((log10(n) - start) / (end - start), _short(n, largest)) for n in counts]
    return Axis(start, end, [tick for tick in ticks if 0 <= tick[0] <= 1])


def x(position: float) -> str:
    """An SVG coordinate from the left. What lies off the scale is drawn at its end."""
    return f"{100 * min(max(position, 0), 1):.4g}%"


def y(position: float) -> str:
    """An SVG coordinate from the bottom."""
    return x(1 - position)


def _short(n: int, largest: float) -> str:
    if n < 1e3 or largest < 1e4:
        return f"{n:,}"
    return f"{n / 1e6:g}M" if n >= 1e6 else f"{n / 1e3:g}k"
