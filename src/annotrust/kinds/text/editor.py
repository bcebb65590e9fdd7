"""Ruling on the review page by typing, or by mending an annotator's answer."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from annotrust.core.arrays import Array, Ints
from annotrust.core.texts import distances, keys_of
from annotrust.core.words import NO_WORDS
from annotrust.kinds.text.differences import differences
from annotrust.kinds.text.measure import TextMeasure
from annotrust.report.review.editor import Editor
from annotrust.report.templating import template


class TextEditor(Editor[TextMeasure]):
    script = "typing.js"
    styles = ("differences.css",)
    none = NO_WORDS
    entry = "text"
    placeholder = "Type the right text, then press Enter"
    hint = "Shift+Enter starts a new line. Click an annotator's answer to start from that."

    def values(self, answers: Array) -> list[str]:
        return ["" if text == NO_WORDS else text for text in answers]

    def gives_away(self, cells: Sequence[str], units: Ints) -> bool:
        """Whether a column has most of the final words, as a machine's transcript does."""
        is_given = np.array(cells, object) != ""
        own = keys_of(np.array(cells, object)[is_given])
        return bool(np.median(distances(own, self.measure.final_words[units[is_given]])) < 0.5)

    def opinions(self, units: Ints) -> Iterator[Markup]:
        macros: Any = template("differences.html").module
        return (macros.versions(own, "Suggestion") for own in differences(self.measure, units))
