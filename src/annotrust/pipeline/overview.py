"""The files that lead to several questions: the overview, and the tables across them."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from annotrust.analysis.outcome import Outcome
from annotrust.core.errors import plural
from annotrust.core.ids import as_text, natural_order
from annotrust.io.write.atomic import Writer
from annotrust.io.write.ownership import write_job
from annotrust.io.write.tables import write_table
from annotrust.registry import kind_of
from annotrust.report.overview import Question, render_overview
from annotrust.store.folder import ALL_QUESTIONS, NOTES_FILE, OVERVIEW_FILE, Notes, notes_of


def write_overview(results: Mapping[str, Outcome], folder: Path, notes: Notes) -> list[Path]:
    """Write the overview. With `pseudonyms`, which differ by question, it leaves annotators out."""
    tables, annotators = notes.writing.get("tables", "csv"), annotators_across(results)
    folders = {question: notes.questions[question] for question in results}
    is_private = any(notes_of(folder / name).has_pseudonyms for name in folders.values())
    named = (None, []) if is_private else (annotators, notes.warnings)
    page = render_overview(described(results, folders), *named)
    writers: dict[str, Writer] = {
        OVERVIEW_FILE: partial(Path.write_text, data=page, encoding="utf-8"),
        f"items.{tables}": partial(write_table, table=answers_across(results)),
        f"annotators.{tables}": partial(write_table, table=annotators),
    }
    inputs = [path for result in results.values() for path in result.data.paths]
    return write_job(folder, ALL_QUESTIONS, writers, inputs=inputs, also={NOTES_FILE: notes.write})


def described(results: Mapping[str, Outcome], folders: Mapping[str, str]) -> Sequence[Question]:
    """Each question with its folder, and the lines that describe it."""

    def lines(result: Outcome) -> dict[str, str]:
        data = result.data
        sizes = {"Answers": f"{data.per_unit.sum():,} on {plural(data.n_units, data.UNIT)}"}
        return sizes | kind_of(data).lines(result.facts)

    return [
        Question(name, folders[name], result, lines(result)) for name, result in results.items()
    ]


def answers_across(results: Mapping[str, Outcome]) -> pd.DataFrame:
    """A row per item, and a column per question with its final answer or score."""
    same_type = len({result.data.items.dtype for result in results.values()}) == 1
    columns = {
        "item's answer" if question == "item" else question: pd.Series(
            result.final_answers(), result.data.items if same_type else as_text(result.data.items)
        ).convert_dtypes()
        for question, result in results.items()
    }
    table = pd.concat(columns, axis=1).rename_axis("item")
    return table.iloc[natural_order(table.index)]


def annotators_across(results: Mapping[str, Outcome]) -> pd.DataFrame:
    """Per annotator and question: its own `measure` and `value`, the flag and any `bar`."""
    tables = []
    for question, result in results.items():
        audit, measure = result.audit.reset_index(), result.auditor.columns[0].name
        own = {"question": question, "measure": measure, "value": audit[measure]}
        tables.append(audit.assign(**own))
    columns = ["annotator", "question", "n_annotations", "measure", "value", "flag", "reason"]
    return pd.concat((table.filter([*columns, "bar"]) for table in tables), ignore_index=True)
