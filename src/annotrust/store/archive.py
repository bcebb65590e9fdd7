"""A versioned zip of one JSON manifest and `.npy` arrays. Nothing in it is ever executed.

What is stored is a tree of dicts and lists whose leaves are JSON values, arrays and pandas
indexes. In the manifest, an object with a key that starts with `$` stands for such a leaf. An
array's entry is named after its place in the tree, which shows when a manifest has been edited.

- `{"$array": NAME}` is the array in the zip's entry `NAME`.
- `{"$text": {"offsets": ..., "utf8": ...}}` holds strings, of which number `i` is
  `utf8[offsets[i]:offsets[i + 1]]`.
- `{"$objects": [...]}` holds values of mixed types, among which a list stands for a tuple.
- `{"$ids": ..., "dtype": ..., "name": ...}` is a pandas index of one of those three.
"""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
import pyarrow as pa

from annotrust.core.arrays import Array
from annotrust.core.errors import (
    InputError,
    MissingExtraError,
    ModelFileError,
    SettingError,
    preview,
)
from annotrust.core.version import __version__

FORMAT_VERSION = 3
MANIFEST = "manifest.json"


def write_archive(path: Path, kind: str, tree: Mapping[str, Any]) -> None:
    """Write `tree`. The same tree always gives the same bytes."""
    arrays: dict[str, Array] = {}
    manifest = {
        "format": f"annotrust {kind}",
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        **{name: _pack(part, name, arrays) for name, part in tree.items()},
    }
    # Uncompressed, because learned numbers hardly shrink and large arrays should load quickly.
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(_entry(MANIFEST), json.dumps(manifest, indent=1))
        for name, array in arrays.items():
            with archive.open(_entry(name), "w", force_zip64=array.nbytes > 2**30) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)


