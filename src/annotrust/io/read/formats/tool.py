"""What the module for an annotation tool provides."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from annotrust.io.read.tables.table import Record, Table
from annotrust.io.read.vocabulary import TICKED

UNNAMED = "label"
"""The name of the question in a tool that has only one."""


class Row(NamedTuple):
    """One record of an export, and where it is."""

    table: Table
    number: Any
    cells: Record


class Timing(NamedTuple):
    """When an answer was given and how long it took, as far as the tool tells, in its words."""

    start: Any = None
    end: Any = None
    seconds: Any = None
    page: Any = None
    """What names the page, if the times are those of a page with several items."""


class Control(NamedTuple):
    """How a Label Studio project asks a question."""

    type: str
    to_name: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Answer:
    """One annotator's work on one item. Without an annotator, it only says that the item exists."""

    row: Row
    item: Any
    annotator: Any = None
    values: Mapping[str, Any] = field(default_factory=dict)
    """The answer to each question: a label, or a list of the options that were ticked."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """What the annotator was shown. A tool that does not say which is which has a name in both."""
    offered: Collection[str] = ()
    """The labels to choose from for its `only` question."""
    gold: Mapping[str, Any] = field(default_factory=dict)
    skip: str | None = None
    """Why it does not count."""
    in_doubt: bool = False
    """Whether it is empty, and may be of an item that the annotator never saw."""
    only: str | None = None
    """The one question that it is about, if it says nothing of the others."""
    minor: Collection[str] = ()
    """Questions that are read only if they are chosen, or if there are no others."""
    warnings: Mapping[str, str] = field(default_factory=dict)
    """A warning about this answer, by question."""
    id: Any = None
    timing: Timing = field(default_factory=Timing)
    reason: str | None = None
    """Why the annotator answered so, in their own words."""
    confidence: float | None = None
    has_sides: bool = True
    """For a comparison, whether its two items are in the order in which they were shown."""
    annotator_type: str = ""
    """One of `core.roster.TYPES`, where the tool tells."""
    controls: Mapping[str, Control] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Tool:
    """An annotation tool's export format. A record of the wrong shape may raise what it will."""

    name: str
    recognises: Callable[[Table], bool]
    answers: Callable[[Row], Iterable[Answer]]
    """The answers in one record."""
    revise: Callable[[list[Answer], str | None], list[Answer]] = lambda answers, wanted: answers
    """Decides what no record shows alone, given all the answers and the question asked for."""
    kind: Callable[[str, list[Any]], str | None] | None = None
    """The kind of answer, given a question and its labels, where the tool tells."""
    has_lasting_ids: bool = False
    """Whether items with different ids are different items, even where their texts are equal."""
    advice: Callable[[Table], list[str]] = lambda table: []
    """Warnings about the table as a whole."""
    respell: Callable[[str], str] = str.lower
    """The tool's own spelling of a column name whose case was changed."""
    joiner: str | None = None
    """What the tool puts, unescaped, between the options of a multi-select answer."""
    source: Callable[[list[Table]], Mapping[str, Any]] = lambda tables: {}
    """Fields of `Source` that writing results back to the tool needs."""


def is_true(value: Any) -> bool:
    return str(value).strip().lower() in TICKED


def is_boolean(value: Any) -> bool:
    return str(value).strip().lower() in ("true", "false")


def prefixed(record: Record, prefix: str) -> Record:
    """The cells whose names start with `prefix`, by the rest of their names."""
    return {k.removeprefix(prefix): v for k, v in record.items() if k.startswith(prefix)}


def scalars(record: Mapping[str, Any]) -> Record:
    """The cells that hold a single value."""
    return {name: cell for name, cell in record.items() if not isinstance(cell, list | dict)}
