"""A results folder as a project: what it remembers beside its results, and its lock."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.errors import AnnotrustError, InputError, SettingError
from annotrust.core.progress import stage
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.tables.files import NOTES_FILE as NOTES_FILE
from annotrust.io.read.tables.loading import load_table
from annotrust.io.write.atomic import explaining, finish_interrupted
from annotrust.io.write.tables import TABLE_FORMATS, write_json
from annotrust.methods.trained import TrainedMethod
from annotrust.store.ledger import LEDGER_FILE, entries_of, read_ledger, with_time
from annotrust.store.schema import MODEL_FILE, RESULT_FILE, read_model, read_result

LOCK_FILE = ".project.lock"
SUMMARY_FILE, OVERVIEW_FILE = "summary.json", "overview.html"
AGGREGATE, PREDICT, ALL_QUESTIONS = "aggregate", "predict", "aggregate --question all"
"""The jobs that write a project's results."""
PATIENCE = 600
"""How many seconds a run waits for another."""


@dataclass(frozen=True, kw_only=True)
class Notes:
    writing: dict[str, Any] = field(default_factory=dict)
    """The options of `Result.write`."""
    rounds: dict[str, dict[str, str]] = field(default_factory=dict)
    """The path of each reviewer's sheet, by the number of each round of review so far."""
    has_ledger: bool = True
    """False if the result is known to have no rulings."""
    sketches: dict[str, list[list[int]]] = field(default_factory=dict)
    """The model's sketches, which its own file must not hold."""
    questions: dict[str, str] = field(default_factory=dict)
    """The folder of each question, in a folder of several."""
    options: dict[str, Any] = field(default_factory=dict)
    """There too: the options of `aggregate_questions` that hold for all."""
    warnings: list[str] = field(default_factory=list)
    """The warnings about questions that were left out."""

    @property
    def has_pseudonyms(self) -> bool:
        return bool(self.writing.get("pseudonyms"))

    def write(self, path: Path) -> None:
        write_json(path, asdict(self))


def notes_of(folder: Path) -> Notes:
    try:
        stored = json.loads((folder / NOTES_FILE).read_bytes())
        return Notes(**{f.name: stored[f.name] for f in fields(Notes) if f.name in stored})
    except (OSError, ValueError, TypeError):
        return _evident_notes(folder)


def model_at(path: Path) -> TrainedMethod:
    """The model in a file, with the sketches that the folder around it has kept."""
    model = read_model(path)
    kept = notes_of(path.parent).sketches if path.with_name(NOTES_FILE).is_file() else {}
    sketches = {name: np.array(kept[name], np.uint64) for name in model.counted if kept.get(name)}
    return replace(model, sketches=sketches)


def ledger_of(folder: Path) -> pd.DataFrame:
    """The folder's ledger, or if it has none, the rulings that its result has."""
    if (folder / LEDGER_FILE).is_file():
        return read_ledger(folder / LEDGER_FILE)
    if (folder / RESULT_FILE).is_file() and notes_of(folder).has_ledger:
        with suppress(AnnotrustError):  # Writing again is how a damaged result is mended.
            result = read_result(folder / RESULT_FILE, read_model(folder / MODEL_FILE))
            time = datetime.fromtimestamp((folder / RESULT_FILE).stat().st_mtime, UTC)
            return with_time(entries_of(result.data), time)
    return pd.DataFrame()


def root_of(folder: Path) -> Path:
    """The folder of several questions of which this is one, or else itself."""
    folder = folder.resolve()
    is_question = (folder.parent / OVERVIEW_FILE).is_file() and folder.name in notes_of(
        folder.parent
    ).questions.values()
    return folder.parent if is_question else folder


def holds_question(folder: Path) -> bool:
    return root_of(folder) != folder.resolve()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other run is changing the project, and finish what a killed one began.

    A folder that does not exist yet has nothing to guard. The lock can be taken again within it.
    """
    if not folder.is_dir():
        yield
        return
    from filelock import FileLock

    path = root_of(folder) / LOCK_FILE
    lock, was_there = FileLock(path, is_singleton=True), path.exists()
    with explaining(folder):
        _acquire(lock, folder)
    try:
        with explaining(folder):
            finish_interrupted(folder)
        yield
    finally:
        lock.release()
        if not was_there and not path.with_name(NOTES_FILE).exists():  # It is no project after all.
            path.unlink(missing_ok=True)


def _acquire(lock: Any, folder: Path) -> None:
    with suppress(TimeoutError):
        lock.acquire(blocking=False)
        return
    with suppress(TimeoutError), stage("Waiting for another run"):
        lock.acquire(PATIENCE)
        return
    raise SettingError(
        f"Another run has been changing {folder} for {PATIENCE // 60} minutes. Try again when it "
        "has ended."
    )


def _evident_notes(folder: Path) -> Notes:
    """What the files show, in a folder that has no notes."""
    writing: dict[str, Any] = {}
    for tables in TABLE_FORMATS:
        if (path := folder / f"annotators.{tables}").is_file():
            with suppress(InputError):
                columns = load_table(path, "annotators", ReadOptions()).columns
                writing = {"tables": tables, "pseudonyms": "pseudonym" in columns}
    questions = {}
    for path in (
        sorted(folder.glob(f"*/{SUMMARY_FILE}")) if (folder / OVERVIEW_FILE).is_file() else ()
    ):
        with suppress(OSError, ValueError, KeyError):
            questions[json.loads(path.read_bytes())["source"]["question"]] = path.parent.name
    return Notes(writing=writing, questions=questions)
