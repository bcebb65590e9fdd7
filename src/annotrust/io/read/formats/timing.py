"""The time and the duration of each answer, from what the tools write.

Prodigy has no durations, and Argilla, doccano and LeWiDi have no times.
"""

from collections.abc import Sequence

import pandas as pd

from annotrust.io.read.formats.tool import Answer, Timing

_OFFSETS = {"PST": "-0800", "PDT": "-0700", "UTC": "+0000", "GMT": "+0000"}
# Most tools', MTurk's, Appen's, and Appen's once a spreadsheet has saved it.
_FORMATS = ("ISO8601", "%a %b %d %H:%M:%S %z %Y", "%m/%d/%Y %H:%M:%S", "%m/%d/%Y %H:%M")
_UNIX = r"\d{9,10}(\.\d+)?"


def metadata(answers: Sequence[Answer]) -> pd.DataFrame:
    """Whichever of `METADATA` the export has, per answer. `time` is in UTC.

    The items on one page share its duration equally.
    """
    cells = ((*answer.timing, answer.item, answer.id) for answer in answers)
    rows = [[None if cell is None else str(cell) for cell in row] for row in cells]
    given = pd.DataFrame(rows, columns=[*Timing._fields, "item", "id"], dtype=object)
    start, end = _moments(given["start"]), _moments(given["end"])
    seconds = pd.to_numeric(given["seconds"], errors="coerce").astype(float)
    seconds = seconds.fillna((end - start).dt.total_seconds())
    seconds /= given.groupby("page")["item"].transform("nunique").astype(float).fillna(1)
    columns = {
        "time": end.fillna(start),
        "duration": seconds.where(seconds.between(0, float("inf"), inclusive="left")),
        "answer_id": given["id"].fillna("") if given["id"].notna().any() else given["id"],
        "confidence": pd.Series([answer.confidence for answer in answers], dtype=float),
        "reason": pd.Series([answer.reason or None for answer in answers], dtype=object),
    }
    return pd.DataFrame(columns).dropna(axis=1, how="all")


def _moments(texts: pd.Series) -> pd.Series:
    """Parse the times as UTC. They are missing where no format fits."""
    if texts.isna().all():
        return pd.Series(pd.NaT, texts.index, "datetime64[us]")
    left = texts.dropna().replace(_OFFSETS, regex=True).astype(object)
    is_unix = left.str.fullmatch(_UNIX).astype(bool)
    found = [pd.to_datetime(left[is_unix].astype(float), unit="s", utc=True)]
    left = left[~is_unix]
    for layout in _FORMATS:
        if len(left):
            found.append(pd.to_datetime(left, format=layout, utc=True, errors="coerce").dropna())
            left = left.drop(found[-1].index)
    moments = pd.concat([part.dt.as_unit("us") for part in found])
    return moments.dt.tz_localize(None).reindex(texts.index)
