"""A long table of annotations, in three passes: a census, coding, and sorting each shard."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.core import ids
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Ints
from annotrust.core.cases import Cases
from annotrust.core.encoding import Repeats, sort_annotations
from annotrust.io.read.labels import mapped, merge_spellings
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.plain.roles import unused_warnings
from annotrust.io.read.tables.table import Table

ROWS_PER_PARTITION = 2**32
"""More than any partition has, so that numbering rows needs no knowledge of the others."""


@dataclass(frozen=True)
class Census:
    """What has to be known of all the partitions before any of them can be coded."""

    n_rows: int
    items: pd.Series
    """An empty column with the type of the items' ids."""
    annotators: pd.Series
    spellings: pd.Series
    """How often each spelling of a label occurs."""
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, table: Table, name: str, options: ReadOptions) -> Census:
        answers, columns = _answers(table, options)
        spellings = answers["label"].value_counts(sort=False)
        # Free text must not flood the client, which refuses it on seeing this much.
        spellings = spellings.iloc[: 20 * options.limits.classes + 1]
        return cls(
            n_rows=len(answers),
            items=answers["item"].iloc[:0].copy(),
            annotators=answers["annotator"][answers["label"].notna()].drop_duplicates(),
            spellings=spellings,
            warnings=tuple(unused_warnings(replace(table, name=name), columns, options)),
        )

    def __add__(self, other: Census) -> Census:
        if not (self.n_rows and other.n_rows):  # The columns of an empty table may be of any type.
            return self if self.n_rows else other
        return Census(
            n_rows=self.n_rows + other.n_rows,
            items=pd.concat([self.items, other.items]),
            annotators=pd.concat([self.annotators, other.annotators]).drop_duplicates(),
            spellings=pd.concat([self.spellings, other.spellings]).groupby(level=0).sum(),
            warnings=self.warnings or other.warnings,
        )


class Codebook(NamedTuple):
    """The annotators and classes of the whole table."""

    annotators: pd.Index
    classes: pd.Index
    spellings: pd.Index
    class_of: Ints
    """Per spelling, its class; -1 if it is blank."""

    @classmethod
    def of(cls, census: Census, name: str, options: ReadOptions) -> tuple[Codebook, list[str]]:
        """Build it from a census, and give the warnings about labels too."""
        spellings, counts = census.spellings.index, census.spellings.to_numpy()
        labels, warnings = merge_spellings(
            mapped(spellings.to_series(), options), name, options, counts=counts
        )
        class_of, classes = ids.encode(labels, "label")
        annotators = ids.encode(census.annotators, "annotator")[1]
        return cls(annotators, classes, spellings, class_of), warnings


def coded(table: Table, number: int, book: Codebook, options: ReadOptions) -> pd.DataFrame:
    """Partition `number`, with codes for annotators and labels. An empty answer has label -1."""
    answers = _answers(table, options)[0].dropna(subset="item")
    return pd.DataFrame(
        {
            "item": answers["item"].array,
            "annotator": _positions(answers["annotator"], book.annotators),
            "label": np.append(book.class_of, -1)[_positions(answers["label"], book.spellings)],
            "row": number * ROWS_PER_PARTITION + np.arange(len(answers)),
        }
    )


def no_rows(census: Census, repeats: Repeats) -> pd.DataFrame:
    """The columns of `coded` that are worth sending to the shards."""
    types = {"item": census.items.dtype, "annotator": np.int32, "label": np.int32}
    if repeats in ("first", "last"):
        types["row"] = np.int64
    return pd.DataFrame(columns=list(types)).astype(types)


def sorted_shard(
    rows: pd.DataFrame, book: Codebook, repeats: Repeats
) -> tuple[Annotations, tuple[Cases, Cases, Cases]]:
    """A shard's annotations; and its exact repeats, changed answers and unlabelled items."""
    rows = rows.sort_values("row") if "row" in rows else rows
    given = rows["label"].to_numpy() >= 0
    kept = rows if given.all() else rows[given]
    data, exact, changed = sort_annotations(
        ids.encode(kept["item"], "item"),
        (kept["annotator"].to_numpy(), book.annotators),
        (kept["label"].to_numpy(), book.classes),
        repeats,
    )
    blank = pd.Index(rows["item"][~given].unique())
    return data, (exact, changed, Cases.of(blank[ids.locate(blank, data.items) < 0]))


def _answers(table: Table, options: ReadOptions) -> tuple[pd.DataFrame, list[object]]:
    """`item`, `annotator` and `label`, and the columns that they came from."""
    chosen = {"item": options.item, "annotator": (*options.annotators, None)[0]}
    names: dict[str, object] = {}
    ignored = [table.find("ignored", name) for name in options.ignore]
    for role, wanted in {**chosen, "label": options.label}.items():
        if (column := table.find(role, wanted, besides=[*names.values(), *ignored])) is None:
            raise table.lacks(role, " A cluster reads tables with one row per annotation.")
        names[role] = column
    if (asked := table.find("question", besides=[*names.values(), *ignored])) is not None:
        raise table.error(
            f"a cluster cannot choose among the questions in {asked!r}. Select the rows of one "
            "question first, and drop or ignore that column."
        )
    label = table.cells(names["label"])
    given = label.notna().to_numpy()
    columns = {role: table.ids(names[role], role, needed=given) for role in chosen}
    plain = {role: without_categories(c) for role, c in {**columns, "label": label}.items()}
    return pd.DataFrame(plain, copy=False), [*names.values(), *ignored]


def without_categories(column: pd.Series) -> pd.Series:
    """Each partition may have categories of its own."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    return column.astype(object if column.hasnans else column.dtype.categories.dtype)


def _positions(values: pd.Series, among: pd.Index) -> Ints:
    codes, distinct = pd.factorize(values)
    return np.append(among.get_indexer(distinct), -1)[codes]
