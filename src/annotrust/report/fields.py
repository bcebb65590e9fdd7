"""An item's other columns, and which of their values are addresses."""

import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import pandas as pd

from annotrust.core.images import ENDINGS

Kind = Literal["text", "link", "image", "audio", "video"]

_ENDINGS: dict[Kind, str] = {
    "image": " ".join(ending[1:] for ending in (*ENDINGS, ".svg")),
    "audio": "aac flac m4a mp3 oga ogg opus wav",
    "video": "m4v mov mp4 ogv webm",
    "link": "htm html pdf txt",
}
_COLUMN_WORDS: dict[Kind, str] = {
    "image": "image img photo picture thumbnail",
    "audio": "audio recording sound",
    "video": "video",
    "link": "href link url",
}
_WEB = re.compile(r"https?://[^\s\x00-\x1f]+", re.IGNORECASE)
# No scheme and no host. Browsers read a backslash as a slash, and drop tabs and line breaks.
_RELATIVE = re.compile(r"(?![/\\]{2}|\s)[^:\x00-\x1f]+")


class Field(NamedTuple):
    """Unless its `kind` is text, `value` is an http, https or relative address."""

    name: str
    value: str
    kind: Kind


def fields_of(cells: Iterable[tuple[Any, Any]]) -> list[Field]:
    """A field for each pair of a column's name and a value that is not empty."""
    texts = ((str(name), cell_text(value).strip()) for name, value in cells)
    return [Field(name, text, _kind(name, text)) for name, text in texts if text]


def cell_text(value: Any) -> str:
    """Whole numbers stay whole, though a gap in their column has made floats of them."""
    if pd.isna(value) is True:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _kind(column: str, value: str) -> Kind:
    """What a value is, by the ending of its file's name or else by a word in the column's name."""
    is_web = bool(_WEB.fullmatch(value))
    if not is_web and not _RELATIVE.fullmatch(value):
        return "text"
    _, dot, ending = re.split("[?#]", value)[0].lower().rpartition(".")
    is_path = is_web or ("/" in value and " " not in value)
    words = set(re.findall("[a-z]+", re.sub("(?=[A-Z][a-z])", " ", column).lower()))
    found = (
        *(kind for kind, endings in _ENDINGS.items() if dot and ending in endings.split()),
        *(kind for kind, named in _COLUMN_WORDS.items() if is_path and words & set(named.split())),
    )
    return next(iter(found), "link" if is_web else "text")
