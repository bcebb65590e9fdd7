"""Paths, streams and frames to `Table`s. A file's kind is recognised from its content."""

from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from annotrust.core.errors import AmbiguousInput, InputError, preview
from annotrust.io.read.once import once
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.tables.decoding import to_utf8
from annotrust.io.read.tables.delimited import read_delimited
from annotrust.io.read.tables.files import (
    CONLL,
    NOTES_FILE,
    SHEET_MARK,
    File,
    Route,
    files_in,
    folder_of,
    open_files,
    results_in,
    route_to,
    short_names,
    split_sheet,
)
from annotrust.io.read.tables.frames import read_frame, read_typed_file
from annotrust.io.read.tables.records import looks_like_json, read_records
from annotrust.io.read.tables.table import Table, spell
from annotrust.io.read.tables.workbook import read_workbook

CUT = "Only the first rows were read."
_JSON = (".json", ".jsonl", ".ndjson")


def load_tables(
    source: Any, what: str, options: ReadOptions, *, header: bool = True
) -> list[Table]:
    """Every table in a path, stream or frame, or in a list of them. `what` names them in errors."""
    key = load_tables, *map(id, _parts(source)), header
    # The source is kept beside its tables, so that no other object can come to have its id.
    _, tables = once(key, lambda: (source, _load(source, what, options, header)))
    return [
        once((_cut, table, options.n_rows), partial(_cut, table, options.n_rows))
        for table in tables
    ]


def files_among(source: Any, options: ReadOptions) -> list[File]:
    """All the files of a source, for a reader that looks for some that are no tables."""
    paths = [path for path in _named_paths(source) if path.exists()]
    files = [file for path in paths for file in _opened(path, options)]
    return files + [part for part in _parts(source) if isinstance(part, File)]


def has_frames(source: Any) -> bool:
    return not all(_is_path(p) or _is_stream(p) or isinstance(p, File) for p in _parts(source))


def folders_among(source: Any) -> list[Path]:
    return [path for path in _named_paths(source) if path.is_dir()]


def containers_among(source: Any) -> list[PurePath]:
    """The folders that the source's files may be in. An archive's are in one of its name."""
    return [path if path.is_dir() else folder_of(path) for path in _named_paths(source)]


def buffered(source: Any, options: ReadOptions) -> Any:
    """The source with files in the place of streams, so that it can be read more than once."""
    parts = [
        (Path(p), True) if _is_path(p) and str(p) == "-" else (p, _is_stream(p))
        for p in _parts(source)
    ]
    if not any(is_stream for _, is_stream in parts):
        return source
    return [
        f for p, is_stream in parts for f in (open_files(p, options.limits) if is_stream else [p])
    ]


def _opened(source: Any, options: ReadOptions) -> list[File]:
    """Its files, but for those of a folder that were also passed as something else."""
    own = files = open_files(source, options.limits)
    if options.besides:
        own = [file for file in files if route_to(file.path) not in options.besides]
    return own if any(file.holds_data or file.box_format for file in own) else files


def _cut(table: Table, n_rows: int | None) -> Table:
    if n_rows is None or len(table.frame) <= n_rows:
        return table
    return replace(table, frame=table.frame[:n_rows], warnings=(*table.warnings, CUT))


