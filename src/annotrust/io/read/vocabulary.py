"""The words for no answer and for a tick, as `class_key` spells them."""

import re
from collections.abc import Collection

MARKERS = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "?", "."})
"""What programs write for no value. Among words they may be classes, as NA is beside EU."""
SKIPS = (MARKERS - {"none"}) | {
    *("skip", "skipped", "unsure", "not sure", "uncertain", "unclear", "undecided", "unknown"),
    *("don't know", "dont know", "do not know", "idk", "no idea", "can't tell", "cannot tell"),
    *("tbd", "todo", "??", "???", "--"),
}
"""What people write in place of a score, a winner or a ruling."""
TICKED = frozenset({"1", "true", "yes", "y", "x", "on", "checked", "\N{CHECK MARK}"})
UNTICKED = frozenset({"0", "false", "no", "n", "off", "unchecked"})
OFF = frozenset({"", *UNTICKED, *MARKERS})
"""The cells that mean no tick. In a column of ticks, anything else is a tick."""

_FAILED = r"(invalid|error|fail(ed|ure)?|time_?out|missing|no.?(answer|response))"
_FAILURE = re.compile(
    rf"(__|<|\[){_FAILED}(__|>|\])|(pars(e|ing)|api|judge|format|json)[ _-]?{_FAILED}|unparse?able"
    r"|error: .*|#(n/a|ref!|value!|div/0!|name\?|num!|null!)"
)
CODE = re.compile(r"-1|-?(9+|9+[78]|77+|88+)")

PASSED = frozenset({"pass", "passed", "correct", "true", "yes", "win", "good", "success"})
"""The classes whose share is a pass rate."""


def is_failure(key: str) -> bool:
    """Whether a program wrote this where it had no answer, as a judge's `__invalid__`."""
    return bool(_FAILURE.fullmatch(key))


def codes_among(numbers: Collection[float], *, is_scale: bool) -> set[float]:
    """The numbers among these that stand beside a scale for no answer, as 99 or -1 do."""
    codes = {x for x in numbers if x % 1 == 0 and CODE.fullmatch(f"{x:.0f}")}
    codes -= {9} if {7, 8, 10} & {*numbers} else set()
    scale = {*numbers} - codes
    low, high = min(scale, default=0), max(scale, default=0)
    is_run = low <= 1 and high - low + 1 == len(scale)
    if len(scale) < 2 or not (is_scale or is_run):  # Classes may have any numbers.
        return set()
    return {
        x
        for x in codes
        if (x < 0 <= low and (low >= 1 or high >= 3 or x < -1))
        or (x == 9 and is_scale and is_run and 4 <= high <= 5)
        or (x > 9 and x >= 4 * high)
    }
