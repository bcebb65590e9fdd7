"""Reading marks. Known ones come in any form that answers do, or as a list per item in a sheet."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array
from annotrust.core.errors import InputError, plural_of, preview
from annotrust.core.regions import NO_MARKS
from annotrust.io.read import known
from annotrust.io.read.codec import Codec
from annotrust.io.read.labels import locate_classes
from annotrust.io.read.marks import MarkReader
from annotrust.io.read.options import BESIDE_ANSWERS, ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.tables.table import Table, spell
from annotrust.kinds.regions.measure import D


class RegionCodec(Codec[D]):
    reader: ClassVar[MarkReader]
    example: str
    """An example of a list of marks."""

    @abstractmethod
    def listed(self, text: str) -> list[tuple[str, Any]] | None:
        """The class and the place of each mark in a list. None if the text is no such list."""

    @abstractmethod
    def marks_at(self, data: D, item: int, places: list[tuple[int, Any]]) -> Any:
        """The marks with these classes and places. An `InputError` is put down to their row."""

    @abstractmethod
    def as_lists(self, data: D, source: Any, options: ReadOptions) -> Table:
        """`item` and `ruling`, from known marks in one of the forms of answers."""

    def read_answers(self, source: Any, options: ReadOptions) -> list[RawAnswers]:
        return self.reader.read(source, options)

    def finished(self, data: D) -> D:
        if not data.n_classes:
            raise InputError(
                f"Nobody marked any {data.NOUN}. Check the question and the columns that were read."
            )
        return data

    def resumed(self, data: D, options: ReadOptions) -> D:
        return data.distinct()

    def parse(
        self, data: D, rows: pd.DataFrame, options: ReadOptions, *, is_gold: bool
    ) -> tuple[D, Array]:
        lists, merge = [self.listed(spell(text)) for text in rows["label"]], options.merge_labels
        names = pd.Index(sorted({label for marks in lists for label, _ in marks or ()}))
        if is_gold:
            data = known.with_classes_for(data, names, "is gold", merge=merge)
        code = dict(zip(names, locate_classes(names, data.classes, merge=merge), strict=True))
        written = []
        for k, (item, marks) in enumerate(zip(rows["unit"], lists, strict=True)):
            try:
                written += data.write(
                    self.marks_at(data, item, self._coded(data, marks, code)), [item]
                )
            except InputError as error:
                raise known.error_in(rows[k:], True, str(error)) from None
        return data, np.array(written, object)

    def gold_rows(self, data: D, source: Any, options: ReadOptions) -> tuple[Any, Table]:
        """An item that is listed has no other marks."""
        if known.as_table(source) is not source:
            return super().gold_rows(data, source, options)
        table = self.as_lists(data, source, replace(_plainly(options), earlier=data))
        return known.sheet_rows(table, data, options), table

    def ruling_rows(self, data: D, source: Any, options: ReadOptions) -> list[pd.DataFrame]:
        def as_sheet(table: Table) -> Table:
            is_sheet = table.has("ruling") or not self.reader.own_columns(table, _plainly(options))
            return table if is_sheet else self.as_lists(data, table, _plainly(options))

        tables = map(as_sheet, known.sheets_in(source, options))
        return [known.sheet_rows(table, data, options) for table in tables]

    def _coded(
        self, data: D, marks: list[tuple[str, Any]] | None, code: dict[str, int]
    ) -> list[tuple[int, Any]]:
        nouns = plural_of(data.NOUN)
        if marks is None:
            raise InputError(
                f"{{label}} is no list of {nouns}. Write {self.example}, or {NO_MARKS}."
            )
        for name in (name for name, _ in marks if code[name] < 0):
            raise InputError(
                f"{preview([name])} is none of the classes ({preview(data.classes, 12)}). Spell it "
                f"as they do, and put ; between {nouns}."
            )
        return [(code[name], place) for name, place in marks]


def as_sheet(lists: pd.DataFrame, name: str, warnings: Any) -> Table:
    """Make a sheet from each `item` and its `gold`."""
    sheet = lists.rename(columns={"gold": "ruling"}).set_index(lists["item"].to_numpy())
    return Table(frame=sheet, name=name, unit="item", warnings=tuple(warnings))


def _plainly(options: ReadOptions) -> ReadOptions:
    """The options without the names that the caller gave for the annotations' own columns."""
    named = (
        "format",
        "question",
        "label",
        "item",
        "text",
        "start_column",
        "end_column",
        "annotator_like",
    )
    unnamed: dict[str, Any] = dict.fromkeys((*named, *BESIDE_ANSWERS))
    return replace(options, annotators=(), ignore=(), named=True, **unnamed)
