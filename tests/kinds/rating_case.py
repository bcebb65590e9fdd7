import numpy as np

from annotrust import simulate
from tests.kinds.cases import Case
from tests.kinds.studies import BaseStudy


def case():
    raters = simulate.ratings(n_items=60, n_annotators=5, per_item=3)
    truth = raters.gold["label"]
    items = raters.gold[["item"]].assign(
        text=np.where(truth > 3, "a fine film", "a dull film"), size=truth.round(1)
    )
    return Case(raters.annotations, {"items": items, "gold": raters.gold[-12:]})


class Study(BaseStudy):
    answer, key, column, baseline, slip = "rating", "error", "correlation", "mean", "44"

    @classmethod
    def simulated(cls, seed, misled=0):
        raters = simulate.ratings(seed=seed)
        unseen = np.random.default_rng(seed + 1).normal(0, 3 * misled, len(raters.gold))
        gold = raters.gold.assign(label=(raters.gold["label"] + unseen).clip(1, 5))
        return cls(
            raters.annotations,
            gold,
            at_fault=tuple(raters.habits.query("guesses or abs(bias) > 0.5").index),
        )

    def truth(self, rows):
        return rows["item"].map(self.gold.set_index("item")["label"])

    def enter(self, page, ruling):
        page.keyboard.type(str(round(ruling)))
        return str(round(ruling))

    def errors(self, sheet):
        off = (sheet["ruling"] - sheet["suggestion"]).abs()
        return sheet[off > max(off.quantile(0.75), 0.5)]

    def figure(self, result):
        rows = result.items.reset_index()
        return np.sqrt(np.mean((rows["score"] - self.truth(rows)) ** 2))

    def merit(self, result):
        return -self.figure(result)

    def annotator_figures(self):
        rows = self.annotations.assign(true=self.truth(self.annotations))
        varied = rows[
            rows.groupby("annotator")[["label", "true"]].transform("nunique").min(axis=1) > 1
        ]
        return varied.groupby("annotator")["label"].corr(varied["true"])
