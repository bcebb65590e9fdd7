"""What counts where an annotator hands in their marks for an item a second time."""

import numpy as np
import pandas as pd

from annotrust.core.arrays import Bools

READING = ["item", "annotator"]


def corrected(rows: pd.DataFrame, place: list[str]) -> Bools:
    """Which rows a later `turn` replaces. A row without a `label` marks nothing.

    Marks are a whole answer, so the last turn stands. But some work goes by layers, as with a file
    for each class. It shows in turns that have no class in common, and hardly any `place`.
    """
    marks = rows[rows["label"].notna()]
    marks = marks[marks.groupby(READING)["turn"].transform("nunique") > 1]
    same_class, same_place = (
        (marks.groupby([*READING, *columns])["turn"].transform("nunique") > 1)
        .groupby(marks["annotator"])
        .mean()
        for columns in (["label"], place)
    )
    in_layers = rows["annotator"].isin(same_class.index[(same_class == 0) & (same_place < 0.5)])
    return np.asarray(~in_layers & (rows["turn"] < rows.groupby(READING)["turn"].transform("max")))
