"""What the functions of `engine.lanes` are for a single item, in machine code.

The C library's `exp` and `log` take one number per call. These are series without a branch, good
to ten digits, so the compiler can apply them to several classes at once.
"""

from collections.abc import Callable
from math import factorial
from typing import Any

import numpy as np

from annotrust.core.arrays import Array
from annotrust.engine import lanes
from annotrust.engine.shards import Votes

LOG_2, LOG_2_REST = 0.6931471803691238, 1.9082149292705877e-10
"""Their sum is log 2. The first is so short that its whole multiples are exact."""
EXP_SERIES = tuple(1 / factorial(n) for n in range(10))
LOG_SERIES = tuple(2 / n for n in range(1, 12, 2))
ROOT_OF_HALF = int(np.sqrt(0.5).view(np.int64))
MANTISSA_BITS, EXPONENT_BIAS = 52, 1023


def exp(value: float) -> float:
    """2 ** n * exp(rest), for the whole n that leaves the least rest."""
    bounded = value if value > -710.0 else -710.0
    bounded = bounded if bounded < 709.0 else 709.0
    n = np.floor(bounded * (1 / LOG_2) + 0.5)
    series = _polynomial(EXP_SERIES, bounded - n * LOG_2 - n * LOG_2_REST)
    power = np.int64(np.int64(np.int32(n + EXPONENT_BIAS)) << MANTISSA_BITS).view(np.float64)
    return series * power if bounded > -708.0 else 0.0


def log(value: float) -> float:
    """n * log(2) + log(rest), for the whole n that brings the rest nearest to 1."""
    bits = np.float64(value).view(np.int64)
    n = (bits - ROOT_OF_HALF) >> MANTISSA_BITS
    rest = np.int64(bits - (n << MANTISSA_BITS)).view(np.float64)
    ratio = (rest - 1) / (rest + 1)
    return np.int32(n) * (LOG_2 + LOG_2_REST) + ratio * _polynomial(LOG_SERIES, ratio * ratio)


def _polynomial(series: tuple[float, ...], x: float) -> float:
    total = series[-1]
    for n in range(len(series) - 2, -1, -1):
        total = total * x + series[n]
    return total


def vote_in(votes: Votes, row: int) -> tuple[Any, Any]:
    """Unsigned, since a signed index is tested for counting from the end."""
    return np.uint32(votes.annotator[np.uintp(row)]), np.uint32(votes.label[np.uintp(row)])


def place_in(table: Array, index: int) -> Any:
    return np.uintp(min(np.intp(index), np.intp(len(table) - 1)))


def add_at(table: Array, index: int | tuple[int, ...], value: float) -> None:
    table[index] += value


def plus(total: float, term: float) -> float:
    return total + term


SCALAR: dict[Callable[..., Any], Callable[..., Any]] = {
    lanes.across: lambda count: range(count),
    lanes.down: lambda count: range(count),
    lanes.vote_in: vote_in,
    lanes.place_in: place_in,
    lanes.choose: lambda condition, if_true, if_false: if_true if condition else if_false,
    lanes.anywhere: lambda condition: condition,
    lanes.larger: lambda one, other: one if one > other else other,
    lanes.highest: lambda top, term: top if top > term else term,
    lanes.smaller: lambda one, other: one if one < other else other,
    _polynomial: _polynomial,
    lanes.exp: exp,
    lanes.log: log,
    lanes.summed: lambda value: value,
    lanes.add_at: add_at,
    lanes.add_to_class: add_at,
}
