"""`BoxResult`: the final boxes of each image."""

from functools import cached_property

import pandas as pd

from annotrust.core.boxes import Boxes, BoxFit
from annotrust.kinds.boxes.audit import BoxAuditor
from annotrust.kinds.boxes.measure import BoxMeasure
from annotrust.kinds.regions.result import RegionResult


class BoxResult(RegionResult[Boxes, BoxFit, BoxMeasure]):
    """The final boxes, each with a confidence, and how well each annotator draws."""

    measure_type, auditor_type = BoxMeasure, BoxAuditor

    @cached_property
    def boxes(self) -> pd.DataFrame:
        """Per final box: `item`, `x`, `y`, `width`, `height`, `label`, `confidence`, `n_votes`."""
        return self.mark_table()
