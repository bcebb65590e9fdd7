"""Cells as people lay them out, in CSV or a sheet: finding the table among them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from annotrust.core.arrays import Bools
from annotrust.core.errors import InputError, plural, preview
from annotrust.io.columns import has_role
from annotrust.io.options import Limits
from annotrust.io.tables.table import Table

HEAD_ROWS = 60
Row = Sequence[str]


def is_blank(row: Row) -> bool:
    return not any(cell.strip() for cell in row)


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of cells in the rows that have several, and how many have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.items(), key=lambda found: found[::-1], default=(1, 0))


def find_header(rows: Sequence[Row]) -> int:
    """The position of the header: titles and notes above it fill fewer of the columns."""
    width, _ = usual_width(rows)
    # The first cell does not count, since a saved row index has no name.
    filled = [sum(bool(cell.strip()) for cell in row[1:width]) for row in rows]
    most = max(filled)
    for position, row in enumerate(rows):
        # Data may stray into columns without a name, so telling names also mark a header.
        telling = sum(has_role(cell, "item", "annotator", "label") for cell in row[:50])
        enough = filled[position] == most or (telling and filled[position] >= max(most / 2, 2))
        if not is_blank(row) and (enough or (telling > 1 and len(row) >= width)):
            return position
    return 0


def make_table(
    cells: Sequence[pa.ChunkedArray], head: Sequence[Row], name: str, limits: Limits
) -> Table:
    """A table from columns of text. `head` has the rows above them, of which the last names them.

    With no `head`, the columns are numbered and blank rows stay, since position is the only id.
    """
    longest = max(pc.max(pc.binary_length(column)).as_py() or 0 for column in cells)
    limits.check("cell_size", longest, f"{name} has a cell of {longest:,} bytes")
    rows = pd.RangeIndex(len(cells[0])) + len(head) + 1
    if not head:
        return Table(frame=_frame(cells, range(1, len(cells) + 1), rows), name=name, limits=limits)

    header = [cell.strip() for cell in head[-1]] + [""] * (len(cells) - len(head[-1]))
    used = [k for k, column in enumerate(cells) if header[k] or not _equal(column, "").all()]
    cells, header = [cells[k] for k in used], [header[k] for k in used]
    names = [title or f"Unnamed: {k}" for k, title in enumerate(header)]
    if twice := [title for title, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{name}, row {len(head)}: more than one column is called {preview(twice)}. Give each "
            "its own name. A matrix of labels without a header needs --format mace or snorkel."
        )
    warnings = []
    if above := [" ".join(filter(None, row)) for row in head[:-1] if not is_blank(row)]:
        warnings.append(f"Ignored {plural(len(above), 'row')} above the header of {name}.")
    again = _rows_equal(cells, header)
    if again.any():
        warnings.append(f"Ignored {plural(int(again.sum()), 'repeat')} of the header in {name}.")
    frame, drop = _frame(cells, names, rows), again | _rows_equal(cells, [""] * len(cells))
    frame = frame[~drop] if drop.any() else frame
    return Table(frame=frame, name=name, limits=limits, warnings=tuple(warnings))


def to_columns(rows: Sequence[Row], width: int) -> list[pa.Array]:
    """Rows of any length as `width` columns."""
    return [
        pa.array([row[k] if k < len(row) else "" for row in rows], pa.large_string())
        for k in range(width)
    ]


def _frame(
    cells: Sequence[pa.ChunkedArray], names: Sequence[object], rows: pd.Index
) -> pd.DataFrame:
    frame = pa.table(list(cells), [str(name) for name in names]).to_pandas()
    frame.index = rows
    return frame


def _equal(column: pa.ChunkedArray, text: str) -> Bools:
    return np.asarray(pc.equal(pc.utf8_trim(column, " \t\xa0\ufeff"), text), dtype=bool)


def _rows_equal(cells: Sequence[pa.ChunkedArray], row: Row) -> Bools:
    same = _equal(cells[0], row[0])
    for column, text in zip(cells[1:], row[1:], strict=True):
        if same.any():
            same = same & _equal(column, text)
    return same
