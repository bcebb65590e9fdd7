"""Agreement on the pairs that several annotators compared: first item, second item, or a tie."""

from dataclasses import replace

import numpy as np

from annotrust.analysis.agreement import Agreement, with_intervals
from annotrust.analysis.coefficients import Coefficients, Units, no_overlap, nominal
from annotrust.core.arrays import Floats
from annotrust.core.comparisons import SIDES, Comparisons
from annotrust.engine.shards import Votes


def measure(data: Comparisons, *, seed: int = 0) -> Agreement:
    units = shared_pairs(data)
    notes = remarks(data, units) or ["Here an item is a pair, whichever way round it was shown."]
    table = with_intervals(units, units.size, coefficients, seed)
    return Agreement(
        coefficients=table,
        level="nominal",
        n_items=len(units),
        notes=tuple(notes),
        data=data,
        seed=seed,
    )


def shared_pairs(data: Comparisons) -> Units:
    """Someone who had a pair several times gets one vote, for the item that they preferred more."""
    votes = data.by_pair()
    is_first = np.diff(votes.item, prepend=-1).astype(bool) | np.diff(
        votes.annotator, prepend=-1
    ).astype(bool)
    net = np.bincount(np.cumsum(is_first) - 1, votes.label - 1)
    votes = replace(votes.select(is_first), label=np.sign(net).astype(np.int32) + 1)
    return Units.of(Votes(votes.offsets, votes.annotator, votes.label, votes.gold), len(SIDES))


def coefficients(units: Units, weights: Floats) -> Coefficients:
    """Which item of a pair is the first depends on the ids, so by chance both win equally often."""
    tally = units.tally(weights)
    values = nominal(tally._replace(labels=(tally.labels + tally.labels[::-1]) / 2))
    return {name: values[name] for name in ("krippendorff_alpha", "raw_agreement")}


def remarks(data: Comparisons, units: Units) -> list[str]:
    """A sentence on why agreement is undefined."""
    if data.n_annotators < 2:
        return no_overlap(data.n_annotators)
    if not len(units):
        return ["There is no overlap: no pair has two annotators, so agreement is undefined."]
    return []
