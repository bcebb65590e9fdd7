"""The table of items: their texts, numeric features and other columns."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core import ids
from annotrust.core.arrays import Array
from annotrust.core.content import Content
from annotrust.core.errors import plural, preview
from annotrust.core.responses import R, Responses
from annotrust.io.read import columns
from annotrust.io.read.id_scopes import as_named_in
from annotrust.io.read.numbers import numeric_columns
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.tables.table import Table, spell


def item_ids(table: Table, data: Responses, options: ReadOptions) -> tuple[pd.Series, Any]:
    """The item of each row of a table about `data`'s items, and the column that gave it, if any."""
    written, column = _written_ids(table, data, options)
    if data.unit_prompt is not None:  # It is the prompts that a batch has of its own.
        return written, column
    return as_named_in(data, written.to_frame("item"), options)["item"], column


def _written_ids(table: Table, data: Responses, options: ReadOptions) -> tuple[pd.Series, Any]:
    parts = [columns.matching(table.columns, name) for name in columns.listed(options.item)]
    if len(parts) > 1 and all(parts):
        return table.joined_ids([found[0] for found in parts], "item"), parts[0][0]
    named = parts[0] if len(parts) == 1 else []
    column = named[0] if named else table.find("item")
    if column is None and table.columns and columns.is_unnamed(table.columns[0]):
        column = table.columns[0]
    if column is not None:
        return table.ids(column, "item"), column
    # A mere row number is an id only where the annotations are numbered in the same way.
    index = pd.RangeIndex(len(table.frame)) if table.from_file else table.frame.index
    if index.equals(pd.RangeIndex(len(index))):
        index = index + (data.source.first_row or 0)
        if (ids.locate(data.items, index) < 0).any():
            return _first_column_as_ids(table, data)
    return pd.Series(index.to_flat_index(), index=table.frame.index), None


def _first_column_as_ids(table: Table, data: Responses) -> tuple[pd.Series, Any]:
    for column in table.columns[:1]:
        cells = table.cells(column)
        if cells.is_unique and (ids.locate(cells, data.items) >= 0).mean() > 0.5:
            return table.ids(column, "item"), column
    raise table.lacks("item")


def text_columns(table: Table, options: ReadOptions) -> dict[str, Any]:
    """The columns that hold `text` and `text_pair`: those chosen, or those called so."""
    found = {}
    for kind, chosen in (("text", options.text), ("text_pair", options.text_pair)):
        named = columns.matching(table.columns, chosen or None)
        if (column := named[0] if named else table.find(kind)) is not None:
            found[kind] = column
    return found


def extended(known: pd.Index, new: pd.Index) -> pd.Index:
    """`known` and `new` ids together, sorted. The new ones take the type of the known."""
    if not len(known) and known.dtype == object:
        return ids.encode(new, known.name)[1]
    if pd.api.types.is_string_dtype(known) or pd.api.types.is_bool_dtype(new):
        new = ids.as_text(new)
    elif known.dtype.kind in "iu" and ids.as_text(new).str.fullmatch(r"0|-?[1-9]\d{0,17}").all():
        new = ids.as_text(new).astype("int64")
    return ids.encode(known.append(new), known.name)[1]


def with_item_table(data: R, table: Table, options: ReadOptions) -> R:
    """`data` with the content in `table`. Listed items that have no annotations are added."""
    if not len(table.frame):
        raise table.error("there are no items in it.")
    table = _without_totals(table, data)
    item, column = item_ids(table, data, options)
    content, unused = content_in(table, column, options, exact=data.EXACT_TEXT)
    first = first_rows(table, item, content)
    listed = pd.Index(item.to_numpy()[first], tupleize_cols=False)

    fields = {str(name): table.trimmed(name).iloc[first] for name in _field_columns(table, unused)}
    if content:
        unused = [name for name in unused if str(name) not in fields]
    else:  # One of the other columns may be a text that is called something else.
        unused = [c for c in unused if str(c) not in fields or _has_sentences(fields[str(c)])]
    warnings = [*table.warnings, *unused_content_warnings(unused, table.name)]
    new = ids.locate(listed, data.items) < 0
    if len(data) and new.all() and not data.content:
        raise table.error(
            f"none of its items ({preview(listed, 3)}) is among the annotated ones "
            f"({preview(data.items, 3)}). Use the same ids in both; item= (--item-column) chooses "
            "the field that names an export's items."
        )
    if new.any():
        data = data.with_items(extended(data.items, listed[new]))
    rows = np.append(first, -1)[ids.locate(data.items, listed)]
    if (absent := rows < 0).any():
        warnings.append(
            f"There is no row in {table.name} for {plural(int(absent.sum()), 'item')}: "
            f"{preview(data.items[absent], 3)}."
        )
    data = data.with_item_fields(pd.DataFrame({n: c.array for n, c in fields.items()}, listed))
    return replace(data, content=_overlay(content.take(rows), data.content)).with_warnings(
        *warnings
    )


