"""The numbers behind the charts of confidence, for the page and the figures alike."""

from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats, Ints
from annotrust.core.result import Result

SURE = 0.95
DOUBTFUL = 0.8
"""An item with less confidence than this is worth a second look."""
BIN_WIDTH = 0.05


class Bands(NamedTuple):
    """How many items are from `SURE` up, between the two limits, and under `DOUBTFUL`."""

    sure: int
    likely: int
    doubtful: int


class Histogram(NamedTuple):
    """Items by confidence, in bins of `BIN_WIDTH` that reach up to 1."""

    starts: Floats
    counts: Ints
    bands: list[str]


class ReviewCurve(NamedTuple):
    """The errors expected among the first `checked` items, taking the least confident first."""

    checked: Ints
    found: Floats


def doubtful_items(result: Result) -> Ints:
    """The items under `DOUBTFUL`, least confident first."""
    items = np.flatnonzero(_bin(result.confidence) < _bin(DOUBTFUL))
    return items[np.argsort(result.confidence[items], kind="stable")]


def histogram(result: Result) -> Histogram:
    bins = _bin(result.confidence)
    shown = np.arange(min(bins.min(), _bin(0.5)), _bin(1.0) + 1)
    band = np.searchsorted([_bin(DOUBTFUL), _bin(SURE)], shown, side="right")
    counts = np.bincount(bins, minlength=shown[-1] + 1)[shown]
    return Histogram(shown * BIN_WIDTH, counts, [Bands._fields[::-1][b] for b in band])


def bands(result: Result) -> Bands:
    _, counts, band = histogram(result)
    return Bands(*(int(counts[np.array(band) == name].sum()) for name in Bands._fields))


def review_curve(result: Result) -> ReviewCurve:
    found = np.concatenate([[0], np.cumsum(1 - np.sort(result.confidence))])
    checked = np.unique(np.linspace(0, result.data.n_items, 201).round().astype(int))
    return ReviewCurve(checked, found[checked])


def _bin(confidence: Floats | float) -> Ints:
    """Four votes of five are 80%, even where floating point makes them a hair less."""
    bins = np.floor(np.divide(confidence, BIN_WIDTH) + 1e-6).astype(int)
    return np.asarray(np.minimum(bins, round(1 / BIN_WIDTH) - 1))
