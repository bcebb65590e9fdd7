"""Boxes in plain tables: a row per box, or a cell that lists them as a ruling does."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.boxes import PLACE, SIZE, parse_boxes
from annotrust.core.errors import preview
from annotrust.io.read import columns
from annotrust.io.read.boxes.drawings import ONLY_CLASS, Box, box_rows, sizes_of
from annotrust.io.read.known import keys
from annotrust.io.read.marks import blanks
from annotrust.io.read.numbers import numeric_columns
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.reader import at_rows
from annotrust.io.read.tables.table import Table, spell
from annotrust.io.read.vocabulary import MARKERS

LABELS = ("boxes", "classname", "categoryname", "labelname")
_NO_CLASS = ("remark", "confidence", "duration", "score")


def place_columns(table: Table, options: ReadOptions) -> dict[str, Any]:
    """The columns of the place and the image's size. If none has a class, the first stands in."""
    if not (own := columns.box_columns(table.columns)):
        return {}
    for role, plain in zip(SIZE, ("width", "height"), strict=True):
        left = [name for name in table.columns if name not in own.values()]
        names = (role, f"img{plain}", plain)
        if found := [column for name in names for column in columns.matching(left, name)]:
            own[role] = found[0]
    chosen = [*options.annotators, *columns.listed(options.item)]
    others = [
        name
        for name in table.columns
        if name not in own.values()
        and not any(columns.matching([name], other) for other in chosen)
        and not columns.mentions(name, *_NO_CLASS)
        and (columns.mentions(name, "label") or not columns.is_id(name))
    ]
    return own if options.label or table.filled(others) else own | {"label": own["y"]}


def with_boxes(
    raw: RawAnswers, table: Table, own: Mapping[str, Any], options: ReadOptions
) -> RawAnswers:
    rows = raw.answers.dropna(subset=["item", "annotator"])
    if "y" not in own:
        return replace(raw, answers=_listed(table, rows, own["label"]))
    at = rows["row"].to_numpy(int)
    numbers = {role: column[at] for role, column in _numbers(table, own).items()}
    place = _place(numbers)
    is_placed = ~np.isnan(place).any(axis=0)
    label = rows["label"] if own["label"] != own["y"] else pd.Series(ONLY_CLASS, rows.index)
    is_blank = np.isin(keys(label), blanks(options)) | (own["label"] == own["y"])
    is_nothing = is_blank & ~(np.nan_to_num(place[2:]) != 0).any(axis=0)
    for k in np.flatnonzero(~is_nothing & ~(is_placed & (keys(label) != "")))[:1]:
        names = list(dict.fromkeys(own[role] for role in own if role in (*numbers, "label")))
        raise table.error(
            f"{preview(names, 7)} are {preview(table.frame[names].iloc[at[k]], 7)}. A box needs "
            "four numbers and a class. For an image with nothing to draw, leave all of them empty.",
            table.frame.index[at[k]],
        )
    rows = rows.assign(**dict(zip(PLACE, place, strict=True)), label=label.mask(is_nothing))
    rows.loc[is_nothing, list(PLACE)] = np.nan
    if {*SIZE} <= numbers.keys():
        sizes = pd.DataFrame({"item": rows["item"], **{role: numbers[role] for role in SIZE}})
        sizes = sizes.drop_duplicates()
        raw = replace(
            raw, items=pd.concat([raw.items, sizes_of(sizes["item"], sizes.values[:, 1:])])
        )
    turn = pd.Categorical.from_codes(np.zeros(len(rows), np.int8), [table.name])
    return replace(raw, answers=rows.assign(turn=turn, lists_blanks=is_nothing.any()))


def _numbers(table: Table, own: Mapping[str, Any]) -> dict[str, Any]:
    roles = {
        role: own[role] for role in (*PLACE, "right", "bottom", "middle", *SIZE) if role in own
    }
    found = numeric_columns(table, roles.values())
    for name in (name for name in roles.values() if name not in found):
        cells = table.trimmed(name)
        is_word = pd.to_numeric(cells, errors="coerce").isna() & ~np.isin(
            keys(cells), ["", *MARKERS]
        )
        for row, cell in cells[is_word][:1].items():
            raise table.error(f"{name!r} is {preview([cell])}, and not a number. Mend it.", row)
    return {
        role: found.get(name, np.full(len(table.frame), np.nan)) for role, name in roles.items()
    }


def _place(numbers: Mapping[str, Any]) -> Any:
    y = numbers["y"]
    if "right" in numbers:
        return np.array([numbers["x"], y, numbers["right"] - numbers["x"], numbers["bottom"] - y])
    width, height = numbers["width"], numbers["height"]
    if "middle" in numbers:
        return np.array([numbers["middle"] - width / 2, y - height / 2, width, height])
    return np.array([numbers["x"], y, width, height])


def _listed(table: Table, answers: pd.DataFrame, column: Any) -> pd.DataFrame:
    drawings = []
    for row, cell in zip(
        at_rows(table.frame.index.to_series(), answers), answers["label"], strict=True
    ):
        if (boxes := None if isinstance(cell, tuple | dict) else parse_boxes(spell(cell))) is None:
            raise table.error(
                f"{column!r} is {preview([cell])}, not a list of boxes such as cat 20,10,40,30. "
                "Or give each box a row, with the columns x, y, width, height and label.",
                row,
            )
        drawings.append([Box.of(place, label) for label, place in boxes])
    return box_rows(drawings, answers.drop(columns="label"), table.name)
