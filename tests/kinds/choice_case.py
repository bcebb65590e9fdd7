import numpy as np
import pandas as pd

from tests.api.stored_cases import noisy
from tests.kinds.cases import Case
from tests.kinds.studies import BaseStudy, some
from tests.support import long_table


def case():
    return Case(long_table(*noisy([0.5, 0.6, 0.7, 0.8], "xyz", n_items=40)))


class Study(BaseStudy):
    answer, key, column, baseline, slip = "choice", "accuracy", "accuracy", "majority", "positve"

    @classmethod
    def simulated(cls, seed, misled=0):
        """The whole crowd is `misled` on a share of the items."""
        rng, classes = np.random.default_rng(seed), np.array(["positive", "neutral", "negative"])
        seen, skills = rng.integers(3, size=400), np.linspace(0.6, 0.85, 8)
        who = rng.random((400, 8)).argsort()[:, :3]
        given = np.where(
            rng.random(who.shape) < skills[who], seen[:, None], rng.integers(3, size=who.shape)
        )
        rows = {
            "item": np.arange(400).repeat(3),
            "annotator": who.ravel(),
            "label": classes[given.ravel()],
        }
        truth = classes[(seen + some(np.arange(400), misled, seed + 1)) % 3]
        study = cls(pd.DataFrame(rows), pd.DataFrame({"item": range(400), "label": truth}))
        # Among three classes, the line for a spammer is at 56% right.
        study.at_fault = tuple(np.flatnonzero(study.annotator_figures() < 0.6))
        return study

    def truth(self, rows):
        return rows["item"].map(self.gold.set_index("item")["label"])

    def figure(self, result):
        rows = result.items.reset_index()
        return (rows["label"] == self.truth(rows)).mean()

    def annotator_figures(self):
        rows = self.annotations
        return (rows["label"] == self.truth(rows)).groupby(rows["annotator"]).mean()
