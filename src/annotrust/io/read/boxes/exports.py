"""Boxes in Label Studio's exports and COCO's files."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from annotrust.core.boxes import PLACE, SIZE
from annotrust.core.errors import InputError
from annotrust.io.read.boxes.drawings import (
    ONLY_CLASS,
    Box,
    box_rows,
    refuse_shape,
    sizes_of,
    written_boxes,
)
from annotrust.io.read.formats.export import blaming, only_questions, parse_export, read_export
from annotrust.io.read.formats.label_studio import ORIGINAL_SIZE, VALUE_KEYS
from annotrust.io.read.formats.tool import Answer, Tool
from annotrust.io.read.formats.values import parsed, ticked
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.silence import doubts_about
from annotrust.io.read.tables.table import Record, Table

SHAPES = {"points": "polygon", "rle": "mask", "radiusX": "ellipse", "sequence": "track"}
"""The other shapes, each by a key that only such a region has in Label Studio."""


class Drawn(NamedTuple):
    answer: Answer
    boxes: list[Box]
    size: list[Any]


def declares_boxes(tool: Tool, tables: list[Table], options: ReadOptions) -> bool:
    """Whether the export has regions of images, and no question was chosen that has none."""
    try:
        shapes = _shapes(parse_export(tool, tables, None)[1])
    except InputError:
        return False
    return bool(shapes) if options.question is None else options.question in shapes


def read_box_export(tool: Tool, tables: list[Table], options: ReadOptions) -> list[RawAnswers]:
    def revise(answers: list[Answer], wanted: str | None) -> list[Answer]:
        shapes = _shapes(answers := tool.revise(answers, wanted))
        for shape in shapes.values() if wanted is None else [shapes.get(wanted, "box")]:
            if not shape.endswith("box"):
                refuse_shape(shape)
        # A project may draw with one tag and give the class with another, which repeats the place.
        labelled = [question for question, shape in shapes.items() if shape == "box"]
        return only_questions(answers, labelled or shapes) if shapes and not wanted else answers

    def drawn(answers: list[Answer], question: str, _: str | None) -> list[Drawn | None]:
        return [_drawn(tool, answer, question) for answer in answers]

    parts = read_export(replace(tool, revise=revise), tables, options, drawn)
    answers = (own.answer for part in parts for own in part.answers["label"])
    may_doubt = doubts_about((answer.row.table.owner, answer.item) for answer in answers)
    return [_completed(part, may_doubt) for part in parts]


def _completed(part: RawAnswers, may_doubt: bool) -> RawAnswers:
    about, given = part.answers.drop(columns="label"), list(part.answers["label"])
    about["is_gold"] = [bool(own.answer.gold) for own in given]
    about["in_doubt"] = [may_doubt and own.answer.in_doubt for own in given]
    rows = box_rows([own.boxes for own in given], about, part.name)
    assert part.items is not None
    items = [
        part.items.drop(columns=[*SIZE], errors="ignore"),
        sizes_of(about["item"], (own.size for own in given)),
    ]
    if (is_gold := rows.pop("is_gold")).any():
        items.append(written_boxes(rows[is_gold]))
    return replace(part, answers=rows, items=pd.concat(items))


def _regions(answer: Answer, question: str) -> Iterator[Record]:
    value = parsed(answer.values.get(question), answer.row.table.limits)
    return (region for region in ticked(value) if isinstance(region, dict))


def _shapes(answers: list[Answer]) -> dict[str, str]:
    """The shape of each question that has regions of an image."""
    found: dict[str, str] = {}
    for answer in answers:
        for question in answer.values.keys() - found.keys():
            for region in _regions(answer, question):
                if shape := _shape(region):
                    found[question] = shape
    return found


def _shape(region: Record) -> str | None:
    if "image_id" in region:
        return "box"
    if not region.keys().isdisjoint([*VALUE_KEYS.values(), "text"]):  # It is about a region.
        return None
    for key in SHAPES.keys() & region.keys():
        return SHAPES[key]
    if {*PLACE} <= region.keys():
        return "box" if any(key.endswith("labels") for key in region) else "bare box"
    return "point" if {"x", "y"} <= region.keys() else None


def _drawn(tool: Tool, answer: Answer, question: str) -> Drawn | None:
    """Whoever handed in an image without a box found nothing in it."""
    if answer.skip or not answer.annotator:
        return None
    with blaming(tool, answer.row.table, answer.row.number):
        regions = list(_regions(answer, question))
        if not regions and ticked(parsed(answer.values.get(question), answer.row.table.limits)):
            raise InputError(f"the answers to {question!r} are no boxes. Choose another question.")
        if tool.name == "coco":
            return Drawn(answer, list(map(_of_coco, regions)), [*map(answer.fields.get, SIZE)])
        size = [regions[0][key] if regions else None for key in ORIGINAL_SIZE]
        return Drawn(answer, [box for region in regions for box in _of_percents(region)], size)


def _of_coco(box: Record) -> Box:
    if not box.get("bbox") and (outline := box.get("segmentation")):
        refuse_shape("polygon" if isinstance(outline, list) else "mask")
    return Box.of(box["bbox"], box["label"])


def _of_percents(region: Record) -> Iterator[Box]:
    """Label Studio turns a box about its top left corner."""
    if not (shape := _shape(region) or "other").endswith("box"):
        refuse_shape(shape)
    whole = [float(region[key]) / 100 for key in ORIGINAL_SIZE * 2]
    place = [float(region[key]) * scale for key, scale in zip(PLACE, whole, strict=True)]
    labels = next((region[key] for key in region if key.endswith("labels")), None)
    for label in labels or [ONLY_CLASS]:
        yield Box.of(place, label).turned(float(region.get("rotation") or 0), about=0)
