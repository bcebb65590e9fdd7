"""Where to spend the next labels."""

from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.assessment import Assessment
from annotrust.analysis.routing import terms
from annotrust.analysis.routing.gain import Outlook, beliefs
from annotrust.analysis.routing.planner import Pairs, Planner
from annotrust.core import progress
from annotrust.core.arrays import Bools
from annotrust.core.errors import SettingError, check_share
from annotrust.core.ids import locate
from annotrust.core.labelling import for_choice

TRIAL_LABELS = 5
TRIAL_SHARE = 0.1


def plan_labels(
    result: Assessment,
    *,
    budget: float,
    candidates: Any = None,
    capacity: Any = None,
    costs: Any = None,
    target: float | None = None,
) -> pd.DataFrame:
    """`annotrust.route` for one class per item."""
    data, items = result.data, result.data.items
    capacity = terms.read_amounts(capacity, "capacity", "capacity")
    costs = terms.read_amounts(costs, "costs", "cost")
    named = [amounts.index for amounts in (capacity, costs) if isinstance(amounts, pd.Series)]
    annotators, pairs = terms.extended(data.annotators, result.model.annotators, *named), None
    if candidates is not None:
        allowed = terms.read_candidates(candidates)
        items = terms.extended(items, allowed["item"])
        annotators = terms.extended(annotators, allowed["annotator"])
        pairs = _encode(allowed, items, annotators)
    room = terms.per_annotator(capacity, annotators, np.inf)
    cost = terms.per_annotator(costs, annotators, 1.0)
    if not (room >= 0).all() or not (cost > 0).all():
        raise SettingError("Every capacity must be 0 or more, and every cost above 0.")
    wanted = np.ones(len(items), dtype=bool)
    if target is not None:
        wanted[: data.n_items] = ~settled(result, target=target)

    with progress.stage("Routing"):
        outlook = Outlook(result, len(items), annotators)
        planner = Planner(outlook, budget=budget, room=room, cost=cost, wanted=wanted)
        _try_newcomers(planner, outlook.is_newcomer, pairs)
        planner.fill(np.ones(len(annotators), dtype=bool), pairs, budget)
    rows = np.array(planner.rows).reshape(-1, 3)
    item, annotator, gain = rows[:, 0].astype(int), rows[:, 1].astype(int), rows[:, 2]
    plan = pd.DataFrame({"item": items[item], "annotator": annotators[annotator], "gain": gain})
    return plan.iloc[np.argsort(-gain / cost[annotator], kind="stable")].reset_index(drop=True)


@for_choice
def settled(result: Assessment, *, target: float = 0.95) -> pd.Series:
    """For each item, whether its label is at least as probable as `target`.

    >>> share_done = annotrust.settled(result, target=0.95).mean()
    """
    check_share("target", target)
    return pd.Series(beliefs(result).max(axis=1) >= target, result.data.items, name="settled")


def _try_newcomers(planner: Planner, newcomers: Bools, pairs: Pairs | None) -> None:
    """Set a little aside for those without a record, who could otherwise never earn one."""
    if not newcomers.any():
        return
    allowance = min(
        max(TRIAL_SHARE * planner.budget, planner.cost[newcomers].min()), planner.budget / 2
    )
    floor = planner.budget - allowance
    for _ in range(TRIAL_LABELS):
        # One label each per turn, so that the first in line does not take the whole allowance.
        held_back = np.where(newcomers, np.maximum(planner.room - 1, 0), 0)
        planner.room[newcomers] = np.minimum(planner.room[newcomers], 1)
        planner.fill(newcomers, pairs, planner.budget - floor)
        planner.room += held_back


def _encode(allowed: pd.DataFrame, items: pd.Index, annotators: pd.Index) -> Pairs:
    item, annotator = locate(allowed["item"], items), locate(allowed["annotator"], annotators)
    return np.divmod(np.unique(item * len(annotators) + annotator), len(annotators))
