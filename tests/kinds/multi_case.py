import numpy as np
import pandas as pd

from annotrust import simulate
from tests.kinds.cases import Case
from tests.kinds.studies import BaseStudy, some
from tests.report.reading import press_class


def case():
    taggers = simulate.selections(n_items=60, n_annotators=5, n_classes=4)
    items = taggers.gold.rename(columns={"label": "text"})
    items["text"] = "about " + items["text"].str.replace("|", " and ")
    return Case(taggers.annotations, {"items": items, "gold": taggers.gold[:12]})


def as_sets(labels):
    return np.array([set(label.split("|")) - {"(none)"} for label in labels])


class Study(BaseStudy):
    answer, key, column, baseline, slip = "multi", "accuracy", "hit_rate", "majority", "c11"

    @classmethod
    def simulated(cls, seed, misled=0):
        taggers = simulate.selections(seed=seed)
        gold = taggers.gold
        is_misled = some(gold["item"], misled, seed + 1)
        return cls(taggers.annotations, gold.assign(label=gold["label"].mask(is_misled, "c1|c2")))

    def enter(self, page, ruling):
        for name in ruling.split("|"):
            press_class(page, name)
        return ruling

    def truth(self, rows):
        return rows["item"].map(self.gold.set_index("item")["label"])

    def errors(self, sheet):
        return sheet[as_sets(sheet["ruling"]) != as_sets(sheet["suggestion"])]

    def figure(self, result):
        rows = result.items.reset_index()
        return np.mean(rows["labels"].map(set).to_numpy() == as_sets(self.truth(rows)))

    def annotator_figures(self):
        given, true = as_sets(self.annotations["label"]), as_sets(self.truth(self.annotations))
        counts = pd.DataFrame({"hits": map(len, given & true), "true": map(len, true)})
        totals = counts.groupby(self.annotations["annotator"].to_numpy()).sum()
        return totals["hits"] / totals["true"]
