"""`contrast`: how much better one system does than another, on prompts like these."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from annotrust.analysis.groups import PAIR, SYSTEM, prompt_column, prompts_of, unit_groups
from annotrust.analysis.means import GroupMeans, quantity_of
from annotrust.analysis.outcome import Outcome
from annotrust.analysis.verdict import FIRST_SAMPLE
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.errors import SettingError, plural
from annotrust.stats.intervals import Z_90
from annotrust.stats.powered import Scatter, departures, half_width

TO_DECIDE = Z_90 + 0.84
"""A true difference of this many standard errors is shown by four samples in five."""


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
    would decide it, and at most all that are left. It is empty if only more prompts could.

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
    if data.has_two_sides:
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
    if data.has_two_sides:
        table.attrs["quantity"] += " less losses"
    return table


class _Rows(NamedTuple):
    """What is known of each difference."""

    difference: Floats
    presumed: tuple[Floats, Floats]
    """How far below and above it the truth may lie, by the model alone."""
    skipped: tuple[Floats, Floats]
    """How far down and up the drawn units without a ruling could move it."""
    judged_variance: Floats
    """The variance of the model's own difference over other prompts."""
    prompt_variance: Floats
    """What of that is left in the corrected one."""
    variance: Floats
    freedom: Floats
    """The degrees of freedom of the sample's correction."""
    n_sampled: Ints
    size: Ints
    is_measured: Bools

    def table(self, most: float) -> pd.DataFrame:
        total = (self.variance + self.prompt_variance).clip(0)
        freedom = self.freedom * (total / self.variance.clip(1e-100)).clip(1) ** 2
        measured = half_width(total, np.minimum(freedom, self.size - 1).clip(1))
        presumed = np.hypot(self.presumed, Z_90 * np.sqrt(self.judged_variance.clip(0)))
        below, above = np.where(self.is_measured, measured + np.array(self.skipped), presumed)
        low, high = np.clip([self.difference - below, self.difference + above], -most, most)
        columns = {"difference": self.difference, "low": low, "high": high}
        return pd.DataFrame(columns).assign(
            basis=np.where(self.is_measured, "sample", "model"),
            n_items=self.size,
            n_sampled=self.n_sampled,
            to_sample=pd.array(
                np.where((low > 0) | (high < 0), 0, self._to_sample(np.maximum(-low, high))),
                "Int64",
            ),
        )

    def _to_sample(self, largest: Floats) -> Floats:
        """How many more units to sample, or NaN if all would not show the `largest` gap."""
        per_unit = self.variance * self.n_sampled
        allowed = (self.difference / TO_DECIDE) ** 2 - self.prompt_variance
        needed = np.minimum(np.ceil(per_unit / allowed.clip(1e-100)), self.size) - self.n_sampled
        could = largest**2 > Z_90**2 * (self.prompt_variance + per_unit / self.size)
        more = np.where(could & (needed > 0), needed, np.nan)
        return np.where(self.is_measured, more, np.minimum(FIRST_SAMPLE, self.size))


def _differences(found: GroupMeans, first: Ints, second: Ints) -> pd.DataFrame:
    def of_differences(products: Any) -> Floats:
        table = products.toarray()
        own = table.diagonal()
        return np.asarray(own[first] + own[second] - table[first, second] - table[second, first])

    (mean, low, high), scatter, slope = found.interval, _scatter(found), found.regression.slope
    judged, (below, above) = _departures(found), (mean - low, high - mean)
    prompt_variance = of_differences(judged.T @ judged)
    shared = of_differences(judged[: scatter.totals.shape[0]].T @ scatter.totals)
    down, up = found.if_skipped_differ
    variance, freedom = scatter.of_differences(first, second)
    return _Rows(
        mean[first] - mean[second],
        (np.hypot(below[first], above[second]), np.hypot(above[first], below[second])),
        (down[first] + up[second], up[first] + down[second]),
        prompt_variance,
        slope**2 * prompt_variance + 2 * slope * shared,
        variance,
        freedom,
        found.n_sampled[first] + found.n_sampled[second],
        found.size[first] + found.size[second],
        found.is_measured[first] & found.is_measured[second],
    ).table(np.ptp(found.quantity.bounds))


def _leads(found: GroupMeans) -> pd.DataFrame:
    """Wins less losses are twice the share of wins, less one."""
    (mean, low, high), scatter = found.interval, _scatter(found)
    prompt_variance = 4 * (_departures(found) ** 2).sum(axis=0)
    down, up = found.if_skipped_differ
    return _Rows(
        2 * mean - 1,
        (2 * (mean - low), 2 * (high - mean)),
        (2 * down, 2 * up),
        prompt_variance,
        found.regression.slope**2 * prompt_variance,
        4 * scatter.variance,
        scatter.freedom,
        found.n_sampled,
        found.size,
        found.is_measured,
    ).table(1)


def _scatter(found: GroupMeans) -> Scatter:
    return found.scatter._replace(variance=np.where(found.is_measured, found.scatter.variance, 0))


def _departures(found: GroupMeans) -> Any:
    return departures(found.quantity.predicted, found.groups.code, found.cluster, len(found.size))
