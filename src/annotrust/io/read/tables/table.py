"""`Table`: rows and columns from any kind of file or frame, before they have a meaning."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from annotrust.core.errors import AmbiguousInput, InputError, preview
from annotrust.io.read import columns
from annotrust.io.read.options import Limits

Record = dict[str, Any]

_FLAGS = {
    "item": "item= (--item-column)",
    "annotator": "annotator= (--annotator-column)",
    "label": "label= (--label-column)",
    "text": "text= (--text)",
    "text_pair": "text_pair= (--text-pair)",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    frame: pd.DataFrame
    """The cells. From a file, the index numbers the rows as the user would count them."""
    name: str
    """What messages call it."""
    owner: str = ""
    """The name of its file, its sheet or a folder of it, which may be an annotator's."""
    path: PurePath = field(default_factory=PurePath)
    sheet: str = ""
    is_member: bool = False
    """Whether its file was found in a folder or an archive, rather than named."""
    from_file: bool = True
    unit: str = "row"
    limits: Limits = field(default_factory=Limits)
    warnings: tuple[str, ...] = ()
    keyed: bool = False
    """Whether its `item` column holds the keys of a JSON object, which may be of anything."""
    repeated: Mapping[Any, str] = field(default_factory=dict)
    """The columns that were numbered because they share a name, with that name."""
    merged: Mapping[Any, Collection[int]] = field(default_factory=dict)
    """By column, the rows in which a sheet's cell is merged with the one above."""

    @property
    def columns(self) -> list[Any]:
        return list(self.frame.columns)

    def has(self, *names: str) -> bool:
        return all(name in self.frame.columns for name in names)

    def error(self, problem: str, row: Any = None) -> InputError:
        place = self.name if row is None else f"{self.name}, {self.unit} {row}"
        return InputError(f"{place}: {problem}")

    def find(self, role: str, chosen: Any = None, *, besides: Iterable[Any] = ()) -> Any:
        """The column that was `chosen` for a role, or has a usual name for it; otherwise None."""
        if chosen is None:
            taken = set(besides)
            found = columns.candidates((c for c in self.columns if c not in taken), role)
        elif not (found := columns.matching(self.columns, chosen)):
            raise self.error(f"there is no column {chosen!r}. It has {preview(self.columns, 30)}.")
        if len(found) > 1:
            mend = f"Choose with {_FLAGS[role]}" if role in _FLAGS else "Keep only one"
            raise self.error(f"any of {preview(found)} could be the {role} column. {mend}.")
        return found[0] if found else None

    def with_distinct_names(self) -> Table:
        """The table itself, for readers that go by names alone, unless its columns share one."""
        if twice := sorted(set(self.repeated.values())):
            raise self.error(
                f"more than one column is called {preview(twice)}. Give each its own name."
            )
        return self

    def lacks(self, role: str, advice: str = "") -> InputError:
        return self.error(
            f"found no {role} column among {preview(self.columns, 30)}. "
            f"Call it {role!r}, or name it with {_FLAGS[role]}.{advice}"
        )

    def cells(self, name: Any) -> pd.Series:
        """A column of single values, missing where it is empty. From a file they are text."""
        column = self.frame[name]
        if column.dtype == object or isinstance(column.dtype, pd.ArrowDtype):
            column = self._single_values(column)
        if self.from_file:
            column = as_text(column)
        if pd.api.types.is_numeric_dtype(column.dtype):
            return column
        empty = (column == "").to_numpy(bool, na_value=False)
        return column.mask(empty) if empty.any() else column

    def sets(self, name: Any) -> pd.Series:
        """`cells`, in which lists stay whole, as tuples."""
        column = self.frame[name]
        return self.cells(name) if (own := as_tuples(column)) is column else own.mask(own == "")

    def trimmed(self, name: Any) -> pd.Series:
        """`cells`, without the space that a file has around them."""
        column = self.cells(name)
        if not self.from_file or column.isna().all():
            return column
        column = column.str.strip()
        return column.mask(column == "")

    def ids(self, name: Any, role: str, *, needed: Any = True) -> pd.Series:
        """A column of ids, which no `needed` row may lack."""
        column = self.trimmed(name)
        absent = column.isna().to_numpy() & np.asarray(needed)
        if absent.any():
            raise self.error(
                f"the {role} is missing (column {name!r}). Fill it in, or remove the "
                f"{self.unit} if it holds units, totals or a note.",
                column.index[absent.argmax()],
            )
        return column

    def joined_ids(self, names: Sequence[Any], role: str, *, needed: Any = True) -> pd.Series:
        """`ids` from one column, or from several joined by colons."""
        first, *others = (self.ids(name, role, needed=needed) for name in names)
        if not others:
            return first
        joined = as_text(first).str.cat([as_text(part).array for part in others], sep=":")
        return joined.where(first.notna().to_numpy())

    def filled(self, names: Iterable[Any]) -> list[Any]:
        """The columns among these that hold anything."""
        return [name for name in names if _holds_anything(self.frame[name])]

    def records(self) -> Iterator[tuple[Any, Record]]:
        """Each row's number, and its cells that are not empty."""
        names = [str(name) for name in self.columns]
        values = self.frame.astype(object).where(self.frame.notna(), "").to_numpy().tolist()
        for number, row in zip(self.frame.index, values, strict=True):
            cells = (cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in row)
            yield number, {n: cell for n, cell in zip(names, cells, strict=True) if cell != ""}

    def _single_values(self, column: pd.Series) -> pd.Series:
        """Unwrap lists of one value, and refuse longer ones."""
        if pd.api.types.infer_dtype(column) not in ("mixed", "mixed-integer", "unknown-array"):
            return column
        values = column.tolist()
        for position, value in enumerate(values):
            if isinstance(value, list | np.ndarray) and len(value) <= 1:
                value = values[position] = value[0] if len(value) else None
            if isinstance(value, list | np.ndarray | dict | set):
                raise AmbiguousInput(
                    f"in {self.unit} {column.index[position]}, {column.name!r} holds several "
                    f"values, {preview([value])}.",
                    [{"answer": "multi"}, {"answer": "spans"}],
                    "For a multi-select question, pass answer='multi' (--answer multi).",
                )
        return pd.Series(values, index=column.index, dtype=object, name=column.name)


def spell(value: Any) -> str:
    """One value as text. A whole number has no `.0`, and a missing value is empty."""
    if isinstance(value, str):
        # JSON can hold half of an emoji, which is no character.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, list | dict):
        raise TypeError(f"found {preview([value])} where one value belongs")
    if pd.isna(value):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def as_tuples(column: pd.Series) -> pd.Series:
    """Turn lists into tuples. A column that can hold none comes back as it is."""
    if column.dtype != object and "list" not in str(column.dtype):
        return column
    cells = (tuple(c) if isinstance(c, list | set | np.ndarray) else c for c in column)
    return pd.Series(cells, column.index, dtype=object)


def as_text(column: pd.Series) -> pd.Series:
    """`spell` for a whole column."""
    if isinstance(column.dtype, pd.StringDtype):
        return column
    if pd.api.types.is_integer_dtype(column.dtype):
        text = pa.array(column).cast(pa.large_string())
    elif column.dtype == object:
        text = pa.array(map(spell, column), pa.large_string())
    else:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        text = pa.array(map(spell, distinct), pa.large_string()).take(codes)
    return text.to_pandas().set_axis(column.index)


def _holds_anything(column: pd.Series) -> bool:
    return any(
        cell.strip() if isinstance(cell, str) else np.any(pd.notna(cell)) or isinstance(cell, list)
        for cell in column.array
    )
