"""`MultiResult`: a set of classes per item."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Bools
from annotrust.core.selections import SelectionFit, Selections
from annotrust.kinds.multi import agreement
from annotrust.kinds.multi.audit import MultiAuditor
from annotrust.kinds.multi.measure import MultiMeasure
from annotrust.pipeline.results import Result


class MultiResult(Result[Selections, SelectionFit, MultiMeasure]):
    """A set of classes per item, and each annotator's hit and false-alarm rates."""

    measure_type, auditor_type = MultiMeasure, MultiAuditor

    @cached_property
    def applies(self) -> Bools:
        """(n_items, n_classes): the final labels."""
        return np.asarray(self.fit.posterior > 0.5)

    def item_table(self) -> pd.DataFrame:
        data = self.data
        columns = {
            "labels": pd.Series(data.sets(self.applies), dtype=object).array,
            "confidence": self.measure.confidence,
            "n_annotations": data.per_item,
        }
        return pd.DataFrame(columns, index=data.items.copy())

    def class_table(self) -> pd.DataFrame:
        """Per class: `n_items`, the crowd's `hit_rate` and `precision`, and the agreement on it."""
        data, posterior = self.data, self.fit.posterior
        hits, ticks = (data.counts * posterior).sum(axis=0), data.counts.sum(axis=0)
        present = data.per_item @ posterior
        columns = {
            "n_items": self.applies.sum(axis=0),
            "hit_rate": hits / np.where(present > 0, present, np.nan),
            "precision": hits / np.where(ticks > 0, ticks, np.nan),
            "krippendorff_alpha": agreement.alpha_by_class(data),
        }
        return pd.DataFrame(columns, index=data.classes.copy())

    def tables(self) -> dict[str, Callable[[], pd.DataFrame]]:
        def items() -> pd.DataFrame:
            return self.item_table().assign(labels=self.data.spell(self.applies))

        return super().tables() | {"items": items, "classes": self.class_table}

    def own_facts(self) -> dict[str, Any]:
        return {"class_agreement": self.class_table()["krippendorff_alpha"].to_dict()}
