"""Annotators who work implausibly fast."""

import numpy as np
import pandas as pd

from annotrust.analysis.audit.remarks import Remarks
from annotrust.core.responses import Responses

MIN_TIMED = 10
"""Fewer answers may all have been easy ones."""
TOO_FAST = 0.25
"""Practice can make someone two or three times as fast as their colleagues."""


def fast_work(data: Responses) -> Remarks:
    """Who is far faster than the median annotator, and than their colleagues on the same items.

    The first keeps one idle colleague from making someone look fast, and the second short items.
    """
    seconds = pd.Series(data.metadata["duration"], dtype=float)
    seconds = seconds.where(seconds > 0)  # Tools write 0 for answers that were imported.
    logs = np.log(seconds)
    by_unit = logs.groupby(data.unit)
    of_colleagues = (by_unit.transform("sum") - logs) / (by_unit.transform("count") - 1)
    answers = pd.DataFrame({"seconds": seconds, "ratio": np.exp(logs - of_colleagues)})
    by_annotator = answers.groupby(data.annotator)
    everyone = np.arange(data.n_annotators)
    median, ratio = by_annotator.median().reindex(everyone).to_numpy().T
    n_timed = by_annotator["seconds"].count().reindex(everyone).to_numpy()
    usual = pd.Series(median).median()
    too_fast = (n_timed >= MIN_TIMED) & (median < TOO_FAST * usual) & ~(ratio >= TOO_FAST)
    sentences = {
        j: f"Works very fast: {median[j]:.1f} seconds per answer, where {usual:.1f} is usual."
        for j in np.flatnonzero(too_fast).tolist()
    }
    return Remarks({"median_seconds": median, "too_fast": too_fast}, sentences)
