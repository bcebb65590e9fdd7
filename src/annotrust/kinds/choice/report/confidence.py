"""The numbers behind the charts of confidence, for the page and the figures alike."""

from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats, Ints
from annotrust.kinds.choice.result import ChoiceResult

SURE = 0.95
DOUBTFUL = 0.8
"""An item with less confidence than this is worth a second look."""
LINES = (DOUBTFUL, SURE)
N_BINS = 20


class Bands(NamedTuple):
    """How many items are from `SURE` up, between the two limits, and under `DOUBTFUL`."""

    sure: int
    likely: int
    doubtful: int


class Histogram(NamedTuple):
    """Items by confidence, in the upper ones of `N_BINS` equal bins."""

    starts: Floats
    counts: Ints
    bands: list[str]


class ReviewCurve(NamedTuple):
    """The errors expected among the first `checked` items, taking the least confident first."""

    checked: Ints
    found: Floats


def doubtful_items(result: ChoiceResult) -> Ints:
    """The items under `DOUBTFUL`, least confident first."""
    items = np.flatnonzero(_bin(result.measure.confidence) < _bin(DOUBTFUL))
    return items[np.argsort(result.measure.confidence[items], kind="stable")]


def histogram(result: ChoiceResult) -> Histogram:
    bins = _bin(result.measure.confidence)
    shown = np.arange(min(int(bins.min()), N_BINS // 2), N_BINS)
    band = np.searchsorted([_bin(DOUBTFUL), _bin(SURE)], shown, side="right")
    counts = np.bincount(bins, minlength=N_BINS)[shown]
    return Histogram(shown / N_BINS, counts, [Bands._fields[::-1][b] for b in band])


def bands(result: ChoiceResult) -> Bands:
    _, counts, band = histogram(result)
    return Bands(*(int(counts[np.array(band) == name].sum()) for name in Bands._fields))


def review_curve(result: ChoiceResult) -> ReviewCurve:
    found = np.concatenate([[0], np.cumsum(1 - np.sort(result.measure.confidence))])
    checked = np.unique(np.linspace(0, result.data.n_items, 201).round().astype(int))
    return ReviewCurve(checked, found[checked])


def _bin(confidence: Floats | float) -> Ints:
    """Four votes of five are 80%, even where floating point makes them a hair less."""
    return np.asarray(np.minimum(confidence * N_BINS + 1e-6, N_BINS - 1), dtype=int)
