"""Cohen's kappa for every pair of annotators who share enough items."""

import numpy as np
import pandas as pd
from scipy import sparse

from annotrust.analysis.agreement import n_resamples, tails
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints, ranges
from annotrust.core.errors import UnsupportedDataError, plural

CROWDED = 200
"""On an item with more answers, such as an attention check, pairs are best not listed."""
MAX_LISTED = 10_000
"""The most answers to an item whose pairs have to be listed."""
BLOCK_PAIRS = 4_000_000
BLOCK_CELLS = 20_000
RESAMPLES = 200


def pair_table(
    data: Annotations, min_shared: int, interval: float, rng: np.random.Generator
) -> pd.DataFrame:
    """`n_shared`, `raw_agreement` and `cohen_kappa` with a bootstrap interval, by pair."""
    # Two who share `min_shared` items must also meet outside any fewer than that. So the most
    # crowded items are only looked up, for the pairs that the other items bring together.
    by_size = np.argsort(-data.per_item, kind="stable")
    n_crowded = min(int(np.sum(data.per_item > CROWDED)), max(min_shared - 1, 0))
    if (n_too_large := int(np.sum(data.per_item > MAX_LISTED))) > n_crowded:
        raise UnsupportedDataError(
            f"Over {MAX_LISTED:,} annotators share {plural(n_too_large, 'item')}, such as "
            f"{data.items[by_size[0]]}, which makes too many pairs for a table. Ask for more than "
            f"{n_too_large:,} shared items with min_shared (--min-shared)."
        )
    cells = _contingency_cells(data, np.sort(by_size[n_crowded:]))
    cells = cells[cells.groupby("pair")["count"].transform("sum") >= min_shared - n_crowded]
    looked_up = (_cells_on(data, item, cells["pair"].unique()) for item in by_size[:n_crowded])
    cells = pd.concat([cells, *looked_up]).groupby(["pair", "own", "other"], as_index=False).sum()
    cells = cells[cells.groupby("pair")["count"].transform("sum") >= min_shared]
    per_block = BLOCK_CELLS * RESAMPLES // n_resamples(RESAMPLES, interval)
    block = np.searchsorted(cells["pair"], cells["pair"]) // per_block
    parts = [_kappas(part, data.n_classes, interval, rng) for _, part in cells.groupby(block)]
    table = pd.concat(parts) if parts else _kappas(cells, data.n_classes, interval, rng)
    first, second = np.divmod(table.index.to_numpy(), data.n_annotators)
    who = {"first": data.annotators.take(first), "second": data.annotators.take(second)}
    return pd.concat([pd.DataFrame(who), table.reset_index(drop=True)], axis=1)


def _contingency_cells(data: Annotations, items: Ints) -> pd.DataFrame:
    """The cells that are not empty, in each pair's table of one's label by the other's."""
    k, (_, rows) = data.n_classes, ranges(data.offsets[items], data.offsets[items + 1])
    answer = data.annotator.astype(np.int64) * k + data.label
    counts = sparse.csr_array(shape := (data.n_annotators * k,) * 2)
    block = np.cumsum(data.offsets[data.item[rows] + 1] - rows) // BLOCK_PAIRS
    for part in np.split(rows, np.flatnonzero(np.diff(block)) + 1):
        earlier, right = ranges(part + 1, data.offsets[data.item[part] + 1])
        left = part[earlier]
        distinct = data.annotator[left] != data.annotator[right]
        cell = answer[left[distinct]], answer[right[distinct]]
        counts += sparse.csr_array((np.ones(distinct.sum()), cell), shape)
    cells = counts.tocoo()
    (first, own), (second, other) = np.divmod(cells.row, k), np.divmod(cells.col, k)
    pair = first.astype(np.int64) * data.n_annotators + second
    return pd.DataFrame({"pair": pair, "own": own, "other": other, "count": cells.data})


def _cells_on(data: Annotations, item: int, pairs: Ints) -> pd.DataFrame:
    """What one item adds to the cells of the given pairs."""
    rows = slice(*data.offsets[item : item + 2])
    answers = pd.Series(data.label[rows], data.annotator[rows])
    first, second = np.divmod(pairs, data.n_annotators)
    cells = pd.DataFrame({"pair": pairs, "first": first, "second": second, "count": 1.0})
    for who, side in (("first", "own"), ("second", "other")):
        cells = cells.join(answers.rename(side), on=who, how="inner")
    return cells[["pair", "own", "other", "count"]]


def _kappas(
    cells: pd.DataFrame, n_classes: int, interval: float, rng: np.random.Generator
) -> pd.DataFrame:
    own, other, count = (cells[name].to_numpy() for name in ("own", "other", "count"))
    pairs, pair = np.unique(cells["pair"], return_inverse=True)
    # Column 0 is the data; the others are Poisson resamples of its items.
    shape = len(count), n_resamples(RESAMPLES, interval)
    counts = np.column_stack([count, rng.poisson(count[:, None], shape)])
    slots, slot = np.unique(np.r_[own, other] + np.tile(pair, 2) * n_classes, return_inverse=True)
    margins = [_add_rows(counts, side, len(slots)) for side in np.split(slot, 2)]
    n = _add_rows(counts, pair, len(pairs))
    same = _add_rows(counts * (own == other)[:, None], pair, len(pairs))
    chance = _add_rows(margins[0] * margins[1], slots // n_classes, len(pairs))
    undefined = np.full(n.shape, np.nan)
    kappa = np.divide(n * same - chance, n**2 - chance, out=undefined, where=n**2 > chance)
    draws = np.sort(kappa[:, 1:], axis=1)  # Undefined ones go last, and are passed over.
    last = np.isfinite(draws).sum(axis=1) - 1
    low, high = (
        draws[np.arange(len(last)), np.rint(q * last).astype(int)] for q in tails(interval)
    )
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
