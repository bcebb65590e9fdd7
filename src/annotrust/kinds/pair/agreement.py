"""Agreement on the pairs that several annotators compared: first item, second item, or a tie."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from annotrust.analysis.agreement import Agreeing, chosen_level
from annotrust.analysis.coefficients import Coefficients, Units, nominal, overlap_remarks
from annotrust.core.arrays import Floats
from annotrust.core.comparisons import SIDES, Comparisons
from annotrust.engine.shards import Votes


def agreeing(data: Comparisons, level: str | None, order: Sequence[Any] | None) -> Agreeing:
    units, level = shared_pairs(data), chosen_level(data, level, order, "nominal")
    return Agreeing(units, units.size, coefficients, lambda _: remarks(data, units), level)


def shared_pairs(data: Comparisons) -> Units:
    """Someone who had a pair several times gets one vote, for the item that they preferred more."""
    votes = data.by_unit()
    is_first = np.diff(votes.item, prepend=-1).astype(bool) | np.diff(
        votes.annotator, prepend=-1
    ).astype(bool)
    net = np.bincount(np.cumsum(is_first) - 1, votes.label - 1)
    votes = replace(votes.take(is_first), label=np.sign(net).astype(np.int32) + 1)
    return Units.of(Votes.from_data(votes), len(SIDES))


def coefficients(units: Units, weights: Floats) -> Coefficients:
    """Which item of a pair is the first depends on the ids, so by chance both win equally often."""
    tally = units.tally(weights)
    by_class = (tally.labels, tally.shares, tally.alone, tally.given)
    labels, shares, alone, given = ((sums + sums[::-1]) / 2 for sums in by_class)
    values = nominal(tally._replace(labels=labels, shares=shares, alone=alone, given=given))
    return {name: values[name] for name in ("krippendorff_alpha", "raw_agreement", "gwet_ac1")}


def remarks(data: Comparisons, units: Units) -> list[str]:
    """A sentence on why agreement is undefined."""
    if data.n_annotators < 2:
        return overlap_remarks(data.n_annotators)
    if not len(units):
        return ["There is no overlap: no pair has two annotators, so agreement is undefined."]
    return []
