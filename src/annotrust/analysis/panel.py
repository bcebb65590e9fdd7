"""Which annotators of a panel to keep, by a random sample of known answers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.means import skipped_warnings
from annotrust.analysis.measure import Measure
from annotrust.analysis.outcome import Outcome
from annotrust.analysis.quality import WORST_SQUARE, allowing_for_clusters
from annotrust.analysis.verdict import measuring_advice
from annotrust.core import progress
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.content import Content
from annotrust.core.errors import UnavailableError
from annotrust.methods.frames.base import BaseMethod, Context
from annotrust.stats.intervals import Interval, corrected_share, corrected_square
from annotrust.stats.powered import correlation_within, half_width

FOLDS = 5
SIZES = range(1, 11)
"""The sizes of the subsets that are tried. The whole panel comes after them."""
MAX_UNITS, MAX_OPEN = 2000, 1000
"""The most sampled units, and the most other units, that a trial is fitted to."""
MAX_CANDIDATES = 100
MOSTLY = 0.9
REFINED, RIVALS = {3, 4}, 2
"""At these sizes, this many runners-up are tried in the place of those who were chosen."""
SLACK = 1 + 1e-9
ENDLESS = 10**12
TRUST = 0.4
"""The weight of the whole panel's answers to other units, beside the sample's."""


@dataclass(frozen=True, eq=False)
class Panel:
    result: Outcome
    method: BaseMethod
    """The method that aggregates each subset, without the items' content."""

    def __post_init__(self) -> None:
        result = self.result
        if result.data.source.unnamed:
            raise UnavailableError("The votes are unnamed, so there are no annotators to choose.")
        if result.data.sampled.sum() < result.measure.figure.min_sample:
            advice = measuring_advice(result.quality, result.totals, result.data)
            raise UnavailableError(f"No annotators can be chosen yet. {advice}")

    def table(self, sizes: Iterable[int] = SIZES, budget: float = np.inf) -> pd.DataFrame:
        """See `annotrust.panel`."""
        data, everyone = self.result.data, np.flatnonzero(self.result.data.per_annotator)
        taught = self._taught(self._excerpt)
        products = self._products(self._excerpt, taught)
        chosen = {
            size: self._chosen(products, size, budget) for size in sizes if size < len(everyone)
        }
        chosen = {size: own for size, own in chosen.items() if len(own) == size}
        with progress.stage("Trying subsets"):
            for size in chosen.keys() & REFINED:
                rivals = np.append(chosen[size], self._chosen(products, size + RIVALS, np.inf))
                chosen[size] = self._closest(
                    taught, pd.unique(rivals)[: size + RIVALS], size, budget
                )
            losses = {size: self._cross_validated(size, budget) for size in chosen}
        whole = self.result.measure.held_out[np.cumsum(data.is_known)[self.units] - 1]
        whole = self.result.measure.observed(whole, self.units)
        best = losses[1] if 1 in losses and budget == np.inf else self._cross_validated(1, np.inf)
        if not data.who.cost[everyone].sum() > budget:
            chosen[len(everyone)] = everyone
            losses[len(everyone)] = whole
        rows = [
            (data.annotators[own].tolist(), *self._figure(losses[size]), data.who.cost[own].sum())
            for size, own in chosen.items()
        ]
        columns = ["annotators", "estimate", "low", "high", "cost"]
        table = pd.DataFrame(rows, pd.Index(chosen, name="size"), columns)
        lead = self._lead(whole, best)
        beats = "yes" if lead.low > 0 else "no" if lead.high <= 0 else "cannot tell yet"
        table.attrs = {"voices": self.voices, "lead": lead._asdict(), "beats_best": beats}
        answered = min(np.isfinite(own[:, 0]).mean() for own in (best, *losses.values()))
        sparse = (
            f"Some subsets answered only {answered:.0%} of the sample, and are scored on that "
            "part. Those who answered more are preferred."
        )
        table.attrs["warnings"] = [sparse] * bool(answered < MOSTLY) + skipped_warnings(data)
        return table

    @cached_property
    def units(self) -> Ints:
        """The sample, in a random order."""
        sampled = np.flatnonzero(self.result.data.sampled)
        return np.random.default_rng(0).permutation(sampled)[:MAX_UNITS]

    @property
    def voices(self) -> float:
        """How many annotators with independent errors would tell as much as those of a unit."""
        errors = _errors(self.result.measure, self.units)
        apart = errors["error"] - errors.groupby("annotator")["error"].transform("mean")
        spread = np.sqrt((apart**2).groupby(errors["annotator"]).transform("mean"))
        place = errors["place"].to_numpy()
        size = len(place) / max(len(np.unique(place)), 1)
        correlation = correlation_within(apart.to_numpy(), spread.to_numpy(), place)
        return float(size / (1 + (size - 1) * np.clip(correlation, 0, 1)))

    @cached_property
    def _excerpt(self) -> Any:
        data = self.result.data
        others = np.random.default_rng(0).permutation(np.flatnonzero(~data.is_known))[:MAX_OPEN]
        units = np.append(self.units, others)
        part = data.knowing(np.isin(np.arange(data.n_units), self.units))
        part = part.take(np.isin(data.unit, units))
        if not data.has_two_sides:
            part = part.with_items(data.items[np.sort(units)])
        part = part.with_units(data.unit_ids(units))
        return part if data.EXACT_TEXT else replace(part, content=Content())

    def _taught(self, seen: Any) -> Any:
        """The data `seen`, with the whole panel's final answers as gold for its open units."""
        units = np.flatnonzero((seen.per_unit > 0) & ~seen.is_known)
        answers = seen.known.copy()
        answers[units] = self._measure(seen, seen).final(units)
        return seen.with_gold(answers)

    def _products(self, seen: Any, taught: Any) -> pd.DataFrame:
        """The mean product of each two annotators' errors."""
        units = np.flatnonzero(seen.per_unit)
        is_known = seen.is_known[units]
        errors = _errors(replace(self.result.measure, data=taught), units)
        busiest = errors["annotator"].value_counts().index[:MAX_CANDIDATES]
        table = errors[errors["annotator"].isin(busiest)].pivot(
            index="place", columns="annotator", values="error"
        )
        weight = np.where(is_known, (1 - TRUST) / is_known.sum(), TRUST / max(np.sum(~is_known), 1))
        # No answer counts as one of the worst annotator.
        filled = table.fillna(np.sqrt((table**2).mean().max()) + 1e-6).to_numpy()
        products = (filled.T * weight[table.index]) @ filled
        return pd.DataFrame(products, table.columns, table.columns)

    def _measure(self, data: Any, seen: Any) -> Measure[Any, Any]:
        """The measure of a fit that has only the known answers of `seen`."""
        with progress.reporting_to(None):
            return type(self.result.measure)(data, self.method.fit(seen, Context()), self.method)

    def _chosen(self, products: pd.DataFrame, size: int, budget: float) -> Ints:
        """Choose annotators in turn, each lowering the mean square of their mean error most.

        That favours those who seldom err, and among them those who err on other units. Each must
        leave enough of the budget for the cheapest of the rest.
        """
        cost, table = np.nan_to_num(self.result.data.who.cost[products.index]), products.to_numpy()
        left, chosen = np.argsort(cost, kind="stable"), list[int]()
        for rest in range(min(size, len(left)))[::-1]:
            total = cost[chosen].sum() + cost[left[:rest]].sum() + cost[left].clip(cost[left[rest]])
            added = table.diagonal()[left] + 2 * table[left][:, chosen].sum(axis=1)
            if not (can := total <= budget * SLACK).any():
                break
            chosen.append(left[best := np.where(can, added.round(12), np.inf).argmin()])
            left = np.delete(left, best)
        return np.asarray(products.index[chosen])

    def _closest(self, taught: Any, rivals: Ints, size: int, budget: float) -> Ints:
        """The subset whose own fit is closest to the whole panel's, which averages cannot show."""
        seen, cost = self._excerpt, np.nan_to_num(self.result.data.who.cost)
        units = np.flatnonzero(taught.is_known & ~seen.is_known)

        def loss(own: Ints) -> float:
            rows = np.isin(seen.annotator, own)
            measure = self._measure(taught.take(rows), seen.take(rows))
            return float(measure.observed(measure.predictions[units], units)[:, 0].sum())

        subsets = map(np.array, combinations(rivals, size))
        return min((own for own in subsets if cost[own].sum() <= budget * SLACK), key=loss)

    def _cross_validated(self, size: int, budget: float) -> Floats:
        """The sample's losses, where neither the choice nor the fit has seen a unit's answer.

        They are NaN where none of the chosen annotators answered.
        """
        losses = np.zeros((len(self.units), 2))
        for is_out, seen, products in self._folds:
            rows = np.isin(seen.annotator, self._chosen(products, size, budget))
            measure = self._measure(self._excerpt.take(rows), seen.take(rows))
            out = measure.data.locate_units(self.result.data.unit_ids(self.units[is_out]))
            found = measure.observed(measure.predictions[out], out)
            losses[is_out] = np.where(measure.data.per_unit[out, None] > 0, found, np.nan)
        return losses

    @cached_property
    def _folds(self) -> list[tuple[Bools, Any, pd.DataFrame]]:
        """Which of `units` each leaves out, the excerpt without their answers, and its products."""
        fold, part, found = self.result.measure.folds(self.units, FOLDS), self._excerpt, []
        for is_out in (fold == k for k in np.unique(fold)):
            seen = part.knowing(part.among(self.result.data.unit_ids(self.units[~is_out])))
            found.append((is_out, seen, self._products(seen, self._taught(seen))))
        return found

    def _figure(self, losses: Floats) -> Floats:
        """The figure on the open units, or if there are none, on further units like these."""
        data, figure = self.result.data, self.result.measure.figure
        is_answered = np.isfinite(losses[:, 0])
        units, losses = self.units[is_answered], losses[is_answered]
        if np.count_nonzero(losses[:, 1]) < FOLDS:
            return np.full(3, np.nan)
        corrected = corrected_share if figure.is_share else corrected_square
        weights = data.sample_weights[units]
        loss = corrected(losses, 0 * losses, weights, np.zeros(2), ENDLESS)
        loss = allowing_for_clusters(loss, losses, weights, data.sample_clusters[units])
        loss = loss.widened(1 + len(self.units) / (self.result.totals.open.count or ENDLESS))
        worst = 1 if figure.is_share else WORST_SQUARE * loss.estimate
        unseen = data.rulings.coverage.skipped_share * max(worst - loss.high, 0)
        bounded = np.add(loss, [0, 0, unseen]).clip(0, 1 if figure.is_share else None)
        estimate, *ends = figure.value(bounded)
        return np.array([estimate, *np.sort(ends)])

    def _lead(self, one: Floats, other: Floats) -> Interval:
        """How much better the first figure is where the other has answers, by the jackknife."""
        data, figure = self.result.data, self.result.measure.figure
        is_answered = np.isfinite(other[:, 0])
        units, one, other = self.units[is_answered], one[is_answered], other[is_answered]
        weights, cluster = data.sample_weights[units], data.sample_clusters[units]
        if len(np.unique(cluster)) < FOLDS:
            return Interval(np.nan, np.nan, np.nan)
        values = []
        for losses in (one, other):
            sums = pd.DataFrame(losses * weights[:, None]).groupby(cluster).sum().to_numpy()
            loss, cases = (sums.sum(axis=0) - np.vstack([[0, 0], sums])).T
            values.append(figure.value(loss.clip(0) / cases.clip(1e-9)))
        lead, *others = np.subtract(*values) * (-1 if figure.is_error else 1)
        half = float(
            half_width(np.var(others) * (len(others) - 1), np.array(max(len(others) - 1, 1)))
        )
        return Interval(float(lead), float(lead - half), float(lead + half))


def _errors(measure: Measure[Any, Any], units: Ints) -> pd.DataFrame:
    """The mean `error` of each `annotator` at each `place` in these known units."""
    data = measure.data
    place = pd.Index(units).get_indexer(data.unit)
    rows = np.flatnonzero((place >= 0) & data.opens_reading)
    table = pd.DataFrame({"annotator": data.annotator[rows], "place": place[rows]})
    table = table.assign(error=measure.answer_errors(rows)).dropna()
    return table.groupby(["annotator", "place"], as_index=False).mean()
