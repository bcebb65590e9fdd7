"""ROVER, on the caller's own tokens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import pandas as pd

from annotrust.compat.crowdkit.aggregation.base import BaseTextsAggregator
from annotrust.compat.crowdkit.answers import answers_in
from annotrust.methods.text.rover import rover

__all__ = ["ROVER"]


@dataclass
class ROVER(BaseTextsAggregator):
    """Fiscus (1997). A task's texts are aligned in the order of their rows."""

    tokenizer: Callable[[str], list[str]]
    detokenizer: Callable[[list[str]], str]
    silent: bool = True

    def fit(self, data: pd.DataFrame) -> Self:
        by_task = answers_in(data, ["task", "text"]).groupby("task")["text"]
        texts = {
            task: self.detokenizer(rover([self.tokenizer(text) for text in own]))
            for task, own in by_task
        }
        self.texts_ = pd.Series(texts, name="agg_text").rename_axis("task")
        return self
