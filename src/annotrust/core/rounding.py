"""Figures that keep to their side of a line, and so never contradict the words beside them."""

import re
from collections.abc import Sequence

NOISE = 7
"""Digits beyond this many are noise, by which four votes of five would be a hair under 80%."""


def rounded(
    value: float, spec: str, under: Sequence[float] = (), over: Sequence[float] = ()
) -> str:
    """`format`, with more digits until it shows whether the value is `under` or `over` each line.

    >>> rounded(0.7996, ".0%", under=[0.8])
    '79.96%'
    """

    def sides(number: float) -> list[bool]:
        number = float(f"{number:.{NOISE}g}")
        return [number < line for line in under] + [number > line for line in over]

    text = format(value, spec)
    for more in range(1, NOISE) if under or over else ():
        shown = float(text.rstrip("%").replace(",", "")) / (100 if text.endswith("%") else 1)
        if sides(shown) == sides(value):
            break
        start, digits, end = re.split(r"(?<=\.)(\d+)", spec)
        text = format(value, f"{start}{int(digits) + more}{end}")
    return text
