"""The caller's own embeddings and class probabilities."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints
from annotrust.core.content import Content
from annotrust.core.errors import plural, preview
from annotrust.core.ids import locate
from annotrust.core.responses import R, Responses
from annotrust.io.read import columns
from annotrust.io.read.items import extended, first_rows, item_ids
from annotrust.io.read.known import with_classes_for
from annotrust.io.read.labels import locate_classes
from annotrust.io.read.numbers import numeric_columns
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.tables.loading import load_table
from annotrust.io.read.tables.table import Table

SUM_TOLERANCE = 0.02


def with_embeddings(data: R, source: Any, items: Table | None, options: ReadOptions) -> R:
    """`data` with vectors from a table keyed by item, or an array with a row per row of `items`."""
    table, item, names = _load(source, "embeddings", data, items, options)
    names = [name for name in names if not columns.is_id(name)]
    if len(names) == 1 and pd.api.types.is_list_like(table.frame[names[0]].iloc[0]):
        table = replace(table, frame=pd.DataFrame(map(list, table.frame[names[0]].fillna(""))))
        names = table.columns
    vectors = _matrix(table, names)
    data, rows = _align(data, table, item, vectors)
    vectors = Content(embeddings=vectors).take(rows).parts()["embeddings"]
    return replace(data, content=replace(data.content, embeddings=vectors))


def with_probabilities(
    data: Annotations, source: Any, items: Table | None, options: ReadOptions
) -> Annotations:
    """`data` with class probabilities. An array's columns are the classes in sorted order."""
    table, item, names = _load(source, "probabilities", data, items, options)
    if _is_array(table) and len(names) == data.n_classes:
        labels = data.classes
    elif prefixed := [n for n in names if str(n).startswith("p_") and n not in data.classes]:
        names, labels = prefixed, pd.Index([name[2:] for name in prefixed])
    else:
        labels = pd.Index(names)
    found = locate_classes(labels, data.classes, merge=options.merge_labels)
    if sorted(found[found >= 0]) != list(range(data.n_classes)):
        raise table.error(
            f"expected one column for each of the classes {preview(data.classes, 10)}, named after "
            f"it or as p_<class>, but found {preview(names, 10)}."
        )
    shares = _matrix(table, names)
    total = shares.sum(axis=1, keepdims=True)
    sound = (abs(total[:, 0] - 1) <= SUM_TOLERANCE) & (shares >= 0).all(axis=1)
    if (wrong := ~sound & ~np.isnan(shares).all(axis=1)).any():
        raise table.error(
            f"{preview(shares[wrong.argmax()])} are not probabilities that sum to 1. "
            "Pass the output of predict_proba, not scores or logits.",
            table.frame.index[wrong.argmax()],
        )
    data = with_classes_for(data, labels, "has a probability", merge=options.merge_labels)
    order = np.argsort(locate_classes(labels, data.classes, merge=options.merge_labels))
    data, rows = _align(data, table, item, shares)
    shares = Content(probabilities=(shares / total)[:, order]).take(rows).parts()["probabilities"]
    return replace(data, content=replace(data.content, probabilities=shares))


def _load(
    source: Any, what: str, data: Responses, items: Table | None, options: ReadOptions
) -> tuple[Table, pd.Series, list[Any]]:
    """The table, the item of each row, and the other columns."""
    if hasattr(source, "__array__") and not hasattr(source, "columns"):
        source = np.asarray(source)
    table = load_table(source, what, options)
    if not table.frame.size:
        raise table.error(f"there are no {what} in it.")
    if not (_is_array(table) and isinstance(table.frame.index, pd.RangeIndex)):
        item, column = item_ids(table, data, options)
        return table, item, [name for name in table.columns if name != column]
    if items is not None:
        item = item_ids(items, data, options)[0]
    else:
        item = pd.Series(range(data.source.n_rows or 0)) + (data.source.first_row or 0)
    if len(item) != len(table.frame):
        raise table.error(
            f"an array needs one row for each row of items, but it has {len(table.frame):,} and "
            f"items has {len(item):,}. Pass items to match, or a table with an item column."
        )
    return table, item, table.columns


def _is_array(table: Table) -> bool:
    return isinstance(table.frame.columns, pd.RangeIndex)


def _matrix(table: Table, names: list[Any]) -> Floats:
    frame = table.frame[names]
    if names and all(dtype == np.float32 for dtype in frame.dtypes):
        values = np.asarray(frame)
        if not np.isinf(values).any():
            return values
    numbers = numeric_columns(table, names)
    if not names or len(numbers) < len(names):
        others = [name for name in names if name not in numbers]
        raise table.error(f"expected item and columns of numbers, but found {preview(others)}.")
    return np.column_stack(list(numbers.values()))


def _align(data: R, table: Table, item: pd.Series, values: Floats) -> tuple[R, Ints]:
    """The row of each of `data`'s items, or -1; with a warning about ids that do not pair up."""
    first = first_rows(table, item, Content(numbers=values))
    listed = pd.Index(item.to_numpy()[first], tupleize_cols=False)
    if not data.n_items:
        data = data.with_items(extended(data.items, listed))
    rows = np.append(first, -1)[locate(data.items, listed)]
    absent, spare = data.items[rows < 0], listed[locate(listed, data.items) < 0]
    if len(absent) == data.n_items:
        raise table.error(
            f"none of its ids ({preview(listed, 3)}) is an item ({preview(data.items, 3)}). "
            "Use the same ids as the annotations or items do."
        )
    warnings = [
        f"{table.name} has {kind.format(plural(len(found), 'item'))}: {preview(found, 3)}."
        for found, kind in ((absent, "no row for {}"), (spare, "{} that nothing else mentions"))
        if len(found)
    ]
    return data.with_warnings(*table.warnings, *warnings), rows
