"""Simulated jobs of the other kinds of answer, as tables by the name of their file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust import simulate

PER_ITEM = 3


class Job(NamedTuple):
    answer: str
    size: int
    """Rows of ratings or pairs, or else items."""
    n_classes: int = 3


def write(job: Job, folder: Path) -> None:
    folder.mkdir()
    draw = {"rating": ratings, "pair": pairs, "spans": spans, "multi": tags}[job.answer]
    for name, table in draw(job.size, job.n_classes).items():
        table.to_csv(folder / f"{name}.csv", index=False)


def ratings(n_rows, _):
    crowd = simulate.ratings(n_items=n_rows // 5, n_annotators=1000, per_item=5)
    return {"annotations": crowd.annotations.sample(frac=1, random_state=0)}


def pairs(n_rows, _):
    sizes = {"n_items": max(n_rows // 100, 10), "n_annotators": max(n_rows // 1000, 5)}
    return {"annotations": simulate.pairs(n_comparisons=n_rows, **sizes).annotations}


def spans(n_items, n_classes):
    """Each name belongs to one of the classes, and a mark with a wrong label gets another."""
    crowd = simulate.spans(n_items=n_items)
    rows = crowd.annotations.merge(crowd.items)
    is_mark = rows["label"].notna()
    names = [
        f"{label} {text[start:].split()[0]}"
        for label, text, start in rows.loc[is_mark, ["label", "text", "start"]].to_numpy()
    ]
    if n_classes > 3:
        rows.loc[is_mark, "label"] = [f"c{k % n_classes}" for k in pd.factorize(np.array(names))[0]]
    return {"annotations": rows.drop(columns="text"), "items": crowd.items}


def tags(n_items, n_classes):
    """Five classes apply to an item. Annotators find most of those, and add one."""
    rng = np.random.default_rng(0)
    truth = rng.integers(n_classes, size=(n_items, 5)).repeat(PER_ITEM, axis=0)
    labels = [
        "|".join(f"c{k}" for k in {*own[rng.random(5) < 0.75], rng.integers(n_classes)})
        for own in truth
    ]
    who = np.ravel([rng.choice(30, PER_ITEM, replace=False) for _ in range(n_items)])
    item = np.arange(n_items).repeat(PER_ITEM)
    return {"annotations": pd.DataFrame({"item": item, "annotator": who, "label": labels})}
