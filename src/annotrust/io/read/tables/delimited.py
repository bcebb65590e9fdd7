"""CSV and its kin. Arrow reads what is regular; Python's slower parser mends or faults the rest."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from io import BytesIO, TextIOWrapper
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from annotrust.core.errors import InputError, plural, preview
from annotrust.io.read.options import Limits
from annotrust.io.read.tables import grid
from annotrust.io.read.tables.decoding import as_cell
from annotrust.io.read.tables.table import Table

SEPARATORS = ",\t;|"
BATCH_ROWS = 50_000
# MTurk leaves these last two columns off every row.
_OPTIONAL_COLUMNS = ("", "approve", "reject")


def read_delimited(data: bytes, name: str, limits: Limits, *, header: bool) -> Table:
    """A table from UTF-8 text with any usual separator and line end."""
    separators = SEPARATORS
    if hint := re.match(rb'"?sep=([ -~\t])"?[,;\t]*(\r\n?|\n)', data):  # A line meant for Excel.
        separators, data = hint[1].decode(), b"\n" + data[hint.end() :]
    with _field_limit(limits.cell_size):
        text = max((_Text(data, name, s, limits) for s in separators), key=_Text.fitness)
        rows = text.head()
        head = rows[: grid.find_header(rows) + 1] if header else []
        names = head[-1] if head else next((row for row in rows if row), [""])
        cells = text.parse_quickly(len(head), len(names)) or text.parse(len(head), names)
    table = grid.make_table(cells, head, name, limits)
    if head and not data.endswith((b"\n", b"\r", b'"')):
        return replace(table, warnings=(*table.warnings, *_cut_word_warnings(cells[-1], name)))
    return table


@dataclass(frozen=True)
class _Text:
    data: bytes
    name: str
    separator: str
    limits: Limits

    def head(self) -> list[list[str]]:
        """The first rows, as far as they can be parsed."""
        rows: list[list[str]] = []
        with suppress(InputError):
            rows.extend(row for _, row in islice(self._rows(strict=False), grid.HEAD_ROWS))
        return rows or [[""]]

    def fitness(self) -> tuple[int, int, int]:
        """The right separator gives columns with usual names, or else many rows of one width."""
        rows = [row for row in self.head() if len(row) > 1]
        width, count = grid.usual_width(rows)
        # In a row of another width, a single name may be chance.
        names = (n for row in rows if (n := grid.usual_names(row)) > 1 or len(row) == width)
        return max(names, default=0), count, width

    def parse_quickly(self, skip: int, width: int) -> list[pa.ChunkedArray] | None:
        quoted = b'"' in self.data
        if quoted and not self._quotes_are_regular():
            return None  # Arrow would take a stray or unclosed quote without a word.
        start = sum(len(line.encode()) for line in islice(self._lines(), self._line_after(skip)))
        names = [str(k) for k in range(width)]
        try:
            table = pa.csv.read_csv(
                pa.BufferReader(pa.py_buffer(self.data).slice(start)),
                pa.csv.ReadOptions(column_names=names, block_size=2**24),
                pa.csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values=quoted, ignore_empty_lines=False
                ),
                pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowInvalid:
            return None
        return list(table.columns)

    def parse(self, skip: int, names: grid.Row) -> list[pa.ChunkedArray]:
        width = fewest = len(names)
        while skip and fewest and names[fewest - 1].strip().lower() in _OPTIONAL_COLUMNS:
            fewest -= 1
        rows = islice(self._rows(strict=True), skip, None)
        batches = [grid.to_columns([], width)]
        while batch := list(islice(rows, BATCH_ROWS)):
            for line, row in batch:
                if not grid.is_blank(row if len(row) < fewest else row[width:]):
                    raise self._wrong_width(line, row, width)
            batches.append(grid.to_columns([row for _, row in batch], width))
        return [pa.chunked_array(parts) for parts in zip(*batches, strict=True)]

    def _lines(self) -> TextIOWrapper:
        return TextIOWrapper(BytesIO(self.data), encoding="utf-8", newline="")

    def _line_after(self, n_rows: int) -> int:
        """How many lines the first rows take up."""
        return next((line - 1 for line, _ in islice(self._rows(strict=False), n_rows, None)), 2**62)

    def _rows(self, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the line that it starts on."""
        reader = csv.reader(
            self._lines(), delimiter=self.separator, skipinitialspace=True, strict=strict
        )
        line = 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            place = f"{self.name}, line {line}"
            if "field limit" in str(error):
                raise self.limits.refusal("cell_size", f"{place}: a cell is too long") from error
            raise InputError(
                f"{place}: a quoted cell is not closed properly, so the file is cut short or has a "
                'stray quote. Put such a cell in quotes, and double the quotes inside it ("").'
            ) from error

    def _quotes_are_regular(self) -> bool:
        end = rf"\x{ord(self.separator):02x}\r\n"
        cell = rf'("([^"]|"")*"| *([^" {end}][^{end}]*)?)'
        whole = as_cell(self.data)
        return bool(pc.match_substring_regex(whole, rf"\A({cell}[{end}])*{cell}\z")[0].as_py())

    def _wrong_width(self, line: int, row: grid.Row, width: int) -> InputError:
        cause = (
            f"Put quotes around a cell that holds {self.separator!r}."
            if len(row) > width
            else "The file may be cut short; otherwise complete or remove this line."
        )
        return InputError(
            f"{self.name}, line {line}: found {plural(len(row), 'cell')}, starting with "
            f"{preview(row[:1])}, where the table has {plural(width, 'column')}. {cause}"
        )


@contextmanager
def _field_limit(size: int) -> Iterator[None]:
    previous = csv.field_size_limit(min(size, 2**31 - 1))
    try:
        yield
    finally:
        csv.field_size_limit(previous)


def _cut_word_warnings(column: pa.ChunkedArray, name: str) -> list[str]:
    """A file cut in its last cell ends in the start of a usual value, but so can a whole one."""
    if len(column) < 2 or not (last := column[-1].as_py().strip()) or last[-1].isdigit():
        return []
    earlier = pc.utf8_trim_whitespace(column[:-1])
    longer = earlier.filter(pc.starts_with(earlier, last))
    if len(longer) < 2 or last in (words := longer.unique().to_pylist()) or len(words) > 2:
        return []
    return [
        f"{name} ends in {preview([last])}, where earlier rows have {preview(words)}. "
        "Check that the file is not cut short."
    ]
