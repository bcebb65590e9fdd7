"""The methods for ratings. They share their view of the annotators, and differ in the scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from annotrust.core.arrays import Floats
from annotrust.core.ratings import Ratings
from annotrust.methods.rating.crowd import Normal
from annotrust.methods.rating.frame import Anchor, RatingMethod
from annotrust.stats.calibration import FITTED


@dataclass(frozen=True, kw_only=True)
class Auto(RatingMethod):
    """Each annotator has a bias, a scale and a noise, and may guess.

    rating = scale[j] * score[i] + bias[j] + noise[j] * N(0, 1). The content, if it predicts the
    ratings, is the prior of the score, and a line through the known scores fixes the scale.

    >>> ratings = annotrust.simulate.ratings(n_items=50).annotations
    >>> scores = aggregate(ratings, method=Auto(shared_error=0)).items["score"]
    """

    name = "auto"
    citation = "After Raykar et al., Learning From Crowds (JMLR 2010), with a scale and a bias"
    is_plain = False

    def scores(
        self, data: Ratings, y: Floats, model: Normal, weight: Floats, trust: float, anchor: Anchor
    ) -> Normal:
        weight = weight + 1e-12
        plain = data.sum_by_item(weight * y) / np.maximum(data.sum_by_item(weight), 1e-300)
        mean = plain + trust * FITTED[self.answer]["model"] * (model.mean - plain)
        # Where annotators agree exactly, and the model has no clear objection, that is the score.
        # To rank such items by who happened to rate them would only add noise.
        agree = data.sum_by_item((y - plain[data.item]) ** 2) < 1e-18
        is_near = (mean - plain) ** 2 < model.variance + 0.2 * anchor.noise
        return Normal(np.where(agree & data.is_shared & is_near, plain, mean), model.variance)


@dataclass(frozen=True, kw_only=True)
class Mean(RatingMethod):
    """The mean of each item's ratings."""

    name = "mean"
    citation = "The arithmetic mean"

    def scores(
        self, data: Ratings, y: Floats, model: Normal, weight: Floats, trust: float, anchor: Anchor
    ) -> Normal:
        count = np.maximum(data.sum_by_item(data.voice), 1)
        return Normal(data.sum_by_item(data.voice * y) / count, anchor.noise / count)


@dataclass(frozen=True, kw_only=True)
class Median(RatingMethod):
    """The median of each item's ratings."""

    name = "median"
    citation = "The median"

    def scores(
        self, data: Ratings, y: Floats, model: Normal, weight: Floats, trust: float, anchor: Anchor
    ) -> Normal:
        voices = pd.Series(y).groupby([data.item, data.annotator]).median()
        median = voices.groupby(level=0).median().reindex(range(data.n_items))
        return Normal(median.to_numpy(), np.pi / 2 * anchor.noise / np.maximum(data.per_item, 1))
