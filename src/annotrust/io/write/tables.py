"""Tables as CSV, Parquet, JSON Lines or xlsx, written a piece at a time.

An xlsx table holds times with a zone as text, and spells a carriage return `_x000D_`, as Excel
does. It refuses control characters, and cells of over 32,767 characters.
"""

import csv
import errno
import gc
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import BytesIO, StringIO
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from annotrust.core.arrays import row_blocks
from annotrust.core.errors import SettingError
from annotrust.core.threads import in_threads
from annotrust.io.formulas import guard

PIECE_CELLS = 2**22
CSV_CELLS = 2**19  # What one thread spells at a time.
CSV_THREADS = 4
XLSX_ROWS, XLSX_COLUMNS, XLSX_CELL = 1_048_576, 16_384, 32_767

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPED_IN_XLSX = re.compile(rf"{_NOT_IN_XML.pattern}|\r|_(?=x[0-9A-Fa-f]{{4}})")


def write_table(path: Path, table: pd.DataFrame | Iterable[pd.DataFrame]) -> None:
    """Write a table, or the consecutive pieces of one, in the format of the path's suffix.

    A named index becomes the first column. Call this through `ownership.write_job`.
    """
    write = _WRITERS.get(path.suffix.lower().removeprefix("."))
    if write is None:
        raise SettingError(f"{path.name} must end in one of .{', .'.join(TABLE_FORMATS)}.")
    frames = [table] if isinstance(table, pd.DataFrame) else table
    pieces = (piece for frame in frames for piece in _pieces(frame))
    first = next(pieces)
    write(path, first.schema, chain([first], pieces))


def write_json(path: Path, value: Any) -> None:
    """Write strict, readable JSON in UTF-8."""
    text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")


def xlsx_text(text: str) -> str:
    """Text as a workbook spells it: `_x000D_` is a carriage return, and `_x005F_` an underscore."""
    return _ESCAPED_IN_XLSX.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def save_workbook(path: Path, build: Callable[[BytesIO], None]) -> None:
    """`build` saves one with openpyxl, whose temporary files fail with errors of lxml's own."""
    saved = BytesIO()
    try:
        build(saved)
    except Exception as error:
        code = getattr(error, "errno", None) or getattr(errno, str(error).removeprefix("IO_"), None)
        if not isinstance(code, int):
            raise
    else:
        path.write_bytes(saved.getbuffer())
        return
    # The half-written sheets fail once more as they are dropped, and each would print a trace.
    hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
    gc.collect()
    sys.unraisablehook = hook
    raise OSError(code, os.strerror(code))


def csv_header(names: list[str]) -> bytes:
    header = StringIO()
    csv.writer(header).writerow(guard(pa.array(names)).to_pylist())
    return header.getvalue().removesuffix("\r\n").encode() + b"\n"


def csv_lines(frame: pd.DataFrame) -> list[bytes]:
    """Each row as CSV, without its line end. One that is inside quotes ends no row."""
    text = b"".join(map(_csv_rows, _pieces(frame)))
    codes = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero((codes == ord("\n")) & (np.cumsum(codes == ord('"')) % 2 == 0))
    return [text[start + 1 : end] for start, end in pairwise([-1, *ends.tolist()])]


def _pieces(frame: pd.DataFrame) -> Iterator[pa.Table]:
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    columns = [_to_arrow(column) for _, column in frame.items()]
    table = pa.table(columns, [str(name) for name in frame.columns])
    return (table[rows] for rows in row_blocks(len(table), len(columns), PIECE_CELLS))


def _to_arrow(column: pd.Series) -> pa.Array:
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # Ids of mixed types, or Python objects.
        return _spelled(column)
    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):  # Tuples, intervals.
        return _spelled(column)
    return array.cast(kind)


def _spelled(column: pd.Series) -> pa.Array:
    text = column.astype(object).map(str, na_action="ignore")
    return pa.array(text, pa.string(), from_pandas=True)


def _is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def _write_csv(path: Path, schema: pa.Schema, pieces: Iterable[pa.Table]) -> None:
    with path.open("wb") as file:
        file.write(csv_header(schema.names))
        width = len(schema)
        parts = (big[rows] for big in pieces for rows in row_blocks(len(big), width, CSV_CELLS))
        file.writelines(in_threads(_csv_rows, parts, most=CSV_THREADS))


def _csv_rows(piece: pa.Table) -> pa.Buffer:
    columns = [_for_csv(column) for column in piece.columns]
    # Arrow quotes all text or none. A spreadsheet may also split at a semicolon or tab.
    special = (pc.match_substring_regex(c, '[",;\t\r\n]') for c in columns if _is_text(c))
    quoting = "needed" if any(pc.any(found).as_py() for found in special) else "none"
    options = pa.csv.WriteOptions(include_header=False, quoting_style=quoting)
    rows = pa.BufferOutputStream()
    pa.csv.write_csv(pa.table(columns, piece.column_names), rows, options)
    return rows.getvalue()


def _for_csv(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False")
    return guard(column) if _is_text(column) else column


def _write_parquet(path: Path, schema: pa.Schema, pieces: Iterable[pa.Table]) -> None:
    from pyarrow.parquet import ParquetWriter

    with path.open("wb") as file, ParquetWriter(file, schema) as writer:
        for piece in pieces:
            writer.write_table(piece.cast(schema))


def _write_jsonl(path: Path, schema: pa.Schema, pieces: Iterable[pa.Table]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for piece in pieces:
            file.writelines(encode(row) + "\n" for row in piece.to_pylist())


def _write_xlsx(path: Path, schema: pa.Schema, pieces: Iterable[pa.Table]) -> None:
    save_workbook(path, partial(_build_xlsx, path.name, schema, pieces))


def _build_xlsx(file: str, schema: pa.Schema, pieces: Iterable[pa.Table], saved: BytesIO) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import WriteOnlyCell

    def refuse(reason: str) -> SettingError:
        return SettingError(f"{file} cannot hold {reason}. Write CSV or Parquet (--tables).")

    def cell(value: Any) -> Any:
        if (isinstance(value, int) and abs(value) >= 10**15) or getattr(value, "tzinfo", None):
            value = str(value)  # A spreadsheet would round the number, and has no time zones.
        if not isinstance(value, str):
            return value
        if _NOT_IN_XML.search(value) or len(escaped := xlsx_text(value)) > XLSX_CELL:
            raise refuse(f"{value[:40]!r}, which is too long or has a control character")
        text = WriteOnlyCell(sheet, escaped)
        text.data_type = "s"  # Otherwise openpyxl takes =A1 for a formula and #N/A for an error.
        return text

    held: list[pa.Table] = []
    for piece in pieces:
        held.append(piece)
        if sum(map(len, held)) >= XLSX_ROWS or len(schema) > XLSX_COLUMNS:
            raise refuse(f"more than {XLSX_ROWS:,} rows or {XLSX_COLUMNS:,} columns")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("table")
    try:
        sheet.append([cell(name) for name in schema.names])
        for row in chain.from_iterable(piece.to_pylist() for piece in held):
            sheet.append([cell(value) for value in row.values()])
    finally:
        book.save(saved)  # Nothing else removes the temporary file that holds the rows.


_WRITERS: dict[str, Callable[[Path, pa.Schema, Iterable[pa.Table]], None]] = {
    "csv": _write_csv,
    "parquet": _write_parquet,
    "jsonl": _write_jsonl,
    "xlsx": _write_xlsx,
}
TABLE_FORMATS = tuple(_WRITERS)
