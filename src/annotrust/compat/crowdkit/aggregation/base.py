"""`crowdkit.aggregation.base`: what the aggregators have in common."""

from functools import partial
from typing import Any, Self

import pandas as pd

from annotrust.compat.crowdkit.absent import refuse

__all__ = ["BaseClassificationAggregator", "BasePairwiseAggregator", "BaseTextsAggregator"]
__getattr__ = partial(refuse, __name__)


class BaseClassificationAggregator:
    """A subclass's `fit` sets `labels_`."""

    labels_: pd.Series

    def fit(self, data: pd.DataFrame) -> Self:
        """Learn from a table of `task`, `worker` and `label`."""
        raise NotImplementedError

    def fit_predict(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.Series:
        """`fit`, and return the label of each task."""
        return self.fit(data, *args, **kwargs).labels_

    def _fit_nothing(self, dtype: type = object) -> Self:
        self.labels_ = pd.Series(dtype=dtype, name="agg_label")
        return self

    def _choose(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Set `labels_` to each task's best label. A tie goes to the first column."""
        self.labels_ = most_probable(scores).rename("agg_label")
        return scores


class ProbabilityAggregator(BaseClassificationAggregator):
    probas_: pd.DataFrame

    def fit_predict_proba(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.DataFrame:
        """`fit`, and return each task's probability of each label."""
        return self.fit(data, *args, **kwargs).probas_

    def _fit_nothing(self, dtype: type = object) -> Self:
        self.probas_ = pd.DataFrame()
        return super()._fit_nothing(dtype)


class BasePairwiseAggregator:
    """A subclass's `fit` sets `scores_`."""

    scores_: pd.Series

    def fit(self, data: pd.DataFrame) -> Self:
        """Learn from a table of `worker`, `left`, `right` and `label`."""
        raise NotImplementedError

    def fit_predict(self, data: pd.DataFrame) -> pd.Series:
        """`fit`, and return the score of each item."""
        return self.fit(data).scores_


class BaseTextsAggregator:
    """A subclass's `fit` sets `texts_`."""

    texts_: pd.Series

    def fit(self, data: pd.DataFrame) -> Self:
        """Learn from a table of `task`, `worker` and `text`."""
        raise NotImplementedError

    def fit_predict(self, data: pd.DataFrame) -> pd.Series:
        """`fit`, and return the text of each task."""
        return self.fit(data).texts_


def most_probable(proba: pd.DataFrame) -> pd.Series:
    """The first of each row's highest columns."""
    return pd.Series(dtype=object) if proba.empty else proba.idxmax(axis=1)
