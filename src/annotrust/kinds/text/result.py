"""`TextResult`: a text per item."""

from typing import Any

import pandas as pd

from annotrust.core.texts import TextFit, Texts
from annotrust.kinds.text.audit import TextAuditor
from annotrust.kinds.text.measure import TextMeasure
from annotrust.pipeline.results import Result


class TextResult(Result[Texts, TextFit, TextMeasure]):
    """A text per item, with the chance that it is flawless and its expected word error rate."""

    measure_type, auditor_type = TextMeasure, TextAuditor

    def item_table(self) -> pd.DataFrame:
        data, fit = self.data, self.fit
        columns = {
            "label": pd.Series(fit.text).where((data.per_item > 0) | data.is_known).array,
            "confidence": fit.confidence.copy(),
            "expected_error": fit.error.copy(),
            "n_annotations": data.per_item.copy(),
        }
        return pd.DataFrame(columns, index=data.items.copy())

    def own_facts(self) -> dict[str, Any]:
        data = self.data
        is_own = self.measure.final_words[data.item] == data.words
        is_new = (data.sum_by_item(is_own) == 0) & (data.per_item > 0) & ~data.is_known
        return {"n_merged": int(is_new.sum())}
