"""COCO's files for object detection: one per annotator, or one that names each box's."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from annotrust.core.errors import InputError, plural
from annotrust.io.read.formats.tool import UNNAMED, Answer, Row, Tool, is_true
from annotrust.io.read.tables.table import Record, Table, spell

WHO = ("rater", "rater_id", "annotator", "annotator_id")


def _answers(row: Row) -> Iterator[Answer]:
    """A value is a list of COCO's annotations, each with its class's name as `label`."""
    table, _, file = row
    classes = {spell(category["id"]): category["name"] for category in file["categories"]}
    drawn: dict[str, dict[Any, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for box in file["annotations"]:
        label = classes[spell(box["category_id"])]
        own = [] if is_true(box.get("iscrowd")) else [{**box, "label": label}]
        drawn[spell(box["image_id"])][_who(box)] += own
    is_named = any(who is not None for by_whom in drawn.values() for who in by_whom)
    for image in file["images"]:
        by_whom: dict[Any, list[Record]]
        by_whom, owner = drawn.pop(spell(image["id"]), {}), _who(image)
        if owner is not None or not is_named:
            by_whom = {table.owner if owner is None else owner: by_whom.pop(None, [])} | by_whom
        elif None in by_whom:
            raise InputError(f"a box on {image['file_name']} names no rater, unlike the others.")
        for who in image.get("rater_list", ()):
            by_whom.setdefault(spell(who), [])
        size = {"image_width": image.get("width"), "image_height": image.get("height")}
        yield Answer(row=row, item=image["file_name"], fields=size)
        for who, boxes in by_whom.items():
            is_listed = owner is not None or "rater_list" in image
            answer = Answer(row=row, item=image["file_name"], annotator=who, fields=size)
            yield replace(answer, values={UNNAMED: boxes}, in_doubt=not (boxes or is_listed))
    for image in drawn:
        raise InputError(f"a box is on the image {image}, which it does not list under images.")


def _who(record: Record) -> str | None:
    return next((spell(record[key]) for key in WHO if record.get(key) is not None), None)


def _advice(table: Table) -> list[str]:
    boxes = [box for _, file in table.records() for box in file["annotations"]]
    n_crowds = sum(is_true(box.get("iscrowd")) for box in boxes)
    n_outlined = sum(bool(box.get("segmentation")) for box in boxes)
    counts = {
        f"Left out {plural(n_crowds, 'crowd')} (iscrowd) in {table.name}.": n_crowds,
        f"{table.name} has polygons or masks. Only the boxes around them were read.": n_outlined,
    }
    return [warning for warning, count in counts.items() if count]


COCO = Tool(
    name="coco",
    recognises=lambda table: table.has("images", "annotations", "categories"),
    answers=_answers,
    has_lasting_ids=True,
    advice=_advice,
)
