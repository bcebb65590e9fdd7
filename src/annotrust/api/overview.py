"""`Results`: a result for each question."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any
from warnings import warn

import pandas as pd

from annotrust.core.errors import SettingError, preview
from annotrust.io.write.atomic import created
from annotrust.io.write.names import file_names
from annotrust.io.write.ownership import check_job
from annotrust.pipeline.overview import annotators_across, answers_across, write_overview
from annotrust.pipeline.results import Result
from annotrust.pipeline.writing import Writing, check_output, write
from annotrust.registry import kind_of
from annotrust.store.folder import ALL_QUESTIONS, OVERVIEW_FILE, locked, notes_of


class Results(Mapping[str, Result]):
    """The result of each question, by its name."""

    def __init__(
        self,
        results: Mapping[str, Result],
        warnings: Sequence[str] = (),
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._results = dict(results)
        self.warnings = list(warnings)
        """The warnings about questions that were left out."""
        self.options = dict(options or {})
        """The options of `aggregate_questions` that a later batch gets too."""

    def __getitem__(self, question: str) -> Result:
        return self._results[question]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return f"<Results of the questions {preview(self, 10)}>"

    @property
    def answers(self) -> pd.DataFrame:
        """A row per item, and a column per question with its final answer or score."""
        return answers_across(self)

    @property
    def annotators(self) -> pd.DataFrame:
        """Per annotator and question: the `measure` that suits it, its `value`, and the flag."""
        return annotators_across(self)

    def write(self, folder: str | PathLike[str], **options: Any) -> list[Path]:
        """Write a folder for each question, and beside them `overview.html` and two tables.

        The options are those of `Result.write`. An export is written for the questions whose kind
        has it. With `pseudonyms`, which differ by question, the overview leaves annotators out.
        """
        paths, unused = write_results(self, Path(folder).expanduser(), Writing(**options))
        for warning in unused:
            warn(warning, stacklevel=2)
        return paths


def question_folders(folder: Path, questions: Sequence[str]) -> dict[str, str]:
    """A question keeps the folder that it has, and with it its ledger."""
    names = file_names(questions, "question", notes_of(folder).questions)
    return {question: names[question] for question in questions}


def write_results(
    results: Results,
    folder: Path,
    writing: Writing,
    *,
    changed: Sequence[str] | None = None,
    fresh: bool = False,
) -> tuple[list[Path], list[str]]:
    """Write the `changed` questions, by default all, and the overview."""
    if writing.from_name:
        raise SettingError("from_name is the tag of one question. Leave it out.")
    if any(tool.startswith("mturk") for tool in writing.export):
        raise SettingError(
            "An assignment is paid once, so MTurk's files cannot be written for each question. "
            "Aggregate the one question that pay should go by, with question= (--question)."
        )
    changed, written, warnings = list(results) if changed is None else changed, [], []
    inputs = [path for result in results.values() for path in result.data.paths]
    with created(folder), locked(folder):
        folders = question_folders(folder, list(results))
        own = [OVERVIEW_FILE, f"items.{writing.tables}", f"annotators.{writing.tables}"]
        check_job(folder, ALL_QUESTIONS, own, inputs=inputs)
        for question in changed:
            check_output(folder / folders[question], tables=writing.tables, inputs=inputs)
        for question in changed:
            able = kind_of(results[question].data).exports
            suited = replace(writing, export=[tool for tool in writing.export if tool in able])
            paths, unused = write(
                results[question], folder / folders[question], suited, fresh=fresh, is_question=True
            )
            results[question].origin.folder = (folder / folders[question]).absolute()
            written += paths
            warnings += [f"{question}: {warning}" for warning in unused]
        notes = replace(
            notes_of(folder),
            writing=asdict(writing),
            questions=folders,
            options=results.options,
            warnings=results.warnings,
        )
        return write_overview(results, folder, notes) + written, warnings
