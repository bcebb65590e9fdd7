import re

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from annotrust import simulate
from tests.kinds.cases import Case
from tests.kinds.studies import BaseStudy, some
from tests.report.reading import press, press_class

COLUMNS = ["x", "y", "width", "height", "label"]


def case():
    crowd = simulate.boxes(n_items=40, n_annotators=5)
    gold = crowd.gold[crowd.gold["item"].isin(crowd.items["item"][:10])]
    return Case(crowd.annotations, {"items": crowd.items, "gold": gold})


def iou(a, b):
    wide, high = (max(min(a[k] + a[k + 2], b[k] + b[k + 2]) - max(a[k], b[k]), 0) for k in (0, 1))
    return wide * high / (a[2] * a[3] + b[2] * b[3] - wide * high)


def matched(given, due):
    """Which of the given boxes the Hungarian method finds a true one for."""
    score = np.array([[iou(a, b) * (a[4] == b[4]) for b in due] for a in given])
    score = score.reshape(len(given), len(due))
    rows, others = linear_sum_assignment(score * (score >= 0.5), maximize=True)
    return np.isin(np.arange(len(given)), rows[score[rows, others] >= 0.5])


def by_item(table):
    found = {}
    for item, *box in table.dropna(subset="label")[["item", *COLUMNS]].to_numpy().tolist():
        found.setdefault(item, []).append(box)
    return found


def f1(given, due, items):
    lists = [(given.get(item, []), due.get(item, [])) for item in items]
    total = sum(len(a) + len(b) for a, b in lists)
    return 2 * sum(matched(a, b).sum() for a, b in lists) / (total or np.nan)


def listed(text):
    return [[*map(float, p.split(",")), c] for c, p in re.findall(r"(\w+) ([-\d.,]+)", text)]


class Study(BaseStudy):
    answer, key, column, baseline, slip = "boxes", "f1", "f1", "box-vote", "cat 1,2,3"

    @classmethod
    def simulated(cls, seed, misled=0):
        crowd = simulate.boxes(n_items=250, n_objects=2, seed=seed)
        label = crowd.gold["label"]
        is_misled = some(crowd.gold["item"], 2 * misled, seed + 1) & label.notna()
        gold = crowd.gold.assign(label=label.mask(is_misled, "dog"))
        return cls(crowd.annotations, gold, crowd.items, ("a7", "a8"))

    def truth(self, rows):
        written = {
            item: "; ".join(f"{c} {x:g},{y:g},{w:g},{h:g}" for x, y, w, h, c in sorted(boxes))
            for item, boxes in by_item(self.gold).items()
        }
        return rows["item"].map(written).fillna("(none)")

    def enter(self, page, ruling):
        """As many boxes of those classes, where the page puts new ones on 640 by 480 pixels."""
        labels = [box[4] for box in listed(ruling)]
        while page.locator("#canvas .own").count():
            press(page, ". Delete")
        for label in labels:
            press(page, "+")
            press_class(page, label)
        press(page, "Escape" if labels else "n")
        boxes = [f"{label} {256 + 12.8 * k:g},192,128,96" for k, label in enumerate(labels)]
        return "; ".join(boxes) or ruling

    def errors(self, sheet):
        pairs = zip(sheet["suggestion"].map(listed), sheet["ruling"].map(listed), strict=True)
        return sheet[[len(a) != len(b) or not matched(a, b).all() for a, b in pairs]]

    def figure(self, result):
        return f1(by_item(result.boxes), by_item(self.gold), self.gold["item"].unique())

    def annotator_figures(self):
        true, people = by_item(self.gold), self.annotations.groupby("annotator")
        return pd.Series({who: f1(by_item(own), true, own["item"].unique()) for who, own in people})
