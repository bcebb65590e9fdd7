"""`Project`: a results folder that takes more answers and rulings, and remembers the rest."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from annotrust.api import reviewing
from annotrust.api.aggregation import aggregate, answer_for, as_model
from annotrust.api.overview import Results, question_folders, write_results
from annotrust.api.questions import (
    ALL,
    ReadQuestion,
    lasting_options,
    read_questions,
    sheets_by_question,
    without_foreign_shares,
)
from annotrust.api.resuming import in_place_of_earlier, refit, with_batch, with_ledger
from annotrust.api.status import Status, status_of
from annotrust.core.errors import InputError, SettingError, preview
from annotrust.io.read.formats.tool import UNNAMED
from annotrust.io.write.atomic import created
from annotrust.io.write.ownership import write_job
from annotrust.pipeline.reading import READING, read_batch, read_options
from annotrust.pipeline.results import Result, load_result, write_result_and_overview
from annotrust.pipeline.writing import Writing
from annotrust.report.feedback import feedback_writer
from annotrust.store.folder import locked, notes_of
from annotrust.store.schema import RESULT_FILE

ONLY = ""
"""The name of the question in a project that has but one."""
FEEDBACK_FOLDER = "feedback"
SETTINGS = ("target", "min_accuracy")
"""The settings that `add` and `rule` can change."""


class Written(NamedTuple):
    paths: list[Path]
    remarks: list[str]
    """Sentences about what was kept of the folder."""
    warnings: list[str]
    """Warnings about rulings that were not used."""


class Project:
    """A results folder, with its answers, settings and every ruling that it was ever given.

    Each step writes all the outputs anew, and returns the `Result`, or for several questions one
    per question. The folder is the only state, so commands and other programs can work on it too.

    >>> project = annotrust.Project("project")
    >>> result = project.aggregate("annotations.csv", target=0.9)
    >>> sheet = project.review(sample=20, doubtful=0)
    >>> result = project.rule(sheet.assign(ruling=sheet["suggestion"]))
    >>> command = project.status().command
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        self.written = Written([], [], [])
        """What the latest step of this object wrote."""

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    @property
    def result(self) -> Any:
        """What the folder holds now."""
        notes = notes_of(self.folder)
        if not notes.questions:
            return load_result(self.folder)
        results = {q: load_result(self.folder / name) for q, name in notes.questions.items()}
        return Results(results, notes.warnings, notes.options)

    def aggregate(self, annotations: Any, *, fresh: bool = False, **options: Any) -> Any:
        """Make these the project's answers, and keep its rulings, gold, target and pseudonyms.

        The options are those of `annotrust.aggregate` and of `Result.write`, and `question` may be
        `all`. With `fresh`, nothing is kept, and the rulings are set aside.
        """
        own = {f.name: options.pop(f.name) for f in fields(Writing) if f.name in options}
        writing = Writing(**own)
        with created(self.folder), locked(self.folder):
            if "pseudonyms" not in own and not fresh:
                writing = replace(writing, pseudonyms=notes_of(self.folder).has_pseudonyms)
            questions, warnings = _read(annotations, options)
            results, remarks = {}, []
            for name, folder in self._folders(questions).items():
                data, sheets, fitting = questions[name]
                if not fresh:
                    keeps_gold = options.get("gold") is None and not data.has_gold.any()
                    data, thresholds, kept = in_place_of_earlier(
                        data, folder, keeps_gold=keeps_gold
                    )
                    fitting |= {k: v for k, v in vars(thresholds).items() if fitting.get(k) is None}
                    remarks += kept
                data = with_ledger(data, None if fresh else folder, sheets)
                results[name] = aggregate(data, **fitting)
            found = Results(results, warnings, lasting_options(options | {"question": None}))
            return self._write(found, writing, remarks, fresh=fresh)

    def add(self, annotations: Any = None, **options: Any) -> Any:
        """Add answers, items, annotators and classes. What the project has already is left out.

        The options are those of `annotrust.read`, and `target` and `min_accuracy`. The batch is
        read as the first one was, unless they say otherwise. In a folder without results this is
        `aggregate`.
        """
        with created(self.folder), locked(self.folder):
            if not notes_of(self.folder).questions and not (self.folder / RESULT_FILE).exists():
                return self.aggregate(annotations, **options)
            reading = {name: options.pop(name) for name in READING & options.keys()}
            earlier, settings = self._results(), _settings("add", options)
            if ONLY not in earlier:
                batches, warnings = _read_more(annotations, earlier, reading, settings)
                return self._go_on(Results(earlier, warnings, earlier.options), batches, settings)
            sheets = _listed(reading.pop("rulings", None))
            batch = ReadQuestion(with_batch(earlier[ONLY], annotations, reading), sheets, {})
            return self._go_on(earlier, {ONLY: batch}, settings)

    def rule(self, sheets: Any, *, reviewer: str | None = None, **settings: Any) -> Any:
        """Take in filled-in review sheets, or any table of `item` and `label`.

        `reviewer` is who ruled, for a sheet that does not say. `target` and `min_accuracy` may be
        given anew.
        """
        with locked(self.folder):
            earlier, settings = self._results(), _settings("rule", settings)
            given = {ONLY: [sheets]}
            if ONLY not in earlier:
                given = sheets_by_question(sheets, list(earlier), read_options())
            steps = {
                name: ReadQuestion(with_batch(earlier[name], None, {}), own, {})
                for name, own in given.items()
                if own
            }
            return self._go_on(earlier, steps, settings, reviewer)

    def review(self, *, out: str | PathLike[str] | None = None, **options: Any) -> Any:
        """Write the next round's sheets and pages into the folder, and return the sheet.

        The options are those of `annotrust.review`. For several questions the sheets are one
        table, and `sample` and `doubtful` count per question.
        """
        with locked(self.folder):
            results = self._results()
            if ONLY in results:
                return reviewing.review(results[ONLY], out=out or self.folder, **options)
            if out is not None and Path(out).suffix:
                raise SettingError("Each question has a sheet of its own, so out must be a folder.")
            sheets = [
                reviewing.review(results[q], out=Path(out or self.folder) / folder.name, **options)
                for q, folder in self._folders(results).items()
                if results[q].totals.open.count
            ]
        if not sheets:
            raise SettingError("There is nothing to rule on: every item has a known answer.")
        paths = [path for sheet in sheets for path in sheet.attrs.pop("paths")]
        sheet = pd.concat([own.astype(object) for own in sheets], ignore_index=True)
        sheet.attrs["paths"] = paths
        return sheet

    def status(self, result: Result | Results | None = None) -> Status:
        """What the project holds, what is measured and what is not, and the next command.

        Passing the `result` of the latest step saves loading it.
        """
        results = self._results(result)
        return status_of(results, self._folders(results))

    def feedback(self, out: str | PathLike[str] | None = None) -> list[Path]:
        """Write a page to send to each annotator, into `out` or the folder's `feedback`.

        A page has that annotator's own figure, and their commonest mix-ups with up to three
        examples each. The examples are ruled items first, and then those whose final answer is
        fairly sure.
        """
        results = self._results()
        writer = feedback_writer(results)
        target = self.folder / FEEDBACK_FOLDER if out is None else Path(out).expanduser().absolute()
        (folder,) = write_job(target.parent, f"feedback {target.name}", {f"{target.name}/": writer})
        return sorted(folder.iterdir())

    def _results(self, result: Result | Results | None = None) -> Results:
        result = self.result if result is None else result
        return result if isinstance(result, Results) else Results({ONLY: result})

    def _folders(self, questions: Iterable[str]) -> dict[str, Path]:
        if ONLY in (questions := list(questions)):
            return {ONLY: self.folder}
        return {
            q: self.folder / name for q, name in question_folders(self.folder, questions).items()
        }

    def _go_on(
        self,
        earlier: Results,
        steps: Mapping[str, ReadQuestion],
        settings: dict[str, Any],
        reviewer: str | None = None,
    ) -> Any:
        """Fit and write the questions that have a step, or all of them under new settings."""
        results, changed = dict(earlier), list({**(earlier if settings else {}), **steps})
        for name, folder in self._folders(changed).items():
            data, sheets, fitting = steps.get(name) or (with_batch(earlier[name], None, {}), [], {})
            data = with_ledger(data, folder, sheets, reviewer)
            own = settings if name == ONLY else without_foreign_shares(data, settings, [])
            is_new = name not in earlier
            results[name] = (
                aggregate(data, **fitting) if is_new else refit(earlier[name], data, **own)
            )
        found = Results(results, earlier.warnings, earlier.options | lasting_options(settings))
        return self._write(found, Writing(**notes_of(self.folder).writing), [], changed=changed)

    def _write(
        self,
        results: Results,
        writing: Writing,
        remarks: list[str],
        *,
        changed: list[str] | None = None,
        fresh: bool = False,
    ) -> Any:
        if ONLY in results:
            paths, warnings = write_result_and_overview(
                results[ONLY], self.folder, writing, fresh=fresh
            )
        else:
            paths, warnings = write_results(
                results, self.folder, writing, changed=changed, fresh=fresh
            )
        self.written = Written(paths, remarks, warnings)
        return results.get(ONLY, results)


