"""Each annotator's accuracy within each group of items."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.audit.account import Audit, accuracy_columns
from annotrust.analysis.audit.accuracy import estimate_accuracy
from annotrust.analysis.audit.checked import count_answers, voices
from annotrust.analysis.audit.overlap import measure_overlap
from annotrust.analysis.audit.posterior import Audited
from annotrust.analysis.groups import groups_of


def accuracy_by_group(audit: Audit, posterior: Audited, column: Any) -> pd.DataFrame:
    """The audit's own steps, with each annotator counted as a different person in each group."""
    data = audit.result.data
    groups = groups_of(data, column)
    group_of = np.zeros(data.n_items, dtype=np.int64)
    for number, items in enumerate(groups.values()):
        group_of[items] = number
    cell = data.annotator.astype(np.int64) * len(groups) + group_of[data.item]
    cells, person = np.unique(cell, return_inverse=True)
    annotator, group = np.divmod(cells, len(groups))
    apart = replace(data, annotator=person, annotators=pd.RangeIndex(len(cells)))
    voice = voices(audit.links, data.n_annotators)[annotator] * len(groups) + group
    voice = np.unique(voice, return_inverse=True)[1]

    shards = posterior.shards(apart, len(cells))
    counts = count_answers(shards, voice)
    accuracy = estimate_accuracy(counts, measure_overlap(shards, voice, counts))
    index = [data.annotators[annotator], pd.Index(list(groups), name=str(column))[group]]
    return pd.DataFrame(accuracy_columns(counts, accuracy), pd.MultiIndex.from_arrays(index))
