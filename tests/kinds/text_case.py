import re

import pandas as pd

from annotrust import simulate
from tests.kinds.cases import Case
from tests.kinds.studies import BaseStudy, some


def case():
    crowd = simulate.texts(n_items=40, n_annotators=5)
    return Case(crowd.annotations, {"gold": crowd.gold[:10]})


def words(text):
    return re.findall(r"\w+", text.lower())


def word_error(text, true):
    """Wagner and Fischer's table, a row at a time."""
    given, due = words(text), words(true)
    row = list(range(len(due) + 1))
    for i, word in enumerate(given, 1):
        above, row = row, [i]
        for j, other in enumerate(due, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (word != other)))
    return row[-1] / len(due)


class Study(BaseStudy):
    answer, key, column, baseline, slip = "text", "error", "accuracy", "medoid", "#NAME?"

    @classmethod
    def simulated(cls, seed, misled=0):
        crowd = simulate.texts(n_items=250, n_words=8, seed=seed)
        label, is_misled = crowd.gold["label"], some(crowd.gold["item"], 2 * misled, seed + 1)
        gold = crowd.gold.assign(label=label.mask(is_misled, "Well so then as I said " + label))
        return cls(crowd.annotations, gold, None, ("a7", "a8"))

    @property
    def true(self):
        return self.gold.set_index("item")["label"]

    def truth(self, rows):
        return rows["item"].map(self.true)

    def enter(self, page, ruling):
        page.keyboard.press("Control+a")
        page.keyboard.insert_text(ruling)
        return ruling

    def errors(self, sheet):
        return sheet[sheet["ruling"].map(words) != sheet["suggestion"].map(words)]

    def figure(self, result):
        true = self.true
        return pd.Series(map(word_error, result.items["label"][true.index], true)).mean()

    def merit(self, result):
        return -self.figure(result)

    def annotator_figures(self):
        rows = self.annotations
        errors = pd.Series(map(word_error, rows["label"], self.truth(rows)), rows["annotator"])
        return 1 - errors.clip(upper=1).groupby("annotator").mean()
