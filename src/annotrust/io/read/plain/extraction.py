"""From a table and its `Reading` to one row per answer."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.errors import AmbiguousInput, plural, preview
from annotrust.io.read.labels import class_key
from annotrust.io.read.numbers import numeric_columns
from annotrust.io.read.once import once
from annotrust.io.read.plain.lists import as_lists
from annotrust.io.read.plain.reading import Reading
from annotrust.io.read.reader import Reader
from annotrust.io.read.tables.table import Table, as_text, spell
from annotrust.io.read.vocabulary import OFF

MOST_VOTES = 100_000_000


def extract(
    table: Table, reading: Reading, reader: Reader
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Each answer's `row`, `item`, `annotator` and `label`; and each row's item, if it has one."""
    cells = table.sets if reader.is_set else table.cells
    if reading.format == "long":
        return _long(table, reading, reader, cells)
    if reading.format in ("lists", "counts"):
        answers = (_lists if reading.format == "lists" else _counts)(table, reading)
    elif reading.boxes:
        owned: dict[str, dict[Any, str]] = defaultdict(dict)
        for name, (who, label) in reading.boxes.items():
            owned[who][name] = label
        answers = melt({who: _ticked(table, own, blank=None) for who, own in owned.items()})
    else:
        key = melt, table, reader.is_set, *reading.label
        own = (table.frame[name] for name in reading.label)
        given = (c if isinstance(c.dtype, pd.StringDtype) else cells(c.name) for c in own)
        answers = once(key, lambda: melt(dict(zip(reading.label, given, strict=True)))).copy(
            deep=False
        )
    rows = answers["row"].to_numpy(int)
    needed = np.isin(np.arange(len(table.frame)), rows)
    if reading.format == "transposed":
        item, ends = answers["annotator"], {str(c).rpartition(".")[2] for c in reading.label}
        if table.unit == "record" and len(ends) == 1:  # An object per item has become `t1.label`.
            item = item.str.removesuffix(f".{ends.pop()}")
        annotator = row_ids(table, reading.annotator, "annotator", needed)
        return answers.assign(item=item, annotator=annotator.array.take(rows)), None
    if reading.format == "slots":
        people = [
            table.ids(who, "annotator", needed=cells(name).notna().to_numpy())
            for who, name in zip(reading.annotator, reading.label, strict=True)
        ]
        slot = pd.Index(reading.label).get_indexer(answers["annotator"])
        answers["annotator"] = _whole(pd.concat(people).iloc[slot * len(table.frame) + rows]).array
    item = row_ids(table, reading.item, "item", needed)
    return answers.assign(item=item.array.take(rows)), item


def row_ids(
    table: Table, names: Sequence[Any], role: str, needed: Any, first: int = 0
) -> pd.Series:
    """The id of each row: from one column, from several joined by colons, or by its position."""
    if not names:
        index = table.frame.index
        ids = (pd.RangeIndex(len(index)) + first).astype(str) if table.from_file else index
        return pd.Series(ids.to_flat_index(), index=index)
    return table.joined_ids(names, role, needed=needed)


