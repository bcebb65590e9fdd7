"""Which comparisons to ask for next: those whose answers say most about the scores."""

import heapq
import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from annotrust.analysis.routing.terms import Terms
from annotrust.core.arrays import Floats, Ints
from annotrust.core.comparisons import Comparisons, PairFit, mean_sigmoid
from annotrust.core.errors import check_share, preview
from annotrust.core.ids import locate
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.pairs.tables import pair_columns
from annotrust.io.read.tables.loading import load_table
from annotrust.kinds.pair.order import are_separate_tasks
from annotrust.kinds.pair.result import PairResult

NEIGHBOURS = 10
"""An item is offered against this many of those ranked just below it."""
REPEATED = 0.1
"""Where annotators had more than this share of their pairs again, a pair can be asked afresh."""

Offer = tuple[int, int]


def plan_comparisons(result: PairResult, terms: Terms) -> pd.DataFrame:
    """`gain` is the expected information about the scores, in bits."""
    data, fit = result.data, result.fit
    who: list[pd.Series] = []
    if terms.candidates is None:
        listed = _neighbours(data, fit)
    else:
        listed, who = _read_offers(terms.candidates, data)
    annotators, room, cost = terms.workforce(result, *who)
    offers: dict[Offer, Any] = {offer: [] if who else slice(None) for offer in listed}
    for names in who:
        for offer, annotator in zip(listed, locate(names, annotators), strict=True):
            offers[offer].append(annotator)
    for offer in _settled(data, fit, list(offers), terms.target):
        offers.pop(offer, None)
    offers = {offer: allowed for offer, allowed in offers.items() if offer[0] != offer[1]}

    skill = result.model.parameters_for(annotators)["skill"].clip(0)
    rows = _Planner(data, fit, skill, room, cost).plan(offers, float(terms.budget))
    left, right, annotator = np.array([row[:3] for row in rows], dtype=int).reshape(-1, 3).T
    ids = {"left": data.items[left], "right": data.items[right], "annotator": annotators[annotator]}
    return pd.DataFrame({**ids, "gain": np.array([row[3] for row in rows], dtype=float)})


class _Planner:
    """Takes the best buy, narrows the two scores as its answer would, and repeats."""

    def __init__(
        self, data: Comparisons, fit: PairFit, skill: Floats, room: Floats, cost: Floats
    ) -> None:
        self.fit, self.skill, self.room, self.cost = fit, skill, room.copy(), cost
        self.variance, self.lefts = fit.variance.copy(), 2 * data.per_item - data.n_compared
        # Of each group's mean, which comparisons within that group leave as it is.
        self.level = float(fit.parameters["spread"]) ** 2 / np.bincount(fit.group)
        self.level[np.bincount(fit.group) == 1] = 0
        self.votes = data.by_unit()
        self.keys = data.pairs.first * data.n_items + data.pairs.second
        distinct = len(pd.unique(data.pairs.of_answer * data.n_annotators + data.annotator))
        self.may_repeat = data.entries is not None or distinct < (1 - REPEATED) * len(data)
        self.asked: dict[Offer, list[int]] = {}

    def plan(self, offers: dict[Offer, Any], budget: float) -> list[tuple[int, int, int, float]]:
        """Gains only fall, so an offer is priced again only when its old price leads."""
        first, second = np.array(list(offers), dtype=int).reshape(-1, 2).T
        bound = np.log2(1 + self.skill.max(initial=0) ** 2 / 4 * self._unknown(first, second)) / 2
        heap = list(zip((-bound / self.cost.min(initial=np.inf)).tolist(), offers, strict=True))
        heapq.heapify(heap)
        rows = []
        while heap and np.any((self.cost <= budget + 1e-9) & (self.room >= 1)):
            _, offer = heapq.heappop(heap)
            weight = self._weights(offer, offers[offer]) * (self.cost <= budget + 1e-9)
            gain = np.log2(1 + weight * self._unknown(*offer)) / 2
            j = int(np.argmax(gain / self.cost))
            if (price := -gain[j] / self.cost[j]) > -1e-12:
                continue
            if not heap or price <= heap[0][0]:
                rows.append((*self._ask(offer, j, weight[j]), j, gain[j]))
                budget -= self.cost[j]
            heapq.heappush(heap, (price, offer))
        return rows

    def _unknown(self, a: Any, b: Any) -> Any:
        """The variance of the gap between two items."""
        one, other = self.fit.group[a], self.fit.group[b]
        between = (self.level[one] + self.level[other]) * (one != other)
        return self.variance[a] + self.variance[b] + between

    def _weights(self, offer: Offer, allowed: Any) -> Floats:
        """What each annotator's answer would add to the gap's precision, if they may be asked."""
        (a, b), skill = offer, self.skill
        gap = self.fit.strength[a] - self.fit.strength[b]
        p = mean_sigmoid(skill * gap, skill**2 * self._unknown(a, b))
        weight = np.zeros(len(skill))
        weight[allowed] = (skill**2 * p * (1 - p) * (self.room >= 1))[allowed]
        weight[self._asked(offer)] = 0
        return weight

    def _asked(self, offer: Offer) -> list[int]:
        if offer not in self.asked:
            key = offer[0] * len(self.variance) + offer[1]
            pair, end = np.searchsorted(self.keys, [key, key + 1])
            rows = slice(self.votes.offsets[pair], self.votes.offsets[end])
            self.asked[offer] = [] if self.may_repeat else list(self.votes.annotator[rows])
        return self.asked[offer]

    def _ask(self, offer: Offer, annotator: int, weight: float) -> Offer:
        """Book the comparison. The item that has been on the left less often goes there."""
        items, groups = list(offer), self.fit.group[list(offer)]
        shrink = weight / (1 + weight * self._unknown(*offer))
        self.variance[items] -= shrink * self.variance[items] ** 2
        if groups[0] != groups[1]:
            self.level[groups] -= shrink * self.level[groups] ** 2
        self.room[annotator] -= 1
        self.asked[offer].append(annotator)
        left, right = sorted(offer, key=self.lefts.__getitem__)
        self.lefts[[left, right]] += [1, -1]
        return left, right


