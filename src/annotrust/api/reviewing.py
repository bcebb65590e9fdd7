"""`review`: the sheet to rule on, and the files that each reviewer gets."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from annotrust.analysis.review import review_sheet, shared_out
from annotrust.core.errors import SettingError, check_choice
from annotrust.io.write.atomic import Writer, write_file
from annotrust.io.write.names import file_names
from annotrust.io.write.ownership import write_job
from annotrust.io.write.review import write_review_workbook
from annotrust.io.write.tables import write_table
from annotrust.pipeline.results import Result
from annotrust.registry import kind_of
from annotrust.report.pseudonyms import for_reviewers
from annotrust.report.review.editor import Editor
from annotrust.report.review.page import render_review
from annotrust.store.folder import NOTES_FILE, Notes, holds_question, locked, notes_of
from annotrust.store.schema import RESULT_FILE

STEM = "review"


def review(
    result: Result,
    *,
    doubtful: int = 50,
    sample: int = 100,
    stratify: str | None = None,
    reviewers: str | Sequence[str] = (),
    pseudonyms: bool = False,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
) -> pd.DataFrame:
    """A sheet to rule on. Fill in its `ruling` column, and hand it to `Project.rule`.

    The columns are `item`, `purpose`, the texts and other columns of the items, `ruling`,
    `suggestion` and `votes`, and then some that say where the sheet belongs. `aggregate` takes
    sheets too, as `rulings`, and must then get those of all rounds.

    Parameters
    ----------
    doubtful
        How many of the least confident items to add. Their rulings mend the most errors. Items on
        which reviewers differed, or that may be of a class that came later, are the first.
    sample
        How many more items to draw at random, which measure accuracy. One that already has a
        known answer comes with its ruling filled in, since leaving it out would bias the sample.
    stratify
        A column of the items, such as `system`, whose groups each get an equal part of the sample.
        Replies to one prompt are drawn together if they are alike, which sharpens `contrast`.
    reviewers
        Share the rows out among these people, with a tenth going to two of them.
    pseudonyms
        Number the annotators in the votes. A project whose report does so always does.
    seed
        The same result and seed give the same sheet.
    out
        Also write the sheet to this `.xlsx` or `.csv` file, or into this folder, with a page for
        ruling by keyboard beside it. `attrs["paths"]` then has the files.

    Examples
    --------
    >>> sheet = annotrust.review(result, doubtful=5, sample=20)
    """
    names = reviewers.split(",") if isinstance(reviewers, str) else reviewers
    path = None if out is None else Path(out).expanduser()
    project = _project_of(result, path)
    with nullcontext() if project is None else locked(project):
        notes = Notes() if project is None else notes_of(project)
        number = _next_round(result, notes, path)
        is_private = pseudonyms or notes.has_pseudonyms or _has_pseudonyms(result)
        shown = for_reviewers(result) if is_private else result
        sheet = review_sheet(
            result,
            shown,
            doubtful=doubtful,
            sample=sample,
            stratify=stratify,
            seed=seed,
            round=number,
        )
        sheet = shared_out(sheet, [str(name).strip() for name in names], seed)
        if path is not None:
            sheets, sheet.attrs["paths"] = _write(sheet, shown, path, number, project)
            if project is not None:
                own = {who: os.path.relpath(file, project) for who, file in sheets.items()}
                notes = replace(notes, rounds=notes.rounds | {str(number): own})
                write_file(project / NOTES_FILE, notes.write)
    return sheet.reset_index(drop=True)


def download_name(sheet: Path, project: Path | None) -> str:
    """What the page beside a sheet calls its rulings. No other round or question has that name."""
    own = sheet.stem.removeprefix(STEM) if sheet.stem.startswith(STEM) else f"-{sheet.stem}"
    question = f"-{project.resolve().name}" if project and holds_question(project) else ""
    return f"rulings{question}{own}.csv"


def _project_of(result: Result, out: Path | None) -> Path | None:
    """The results folder that keeps count of the rounds, if a round is written at all."""
    folders = () if out is None else (result.origin.folder, out, out.parent)
    found = (path for path in folders if path is not None and (path / RESULT_FILE).is_file())
    return next((path for path in found if os.access(path, os.W_OK)), None)


def _has_pseudonyms(result: Result) -> bool:
    folder = result.origin.folder
    return folder is not None and notes_of(folder).has_pseudonyms


def _next_round(result: Result, notes: Notes, out: Path | None) -> int:
    """The next round's number: after all on record, and with names that the folder lacks."""
    seen = [*notes.rounds, *result.data.rulings.log.get("round", ())]
    first = max((int(name) for name in seen if name.isdecimal()), default=0) + 1
    if out is None or not out.is_dir():
        return first
    taken = {path.name.partition(".")[0] for path in out.glob(f"{STEM}*")}
    taken = {"-".join([*name.split("-"), "1"][:2]) for name in taken}
    return next(number for number in count(first) if f"{STEM}-{number}" not in taken)


def _write(
    sheet: pd.DataFrame, result: Result, out: Path, number: int, project: Path | None
) -> tuple[dict[str, Path], list[Path]]:
    """Each reviewer's sheet, and all the files."""
    if not sheet["ruling"].isna().any():
        raise SettingError(
            "There is nothing to rule on: no item without a known answer was chosen."
        )
    parts = (
        dict(iter(sheet.groupby("reviewer", sort=False))) if "reviewer" in sheet else {"": sheet}
    )
    if out.is_dir() or not out.suffix:
        out /= f"{STEM}.xlsx" if number == 1 and "" in parts else f"{STEM}-{number}.xlsx"
    check_choice("The ending of the sheet's name", out.suffix.lower(), (".xlsx", ".csv"))
    names = file_names(map(str, parts), "reviewer")
    sheets = {
        who: out.with_stem(f"{out.stem}-{name}") if who else out for who, name in names.items()
    }
    editor, writers = kind_of(result.data).editor(result.measure), dict[str, Writer]()
    for who, path in sheets.items():
        writers |= _writers(parts[who], editor, path, download_name(path, project))
    # Each round is a job of its own, so none replaces another's files.
    job = f"review {out.stem} {number}"
    return sheets, write_job(out.parent, job, writers, inputs=result.data.paths)


def _writers(
    sheet: pd.DataFrame, editor: Editor[Any], path: Path, download: str
) -> dict[str, Writer]:
    write = partial(write_table, table=sheet)
    if path.suffix.lower() == ".xlsx":
        write = partial(
            write_review_workbook, sheet=sheet, classes=editor.choices, hidden=editor.hidden(sheet)
        )
    page, beside = render_review(sheet, editor, download).encode(), path.with_suffix(".html")
    if beside.is_file() and beside.read_bytes() != page:
        raise SettingError(
            f"{beside} may be in use, and is never replaced. Choose another name (--out)."
        )
    return {path.name: write, beside.name: partial(Path.write_bytes, data=page)}