def _field_columns(table: Table, names: list[Any]) -> list[Any]:
    """The columns that are kept with the items, which hold single values that are no labels."""
    return [
        name
        for name in filter(columns.is_item_field, names)
        if table.frame[name].dtype.kind != "O"
        or isinstance(table.frame[name].dtype, pd.StringDtype)
        or not any(map(pd.api.types.is_list_like, table.frame[name]))
    ]


def _has_sentences(cells: pd.Series) -> bool:
    return bool(np.median([len(spell(cell).split()) for cell in cells.iloc[:100]]) > 3)


def unused_content_warnings(unused: list[Any], name: str) -> list[str]:
    if not unused:
        return []
    return [
        f"Did not use {preview(unused, 8)} in {name} as content, which is text, text_pair and "
        "columns of numbers other than ids and labels. text= (--text) names a text column."
    ]


def _without_totals(table: Table, data: Responses) -> Table:
    """A spreadsheet's last row may add up the others."""
    column = next(iter(columns.candidates(table.columns, "item")), table.columns[0])
    last = table.frame[column].iloc[-1]
    if not (table.from_file and columns.is_total(last)) or ids.locate([last], data.items)[0] >= 0:
        return table
    warning = f"Ignored the last row of {table.name}, which holds totals."
    return replace(table, frame=table.frame[:-1], warnings=(*table.warnings, warning))


def first_rows(table: Table, item: pd.Series, content: Content) -> Any:
    """The position of each item's first row. Any later row must say the same."""
    codes, _ = pd.factorize(item)
    first = np.unique(codes, return_index=True)[1]
    again = np.flatnonzero(first[codes] != np.arange(len(codes)))
    for part in content.parts().values():
        here, before = part[again], part[first[codes[again]]]
        differs = (here != before) & ~(pd.isna(here) & pd.isna(before))
        if differs.any():
            row = again[np.nonzero(differs)[0][0]]
            raise table.error(
                f"the item {preview([item.iloc[row]])} is listed again, with other content. "
                "Keep one row per item.",
                item.index[row],
            )
    return first


def content_in(
    table: Table, item: Any, options: ReadOptions, *, exact: bool = False
) -> tuple[Content, list[Any]]:
    """The content of each row, and the columns besides `item` that hold something else."""
    texts = text_columns(table, options)
    others = [c for c in table.columns if c != item and c not in texts.values()]
    # A label among the features would hand the answer to the model.
    features = [c for c in others if not (columns.is_id(c) or columns.has_role(c, "label", "gold"))]
    numbers = numeric_columns(table, features)
    parts: dict[str, Any] = {
        kind: _texts_in(table, column, exact)
        for kind, column in texts.items()
        if table.filled([column])
    }
    if numbers:
        # By name, so that the order of the columns changes nothing.
        names = list(numbers)
        names = [names[k] for k in ids.natural_order(pd.Index([str(name) for name in names]))]
        parts["numbers"] = np.column_stack([numbers[name] for name in names])
        parts["number_names"] = tuple(map(str, names))
    return Content(**parts), table.filled(c for c in others if c not in numbers)


def _texts_in(table: Table, column: Any, exact: bool) -> Array:
    """Trimmed one by one, since `Table.trimmed` would make another copy of them all."""
    texts = map(spell, table.cells(column))
    if table.from_file and not exact:
        # The space forces a copy of the exact size. Decoding a script like Cyrillic leaves a gap
        # behind each string that is nearly as large again, and too small for the next.
        return np.fromiter(((text + " ").strip() for text in texts), dtype=object)
    return np.fromiter(texts, dtype=object)


def _overlay(content: Content, earlier: Content) -> Content:
    """`content`, with what it lacks taken from `earlier`."""
    parts: dict[str, Any] = {**earlier.held(), **content.parts()}
    for kind in earlier.parts().keys() & {"text", "text_pair"}:
        parts[kind] = np.where(parts[kind] == "", earlier.parts()[kind], parts[kind])
    return Content(**parts, number_names=content.number_names or earlier.number_names)
