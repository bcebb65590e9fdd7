"""What crowd-kit's aggregators have in common."""

from abc import ABC, abstractmethod
from typing import Any, Self

import pandas as pd


class Aggregator(ABC):
    labels_: pd.Series

    @abstractmethod
    def fit(self, data: pd.DataFrame) -> Self:
        """Learn from a table of `task`, `worker` and `label`."""

    def fit_predict(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.Series:
        """`fit`, and return the label of each task."""
        if not len(data):
            return pd.Series([], name="agg_label", dtype=object)
        return self.fit(data, *args, **kwargs).labels_


class ProbabilityAggregator(Aggregator):
    probas_: pd.DataFrame

    def fit_predict_proba(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.DataFrame:
        """`fit`, and return each task's probability of each label."""
        return self.fit(data, *args, **kwargs).probas_ if len(data) else pd.DataFrame()
