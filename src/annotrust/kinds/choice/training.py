"""A labelling as data to train a classifier on."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.core.annotations import Annotations
from annotrust.kinds.choice.measure import ChoiceMeasure

LEAST_PROBABILITY = 1e-4
"""With hundreds of classes, a row for every one would multiply the data for nothing."""


class TrainingSet(NamedTuple):
    """Three tables with a row per item, in one order and indexed by the item's id."""

    content: pd.DataFrame
    """Whichever the items have of `text`, `text_pair`, numbers, and `embedding_0` onwards."""
    soft_labels: pd.DataFrame
    """The probability of each class."""
    weights: pd.Series
    """The item's confidence, or 0 if it has neither an annotation nor a known answer."""

    def by_class(self) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
        """`X`, `y` and `sample_weight`, for a learner that takes no soft labels.

        Each item has a row for every class that it may have, which weighs the item's weight times
        that probability. The weighted log loss is then the cross entropy with the soft labels.
        Classes below 1 in 10,000 and items of weight 0 get no row.

        >>> X, y, sample_weight = result.to_training_set().by_class()
        """
        soft, weights = self.soft_labels.to_numpy(), self.weights.to_numpy()
        item, label = np.nonzero((soft >= LEAST_PROBABILITY) & (weights > 0)[:, None])
        rows = self.content.iloc[item]
        return (
            rows,
            pd.Series(self.soft_labels.columns[label], rows.index, name="label"),
            pd.Series(weights[item] * soft[item, label], rows.index, name="weight"),
        )


def training_set(measure: ChoiceMeasure) -> TrainingSet:
    """Copies, which the caller may edit."""
    data = measure.data
    weights = measure.confidence * ((data.per_item > 0) | data.is_known)
    return TrainingSet(
        _content(data),
        pd.DataFrame(measure.fit.posterior, data.items, data.classes, copy=True),
        pd.Series(weights, data.items, name="weight"),
    )


def _content(data: Annotations) -> pd.DataFrame:
    content, texts = data.content, {"text": data.content.text, "text_pair": data.content.text_pair}
    tables = [pd.DataFrame({k: v for k, v in texts.items() if v is not None}, data.items)]
    if content.numbers is not None:
        tables.append(pd.DataFrame(content.numbers, data.items, list(content.number_names)))
    if content.embeddings is not None:
        tables.append(pd.DataFrame(content.embeddings, data.items).add_prefix("embedding_"))
    return pd.concat(tables, axis=1)