def _neighbours(data: Comparisons, fit: PairFit) -> list[Offer]:
    """Near equals say most. They may be from different groups, unless those are separate tasks."""
    task = fit.group * are_separate_tasks(data, fit)
    order = np.lexsort((fit.strength, task))
    steps = range(1, NEIGHBOURS + 1)
    a, b = np.concatenate([[order[:-step], order[step:]] for step in steps], axis=1)
    return _offers(a[task[a] == task[b]], b[task[a] == task[b]])


def _read_offers(candidates: Any, data: Comparisons) -> tuple[list[Offer], list[pd.Series]]:
    """The pair of each row, and the column of who may be asked, if there is one."""
    table = load_table(candidates, "candidates", ReadOptions())
    if not (pair := [*pair_columns(table, ReadOptions()).values()][:2]):
        raise table.error(
            f"needs the columns left and right, but has {preview(table.columns, 30)}."
        )
    ids = pd.concat([table.ids(name, "item") for name in pair])
    if (is_new := (codes := locate(ids, data.items)) < 0).any():
        raise table.error(
            f"the result has no item {preview(ids[is_new].unique(), 3)}. To plan for new items, "
            "list them in items (--items) when you aggregate."
        )
    who = table.find("annotator", besides=pair)
    return _offers(*codes.reshape(2, -1)), [] if who is None else [table.ids(who, "annotator")]


def _settled(data: Comparisons, fit: PairFit, offers: list[Offer], target: Any) -> list[Offer]:
    """The known pairs, and those whose order is at least as probable as `target`."""
    if target is not None:
        check_share("target", target)
    first, second = np.array(offers, dtype=int).reshape(-1, 2).T
    gap, variance = fit.gap(first, second)
    is_sure = special.ndtr(np.abs(gap) / np.sqrt(variance)) >= (
        math.inf if target is None else target
    )
    known = (side[data.is_known & (data.entries is None)] for side in data.pairs[:2])
    return _offers(*known) + _offers(first[is_sure], second[is_sure])


def _offers(a: Ints, b: Ints) -> list[Offer]:
    return list(zip(np.minimum(a, b).tolist(), np.maximum(a, b).tolist(), strict=True))
