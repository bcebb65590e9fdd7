"""A small simulated job for each kind of answer, by which that kind joins the contract test."""

from importlib import import_module
from typing import NamedTuple

import pandas as pd

import annotrust


class Case(NamedTuple):
    annotations: pd.DataFrame
    """A long table with `annotator`, and items in `item` or in `left` and `right`."""
    options: dict = {}  # noqa: RUF012
    """Further keywords for `aggregate`. Tables among them have their ids in `item`."""


def case_of(answer):
    """What `case()` returns in the file `<answer>_case.py` beside this one."""
    return import_module(f"tests.kinds.{answer}_case").case()


def run(answer, annotations=None, **options):
    case = case_of(answer)
    annotations = case.annotations if annotations is None else annotations
    return annotrust.aggregate(annotations, answer=answer, **{**case.options, **options})


def figures(result):
    """The first numbers in a result's tables, and in those of its model on its own answers."""
    again = result.model.predict(result.data)
    tables = {"items": result.items, "annotations": result.annotations, "predicted": again.items}
    return {
        name: table[:8].select_dtypes("number").astype(float).round(8).to_dict("list")
        for name, table in tables.items()
    }
