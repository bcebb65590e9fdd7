import re

import pandas as pd

from annotrust import simulate
from tests.kinds.cases import Case
from tests.kinds.studies import BaseStudy, some
from tests.report.reading import press, press_class
from tests.spans.support import as_set, f1


def case():
    crowd = simulate.spans(n_items=40, n_annotators=5)
    gold = crowd.gold[crowd.gold["item"].isin(crowd.items["item"][:10])]
    return Case(crowd.annotations, {"items": crowd.items, "gold": gold})


def n_words(text):
    return len(re.findall(r"\w+|\S", text))


class Study(BaseStudy):
    answer, key, column, baseline, slip = "spans", "f1", "f1", "span-vote", "PER 0-9999"

    @classmethod
    def simulated(cls, seed, misled=0):
        crowd = simulate.spans(n_items=250, per_item=2, seed=seed)
        label = crowd.gold["label"]
        is_misled = some(crowd.gold["item"], 2 * misled, seed + 1) & label.notna()
        gold = crowd.gold.assign(label=label.mask(is_misled, "ORG"))
        # Those who miss the most may be flagged for it.
        careless = sorted(set(crowd.annotations["annotator"]), key=lambda name: int(name[1:]))[-2:]
        return cls(crowd.annotations, gold, crowd.items, tuple(careless))

    def truth(self, rows):
        spans = self.gold.dropna(subset="label").sort_values(["start", "end"])
        written = [f"{s.label} {s.start:.0f}-{s.end:.0f}" for s in spans.itertuples()]
        by_item = pd.Series(written, spans["item"]).groupby("item").agg("; ".join)
        return rows["item"].map(by_item).fillna("(none)")

    def enter(self, page, ruling):
        """Walk from word to word, as far as each span's first, and extend to its last."""
        for label, start, end in re.findall(r"(\w+) (\d+)-(\d+)", ruling):
            text = page.locator("#canvas .text").text_content()
            press(page, "Escape ArrowDown" + " ArrowRight" * n_words(text[: int(start)]))
            press(page, "Shift+ArrowRight " * (n_words(text[int(start) : int(end)]) - 1))
            press_class(page, label)
        press(page, "n" if ruling == "(none)" else "Escape")
        return ruling

    def errors(self, sheet):
        return sheet[sheet["ruling"] != [re.sub(' "[^"]*"', "", s) for s in sheet["suggestion"]]]

    def figure(self, result):
        return f1(result, self.gold)

    def annotator_figures(self):
        true, figures = self.gold.dropna(subset="label"), {}
        for annotator, rows in self.annotations.groupby("annotator"):
            found, due = as_set(rows), as_set(true[true["item"].isin(rows["item"])])
            figures[annotator] = 2 * len(found & due) / (len(found) + len(due) or float("nan"))
        return pd.Series(figures)
