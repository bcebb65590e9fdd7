"""What a long table says beside each answer: its time, duration, confidence and reason."""

from typing import Any

import pandas as pd

from annotrust.core.errors import InputError
from annotrust.io.read import columns
from annotrust.io.read.labels import class_key
from annotrust.io.read.numbers import numeric_columns
from annotrust.io.read.options import BESIDE_ANSWERS
from annotrust.io.read.plain.profile import Profile
from annotrust.io.read.plain.reading import Reading
from annotrust.io.read.plain.times import complete, read_durations, read_times
from annotrust.io.read.tables.table import Table, spell

_DEGREES = {"very low": 0, "low": 1, "medium": 2, "moderate": 2, "high": 3, "very high": 4}


def read_metadata(
    profile: Profile, table: Table, reading: Reading, others: list[Any]
) -> tuple[dict[str, tuple[Any, Any]], list[str]]:
    """The column and the values of each, and warnings. Only a chosen one stops the run."""
    found, warnings = {}, []
    for kind in BESIDE_ANSWERS:
        chosen = profile.chosen(kind, getattr(profile.options, kind))
        if reading.format != "long":
            if chosen:
                raise table.error(f"--{kind}-column is for tables with a row per annotation.")
            continue
        for name in (chosen or [c for c in others if _holds(profile, reading, c, kind)])[:1]:
            try:
                found[kind] = name, _READERS[kind](table, name)
            except InputError as error:
                if chosen:
                    raise
                warnings.append(f"Did not read the {kind} of the answers. {error}")
    return found, warnings


def _holds(profile: Profile, reading: Reading, name: Any, kind: str) -> bool:
    """What is the same for a whole item is about the item."""
    column = profile[name]
    if kind == "duration":
        fits = columns.mentions(name, kind) and column.is_numeric
    elif kind == "time":
        is_stamp = columns.simplify(name) == "timestamp" and column.is_numeric
        fits = is_stamp or (column.is_time and not columns.mentions(name, "duration"))
    else:
        fits = columns.has_role(name, kind)
    unit = [*reading.item, *(reading.parts.values() if profile.reader.names_items else ())]
    return fits and (
        profile.n_distinct(*unit) == profile.n_rows or not profile.follows(name, *unit)
    )


def _confidences(table: Table, name: Any) -> Any:
    """Read confidences on any scale, since only their order among one's own answers is used."""
    if numbers := numeric_columns(table, [name]):
        return numbers[name]
    words = table.trimmed(name).astype(object).map(class_key, na_action="ignore").astype("str")
    values = pd.to_numeric(words.str.rstrip("% "), errors="coerce").fillna(words.map(_DEGREES))
    return complete(table, name, values, "a number, or low, medium or high").to_numpy(float)


def _reasons(table: Table, name: Any) -> Any:
    return table.trimmed(name).astype(object).map(spell, na_action="ignore").fillna("").to_numpy()


_READERS = {
    "time": read_times,
    "duration": read_durations,
    "confidence": _confidences,
    "reason": _reasons,
}
