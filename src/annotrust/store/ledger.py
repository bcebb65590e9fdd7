"""`ledger.csv`: every ruling that a folder has taken in. Rows are added, and none is changed."""

from collections import Counter
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from annotrust.core.errors import InputError, plural, preview
from annotrust.core.ids import joined_names
from annotrust.core.responses import Responses
from annotrust.io.read.known import unguarded
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.rulings import LOGGED, log_of, written
from annotrust.io.read.tables.loading import load_table
from annotrust.io.read.tables.table import Table, spell

LEDGER_FILE = "ledger.csv"
UNIT_COLUMNS = ("item", "left", "right", "prompt")


def read_ledger(path: Path) -> pd.DataFrame:
    """Read a ledger, with its cells as text and its rows numbered by their lines."""
    table = load_table(path, "rulings", ReadOptions())
    if not table.has(*LOGGED):
        raise InputError(
            f"{path} is no ledger of rulings, which has the columns {preview(LOGGED, 10)}. "
            "Put the ledger back, or move this file out of the folder."
        )
    cells = {name: list(map(spell, unguarded(table.cells(name), table))) for name in table.columns}
    return pd.DataFrame(cells, table.frame.index, dtype=object)


def as_sheets(ledger: pd.DataFrame, folder: Path) -> list[Table]:
    """The ledger as sheets to pass as rulings. An error then names the file and its row."""
    frame = ledger.where(ledger != "")
    return (
        [Table(frame=frame, name=str(folder / LEDGER_FILE), from_file=False)] if len(ledger) else []
    )


def entries_of(data: Responses) -> pd.DataFrame:
    """The rulings of a result, each with the frame that it belongs to."""
    log = data.rulings.log
    if log.empty:  # Formats 1 and 2 have only the final answers.
        units = np.flatnonzero(data.is_ruled & data.is_known)
        if data.rulings.given_gold is not None:
            units = units[:0]
        ruling = written(data, data.known[units])
        rows = {"unit": units, "ruling": ruling, "is_sample": data.sampled[units]}
        log = log_of(data, pd.DataFrame(rows))
    return log.assign(drawn_from=log["drawn_from"].replace("", data.frame.write(data.UNIT)))


def with_time(entries: pd.DataFrame, time: datetime | None = None) -> pd.DataFrame:
    """Stamp this time, or the present one, on the entries that have none."""
    stamp = (time or datetime.now(UTC)).strftime("%Y-%m-%dT%H:%M:%SZ")
    return entries.assign(entered=entries["entered"].replace("", stamp))


def with_entries(ledger: pd.DataFrame, entries: pd.DataFrame) -> pd.DataFrame:
    """The ledger, and after it those of the entries that it lacks.

    Entries without a time were made without the ledger, so none that it has ever had comes back.
    """

    def keys(rows: pd.DataFrame, *more: str) -> list[tuple[str, ...]]:
        cells = (rows[name] for name in ("ruling", "purpose", "round", *more))
        return list(zip(units_in(rows), *cells, strict=True)) if len(rows) else []

    is_new, exact = [], ("reviewer", "entered")
    left = Counter(keys(ledger, *exact) + keys(ledger)) if len(ledger) else Counter()
    for loose, key in zip(keys(entries), keys(entries, *exact), strict=True):
        left[key := key if key[-1] else loose] -= 1
        is_new.append(left[key] < 0)
    return pd.concat([ledger, with_time(entries.loc[is_new])], ignore_index=True).fillna("")


def unused_warnings(ledger: pd.DataFrame, entries: pd.DataFrame) -> list[str]:
    """Say which of the ledger's latest rulings a result with these entries was made without."""
    if ledger.empty:
        return []
    latest, used = (
        {
            unit: ruling
            for unit, ruling in zip(units_in(rows), rows["ruling"], strict=True)
            if ruling
        }
        for rows in (ledger, entries)
    )
    unused = [unit for unit in latest if latest[unit] != used.get(unit)]
    warning = (
        f"This result does not use {plural(len(unused), 'ruling')} of {LEDGER_FILE}, which stay "
        f"there: {preview(unused, 3)}. A project uses those whose items it has."
    )
    return [warning] if unused else []


def spare_name(folder: Path) -> str:
    """A free name for a ledger that is set aside."""
    names = (f"ledger-set-aside-{number}.csv" for number in count(1))
    return next(name for name in names if not (folder / name).exists())


def units_in(rows: pd.DataFrame) -> list[str]:
    return list(joined_names({name: pd.Index(rows[name]) for name in UNIT_COLUMNS if name in rows}))
