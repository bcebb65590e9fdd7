"""Ruling on the review page by selecting words and giving them a class."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from annotrust.core.arrays import Ints
from annotrust.core.spans import overlaps, parse_spans
from annotrust.core.tokens import place_tokens
from annotrust.kinds.regions.editor import RegionEditor
from annotrust.kinds.regions.page import N_COLOURS
from annotrust.kinds.spans.measure import SpanMeasure
from annotrust.kinds.spans.passages import marked_passages
from annotrust.report.review.content import Content
from annotrust.report.templating import template
from annotrust.report.wording import printable


class SpanEditor(RegionEditor[SpanMeasure]):
    script = "marking.js"
    styles = ("colours.css", "spans.css", "marking.css")
    hint = (
        "Select words, then choose their class. ↓ starts a selection, the arrows move it, and "
        "Shift extends it. A click, or the comma and full stop, select a span."
    )

    def settings(self, units: Ints) -> dict[str, Any]:
        """Offsets count in the texts as they are, which HTML and a sheet's cells do not keep."""
        data = self.measure.data
        texts, reading = data.texts[units], data.reading[data.is_mark]
        tokens = place_tokens(texts, *np.zeros((2, 0), int))
        words = np.split(np.column_stack([tokens.start, tokens.end]), tokens.first[1:-1])
        group = reading * data.n_classes + data.marks.label
        return {
            "texts": [printable(text) for text in texts],
            "words": [(own - base).tolist() for own, base in zip(words, tokens.base, strict=False)],
            "mayNest": bool(np.not_equal(*overlaps(group, data.marks, group, data.marks)).any()),
            "colours": N_COLOURS,
        }

    def content(self, cells: Mapping[str, str]) -> Content:
        """The script draws the text."""
        content = super().content({name: cell for name, cell in cells.items() if name != "text"})
        return content._replace(has_canvas=True)

    def are_answers(self, cells: Iterable[str]) -> bool:
        lists = [parse_spans(cell) for cell in cells]
        labels = (span["label"] for spans in lists for span in spans or ())
        return None not in lists and super().are_answers(labels)

    def opinions(self, units: Ints) -> Iterator[Markup]:
        """Where there is no text, or no span in it, a tally says all."""
        data, macros = self.measure.data, template("passages.html").module
        for item, tally in zip(units, super().opinions(units), strict=True):
            passages = (
                list(marked_passages(data, self.measure.fit, item)) if data.texts[item] else []
            )
            yield macros.places(passages) if passages else tally  # type: ignore[attr-defined]
