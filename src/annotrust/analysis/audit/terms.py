"""How a kind names its figures and flags."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from annotrust.core.rounding import rounded
from annotrust.stats.intervals import Interval

CLEAR = ("ok", "too-few")
"""The flags that accuse nobody."""


class Column(NamedTuple):
    """A column of numbers."""

    name: str
    title: str
    format: str = ".2f"
    interval: bool = False
    """Whether it has one, in `low` and `high` for a `score` and else in `<name>_low` and so on."""
    lines: tuple[float, ...] = ()
    """Thresholds that a value under them must not be rounded up to."""

    @property
    def ends(self) -> tuple[str, str]:
        stem = "" if self.name == "score" else f"{self.name}_"
        return f"{stem}low", f"{stem}high"

    def of(self, values: Interval) -> dict[str, Any]:
        return dict(zip((self.name, *self.ends), values, strict=True))

    def write(self, value: float) -> str:
        return "?" if np.isnan(value) else rounded(value, self.format, under=self.lines)

    def bar(self, value: float) -> str:
        """A user's minimum, in words."""
        figure = f"{100 * value:g}%" if self.format.endswith("%") else f"{value:g}"
        return f"minimum {self.title if self.title.isupper() else self.title.lower()} of {figure}"


class Flag(NamedTuple):
    tone: str
    meaning: str
    conduct: tuple[str, str] | Callable[[Any], tuple[str, str]] = ("", "")
    """What one annotator with this flag does, and what several do.

    For a fault that can go either way, it is a function of their row of the audit.
    """


TOO_FEW = Flag("quiet", "Too little evidence to judge, which is no fault.")
SPAMMER = Flag(
    "bad",
    "Little better than guessing.",
    ("does little better than guessing", "do little better than guessing"),
)
COPIER = Flag(
    "warn",
    "Shares another's answers, mistakes included.",
    ("shares answers with another", "share their answers"),
)

FOR_MACHINES = {"spammer": "weak", "copier": "redundant", "adversarial": "inverted"}
"""A model or a rule has no motives, so it gets other words for the same findings."""
MACHINE_FLAGS = {
    "weak": SPAMMER._replace(meaning="A model or rule that does little better than guessing."),
    "redundant": Flag(
        "warn",
        "A model or rule that answers as one outside its family does, and so adds little.",
        ("adds little to another", "add little to each other"),
    ),
    "inverted": Flag(
        "bad",
        "A model or rule that is worse than guessing. Check its prompt and its parsing.",
        ("is systematically wrong", "are systematically wrong"),
    ),
}


def with_machines(*flags: str) -> tuple[str, ...]:
    """These flags, and what a model or a rule gets in their place."""
    return (*flags, *(FOR_MACHINES[flag] for flag in flags))


CULPRITS = with_machines("spammer", "adversarial", "copier")
"""The flags of annotators whose answers add nothing."""
