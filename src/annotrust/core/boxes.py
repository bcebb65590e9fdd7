"""`Boxes`: who drew which rectangle on which image, and what a method concludes from that."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from annotrust.core.arrays import Bools, Floats, Ints, ranges
from annotrust.core.regions import (
    RegionFit,
    Regions,
    candidate_ranges,
    gathered,
    listed_marks,
)

MATCHING = 0.5
"""The intersection over union (IoU) from which a box counts as right, as in PASCAL VOC."""
TOUCHING = 0.3
"""From this IoU on, two boxes may be of one object, however loosely they were drawn."""
PLACE = ("x", "y", "width", "height")
SIZE = ("image_width", "image_height")
"""The items' columns for the size of their image, in the unit of the boxes."""
LARGEST_FRACTION = 1.5
"""Boxes that reach no further than this are in fractions of their image."""
PAIRS_AT_ONCE = 2**20

_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
_PLACE = re.compile(r"\s*,\s*".join([_NUMBER] * 4))
_WRITTEN = re.compile(rf"\s*(\S.*?)\s+{_PLACE.pattern}\s*(?:[;\n]|$)")


class Rectangles(NamedTuple):
    """Boxes as aligned arrays. `x` and `y` are of the top left corner."""

    item: Ints
    x: Floats
    y: Floats
    width: Floats
    height: Floats
    label: Ints

    @classmethod
    def of(cls, rows: Any) -> "Rectangles":
        """Make boxes from a row of six numbers each."""
        item, x, y, width, height, label = np.array(rows, float).reshape(-1, 6).T
        return cls(item.astype(int), x, y, width, height, label.astype(int))

    @classmethod
    def between(cls, item: Ints, corners: Floats, label: Ints) -> "Rectangles":
        left, top, right, bottom = corners.T
        return cls(item, left, top, right - left, bottom - top, label)

    @property
    def corners(self) -> Floats:
        return np.column_stack([self.x, self.y, self.x + self.width, self.y + self.height])

    def take(self, rows: Ints | Bools | slice) -> "Rectangles":
        return Rectangles._make(column[rows] for column in self)

    def iou(self, others: "Rectangles") -> Floats:
        """The IoU of each box with the one in the same row of `others`."""
        wide, high = (
            (np.minimum(a + size, b + other) - np.maximum(a, b)).clip(0)
            for a, size, b, other in (
                (self.x, self.width, others.x, others.width),
                (self.y, self.height, others.y, others.height),
            )
        )
        union = self.width * self.height + others.width * others.height - wide * high
        return np.asarray(wide * high / union)

    def overlaps(self, others: "Rectangles", least: float) -> tuple[Ints, Ints, Floats]:
        """The rows of each two boxes of one item whose IoU is at least this, and their IoU."""
        # Such boxes share this much of the width of either, which spares most comparisons.
        inset = 0.499 * least * self.width
        own = self.item, self.x + inset, self.x + self.width - inset
        order, first, stop = candidate_ranges(*own, others.item, others.x, others.x + others.width)
        block = np.cumsum(stop - first) // PAIRS_AT_ONCE
        found = []
        for a, b in pairwise([0, *(np.flatnonzero(np.diff(block)) + 1), len(block)]):
            row, place = ranges(first[a:b], stop[a:b])
            row, other = row + a, order[place]
            is_near = (iou := self.take(row).iou(others.take(other))) >= least - 1e-9
            found.append((row[is_near], other[is_near], iou[is_near]))
        row, other, iou = map(np.concatenate, zip(*found, strict=True))
        return row, other, iou

    def likeness(self, others: "Rectangles", n_items: int) -> Floats:
        """Per item, the mean IoU of a box with its nearest on the other side, whatever their class.

        The better of the two sides counts, since a correction may add or remove many boxes.
        """
        *rows, iou = self.overlaps(others, 0.01)
        means = []
        for boxes, row in zip((self, others), rows, strict=True):
            np.maximum.at(best := np.zeros(len(boxes.item)), row, iou)
            count = np.bincount(boxes.item, minlength=n_items)
            means.append(np.bincount(boxes.item, best, n_items) / count.clip(1))
        return np.asarray(np.maximum(*means))

    def touching(self, others: "Rectangles") -> tuple[Ints, Ints]:
        return self.overlaps(others, TOUCHING)[:2]

    def find(self, among: "Rectangles") -> Ints:
        """The position of each one's match, or -1. It has the same class, and matches only once."""
        row, other, iou = self.overlaps(among, MATCHING)
        is_alike = self.label[row] == among.label[other]
        return one_to_one(row[is_alike], other[is_alike], iou[is_alike], len(self.item))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Boxes(Regions):
    """Boxes are written as `cat 20,10,40,30`, with their x, y, width and height."""

    answer = "boxes"
    PER_ANSWER = (*PLACE, "label")
    MARKS = Rectangles
    NOUN = "box"
    SHOWS_ITEM = True

    x: Floats
    y: Floats
    width: Floats
    height: Floats

    @cached_property
    def in_fractions(self) -> bool:
        return are_fractions(self.marks)

    @cached_property
    def reach(self) -> tuple[float, float]:
        """How far to the right and down any box goes."""
        right, bottom = self.marks.corners[:, 2:].max(axis=0, initial=1)
        return float(right), float(bottom)

    @cached_property
    def stated_sizes(self) -> Floats:
        """Per item: its image's width and height, or NaN where the input does not tell."""
        numbers = pd.DataFrame(self.content.numbers, columns=list(self.content.number_names))
        sizes = self.item_fields.reset_index(drop=True).reindex(range(self.n_items), columns=SIZE)
        sizes = sizes.apply(pd.to_numeric, errors="coerce").astype(float)
        return np.asarray(sizes.fillna(numbers.reindex(columns=SIZE)), float)

    def picture(self, item: int) -> str:
        """The path or name of an item's picture, if it has one."""
        return "" if self.content.image is None else self.content.image[item]

    def stated_size(self, item: int) -> tuple[float, ...] | None:
        size = self.stated_sizes[item]
        return tuple(size.tolist()) if (size > 0).all() else None

    def unlikeness(self, rows: Ints, one: Ints, other: Ints) -> Floats:
        ones, others = (self.marks_of(self.reading[rows[side]]) for side in (one, other))
        return 1 - ones.likeness(others, len(one))

    def _listed(self, text: str) -> list[tuple[str, tuple[float, ...]]]:
        return parse_boxes(text) or []

    def _spelled(self, marks: Rectangles) -> list[str]:
        names, columns = self.class_names, (column.tolist() for column in marks[1:])
        return [
            f"{names[label]} {x:.7g},{y:.7g},{width:.7g},{height:.7g}"
            for x, y, width, height, label in zip(*columns, strict=True)
        ]


