"""`SpanResult`: the final spans of each item."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.spans import Marks, SpanFit, Spans
from annotrust.kinds.regions.result import RegionResult
from annotrust.kinds.spans.audit import SpanAuditor
from annotrust.kinds.spans.measure import SpanMeasure


class SpanResult(RegionResult[Spans, SpanFit, SpanMeasure]):
    """The final spans, each with a confidence, and how well each annotator marks."""

    measure_type, auditor_type = SpanMeasure, SpanAuditor

    @cached_property
    def spans(self) -> pd.DataFrame:
        """Per final span: `item`, `start`, `end`, `label`, `text`, `confidence` and `n_votes`."""
        return self.mark_table()

    def mark_columns(self, marks: Marks) -> dict[str, Any]:
        return {"text": pd.array(self.data.words(marks), "str")}

    def own_facts(self) -> dict[str, Any]:
        one, other = self.fit.final.touching(self.fit.final)
        return super().own_facts() | {"n_overlapping": len(np.unique(one[one != other]))}
