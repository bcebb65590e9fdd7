"""Tables of known answers, such as gold and review sheets, as rows that remember their place.

The rows have `item` and `label` as they are written, `is_sample`, `source` and `row`, and
each of `REMARKS` as text.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from annotrust.core import ids
from annotrust.core.arrays import Array, Bools, Ints
from annotrust.core.errors import InputError, plural, preview
from annotrust.core.responses import R, Responses
from annotrust.core.rulings import SAMPLE
from annotrust.io.formulas import unguard
from annotrust.io.read import columns
from annotrust.io.read.items import extended, item_ids
from annotrust.io.read.labels import class_key, locate_classes
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.tables.loading import load_table, load_tables
from annotrust.io.read.tables.table import Table, spell
from annotrust.io.read.vocabulary import SKIPS

REMARKS = ("question", "round", "reviewer", "drawn_from", "entered", "file", "text", "draft")
"""What a review sheet or a ledger says beside a ruling."""
KEPT_OF_CELL = 20_000
"""A spreadsheet cuts a text that is much longer."""


def keys(labels: pd.Series) -> Array:
    """The `class_key` of each, which is empty for a blank."""
    code, distinct = pd.factorize(labels.to_numpy(object))
    found = [class_key(label).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'") for label in distinct]
    return np.array([*found, ""], dtype=object)[code]


def is_skip(labels: pd.Series, options: ReadOptions, names: Iterable[Any] = ()) -> Bools:
    words = (SKIPS - set(map(class_key, names))) | set(map(class_key, options.missing or ()))
    return np.isin(keys(labels), list(words))


def with_skips(data: R, skipped: pd.Series, noun: str) -> R:
    warning = f"Skipped {plural(len(skipped), noun)} given as {preview(skipped.unique(), 3)}"
    return data.with_warnings(f"{warning}, which is no answer.") if len(skipped) else data


def error_in(rows: pd.DataFrame, is_wrong: Any, problem: str) -> InputError:
    """An error at the first wrong row. `{label}` in `problem` stands for what it says."""
    row = rows.iloc[int(np.argmax(is_wrong))]
    return InputError(
        f"{row['source']} {row['row']}: {problem.replace('{label}', preview([row['label']]))}"
    )


def rows_of(table: Table, **cells: Any) -> pd.DataFrame:
    """The rows of `table`, given at least their `item` and `label`."""
    is_sample: Any = False
    if (purpose := column_called(table, "purpose")) is not None:
        is_sample = (table.cells(purpose).astype(object).map(class_key) == SAMPLE).to_numpy(bool)
    found = {name: pd.Series(column).to_numpy(object) for name, column in cells.items()}
    place = {"source": f"{table.name}, {table.unit}", "row": table.frame.index.to_flat_index()}
    notes: dict[str, Any] = dict.fromkeys(REMARKS, "")
    for name in REMARKS:
        if (column := column_called(table, name)) is not None:
            notes[name] = [_note(cell) for cell in unguarded(table.trimmed(column), table)]
    if not table.has("entered"):
        notes["file"] = table.name if table.from_file else ""
    return pd.DataFrame(found, dtype=object).assign(is_sample=is_sample, **place, **notes)


def _note(cell: Any) -> str:
    """A resaved sheet may have 1.0 for 1."""
    return re.sub(r"^(\d+)\.0$", r"\1", spell(cell)) if pd.api.types.is_scalar(cell) else ""


def gold_table(source: Any, data: Responses, options: ReadOptions) -> Table:
    table = load_table(source := as_table(source), "gold labels", options)
    if table.has("ruling") and table.find("gold") is None and table.find("label") is None:
        raise table.error("this is a review sheet. Pass it as rulings (--rulings).")
    if len(table.columns) > 1 or not table.from_file or data.source.n_rows is None:
        return table
    # MACE's control file: one line for each line of the matrix, and no header.
    table = load_table(source, "gold labels", options, header=False)
    if len(table.frame) > data.source.n_rows:
        raise table.error("expected one line, with a label or blank, per line of the annotations.")
    frame = pd.DataFrame({"item": table.frame.index, "label": table.frame.iloc[:, 0]})
    return replace(table, frame=frame)


def gold_rows(table: Table, data: Responses, options: ReadOptions) -> pd.DataFrame:
    item, column = item_ids(table, data, options)
    return rows_of(table, item=item, label=table.cells(_label_column(table, column, options)))


def sheets_in(source: Any, options: ReadOptions) -> list[Table]:
    """The tables of rulings, in the order given."""
    is_list = isinstance(source, list | tuple) and not any(
        isinstance(part, Mapping) and "item" in part for part in source
    )
    parts = source if is_list and len(source) else [source]
    tables = [t for part in parts for t in load_tables(as_table(part), "rulings", options)]
    # A review's workbook also has the list behind its drop-down.
    sheets = [table for table in tables if column_called(table, "ruling") is not None]
    owners = {table.name.partition("#")[0] for table in sheets}
    return [t for t in tables if t in sheets or t.name.partition("#")[0] not in owners]


def sheet_rows(table: Table, data: Responses, options: ReadOptions) -> pd.DataFrame:
    column = column_called(table, "ruling")
    if column is None and column_called(table, "suggestion") is not None:
        raise table.error("this sheet has lost its column 'ruling'. Give it that name again.")
    if (own := column_called(table, "item")) is not None:
        item = table.ids(own, "item")
    else:
        item, own = item_ids(table, data, options)
    label = table.trimmed(_label_column(table, own, options) if column is None else column)
    return rows_of(table, item=unguarded(item, table), label=unguarded(label, table))


def with_classes_for(data: R, labels: pd.Index, why: str, *, merge: bool) -> R:
    """`data` with a class for each of these labels, and a warning about those that are new."""
    new = labels[locate_classes(labels, data.classes, merge=merge) < 0]
    if not len(new):
        return data
    warnings = [f"No annotator used {preview(new)}, which {why}; added to the classes."]
    return data.with_classes(extended(data.classes, new)).with_warnings(*warnings[: len(data)])


def as_table(source: Any) -> Any:
    """A dict or Series of labels by item as a table. Anything else is returned as it is."""
    if isinstance(source, Mapping) and not any(map(pd.api.types.is_list_like, source.values())):
        source = pd.Series(source, dtype=object)
    if isinstance(source, pd.Series):
        source = pd.DataFrame({"item": source.index.to_flat_index(), "label": source.array})
    return source


def column_called(table: Table, name: str) -> Any:
    return next(iter(columns.matching(table.columns, name)), None)


def unguarded(cells: pd.Series, table: Table) -> Any:
    """Take off the guard against formulas that a written sheet has."""
    if not table.from_file:
        return cells
    return unguard(pa.array(cells, pa.large_string(), from_pandas=True)).to_pylist()


def locate_resaved(wanted: pd.Series, items: pd.Index) -> Ints:
    """`locate`, but a spreadsheet may have made 7 of 007, 1.1 of 1.10 or TRUE of true."""
    found = ids.locate(wanted.infer_objects(), items)
    if (lost := found < 0).any():
        keys = pd.Index([_resaved(item) for item in items])
        unique = np.flatnonzero(~keys.duplicated(keep=False))
        position = keys[unique].get_indexer([_resaved(item) for item in wanted[lost]])
        found[lost] = np.append(unique, -1)[position]
    return found


def _resaved(value: Any) -> str:
    key = class_key(value)[:KEPT_OF_CELL]
    if re.fullmatch(r"\d+\.\d+", key):
        key = key.rstrip("0").removesuffix(".") or "0"
    return (key.lstrip("0") or "0") if key.isdecimal() else key


def _label_column(table: Table, item: Any, options: ReadOptions) -> Any:
    others = [column for column in table.columns if column != item]
    named = [column for column in (options.label, options.question) if column in others]
    found = (table.find("gold"), *named, table.find("label"), *(others if len(others) == 1 else ()))
    for column in found:
        if column is not None:
            return column
    raise table.error(f"found no gold column among {preview(table.columns, 30)}. Call it 'label'.")
