"""Which files a job may replace: those that it wrote, and that nobody has changed since.

A hidden file in each folder records the job and the checksum of every output there.
"""

import hashlib
import json
from collections.abc import Collection, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from annotrust.core.errors import SettingError
from annotrust.io.write.atomic import (
    PathLike,
    Writer,
    check_destination,
    explaining,
    files_at,
    finish_interrupted,
    is_among,
    write_files,
)
from annotrust.io.write.tables import write_json, write_table

RECORD = ".annotrust.json"
INPUT = "input"
"""This stands in place of a job, for an output from which the folder's results were made."""


class Entry(NamedTuple):
    job: str
    sha256: str


def write_job(
    folder: PathLike,
    job: str,
    writers: Mapping[str, Writer],
    *,
    inputs: Collection[PathLike] = (),
    also: Mapping[str, Writer] | None = None,
) -> list[Path]:
    """Replace the files of `job` in `folder` by those of `writers`: all of them or none.

    What the job wrote earlier and does not write again is removed. The files of `also` are
    written along with them, and belong to the folder and to no job.
    """
    folder = Path(folder).expanduser()
    names = [name.rstrip("/") for name in writers]
    own = check_job(folder, job, names, inputs=inputs)
    others = {name: entry for name, entry in _recorded(folder).items() if name not in own}
    if job in ("aggregate", "predict"):
        # A stored result has no paths, so later commands learn of its inputs from the record.
        others |= {name: Entry(INPUT, "") for name in others if is_among(folder / name, inputs)}

    checksums: dict[str, Future[str]] = {}

    def checked(write: Writer, path: Path) -> None:
        write(path)
        checksums[path.name] = reader.submit(_checksum, path)

    def record(path: Path) -> None:
        entries = others | {name: Entry(job, checksums[name].result()) for name in names}
        write_json(path, {name: entries[name]._asdict() for name in sorted(entries)})

    stale = [name for name in own if name not in names]
    writers = {name: partial(checked, write) for name, write in writers.items()}
    with ThreadPoolExecutor(1) as reader:  # The next file is made while this one is read back.
        writers = {**writers, **(also or {}), RECORD: record}
        return write_files(folder, writers, removing=stale, job=job)[: len(names)]


def save_table(
    path: Path, table: pd.DataFrame, *, job: str, inputs: Collection[PathLike] = ()
) -> None:
    """`write_job` for one table, whose name the caller chose."""
    writers = {path.name: partial(write_table, table=table)}
    write_job(path.parent, f"{job} {path.name}", writers, inputs=inputs)


def check_job(
    folder: Path, job: str, names: Collection[str], *, inputs: Collection[PathLike]
) -> list[str]:
    """Refuse a folder in which `job` cannot write `names`, and list its own files there."""
    folder = folder.expanduser()
    check_destination(folder, names, inputs=inputs)
    with explaining(folder):
        finish_interrupted(folder, job)
        recorded = _recorded(folder)
        own = [name for name, entry in recorded.items() if entry.job == job]
        own = [name for name in own if _checksum(folder / name) == recorded[name].sha256]
        for name in names:
            if name not in own and any(file.stat().st_size for file in files_at(folder / name)):
                raise SettingError(
                    f"{folder / name} {_origin(recorded.get(name), job)}. The output would "
                    "overwrite it, so write somewhere else (--out), or move or delete it."
                )
        return [name for name in own if not is_among(folder / name, inputs)]


def _origin(entry: Entry | None, job: str) -> str:
    if entry is None:
        return f"may be an input: there is no record that annotrust {job.split()[0]} wrote it"
    if entry.job == job:
        return "has been edited since annotrust wrote it"
    if entry.job == INPUT:
        return "is an input of the results beside it"
    return f"belongs to another job, annotrust {entry.job.split()[0]}"


def _recorded(folder: Path) -> dict[str, Entry]:
    """The record's entries for the files that are still there. A damaged record counts as none."""
    with suppress(FileNotFoundError, ValueError, TypeError):
        entries = dict(json.loads((folder / RECORD).read_bytes()))
        present = {path.name for path in folder.iterdir()}
        return {name: Entry(**entry) for name, entry in entries.items() if name in present}
    return {}


def _checksum(path: Path) -> str:
    """Empty for what nobody edits by hand, since writing that again is how it is mended."""
    if path.suffix == ".annotrust" or path.is_dir():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
