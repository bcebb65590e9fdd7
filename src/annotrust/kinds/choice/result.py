"""`ChoiceResult`: one class per item."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.outcome import CHECK
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats
from annotrust.core.errors import InputError, plural
from annotrust.core.fit import Fit
from annotrust.core.ids import locate
from annotrust.kinds.choice import tables
from annotrust.kinds.choice.audit.auditor import ChoiceAuditor
from annotrust.kinds.choice.explanation import explain
from annotrust.kinds.choice.measure import ChoiceMeasure
from annotrust.kinds.choice.routing.gain import beliefs
from annotrust.kinds.choice.training import TrainingSet, training_set
from annotrust.pipeline.results import Result

MANY_OVERRULED = np.array([0.1, 0.05])
"""The shares of majorities, and of unanimous votes, that few sound fits to real crowds overrule."""
MIN_OVERRULED = 5
COUNTS = ("n_unannotated", "n_ties", "expected_errors", "changed_from_majority")


class ChoiceResult(Result[Annotations, Fit, ChoiceMeasure]):
    """A label with its probability per item, and each annotator's accuracy.

    `items` has `label`, `confidence`, `n_annotations`, `majority_label` and `tie`, and
    `annotations` has `expected_accuracy`, `p_correct` and `reliability`.
    """

    measure_type, auditor_type = ChoiceMeasure, ChoiceAuditor

    @cached_property
    def confusions(self) -> pd.DataFrame:
        """Per annotator and true class, the probability of giving each class.

        These are the method's own matrices if it keeps any, and otherwise the counts behind each
        annotator's `accuracy`. Past 2^27 cells, ask for one annotator at a time with `confusion`.
        """
        return self.auditor.confusion_table()

    def confusion(self, annotator: Any) -> pd.DataFrame:
        """One annotator's rows of `confusions`."""
        (code,) = locate([annotator], self.data.annotators)
        if code < 0:
            raise InputError(f"There is no annotator {annotator!r}. See result.annotators.")
        return self.auditor.confusion_table(np.array([code])).droplevel(0)

    def explain(self, item: Any) -> pd.DataFrame:
        """Why an item got its label: the prior, and what each vote added.

        Each row has a `source`: `prior`, `vote`, `adjustment` for whatever the method did besides,
        or `gold` or `ruling`. The columns `for_<class>` are natural logs, whose sums give the
        item's probabilities through a softmax. A vote's `weight` is its log likelihood ratio for
        its own class, and `confidence` is the probability of the final label after each row.
        """
        return explain(self.measure, item)

    def to_training_set(self) -> TrainingSet:
        """The items' `content`, `soft_labels` and `weights`, to train a classifier on.

        >>> content, soft_labels, weights = result.to_training_set()
        """
        return training_set(self.measure)

    def item_table(self) -> pd.DataFrame:
        return tables.item_table(self.measure)

    def annotation_table(self) -> pd.DataFrame:
        return tables.annotation_table(self.measure)

    def tables(self) -> dict[str, Callable[[], pd.DataFrame]]:
        return super().tables() | {"items": partial(tables.typed_items, self.measure)}

    @property
    def chance_right(self) -> Floats:
        return beliefs(self).max(axis=1)

    def own_facts(self) -> dict[str, Any]:
        own = self.totals.own
        ties = (
            f"{plural(own.n_ties, 'item')} ended in a tie, which goes to the class that sorts "
            "first. The tie column marks them; one more label would decide each."
        )
        counts = {name: getattr(own, name) for name in COUNTS}
        return counts | {"alerts": self._alerts(), "warnings": [ties] if own.n_ties else []}

    def _alerts(self) -> list[str]:
        """Reasons not to act on the labels before a person has looked at some."""
        own, found = self.totals.own, []
        advice = "" if self.quality.basis == "sample" else f" {CHECK}"
        if np.any(
            (own.overruled >= MIN_OVERRULED) & (own.overruled > own.decided * MANY_OVERRULED)
        ):
            majorities, unanimous = own.overruled.tolist()
            among = f", {unanimous:,} of them unanimous" if unanimous else ""
            votes = plural(int(own.decided[0]), "majority vote")
            found.append(
                f"The labels overrule {majorities:,} of {votes}{among}. That is right only if "
                f"the model trusts the right annotators.{advice}"
            )
        return found
