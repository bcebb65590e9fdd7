"""Cohen's kappa for every pair of annotators who share enough items."""

import numpy as np
import pandas as pd
from scipy import sparse

from annotrust.analysis.pairs import pair_rows
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints
from annotrust.engine.shards import Votes

BLOCK_PAIRS = 4_000_000
BLOCK_CELLS = 20_000
RESAMPLES = 200


def pair_table(data: Annotations, min_shared: int, rng: np.random.Generator) -> pd.DataFrame:
    """`n_shared`, `raw_agreement` and `cohen_kappa` with a 90% bootstrap interval, by pair."""
    cells = _contingency_cells(data)
    cells = cells[cells.groupby("pair")["count"].transform("sum") >= min_shared]
    cells = cells.sort_values("pair", kind="stable", ignore_index=True)
    block = np.searchsorted(cells["pair"], cells["pair"]) // BLOCK_CELLS
    parts = [_kappas(part, data.n_classes, rng) for _, part in cells.groupby(block)]
    table = pd.concat(parts) if parts else _kappas(cells, data.n_classes, rng)
    first, second = np.divmod(table.index.to_numpy(), data.n_annotators)
    who = {"first": data.annotators.take(first), "second": data.annotators.take(second)}
    return pd.concat([pd.DataFrame(who), table.reset_index(drop=True)], axis=1)


def _contingency_cells(data: Annotations) -> pd.DataFrame:
    """The cells that are not empty, in each pair's table of one's label by the other's."""
    votes, k = Votes(data.offsets, data.annotator, data.label, data.gold), data.n_classes
    answer = data.annotator.astype(np.int64) * k + data.label
    shape = (data.n_annotators * k,) * 2
    block = np.cumsum(data.per_item**2 // 2) // BLOCK_PAIRS
    counts = sparse.csr_array(shape)
    for items in np.split(np.arange(data.n_items), np.flatnonzero(np.diff(block)) + 1):
        left, right = pair_rows(votes, items)
        counts += sparse.csr_array((np.ones(len(left)), (answer[left], answer[right])), shape)
    cells = counts.tocoo()
    (first, own), (second, other) = np.divmod(cells.row, k), np.divmod(cells.col, k)
    pair = first.astype(np.int64) * data.n_annotators + second
    return pd.DataFrame({"pair": pair, "own": own, "other": other, "count": cells.data})


def _kappas(cells: pd.DataFrame, n_classes: int, rng: np.random.Generator) -> pd.DataFrame:
    own, other, count = (cells[name].to_numpy() for name in ("own", "other", "count"))
    pairs, pair = np.unique(cells["pair"], return_inverse=True)
    # Column 0 is the data; the others are Poisson resamples of its items.
    counts = np.column_stack([count, rng.poisson(count[:, None], (len(count), RESAMPLES))])
    slots, slot = np.unique(np.r_[own, other] + np.tile(pair, 2) * n_classes, return_inverse=True)
    margins = [_add_rows(counts, side, len(slots)) for side in np.split(slot, 2)]
    n = _add_rows(counts, pair, len(pairs))
    same = _add_rows(counts * (own == other)[:, None], pair, len(pairs))
    chance = _add_rows(margins[0] * margins[1], slots // n_classes, len(pairs))
    undefined = np.full(n.shape, np.nan)
    kappa = np.divide(n * same - chance, n**2 - chance, out=undefined, where=n**2 > chance)
    draws = np.sort(kappa[:, 1:], axis=1)  # Undefined ones go last, and are passed over.
    last = np.isfinite(draws).sum(axis=1) - 1
    low, high = (draws[np.arange(len(last)), np.rint(q * last).astype(int)] for q in (0.05, 0.95))
    columns = {
        "n_shared": n[:, 0].astype(int),
        "raw_agreement": same[:, 0] / n[:, 0],
        "cohen_kappa": kappa[:, 0],
        "low": low,
        "high": high,
    }
    return pd.DataFrame(columns, index=pairs)


def _add_rows(values: Floats, group: Ints, size: int) -> Floats:
    entries = np.ones(len(group)), (group, np.arange(len(group)))
    return np.asarray(sparse.csr_array(entries, shape=(size, len(group))) @ values)
