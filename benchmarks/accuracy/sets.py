"""Data sets, each with its true classes kept apart from what the methods see."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import annotrust
from annotrust.core.annotations import NO_GOLD
from annotrust.core.ids import locate
from annotrust.core.scores import split_wins
from annotrust.kinds.choice.metrics import score
from benchmarks.paper import data as paper

PANELS = ("questions-experts", "questions-graded", "sentences-experts", "sentences-graded")


@dataclass(frozen=True, eq=False)
class DataSet:
    name: str
    data: annotrust.Annotations
    truth: np.ndarray
    """Per item; `NO_GOLD` where unknown, and `n_classes` for a class that nobody gave."""

    def score(self, probabilities: np.ndarray) -> dict[str, float]:
        scored = (self.truth != NO_GOLD) & (self.data.per_item > 0) & ~self.data.has_gold
        found, truth = np.pad(probabilities[scored], ((0, 0), (0, 1))), self.truth[scored]
        classes, sizes = np.unique(truth, return_counts=True)
        rarest = classes[sizes.argmin()]
        chosen = split_wins(found)[:, rarest]
        return score(found, truth) | {
            "confidence": 100 * found.max(axis=1).mean(),
            "rare_f1": 200 * chosen[truth == rarest].sum() / (chosen.sum() + sizes.min()),
        }

    def auc(self, expected_accuracy: np.ndarray) -> float:
        """How well a score per annotation tells the right answers from the wrong ones."""
        truth = self.truth[self.data.item]
        scored = truth != NO_GOLD
        return roc_auc_score((truth == self.data.label)[scored], expected_accuracy[scored])

    def changed(self, how: str, data: annotrust.Annotations) -> "DataSet":
        return replace(self, name=f"{self.name} ({how})", data=data)

    def thinned(self, per_item: int) -> "DataSet":
        """With at most this many random labels on each item."""
        data = self.data
        order = np.lexsort((np.random.default_rng(0).random(len(data)), data.item))
        keep = np.argsort(order) - data.offsets[data.item] < per_item
        thin = annotrust.read(data.take(keep).to_frame()).with_items(data.items)
        thin = replace(thin.with_classes(data.classes), content=data.content)
        return self.changed(f"{per_item} per item", thin)

    def with_gold(self, n_items: int, seed: int) -> "DataSet":
        """With the truth of this many random items shown as gold. They are no longer scored."""
        known = np.flatnonzero((self.truth != NO_GOLD) & (self.truth < self.data.n_classes))
        shown = np.random.default_rng(seed).permutation(known)[:n_items]
        gold = np.full_like(self.data.gold, NO_GOLD)
        gold[shown] = self.truth[shown]
        return self.changed(f"{n_items} gold, draw {seed}", replace(self.data, gold=gold))


def from_tables(name: str, annotations, items, gold: pd.DataFrame) -> DataSet:
    data = annotrust.read(annotations, items=items, gold=False)
    item, label = locate(gold["item"], data.items), locate(gold["label"], data.classes)
    truth = np.full(data.n_items, NO_GOLD)
    truth[item[item >= 0]] = np.where(label < 0, data.n_classes, label)[item >= 0]
    return DataSet(name, data, truth)


def load(folder: Path, annotations: str = "annotations.csv") -> DataSet:
    items = folder / "items.csv" if (folder / "items.csv").exists() else None
    gold = pd.read_csv(folder / "gold.csv", dtype=str, keep_default_na=False)
    variant = annotations.removeprefix("annotations").removesuffix(".csv")
    name = f"{folder.parent.name}/{folder.name}{variant}"
    return from_tables(name, folder / annotations, items, gold)


def load_all(folder: Path, pattern: str = "*", annotations="annotations.csv") -> list[DataSet]:
    """Every subfolder that has annotations and gold."""
    found = sorted(path.parent for path in folder.glob(f"{pattern}/{annotations}"))
    return [load(path, annotations) for path in found if (path / "gold.csv").exists()]


def suites(root: Path) -> dict[str, list[DataSet]]:
    return {
        "labels": load_all(root / "labels"),
        "content": load_all(root / "content"),
        "two labels": load_all(root / "content", annotations="annotations-2.csv"),
        "mixed domains": [load(root / "simulated/mixed-domains")],
        "rules": load_all(root / "special", "*-rules"),
        "quizzes": load_all(root / "special", "quiz-*"),
        "panels": [DataSet(name, *paper.load(name, root, 0)) for name in PANELS],
    }
