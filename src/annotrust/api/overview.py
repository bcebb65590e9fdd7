"""`Results`: a result for each question, and the files that lead to them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from annotrust.core.errors import SettingError, plural, preview
from annotrust.io.write.atomic import Writer
from annotrust.io.write.ownership import check_job, write_job
from annotrust.io.write.tables import write_table
from annotrust.pipeline.results import Result
from annotrust.pipeline.writing import check_output
from annotrust.registry import kind_of
from annotrust.report.overview import Question, render_overview

JOB, OVERVIEW_FILE = "aggregate --question all", "overview.html"
MAX_FOLDER_NAME = 60


class Results(Mapping[str, Result]):
    """The result of each question, by its name."""

    def __init__(self, results: Mapping[str, Result], warnings: Sequence[str] = ()) -> None:
        self._results = dict(results)
        self.warnings = list(warnings)
        """On questions that were left out."""

    def __getitem__(self, question: str) -> Result:
        return self._results[question]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return f"<Results of the questions {preview(self, 10)}>"

    @property
    def annotators(self) -> pd.DataFrame:
        """Per annotator and question: the `measure` that suits it, its `value`, and the flag."""
        tables = []
        for question, result in self.items():
            audit, measure = result.audit.reset_index(), result.auditor.columns[0].name
            own = {"question": question, "measure": measure, "value": audit[measure]}
            tables.append(audit[["annotator", "n_annotations", "flag", "reason"]].assign(**own))
        columns = ["annotator", "question", "n_annotations", "measure", "value", "flag", "reason"]
        return pd.concat(tables, ignore_index=True)[columns]

    def questions(self) -> list[Question]:
        """Each question with its folder, and the lines that describe it."""
        parts = zip(self, _folders(self), self.values(), strict=True)
        return [_question(name, folder, result) for name, folder, result in parts]

    def write(self, folder: str | PathLike[str], **options: Any) -> list[Path]:
        """Write a folder for each question, and beside them `overview.html` and the annotators.

        The options are those of `Result.write`. An export is written for the questions whose kind
        has it. With `pseudonyms`, which differ by question, the overview leaves annotators out.
        """
        folder, tables = Path(folder).expanduser(), options.get("tables", "csv")
        if options.get("from_name"):
            raise SettingError("from_name is the tag of one question. Leave it out.")
        export = options.pop("export", ())
        export = [export] if isinstance(export, str) else list(export)
        questions = self.questions()
        inputs = [path for result in self.values() for path in result.data.paths]
        check_job(folder, JOB, [OVERVIEW_FILE, f"annotators.{tables}"], inputs=inputs)
        for question in questions:
            check_output(folder / question.folder, tables=tables, export=export, inputs=inputs)

        written = []
        for question, result in zip(questions, self.values(), strict=True):
            own = [tool for tool in export if tool in kind_of(result.data).exports]
            written += result.write(folder / question.folder, export=own, **options)
        annotators = self.annotators
        named = (None, []) if options.get("pseudonyms") else (annotators, self.warnings)
        page = render_overview(questions, *named)
        writers: dict[str, Writer] = {
            OVERVIEW_FILE: partial(Path.write_text, data=page, encoding="utf-8"),
            f"annotators.{tables}": partial(write_table, table=annotators),
        }
        return write_job(folder, JOB, writers, inputs=inputs) + written


def _question(name: str, folder: str, result: Result) -> Question:
    data = result.data
    sizes = {"Answers": f"{len(data):,} on {plural(data.n_items, 'item')}"}
    return Question(name, folder, result, sizes | kind_of(data).lines(result.facts))


def _folders(questions: Mapping[str, Any]) -> list[str]:
    """Names that any file system takes, and that differ even where it ignores case."""
    folders: list[str] = []
    for question in questions:
        stem = name = re.sub(r"[^\w-]+", "-", question)[:MAX_FOLDER_NAME].strip("-") or "question"
        for number in range(2, len(folders) + 2):
            if name.casefold() in map(str.casefold, folders):
                name = f"{stem}-{number}"
        folders.append(name)
    return folders
