"""`Responses`: who answered which item, whatever the kind of answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd
import scipy

from annotrust.core.arrays import Array, Bools, Floats, Ints, sum_by
from annotrust.core.batches import Batches, Design, Frame
from annotrust.core.content import Content
from annotrust.core.errors import UnavailableError, plural
from annotrust.core.ids import locate
from annotrust.core.roster import Roster
from annotrust.core.rulings import Rulings
from annotrust.core.source import Source
from annotrust.core.voices import kin_shares, voices

METADATA = ("time", "duration", "answer_id", "confidence", "reason")
"""What may be known of an answer: when it was given, its seconds, the tool's own id for it, and
how sure its annotator said they were, and why."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Responses(ABC):
    """Immutable answers, a row each, sorted by item and then by annotator.

    `item` and `annotator` hold codes: positions in `items` and `annotators`, which hold the
    caller's own ids. An item may have content and no answers. Each kind of answer adds its own
    arrays, and names them in the constants below so that they move with the others.

    A unit is what has one true answer, and what a person rules on. By default it is an item.
    """

    answer: ClassVar[str]
    """The name of the kind."""
    PER_ANSWER: ClassVar[tuple[str, ...]]
    """The kind's arrays with a row per answer."""
    UNKNOWN: ClassVar[Any]
    """What `gold` holds where there is none."""
    UNIT: ClassVar[str] = "item"
    """What a unit is called."""
    ITEM_CODES: ClassVar[tuple[str, ...]] = ("item",)
    """The arrays per answer that hold codes of items."""
    PICKS_CLASSES: ClassVar[bool] = False
    """Whether answers name classes from an open list, to which a later batch may add."""
    SHOWS_ITEM: ClassVar[bool] = False
    """Whether a few answers show what they are about, since even poor ones lie near it."""
    EXACT_TEXT: ClassVar[bool] = False
    """Whether answers point into the texts, so that even the space around those must stay."""

    item: Ints
    annotator: Ints
    items: pd.Index
    annotators: pd.Index
    gold: Array
    """Per item, unless the kind says otherwise: what a method may take as given, or `UNKNOWN`."""
    classes: pd.Index = field(default_factory=lambda: pd.Index([], dtype=object, name="label"))
    """What an annotator chooses from. It is empty where answers are free, as numbers are."""
    rulings: Rulings = field(default_factory=Rulings)
    batches: Batches = field(default_factory=Batches)
    content: Content = field(default_factory=Content)
    item_fields: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The items' other columns, which no model reads. If there are any, its index is `items`."""
    roster: Roster = field(default_factory=Roster)
    metadata: Mapping[str, Array] = field(default_factory=dict)
    """Any of `METADATA`, with one value per answer."""
    skipped: Mapping[str, int] = field(default_factory=dict)
    """How many answers were left out while reading, by reason."""
    warnings: tuple[str, ...] = ()
    source: Source = field(default_factory=Source)
    read_with: Mapping[str, Any] = field(default_factory=dict)
    """The keywords of `read` that said how, for reading a later batch in the same way."""
    paths: tuple[str, ...] = ()
    """The files that were read, which no output may replace. They are never stored."""

    def __post_init__(self) -> None:
        for name in ("item", "annotator", "gold", *self.PER_ANSWER):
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

    @abstractmethod
    def labels(self, rows: Ints | slice) -> Sequence[Any]:
        """These answers, as a person would write them."""

    @abstractmethod
    def spell(self, values: Array) -> Sequence[Any]:
        """Answers in the form of `gold`, as a person would write them in a ruling."""

    def parts(self, rows: Ints) -> Iterable[Iterable[Any]]:
        """What each of these answers counts for in a tally of votes."""
        return zip(np.asarray(self.labels(rows), object))  # Arrow is slow to go through.

    def spell_readings(self, rows: Ints) -> Sequence[Any]:
        """The whole answers that begin at these rows."""
        return self.labels(rows)

    def spell_for(self, units: Ints, values: Array) -> Sequence[Any]:
        """`spell`, for someone who does not have the units' sheet before them."""
        return self.spell(values)

    def distances(self, rows: Ints, one: Ints, other: Ints) -> Floats:
        """How far apart pairs of readings are. `one` and `other` point into their first `rows`."""
        code = pd.factorize(np.asarray(self.spell_readings(rows), object))[0]
        return (code[one] != code[other]) * 1.0

    def unlikeness(self, rows: Ints, one: Ints, other: Ints) -> Floats:
        """`distances`, as a sign that the two are not about the same thing."""
        return self.distances(rows, one, other)

    def to_frame(self) -> pd.DataFrame:
        """One row per annotation: `item`, `annotator` and `label`, in the caller's ids."""
        return pd.DataFrame(
            {
                "item": self.items.take(self.item),
                "annotator": self.annotators.take(self.annotator),
                "label": self.labels(slice(None)),
            }
        )

    def stated(self) -> dict[str, Array]:
        """Per row: the annotator's own `confidence` and `reason`, as far as they were read."""
        return {n: self.metadata[n] for n in ("confidence", "reason") if n in self.metadata}

    def as_votes(self) -> Responses:
        """The answers with a row under each item that they are about, to be listed by item."""
        return self

    def by_unit(self) -> Responses:
        """The answers with each unit as an item."""
        return self

    def require(self, answer: str, what: str) -> None:
        """Refuse `what`, which is for another kind of answer."""
        if answer != self.answer:
            raise self.refusal(what)

    def refusal(self, what: str) -> UnavailableError:
        """The error for something that this kind of answer cannot do."""
        return UnavailableError(
            f"{what} is not available for answer={self.answer!r}. "
            "The manual's page on commands lists what only some kinds have."
        )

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
    def n_readings(self) -> Ints:
        """How many readings each annotator gave."""
        return np.bincount(self.annotator[self.opens_reading], minlength=self.n_annotators)

    def seen_by(self, weight: Floats | float) -> Any:
        """Sparse (item, annotator): the sum of their readings' weights, which are given per row."""
        rows, shape = self.opens_reading, (self.n_items, self.n_annotators)
        cells = self.item[rows], self.annotator[rows]
        return scipy.sparse.csr_array(((weight * np.ones(len(self)))[rows], cells), shape)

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
    def voice(self) -> Floats:
        """Per row, for a kind whose answers have one each: its share of its annotator's say."""
        return np.broadcast_to(voices(self.item, self.annotator), len(self))

    @property
    def repeats_count(self) -> bool:
        """Whether an annotator's repeated answers to one unit each have a voice of their own."""
        return False

    def corrected_by(self, later: Self, is_again: Bools) -> Self:
        """Drop the answers that `later` corrects, among those that it gives again.

        By default, none.
        """
        return self

    @property
    def is_stated(self) -> Bools:
        """Which rows the input had as answers, whatever else was known when it was read."""
        return np.ones(len(self), bool)

    @property
    def is_presumed(self) -> Bools:
        """The rows that nobody may have given, which give way to any other of their reading."""
        return np.zeros(len(self), bool)

    @cached_property
    def who(self) -> Roster:
        """The `roster`, with a row for each of `annotators`."""
        return self.roster.of(self.annotators)

    @cached_property
    def kin_share(self) -> Floats:
        """Per row: its annotator's share of the one voice that a family has on a unit."""
        if not self.roster.family.any():
            return np.ones(1)
        return kin_shares(self.unit, self.annotator, self.who.kin)

    @property
    def say(self) -> Floats:
        """Per row: what the default methods count it as."""
        return self.voice * self.kin_share

    @cached_property
    def opens_reading(self) -> Bools:
        """Which rows begin a reading: one annotator's answer, which most kinds hold in one row."""
        return np.ones(len(self), dtype=bool)

    @cached_property
    def reading(self) -> Ints:
        """The number of each row's reading."""
        return np.cumsum(self.opens_reading) - 1

    # Units, and what is known of them

    @property
    def unit(self) -> Ints:
        """The unit of each answer."""
        return self.item

    @property
    def n_units(self) -> int:
        return self.n_items

    @property
    def per_unit(self) -> Ints:
        """How many readings each unit has."""
        return self.per_item

    def items_of(self, units: Ints) -> dict[str, Ints]:
        """The items that these units are about, by the names of their columns."""
        return {"item": units}

    @property
    def has_two_sides(self) -> bool:
        """Whether a unit is about two items."""
        return len(self.ITEM_CODES) > 1

    @property
    def n_tasks(self) -> int:
        """How many different things annotators were shown, each of which may hold several units."""
        return self.n_units

    def id_columns(self, units: Ints) -> dict[str, pd.Index]:
        """The columns by which a table names these units."""
        return {side: self.items[items] for side, items in self.items_of(units).items()}

    def unit_texts(self, units: Ints) -> dict[str, Array]:
        """By column, what a person must read about these units that their items do not hold."""
        return {}

    @property
    def unit_prompt(self) -> Ints | None:
        """The code of each unit's prompt, for a kind whose units are on prompts."""
        return None

    def unit_ids(self, units: Ints | Bools) -> pd.Index:
        return self.items[units]

    def locate_units(self, ids: pd.Index) -> Ints:
        """The code of each, or -1."""
        return locate(ids, self.items)

    def among(self, ids: pd.Index) -> Bools:
        """Which units have one of these ids."""
        found = np.zeros(self.n_units + 1, dtype=bool)
        found[self.locate_units(ids)] = True
        return found[:-1]

    @property
    def unit_gold(self) -> Array:
        """`gold`, with a row per unit."""
        return self.gold

    @property
    def gold_can_measure(self) -> bool:
        """False where the units with gold cannot have been drawn one by one."""
        return True

    @cached_property
    def known(self) -> Array:
        """Per unit: its ruling, or else its gold."""
        known, unit = self.unit_gold.copy(), self.locate_units(self.rulings.units)
        if len(unit):
            known[unit[unit >= 0]] = self.rulings.values[unit >= 0]
        return known

    @cached_property
    def has_gold(self) -> Bools:
        """Which units have gold, if only for a part of their answer."""
        return np.asarray(self.is_given(self.unit_gold).any(axis=1))

    @cached_property
    def is_ruled(self) -> Bools:
        return self.among(self.rulings.units)

    @cached_property
    def is_known(self) -> Bools:
        """Which units have gold or a ruling for all of their answer."""
        return np.asarray(self.is_given(self.known).all(axis=1))

    @property
    def is_checked(self) -> Bools:
        """Which items have answers that can be compared with something, if items are the units."""
        return np.asarray(self.is_shared | self.is_known)

    @cached_property
    def sampled(self) -> Bools:
        """Which units have a known answer and were drawn at random."""
        return self.among(self.rulings.sample) & self.is_known

    @cached_property
    def sample_weights(self) -> Floats:
        """Per unit: how many it stands for in the random sample, or 0."""
        weights, given = np.zeros(self.n_units + 1), self.rulings.coverage.weights
        weights[self.locate_units(self.rulings.sample)] = 1 if given is None else given
        return weights[:-1] * self.is_known

    @cached_property
    def sample_clusters(self) -> Ints:
        """Per unit, a number that it shares with any that were sampled together with it."""
        clusters = np.arange(self.n_units + 1)
        if (given := self.rulings.coverage.clusters) is not None:
            clusters[self.locate_units(self.rulings.sample)] = self.n_units + given
        return clusters[:-1]

    @property
    def design(self) -> Design:
        return Design.parse(self.rulings.log.get("drawn_from", ()))

    def is_given(self, values: Array) -> Bools:
        """(row, part): where answers in the form of `gold` are not `UNKNOWN`."""
        return np.column_stack([pd.notna(values) & (values != self.UNKNOWN)])

    def with_gold(self, gold: Array) -> Self:
        """Replace the gold by this, which has a row per unit."""
        return replace(self, gold=gold)

    def with_gold_like(self, gold: Array, other: Self) -> Self:
        """Replace the gold by this, of which a part was taken from `other`."""
        return self.with_gold(gold)

    def with_gold_of(self, units: Bools) -> Self:
        """Make the known answers of these units the only gold."""
        gold = self.known.copy()
        gold[~units] = self.UNKNOWN
        return self.with_gold(gold)

    def without_gold(self) -> Self:
        """Drop the gold, so that nothing is known but the rulings."""
        return self.with_gold(np.full_like(self.unit_gold, self.UNKNOWN))

    def knowing(self, units: Bools | bool) -> Self:
        """The data for a method: these units' known answers are gold, and it has no rulings."""
        data = self.with_gold_of(np.broadcast_to(units, self.n_units))
        return replace(data, rulings=Rulings())

    def with_units(self, ids: pd.Index) -> Self:
        """Add these as units that can have a known answer, as far as their items are here."""
        return self

    def in_units_of(self, earlier: Self) -> Self:
        """Give these answers units of the same sort as the `earlier` ones that they will join."""
        return self

    # When units and classes came

    @cached_property
    def arrival(self) -> Ints:
        """Per unit, its place in `batches.units`. Within a batch it tells nothing."""
        place, unit = np.zeros(self.n_units + 1, int), self.locate_units(self.batches.units)
        place[unit] = np.arange(len(unit))
        return place[:-1]

    @property
    def n_offered(self) -> Ints:
        """Per unit: how many classes there were when it was ruled on, or 0."""
        counts, given = np.zeros(self.n_units + 1, int), self.rulings.n_offered
        counts[self.locate_units(self.rulings.units)] = 0 if given is None else given
        return counts[:-1]

    @property
    def frame(self) -> Frame:
        """The frame of a sample that is drawn from all the units."""
        ends = self.batches.ends
        return Frame(0, int(ends[-1]) if len(ends) else self.n_units, self.n_used_classes)

    @property
    def picks(self) -> tuple[Ints, Ints]:
        """The row and the class of each time that an annotator picked one from an open list."""
        return np.zeros(0, dtype=int), np.zeros(0, dtype=int)

    @cached_property
    def n_used_classes(self) -> int:
        return int(np.count_nonzero(np.bincount(self.picks[1])))

    # Sums and changed copies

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

    def with_items(self, items: pd.Index) -> Self:
        """The same answers over `items`, which must include every item that has one."""
        rows, code = locate(items, self.items), locate(self.items, items).astype(np.int32)
        arrays: dict[str, Any] = {name: code[getattr(self, name)] for name in self.ITEM_CODES}
        moved = replace(
            self,
            items=items.rename("item"),
            gold=self._gold_of_items(rows),
            content=self.content.take(rows),
            item_fields=pd.DataFrame(),
            **arrays,
        )
        return moved.take(np.argsort(moved.item, kind="stable")).with_item_fields(self.item_fields)

    def _gold_of_items(self, rows: Ints) -> Array:
        blank = np.full((1, *self.gold.shape[1:]), self.UNKNOWN, self.gold.dtype)
        return np.concatenate([self.gold, blank])[rows]

    def with_classes(self, classes: pd.Index, code: Ints | None = None) -> Self:
        """The same answers over `classes`, among which the present ones are at `code`.

        By default they are found by name. Known answers follow.
        """
        code = locate(self.classes, classes) if code is None else code
        return self._recoded(classes.rename("label"), code.astype(np.int32))

    def _recoded(self, classes: pd.Index, code: Ints) -> Self:
        return replace(self, classes=classes)

    def _with_known_recoded(self, recode: Callable[[Array], Array], **changes: Any) -> Self:
        rulings = self.rulings
        if len(rulings.units):
            rulings = replace(rulings, values=recode(rulings.values))
        return replace(self, gold=recode(self.gold), rulings=rulings, **changes)

    def with_item_fields(self, table: pd.DataFrame) -> Self:
        """Add the columns of `table`, which is indexed by item and has at most one row for each."""
        if table.columns.empty:
            return self
        rows = table.reset_index(drop=True).reindex(locate(self.items, table.index))
        added = {str(name): column.array for name, column in rows.items()}
        fields = pd.DataFrame({**self.item_fields, **added}, index=self.items)
        return replace(self, item_fields=fields)

    def with_warnings(self, *warnings: str) -> Self:
        return replace(self, warnings=(*self.warnings, *warnings))


R = TypeVar("R", bound=Responses)
