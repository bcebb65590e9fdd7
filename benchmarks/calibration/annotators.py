"""How far annotators' intervals must reach to hold their accuracy on gold."""

from pathlib import Path

import numpy as np
import pandas as pd

import annotrust
from annotrust.stats.calibration import annotator_range
from annotrust.stats.intervals import Interval
from benchmarks.accuracy import corpus
from benchmarks.audit.real import MIN_GOLD_SHARE, true_accuracy
from benchmarks.calibration import source_of, using

COVERAGE = 0.85
"""Of a 90% interval, since the accuracy on some dozens of gold answers has its own luck."""


def table(root: Path) -> pd.DataFrame:
    """A row per annotator of each set and team whose gold is of nearly all the items."""
    parts = []
    for study in corpus.studies(root):
        for each, weight in study.weighted:
            if (each.truth >= 0).mean() >= MIN_GOLD_SHARE or study.family != "crowds":
                found = annotrust.aggregate(each.data).auditor.annotator_stats[2]
                names = "mean", "low", "high", "exposure", "has_camp"
                own = pd.DataFrame({name: getattr(found, name) for name in names})
                own = own.assign(true=true_accuracy(each)).dropna()
                where = {"source": source_of(each.name), "family": study.family}
                parts.append(own.assign(**where, weight=weight / max(len(own), 1)))
    return pd.concat(parts, ignore_index=True)


def fitted(people: pd.DataFrame) -> dict:
    """The least reach with which the intervals hold in crowds, for experts and for judges."""
    given, weight = Interval(*people[["mean", "low", "high"]].to_numpy().T), people["weight"]
    for below in np.arange(0, 3, 0.02):
        with using({"annotator": {"below": below}}):
            _, low, high = annotator_range(
                given, *people[["exposure", "has_camp"]].to_numpy(float).T
            )
        beyond = weight * (people["true"].between(low, high) - COVERAGE)
        if beyond.groupby(people["family"]).sum().min() >= 0:
            return {"below": below}
    raise ValueError("No reach makes the intervals hold.")
