"""`RatingResult`: a score per item."""

from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Floats
from annotrust.core.errors import plural, preview
from annotrust.core.ratings import RatingFit, Ratings
from annotrust.kinds.rating.audit import RatingAuditor
from annotrust.kinds.rating.measure import RatingMeasure
from annotrust.pipeline.results import Result

FAR = 5


class RatingResult(Result[Ratings, RatingFit, RatingMeasure]):
    """A score with an interval per item, and each annotator's bias, scale and noise."""

    measure_type, auditor_type = RatingMeasure, RatingAuditor

    def own_facts(self) -> dict[str, Any]:
        data = self.data
        off, sampled = np.abs(self.measure.held_out[:, 0] - data.known[data.is_known]), data.sampled
        if self.quality.basis == "model" or not sampled.any():
            return {}
        usual = np.sqrt(np.mean(off[sampled[data.is_known]] ** 2))
        least = 1.5 * np.diff(data.steps).max(initial=0)  # To be a step off is no slip.
        far = data.items[data.is_known][(off > max(FAR * usual, least)) & ~sampled[data.is_known]]
        alert = (
            f"The rulings on {plural(len(far), 'item')} are over {FAR} times as far from the "
            f"ratings as the sample's are: {preview(far, 3)}. Check them for slips or another unit."
        )
        return {"alerts": [alert] if len(far) and usual else []}

    def final_answers(self) -> Floats:
        return self.fit.score

    def item_table(self) -> pd.DataFrame:
        data, fit = self.data, self.fit
        columns: dict[str, Any] = {"score": fit.score, "low": fit.low, "high": fit.high}
        if data.n_classes:
            columns["label"] = data.classes.take(self.measure.nearest)
            columns["confidence"] = self.measure.confidence
        columns |= {"n_annotations": data.per_item, "mean": data.means}
        return pd.DataFrame(columns, index=data.items.copy())
