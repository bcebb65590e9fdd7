"""What a page draws of an image: the picture, the candidates on it, and who drew each."""

from typing import NamedTuple

import numpy as np

from annotrust.core.boxes import TOUCHING, Boxes, BoxFit, Rectangles, one_to_one
from annotrust.core.ids import as_text
from annotrust.report.pictures import embedded

FRACTIONS = (1000, 750)
"""How an image of unknown size is drawn, where boxes are in fractions of it."""


class Stage(NamedTuple):
    picture: str | None
    width: float
    height: float
    is_guessed: bool
    """Whether nothing tells the image's size."""
    scale: tuple[float, float]
    """The factors from the unit of the boxes to that of the size."""


class Candidate(NamedTuple):
    box: Rectangles
    """One box, whose fields are single numbers."""
    probability: float
    is_final: bool
    by: list[str]
    not_by: list[str]
    drawn: Rectangles
    """The annotators' own boxes of it."""


def stage_of(data: Boxes, item: int, side: int) -> Stage:
    picture = embedded(data.picture(item), side)
    size = data.stated_size(item) or (picture and picture.size)
    width, height = size or (FRACTIONS if data.in_fractions else data.reach)
    scale = (width, height) if data.in_fractions else (1, 1)
    return Stage(picture and picture.address, width, height, not size, scale)


def candidates_of(data: Boxes, fit: BoxFit, item: int) -> list[Candidate]:
    """An item's candidates, from left to right."""
    own = np.arange(*np.searchsorted(fit.candidates.item, [item, item + 1]))
    own = own[np.argsort(fit.candidates.x[own], kind="stable")]
    rows = np.arange(*data.offsets[item : item + 2])
    readers, rows = np.unique(data.annotator[rows]), rows[data.is_mark[rows]]
    marks = data.marks.take(slice(*np.searchsorted(data.marks.item, [item, item + 1])))
    mark, other, iou = marks.overlaps(fit.candidates.take(own), TOUCHING)
    who = np.searchsorted(readers, data.annotator[rows])
    partner = one_to_one(mark, other * len(readers) + who[mark], iou, len(rows)) // max(
        len(readers), 1
    )
    names = np.array(as_text(data.annotators[readers]), object)
    return [
        Candidate(
            box=Rectangles(*(column[k].item() for column in fit.candidates)),
            probability=fit.probability[k],
            is_final=fit.chosen[k],
            by=list(names[who[partner == n]]),
            not_by=list(np.delete(names, who[partner == n])),
            drawn=marks.take(partner == n),
        )
        for n, k in enumerate(own)
    ]
