"""A method's options: declaring their bounds, and checking the values that it is given."""

import math
from contextlib import suppress
from dataclasses import field, fields
from functools import cache
from numbers import Integral, Real
from operator import ge, gt, lt
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from annotrust.core.errors import SettingError, check_choice

Number = TypeVar("Number", int, float)

_NUMBERS = {int: (Integral, "a whole number"), float: (Real, "a number")}
_BOUNDS = {"from": ge, "above": gt, "below": lt}


def option(
    default: Number,
    *,
    minimum: float | None = None,
    above: float | None = None,
    below: float | None = None,
) -> Number:
    """Declare a numeric field of a method, with the bounds that its value must keep.

    In the body of a method, `smoothing: float = option(0.0, minimum=0)` allows 0 and more, and
    `alpha: float = option(0.05, above=0, below=1)` allows neither end.
    """
    bounds = {"from": minimum, "above": above, "below": below}
    return field(default=default, metadata={k: v for k, v in bounds.items() if v is not None})


def check_options(method: Any) -> None:
    """Refuse a value that does not fit its option's type or bounds."""
    for declared in fields(method):
        name, value = declared.name, getattr(method, declared.name)
        kind = _types(type(method)).get(name, declared.type)  # type: ignore[arg-type]
        if kind is bool:
            check_choice(name, value, (True, False))
        elif get_origin(kind) is Literal:
            check_choice(name, value, get_args(kind))
        elif kind in (int, float):
            number, noun = _NUMBERS[kind]
            bounds = {word: limit for word, limit in declared.metadata.items() if word in _BOUNDS}
            is_number = isinstance(value, number) and not math.isnan(value)
            if not (is_number and all(_BOUNDS[word](value, bounds[word]) for word in bounds)):
                wanted = " and".join(f" {word} {limit}" for word, limit in bounds.items())
                raise SettingError(f"{name} must be {noun}{wanted}, not {value!r}.")


@cache
def _types(method: type) -> dict[str, Any]:
    # A user's method may name types that exist only for a type checker.
    with suppress(NameError):
        return get_type_hints(method)
    return {}
