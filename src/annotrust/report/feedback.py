"""A page for each annotator, about their own work alone."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from annotrust.analysis.feedback import examples, mix_ups
from annotrust.analysis.outcome import Outcome
from annotrust.core.errors import InputError
from annotrust.core.ids import as_text
from annotrust.io.read.tables.table import spell
from annotrust.io.write.atomic import Writer
from annotrust.io.write.names import file_names
from annotrust.report.templating import asset, template

MAX_HABITS, MAX_EXAMPLES = 6, 3
"""Per question, and per habit."""


class Habit(NamedTuple):
    question: str
    unit: str
    name: str
    times: int
    examples: list[Any]


class Work(NamedTuple):
    """One annotator's, on one question."""

    question: str
    n_answers: int
    figure: str
    """Their own figure with its interval, in words, or empty where nothing could be checked."""
    habits: list[Habit]


def feedback_writer(results: Mapping[str, Outcome]) -> Writer:
    """A writer that fills a folder with the pages. A single question goes by the empty name."""
    if all(result.data.source.unnamed for result in results.values()):
        raise InputError("The votes are unnamed, so there is nobody to give feedback to.")
    by_annotator: dict[str, list[Work]] = {}
    for question, result in results.items():
        for annotator, work in () if result.data.source.unnamed else _work(question, result):
            by_annotator.setdefault(annotator, []).append(work)

    def write(folder: Path) -> None:
        folder.mkdir()
        style = asset("base.css", "feedback.css")
        for annotator, name in file_names(by_annotator, "annotator").items():
            work = by_annotator[annotator]
            habits = sorted((h for part in work for h in part.habits), key=lambda h: -h.times)
            page = template("feedback.html").render(
                annotator=annotator, work=work, habits=habits, style=style
            )
            (folder / f"{name}.html").write_text(page, encoding="utf-8", errors="replace")

    return write


def _work(question: str, result: Outcome) -> Iterator[tuple[str, Work]]:
    data, column, found = result.data, result.columns[0], mix_ups(result)
    by_habit = found.groupby(["annotator", "habit"], sort=False)
    found = found.assign(times=by_habit["row"].transform("size"), place=by_habit.cumcount())
    usual = found[found["place"] == 0].sort_values("times", ascending=False, kind="stable")
    usual = usual.groupby("annotator").head(MAX_HABITS)[["annotator", "habit"]]
    shown = usual.merge(found[found["place"] < MAX_EXAMPLES])
    shown = shown.join(examples(result, shown["row"].to_numpy()))
    shown[["item", "given", "right"]] = shown[["item", "given", "right"]].astype(object).map(spell)
    habits: dict[Any, list[Habit]] = {}
    for (code, name), own in shown.groupby(["annotator", "habit"], sort=False):
        habit = Habit(question, data.UNIT, str(name), own["times"].iloc[0], list(own.itertuples()))
        habits.setdefault(code, []).append(habit)

    figures = result.audit[[column.name, *column.ends]].to_numpy(float)
    for code, annotator in enumerate(as_text(data.annotators)):
        value, low, high = map(column.write, figures[code])
        figure = (
            "" if pd.isna(figures[code, 0]) else f"{column.title}: about {value} ({low} to {high})"
        )
        if data.n_readings[code]:
            yield annotator, Work(question, data.n_readings[code], figure, habits.get(code, []))
