"""`Regions`: answers that mark any number of places in an item, such as spans or boxes."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Bools, Floats, Ints, ranges
from annotrust.core.errors import plural
from annotrust.core.fit import BaseFit
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses
from annotrust.core.turns import READING, Blanks, corrected

NOTHING = -1
"""The place and the label of an answer that marks nothing."""
NO_MARKS = "(none)"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Regions(Responses):
    """A row per mark, or one with `NOTHING` where someone saw an item and marked none.

    Gold is the true marks of each item as `write` gives them.
    """

    MARKS: ClassVar[Any]
    """A named tuple of arrays: `item`, those of the place, and `label`, as in `PER_ANSWER`.

    It has `of` and `take`; `find`, for the counterpart of each mark among others of its item; and
    `touching`, for all the pairs that are about the same place.
    """
    NOUN: ClassVar[str]
    UNKNOWN = np.array("", dtype=object)
    PICKS_CLASSES = True

    label: Ints
    blanks: Blanks = "given"
    is_layered: bool = False
    """Whether anyone's marks for an item came in several parts, such as a file for each class."""

    @abstractmethod
    def _listed(self, text: str) -> Iterable[tuple[str, Iterable[float]]]:
        """The class and the place of each mark that `write` has listed."""

    @abstractmethod
    def _spelled(self, marks: Any) -> list[str]: ...

    @cached_property
    def is_mark(self) -> Bools:
        return np.asarray(self.label != NOTHING)

    @cached_property
    def marks(self) -> Any:
        return self._rows.take(self.is_mark)

    @property
    def picks(self) -> tuple[Ints, Ints]:
        return np.flatnonzero(self.is_mark), self.marks.label

    @cached_property
    def opens_reading(self) -> Bools:
        return np.asarray(
            (np.diff(self.item, prepend=-1) | np.diff(self.annotator, prepend=-1)) != 0
        )

    @cached_property
    def per_unit(self) -> Ints:
        return np.bincount(self.item[self.opens_reading], minlength=self.n_items)

    @cached_property
    def known_marks(self) -> Any:
        """The marks of the items with a ruling or gold, in order."""
        return self.parse(self.known[self.is_known], np.flatnonzero(self.is_known))

    @property
    def is_presumed(self) -> Bools:
        return ~self.is_mark & (self.blanks == "presumed")

    @property
    def is_stated(self) -> Bools:
        return self.is_mark | (self.blanks == "given")

    def corrected_by(self, later: Self, is_again: Bools) -> Self:
        rows = pd.concat([self.to_frame(), later.to_frame()], keys=[0, 1], names=["turn"])
        rows = rows.reset_index("turn").reset_index(drop=True)
        stays = ~corrected(rows, self.MARKS, later.blanks, self.is_layered)
        stays = stays[: len(self)] | ~is_again
        is_layered = self.is_layered or bool(np.any(stays & is_again & self.is_mark))
        return replace(self.take(stays), is_layered=is_layered)

    def distinct(self) -> Self:
        """Sort the rows and drop repeated marks.

        A row for no mark stays only if it stands alone.
        """
        names = (*READING, *self.PER_ANSWER)
        data = self.take(np.lexsort([getattr(self, name) for name in names[::-1]]))
        is_new = np.any([np.diff(getattr(data, k), prepend=np.inf) != 0 for k in names], axis=0)
        has_marks = np.bincount(data.reading, data.is_mark)[data.reading] > 0
        if n_twice := int(np.sum(~is_new & data.is_mark)):
            twice = plural(n_twice, data.NOUN)
            data = data.with_warnings(
                f"Found {twice} twice in one annotator's work; each counts once."
            )
        return data.take(is_new & (data.is_mark | ~has_marks))

    def marks_of(self, readings: Ints) -> Any:
        """The marks of each of these readings, with its position among them as their `item`."""
        return gathered(self.marks._replace(item=self.reading[self.is_mark]), readings)

    def distances(self, rows: Ints, one: Ints, other: Ints) -> Floats:
        readings = self.reading[rows]
        ones, others = map(self.marks_of, (readings[one], readings[other]))
        return f1_distance(ones, others, len(one))

    def write(self, marks: Any, items: Iterable[int]) -> list[str]:
        """The marks of each of these items with semicolons between them, or `(none)`."""
        items = list(items)
        marks = marks.take(np.isin(marks.item, items))
        marks = marks.take(np.lexsort(marks[::-1]))
        by_item: dict[int, dict[str, None]] = {item: {} for item in items}
        for item, mark in zip(marks.item.tolist(), self._spelled(marks), strict=True):
            by_item[item][mark] = None
        return ["; ".join(by_item[item]) or NO_MARKS for item in items]

    def parse(self, written: Iterable[str], items: Iterable[int]) -> Any:
        """Undo `write`."""
        code = {name: k for k, name in enumerate(self.class_names)}
        return self.MARKS.of(
            [
                (item, *place, code[label])
                for item, text in zip(items, written, strict=True)
                for label, place in self._listed(text)
            ]
        )

    def labels(self, rows: Ints | slice) -> Sequence[Any]:
        marks = self._rows.take(rows)
        spelled = iter(self._spelled(marks.take(marks.label != NOTHING)))
        return [NO_MARKS if label == NOTHING else next(spelled) for label in marks.label]

    def spell_readings(self, rows: Ints) -> Sequence[Any]:
        ends = np.searchsorted(self.reading, self.reading[rows], side="right")
        return ["; ".join(self.labels(slice(*own))) for own in zip(rows, ends, strict=True)]

    def spell(self, values: Array) -> Sequence[Any]:
        return list(values)

    def to_frame(self) -> pd.DataFrame:
        """`item`, `annotator`, the place and `label`. For no mark, the last are empty."""
        who = {
            "item": self.items.take(self.item),
            "annotator": self.annotators.take(self.annotator),
        }
        marks = self.table_of(self.marks).drop(columns="item")
        whole = dict.fromkeys(marks.select_dtypes("integer"), "Int64")
        marks = marks.astype(whole | {"label": object})
        return pd.DataFrame(who).join(marks.set_axis(np.flatnonzero(self.is_mark)))

    def table_of(self, marks: Any) -> pd.DataFrame:
        ids = {"item": self.items.take(marks.item), "label": self.classes.take(marks.label)}
        return pd.DataFrame(marks._asdict() | ids, copy=True)

    @cached_property
    def class_names(self) -> list[str]:
        """The classes as `write` spells them."""
        return [" ".join(name.split()) for name in as_text(self.classes)]

    @property
    def _rows(self) -> Any:
        return self.MARKS(self.item, *(getattr(self, name) for name in self.PER_ANSWER))

    def _recoded(self, classes: pd.Index, code: Ints) -> Self:
        data = replace(self, classes=classes, label=np.append(code, np.int32(NOTHING))[self.label])
        known = self.known_marks._replace(label=code[self.known_marks.label])
        gold, ruled = self.gold.copy(), self.locate_units(self.rulings.units)
        gold[self.has_gold] = data.write(known, np.flatnonzero(self.has_gold))
        values = np.array(data.write(known, ruled), object)
        return replace(data, gold=gold, rulings=replace(self.rulings, values=values))


