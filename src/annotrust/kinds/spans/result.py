"""`SpanResult`: the final spans of each item."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.evaluation import f1_scores
from annotrust.core.spans import SpanFit, Spans, overlaps
from annotrust.kinds.spans.audit import MATCHES, SpanAuditor, matches
from annotrust.kinds.spans.measure import SpanMeasure
from annotrust.pipeline.results import Result


class SpanResult(Result[Spans, SpanFit, SpanMeasure]):
    """The final spans, each with a confidence, and how well each annotator marks."""

    measure_type, auditor_type = SpanMeasure, SpanAuditor

    @cached_property
    def spans(self) -> pd.DataFrame:
        """Per final span: `item`, `start`, `end`, `label`, `text`, `confidence` and `n_votes`."""
        return self.span_table()

    @cached_property
    def annotators_by_class(self) -> pd.DataFrame:
        """Per annotator and class: `precision`, `recall`, `boundary_errors` and more."""
        return self.auditor.class_table()

    def span_table(self) -> pd.DataFrame:
        data, fit, final = self.data, self.fit, self.fit.final
        columns = {
            "item": data.items.take(final.item),
            "start": final.start.copy(),
            "end": final.end.copy(),
            "label": data.classes.take(final.label),
            "text": pd.array(data.words(final), "str"),
            "confidence": fit.probability[fit.chosen],
            "n_votes": np.bincount(data.marks.find(final) + 1, minlength=len(final.item) + 1)[1:],
        }
        return pd.DataFrame(columns)

    def item_table(self) -> pd.DataFrame:
        data = self.data
        columns = {
            "n_spans": np.bincount(self.fit.final.item, minlength=data.n_items),
            "confidence": self.measure.confidence,
            "n_annotators": data.per_unit.copy(),
        }
        return pd.DataFrame(columns, index=data.items.copy())

    def annotation_table(self) -> pd.DataFrame:
        data, rows = self.data, np.flatnonzero(self.data.is_mark)
        match = np.array(MATCHES)[matches(data.marks, self.fit.final)]
        more = pd.DataFrame({"text": data.words(data.marks), "verdict": match}, rows, dtype="str")
        return data.to_frame().join(more).assign(reliability=self.fit.reliability, **data.stated())

    def tables(self) -> dict[str, Callable[[], pd.DataFrame]]:
        more = {"spans": self.span_table, "annotators_by_class": self.auditor.class_table}
        return super().tables() | more

    def own_facts(self) -> dict[str, Any]:
        final, quality = self.fit.final, self.quality
        one, other = overlaps(final.item, final, final.item, final)
        found = len(final.item)
        true = max(2 * quality.cases - found, 0)
        right = np.minimum(quality.cases - quality.loss.estimate, min(found, true))
        scores = f1_scores(right, found, true)
        return {
            "n_spans": found,
            "n_overlapping": len(np.unique(one[one != other])),
            "f1": {name: scores[name] / 100 for name in ("precision", "recall")},
        }
