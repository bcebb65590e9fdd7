"""`Reader`: how one kind's answers are written in a table's cells, and in exports."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from annotrust.core.source import LAYOUTS
from annotrust.io.read.formats.export import read_export, single_labels
from annotrust.io.read.formats.tool import Tool
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.tables.table import Table

MATRICES = ("mace", "snorkel")


class Reader:
    """Takes one label per answer from tables and exports. A kind overrides where it differs."""

    columns: tuple[str, ...] = ("item", "annotator", "label")
    """The columns of `RawAnswers.answers`."""
    layouts: tuple[str, ...] = (*LAYOUTS, *MATRICES)
    label_names: tuple[str, ...] = ()
    """More usual names for the column of its labels, as `simplify` spells them."""
    own_flags = ""
    """A sentence on the flags that name its `own_columns`."""
    is_set = False
    """Whether an answer has any number of parts, listed in a cell or in a row each."""
    is_numeric = False
    """Whether labels may be numbers that hardly repeat."""
    is_free = False
    """Whether labels may be prose."""
    names_items = False
    """Whether its `own_columns` name the items, so that an item column only tells tasks apart."""
    may_be_alone = False
    """Whether one annotator's answers are worth reading by themselves."""
    exact_text = False
    is_gold = False
    """Whether it reads known answers, which are nobody's."""

    def own_columns(self, table: Table, options: ReadOptions) -> dict[str, Any]:
        """The columns that an answer has beside its label, by role."""
        return {}

    def setting_columns(
        self, table: Table, item: Sequence[Any], others: list[Any], options: ReadOptions
    ) -> dict[str, list[Any]]:
        """The columns that say on what an answer was given, such as a pair's prompt, by role."""
        return {}

    def comparable(self, table: Table) -> Callable[[Any, list[str]], list[str]]:
        """A function from a column's name and labels to coarser ones, which people share."""
        return lambda name, keys: keys

    def parse(
        self, raw: RawAnswers, table: Table, own: Mapping[str, Any], options: ReadOptions
    ) -> RawAnswers:
        """Make the `columns` from each answer's `label` and the position of its `row`."""
        return raw

    def finished(self, part: RawAnswers, options: ReadOptions) -> RawAnswers:
        """The answers of one table, once its items and annotators have their final names."""
        return part

    def export(self, tool: Tool, tables: list[Table], options: ReadOptions) -> list[RawAnswers]:
        """The answers in each of one tool's tables."""
        keep_several = options.skip_multiple and options.merge_labels
        return read_export(tool, tables, options, partial(single_labels, keep_several=keep_several))


def at_rows(cells: pd.Series, answers: pd.DataFrame) -> pd.Series:
    """A column of the table, with a cell for each of the answers."""
    return pd.Series(cells.array.take(answers["row"].to_numpy(int)), answers.index, copy=False)
