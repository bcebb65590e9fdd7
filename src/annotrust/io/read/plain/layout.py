"""Which way a table lies and what each column is, or the error that this is unclear."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from annotrust.io.read.columns import listed
from annotrust.io.read.options import ReadOptions

Flags = Mapping[str, Any]
"""Changes to `ReadOptions`."""

NAMED = "as you named it"

_FLAGS = {
    "format": "--format",
    "question": "--question",
    "item": "--item-column",
    "annotators": "--annotator-column",
    "label": "--label-column",
    "ignore": "--ignore-column",
}
_SWITCHES = {"header": "--no-header", "named": "--no-annotator"}


@dataclass(frozen=True, kw_only=True)
class Layout:
    """One reading of a plain table. Each part is a list of the table's columns."""

    format: str
    item: Sequence[Any] = ()
    """Together they name the item. With none, the row or the column of a label does."""
    annotator: Sequence[Any] = ()
    """One, or one per label. With none, the row, column or file of a label names the annotator."""
    label: Sequence[Any]
    """The columns that hold the answers."""
    named: bool = True
    """Whether it is known who gave each answer."""
    question: str | None = None
    question_column: Any = None
    """The column in which the rows to read have `question`."""
    decisions: Sequence[Any] = ()
    """Labels that are nobody's vote, such as the majority's."""
    why: Mapping[Any, str] = field(default_factory=dict)
    """By column, the reason for the part that it has."""
    warnings: Sequence[str] = ()

    @property
    def used(self) -> list[Any]:
        asked = [] if self.question_column is None else [self.question_column]
        return [*self.item, *self.annotator, *self.label, *asked]

    @property
    def flags(self) -> Flags:
        """What asks for these very columns."""
        parts = {"item": self.item, "annotators": self.annotator, "label": self.label}
        if self.format == "wide":
            parts = {"item": self.item, "annotators": self.label}
        elif self.format == "transposed":
            parts = {"annotators": self.annotator, "item": self.label}
        given = {part: tuple(names) for part, names in parts.items() if names}
        return {"format": self.format, **given, "named": self.named}

    def because(self, why: Mapping[Any, str]) -> "Layout":
        return replace(self, why={**self.why, **why})


class AmbiguousLayout(Exception):
    """The table has no one plausible reading. Each of `ways` may give one, once it is tried."""

    def __init__(self, problem: str, ways: Iterable[Flags] = (), advice: str = "") -> None:
        super().__init__(problem)
        self.ways, self.advice = list(ways), advice


def with_flags(options: ReadOptions, flags: Flags) -> ReadOptions:
    return replace(options, **{**flags, "ignore": (*options.ignore, *flags.get("ignore", ()))})


def command_line(flags: Flags, given: ReadOptions) -> str:
    """The flags as they are typed, but for those that were `given` already."""
    typed = [flag for part, flag in _SWITCHES.items() if getattr(given, part) > flags.get(part, 1)]
    for part, flag in _FLAGS.items():
        # The last of a single-valued flag counts, and the others add up.
        is_new = part in ("format", "question") and flags.get(part) != getattr(given, part)
        if is_new or part == "ignore" or not getattr(given, part):
            for name in listed(flags.get(part)):
                # A name matches whatever its spaces are, so a line break need not be typed.
                typed += [flag, " ".join(str(name).split())]
    return shlex.join(typed)
