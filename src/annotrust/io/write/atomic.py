"""Writing several files so that either all of them appear or none does."""

import json
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from zlib import crc32

from annotrust.core.errors import AnnotrustError, OutputError, SettingError
from annotrust.core.progress import stage

Writer = Callable[[Path], object]
PathLike = str | os.PathLike[str]

STAGING = ".annotrust-"
PLAN = "plan.json"
"""In a staging folder, this file says that the new files are whole and are being moved."""


def write_files(
    folder: PathLike,
    writers: Mapping[str, Writer],
    *,
    removing: Collection[str] = (),
    job: str | None = None,
) -> list[Path]:
    """Call each writer, in order, with a path to fill; then move the files into `folder` together.

    Whatever goes wrong, the files that were there before stay as they were. A name that ends in a
    slash is a folder of files, which is replaced whole. Anything in the way is replaced, so a
    user's folder is written through `ownership.write_job`.
    """
    folder = Path(folder).expanduser()
    check_destination(folder, writers, inputs=())
    for name in writers:
        if (folder / name).is_dir() and not name.endswith("/"):
            raise SettingError(f"{folder / name} is a folder, but a file must go there.")
    with _staging_in(folder, job) as staging, stage("Writing", len(writers)) as advance:
        new, old = staging / "new", staging / "old"
        new.mkdir()
        old.mkdir()
        with ThreadPoolExecutor(1) as disk:  # The next file is made while this one is flushed.
            flushes = []
            for name, write in writers.items():
                write(new / name)
                flushes += [disk.submit(_flush, path) for path in files_at(new / name)]
                advance()
            for flush in flushes:
                flush.result()
        try:
            (staging / PLAN).write_text(json.dumps([list(writers), list(removing)]))
            _swap(list(writers), removing, folder, new, old)
        except BaseException:
            _swap_back(list(writers), removing, folder, new, old)
            (staging / PLAN).unlink(missing_ok=True)
            raise
        (staging / PLAN).unlink()
    return [folder / name for name in writers]


def is_interrupted(folder: Path) -> bool:
    """Whether a run is moving its files into `folder`, or was killed while it did."""
    return any(folder.glob(f"{STAGING}*/{PLAN}"))


def finish_interrupted(folder: Path, job: str | None = None) -> None:
    """Make the moves that a killed run of `job`, or of any, had left to do."""
    for path in folder.glob(f"{STAGING if job is None else _staging_of(job)}*/{PLAN}"):
        new, old = path.parent / "new", path.parent / "old"
        with suppress(ValueError):  # Before the plan was whole, nothing had been moved.
            names, removing = json.loads(path.read_bytes())
            _swap([name for name in names if (new / name).exists()], removing, folder, new, old)
        shutil.rmtree(path.parent)


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file)  # Some file systems report a full disk no earlier than this.


def write_file(path: PathLike, writer: Writer) -> Path:
    """`write_files` for one file."""
    path = Path(path)
    return write_files(path.parent, {path.name: writer})[0]


def check_destination(folder: Path, names: Iterable[str], *, inputs: Collection[PathLike]) -> None:
    """Refuse a folder that cannot be written to, or in which one of `names` is an input."""
    with explaining(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise SettingError(f"{nearest} is a file, but the output needs a folder. Name another.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise PermissionError("Permission denied")
        for name in names:
            if is_among(folder / name, inputs):
                raise SettingError(
                    f"{folder / name} is an input, and the output would overwrite it. "
                    "Write somewhere else (--out)."
                )


def files_at(path: Path) -> list[Path]:
    """The file itself, or the files in the folder."""
    return [found for found in (path, *sorted(path.rglob("*"))) if found.is_file()]


def is_among(path: Path, files: Iterable[PathLike]) -> bool:
    """Whether `path` is or holds one of `files`, under any of its names."""
    held = set(map(_identity, files_at(path)))
    return bool(held) and any(_identity(Path(f)) in held for f in files if Path(f).exists())


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def explaining(folder: Path) -> Iterator[None]:
    """Turn a failure of the file system into an `OutputError`."""
    try:
        yield
    except OSError as error:
        if isinstance(error, AnnotrustError) and not isinstance(error, OutputError):
            raise
        cause = error.__cause__ if isinstance(error.__cause__, OSError) else error
        reason = os.strerror(cause.errno) if cause.errno else str(cause)
        raise OutputError(
            f"Could not write to {folder}: {reason}. Earlier output is unchanged. "
            "Free some space, or choose a folder that you can write to."
        ) from cause


def _staging_of(job: str | None) -> str:
    return f"{STAGING}{crc32(os.fsencode(job or '')):08x}."


@contextmanager
def _staging_in(folder: Path, job: str | None) -> Iterator[Path]:
    """A hidden folder on the same file system, from which a move cannot run out of space."""
    prefix = _staging_of(job)
    with created(folder), explaining(folder):
        if job is not None:
            _clear_abandoned(folder, prefix)
        staging = Path(mkdtemp(prefix=prefix, dir=folder))
        try:
            yield staging
        finally:
            if not (staging / PLAN).exists():  # Or the next run needs it, to finish the moves.
                shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def created(folder: Path) -> Iterator[None]:
    """Make the folder. If it is new and the block fails, remove it again."""
    check_destination(folder, (), inputs=())
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        with explaining(folder):
            folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        with suppress(OSError):
            for path in made:
                path.rmdir()
        raise


def _clear_abandoned(folder: Path, prefix: str) -> None:
    """Remove what killed runs left, unless it is another job's, which may be running."""
    for path in folder.glob(f"{prefix}*"):
        shutil.rmtree(path, ignore_errors=True)


def _swap(names: list[str], removing: Collection[str], folder: Path, new: Path, old: Path) -> None:
    for name in (*removing, *names):
        if (folder / name).exists():
            (folder / name).replace(old / name)
        if name in names:
            (new / name).replace(folder / name)


def _swap_back(
    names: list[str], removing: Collection[str], folder: Path, new: Path, old: Path
) -> None:
    for name in (*removing, *names):
        if name in names and not (new / name).exists():
            (folder / name).replace(new / name)
        if os.path.lexists(old / name):
            (old / name).replace(folder / name)


def lines_writer(lines: Callable[[], Iterable[str]]) -> Writer:
    def write(path: Path) -> None:
        path.write_text("".join(f"{line}\n" for line in lines()), encoding="utf-8")

    return write
