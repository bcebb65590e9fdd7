"""`Reading`: which way a table lies and what each column is, for every kind of answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotrust.io.read.options import Flags


@dataclass(frozen=True)
class Reading:
    """One reading of a plain table. Each part is a list of the table's columns."""

    format: str
    label: Sequence[Any]
    """The columns that hold the answers."""
    item: Sequence[Any] = ()
    """Together they name the item. With none, the row or the column of a label does."""
    annotator: Sequence[Any] = ()
    """One, or one per label. With none, the row, column or file of a label names the annotator."""
    parts: Mapping[str, Any] = field(default_factory=dict)
    """The further columns of an answer, such as a span's `start` and `end`, by role."""
    boxes: Mapping[Any, tuple[str, str]] = field(default_factory=dict)
    """The annotator and the class of each column, where each annotator has one per class."""
    named: bool = True
    """Whether it is known who gave each answer."""
    question: str | None = None
    question_column: Any = None
    """The column in which the rows to read have `question`."""
    decisions: Mapping[Any, str] = field(default_factory=dict)
    """The columns that are nobody's vote, such as the majority's, with the reason for each."""
    warnings: Sequence[str] = ()

    @property
    def used(self) -> list[Any]:
        asked = [] if self.question_column is None else [self.question_column]
        return [*self.item, *self.annotator, *self.label, *self.parts.values(), *asked]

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
