"""The caller's terms for a plan, checked: who may be asked what, how often and at what cost."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annotrust.analysis.accepting import settled
from annotrust.analysis.outcome import Outcome
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.errors import SettingError, preview
from annotrust.core.ids import as_text, encode, locate
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.tables.loading import load_table
from annotrust.io.read.tables.table import Table

Allowed = tuple[Ints, Ints]
"""Items and annotators, in pairs that are sorted by item."""
NEARLY_FREE = 1e-6


@dataclass(frozen=True, kw_only=True)
class Terms:
    """The keywords of `annotrust.route`."""

    budget: float
    candidates: Any = None
    capacity: Any = None
    costs: Any = None
    target: float | None = None

    def workforce(self, result: Outcome, *named: Any) -> tuple[pd.Index, Floats, Floats]:
        """All who could be asked, how many answers each can give, and what one costs."""
        capacity = read_amounts(self.capacity, "capacity", "capacity")
        costs = read_amounts(self.costs, "costs", "cost")
        if costs is None and np.isfinite(listed := result.data.who.cost).any():
            # Whoever has no price is taken for the dearest, and whoever is free for nearly so.
            dearest = np.nanmax(listed) or 1
            prices = np.nan_to_num(listed, nan=dearest).clip(dearest * NEARLY_FREE)
            costs = pd.Series(prices, result.data.annotators)
        priced = [amounts.index for amounts in (capacity, costs) if isinstance(amounts, pd.Series)]
        annotators = extended(result.data.annotators, result.model.annotators, *priced, *named)
        room, cost = (
            per_annotator(capacity, annotators, np.inf),
            per_annotator(costs, annotators, 1.0),
        )
        if not (room >= 0).all() or not (cost > 0).all():
            raise SettingError("Every capacity must be 0 or more, and every cost above 0.")
        return annotators, room, cost

    def on_items(self, result: Outcome) -> "Market":
        """The market for a kind whose units are items. Codes past the result's own are new ones."""
        items, allowed, named = result.data.items, None, []
        if self.candidates is not None:
            table = load_table(self.candidates, "candidates", ReadOptions())
            offered, named = _column(table, "item"), [_column(table, "annotator")]
            items = extended(items, offered)
        annotators, room, cost = self.workforce(result, *named)
        if named:
            cells = locate(offered, items) * len(annotators) + locate(named[0], annotators)
            allowed = np.divmod(np.unique(cells), len(annotators))
        wanted = np.ones(len(items), dtype=bool)
        if self.target is not None:
            wanted[: result.data.n_items] = ~settled(result, target=self.target)
        return Market(items, annotators, room, cost, allowed, wanted)


class Market(NamedTuple):
    items: pd.Index
    annotators: pd.Index
    room: Floats
    cost: Floats
    allowed: Allowed | None
    """None allows anyone any item."""
    wanted: Bools

    def plan(self, rows: list[tuple[int, int, float]]) -> pd.DataFrame:
        """The plan as a table with the best buy first, from rows of item, annotator and gain."""
        item, annotator, gain = np.reshape(rows, (-1, 3)).T
        item, annotator = item.astype(int), annotator.astype(int)
        plan = {"item": self.items[item], "annotator": self.annotators[annotator], "gain": gain}
        order = np.argsort(-gain / self.cost[annotator], kind="stable")
        return pd.DataFrame(plan).iloc[order].reset_index(drop=True)


def read_amounts(amounts: Any, option: str, column: str) -> pd.Series | float | None:
    """One number for everyone, or numbers by annotator from a mapping, a table or a file."""
    if amounts is None or isinstance(amounts, Real):
        return None if amounts is None else float(amounts)
    if not isinstance(amounts, Mapping | pd.Series):
        table = load_table(amounts, option, ReadOptions())
        amounts = _column(table, column).set_axis(_column(table, "annotator"))
    numbers = pd.to_numeric(pd.Series(amounts), errors="coerce").astype(float)
    unusable = numbers.isna().to_numpy() | as_text(numbers.index).duplicated()
    if unusable.any():
        who = preview(numbers.index[unusable])
        raise SettingError(f"{option} needs exactly one number per annotator. Mend it for {who}.")
    return numbers


def per_annotator(
    amounts: pd.Series | float | None, annotators: pd.Index, default: float
) -> Floats:
    """`amounts` in the order of `annotators`, with `default` for those not named."""
    if not isinstance(amounts, pd.Series):
        return np.full(len(annotators), default if amounts is None else amounts)
    return np.append(amounts.to_numpy(), default)[locate(annotators, amounts.index)]


def extended(known: pd.Index, *mentioned: Any) -> pd.Index:
    """`known`, followed by the mentioned ids that it lacks."""
    for ids in mentioned:
        distinct = encode(ids, str(known.name))[1]
        new = distinct[locate(distinct, known) < 0]
        known = known.append(new) if len(new) else known
    return known


def _column(table: Table, role: str) -> pd.Series:
    name = role if table.has(role) else table.find(role) if role in ("item", "annotator") else None
    if name is None:
        raise table.error(f"needs a column {role!r}, but has {preview(table.columns, 30)}.")
    return table.ids(name, role)