class MarkCounts(NamedTuple):
    """A fit's marks per item. `right` and `true` are 0 unless the item's marks are known."""

    found: Array
    expected_right: Array
    expected_true: Array
    right: Array
    true: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class RegionFit(BaseFit):
    """Every mark that was considered, in the order of the items."""

    probability: Floats
    """The chance that this mark, with its class, is a true one."""
    chosen: Bools
    """Which are the final marks."""
    unlisted: Floats
    """Per item: how many true marks are expected that are none of these."""

    @property
    @abstractmethod
    def candidates(self) -> Any: ...

    @abstractmethod
    def with_candidates(self, marks: Any) -> Self: ...

    @cached_property
    def final(self) -> Any:
        return self.candidates.take(self.chosen)

    def counts(self, data: Regions) -> Floats:
        """A row of `MarkCounts` per item."""
        final, known, n = self.final, data.known_marks, data.n_items
        counts = MarkCounts(
            found=np.bincount(final.item, minlength=n),
            expected_right=np.bincount(final.item, self.probability[self.chosen], n),
            expected_true=np.bincount(self.candidates.item, self.probability, n) + self.unlisted,
            right=np.bincount(final.item, final.find(known) >= 0, n),
            true=np.bincount(known.item, minlength=n),
        )
        return np.column_stack(counts)

    def item_confidence(self) -> Floats:
        """The chance that all of an item's final marks are right, and that no other is missing."""
        marks = self.candidates
        # If the final marks are right, their rivals are wrong already.
        counts = np.ones(len(self.chosen), bool)
        counts[marks.touching(self.final)[0]] = False
        right = np.where(self.chosen, self.probability, 1 - self.probability * counts)
        confidence = np.exp(-self.unlisted)
        np.multiply.at(confidence, marks.item, right)
        return confidence

    def by_row(self, data: Regions, of_marks: Floats) -> Floats:
        """The `reliability` of the marks, with the chance that "nothing here" is right between."""
        reliability = self.item_confidence()[data.item] * ~np.isin(data.item, self.final.item)
        reliability[data.is_mark] = of_marks
        return reliability


def listed_marks(pattern: re.Pattern[str], text: str) -> list[re.Match[str]] | None:
    """Each mark in a list of them. None if the text is no such list."""
    text, marks, position = text.strip(), [], 0
    while position < len(text) and text.casefold() not in (NO_MARKS, "none"):
        if (mark := pattern.match(text, position)) is None:
            return None
        marks.append(mark)
        position = mark.end()
    return marks


def rows_of(item: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """For each row of a sorted `item` that is `wanted`: its position in `wanted`, and the row."""
    return ranges(np.searchsorted(item, wanted), np.searchsorted(item, wanted, "right"))


def gathered(marks: Any, items: Ints) -> Any:
    """The marks of each of these items, with its position among them as their `item`."""
    place, rows = rows_of(marks.item, items)
    return marks.take(rows)._replace(item=place)


def f1_distance(ones: Any, others: Any, n_items: int) -> Floats:
    """Per item, one less the F1 between two sets of marks."""
    total = sum(np.bincount(marks.item, minlength=n_items) for marks in (ones, others))
    matched = np.bincount(ones.item, ones.find(others) >= 0, n_items)
    return np.asarray((total - 2 * matched) / np.maximum(total, 1))


def candidate_ranges(
    group: Ints, start: Array, end: Array, other_group: Ints, other_start: Array, other_end: Array
) -> tuple[Ints, Ints, Ints]:
    """An order of the other stretches, and for each stretch the part of it that it may overlap."""
    least = min(start.min(initial=0), other_start.min(initial=0))
    width = float(max(end.max(initial=0), other_end.max(initial=0)) - least) + 1
    base, other_base = group * width, other_group * width
    order = np.argsort(other_base + other_start, kind="stable")
    reach = np.maximum.accumulate((other_base + other_end)[order])
    first = np.searchsorted(reach, base + start, "right")
    stop = np.searchsorted((other_base + other_start)[order], base + end)
    return order, first, np.maximum(stop, first)