def _load(source: Any, what: str, options: ReadOptions, header: bool) -> list[Table]:
    tables: list[Table] = []
    files: list[tuple[File, str | None]] = []
    for part in _parts(source):
        if is_dask(part):
            raise InputError(
                f"The table of {what} is a Dask DataFrame, which only aggregate takes, and only "
                "with annotations on a cluster too. Call compute() on it first."
            )
        if isinstance(part, Table):
            tables.append(part)
        elif isinstance(part, File):
            files.append((part, None))
        elif _is_path(part) or _is_stream(part):
            path, sheet = split_sheet(part) if _is_path(part) else (part, None)
            files += [(file, sheet) for file in _opened(path, options)]
        else:
            tables.append(read_frame(part, f"the table of {what}", options.limits))

    if what == "annotations" and any(f.path.suffix in (".ann", *CONLL) for f, _ in files):
        problem = "These are brat's or CoNLL's files, which hold spans of text."
        raise AmbiguousInput(problem, [{"answer": "spans"}], "Add --answer spans.")
    if what == "annotations" and options.format is None and any(f.box_format for f, _ in files):
        problem = "These are CVAT's, VOC's or YOLO's files, which hold boxes."
        raise AmbiguousInput(problem, [{"answer": "boxes"}], "Add --answer boxes.")
    ignored = [file.path.name for file, _ in files if not file.holds_data]
    results = (results_in(top, top.rglob(NOTES_FILE)) for top in folders_among(source))
    ignored += sorted(f"{folder.name}/" for own in results for folder in own)
    # An idle annotator's file in an archive can be empty.
    files = [(f, sheet) for f, sheet in files if f.holds_data and (f.data or not f.is_member)]
    names = short_names(file.path for file, _ in files)
    for file, sheet in files:
        for table in _parse(file, names[file.path], options, header, sheet):
            owner = table.owner or sheet or spell(file.path.stem)
            tables.append(replace(table, path=file.path, owner=owner, is_member=file.is_member))
    if not tables:
        raise InputError(f"Found no {what} in {preview(_parts(source)) or 'an empty list'}.")
    if ignored:
        warning = f"Did not read {preview(ignored)}: only tables and exports count as data."
        tables[0] = replace(tables[0], warnings=(*tables[0].warnings, warning))
    return tables


def load_table(source: Any, what: str, options: ReadOptions, *, header: bool = True) -> Table:
    """The one table in `source`."""
    first, *others = tables = load_tables(source, what, options, header=header)
    if others:
        raise InputError(
            f"Expected one table of {what}, but found {preview([table.name for table in tables])}. "
            f"Name one file, or one sheet as book.xlsx{SHEET_MARK}SHEET."
        )
    return first.with_distinct_names()


def paths_in(*sources: Any) -> list[str]:
    """The absolute paths of the files that these sources name."""
    named = [
        split_sheet(part)[0] for source in sources for part in _parts(source) if _is_path(part)
    ]
    paths = [file for path in named for file in (files_in(path) if path.is_dir() else [path])]
    return [str(Path(path).absolute()) for path in paths if path.is_file()]


def routes_in(*sources: Any) -> frozenset[Route]:
    return frozenset(route_to(Path(path)) for path in paths_in(*sources))


def is_dask(source: Any) -> bool:
    return hasattr(source, "__dask_graph__")


def _named_paths(source: Any) -> list[Path]:
    return [Path(part).expanduser() for part in _parts(source) if _is_path(part)]


def _is_stream(source: Any) -> bool:
    return hasattr(source, "read") and not hasattr(source, "columns")


def _is_path(source: Any) -> bool:
    return isinstance(source, str | PathLike)


def _parts(source: Any) -> list[Any]:
    if isinstance(source, list | tuple) and not any(
        isinstance(p, dict | list | tuple) and not isinstance(p, File) for p in source
    ):
        return list(source)
    return [source]


def _parse(
    file: File, name: str, options: ReadOptions, header: bool, sheet: str | None
) -> list[Table]:
    data, limits = file.data, options.limits
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, name, limits, header=header, sheet=sheet)
    if data.startswith((b"PAR1", b"\x93NUMPY")):
        return [read_typed_file(data, name, limits)]
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old or password-protected workbook. Save it as plain xlsx.")
    data, warnings = to_utf8(data, name, options.encoding)
    if not data or data.isspace():
        raise InputError(f"{name} is empty: it has no annotations or other rows. Export it again.")
    if looks_like_json(data) or (file.path.suffix.lower() in _JSON and b"{" in data[:1000]):
        table = read_records(data, name, limits)
    else:
        table = read_delimited(data, name, limits, header=header)
    return [replace(table, warnings=(*warnings, *table.warnings))]
