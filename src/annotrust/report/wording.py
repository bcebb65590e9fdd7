"""How numbers and the user's own text are written in reports and figures."""

import re
from collections.abc import Sequence

from annotrust.core.rounding import rounded

__all__ = ["between", "clip", "count", "excerpt", "listed", "percent", "printable", "quoted"]

MAX_NAME = 48
# Control characters, overrides of the writing direction, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def percent(share: float, *lines: float) -> str:
    """A whole percentage, which never rounds a doubt away: `87%`, `>99%`, `<1%`.

    It has decimals where it would otherwise seem to reach one of the `lines`.
    """
    text = rounded(share, ".0%", under=lines)
    if text == "100%" and share < 1:
        return rounded(share, ".0%", under=[1]) if max(lines, default=0) > 0.99 else ">99%"
    return "<1%" if text == "0%" and share > 0 else text


def between(low: float, high: float, *lines: float) -> str:
    """An interval in whole percentages, with one sign for both ends."""
    return "\N{EN DASH}".join(rounded(end, ".0%", under=lines) for end in (low, high)).replace(
        "%", "", 1
    )


def count(number: float) -> str:
    return f"{round(number):,}"


def clip(value: object, limit: int = MAX_NAME) -> str:
    """Shorten a value to `limit` printable characters.

    The end is kept, since long ids differ there.
    """
    text, tail = str(value), limit // 3
    if len(text) > limit:
        text = f"{text[: limit - tail - 1]}…{text[-tail:]}"
    return printable(text)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def quoted(label: object) -> str:
    """A class within a sentence, where one called 5 must not read as a figure."""
    return f"“{clip(label)}”"


def person(annotator: object) -> str:
    """An annotator at the start of a sentence, where a number alone would read as a count."""
    name = clip(annotator)
    return f"Annotator {name}" if name.isdecimal() else name


def excerpt(text: str, limit: int) -> str:
    """The start of a text, in at most `limit` printable characters."""
    return clip(text if len(text) <= limit else text[: limit - 1] + "…", limit)


def listed(parts: Sequence[str]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
