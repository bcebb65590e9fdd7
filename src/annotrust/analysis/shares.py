"""Each class's true share of the items: a win rate, a pass rate or a prevalence."""

from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.groups import groups_of
from annotrust.analysis.measure import NO_CLASSES
from annotrust.analysis.outcome import Outcome
from annotrust.core.arrays import Floats, Ints, row_blocks
from annotrust.core.errors import UnavailableError, plural, preview
from annotrust.core.responses import Responses
from annotrust.core.scores import split_wins
from annotrust.stats.intervals import corrected_mean, wilson

MIN_SAMPLE = 20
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
    is_sampled = data.sampled.sum() >= MIN_SAMPLE and not result.quality.n_unmeasured
    measured = bool(is_sampled or data.is_known.all())
    beliefs = measure.class_probabilities(measure.held_out)
    groups = {None: np.arange(data.n_items)} if by is None else groups_of(data, by)
    tables = {}
    for group, items in groups.items():
        n_sampled = int(data.sampled[items].sum())
        if measured:
            rows = _measured(data, probabilities, beliefs, items)
        else:
            rows = _presumed(result, probabilities, items)
        if measure.classes_exclude:
            rows[:, 0] /= rows[:, 0].sum()
        # Whatever else is true, the items with known answers have those classes.
        known = _total(probabilities, items[data.is_known[items]])[:, None] / len(items)
        rows = rows.clip(known, known + np.mean(~data.is_known[items]))
        rows[:, 1], rows[:, 2] = rows[:, :2].min(axis=1), rows[:, ::2].max(axis=1)
        tables[group] = pd.DataFrame(rows, data.classes.copy(), COLUMNS[:3]).assign(
            n_items=len(items), n_sampled=n_sampled, basis="sample" if measured else "model"
        )
    table = tables[None] if by is None else pd.concat(tables, names=[str(by)])
    thin = [group for group, part in tables.items() if part["n_sampled"].iloc[0] < MIN_SAMPLE]
    table.attrs["warnings"] = _warnings(thin if by is not None else [], measured=measured)
    return table


def _measured(data: Responses, probabilities: Floats, beliefs: Floats, items: Ints) -> Floats:
    """`probabilities` is certain of the known answers, and `beliefs` has those units held out."""
    place, is_known = np.cumsum(data.is_known) - 1, data.is_known[items]
    total = _total(probabilities, items[~is_known]) + _total(beliefs, place[items[is_known]])
    sampled = items[data.sampled[items]]
    by_class = zip(probabilities[sampled].T, beliefs[place[sampled]].T, total, strict=True)
    weights, n = data.sample_weights[sampled], len(items)
    found = [corrected_mean(y, x, weights, whole / n, n) for y, x, whole in by_class]
    share, size = np.transpose(found)
    return np.column_stack(wilson(share.clip(0, 1), size))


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
        measure.confidence.mean() - measure.least_confidence(result.quality.poorest), 0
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


def _warnings(thin: list[Any], *, measured: bool) -> list[str]:
    if not measured:
        return [
            "These shares rest on the model, which cannot see errors that the annotators share. "
            f"To measure them, rule on {MIN_SAMPLE} or more random items in a review."
        ]
    if not thin:
        return []
    return [
        f"The sample has under {MIN_SAMPLE} items of {plural(len(thin), 'group')}, so the "
        f"intervals are wide: {preview(thin, 3)}."
    ]
