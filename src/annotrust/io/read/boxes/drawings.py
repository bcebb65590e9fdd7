"""What every format of boxes is read as, and the way from there to `Boxes`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from annotrust.core.boxes import LARGEST_FRACTION, PLACE, SIZE, Boxes
from annotrust.core.encoding import Repeats
from annotrust.core.errors import InputError, plural, preview
from annotrust.core.source import Source
from annotrust.core.turns import turns_in
from annotrust.io.read.marks import (
    as_written,
    counted_rows,
    encode_marks,
    refuse_versions,
)
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.tables.table import spell

COLUMNS = ("item", "annotator", *PLACE, "label", "turn")
"""The columns of `RawAnswers.answers`."""
ONLY_CLASS = "object"
"""The class of every box, if the input has no classes."""
MAX_BOXES = 2_000
"""The most boxes in one answer. Matching slows with the number that lie above one another."""


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    label: Any

    @classmethod
    def of(cls, numbers: Sequence[Any], label: Any) -> "Box":
        """Make a box from x, y, width and height as written. Anything else raises `ValueError`."""
        x, y, width, height = map(float, numbers)
        if not np.isfinite(x + y + width + height) or not spell(label).strip():
            raise ValueError(f"the box {preview([label, *numbers])} lacks a number or its class")
        return cls(x, y, width, height, label)

    @classmethod
    def between(cls, corners: Sequence[Any], label: Any) -> "Box":
        left, top, right, bottom = map(float, corners)
        return cls.of((left, top, right - left, bottom - top), label)

    def turned(self, degrees: float, about: float) -> "Box":
        """The upright box around this one, turned clockwise `about` a point of its diagonal."""
        if not degrees % 360:
            return self
        pivot = complex(self.x + about * self.width, self.y + about * self.height)
        corners = np.add.outer([self.x, self.x + self.width], 1j * np.array([0, self.height]))
        moved = pivot + (corners + 1j * self.y - pivot) * np.exp(1j * np.radians(degrees))
        ends = moved.real.min(), moved.imag.min(), moved.real.max(), moved.imag.max()
        return Box.between(ends, self.label)


class Drawing(NamedTuple):
    """One annotator's boxes on one image."""

    item: Any
    annotator: Any
    boxes: Sequence[Box]
    size: Sequence[Any] = (None, None)


def refuse_shape(name: str) -> NoReturn:
    raise InputError(
        f"it has a shape of the type {name!r}. annotrust reads boxes, and no polygons, masks, "
        "points or tracks. Export the boxes alone, or convert the shapes to boxes"
    )


def box_rows(drawings: Sequence[Sequence[Box]], about: pd.DataFrame, name: str) -> pd.DataFrame:
    """A row per box, or one for none, beside that drawing's row of `about`."""
    nothing = [Box(np.nan, np.nan, np.nan, np.nan, None)]
    owner = np.repeat(np.arange(len(drawings)), [len(boxes) or 1 for boxes in drawings])
    boxes = pd.DataFrame([b for own in drawings for b in own or nothing], columns=Box._fields)
    about = about if "turn" in about else about.assign(turn=turns_in(about, name))
    return about.iloc[owner].reset_index(drop=True).assign(**boxes)


def sizes_of(items: Iterable[Any], sizes: Iterable[Sequence[Any]]) -> pd.DataFrame:
    """`item` and its `SIZE`, where that is known."""
    table = pd.DataFrame(list(sizes), columns=SIZE, dtype=object).apply(
        pd.to_numeric, args=["coerce"]
    )
    return table.where(table > 0).dropna(axis=1, how="all").assign(item=list(items))


def as_answers(drawings: list[Drawing], format: str, name: str, **columns: Any) -> RawAnswers:
    """The answers of a format that is no table. `columns` have a cell for each drawing."""
    about = pd.DataFrame([own[:2] for own in drawings], columns=COLUMNS[:2]).assign(**columns)
    return RawAnswers(
        name=name,
        answers=box_rows([own.boxes for own in drawings], about, name),
        items=sizes_of(about["item"], (own.size for own in drawings)),
        source=Source(format=format),
    )


def to_boxes(raw: RawAnswers, options: ReadOptions, repeats: Repeats) -> Boxes:
    """An annotator's box counts once, however often they gave it."""
    refuse_versions(raw, SIZE, "size", "boxes")
    rows, remarks = upright(raw.answers)
    rows, warnings = counted_rows(Boxes, replace(raw, answers=rows), options, repeats)
    data = encode_marks(Boxes, rows, raw.name, options, float)
    data = replace(data, warnings=(*warnings, *remarks, *data.warnings)).distinct()
    for row in np.flatnonzero(np.bincount(data.reading)[data.reading] > MAX_BOXES)[:1]:
        raise InputError(
            f"{raw.name}: {data.annotators[data.annotator[row]]} drew over {MAX_BOXES:,} boxes on "
            f"item {data.items[data.item[row]]}, more than can be matched. Cut the image into "
            "tiles, or keep only a detector's surer boxes."
        )
    return data


def upright(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A box may have been dragged up or to the left. One without an area is a stray click."""
    x, y, width, height = (rows[name].to_numpy(float) for name in PLACE)
    place = x + width.clip(max=0), y + height.clip(max=0), abs(width), abs(height)
    place = tuple(column.round(7) + 0.0 for column in place)
    is_flat = place[2] * place[3] == 0
    rows = rows.assign(**dict(zip(PLACE, place, strict=True)), label=rows["label"].mask(is_flat))
    return rows, [
        f"Left out {plural(int(is_flat.sum()), 'box')} without a width or a height, such as one on "
        f"item {item}."
        for item in rows["item"][is_flat][:1]
    ]


def written_boxes(rows: pd.DataFrame) -> pd.DataFrame:
    rows = upright(rows)[0]
    return as_written(rows, (",".join(map(str, box)) for box in rows[[*PLACE]].to_numpy().tolist()))


def refuse_mixed_units(data: Boxes) -> None:
    marks, reach = data.marks, np.full(len(data), np.nan)
    np.fmax.at(reach, data.reading[data.is_mark], marks.corners.max(axis=1))
    small, large = (reach[data.reading] <= LARGEST_FRACTION), (reach[data.reading] > 10)
    if small.any() and large.any():
        one, other = (
            f"{data.annotators[data.annotator[row]]} on item {data.items[data.item[row]]}"
            for row in (small.argmax(), large.argmax())
        )
        raise InputError(
            f"The boxes of {one} are in fractions of the image, and those of "
            f"{other} in pixels. Give all in the same unit."
        )
