"""`panel`: which annotators to keep."""

from math import inf
from numbers import Real

import numpy as np
import pandas as pd

from annotrust.analysis.panel import Panel
from annotrust.core.errors import SettingError, preview
from annotrust.pipeline.results import Result
from annotrust.registry import kind_of


def panel(result: Result, *, budget: float | None = None) -> pd.DataFrame:
    """The best `annotators` to keep for each size, the figure that they reach, and their `cost`.

    They are chosen by how seldom, and how independently, they err on the random sample and beside
    the whole panel. The `estimate`, with a 90% interval from `low` to `high`, is cross-validated:
    no fit saw the answers that it is scored on. Sizes go up to 10, and the last row is the whole
    panel.

    `attrs` has `voices`, the number of independent annotators that the panel is worth; its `lead`
    over its best member, with an interval; and `beats_best`: `yes`, `no` or `cannot tell yet`.

    Annotators are added one at a time, so as to lower the mean square of their mean error. The
    estimate is for the open units, without the items' content, and for a subset that gets the
    sample as gold. `voices` is n / (1 + (n - 1) r), for n annotators whose errors correlate by r.

    Parameters
    ----------
    budget
        The most that one answer from each of them may cost, by the table of `annotators`.

    Examples
    --------
    >>> result = annotrust.aggregate("annotations.csv", gold="gold.csv")
    >>> keep = annotrust.panel(result).loc[3, "annotators"]
    """
    data = result.data
    if budget is not None:
        if len(unpriced := data.annotators[np.isnan(data.who.cost)]):
            raise SettingError(
                f"A budget needs everyone's cost, and {preview(unpriced, 3)} has none. Give them "
                "in a table with the columns annotator and cost (--annotators)."
            )
        if not isinstance(budget, Real) or not float(budget) >= data.who.cost.min():
            least = f"{data.who.cost.min():g}, the cost of the cheapest annotator"
            raise SettingError(f"budget must be at least {least}, not {budget!r}.")
    return Panel(result, kind_of(data).methods["auto"]()).table(
        budget=inf if budget is None else budget
    )
