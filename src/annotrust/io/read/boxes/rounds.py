"""Folders within folders: an annotator's sets of images, or the annotators of a round."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from annotrust.core.boxes import MATCHING, Rectangles
from annotrust.core.errors import InputError, preview
from annotrust.io.read.boxes.drawings import Drawing

ALIKE = 0.25
"""How much of the way from chance to equality two folders' boxes are, if they are of one image."""
MEND = "aggregate one round, as a folder with a subfolder per annotator, and then add the next"


def without_rounds(drawings: list[Drawing]) -> tuple[list[Drawing], list[str]]:
    """The outer folders were taken for annotators. Inner ones with the same images belie that."""
    namesakes = defaultdict(list)
    for own in drawings:
        if "/" in own.item and own.boxes:
            namesakes[own.item.partition("/")[2], own.annotator].append(own)
    pairs = [pair for name in sorted(namesakes) for pair in pairwise(namesakes[name])]
    if not pairs:
        return drawings, []
    ones, others = map(list, zip(*pairs, strict=True))
    half = len(pairs) // 2
    found, chance = _likeness(ones, others), _likeness(ones, others[half:] + others[:half])
    is_alike = found > chance + ALIKE * (1 - chance)
    rounds = {(own.annotator, own.item.partition("/")[2]) for own in drawings}
    share_no_image = len(rounds) == len({image for _, image in rounds if image})
    one, other = (f"{own.annotator}/{own.item}" for own in pairs[0])
    remark = f", and {one} and {other} for different images"
    # Where every object fills its image, any two drawings match, and likeness shows nothing.
    if share_no_image and len({name for name, _ in rounds}) > 1 and (is_alike or found > MATCHING):
        parts = (own.item.partition("/") for own in drawings)
        drawings = [
            own._replace(annotator=who, item=image)
            for own, (who, _, image) in zip(drawings, parts, strict=True)
        ]
        remark = ""
    elif is_alike:
        raise InputError(
            f"{one} and {other} seem to be of one image, and it is unclear which folders are "
            f"annotators and which are rounds. To settle it, {MEND}. If the images do differ, give "
            "them different names."
        )
    names = preview(sorted({own.annotator for own in drawings}), 4)
    return drawings, [f"Took {names} for the annotators{remark}. If that is wrong, {MEND}."]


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
