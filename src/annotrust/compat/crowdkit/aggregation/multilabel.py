"""Answers that are sets of labels."""

from copy import copy
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from annotrust.compat.crowdkit.aggregation.base import Aggregator
from annotrust.compat.crowdkit.aggregation.votes import MajorityVote


@dataclass
class BinaryRelevance(Aggregator):
    """Decide each label by itself. Sets `labels_`, a list per task, and `aggregators_`."""

    base_aggregator: Aggregator = field(default_factory=MajorityVote)

    def fit(self, data: pd.DataFrame) -> Self:
        self.aggregators_: dict[Any, Aggregator] = {}
        for label in sorted(set().union(*data["label"])):
            named = data.assign(label=[int(label in given) for given in data["label"]])
            self.aggregators_[label] = copy(self.base_aggregator).fit(named)
        chosen: dict[Any, list[Any]] = {task: [] for task in data["task"].unique()}
        for label, aggregator in self.aggregators_.items():
            for task in aggregator.labels_.index[aggregator.labels_ == 1]:
                chosen[task].append(label)
        self.labels_ = pd.Series(chosen, name="agg_label", dtype=object).rename_axis("task")
        return self
