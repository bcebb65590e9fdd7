"""`contrast`: how much better one system does than another, on prompts like these."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from annotrust.analysis.groups import PAIR, SYSTEM, prompt_column, prompts_of, unit_groups
from annotrust.analysis.means import GroupMeans, quantity_of
from annotrust.analysis.outcome import Outcome
from annotrust.analysis.verdict import FIRST_SAMPLE
from annotrust.core.arrays import Floats, Ints
from annotrust.core.errors import SettingError, plural
from annotrust.stats.intervals import Z_90, Interval
from annotrust.stats.powered import covariance_of_means, reach

TO_DECIDE = Z_90 + 0.84
"""In standard errors: a true difference this large is shown by four samples in five."""


def contrast(
    result: Outcome,
    *,
    by: Any = None,
    paired_on: str | Literal[False] | None = None,
    label: Any = None,
) -> pd.DataFrame:
    """A row per two groups: how far `first` is ahead of `second`, with a 90% interval.

    The `difference` is in the quantity of `means`. For pairs it is the share of prompts that
    `first` wins less the share that it loses. The interval from `low` to `high` allows both for the
    judges' errors and for the luck of the prompts, so it speaks of further prompts like these.
    `basis` is `sample` if a random sample measured it, and otherwise `model`.

    Where the interval has 0 in it, `to_sample` is about how many more rulings on the two groups
    would decide it. It is empty if ruling on everything would not, so that more prompts are needed.

    Parameters
    ----------
    by
        The column of the items whose values are the groups, by default `system`. Pairs need none.
    paired_on
        The column that says which items answer the same prompt, by default any called `prompt`.
    label
        For classes: the one whose share is compared.

    Examples
    --------
    >>> items = pd.read_csv("items.csv").assign(system=lambda table: table.index % 2)
    >>> result = annotrust.aggregate("annotations.csv", items=items)
    >>> annotrust.contrast(result, by="system", label=result.data.classes[0])
    """
    data = result.data
    groups = unit_groups(data, SYSTEM if by is None else by)
    column = prompt_column(data) if paired_on is None else paired_on or None
    if column == groups.names.name and paired_on is None:
        column = None
    units, prompt = np.arange(data.n_units), prompts_of(data, column)
    found = GroupMeans(result, quantity_of(result, label), units, groups, prompt)
    if isinstance(groups.names, pd.MultiIndex):
        table = groups.names.to_frame(index=False).join(_leads(found))
    elif len(groups.names) < 2:
        raise SettingError(
            f"{groups.names.name!r} has {plural(1, 'value')}, so nothing to compare."
        )
    else:
        first, second = np.triu_indices(len(groups.names), 1)
        names = {"first": groups.names[first], "second": groups.names[second]}
        table = pd.DataFrame(names).join(_differences(found, first, second))
    table.attrs = found.facts() | {"by": groups.names.name or PAIR, "paired_on": column}
    return table


def _differences(found: GroupMeans, first: Ints, second: Ints) -> pd.DataFrame:
    (mean, low, high), luck = found.interval, _luck_of_prompts(found).toarray()
    is_measured = found.is_measured[first] & found.is_measured[second]
    known = found.scatter._replace(variance=np.where(found.is_measured, found.scatter.variance, 0))
    variance, freedom = known.of_differences(first, second)
    below, above = mean - low, high - mean
    span = np.ptp(found.quantity.bounds)
    return _table(
        mean[first] - mean[second],
        presumed=(np.hypot(below[first], above[second]), np.hypot(above[first], below[second])),
        luck=luck[first, first] + luck[second, second] - 2 * luck[first, second],
        slope=found.regression.slope,
        sampling=(variance, freedom),
        counts=[count[first] + count[second] for count in (found.n_sampled, found.size)],
        is_measured=is_measured,
        span=span,
    )


def _leads(found: GroupMeans) -> pd.DataFrame:
    """Wins less losses are twice the share of wins, less one."""
    (mean, low, high), scatter = found.interval, found.scatter
    return _table(
        2 * mean - 1,
        presumed=(2 * (mean - low), 2 * (high - mean)),
        luck=4 * _luck_of_prompts(found).diagonal(),
        slope=found.regression.slope,
        sampling=(4 * np.where(found.is_measured, scatter.variance, 0), scatter.freedom),
        counts=[found.n_sampled, found.size],
        is_measured=found.is_measured,
        span=1,
    )


def _luck_of_prompts(found: GroupMeans) -> Any:
    values, group = found.quantity.predicted, found.groups.code
    return covariance_of_means(values, group, found.cluster, len(found.size))


def _table(
    difference: Floats,
    *,
    presumed: tuple[Floats, Floats],
    luck: Floats,
    slope: float,
    sampling: tuple[Floats, Floats],
    counts: list[Ints],
    is_measured: Any,
    span: float,
) -> pd.DataFrame:
    """`luck` is the variance of the predicted difference, and `presumed` the model's own reach."""
    (variance, freedom), (n_sampled, size), luck = sampling, counts, luck.clip(0)
    total = variance + slope**2 * luck
    half = reach(total, np.minimum(freedom * (total / variance.clip(1e-100)) ** 2, size).clip(1))
    below, above = np.where(is_measured, half, np.hypot(presumed, Z_90 * np.sqrt(luck)))
    interval = Interval(*np.clip([difference, difference - below, difference + above], -span, span))
    room = (difference / TO_DECIDE) ** 2 - slope**2 * luck
    needed = np.ceil(n_sampled * variance / room.clip(1e-100))
    # All the units may still decide it, if less surely.
    could = difference**2 > Z_90**2 * (slope**2 * luck + variance * n_sampled / size)
    more = np.where(could, np.minimum(needed, size) - n_sampled, np.nan)
    more = np.where(is_measured, more, np.minimum(FIRST_SAMPLE, size))
    more[(interval.low > 0) | (interval.high < 0)] = 0
    return pd.DataFrame(dict(zip(("difference", "low", "high"), interval, strict=True))).assign(
        basis=np.where(is_measured, "sample", "model"),
        n_sampled=n_sampled,
        to_sample=pd.array(more, "Int64"),
    )
