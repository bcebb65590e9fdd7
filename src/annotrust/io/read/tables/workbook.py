"""Excel workbooks: a table per sheet."""

import re
import warnings
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, time
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import pyarrow as pa

from annotrust.core.errors import InputError, preview
from annotrust.io.read.columns import candidates
from annotrust.io.read.options import Limits
from annotrust.io.read.tables import grid
from annotrust.io.read.tables.files import SHEET_MARK, undamaged
from annotrust.io.read.tables.table import Table, spell

_Merged = dict[int, set[int]]

# A formula with no stored result, which would otherwise read as an empty cell.
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>'
)
# How a workbook spells a character that XML lacks or would change, and an underscore before an x.
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")


def read_workbook(
    data: bytes, name: str, limits: Limits, *, header: bool, sheet: str | None
) -> list[Table]:
    """The chosen sheet, or else the visible sheets that look most like annotations."""
    with undamaged(name, "a workbook"):
        sheets, hidden, merged = _load(data, has_merges=_inspect(data, name))
    if sheet is not None and sheet not in sheets:
        raise InputError(f"{name} has no filled sheet {sheet!r}. It has {preview(sheets, 30)}.")
    titles = [sheet] if sheet else _most_telling({t: sheets[t] for t in sheets if t not in hidden})
    if not titles:
        raise InputError(f"{name} is empty, so it has no annotations.")
    if len(sheets) == 1:
        table = _table(sheets[titles[0]], merged[titles[0]], name, limits, header)
        return [replace(table, sheet=titles[0])]
    tables = [
        _table(sheets[t], merged[t], f"{name}{SHEET_MARK}{t}", limits, header) for t in titles
    ]
    tables = [
        replace(table, sheet=title, owner=title * (len(titles) > 1))
        for table, title in zip(tables, titles, strict=True)
    ]
    if not sheet and (left := [title for title in sheets if title not in titles]):
        warning = (
            f"Did not read the sheets {preview(left)} of {name}, which are hidden or look like "
            f"something else. {name}{SHEET_MARK}SHEET reads a sheet of your choice."
        )
        tables[0] = replace(tables[0], warnings=(*tables[0].warnings, warning))
    return tables


def _inspect(data: bytes, name: str) -> bool:
    """Refuse what would be misread, and tell whether any cells are merged."""
    with ZipFile(BytesIO(data)) as archive:
        paths = [path for path in archive.namelist() if re.match(r"xl/worksheets/.*xml$", path)]
        sheets = [archive.read(path) for path in paths]
    if not sheets:
        raise InputError(f"{name} is not an xlsx workbook. Save it as xlsx or CSV.")
    for sheet in sheets:
        if found := _UNCALCULATED.search(sheet):
            raise InputError(
                f"{name}, cell {found[1].decode()}: this formula was never calculated. Open and "
                "save the file in a spreadsheet program, or store the cell as text."
            )
    return any(b"mergeCell " in sheet for sheet in sheets)


def _load(
    data: bytes, *, has_merges: bool
) -> tuple[dict[str, list[list[str]]], set[str], dict[str, _Merged]]:
    """The rows of each filled sheet, the hidden sheets, and each sheet's merged cells."""
    from openpyxl import load_workbook

    sheets = {}
    merged: dict[str, _Merged] = defaultdict(dict)
    with warnings.catch_warnings(action="ignore"):  # About styles and other things we ignore.
        book = load_workbook(BytesIO(data), read_only=not has_merges, data_only=True)
        for sheet in book.worksheets:
            if has_merges:  # The quicker read-only mode knows nothing of them.
                merged[sheet.title] = _fill_merged(sheet)
            else:
                sheet.reset_dimensions()  # Some programs state them wrongly.
            rows = [_spell_row(row) for row in sheet.iter_rows(values_only=True)]
            while rows and not rows[-1]:
                rows.pop()
            if rows:
                sheets[sheet.title] = rows
    hidden = {sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"}
    return sheets, hidden, merged


def _fill_merged(sheet: Any) -> _Merged:
    """A cell that spans several rows holds for each of them."""
    merged: _Merged = defaultdict(set)
    for span in list(sheet.merged_cells.ranges):
        sheet.unmerge_cells(span.coord)
        for row in range(span.min_row + 1, span.max_row + 1):
            sheet.cell(row, span.min_col, sheet.cell(span.min_row, span.min_col).value)
            merged[span.min_col - 1].add(row)
    return merged


def _spell_row(values: tuple[Any, ...]) -> list[str]:
    row = [spell(v.date() if isinstance(v, datetime) and v.time() == time() else v) for v in values]
    row = [spell(_ESCAPE.sub(_character, cell)) if "_x" in cell else cell for cell in row]
    while row and not row[-1].strip():
        row.pop()
    return row


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16))


def _head(rows: list[list[str]]) -> list[list[str]]:
    """The rows down to the header."""
    start = next(position for position, row in enumerate(rows) if row)
    first = rows[start : start + grid.HEAD_ROWS]
    width = max(map(len, first))
    return rows[: start + grid.find_header([row + [""] * (width - len(row)) for row in first]) + 1]


def _most_telling(sheets: dict[str, list[list[str]]]) -> list[str]:
    for role in ("annotator", "item"):
        if titles := [t for t, rows in sheets.items() if candidates(_head(rows)[-1], role)]:
            return titles
    return list(sheets)


def _table(
    rows: list[list[str]], merged: _Merged, name: str, limits: Limits, header: bool
) -> Table:
    head = _head(rows) if header else []
    cells = grid.to_columns(rows[len(head) :], max(map(len, rows)))
    return grid.make_table(
        [pa.chunked_array([column]) for column in cells], head, name, limits, merged
    )
