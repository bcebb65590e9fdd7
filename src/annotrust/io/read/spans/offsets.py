"""Offsets as tools count them to code points, checked against the text."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from annotrust.core.errors import InputError, preview

Unit = Literal["code points", "UTF-16 units", "characters, with a line end as one"]
CODE_POINTS: Unit = "code points"
UTF_16: Unit = "UTF-16 units"
COLUMNS = ("item", "annotator", "start", "end", "label", "words", "place", "turn")
"""The columns of `RawAnswers.answers`.

`words` is the marked text, if given, and `place` is for errors.

Rows with the same `turn` were handed in together. A row without a label marks nothing.
"""


class Span(NamedTuple):
    start: Any
    end: Any
    label: Any
    words: str | None = None


def span_rows(readings: Iterable[tuple[Any, Any, str, list[Span]]]) -> pd.DataFrame:
    """`COLUMNS` but `turn`, from the item, annotator, place and spans of each reading."""
    rows = [
        (item, annotator, *span, place)
        for item, annotator, place, spans in readings
        for span in spans or [Span(None, None, None)]
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS[:-1]), dtype=object)


def with_numbers(rows: pd.DataFrame, inclusive: bool = False) -> pd.DataFrame:
    """`start` and `end` as floats, which are whole and in order wherever there is a label."""
    start, end = (
        pd.to_numeric(rows[name], errors="coerce").astype(float) for name in ("start", "end")
    )
    is_given = rows[["start", "end", "label"]].notna().any(axis=1)
    is_sound = (
        (start % 1 == 0) & (end % 1 == 0) & (start >= 0) & (start < end + inclusive) & (end < 2**31)
    )
    is_sound &= rows["label"].astype(object).fillna("").astype(str).str.strip() != ""
    for row in rows[is_given & ~is_sound][:1].astype(object).fillna("").itertuples():
        raise InputError(
            f"{row.place}: start, end and label are {preview([row.start, row.end, row.label])}. "
            "A span needs a label and whole numbers from 0, with the end after its last character. "
            "For an item with nothing to mark, leave all three empty."
        )
    return rows.assign(start=start, end=end)


def in_code_points(rows: pd.DataFrame, texts: Any, unit: Unit = CODE_POINTS) -> pd.DataFrame:
    """Convert the offsets of each row that has a text. Its `words` overrule the `unit`."""
    start, end = rows["start"].to_numpy(float, copy=True), rows["end"].to_numpy(float, copy=True)
    words, texts = (
        rows["words"].replace("", None).to_numpy(object, na_value=None),
        np.asarray(texts, object),
    )
    for k in np.flatnonzero((start >= 0) & (texts != "")).tolist():
        text, given = texts[k], (int(start[k]), int(end[k]))
        readings = _readings(text, *given)
        fitting = [readings[unit]] if words[k] is None else [readings[unit], *readings.values()]
        fitting = [ends for ends in fitting if ends and _says(text[slice(*ends)], words[k])]
        if not fitting:
            raise InputError(f"{rows['place'].iloc[k]}: {_mismatch(text, *given, words[k], unit)}")
        start[k], end[k] = next(filter(None, fitting))
    return rows.assign(start=start, end=end)


def likelier_unit(rows: pd.DataFrame, texts: Any, usual: Unit) -> Unit | None:
    """The unit by which more spans start and end with a word. None if that changes no span."""
    tally: dict[Unit, int] = {}
    for text, start, end in zip(texts, rows["start"], rows["end"], strict=True):
        if start >= 0 and len({*(readings := _readings(text, int(start), int(end))).values()}) > 1:
            for unit, ends in readings.items():
                score = -100 if ends is None else is_tidy(text, *ends)
                tally[unit] = tally.get(unit, 0) + score
    return max(tally, key=lambda unit: (tally[unit], unit == usual), default=None)


def _readings(text: str, start: int, end: int) -> dict[Unit, tuple[int, int] | None]:
    """The code points that the offsets stand for in each unit, or None where they cannot."""
    plain = wide = (start, end) if end <= len(text) else None
    if not text.isascii() and len(units := text.encode("utf-16-le", "replace")) > 2 * len(text):
        try:
            before, inside = units[: 2 * start], units[2 * start : 2 * end]
            first, size = len(before.decode("utf-16-le")), len(inside.decode("utf-16-le"))
            wide = (first, first + size) if 2 * end <= len(units) else None
        except UnicodeDecodeError:  # An offset lies between the halves of a character.
            wide = None
    found = {CODE_POINTS: plain, UTF_16: wide}
    if "\r\n" in text and end <= len(joined := text.replace("\r\n", "\0")):  # As a browser has it.
        first, last = (k + joined.count("\0", 0, k) for k in (start, end))
        found["characters, with a line end as one"] = first, last
    return found


def is_tidy(text: str, start: int, end: int) -> bool:
    words, edges = text[start:end], (text[max(start - 1, 0) : start + 1], text[end - 1 : end + 1])
    return words == words.strip() and not any(
        len(e) == 2 and e.isalnum() and max(e) < "\u0e00" for e in edges
    )


def _says(found: str, words: str | None) -> bool:
    """Tools trim what they quote, Label Studio escapes line ends, and our CSV guards formulas."""
    if words is None or found == words:
        return True
    found, words = ("".join(text.replace("\\n", " ").split()) for text in (found, words))
    return found in (words, words.removeprefix("'"))


def _mismatch(text: str, start: int, end: int, words: str | None, unit: Unit) -> str:
    if words is None:
        return (
            f"the span {start}-{end} does not fit its text, which has {len(text):,} characters. "
            f"Offsets must count {unit} from 0, in the text as it was shown."
        )
    return (
        f"the span {start}-{end} should be {preview([words])}, but the text has "
        f"{preview([text[start:end]])} there. Offsets count from 0 and end after the last "
        "character. Give the text exactly as it was annotated, with the same line ends."
    )
