"""`Labelling`: data and a fit, with the arrays and the tables that follow from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from annotrust.core import scores
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.fit import Fit

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Labelling:
    """Labels, probabilities and reliabilities, with the same tables for every method.

    Each table is built anew and shares nothing with the fit, so whoever asks for one may edit it.
    """

    data: Annotations
    fit: Fit

    def item_table(self) -> pd.DataFrame:
        data, (label, tie) = self.data, self.winners
        voted = self.majority[0]
        majority_label = data.classes.take(voted)
        if (voted < 0).any():
            majority_label = majority_label.astype(object).where(voted >= 0, None)
        columns = {
            "label": data.classes.take(label),
            "confidence": self.confidence,
            "n_annotations": data.per_item,
            "majority_label": majority_label,
            "tie": tie,
        }
        return pd.DataFrame({**columns, **self.fit.item_columns}, index=data.items.copy())

    def probability_table(self) -> pd.DataFrame:
        data = self.data
        return pd.DataFrame(self.fit.posterior, data.items.copy(), data.classes.copy(), copy=True)

    def annotation_table(self) -> pd.DataFrame:
        return self.data.to_frame().assign(
            expected_accuracy=self.expected_accuracy,
            p_correct=self.p_correct,
            reliability=self.reliability,
        )

    # The arrays behind the tables, in the codes and row order of `data`.

    @cached_property
    def winners(self) -> tuple[Ints, Bools]:
        return scores.winners(self.fit.posterior)

    @cached_property
    def majority(self) -> tuple[Ints, Bools]:
        return scores.majority(self.data)

    @cached_property
    def confidence(self) -> Floats:
        return self.fit.posterior[np.arange(self.data.n_items), self.winners[0]].astype(float)

    @cached_property
    def p_correct(self) -> Floats:
        return self.fit.posterior[self.data.item, self.data.label].astype(float, copy=False)

    @cached_property
    def expected_accuracy(self) -> Floats:
        if self.fit.expected_accuracy is not None:
            return self.fit.expected_accuracy
        data, p_correct = self.data, self.p_correct
        total = data.sum_by_annotator(p_correct)[data.annotator]
        crowd = float(p_correct.sum()) / max(len(data), 1)
        count = data.per_annotator[data.annotator]
        return scores.accuracy_elsewhere(p_correct, total, count, crowd)

    @cached_property
    def reliability(self) -> Floats:
        if self.fit.reliability is not None:
            return self.fit.reliability
        return scores.reliability_from(self.expected_accuracy, self.p_correct, self.data.n_classes)


def for_choice(analysis: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[Any, P], T]:
    """Make a function of a `Labelling` refuse the results of the other kinds of answer."""

    @wraps(analysis)
    def checked(result: Any, *args: P.args, **options: P.kwargs) -> T:
        if not isinstance(result.data, Annotations):
            raise result.data.refusal(analysis.__name__)
        return analysis(result, *args, **options)

    return checked
