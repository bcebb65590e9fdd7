"""Ruling on the review page by a step's key, or by typing a number."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Ints
from annotrust.io.read.tables.table import spell
from annotrust.kinds.rating.measure import RatingMeasure
from annotrust.report.review.editor import Editor
from annotrust.report.votes import Votes
from annotrust.report.wording import clip


def editor(measure: RatingMeasure) -> Editor[RatingMeasure]:
    """Steps in words or of one digit have a key each. Any other number is typed."""
    steps = StepEditor(measure)
    has_own_keys = steps.classes and steps.keys == steps.classes
    return steps if measure.data.in_words or has_own_keys else NumberEditor(measure)


class StepEditor(Editor[RatingMeasure]):
    def are_answers(self, cells: Iterable[str]) -> bool:
        if self.measure.data.in_words:
            return super().are_answers(cells)
        scores = pd.to_numeric(pd.Series(list(cells)), errors="coerce")
        return bool(scores.between(*self.measure.data.limits).all())

    def votes(self, units: Ints) -> Iterator[list[Votes]]:
        """Each unit's votes, from the lowest to the highest."""
        words = [clip(step) for step in self.classes]
        place = words.index if self.measure.data.in_words else float
        return (sorted(votes, key=lambda own: place(own.label)) for votes in super().votes(units))


class NumberEditor(StepEditor):
    script = "number.js"
    entry = "number"

    @property
    def placeholder(self) -> str:
        low, high = map(spell, self._usual_range)
        return f"Type a number ({low} to {high}), then Enter"

    def settings(self, units: Ints) -> dict[str, Any]:
        """Known scores in another unit than the ratings have no limits."""
        limits = (-np.inf, np.inf) if self.measure.needs_gold else self.measure.data.limits
        return {
            "limits": [end if np.isfinite(end) else None for end in limits],
            "usual": self._usual_range,
        }

    @property
    def _usual_range(self) -> tuple[float, float]:
        """Rounded outward."""
        measure, scale = self.measure, 10.0**self.measure.decimals
        usual = measure.fit.score if measure.needs_gold else measure.data.scale
        return float(np.floor(usual.min() * scale) / scale), float(
            np.ceil(usual.max() * scale) / scale
        )
