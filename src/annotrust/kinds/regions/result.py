"""`RegionResult`: the final marks of each item."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.evaluation import f1_scores
from annotrust.analysis.outcome import M
from annotrust.kinds.regions.audit import MATCHES
from annotrust.kinds.regions.measure import D, F
from annotrust.pipeline.results import Result


class RegionResult(Result[D, F, M]):
    @cached_property
    def annotators_by_class(self) -> pd.DataFrame:
        """Per annotator and class: `precision`, `recall`, `boundary_errors` and more."""
        return self.auditor.class_table()

    def mark_table(self) -> pd.DataFrame:
        """A row per final mark. `n_votes` is how many annotators have one that matches it."""
        fit, found = self.fit, self.auditor.counterparts
        n_votes = np.bincount(found + 1, minlength=int(fit.chosen.sum()) + 1)[1:]
        table = self.data.table_of(fit.final).assign(**self.mark_columns(fit.final))
        return table.assign(confidence=fit.probability[fit.chosen], n_votes=n_votes)

    def mark_columns(self, marks: Any) -> dict[str, Any]:
        """What a table says of marks besides their place and class."""
        return {}

    def tables(self) -> dict[str, Callable[[], pd.DataFrame]]:
        more = {self.data.answer: self.mark_table, "annotators_by_class": self.auditor.class_table}
        return super().tables() | more

    def item_table(self) -> pd.DataFrame:
        data = self.data
        columns = {
            self.measure.figure.count_key: np.bincount(self.fit.final.item, minlength=data.n_items),
            "confidence": self.measure.confidence,
            "n_annotators": data.per_unit.copy(),
        }
        return pd.DataFrame(columns, index=data.items.copy())

    def annotation_table(self) -> pd.DataFrame:
        data, verdict = self.data, pd.array(MATCHES, "str").take(self.auditor.matches)
        more = pd.DataFrame(self.mark_columns(data.marks) | {"verdict": verdict})
        table = data.to_frame().join(more.set_axis(np.flatnonzero(data.is_mark)))
        return table.assign(reliability=self.fit.reliability, **data.stated())

    def own_facts(self) -> dict[str, Any]:
        found, quality = int(self.fit.chosen.sum()), self.quality
        facts = {self.measure.figure.count_key: found}
        if quality.basis == "model":  # Only a sample shows the marks that everyone overlooked.
            return facts | {"f1": {"precision": None, "recall": None}}
        true = max(2 * quality.cases - found, 0)
        right = np.minimum(quality.cases - quality.loss.estimate, min(found, true))
        scores = f1_scores(right, found, true)
        return facts | {"f1": {name: scores[name] / 100 for name in ("precision", "recall")}}
