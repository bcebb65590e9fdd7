"""Krippendorff's alpha and the intraclass correlations, from a few sums per item."""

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
from annotrust.kinds.rating.two_way import two_way_sums

ICCS = ("icc", "icc_of_mean", "icc_2_1", "icc_2_k", "icc_3_1", "icc_3_k")


def agreeing(data: Ratings, level: str | None, order: Sequence[Any] | None) -> Agreeing:
    """`level` concerns alpha alone."""
    levels = ("ordinal", "interval") if data.in_words else ("interval", "ordinal")
    sums = item_sums(data, level := chosen_level(data, level, order, *levels))
    return Agreeing(
        sums,
        sums[:, 0],
        coefficients,
        partial(remarks, data),
        level,
        notes=_design_notes(data, sums),
    )


def item_sums(data: Ratings, level: str) -> Floats:
    """Per item with two annotators: its count, sum and sum of squares twice, and `two_way_sums`.

    The first two are of the ratings. The next two are alpha's, whose ordinal distance is the
    interval distance between the ratings' mean ranks.
    """
    data = data.take(data.is_shared[data.item] & one_per_voice(data.item, data.annotator))
    ranks = pd.Series(data.value).rank().to_numpy() if level == "ordinal" else data.value
    x, r = (values - values.sum() / max(len(data), 1) for values in (data.value, ranks))
    sums = [data.per_item, *map(data.sum_by_item, (x, x**2, r, r**2)), two_way_sums(data, x)]
    return np.column_stack(sums)[data.per_item > 0]


def coefficients(sums: Floats, weights: Floats) -> Coefficients:
    """Alpha, and the six intraclass correlations of Shrout and Fleiss (1979). 0/0 is None.

    Each is the items' variance over itself plus that of the error, in one rating or in the mean of
    `size`. The error includes the annotators' biases, except in the consistency form ICC(3).
    """
    n, x, xx, r, rr, residual, unrated = sums.T
    n_items, total = weights.sum(), weights @ n
    alpha, iccs = None, dict.fromkeys(ICCS)
    if n_items and (spread := weights @ rr - (weights @ r) ** 2 / total) > 1e-12 * (weights @ rr):
        observed = weights @ ((n * rr - r**2) / (n - 1))
        alpha = float(1 - observed * (total - 1) / (total * spread))
    if alpha is not None and n_items > 1:
        within = weights @ (xx - x**2 / n) / (total - n_items)
        between = (weights @ (x**2 / n) - (weights @ x) ** 2 / total) / (n_items - 1)
        size = (total - weights @ n**2 / total) / (n_items - 1)
        noise = weights @ residual / (total - n_items)
        # Biases move the items' means apart only as far as the items' annotators differ.
        leaked = (within - noise) * (weights @ unrated) / total
        one_way, two_way = (between - within) / size, (between - noise - leaked) / size
        forms = (one_way, within), (two_way, within), (two_way, noise)
        shares = (_share(items, error / k, within) for items, error in forms for k in (1, size))
        iccs = dict(zip(ICCS, shares, strict=True))
    return {"krippendorff_alpha": alpha, **iccs}


def _share(items: float, error: float, scale: float) -> float | None:
    """The items' share of the variance, or None if the total is NaN, negative or mere rounding."""
    return float(items / (items + error)) if items + error > 1e-9 * scale else None


def _design_notes(data: Ratings, sums: Floats) -> tuple[str, ...]:
    """A sentence on the two-way ICCs, unless the design is complete."""
    unrated = sums[:, -1].sum()
    if len(sums) < 2 or unrated == 0:
        return ()
    if data.source.unnamed:
        return ("The two-way ICCs are undefined, because the ratings name no annotators.",)
    if np.isnan(unrated):
        return (
            "The two-way ICCs are undefined, because the annotators overlap too little to tell "
            "their biases from noise.",
        )
    return (
        "Not every annotator rated every item, so the two-way ICCs come from variance components "
        "(Henderson's method III), and k is about the mean number of ratings per item.",
    )


def remarks(data: Ratings, values: Coefficients) -> list[str]:
    """A sentence on coefficients that are undefined."""
    if not data.is_shared.any():
        return overlap_remarks(data.n_annotators)
    if values["krippendorff_alpha"] is None:
        return ["Agreement is undefined, because the items with several ratings all got the same."]
    return []
