"""The greedy plan: again and again, the pair with the most gain per cost."""

import heapq
from collections.abc import Iterator

import numpy as np

from annotrust.analysis.routing.terms import Allowed
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.kinds.choice.routing.gain import BLOCK_CELLS, Outlook

WINDOW_ANNOTATORS = 256
SLACK = 1e-9  # Ten labels at 0.1 fit a budget of 1.


class Planner:
    """A plan in the making, with what is left of the budget and of everyone's capacity."""

    def __init__(
        self, outlook: Outlook, *, budget: float, room: Floats, cost: Floats, wanted: Bools
    ) -> None:
        self.outlook, self.budget, self.room, self.cost = outlook, budget, room.copy(), cost
        self.doubt = outlook.doubt * wanted
        self.planned = np.zeros(outlook.n_items)
        """Per item, the summed strength of the labels planned for it."""
        self.rows: list[tuple[int, int, float]] = []
        data = outlook.result.data
        self._answered = self._keys(data.item, data.annotator)

    def fill(self, annotators: Bools, candidates: Allowed | None, limit: float) -> None:
        """Spend up to `limit` on these annotators, within `candidates` if there are any."""
        floor = max(self.budget - limit, 0)
        if candidates is not None:
            allowed = annotators[candidates[1]]
            self._spend((candidates[0][allowed], candidates[1][allowed]), floor, np.inf)
            return
        for window, most in self._windows(annotators, floor):
            self._spend(window, floor, most)

    def _windows(self, annotators: Bools, floor: float) -> Iterator[tuple[Allowed, float]]:
        """The best free annotators by the most doubtful items, so that no table is of all pairs.

        With each comes how many labels to take from it before looking at the other items again.
        """
        data, open_items = self.outlook.result.data, self.doubt > 0
        worth = np.maximum(self.outlook.accuracy - 1 / data.n_classes, 0) ** 2 / self.cost
        width = WINDOW_ANNOTATORS + int(data.per_item.max(initial=0))
        while (free := annotators & self._can_take(slice(None), floor)).any() and open_items.any():
            who = _best(worth, free, width)
            items = _best(self.doubt / (1 + self.planned), open_items, BLOCK_CELLS // len(who) + 1)
            before = len(self.rows)
            most = np.inf if len(items) == open_items.sum() else len(items) / 4
            yield (np.repeat(items, len(who)), np.tile(who, len(items))), most
            if len(self.rows) == before:
                open_items[items] = False

    def _spend(self, pairs: Allowed, floor: float, most: float) -> None:
        item, annotator = self._unasked(*pairs)
        if not len(item):
            return
        strength = self.outlook.strength(item, annotator)
        starts = np.flatnonzero(np.diff(item, prepend=-1))
        value = self._gain(item, strength) / self.cost[annotator]
        spans = map(slice, starts, np.r_[starts[1:], len(item)])
        best = np.maximum.reduceat(value, starts)
        # Values only ever fall, so an entry is a bound that needs a second look only at the top.
        heap = list(zip((-best).tolist(), item[starts].tolist(), spans, strict=True))
        heapq.heapify(heap)
        most += len(self.rows)
        cheapest = self.cost[annotator].min()
        while heap and len(self.rows) < most and self.budget - cheapest + SLACK >= floor:
            _, i, span = heapq.heappop(heap)
            who, gain = annotator[span], self._gain(i, strength[span])
            value = gain / self.cost[who] * self._can_take(who, floor)
            k = value.argmax()
            if value[k] <= 0:
                continue
            if not heap or value[k] >= -heap[0][0]:
                self._take(i, int(who[k]), float(gain[k]), strength[span][k])
                strength[span][k] = 0
            heapq.heappush(heap, (-float(value[k]), i, span))

    def _gain(self, item: Ints | int, strength: Floats) -> Floats:
        """Labels of total strength `s` leave `doubt / (1 + s)`, so each adds less than the last."""
        before = 1 + self.planned[item]
        return self.doubt[item] * strength / (before * (before + strength))

    def _can_take(self, who: Ints | slice, floor: float) -> Bools:
        return (self.room[who] >= 1) & (self.budget - self.cost[who] + SLACK >= floor)

    def _take(self, item: int, annotator: int, gain: float, strength: float) -> None:
        self.rows.append((item, annotator, gain))
        self.planned[item] += strength
        self.room[annotator] -= 1
        self.budget -= self.cost[annotator]

    def _unasked(self, item: Ints, annotator: Ints) -> Allowed:
        keys, fresh = self._keys(item, annotator), self.doubt[item] > 0
        planned = np.array([row[:2] for row in self.rows], dtype=np.int64).reshape(-1, 2)
        for asked in (self._answered, np.sort(self._keys(*planned.T))):
            fresh &= np.append(asked, -1)[np.searchsorted(asked, keys)] != keys
        return item[fresh], annotator[fresh]

    def _keys(self, item: Ints, annotator: Ints) -> Ints:
        return item.astype(np.int64) * self.outlook.n_annotators + annotator


def _best(values: Floats, allowed: Bools, count: int) -> Ints:
    """The positions of the highest allowed values, in ascending order."""
    positions = np.flatnonzero(allowed)
    return np.sort(positions[np.argsort(-values[positions], kind="stable")[:count]])
