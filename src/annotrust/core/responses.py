"""`Responses`: who answered which item, whatever the kind of answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Bools, Floats, Ints, sum_by
from annotrust.core.content import Content
from annotrust.core.errors import UnsupportedDataError, plural
from annotrust.core.ids import locate
from annotrust.core.rulings import Rulings
from annotrust.core.source import Source

METADATA = ("time", "duration", "answer_id")
"""What may be known of an answer: when it was given, its seconds, and the tool's own id for it."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Responses(ABC):
    """Immutable answers, a row each, sorted by item and then by annotator.

    `item` and `annotator` hold codes: positions in `items` and `annotators`, which hold the
    caller's own ids. An item may have content and no answers. Each kind of answer adds its own
    arrays, and names them in the three constants below so that they move with the others.
    """

    answer: ClassVar[str]
    """The name of the kind."""
    PER_ANSWER: ClassVar[tuple[str, ...]]
    """The kind's arrays with a row per answer."""
    PER_ITEM: ClassVar[Mapping[str, Any]] = {}
    """Its arrays with a row per item, and what each holds for an item of which nothing is known."""
    ITEM_CODES: ClassVar[tuple[str, ...]] = ("item",)
    """The arrays per answer that hold codes of items."""
    EXACT_TEXT: ClassVar[bool] = False
    """Whether answers point into the texts, so that even the space around those must stay."""

    item: Ints
    annotator: Ints
    items: pd.Index
    annotators: pd.Index
    classes: pd.Index = field(default_factory=lambda: pd.Index([], dtype=object, name="label"))
    """What an annotator chooses from. It is empty where answers are free, as numbers are."""
    rulings: Rulings = field(default_factory=Rulings)
    content: Content = field(default_factory=Content)
    item_fields: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The items' other columns, which no model reads. If there are any, its index is `items`."""
    metadata: Mapping[str, Array] = field(default_factory=dict)
    """Any of `METADATA`, with one value per answer."""
    skipped: Mapping[str, int] = field(default_factory=dict)
    """How many answers were left out while reading, by reason."""
    warnings: tuple[str, ...] = ()
    source: Source = field(default_factory=Source)
    paths: tuple[str, ...] = ()
    """The files that were read, which no output may replace. They are never stored."""

    def __post_init__(self) -> None:
        for name in ("item", "annotator", *self.PER_ANSWER, *self.PER_ITEM):
            getattr(self, name).flags.writeable = False

    def __len__(self) -> int:
        return len(self.item)

    def __repr__(self) -> str:
        sizes = [
            plural(len(self), "annotation"),
            plural(self.n_items, "item"),
            plural(self.n_annotators, "annotator"),
            *([plural(self.n_classes, "class")] if self.n_classes else []),
        ]
        return f"<{type(self).__name__}: {', '.join(sizes)}>"

    @property
    @abstractmethod
    def has_gold(self) -> Bools:
        """Which items have gold."""

    @abstractmethod
    def labels(self, rows: Ints | slice) -> Sequence[Any]:
        """These answers, as a person would write them."""

    @abstractmethod
    def known_labels(self, items: Ints) -> Sequence[Any]:
        """The ruling or else the gold of these items, written in the same way, or None."""

    def to_frame(self) -> pd.DataFrame:
        """One row per annotation: `item`, `annotator` and `label`, in the caller's ids."""
        return pd.DataFrame(
            {
                "item": self.items.take(self.item),
                "annotator": self.annotators.take(self.annotator),
                "label": self.labels(slice(None)),
            }
        )

    def as_votes(self) -> Responses:
        """The answers with a row under each item that they are about, to be listed by item."""
        return self

    def refusal(self, what: str) -> UnsupportedDataError:
        """The error for something that this kind of answer cannot do."""
        return refusal(what, self.answer)

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def n_annotators(self) -> int:
        return len(self.annotators)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @cached_property
    def per_item(self) -> Ints:
        """How many answers each item has."""
        return np.bincount(self.item, minlength=self.n_items)

    @cached_property
    def per_annotator(self) -> Ints:
        """How many answers each annotator gave."""
        return np.bincount(self.annotator, minlength=self.n_annotators)

    @cached_property
    def offsets(self) -> Ints:
        """The answers on item `i` are rows `offsets[i]` up to `offsets[i + 1]`."""
        return np.concatenate([[0], np.cumsum(self.per_item)])

    @cached_property
    def is_shared(self) -> Bools:
        """Which items have answers from two or more annotators."""
        answered = np.flatnonzero(self.per_item)
        first, last = self.offsets[answered], self.offsets[answered + 1] - 1
        shared = np.zeros(self.n_items, dtype=bool)
        shared[answered] = self.annotator[first] != self.annotator[last]
        return shared

    @cached_property
    def is_known(self) -> Bools:
        """Which items have gold or a ruling."""
        return self.has_gold | self.among(self.rulings.items)

    @cached_property
    def sampled(self) -> Bools:
        """Which items have a known answer and were drawn at random."""
        return self.among(self.rulings.sample) & self.is_known

    def among(self, items: pd.Index) -> Bools:
        """Which items have one of these ids."""
        found = np.zeros(self.n_items + 1, dtype=bool)
        found[locate(items, self.items)] = True
        return found[:-1]

    def sum_by_item(self, values: Array) -> Floats:
        """Add up one value, or one row of values, per answer into one per item."""
        return sum_by(self.item, values, self.n_items)

    def sum_by_annotator(self, values: Array) -> Floats:
        """Add up one value, or one row of values, per answer into one per annotator."""
        return sum_by(self.annotator, values, self.n_annotators)

    def take(self, rows: Ints | Bools) -> Self:
        """These answers, in this order. Every item, annotator and class keeps its code."""
        names = ("item", "annotator", *self.PER_ANSWER)
        metadata = {name: values[rows] for name, values in self.metadata.items()}
        return replace(self, metadata=metadata, **{n: getattr(self, n)[rows] for n in names})

    def select(self, keep: Bools) -> Self:
        """Only the answers marked in `keep`."""
        return self.take(keep)

    def with_items(self, items: pd.Index) -> Self:
        """The same answers over `items`, which must include every item that has one."""
        rows, code = locate(items, self.items), locate(self.items, items).astype(np.int32)
        arrays: dict[str, Any] = {name: code[getattr(self, name)] for name in self.ITEM_CODES}
        for name, unknown in self.PER_ITEM.items():
            values = getattr(self, name)
            blank = np.full((1, *values.shape[1:]), unknown, values.dtype)
            arrays[name] = np.concatenate([values, blank])[rows]
        moved = replace(
            self,
            items=items.rename("item"),
            content=self.content.take(rows),
            item_fields=pd.DataFrame(),
            **arrays,
        )
        return moved.take(np.argsort(moved.item, kind="stable")).with_item_fields(self.item_fields)

    def with_item_fields(self, table: pd.DataFrame) -> Self:
        """With the columns of `table`, which has at most one row per item and is indexed by it."""
        if table.columns.empty:
            return self
        rows = table.reset_index(drop=True).reindex(locate(self.items, table.index))
        added = {str(name): column.array for name, column in rows.items()}
        fields = pd.DataFrame({**self.item_fields, **added}, index=self.items)
        return replace(self, item_fields=fields)

    def with_warnings(self, *warnings: str) -> Self:
        return replace(self, warnings=(*self.warnings, *warnings))

    def without_gold(self) -> Self:
        """With nothing known of any item but the rulings."""
        blank: dict[str, Any] = {
            name: np.full_like(getattr(self, name), unknown)
            for name, unknown in self.PER_ITEM.items()
        }
        return replace(self, **blank)


R = TypeVar("R", bound=Responses)


def refusal(what: str, answer: str) -> UnsupportedDataError:
    return UnsupportedDataError(
        f"{what} is not available for answer={answer!r}. "
        "The page on kinds of answer in the manual lists what each kind can do."
    )
