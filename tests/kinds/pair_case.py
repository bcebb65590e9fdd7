import numpy as np

from annotrust import simulate
from tests.kinds.cases import Case
from tests.kinds.studies import BaseStudy


def case():
    crowd = simulate.pairs(n_items=12, n_annotators=5, n_comparisons=200)
    items = crowd.gold[["item"]].assign(text="a reply")
    return Case(crowd.annotations, {"items": items, "gold": crowd.gold[:4]})


class Study(BaseStudy):
    answer, key, column, baseline, slip = "pair", "accuracy", "accuracy", "bradley-terry", "lefft"

    @classmethod
    def simulated(cls, seed, misled=0):
        crowd = simulate.pairs(n_items=60, n_comparisons=700, seed=seed)
        unseen = np.random.default_rng(seed + 1).normal(0, 4 * misled, len(crowd.gold))
        gold = crowd.gold.assign(label=crowd.gold["label"] + unseen)
        habits = crowd.habits
        odd = habits.index[habits["guesses"] | (habits["side_bias"].abs() > 0.4)]
        return cls(crowd.annotations, gold, at_fault=tuple(odd))

    def gap(self, rows):
        score = self.gold.set_index("item")["label"]
        return rows["left"].map(score) - rows["right"].map(score)

    def truth(self, rows):
        return np.sign(self.gap(rows)).map({1: "left", 0: "tie", -1: "right"})

    def as_gold(self, rows):
        return rows[["left", "right", "ruling"]].rename(columns={"ruling": "label"})

    def is_right(self, rows, winner):
        """For the rows that have a better item and a winner."""
        gap = self.gap(rows)
        return (winner == rows["left"].where(gap > 0, rows["right"]))[
            (gap != 0) & (winner != "tie")
        ]

    def figure(self, result):
        return self.is_right(result.pairs, result.pairs["winner"]).mean()

    def annotator_figures(self):
        rows = self.annotations
        return self.is_right(rows, rows["label"]).groupby(rows["annotator"]).mean()
