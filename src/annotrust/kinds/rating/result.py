"""`RatingResult`: a score per item."""

from typing import Any

import pandas as pd

from annotrust.core.ratings import RatingFit, Ratings
from annotrust.kinds.rating.audit import RatingAuditor
from annotrust.kinds.rating.measure import RatingMeasure
from annotrust.pipeline.results import Result


class RatingResult(Result[Ratings, RatingFit, RatingMeasure]):
    """A score with an interval per item, and each annotator's bias, scale and noise."""

    measure_type, auditor_type = RatingMeasure, RatingAuditor

    def item_table(self) -> pd.DataFrame:
        data, fit = self.data, self.fit
        columns: dict[str, Any] = {"score": fit.score, "low": fit.low, "high": fit.high}
        if (probabilities := self.class_probabilities) is not None:
            columns["label"] = data.classes.take(probabilities.argmax(axis=1))
            columns["confidence"] = probabilities.max(axis=1)
        columns |= {"n_annotations": data.per_item, "mean": data.means}
        return pd.DataFrame(columns, index=data.items.copy())
