"""Reading a number, or a step of a scale, per item."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Bools, Floats
from annotrust.core.errors import InputError, preview
from annotrust.core.ratings import Ratings, is_in_words, step_values
from annotrust.io.read.codec import Codec
from annotrust.io.read.known import error_in
from annotrust.io.read.labels import locate_classes
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.ratings import (
    expected_rating,
    numbers_in,
    on_one_scale,
    steps_of,
    to_ratings,
)
from annotrust.io.read.scales import looks_like_scale, steps_in_words
from annotrust.io.read.steps import RatingReader

FAR = 4
"""A known score is taken for a slip if it is this many ranges beyond the central ones."""


class RatingCodec(Codec[Ratings]):
    data_type = Ratings
    reader = RatingReader()
    options = ("order",)

    encode = staticmethod(to_ratings)

    def suits(self, labels: Any, order: Sequence[Any] | None) -> dict[str, Any] | None:
        if order is not None and (locate_classes(labels.classes, pd.Index(order)) >= 0).all():
            return {"order": order}
        return {"order": steps_in_words(labels) or None} if looks_like_scale(labels) else None

    def finished(self, data: Ratings) -> Ratings:
        """Known scores in another unit put all scores in it, where the steps mean nothing."""
        is_other = data.is_other_unit(data.known[data.is_known])
        return replace(data, classes=data.classes[:0]) if is_other else data

    def resumed(self, data: Ratings, options: ReadOptions) -> Ratings:
        data = data if options.order or data.in_words else on_one_scale(data)
        steps = steps_of(data.value, options.order)
        if not (data.in_words and is_in_words(steps)):
            return replace(data, classes=steps)
        place = locate_classes(data.classes, steps)
        if len(lacking := data.classes[place < 0]):
            raise InputError(
                f"The steps {preview(lacking)} are not among {preview(steps, 12)}. List all that "
                "the project and the new answers have as order (--order)."
            )
        value, gold = (
            np.interp(old, data.steps, step_values(steps)[place]) for old in (data.value, data.gold)
        )
        return replace(data, classes=steps, value=value, gold=gold)

    def options_for(self, classes: pd.Index) -> dict[str, Any]:
        return {"order": list(classes)} if is_in_words(classes) else {}

    def adopt(self, data: Ratings, classes: pd.Index) -> Ratings:
        if data.in_words and not data.classes.equals(classes):
            raise InputError(
                f"The steps {preview(data.classes, 12)} are not the model's. Leave the order out."
            )
        is_on_steps = np.isin(data.value, step_values(classes)).all()
        return replace(data, classes=classes if is_on_steps else classes[:0])

    def parse(
        self, data: Ratings, rows: pd.DataFrame, options: ReadOptions, *, is_gold: bool
    ) -> tuple[Ratings, Floats]:
        """A known score may lie between the steps, as the mean of several experts does."""
        labels, no_steps = rows["label"], data.classes[:0]
        score, is_wrong = numbers_in(labels, data.classes, options)
        if data.in_words:
            score[is_wrong], is_wrong[is_wrong] = numbers_in(labels[is_wrong], no_steps, options)
        if is_wrong.any():
            expected = expected_rating(data.classes if data.in_words else no_steps)
            problem = f"the score {{label}} is {expected}. Write it as the ratings are written."
            raise error_in(rows, is_wrong, problem)

        gold = data.gold[data.has_gold]
        drawn = np.append(gold, score[is_gold | rows["is_sample"]])
        is_other = not data.in_words and data.is_other_unit(drawn)
        if not is_other and (is_off := data.is_off_scale(score)).any():
            raise error_in(
                rows,
                is_off,
                f"the score {{label}} is off the scale, which runs from {data.scale.min():g} to "
                f"{data.scale.max():g}. Mend it, or if the scale is longer, list its steps as "
                "order (--order of aggregate or add).",
            )
        if is_other or not data.n_classes:
            rated, given = data.means[rows["unit"]], data.value[:0] if is_other else data.value
            is_far = _is_far(score, rated, gold, given) | _is_far(-score, -rated, -gold, -given)
            # What a ledger has taken in is not refused for the company that it later has.
            if (is_far := is_far & (rows["entered"] == "")).any():
                problem = "the score {label} is far from all the other known ones. Mend it."
                raise error_in(rows, is_far, problem)
        return data, score


def _is_far(score: Floats, rated: Floats, gold: Floats, given: Floats) -> Bools:
    """Far above the other known scores, and above any ratings that were `given` in their unit.

    A score is not, if its item's mean rating stands out like that too.
    """

    def fence(values: Floats, tail: float = 0.1) -> float:
        low, high = np.nanquantile(values, [tail, 1 - tail], method="nearest")
        return float(high + FAR * (high - low)) if high > low else np.inf

    if np.isnan(score + rated).all():
        return np.zeros(len(score), dtype=bool)
    limit = max(fence(np.append(score, gold)), fence(given, 0.01) if len(given) else -np.inf)
    return np.asarray((score > limit) & ~(rated > fence(rated)))
