"""What the report says about boxes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from annotrust.kinds.boxes.result import BoxResult
from annotrust.kinds.boxes.scenes import candidates_of, stage_of
from annotrust.kinds.regions import page as regions
from annotrust.report.pictures import SMALLEST
from annotrust.report.shell import Page, Section, section
from annotrust.report.votes import some_of

N_SHOWN = 12
MOST_BOXES = 100
"""The most boxes that are drawn on one picture, besides the disputed one."""


def page(result: BoxResult) -> Page:
    boxes = result.mark_table()
    return Page(
        lede=regions.lede(result),
        findings=regions.findings(result, boxes),
        preview=regions.preview(
            result, boxes, "{0.x:g}, {0.y:g}, {0.width:g}, {0.height:g}".format
        ),
        sections=_sections(result, boxes),
        styles=("colours.css", "boxes.css"),
    )


def _sections(result: BoxResult, boxes: pd.DataFrame) -> Iterator[Section]:
    yield from regions.sections(
        result, boxes, "Tightness is the mean IoU of their boxes with the final ones."
    )
    context = {"classes": result.data.class_names, "colours": regions.N_COLOURS, "some_of": some_of}
    disputes = list(_disputes(result))
    yield section("disputes", "Disputed boxes", "sections/boxes.html", disputes=disputes, **context)


def _disputes(result: BoxResult) -> Iterator[dict[str, Any]]:
    """The box that is nearest to an even chance, on each of the images that have the nearest."""
    data, fit = result.data, result.fit
    order = np.argsort(np.abs(fit.probability - 0.5), kind="stable")
    order = order[np.abs(fit.probability[order] - 0.5) < 0.4]
    for item in pd.unique(fit.candidates.item[order])[:N_SHOWN]:
        own = sorted(candidates_of(data, fit, item), key=lambda c: abs(c.probability - 0.5))
        yield {
            "item": data.items[item],
            "stage": stage_of(data, item, SMALLEST),
            "disputed": own[0],
            "others": [other.box for other in own[1:] if other.is_final][:MOST_BOXES],
        }
