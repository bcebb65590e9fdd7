"""A plan for any kind: the item with the highest expected loss gets the best free annotator."""

import heapq

import numpy as np
import pandas as pd

from annotrust.analysis.audit.terms import CULPRITS
from annotrust.analysis.outcome import Outcome
from annotrust.analysis.routing.terms import Terms
from annotrust.core.arrays import Floats


def plan_by_loss(result: Outcome, terms: Terms) -> pd.DataFrame:
    """`gain` is the fall in the item's expected loss, if answers add up as precisions do."""
    data, market = result.data, terms.on_items(result)
    room, cost, budget = market.room.copy(), market.cost, terms.budget + 1e-9
    worth, n_new = _worth(result, market.annotators), len(market.items) - data.n_items
    loss = result.measure.expected_loss * ~data.is_known
    loss = np.append(loss, np.full(n_new, loss.max(initial=0))) * market.wanted
    answered = data.sum_by_item(worth[data.annotator] * data.opens_reading)
    weight = 1 + np.append(answered, np.zeros(n_new))
    offsets = np.append(data.offsets, np.full(n_new, len(data)))

    rows: list[tuple[int, int, float]] = []
    planned: dict[int, list[int]] = {}
    cheapest = cost.min(initial=np.inf)
    queue = [(-loss[i] / weight[i], i) for i in np.flatnonzero(loss > 0).tolist()]
    heapq.heapify(queue)
    while queue and (is_free := (room >= 1) & (cost <= budget) & (worth > 0)).any():
        i = heapq.heappop(queue)[1]
        if market.allowed is not None:
            offered = market.allowed[1][slice(*np.searchsorted(market.allowed[0], [i, i + 1]))]
            is_free &= np.bincount(offered, minlength=len(room)) > 0
        is_free[[*data.annotator[offsets[i] : offsets[i + 1]], *planned.get(i, ())]] = False
        if is_free.any():
            j = int(np.argmax(is_free * worth / cost))
            # Where only a dearer annotator is left, the item waits for its turn at that price.
            if queue and (price := -loss[i] / weight[i] * (cheapest / cost[j])) > queue[0][0]:
                heapq.heappush(queue, (price, i))
                continue
            weight[i] += worth[j]
            rows.append((i, j, gain := loss[i] * worth[j] / weight[i]))
            planned.setdefault(i, []).append(j)
            loss[i], room[j], budget = loss[i] - gain, room[j] - 1, budget - cost[j]
            heapq.heappush(queue, (-loss[i] / weight[i], i))
    return market.plan(rows)


def _worth(result: Outcome, annotators: pd.Index) -> Floats:
    """The square of the middle of each one's interval, relative to a typical annotator's."""
    audit = result.audit
    middle = audit[list(result.auditor.columns[0].ends)].mean(axis=1).clip(lower=0)
    middle = middle.mask(audit["flag"].isin(CULPRITS), 0)
    worth = (middle / middle[middle > 0].median()).to_numpy() ** 2
    return np.nan_to_num(np.append(worth, np.ones(len(annotators) - len(worth))), nan=1)