@contextmanager
def read_archive(path: Path, kind: str) -> Iterator[dict[str, Any]]:
    """Yield the stored tree. If the block cannot make sense of it, the file counts as damaged."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Could not open {path}: {error.strerror}. Check the path.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            _check_header(manifest, path, kind)
            unread = set(archive.namelist()) - {MANIFEST}
            tree = {name: _unpack(part, name, archive, unread) for name, part in manifest.items()}
            if unread:
                raise ValueError(f"its manifest has lost {preview(sorted(unread))}")
        yield tree
    except (ModelFileError, MissingExtraError):
        raise
    except Exception as error:  # zipfile, json, NumPy and Arrow each have errors of their own.
        raise ModelFileError(
            f"{path} is damaged or edited, or is not an annotrust {kind} "
            f"({type(error).__name__}: {error}). "
            "Copy it again from its source, or run aggregate again."
        ) from error


_hints: Any = cache(get_type_hints)


def check_fields(*built: Any) -> None:
    """Refuse dataclasses that were built from stored values of other types than they declare."""
    for part in built:
        hints = _hints(type(part))
        for name in (field.name for field in fields(part)):
            if not _conforms(getattr(part, name), hints[name]):
                raise TypeError(f"its {name} cannot be {preview([getattr(part, name)])}")


def _conforms(value: Any, hint: Any) -> bool:
    """Only what JSON can hold is checked, since nothing else comes from the manifest."""
    if hint is Any or not isinstance(value, str | int | float | tuple | list | dict | None):
        return True
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if kind is Literal:
        return value in inner
    if kind in (Union, UnionType):
        return any(_conforms(value, one) for one in inner)
    if not isinstance(kind, type) or not isinstance(value, int | float if kind is float else kind):
        return False
    if isinstance(value, dict):
        return all(_conforms(part, inner[1]) for part in value.values())
    return not isinstance(value, tuple | list) or all(_conforms(part, inner[0]) for part in value)


def _check_header(manifest: Mapping[str, Any], path: Path, kind: str) -> None:
    if manifest["format"] != f"annotrust {kind}":
        raise ModelFileError(
            f"{path} holds {manifest['format']!r}, but an annotrust {kind} is needed. "
            f"Use the {kind}.annotrust that aggregate wrote."
        )
    if manifest["format_version"] > FORMAT_VERSION:
        raise ModelFileError(
            f"{path} has format version {manifest['format_version']}, which is newer than "
            f"annotrust {__version__} reads (up to {FORMAT_VERSION}). "
            "Upgrade with: pip install --upgrade annotrust"
        )


def _entry(name: str) -> zipfile.ZipInfo:
    """An entry that tells nothing of when or where it was written."""
    entry = zipfile.ZipInfo(name)
    entry.create_system, entry.external_attr = 3, 0o644 << 16
    return entry


def _pack(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    if isinstance(value, pd.Index):
        if isinstance(value, pd.IntervalIndex | pd.PeriodIndex):
            value = value.map(str)
        values = _pack(_values_of(value), name, arrays)
        return {"$ids": values, "dtype": str(value.dtype), "name": value.name}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return _pack_objects(value, name, arrays)
    if isinstance(value, np.ndarray | np.generic):
        arrays[f"{name}.npy"] = np.asarray(value)
        return {"$array": f"{name}.npy"}
    if isinstance(value, Mapping):
        return {key: _pack(part, f"{name}/{key}", arrays) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_pack(part, f"{name}/{k}", arrays) for k, part in enumerate(value)]
    if value is None or isinstance(value, str | int | float):
        return value
    raise SettingError(
        f"{name} is a {type(value).__name__}, which a file without pickle cannot hold. "
        "Give it as a name, a number or an array."
    )


def _values_of(ids: pd.Index) -> Array:
    return np.asarray(ids.to_numpy(None if isinstance(ids.dtype, np.dtype) else object))


def _pack_objects(values: Array, name: str, arrays: dict[str, Array]) -> Any:
    if pd.api.types.infer_dtype(values, skipna=False) != "string":
        return {"$objects": [_scalar(value) for value in values]}
    # One run of UTF-8, since a NumPy string array would pad every text to the longest.
    utf8, ends = bytearray(), [0]
    for text in values:
        utf8 += text.encode()
        ends.append(len(utf8))
    parts = {"offsets": np.array(ends, np.int64), "utf8": np.frombuffer(utf8, np.uint8)}
    return {"$text": _pack(parts, name, arrays)}


def _scalar(value: Any) -> Any:
    """An id of a type that JSON lacks is kept as text, by which it is matched again."""
    if isinstance(value, tuple):
        return [_scalar(part) for part in value]
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _unpack(node: Any, name: str, archive: zipfile.ZipFile, unread: set[str]) -> Any:
    """Undo `_pack`, and take each entry that is used out of `unread`."""
    match node:
        case {"$array": entry}:
            if entry != f"{name}.npy":
                raise ValueError(f"its manifest has {entry!r} in the place of {name}")
            unread.discard(entry)
            with archive.open(entry) as file:
                array = np.lib.format.read_array(file, allow_pickle=False)
                if file.read(1):  # Only at the end of an entry is its checksum compared.
                    raise ValueError(f"{entry} is longer than its header says")
            return array
        case {"$text": parts}:
            return _strings(**_unpack(parts, name, archive, unread))
        case {"$objects": list(values)}:
            return np.fromiter(map(_hashable, values), object, len(values))
        case {"$ids": values, "dtype": str(dtype), "name": str() | None as title}:
            values = _unpack(values, name, archive, unread)
            return pd.Index(values, dtype, name=title, tupleize_cols=False)
        case dict():
            return {k: _unpack(part, f"{name}/{k}", archive, unread) for k, part in node.items()}
        case list():
            return [_unpack(part, f"{name}/{k}", archive, unread) for k, part in enumerate(node)]
    return node


def _strings(offsets: Array, utf8: Array) -> Array:
    buffers = pa.py_buffer(offsets.astype(np.int64)), pa.py_buffer(utf8)
    text = pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers)
    text.validate(full=True)
    return np.asarray(text.to_numpy(zero_copy_only=False))


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value
