"""The audit of those who draw boxes."""

import numpy as np
import pandas as pd

from annotrust.analysis.audit.terms import Column
from annotrust.core.boxes import Boxes
from annotrust.kinds.regions.audit import RegionAuditor, flags_for


class BoxAuditor(RegionAuditor):
    own_flags = flags_for(Boxes.NOUN)
    columns = (*RegionAuditor.columns[:3], Column("tightness", "Tightness", ".2f"))

    def judged(self) -> pd.DataFrame:
        """`tightness` is the mean IoU of someone's boxes with the final ones that they overlap."""
        data, (given, due), (row, other) = self.measure.data, self.beside_final, self.touching
        best = np.full(len(given.item), np.nan)
        np.fmax.at(best, row, given.take(row).iou(due.take(other)))
        best[~data.is_checked[data.marks.item]] = np.nan
        means = pd.Series(best).groupby(data.annotator[data.is_mark]).mean()
        table = super().judged()
        at = table.columns.get_loc("boundary_errors")
        table.insert(at, "tightness", means.reindex(range(data.n_annotators)).to_numpy())
        return table
