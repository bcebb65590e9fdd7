"""Lists and objects inside cells, laid out as rows and columns."""

import ast
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from annotrust.core.errors import InputError
from annotrust.io.read import columns
from annotrust.io.read.options import Limits, ReadOptions
from annotrust.io.read.plain.profile import is_list, may_nest
from annotrust.io.read.reader import Reader
from annotrust.io.read.tables.records import MAX_CELLS, parse_cell
from annotrust.io.read.tables.table import Table

HEAD_ROWS = 100
_RAYYAN = re.compile(r"RAYYAN-INCLUSION: (\{.*?\})")
"""The screening tool Rayyan writes each person's decision among a paper's notes."""
_BRACKETED = re.compile(r"\s*(\[.*\]|\{.*\})\s*$", re.DOTALL)


def unnested(table: Table, options: ReadOptions, reader: Reader) -> Table:
    """A list of objects becomes a row each, and an object a column per key."""
    people = columns.candidates(table.columns, "annotator")
    is_long = people and columns.candidates(table.columns, "label")
    if is_long and not any(map(_is_bracketed, table.frame[people[0]].dropna()[:HEAD_ROWS])):
        return table
    ignored = [c for name in options.ignore for c in columns.matching(table.columns, name)]
    table = _as_columns(_parsed(table))
    for _ in range(3):
        samples = {c: _first_inner(table.frame[c]) for c in table.columns if c not in ignored}
        objects = [name for name, (cell, _) in samples.items() if isinstance(cell, dict)]
        entries = {name: entry for name, (_, entry) in samples.items() if isinstance(entry, dict)}
        naming = [name for name, entry in entries.items() if _has(entry, "annotator")]
        if naming:
            table = _exploded(table, naming[0])
        elif objects and not _has(table.columns, "annotator", "label"):
            table = _expanded(table, objects)
        elif entries and not reader.is_set and not _has(table.columns, "annotator", "label"):
            table = _exploded(table, next(iter(entries)))
        if not (objects or entries) or _has(table.columns, "annotator", "label"):
            break
    return table


def _has(names: Any, *roles: str) -> bool:
    return all(columns.naming(names, role) for role in roles)


def _is_bracketed(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_BRACKETED.match(cell))
    return is_list(cell) and len(cell) > 1


def _parsed(table: Table) -> Table:
    """A CSV file holds lists and objects as JSON, or as Python prints them."""
    frame = table.frame
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        head = [
            cell
            for cell in frame[name].array[:HEAD_ROWS].tolist()
            if isinstance(cell, str) and cell
        ]
        is_inner = (isinstance(_parse(cell, table.limits), list | dict) for cell in head)
        if head and (all(is_inner) or any(map(_RAYYAN.search, head))):
            cells = [_parse(cell, table.limits) for cell in frame[name]]
            frame = frame.copy(deep=False)
            frame[name] = pd.Series(cells, index=frame.index, dtype=object)
    return replace(table, frame=frame)


def _parse(cell: Any, limits: Limits) -> Any:
    if isinstance(cell, str) and (screened := _RAYYAN.search(cell)):
        return dict(re.findall(r'"([^"]*)"\s*=>\s*"([^"]*)"', screened[1]))
    if not (isinstance(cell, str) and _BRACKETED.match(cell)):
        return cell
    with suppress(InputError):
        with suppress(ValueError):
            return parse_cell(cell, limits)
        # NumPy prints no commas, so that Python would join its strings or subtract its numbers.
        if re.fullmatch(r"\[(\s*('[^']*'|[-+\d.]+|nan)(?=[\s\]]))+\s*\]", cell):
            return [word or number for word, number in re.findall(r"'([^']*)'|([^][\s]+)", cell)]
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return ast.literal_eval(re.sub(r"(?<=[\[ ])nan(?=[,\]])", "None", cell))
    return cell


def _first_inner(cells: pd.Series) -> tuple[Any, Any]:
    """The first list or object in a column, and the first entry of its lists."""
    head = cells[:HEAD_ROWS].tolist() if may_nest(cells) else []
    inner = next((cell for cell in head if is_list(cell) or isinstance(cell, dict)), None)
    return inner, next((entry for cell in head if is_list(cell) for entry in cell), None)


def _as_columns(table: Table) -> Table:
    """One object of lists is a table written column by column, or has labels or records by key."""
    if len(table.frame) != 1 or len(table.columns) < 2:
        return table
    cells = table.frame.iloc[0].to_dict()
    if not all(map(is_list, cells.values())):
        return table
    if all(isinstance(entry, dict) for cell in cells.values() for entry in cell):
        frame = pd.DataFrame({"key": list(cells), "records": list(cells.values())})
        return _exploded(replace(table, frame=frame), "records")
    sizes = set(map(len, cells.values()))
    if len(sizes) > 1 or (len(cells) > max(sizes) and not columns.candidates(cells, "item")):
        frame = pd.DataFrame({"item": list(cells), "labels": list(cells.values())})
    else:
        frame = pd.DataFrame(cells, dtype=object)
    return replace(table, frame=frame.set_axis(frame.index + table.from_file))


def _exploded(table: Table, name: Any) -> Table:
    outer = table.frame.explode(name)
    entries = [entry if isinstance(entry, dict) else {} for entry in outer.pop(name)]
    inner = pd.DataFrame(entries, index=outer.index, dtype=object)
    # An annotation's own id must not pass for the item's, nor the item's label for a vote.
    if _has(inner, "annotator") and (_has(outer, "item") or _has(outer, "text")):
        inner = inner.drop(columns=[c for c in inner if columns.has_role(c, "item")])
    clashing = [c for c in outer if c in inner or columns.has_role(c, "label")]
    outer = outer.drop(columns=clashing)
    if not any(columns.is_id(c) or columns.has_role(c, "text") for c in (*outer, *inner)):
        outer["item"] = outer.index
    return replace(table, frame=outer.assign(**{str(c): inner[c].array for c in inner}))


def _expanded(table: Table, names: list[Any]) -> Table:
    frame = table.frame.drop(columns=names)
    for name in names:
        cells = [cell if isinstance(cell, dict) else {} for cell in table.frame[name]]
        keys = list(dict.fromkeys(key for cell in cells for key in cell))
        if len(keys) * len(cells) > MAX_CELLS:
            raise table.error(f"the objects in {name!r} have too many keys for one table.")
        inner = pd.DataFrame(cells, index=frame.index, dtype=object)
        # Keys that stand alone are kept as they are, since they may be the annotators' names.
        nested = any(
            isinstance(value, dict) for cell in cells[:HEAD_ROWS] for value in cell.values()
        )
        shared = [c for c in names if c != name and _keys(table.frame[c]) & set(keys)]
        if (shared or frame.columns.isin(keys).any()) and not nested:
            inner = inner.add_prefix(f"{name}.")
        frame = pd.concat([frame, inner], axis=1)
    return replace(table, frame=frame.loc[:, ~frame.columns.duplicated()])


def _keys(cells: pd.Series) -> set[Any]:
    return {key for cell in cells[:HEAD_ROWS] if isinstance(cell, dict) for key in cell}
