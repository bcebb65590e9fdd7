"""`Ratings`: who gave which number to which item, and what a method concludes from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.fit import BaseFit
from annotrust.core.responses import Responses

FEW = 5
"""Fewer known scores than this cannot show that they are on another scale than the ratings."""
OFF_SCALE = 0.2


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ratings(Responses):
    """A number per answer. If the scale has steps, `classes` holds them from lowest to highest.

    Steps that are numbers stand for themselves, and steps in words for 1, 2, 3 and so on.
    """

    answer = "rating"
    PER_ANSWER = ("value",)
    UNKNOWN = np.nan

    value: Floats

    @property
    def in_words(self) -> bool:
        return is_in_words(self.classes)

    @property
    def steps(self) -> Floats:
        """The number that each of `classes` stands for."""
        return step_values(self.classes)

    @cached_property
    def means(self) -> Floats:
        """The mean rating of each item, or NaN."""
        n_voices = np.where(self.per_item, self.sum_by_item(self.voice), np.nan)
        return self.sum_by_item(self.voice * self.value) / n_voices

    def labels(self, rows: Ints | slice) -> Any:
        values = self.value[rows]
        return self.classes.take(np.searchsorted(self.steps, values)) if self.n_classes else values

    def distances(self, rows: Ints, one: Ints, other: Ints) -> Floats:
        return np.asarray((self.value[rows[one]] - self.value[rows[other]]) ** 2)

    def spell(self, values: Floats) -> Sequence[Any]:
        named = dict(zip(self.steps, self.classes, strict=True))
        return [named.get(value, value) for value in values]

    @property
    def scale(self) -> Floats:
        """The steps, or without any the ratings."""
        return self.steps if self.n_classes else self.value

    @cached_property
    def limits(self) -> tuple[float, float]:
        """Half a step beyond the ends of the scale, or without steps half the ratings' range."""
        scale = self.scale
        if not len(scale) or not np.ptp(scale):
            return -np.inf, np.inf
        margin = np.ptp(scale) / max(self.n_classes - 1, 1) / 2
        return float(scale.min() - margin), float(scale.max() + margin)

    def is_off_scale(self, scores: Floats) -> Bools:
        return np.asarray((scores < self.limits[0]) | (scores > self.limits[1]))

    def is_other_unit(self, scores: Floats) -> bool:
        """Whether so many of these scores are off the scale that they cannot all be slips."""
        return len(scores) >= FEW and self.is_off_scale(scores).sum() > OFF_SCALE * len(scores)


@dataclass(frozen=True, eq=False, kw_only=True)
class RatingFit(BaseFit):
    """A score per item. Its parameters have each annotator's `scale`, `bias` and `noise`."""

    score: Floats
    deviation: Floats
    """The standard deviation of the true score around `score`. It is 0 where that is known."""
    low: Floats
    high: Floats
    others: Floats
    """Per rating: the item's score by all but that rating, in the annotators' own units."""
    others_variance: Floats
    step: Ints | None = None
    """Per item, the step that a stored result gave as its label, if not simply the nearest."""

    def made_final(self, data: Ratings) -> Self:
        score, low, high = np.where(data.is_known, data.known, [self.score, self.low, self.high])
        deviation = self.deviation * ~data.is_known
        return replace(self, score=score, low=low, high=high, deviation=deviation, step=None)


def is_in_words(classes: pd.Index) -> bool:
    return len(classes) > 0 and not pd.api.types.is_numeric_dtype(classes.dtype)


def step_edges(steps: Floats) -> Floats:
    return np.concatenate([[-np.inf], (steps[1:] + steps[:-1]) / 2, [np.inf]])


def step_chances(steps: Floats, score: Floats, deviation: Floats) -> Floats:
    """(item, step): the chance that each step is the nearest to the true score."""
    distance = (step_edges(steps) - score[:, None]) / (deviation[:, None] + 1e-12)
    return np.diff(special.ndtr(distance), axis=1)


def step_values(classes: pd.Index) -> Floats:
    return np.arange(1.0, len(classes) + 1) if is_in_words(classes) else classes.to_numpy(float)
