"""Jobs whose truth is known, with each kind's figures worked out apart from the package.

A kind joins the test of situations by a `Study` in its file `<answer>_case.py`.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import stats

import annotrust
from tests.report.reading import press_class


@dataclass
class BaseStudy:
    """A subclass provides `simulated`, `truth`, `figure` and `annotator_figures`."""

    answer: ClassVar[str]
    key: ClassVar[str]
    """The summary's name for the figure."""
    column: ClassVar[str]
    """The annotators' figure that gold can check."""
    baseline: ClassVar[str]
    slip: ClassVar[str]
    """A ruling that cannot be meant."""

    annotations: pd.DataFrame
    gold: pd.DataFrame
    items: pd.DataFrame | None = None
    at_fault: tuple = ()
    """Those who may be flagged."""

    def run(self, **options):
        if options.keys() <= {"gold", "rulings", "method", "target"}:
            return annotrust.aggregate(self.read, **options)
        return annotrust.aggregate(
            self.annotations, answer=self.answer, items=self.items, **options
        )

    @cached_property
    def read(self):
        return annotrust.read(self.annotations, answer=self.answer, items=self.items)

    @cached_property
    def blind(self):
        return self.run()

    @cached_property
    def baseline_result(self):
        return self.run(method=self.baseline)

    @cached_property
    def everything(self):
        """A filled-in sheet of all units, in random order."""
        return self.filled(annotrust.review(self.blind, sample=10**9, doubtful=0))

    @cached_property
    def difficulty(self):
        """Per annotation: its unit's rank, from 0 for the surest to under 1 for the least sure."""
        data, rows = self.blind.data, self.annotations
        ids = (
            pd.Index([*zip(rows["left"], rows["right"], strict=True)], tupleize_cols=False)
            if "left" in rows
            else rows["item"]
        )
        rank = np.argsort(np.argsort(self.blind.measure.expected_loss, kind="stable"))
        return rank[data.locate_units(ids)] / data.n_units

    def part(self, start, stop):
        """The study of the units whose `difficulty` is in this range."""
        rows = self.annotations[(start <= self.difficulty) & (self.difficulty < stop)]
        if "left" in rows:
            return replace(self, annotations=rows)
        gold, items = (
            None if table is None else table[table["item"].isin(rows["item"])]
            for table in (self.gold, self.items)
        )
        return replace(self, annotations=rows, gold=gold, items=items)

    def filled(self, sheet):
        return sheet.assign(ruling=pd.Series(list(self.truth(sheet)), sheet.index, object))

    def reviewed(self, seed=0, **sizes):
        return self.filled(annotrust.review(self.blind, seed=seed, **sizes))

    def enter(self, page, ruling):
        """Give a ruling on the review page by keyboard, short of Enter. Return it as entered."""
        press_class(page, ruling)
        return ruling

    def errors(self, sheet):
        """The rows that a reviewer would correct."""
        return sheet[sheet["ruling"] != sheet["suggestion"]]

    def as_gold(self, rows):
        return rows.set_index("item")["ruling"]

    def merit(self, result):
        """The figure, with higher as better."""
        return self.figure(result)

    def covers(self, result):
        claim = result.summary[self.key]
        return claim["low"] - 1e-9 <= self.figure(result) <= claim["high"] + 1e-9

    def covers_annotators(self, result):
        table = result.annotators.reindex(
            columns=[f"{self.column}_{end}" for end in ("low", "high")]
        )
        true = self.annotator_figures().dropna()
        # An interval is for someone's rate in the long run, which a short record does not show.
        true = true[result.annotators["n_annotations"][true.index] >= 50]
        return true.between(*(table.loc[true.index, end] for end in table))


def study_type(answer):
    return import_module(f"tests.kinds.{answer}_case").Study


def some(items, share, seed):
    """Whether each is among a random share of the distinct `items`."""
    code, distinct = pd.factorize(items)
    return (np.random.default_rng(seed).random(len(distinct)) < share)[code]


def check_coverage(held):
    """True 90% intervals miss this often once in a hundred tries."""
    assert np.sum(held) >= stats.binom.ppf(0.01, len(held), 0.9), f"{np.sum(held)} of {len(held)}"
