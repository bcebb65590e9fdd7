"""`route`: where to spend the next answers."""

from math import inf
from numbers import Real
from typing import Any

import pandas as pd

from annotrust.analysis.routing.terms import Terms
from annotrust.core.errors import SettingError
from annotrust.pipeline.results import Result
from annotrust.registry import kind_of


def route(
    result: Result,
    *,
    budget: float,
    candidates: Any = None,
    capacity: Any = None,
    costs: Any = None,
    target: float | None = None,
) -> pd.DataFrame:
    """Whom to ask about which item next: `item`, `annotator` and `gain`, the best buy first.

    `gain` is the expected fall in the item's loss, such as its Brier score, on top of the labels
    planned before. Nobody is asked about an item twice. Items and annotators unknown to `result`
    count as new. For comparisons, a plan and its candidates have `left` and `right`.

    For classes, an annotator's accuracy is moved 30% of the way to the top of its interval, which
    favours those about whom little is known. Newcomers share a tenth of the budget, for up to five
    trial labels each. Without `candidates`, only about 256 of the best free annotators are
    considered at a time, so a specialist who is poor overall can be missed in a larger crowd.
    `auto` plans on its raw posterior, since no label would remove the doubt that calibration adds.

    For comparisons, `gain` is the expected information in bits. The plan evens out the sides, and
    links separate groups of items unless they are plainly separate tasks. For the other kinds, the
    item with the highest expected loss gets the best free annotator per cost.

    Parameters
    ----------
    budget
        How much to spend. Without `costs`, the number of labels.
    candidates
        The allowed pairs: a table or file with `item` and `annotator`. By default, all of them.
    capacity
        The most labels that an annotator can take: one number, or numbers by annotator as a
        mapping or a table with `annotator` and `capacity`. Those not named have no limit.
    costs
        The price of a label, in the same forms (column `cost`). Those not named cost 1.
        By default they are those in the table of `annotators`, if it has any.
    target
        Spend nothing on the items that are `settled` at this confidence.

    Examples
    --------
    >>> plan = annotrust.route(result, budget=20, target=0.95)
    """
    if not isinstance(budget, Real) or not 0 <= float(budget) < inf:
        raise SettingError(f"budget must be a number from 0, not {budget!r}.")
    terms = {"candidates": candidates, "capacity": capacity, "costs": costs, "target": target}
    return kind_of(result.data).route(result, Terms(budget=budget, **terms))
