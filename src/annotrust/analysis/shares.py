"""Each class's true share of the items: a win rate, a pass rate or a prevalence."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.groups import item_groups
from annotrust.analysis.means import GroupMeans, whole
from annotrust.analysis.measure import NO_CLASSES
from annotrust.analysis.outcome import Outcome
from annotrust.core.arrays import Floats, Ints, row_blocks
from annotrust.core.errors import UnavailableError
from annotrust.core.scores import split_wins

COLUMNS = ["share", "low", "high", "n_items", "n_sampled", "basis"]


def shares(result: Outcome, *, by: Any = None) -> pd.DataFrame:
    """Per class, or per group and class: `share` with a 90% interval from `low` to `high`.

    A random sample of known answers corrects the model's shares for its bias. `basis` is then
    `sample`, and otherwise `model`, which `attrs["warnings"]` says too. `n_items` and `n_sampled`
    count the items of the group. The classes of a scale are its steps.

    Parameters
    ----------
    by
        The name of a column of the items, whose values are the groups.

    Examples
    --------
    >>> annotrust.shares(result)[["share", "low", "high"]]
    """
    data, measure = result.data, result.measure
    if (probabilities := result.class_probabilities) is None:
        raise UnavailableError(NO_CLASSES)
    groups, units = whole(data) if by is None else item_groups(data, by), np.arange(data.n_items)
    by_class = (
        GroupMeans(result, measure.share_of(k), units, groups, data.sample_clusters)
        for k in range(data.n_classes)
    )
    first = next(by_class)
    by_sample = chain([first], by_class) if first.is_measured.any() else ()
    measured = np.array([own.interval for own in by_sample])
    tables = {}
    for k, (group, items) in enumerate(groups.members().items()):
        is_measured = bool(first.is_measured[k])
        rows = measured[:, :, k] if is_measured else _presumed(result, probabilities, items)
        if measure.classes_exclude:
            rows[:, 0] /= rows[:, 0].sum()
        # Whatever else is true, the items with known answers have those classes.
        known = _total(probabilities, items[data.is_known[items]])[:, None] / len(items)
        rows = rows.clip(known, known + np.mean(~data.is_known[items]))
        rows[:, 1], rows[:, 2] = rows[:, :2].min(axis=1), rows[:, ::2].max(axis=1)
        tables[group] = pd.DataFrame(rows, data.classes.copy(), COLUMNS[:3]).assign(
            n_items=len(items),
            n_sampled=first.n_sampled[k],
            basis="sample" if is_measured else "model",
        )
    table = tables[groups.names[0]] if by is None else pd.concat(tables, names=[str(by)])
    table.attrs["warnings"] = first.warnings()
    return table


def _presumed(result: Outcome, probabilities: Floats, items: Ints) -> Floats:
    """The mean probabilities, between the class losing all its errors and gaining all the others'.

    The errors are as many as the poor end of the result's figure allows. Those beyond what the
    model expects are spread evenly.
    """
    measure, k = result.measure, result.data.n_classes
    share, (labelled, kept) = _total(probabilities, items) / len(items), np.zeros((2, k))
    for rows in row_blocks(len(items), k):
        own = probabilities[items[rows]]
        is_final = split_wins(own) if measure.classes_exclude else own > 0.5
        labelled += is_final.sum(axis=0) / len(items)
        kept += (is_final * own).sum(axis=0) / len(items)
    unexpected = max(
        measure.confidence.mean() - measure.least_confidence(result.unmeasured_poorest), 0
    )
    rivals = max(k - 1, 1) if measure.classes_exclude else 1
    low = kept - unexpected * labelled
    high = labelled + (share - kept) + unexpected * (1 - labelled) / rivals
    return np.column_stack([share, low, high]).clip(0, 1)


def _total(probabilities: Floats, items: Ints) -> Floats:
    """The sum of these rows, without a copy of them all."""
    blocks = row_blocks(len(items), probabilities.shape[1])
    sums = (probabilities[items[rows]].sum(axis=0, dtype=float) for rows in blocks)
    return np.asarray(sum(sums, np.zeros(probabilities.shape[1])))
