"""A plan: a trial for newcomers, and then the best buys."""

import numpy as np
import pandas as pd

from annotrust.analysis.outcome import Outcome
from annotrust.analysis.routing.terms import Allowed, Terms
from annotrust.core import progress
from annotrust.core.arrays import Bools
from annotrust.kinds.choice.routing.gain import Outlook
from annotrust.kinds.choice.routing.planner import Planner

TRIAL_LABELS = 5
TRIAL_SHARE = 0.1


def plan_labels(result: Outcome, terms: Terms) -> pd.DataFrame:
    """`gain` is the expected fall in the item's Brier score."""
    items, annotators, room, cost, allowed, wanted = market = terms.on_items(result)
    with progress.stage("Routing"):
        outlook = Outlook(result, len(items), annotators)
        planner = Planner(outlook, budget=terms.budget, room=room, cost=cost, wanted=wanted)
        _try_newcomers(planner, outlook.is_newcomer, allowed)
        planner.fill(np.ones(len(annotators), dtype=bool), allowed, terms.budget)
    return market.plan(planner.rows)


def _try_newcomers(planner: Planner, newcomers: Bools, pairs: Allowed | None) -> None:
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
