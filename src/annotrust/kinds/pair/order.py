"""The order that a fit gives: groups of linked items, and ranks with intervals."""

from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Ints
from annotrust.core.comparisons import Comparisons, PairFit

DRAWS = (40, 2000)
DRAWN_CELLS = 2_000_000
DECIMALS = 6
"""Scores that are equal to this many decimals share a rank."""
MANY_GROUPS = 5


def group_sizes(data: Comparisons, fit: PairFit) -> Ints:
    """The groups' sizes from the largest down, without the items that were never compared."""
    sizes = np.bincount(fit.group)
    return sizes[sizes > 1]


def are_separate_tasks(data: Comparisons, fit: PairFit) -> bool:
    """Whether the items fall into many small groups, as replies to different prompts do."""
    sizes = group_sizes(data, fit)
    return bool(len(sizes) and sizes[0] * MANY_GROUPS <= sizes.sum())


def ranks(fit: PairFit) -> dict[str, Any]:
    """`rank` from 1 within each group, with the ends of its interval over draws of the scores."""
    n, sizes = len(fit.score), np.bincount(fit.group)
    by_group = pd.Series(fit.strength.round(DECIMALS)).groupby(fit.group)
    rank = by_group.rank(method="min", ascending=False).to_numpy(int)
    # In the order of the ranks, so that an item's draws do not depend on its id.
    order = np.lexsort((rank, fit.group))
    group, deviation = fit.group[order], np.sqrt(fit.variance[order])
    place = np.arange(n) - (np.cumsum(sizes) - sizes)[group] + 1
    apart = group * 4 * (np.ptp(fit.strength) + 10 * deviation.max()) - fit.strength[order]
    drawn = np.empty((int(np.clip(DRAWN_CELLS // n, *DRAWS)), n), dtype=np.int32)
    rng = np.random.default_rng(0)
    for row in drawn:
        row[np.argsort(apart + deviation * rng.standard_normal(n))] = place
    drawn.sort(axis=0)
    low, high = drawn[[len(drawn) // 20 - 1, -len(drawn) // 20]][:, np.argsort(order)]
    columns = {"rank": rank, "rank_low": low.clip(max=rank), "rank_high": high.clip(rank)}
    is_alone = sizes[fit.group] == 1
    return {
        name: pd.arrays.IntegerArray(v.astype(int), is_alone.copy()) for name, v in columns.items()
    }
