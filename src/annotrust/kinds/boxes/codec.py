"""Reading boxes."""

from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array
from annotrust.core.boxes import Boxes, Rectangles, are_fractions, parse_boxes
from annotrust.core.errors import InputError
from annotrust.io.read import known
from annotrust.io.read.boxes.drawings import refuse_mixed_units, to_boxes, written_boxes
from annotrust.io.read.boxes.exports import declares_boxes
from annotrust.io.read.boxes.sources import BoxReader
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import pool
from annotrust.io.read.tables.table import Table
from annotrust.kinds.regions.codec import RegionCodec, as_sheet


class BoxCodec(RegionCodec[Boxes]):
    data_type = Boxes
    example = "cat 20,10,40,30 (x, y, width and height)"
    reader = BoxReader()

    recognises = staticmethod(declares_boxes)
    encode = staticmethod(to_boxes)
    listed = staticmethod(parse_boxes)

    def finished(self, data: Boxes) -> Boxes:
        refuse_mixed_units(data)
        return super().finished(data)

    def parse(
        self, data: Boxes, rows: pd.DataFrame, options: ReadOptions, *, is_gold: bool
    ) -> tuple[Boxes, Array]:
        data, written = super().parse(data, rows, options, is_gold=is_gold)
        boxes = data.parse(written, range(len(written)))
        if len(boxes.item) and data.is_mark.any() and are_fractions(boxes) != data.in_fractions:
            unit = "fractions of the image" if data.in_fractions else "pixels"
            problem = f"{{label}} is not in {unit}, as the annotators' boxes are. Convert it."
            raise known.error_in(rows[boxes.item[boxes.corners.max(1).argmax()] :], True, problem)
        return data, written

    def marks_at(self, data: Boxes, item: int, places: list[tuple[int, Any]]) -> Rectangles:
        boxes = Rectangles.of([(item, *place, label) for label, place in places])
        if np.any(np.array(boxes[3:5]) <= 0):
            raise InputError("{label} has a box without a width or a height. Mend or remove it.")
        return boxes

    def as_lists(self, data: Boxes, source: Any, options: ReadOptions) -> Table:
        raw = pool(BoxReader(is_gold=True).read(source, options))
        return as_sheet(written_boxes(raw.answers), raw.name, raw.warnings)
