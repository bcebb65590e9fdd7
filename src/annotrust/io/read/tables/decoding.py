"""Bytes in any usual encoding to UTF-8."""

import re
from codecs import BOM_UTF8

import numpy as np
import pyarrow as pa

from annotrust.core.errors import InputError, SettingError, preview

_NAME_IT = "name its encoding with encoding= (--encoding)"


def to_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text in UTF-8, and a warning if its encoding had to be guessed.

    `encoding` is for files that are not UTF-8, so one run can mix them with files that are.
    """
    if b"\0" not in data and _is_utf8(data):
        return data.removeprefix(BOM_UTF8), []
    if encoding is not None:
        return _decode(data, encoding, name).encode(), []
    import chardet

    guess = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data))
    text = _decode(data, encoding := guess["encoding"] or "utf-8", name)
    if guess["confidence"] == 1:  # It has a byte order mark.
        return text.encode(), []
    words = re.findall(r"\w*[^\x00-\x7f]+\w*", text)[:3] or text.split()[:1]
    return text.encode(), [
        f"{name} is not UTF-8, and was read as {encoding}, which gives {preview(words)}. "
        f"If that looks wrong, {_NAME_IT}."
    ]


def as_cell(data: bytes) -> pa.Array:
    """`data` as an Arrow array of one value, in the same memory."""
    ends = pa.py_buffer(np.array([0, len(data)], np.int64))
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(data)])


def _is_utf8(data: bytes) -> bool:
    """Decoding would tell too, but with one emoji in it a string takes four bytes a letter."""
    try:
        as_cell(data).cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True


def _decode(data: bytes, encoding: str, name: str) -> str:
    try:
        text = data.decode(encoding)
    except LookupError as error:
        raise SettingError(f"There is no encoding {encoding!r}. Try one like cp1252.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: this is not valid {error.encoding}. The file is damaged, cut "
            f"short or in another encoding. Save it as UTF-8, or {_NAME_IT}."
        ) from error
    if (position := text.find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise InputError(
            f"{name}, line {line}: found a NUL byte, so the file is damaged or is not text. "
            "annotrust reads CSV, TSV, JSON, JSON Lines, Parquet and xlsx."
        )
    return text.removeprefix("\ufeff")
