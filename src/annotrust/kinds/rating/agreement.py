"""Krippendorff's alpha and the intraclass correlation, from three sums per item."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.agreement import Agreeing, chosen_level
from annotrust.analysis.coefficients import Coefficients, overlap_remarks
from annotrust.core.arrays import Floats
from annotrust.core.ratings import Ratings
from annotrust.core.voices import one_per_voice


def agreeing(data: Ratings, level: str | None, order: Sequence[Any] | None) -> Agreeing:
    """`level` concerns alpha alone."""
    levels = ("ordinal", "interval") if data.in_words else ("interval", "ordinal")
    sums = item_sums(data, level := chosen_level(data, level, order, *levels))
    return Agreeing(sums, sums[:, 0], coefficients, partial(remarks, data), level)


def item_sums(data: Ratings, level: str) -> Floats:
    """Per item with two annotators: its count, and the sum and sum of squares twice.

    The first two are of the ratings. The others are alpha's, whose ordinal distance is the interval
    distance between the ratings' mean ranks.
    """
    data = data.take(data.is_shared[data.item] & one_per_voice(data.item, data.annotator))
    ranks = pd.Series(data.value).rank().to_numpy() if level == "ordinal" else data.value
    x, r = (values - values.sum() / max(len(data), 1) for values in (data.value, ranks))
    sums = [data.per_item, *map(data.sum_by_item, (x, x**2, r, r**2))]
    return np.column_stack(sums)[data.per_item > 0]


def coefficients(sums: Floats, weights: Floats) -> Coefficients:
    """Alpha, and the one-way intraclass correlations ICC(1,1) and ICC(1,k). 0/0 is None.

    The one-way form is the one that any design allows. It counts bias as disagreement.
    """
    n, x, xx, r, rr = sums.T
    n_items, total = weights.sum(), weights @ n
    alpha = single = of_mean = None
    if n_items and (spread := weights @ rr - (weights @ r) ** 2 / total) > 1e-12 * (weights @ rr):
        observed = weights @ ((n * rr - r**2) / (n - 1))
        alpha = float(1 - observed * (total - 1) / (total * spread))
    if alpha is not None and n_items > 1:
        within = weights @ (xx - x**2 / n) / (total - n_items)
        between = (weights @ (x**2 / n) - (weights @ x) ** 2 / total) / (n_items - 1)
        size = (total - weights @ n**2 / total) / (n_items - 1)
        single = float((between - within) / (between + (size - 1) * within))
        of_mean = float(1 - within / between) if between > 1e-9 * within else None
    return {"krippendorff_alpha": alpha, "icc": single, "icc_of_mean": of_mean}


def remarks(data: Ratings, values: Coefficients) -> list[str]:
    """A sentence on coefficients that are undefined."""
    if not data.is_shared.any():
        return overlap_remarks(data.n_annotators)
    if values["krippendorff_alpha"] is None:
        return ["Agreement is undefined, because the items with several ratings all got the same."]
    return []
