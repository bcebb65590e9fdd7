"""Paths, folders, streams and archives to the bytes of the files in them."""

import bz2
import gzip
import lzma
import os
import re
import sys
import tarfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from annotrust.core.errors import AnnotrustError, InputError
from annotrust.core.images import ENDINGS as IMAGE_ENDINGS
from annotrust.io.read.options import Limits
from annotrust.io.read.rounds import place_in_order
from annotrust.io.read.tables.inspect_logs import as_json_log, is_inspect_log
from annotrust.io.read.tables.table import spell

if sys.version_info >= (3, 14):
    import zipfile
else:  # The standard library's cannot decompress Zstandard yet.
    from backports.zstd import zipfile

MAX_NESTING = 4
CONLL = (".conll", ".conllu", ".iob", ".iob2", ".bio")
BOX_FORMATS = {
    "cvat": (".xml", rb"(?s).{0,999}<annotations[\s>]"),
    "voc": (".xml", rb"(?s).{0,999}<annotation[\s>]"),
    "yolo": (".txt", rb"\W*\d+(\.0*)?([ \t]+-?([01](\.\d*)?|\.\d+)(e-\d+)?){4,}\s*?(\n|$)"),
}
"""The ending of such a file, and how it begins."""
SHEET_MARK = "::"
NOTES_FILE = ".project.json"
"""What a results folder remembers, and is known by."""

