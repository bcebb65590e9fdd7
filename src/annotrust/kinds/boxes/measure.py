"""The maths of boxes, which match if they have the same class and an IoU of 0.5."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotrust.analysis.agreement import Agreeing
from annotrust.core.boxes import MATCHING, TOUCHING, Boxes, BoxFit, one_to_one
from annotrust.kinds.regions.agreement import agreeing_by
from annotrust.kinds.regions.measure import RegionMeasure, f1_of

ITEMS_AT_ONCE = 5_000


def agreeing(data: Boxes, level: str | None, order: Sequence[Any] | None) -> Agreeing:
    found, readings = np.zeros((2, data.n_items)), data.reading[data.is_mark]
    cuts = np.searchsorted(data.marks.item, np.arange(ITEMS_AT_ONCE, data.n_items, ITEMS_AT_ONCE))
    for rows in np.split(np.arange(len(readings)), cuts):
        marks, reading = data.marks.take(rows), readings[rows]
        one, other, iou = marks.overlaps(marks, TOUCHING)
        counts = (reading[one] < reading[other]) & (marks.label[one] == marks.label[other])
        one, other, iou = one[counts], other[counts], iou[counts]
        # A box is matched once with each other reader.
        left, right = [
            np.unique(a * np.int64(len(data)) + reading[b], return_inverse=True)[1]
            for a, b in ((one, other), (other, one))
        ]
        is_pair = one_to_one(left, right, iou, len(iou))[left] == right
        for total, least in zip(found, (MATCHING, TOUCHING), strict=True):
            total += 2 * np.bincount(marks.item[one], is_pair & (iou > least - 1e-9), data.n_items)
    return agreeing_by(data, level, order, *found)


class BoxMeasure(RegionMeasure[Boxes, BoxFit]):
    figure = f1_of(Boxes.NOUN, "n_boxes", "A box is right if it has an IoU of 0.5 with a true one.")
    agreeing = staticmethod(agreeing)
