"""`crowdkit.metrics.workers`."""

import pandas as pd

from annotrust.compat.crowdkit.aggregation.base import Aggregator
from annotrust.compat.crowdkit.aggregation.votes import MajorityVote, accuracy

__all__ = ["accuracy_on_aggregates"]


def accuracy_on_aggregates(
    answers: pd.DataFrame,
    aggregator: Aggregator | None = None,
    aggregates: pd.Series | None = None,
    by: str | None = None,
) -> pd.Series | float:
    """The share of answers that match `aggregates`, or the labels of `aggregator` or the vote."""
    if aggregates is None:
        aggregates = (aggregator or MajorityVote()).fit_predict(answers)
    return accuracy(answers, aggregates, by)
