"""Each class's true share of the items: a win rate, a pass rate or a prevalence."""

from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.accuracy import MIN_SAMPLE, held_out
from annotrust.analysis.assessment import Assessment
from annotrust.analysis.groups import groups_of
from annotrust.analysis.proportions import corrected_share, wilson
from annotrust.core.arrays import Floats, Ints, row_blocks
from annotrust.core.errors import plural, preview
from annotrust.core.labelling import for_choice

COLUMNS = ["share", "low", "high", "n_items", "n_sampled", "basis"]


@for_choice
def shares(result: Assessment, *, by: Any = None) -> pd.DataFrame:
    """Per class, or per group and class: `share` with a 90% interval from `low` to `high`.

    A random sample of known answers corrects the model's shares for its bias. `basis` is then
    `sample`, and otherwise `model`, which `attrs["warnings"]` says too. `n_items` and `n_sampled`
    count the items of the group.

    Parameters
    ----------
    by
        The name of a column of the items, whose values are the groups.

    Examples
    --------
    >>> annotrust.shares(result)[["share", "low", "high"]]
    """
    data = result.data
    measured = bool(data.sampled.sum() >= MIN_SAMPLE or data.is_known.all())
    beliefs = held_out(result, result.model.method) if data.is_known.any() else None
    groups = {None: np.arange(data.n_items)} if by is None else groups_of(data, by)
    tables = {}
    for group, items in groups.items():
        n_sampled = int(data.sampled[items].sum())
        rows = _measured(result, beliefs, items) if measured else _presumed(result, items)
        rows[:, 0] /= rows[:, 0].sum()
        # Whatever else is true, the items with known answers have those classes.
        known = np.bincount(data.known[items] + 1, minlength=data.n_classes + 1) / len(items)
        rows = rows.clip(known[1:, None], known[1:, None] + known[0])
        rows[:, 1], rows[:, 2] = rows[:, :2].min(axis=1), rows[:, ::2].max(axis=1)
        tables[group] = pd.DataFrame(rows, data.classes.copy(), COLUMNS[:3]).assign(
            n_items=len(items), n_sampled=n_sampled, basis="sample" if measured else "model"
        )
    table = tables[None] if by is None else pd.concat(tables, names=[str(by)])
    thin = [group for group, part in tables.items() if part["n_sampled"].iloc[0] < MIN_SAMPLE]
    table.attrs["warnings"] = _warnings(thin if by is not None else [], measured=measured)
    return table


def _measured(result: Assessment, beliefs: Floats | None, items: Ints) -> Floats:
    data, posterior = result.data, result.fit.posterior
    known, sampled = items[data.is_known[items]], items[data.sampled[items]]
    total, predicted = _total(posterior, items[~data.is_known[items]]), posterior[sampled]
    if beliefs is not None:
        place = np.cumsum(data.is_known) - 1
        total, predicted = total + _total(beliefs, place[known]), beliefs[place[sampled]]
    truth, means, rows = data.known[sampled], total / len(items), []
    for k in range(data.n_classes):
        found = (truth == k).astype(float)
        rows.append(wilson(*corrected_share(found, predicted[:, k], means[k], len(items))))
    return np.array(rows)


def _presumed(result: Assessment, items: Ints) -> Floats:
    """The mean probabilities, between the class losing all its errors and gaining all the others'.

    The errors are as many as the low end of the accuracy allows. Those beyond what the model
    expects are spread evenly.
    """
    share, k = _total(result.fit.posterior, items) / len(items), result.data.n_classes
    label, confidence = result.winners[0][items], result.confidence[items]
    labelled, kept = (np.bincount(label, w, k) / len(items) for w in (None, confidence))
    unexpected = max(result.confidence.mean() - result.facts["accuracy"]["low"], 0)
    low = kept - unexpected * labelled
    high = labelled + (share - kept) + unexpected * (1 - labelled) / max(k - 1, 1)
    return np.column_stack([share, low, high]).clip(0, 1)


def _total(probabilities: Floats, items: Ints) -> Floats:
    """The sum of these rows, without a copy of them all."""
    blocks = row_blocks(len(items), probabilities.shape[1])
    return np.asarray(sum(probabilities[items[rows]].sum(axis=0, dtype=float) for rows in blocks))


def _warnings(thin: list[Any], *, measured: bool) -> list[str]:
    if not measured:
        return [
            "These shares rest on the model, which cannot see errors that the annotators share. "
            f"To measure them, rule on {MIN_SAMPLE} or more random items (annotrust review)."
        ]
    if not thin:
        return []
    return [
        f"The sample has under {MIN_SAMPLE} items of {plural(len(thin), 'group')}, so the "
        f"intervals are wide: {preview(thin, 3)}."
    ]
