"""Reading any number of classes per item."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Ints
from annotrust.core.errors import InputError, plural, preview
from annotrust.core.ids import locate
from annotrust.core.selections import NONE, UNKNOWN, Selections
from annotrust.io.read import known
from annotrust.io.read.codec import Codec
from annotrust.io.read.formats.tool import Tool
from annotrust.io.read.items import item_ids
from annotrust.io.read.labels import locate_classes
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.selections import parse_sets, refuse_silent_teams, to_selections
from annotrust.io.read.tables.table import Table
from annotrust.io.read.tick_tables import STRAY, TickReader, boxes_in, with_tuples


class MultiCodec(Codec[Selections]):
    data_type = Selections
    reader = TickReader()
    options = ("separator",)

    encode = staticmethod(to_selections)

    def recognises(self, tool: Tool, tables: list[Table], options: ReadOptions) -> bool:
        try:
            parts = self.reader.export(tool, tables, options)
        except InputError:
            return False
        sets = [frozenset(names) for part in parts for names in part.answers["label"]]
        # A ranking lists all the options every time.
        return len(set(sets)) > 1 and sum(len(names) > 1 for names in sets) >= STRAY * len(sets)

    def finished(self, data: Selections) -> Selections:
        if not data.n_classes:
            raise InputError("Nobody ticked any class, so there is nothing to aggregate.")
        refuse_silent_teams(data)
        return data

    def parse(
        self, data: Selections, rows: pd.DataFrame, options: ReadOptions, *, is_gold: bool
    ) -> tuple[Selections, Array]:
        codes, sets = parse_sets(rows["label"], options, data.classes)
        table = np.zeros((len(sets), data.n_classes), dtype=np.int8)
        for k, names in enumerate(sets):
            found = locate_classes(list(names), data.classes, merge=options.merge_labels)
            if (found < 0).any():
                raise known.error_in(
                    rows,
                    codes == k,
                    f"{preview([names[found.argmin()]])} is none of the classes "
                    f"({preview(data.classes, 12)}). Spell it as they do, join several with |, "
                    f"and write {NONE} for none.",
                )
            table[k, found] = 1
        return data, table[codes]

    def ruling_rows(
        self, data: Selections, source: Any, options: ReadOptions
    ) -> list[pd.DataFrame]:
        tables = known.sheets_in(with_tuples(source), options)
        for table in tables:
            if None not in _cell_columns(table) and known.column_called(table, "ruling") is None:
                raise table.error(
                    "a ruling is an item's whole set of classes, in the column 'label'. Pass rows "
                    "of class and value as gold (--gold), which may be partial."
                )
        return [known.sheet_rows(table, data, options) for table in tables]

    def merged(self, data: Selections, unit: Ints, values: Array) -> tuple[Array, Ints]:
        """The rows of one item add up."""
        gold = np.full_like(data.gold, UNKNOWN)
        np.maximum.at(gold, unit, values)
        return gold, unit[:0]

    def with_gold(self, data: Selections, source: Any, options: ReadOptions) -> Selections:
        """Gold is a set per item, or a row per `item` and `class` with its `value`."""
        table = known.gold_table(with_tuples(source), data, options)
        table = replace(table, frame=with_tuples(table.frame))
        name, value = _cell_columns(table)
        if name is None or value is None:
            return self.attach_gold(data, known.gold_rows(table, data, options), table, options)
        is_skip = known.is_skip(table.frame[value], options)
        data = known.with_skips(data, table.frame[value][is_skip], "gold label")
        table = replace(table, frame=table.frame[~is_skip])
        if (state := boxes_in(table, value)) is None:
            raise table.error(f"the column {value!r} must hold 1 where a class applies, else 0.")
        item = locate(item_ids(table, data, options)[0].to_numpy(), data.items)
        label = locate_classes(table.ids(name, "class"), data.classes, merge=options.merge_labels)
        usable = (item >= 0) & (label >= 0) & (state != UNKNOWN)
        gold = np.full_like(data.gold, UNKNOWN)
        gold[item[usable], label[usable]] = state[usable]
        if (contested := usable & (gold[item, label] != state)).any():
            problem = "another row gives this item and class the other value. Keep one."
            raise table.error(problem, table.frame.index[contested.argmax()])
        if lost := int(np.sum((item < 0) | (label < 0))):
            data = data.with_warnings(
                f"Ignored {plural(lost, 'row')} of {table.name} whose item or class nobody gave."
            )
        return data.with_gold(gold)


def _cell_columns(table: Table) -> list[Any]:
    return [known.column_called(table, role) for role in ("class", "value")]
