"""Folders within folders: an annotator's sets of images, or the annotators of a round."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from annotrust.core.boxes import Rectangles
from annotrust.core.errors import InputError
from annotrust.io.read.boxes.drawings import Drawing

ALIKE = 0.25
"""How much of the way from chance to equality two folders' boxes are, if they are of one image."""


def without_rounds(drawings: list[Drawing]) -> list[Drawing]:
    """The outer folders were taken for annotators. Inner ones with the same images belie that."""
    namesakes = defaultdict(list)
    for own in drawings:
        if "/" in own.item and own.boxes:
            namesakes[own.item.partition("/")[2], own.annotator].append(own)
    pairs = [pair for name in sorted(namesakes) for pair in pairwise(namesakes[name])]
    if not pairs:
        return drawings
    ones, others = map(list, zip(*pairs, strict=True))
    half = len(pairs) // 2
    chance = _likeness(ones, others[half:] + others[:half])
    if _likeness(ones, others) <= chance + ALIKE * (1 - chance):
        return drawings
    rounds = {(own.annotator, own.item.partition("/")[2]) for own in drawings}
    if len(rounds) == len({image for _, image in rounds if image}):  # No image is in two of them.
        parts = (own.item.partition("/") for own in drawings)
        return [
            own._replace(annotator=who, item=image)
            for own, (who, _, image) in zip(drawings, parts, strict=True)
        ]
    one, other = (f"{own.annotator}/{own.item}" for own in pairs[0])
    raise InputError(
        f"{one} and {other} seem to be of one image, and it is unclear which folders are "
        "annotators and which are rounds. Aggregate one round, as a folder with a subfolder per "
        "annotator, and then add the next. If the images do differ, give them different names."
    )


def _likeness(ones: list[Drawing], others: list[Drawing]) -> float:
    """The mean IoU of a box with the nearest one in the other drawing of its pair."""
    left, right = (
        Rectangles.of([(k, *box[:4], 0) for k, own in enumerate(side) for box in own.boxes])
        for side in (ones, others)
    )
    row, _, iou = left.overlaps(right.take((right.width > 0) & (right.height > 0)), 0.01)
    best = np.zeros(len(left.item))
    np.maximum.at(best, row, iou)
    return float(best.mean())
