"""`Codec`: from what people wrote to a kind's arrays, for answers, gold and rulings alike."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Bools, Ints
from annotrust.core.encoding import Repeats
from annotrust.core.errors import InputError, plural, preview
from annotrust.core.ids import locate
from annotrust.core.responses import R, Responses
from annotrust.io.read import known
from annotrust.io.read.criteria import refuse_gold_of_another
from annotrust.io.read.formats.tool import Tool
from annotrust.io.read.id_scopes import as_named_in
from annotrust.io.read.labels import locate_classes
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.reader import Reader
from annotrust.io.read.sources import read_answers
from annotrust.io.read.tables.table import Table


class Codec(ABC, Generic[R]):
    """A kind provides `encode` and `parse`, and overrides whatever its tables do differently."""

    data_type: type[R]
    reader: ClassVar[Reader] = Reader()
    options: ClassVar[tuple[str, ...]] = ()
    """Which it takes of the keywords of `read` that not every kind does."""

    # Answers

    def recognises(self, tool: Tool, tables: list[Table], options: ReadOptions) -> bool:
        """Whether an export that could not be read as the default kind declares this one."""
        return False

    def suits(self, labels: Responses, order: Sequence[Any] | None) -> dict[str, Any] | None:
        """The keywords to read default answers as this kind, if that suits them better."""
        return None

    def read_answers(self, source: Any, options: ReadOptions) -> list[RawAnswers]:
        """The answers as they are written in each table or file."""
        return read_answers(source, options, self.reader)

    @abstractmethod
    def encode(self, raw: RawAnswers, options: ReadOptions, repeats: Repeats) -> R:
        """The sorted answers, with a count of those `skipped`. There may be none."""

    def with_content_checked(self, data: R, options: ReadOptions) -> R:
        """The answers in the light of the items' content, once all of that has been read."""
        return data

    def finished(self, data: R) -> R:
        """The answers as they go into a fit, when nothing more will be added to them."""
        return data

    def resumed(self, data: R, options: ReadOptions) -> R:
        """Stored answers, to which others may have been added, as reading would give them."""
        return data

    def options_for(self, classes: pd.Index) -> dict[str, Any]:
        """The keywords of `read` for a new batch, given a model's classes."""
        return {}

    def adopt(self, data: R, classes: pd.Index) -> R:
        """A new batch over a model's classes."""
        found = locate_classes(data.classes, classes)
        if len(unknown := data.classes[found < 0]):
            raise InputError(
                f"The model has never seen the class {preview(unknown)}; it knows "
                f"{preview(classes, 20)}. Mend the labels, or aggregate the old and the new "
                "annotations together."
            )
        if len(respelled := data.classes[locate(data.classes, classes) < 0]):
            data = data.with_warnings(f"Read {preview(respelled)} as the model spells that class.")
        return data if data.classes.identical(classes) else data.with_classes(classes, found)

    # Known answers, which come as the rows of `io.read.known`

    @abstractmethod
    def parse(
        self, data: R, rows: pd.DataFrame, options: ReadOptions, *, is_gold: bool
    ) -> tuple[R, Array]:
        """The data with any new class, and each row's `label` in the form of gold."""

    def skips(self, data: R, rows: pd.DataFrame, options: ReadOptions) -> Bools:
        """Which rows say that they have no answer. A class is one, whatever it is called."""
        return known.is_skip(rows["label"], options, data.classes)

    def gold_rows(self, data: R, source: Any, options: ReadOptions) -> tuple[pd.DataFrame, Table]:
        table = known.gold_table(source, data, options)
        return known.gold_rows(table, data, options), table

    def ruling_rows(self, data: R, source: Any, options: ReadOptions) -> list[pd.DataFrame]:
        """The rows of each sheet of rulings."""
        return [known.sheet_rows(t, data, options) for t in known.sheets_in(source, options)]

    def locate(self, data: R, rows: pd.DataFrame) -> tuple[R, Ints]:
        """The data with any new unit, and each row's unit or -1."""
        return data, known.locate_resaved(rows["item"], data.items)

    def merged(self, data: R, unit: Ints, values: Array) -> tuple[Array, Ints]:
        """Gold with a row per unit, and the units that get none because theirs disagree."""
        gold = np.full_like(data.unit_gold, data.UNKNOWN)
        gold[unit] = values
        contested = np.unique(unit[gold[unit] != values])
        gold[contested] = data.UNKNOWN
        return gold, contested

    def with_gold(self, data: R, source: Any, options: ReadOptions) -> R:
        """Put the caller's gold in place of any other."""
        return self.attach_gold(data, *self.gold_rows(data, source, options), options)

    def attach_gold(self, data: R, rows: pd.DataFrame, table: Table, options: ReadOptions) -> R:
        refuse_gold_of_another(table, data)
        data = data.without_gold().with_warnings(*table.warnings)
        rows = as_named_in(data, rows[known.keys(rows["label"]) != ""], options)
        data, rows = self.located(data, rows)
        if len(lost := rows["item"][rows["unit"] < 0].unique()):
            data = data.with_warnings(
                f"Ignored the gold labels of {plural(len(lost), 'id')} in {table.name} that match "
                f"no {data.UNIT}: {preview(sorted(lost, key=str), 3)}."
            )
        data, rows, values = self.parsed(data, rows, options, is_gold=True)
        gold, contested = self.merged(data, rows["unit"].to_numpy(), values)
        if len(contested):
            raise table.error(
                f"more than one gold label for {preview(data.unit_ids(contested))}. "
                f"Give each {data.UNIT} only one."
            )
        unused = f"No gold label was used: {table.name} has none for these {data.UNIT}s."
        return data.with_gold(gold).with_warnings(*[unused] * rows.empty)

    def with_export_gold(self, data: R, gold: pd.DataFrame, options: ReadOptions) -> R:
        """Attach the `gold` of each `item` that came with the answers, unless it allows several."""
        table = Table(frame=gold.set_axis(gold["item"]), name="the export's gold", unit="item")
        cells = gold.rename(columns={"gold": "label"})
        data, rows = self.located(data, known.rows_of(table, **cells))
        data, rows, values = self.parsed(data, rows, options, is_gold=True)
        merged, contested = self.merged(data, rows["unit"].to_numpy(), values)
        data = data.with_gold(merged)
        if len(contested):
            data = data.with_warnings(
                f"The export has more than one gold label for {plural(len(contested), data.UNIT)}, "
                f"such as {preview(data.unit_ids(contested[:3]))}, so none of those was used."
            )
        if count := int(data.has_gold.sum()):
            data = data.with_warnings(
                f"Used the export's own gold labels for {plural(count, data.UNIT)}. "
                "gold=False (--no-gold) ignores them."
            )
        return data

    def located(self, data: R, rows: pd.DataFrame) -> tuple[R, pd.DataFrame]:
        """The data with any new unit, and the rows with their `unit`."""
        data, unit = self.locate(data, rows)
        return data, rows.assign(unit=unit).reset_index(drop=True)

    def parsed(
        self, data: R, rows: pd.DataFrame, options: ReadOptions, *, is_gold: bool
    ) -> tuple[R, pd.DataFrame, Array]:
        """The data, the rows that hold an answer for one of its units, and those answers."""
        rows = rows[(rows["unit"] >= 0) & (known.keys(rows["label"]) != "")]
        is_answer = ~self.skips(data, rows, options)
        values = data.unit_gold[:0]
        if is_answer.any():
            data, values = self.parse(data, rows[is_answer], options, is_gold=is_gold)
            is_answer[is_answer] = is_given = data.is_given(values).any(axis=1)
            values = values[is_given]
        data = known.with_skips(
            data, rows["label"][~is_answer], "gold label" if is_gold else "ruling"
        )
        return data, rows[is_answer], values
