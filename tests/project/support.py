"""Small jobs of every kind, in batches."""

from dataclasses import replace
from functools import cache

import pandas as pd

import annotrust
from annotrust.analysis.review import unit_names
from annotrust.io.read.tables.table import spell
from tests.kinds.studies import study_type


@cache
def study_of(answer):
    """With ids that are text, as those of a file are."""
    study = study_type(answer).simulated(0)
    rows = study.annotations.astype({"annotator": str})
    if answer != "choice":
        return replace(study, annotations=rows)
    return replace(
        study, annotations=rows.astype({"item": str}), gold=study.gold.astype({"item": str})
    )


@cache
def batch_of(answer, start, stop):
    """A part of the study, in tenths."""
    return study_of(answer).part(start / 10, stop / 10)


def started(folder, answer, stop=3, **options):
    project, batch = annotrust.Project(folder), batch_of(answer, 0, stop)
    options = {"answer": answer, "method": batch.baseline, "items": batch.items} | options
    project.aggregate(batch.annotations, **options)
    return project


def add(project, answer, start, stop, **options):
    batch = batch_of(answer, start, stop)
    return project.add(batch.annotations, items=batch.items, **options)


def known_in(result):
    """The ruling of each unit, by its name in a sheet."""
    data = result.data
    units = data.is_ruled.nonzero()[0]
    names = unit_names(data, units)
    return dict(zip(names, map(spell, data.spell(data.known[units])), strict=True))


def ledger(project):
    return pd.read_csv(project.folder / "ledger.csv", dtype=str, keep_default_na=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
