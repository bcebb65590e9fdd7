"""Intervals and flags on real annotators, against gold that the fit never saw."""

from dataclasses import replace

import numpy as np
import pandas as pd

import annotrust
from annotrust.core.annotations import NO_GOLD
from annotrust.core.content import Content
from benchmarks.accuracy import corpus, sets
from benchmarks.calibration import left_out

MIN_GOLD_ANSWERS, MIN_GOLD_SHARE = 30, 0.9
CULPRITS = ["spammer", "adversarial"]


def true_accuracy(data_set):
    """Per annotator, on the gold that a fit does not see. NaN for those with too little of it."""
    data, truth = data_set.data, data_set.truth[data_set.data.item]
    unseen = (truth != NO_GOLD) & ~data.has_gold[data.item]
    n, right = (data.sum_by_annotator(1.0 * x) for x in (unseen, unseen & (truth == data.label)))
    return right / np.where(n >= MIN_GOLD_ANSWERS, n, np.nan)


def scored(data_set, method):
    """The rows of annotators with enough unseen gold, with their `true` accuracy on it."""
    with left_out(data_set.name):
        table = annotrust.aggregate(data_set.data, method=method).annotators
    return table.assign(true=true_accuracy(data_set)).dropna(subset="true")


def figures(tables):
    """Means over the sets, and counts over all their annotators."""
    tables = [table for table in tables if len(table)]
    means = [
        {
            "Covered": t["true"].between(t["accuracy_low"], t["accuracy_high"]).mean(),
            "Width": (t["accuracy_high"] - t["accuracy_low"]).mean(),
            "Off by": (t["accuracy"] - t["true"]).abs().mean(),
        }
        for t in tables
    ]
    everyone = pd.concat(tables)
    blamed = everyone["true"][everyone["flag"].isin(CULPRITS)]
    counts = {"Annotators": len(everyone), "Blamed": len(blamed)}
    return {**100 * pd.DataFrame(means).mean(), **counts, "Wrongly": int((blamed >= 0.85).sum())}


def without_gold(root, method):
    """The table, and a sentence on RTE's guessers."""
    crowds = sets.load_all(root / "labels")
    tables = {s.name: scored(s, method) for s in crowds}
    whole = [s.name for s in crowds if (s.truth != NO_GOLD).mean() >= MIN_GOLD_SHARE]
    teams = [team for s in corpus.studies(root) if s.family == "crowds" for team in s.teams]
    groups = {
        "Crowds with gold for nine items in ten": [tables[name] for name in whole],
        "Crowds with less gold": [t for name, t in tables.items() if name not in whole],
        "Teams of three and five": [scored(s, method) for s in teams],
        "Panels of model judges": [scored(s, method) for s in judges(root)],
    }
    rte = tables["labels/rte"].query("true < 0.6 and n_annotations >= 100")
    guessers = (
        f"Of the {len(rte)} RTE workers who gave 100 or more labels and are under 60% right, "
        f"{rte['flag'].eq('spammer').sum()} are flagged `spammer`."
    )
    return _table({name: figures(group) for name, group in groups.items()}), guessers


def with_gold(root, method, draws):
    """Each panel of judges with 50 random gold items."""
    runs = {
        s.name.split("/")[1]: [scored(s.with_gold(50, draw), method) for draw in draws]
        for s in judges(root)
    }
    runs["All"] = [table for tables in runs.values() for table in tables]
    return _table({name: figures(tables) for name, tables in runs.items()})


def judges(root):
    panels = [*sets.load_all(root / "judges"), sets.load(root / "special/llmbar-judges")]
    return [without_content(panel) for panel in panels]


def without_content(data_set):
    return replace(data_set, data=replace(data_set.data, content=Content()))


def _table(rows):
    return pd.DataFrame.from_dict(rows, orient="index")