@dataclass(frozen=True, eq=False, kw_only=True)
class BoxFit(RegionFit):
    """A candidate for each object that anyone drew."""

    boxes: Floats
    """A row of item, x, y, width, height and label per candidate."""

    @cached_property
    def candidates(self) -> Rectangles:
        return Rectangles.of(self.boxes)

    def with_candidates(self, marks: Rectangles) -> Self:
        return replace(self, boxes=np.column_stack(marks))

    def made_final(self, data: Boxes) -> Self:
        """On an item with known boxes, those are certain and there are no others."""
        known, is_open = data.known_marks, ~data.is_known[self.candidates.item]
        boxes = np.vstack([self.boxes[is_open], np.column_stack(known)])
        order, certain = np.argsort(boxes[:, 0], kind="stable"), np.ones(len(known.item), bool)
        fit = replace(
            self,
            boxes=boxes[order],
            probability=np.append(self.probability[is_open], certain)[order],
            chosen=np.append(self.chosen[is_open], certain)[order],
            unlisted=self.unlisted * ~data.is_known,
        )
        reliability, is_checked = np.array(self.reliability), data.is_known[data.item]
        first = np.flatnonzero(data.opens_reading & is_checked)
        found = data.marks_of(data.reading[first]).find(gathered(known, data.item[first]))
        reliability[is_checked & data.is_mark] = found >= 0
        return replace(fit, reliability=fit.by_row(data, reliability[data.is_mark]))


def one_to_one(row: Ints, other: Ints, score: Floats, size: int) -> Ints:
    """For each of `size` rows its partner or -1, taking the pairs from the highest score down."""
    partner, order = np.full(size, -1), np.argsort(-score.round(9), kind="stable")
    row, other = row[order], other[order]
    is_taken = np.zeros(other.max(initial=0) + 1, bool)
    while len(row):
        # A pair that is the best of both its members is one that taking them in turn would take.
        is_best = _is_first(row) & _is_first(other)
        partner[row[is_best]], is_taken[other[is_best]] = other[is_best], True
        is_left = (partner[row] < 0) & ~is_taken[other]
        row, other = row[is_left], other[is_left]
    return partner


def are_fractions(boxes: Rectangles) -> bool:
    return bool(len(boxes.item) and boxes.corners.max() <= LARGEST_FRACTION)


def parse_boxes(text: str) -> list[tuple[str, tuple[float, ...]]] | None:
    """Each box's class and place. None if the text is no list of boxes."""
    if (found := listed_marks(_WRITTEN, text)) is None:
        return None
    boxes = [(box[1], tuple(map(float, box.groups()[1:]))) for box in found]
    is_sound = all(np.isfinite(place).all() and not _PLACE.search(label) for label, place in boxes)
    return boxes if is_sound else None


def _is_first(codes: Ints) -> Bools:
    first = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return np.asarray(first[codes] == np.arange(len(codes)))