def _settings(step: str, options: dict[str, Any]) -> dict[str, Any]:
    if unknown := options.keys() - SETTINGS:
        raise SettingError(
            f"{step} does not take {preview(sorted(unknown))}. aggregate sets those."
        )
    return {name: value for name, value in options.items() if value is not None}


def _listed(rulings: Any) -> list[Any]:
    return [] if rulings is None else [rulings]


def _read(annotations: Any, options: dict[str, Any]) -> tuple[dict[str, ReadQuestion], list[str]]:
    if options.get("question") == ALL:
        questions, warnings = read_questions(annotations, options | {"question": None})
        # A question may have that very name.
        return ({ONLY: questions[ALL]}, []) if ALL in questions else (questions, warnings)
    reading = {name: value for name, value in options.items() if name in READING}
    fitting = {name: value for name, value in options.items() if name not in READING}
    fitting["prior"] = prior = as_model(fitting.get("prior"))
    reading["answer"] = answer_for(annotations, reading.get("answer"), fitting.get("method"), prior)
    sheets = _listed(reading.pop("rulings", None))
    return {ONLY: ReadQuestion(read_batch(annotations, prior, reading), sheets, fitting)}, []


def _read_more(
    annotations: Any, earlier: Results, reading: dict[str, Any], settings: dict[str, Any]
) -> tuple[dict[str, ReadQuestion], list[str]]:
    """The batch's questions, each with the earlier answers to it."""
    if annotations is None:
        raise SettingError("Add items or gold alone to the folder of each question.")
    kept = {name: result.data for name, result in earlier.items()}
    questions, warnings = read_questions(annotations, earlier.options | reading | settings, kept)
    if UNNAMED in questions and UNNAMED not in earlier:
        raise InputError(
            f"These annotations do not say which question they are about. Add them to the folder "
            f"of one: {preview(earlier, 10)}."
        )
    for name in questions.keys() & earlier.keys():
        data = with_batch(earlier[name], questions[name].data, {})
        questions[name] = questions[name]._replace(data=data)
    return questions, warnings
