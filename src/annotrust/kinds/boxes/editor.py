"""Ruling on the review page by accepting, removing, moving and adding boxes."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from markupsafe import Markup

from annotrust.core.arrays import Ints
from annotrust.core.boxes import SIZE, parse_boxes
from annotrust.core.images import is_web
from annotrust.kinds.boxes.measure import BoxMeasure
from annotrust.kinds.boxes.scenes import candidates_of, stage_of
from annotrust.kinds.regions.editor import RegionEditor
from annotrust.kinds.regions.page import N_COLOURS
from annotrust.report.pictures import side_among
from annotrust.report.review.content import Content
from annotrust.report.templating import template


class BoxEditor(RegionEditor[BoxMeasure]):
    script = "drawing.js"
    styles = ("colours.css", "boxes.css", "drawing.css")
    hint = (
        "Drag to draw a box. A click, or the comma and full stop, select one: then drag it or its "
        "corners, or use the arrows, with Shift to resize. Choosing a class takes a dashed box."
    )

    def settings(self, units: Ints) -> dict[str, Any]:
        data, fit, rows = self.measure.data, self.measure.fit, []
        for item in units:
            stage = stage_of(data, item, side_among(len(units)))
            name = data.picture(item)
            offered = [own.box[1:] for own in candidates_of(data, fit, item)]
            picture = stage.picture or (name if is_web(name) else None)
            rows.append(stage._asdict() | {"picture": picture, "offered": offered})
        return {"rows": rows, "inFractions": data.in_fractions, "colours": N_COLOURS}

    def content(self, cells: Mapping[str, str]) -> Content:
        """The script draws the picture."""
        content = super().content({name: cell for name, cell in cells.items() if name not in SIZE})
        others = [field for field in content.media if field.kind != "image"]
        return content._replace(has_canvas=True, media=others)

    def are_answers(self, cells: Iterable[str]) -> bool:
        return all(parse_boxes(cell) is not None for cell in cells)

    def opinions(self, units: Ints) -> Iterator[Markup]:
        macros: Any = template("candidates.html").module
        for item in units:
            own = candidates_of(self.measure.data, self.measure.fit, item)
            yield macros.listed(own, self.classes, self.measure.data.per_unit[item])