_DECOMPRESSORS: dict[bytes, Callable[[BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda stream: pa.CompressedInputStream(stream, "zstd"),
}
_PACKED = {".gz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".tgz", ".eval"}
_DATA = {"", ".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", *_PACKED}


Route = tuple[str, ...]
"""The names that lead to someone's work: of folders, and perhaps of a file and a sheet."""


@dataclass(frozen=True)
class File:
    path: PurePath
    data: bytes
    is_member: bool = False
    """Whether it was found in a folder or an archive, rather than named."""

    @property
    def holds_data(self) -> bool:
        """Folders and archives also hold read-me files, pictures and the like."""
        about = self.path.stem.casefold() in ("readme", "license", "licence")
        return not self.is_member or (self.path.suffix.lower() in _DATA and not about)

    @property
    def box_format(self) -> str | None:
        for name, (ending, start) in BOX_FORMATS.items():
            if self.path.suffix.lower() == ending and re.match(start, self.data):
                return name if name != "yolo" or b"." in self.data else None
        return None


def split_sheet(source: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """The path and the sheet of `book.xlsx::Sheet1`."""
    path, mark, sheet = os.fspath(source).rpartition(SHEET_MARK)
    if mark and path.lower().endswith((".xlsx", ".xlsm")):
        return Path(path).expanduser(), sheet
    return Path(source).expanduser(), None


def open_files(source: Path | IO[Any], limits: Limits) -> list[File]:
    """Every file in `source`, unpacked. The path `-` is standard input."""
    unpacker = _Unpacker(limits)
    return [member for file in _fetch(source) for member in unpacker.unpack(file)]


def files_in(folder: Path) -> list[Path]:
    """In their order, without the hidden ones and those in a folder of results."""
    paths = sorted((path for path in folder.rglob("*") if path.is_file()), key=place_in_order)
    results = results_in(folder, paths)
    paths = [path for path in paths if results.isdisjoint(path.parents)] if results else paths
    return [path for path in paths if not _is_hidden(path.relative_to(folder))]


def route_to(path: PurePath, *more: str) -> Route:
    """The names of a folder and those above it, and then any `more`."""
    return tuple(map(spell, (*Path(os.path.normpath(Path(path).absolute())).parts, *more)))


def results_in(folder: Path, files: Iterable[Path]) -> set[Path]:
    """The folders of results within a folder that has these files."""
    return {path.parent for path in files if path.name == NOTES_FILE} - {folder}


def folder_of(archive: PurePath) -> PurePath:
    """Where an archive's files are taken to be. Each annotator's may have the same names inside."""
    return archive.parent / archive.stem.removesuffix(".tar")


def short_names(paths: Iterable[PurePath]) -> dict[PurePath, str]:
    """Each file's name, with as many of its folders as tell it from the others."""
    names, left, depth = dict[PurePath, str](), {*paths}, 0
    while left:
        depth += 1
        names |= {path: spell("/".join(path.parts[-depth:])) for path in left}
        counts = Counter(map(names.get, left))
        left = {path for path in left if counts[names[path]] > 1 and len(path.parts) > depth}
    return names


@contextmanager
def undamaged(name: object, kind: str) -> Iterator[None]:
    """Explain any failure in this block: each library has errors of its own for a damaged file."""
    try:
        yield
    except (AnnotrustError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{name} is {kind} that is damaged or cut short ({error}). Export or copy it again."
        ) from error


def _fetch(source: Path | IO[Any]) -> list[File]:
    if not isinstance(source, Path):
        data = getattr(source, "buffer", source).read()
        return [File(PurePath("the stream"), data.encode() if isinstance(data, str) else data)]
    if str(source) == "-":
        return [File(PurePath("standard input"), sys.stdin.buffer.read())]
    try:
        if source.is_dir():
            return [File(path, _unless_image(path), is_member=True) for path in files_in(source)]
        return [File(source, source.read_bytes())]
    except OSError as error:
        raise InputError(f"Could not read {source}: {error.strerror}. Check the path.") from error


def _unless_image(path: Path) -> bytes:
    """A data set's folder may hold gigabytes of them."""
    return b"" if path.suffix.lower() in IMAGE_ENDINGS else path.read_bytes()


def _within(archive: File, name: str) -> PurePath:
    return folder_of(archive.path) / name.lstrip("/")


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) and part != ".." for part in path.parts)


class _Unpacker:
    """Opens archives within archives, under one budget for all that comes out of them."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.size = 0

    def unpack(self, file: File, depth: int = 0) -> list[File]:
        if depth > MAX_NESTING:
            raise InputError(f"{file.path.name} is packed too many times over. Unpack it first.")
        with undamaged(file.path.name, "a compressed file"):
            members = self._members(file) if file.holds_data else None
        if members is None:
            return [file]
        members.sort(key=lambda member: place_in_order(member.path))
        return [inner for member in members for inner in self.unpack(member, depth + 1)]

    def _members(self, file: File) -> list[File] | None:
        if file.data.startswith(b"PK") and file.data[2:4] in (b"\x03\x04", b"\x05\x06"):
            return self._unzip(file)
        if file.data[257:263] in (b"ustar\x00", b"ustar "):
            return self._untar(file)
        for magic, decompress in _DECOMPRESSORS.items():
            if file.data.startswith(magic):
                path = (
                    file.path.with_suffix("") if file.path.suffix.lower() in _PACKED else file.path
                )
                return [File(path, self._drain(decompress(BytesIO(file.data)), file))]
        return None

    def _unzip(self, file: File) -> list[File] | None:
        with zipfile.ZipFile(BytesIO(file.data)) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            # zipfile never gives more than an entry declares.
            self._spend(sum(entry.file_size for entry in entries), file)
            if any(entry.flag_bits & 1 for entry in entries):
                raise InputError(f"{file.path.name} has a password. Unpack it first.")
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                return None  # An office document, which is read whole.
            if is_inspect_log(archive.namelist()):
                return [File(file.path, as_json_log(archive.namelist(), archive.read))]
            return [
                File(_within(file, entry.filename), archive.read(entry), is_member=True)
                for entry in entries
                if not _is_hidden(PurePath(entry.filename))
            ]

    def _untar(self, file: File) -> list[File]:
        members = []
        with tarfile.open(fileobj=BytesIO(file.data), mode="r:") as archive:
            for entry in archive:
                if entry.isfile() and not _is_hidden(path := PurePath(entry.name)):
                    data = self._drain(archive.extractfile(entry), file)
                    members.append(File(_within(file, str(path)), data, is_member=True))
        return members

    def _drain(self, stream: Any, file: File) -> bytes:
        unpacked = BytesIO()
        while block := stream.read(2**22):
            self._spend(unpacked.write(block), file)
        return unpacked.getvalue()

    def _spend(self, size: int, file: File) -> None:
        self.size += size
        problem = f"{file.path.name} unpacks to at least {self.size:,} bytes"
        self.limits.check("unpacked_size", self.size, problem)