def melt(cells: dict[Any, pd.Series]) -> pd.DataFrame:
    """For each filled cell: the position of its `row`, its column as `annotator`, its `label`."""
    if all(isinstance(column.dtype, pd.StringDtype) for column in cells.values()) and cells:
        label = pd.concat(cells.values(), ignore_index=True)  # Thousands of columns, at once.
        at = np.flatnonzero(label.fillna("").str.strip() != "")
        column, row = np.divmod(at, max(len(label) // len(cells), 1))
        annotator = pd.Index(list(cells))[column]
        return pd.DataFrame({"row": row, "annotator": annotator, "label": label.array[at]})
    rows = {name: np.flatnonzero(column.notna()) for name, column in cells.items()}
    labels = [_whole(cells[name].iloc[at]) for name, at in rows.items() if len(at)]
    if not labels:
        return pd.DataFrame(columns=["row", "annotator", "label"])
    label = pd.concat(labels, ignore_index=True)
    answers = pd.DataFrame(
        {
            "row": np.concatenate(list(rows.values())),
            "annotator": pd.Index(list(rows)).repeat([len(at) for at in rows.values()]),
            "label": label,
        }
    )
    # Space alone is a gap, like an empty cell, and no answer that was skipped.
    if pd.api.types.is_numeric_dtype(label):
        return answers
    return answers[[not isinstance(cell, str) or bool(cell.strip()) for cell in label]]


def _whole(labels: pd.Series) -> pd.Series:
    """Gaps turn a column of whole numbers into floats; turn them back."""
    labels = labels.infer_objects()
    if labels.dtype.kind == "f" and (abs(labels) < 2**53).all() and (labels % 1 == 0).all():
        return labels.astype("int64")
    return labels


def _long(
    table: Table, reading: Reading, reader: Reader, cells: Callable[[Any], pd.Series]
) -> tuple[pd.DataFrame, pd.Series]:
    names = reading.label
    if len(names) == 1:
        label = cells(names[0])
    elif reader.is_set and any(len({*map(class_key, cells(c).dropna())} - OFF) > 1 for c in names):
        rows = zip(*(cells(name) for name in names), strict=True)
        label = pd.Series([tuple(filter(pd.notna, row)) for row in rows], table.frame.index, object)
    elif reader.is_set:
        label = _ticked(table, dict(zip(names, names, strict=True)), blank=())
    else:
        label = _ticked(table, dict(zip(names, _classes(names), strict=True)), blank=())
        if (several := label.map(len) > 1).any():
            problem = f"more than one of {preview(names)} is ticked, as in a multi-select answer."
            raise AmbiguousInput(
                f"in {table.unit} {several.idxmax()}, {problem}", [{"answer": "multi"}]
            )
        label = label.str[0]
    given = label.notna().to_numpy()
    item = row_ids(table, reading.item, "item", given)
    annotator: Any = table.owner or "unnamed"
    if reading.annotator:
        annotator = table.ids(reading.annotator[0], "annotator", needed=given)
    elif not reading.named:
        unit = [item.to_numpy()] * bool(reading.item) + [
            table.cells(name).to_numpy() for name in reading.parts.values() if reader.names_items
        ]
        annotator = _unnamed(item.groupby(unit).cumcount().fillna(0).to_numpy(int))
    answers = {"item": item, "annotator": annotator, "label": label, "row": np.arange(len(label))}
    return pd.DataFrame(answers, copy=False), item


def _ticked(table: Table, classes: dict[Any, Any], blank: tuple[()] | None) -> pd.Series:
    """Per row, the classes whose columns are ticked, or `blank` if all of those are empty."""
    boxes = [table.cells(name) for name in classes]
    ticks = np.column_stack(
        [box.isin([v for v in box.dropna().unique() if class_key(v) not in OFF]) for box in boxes]
    )
    names, seen = np.array([*classes.values()], object), np.any([b.notna() for b in boxes], axis=0)
    sets = (
        tuple(names[row]) if is_seen else blank for row, is_seen in zip(ticks, seen, strict=True)
    )
    return pd.Series(sets, table.frame.index, dtype=object)


def _classes(names: Sequence[Any]) -> pd.Index:
    """Columns' names without the words that they all start with."""
    letters = takewhile(lambda found: len(set(found)) == 1, zip(*map(str, names), strict=False))
    shared = "".join(found[0] for found in letters)
    cut = max((k + 1 for k, letter in enumerate(shared) if not letter.isalnum()), default=0)
    closing = "]" if shared[:cut].endswith("[") else ""
    return pd.Index([str(name)[cut:].removesuffix(closing) or str(name) for name in names])


def _lists(table: Table, reading: Reading) -> pd.DataFrame:
    labels = as_lists(table.frame[reading.label[0]])
    sizes = [len(cell) for cell in labels]
    annotator = _unnamed(np.array([k for size in sizes for k in range(size)], dtype=int))
    if reading.annotator:
        people = as_lists(table.frame[reading.annotator[0]])
        for row, size, own in zip(table.frame.index, sizes, people, strict=True):
            if len(own) != size or not all(map(spell, own)):
                raise table.error(
                    f"{reading.label[0]!r} lists {plural(size, 'label')}, but "
                    f"{reading.annotator[0]!r} lists {preview(own) or 'nobody'}. Name one "
                    "annotator for each label, or pass --no-annotator.",
                    row,
                )
        annotator = _flat(table, people)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    return pd.DataFrame({"row": rows, "annotator": annotator, "label": _flat(table, labels)})


def _flat(table: Table, cells: list[list[Any]]) -> Any:
    entries = pd.Series([entry for cell in cells for entry in cell], dtype=object)
    if any(isinstance(entry, list | dict | np.ndarray) for entry in entries):
        raise table.error("a list holds lists or objects, as for multi-select answers or spans.")
    return (as_text(entries) if table.from_file else entries.infer_objects()).array


def _counts(table: Table, reading: Reading) -> pd.DataFrame:
    numbers = numeric_columns(table, reading.label)
    empty = np.zeros(len(table.frame))
    counts = np.nan_to_num(np.column_stack([numbers.get(name, empty) for name in reading.label]))
    words = table.filled(name for name in reading.label if name not in numbers)
    if words or (counts < 0).any() or (counts % 1).any() or counts.sum() > MOST_VOTES:
        raise table.error(f"{preview(reading.label)} must hold whole numbers of votes.")
    row, label = np.indices(counts.shape).reshape(2, -1).repeat(counts.ravel().astype(int), axis=1)
    # In the order of the columns, an item's first vote would nearly always be for the first class.
    order = np.lexsort((np.random.default_rng(0).random(len(row)), row))
    position = np.arange(len(row)) - np.searchsorted(row, row)
    label = _classes(reading.label).take(label[order])
    return pd.DataFrame({"row": row, "annotator": _unnamed(position), "label": label})


def _unnamed(position: Any) -> Any:
    """Votes that nobody is named for are told apart by their place among their item's."""
    names = pd.Index([f"vote {k + 1}" for k in range(position.max(initial=0) + 1)])
    return names.take(position).array
