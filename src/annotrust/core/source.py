"""`Source`: how the annotations were laid out where they were read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

LAYOUTS = {
    "long": "a row per annotation",
    "wide": "a row per item and a column per annotator",
    "transposed": "a row per annotator and a column per item",
    "slots": "a row per item, with each label beside its annotator",
    "lists": "a row per item, with a list of its labels",
    "counts": "a row per item, with a count of votes for each class",
}
"""The formats of plain tables."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Source(Mapping[str, Any]):
    """What later steps need to know of the input. As a mapping, it has the facts that are known.

    The summary shows that mapping, so the names of the fields are public.
    """

    format: str | None = None
    question: str | None = None
    item: str | None = None
    """The field of an export that the caller chose to name items by."""
    text: str | None = None
    text_pair: str | None = None
    to_name: str | None = None
    """The tag of a Label Studio project that the question is about."""
    control: str | None = None
    """The type of the tag that asks the question there, such as `rating`."""
    has_task_ids: bool | None = None
    """Whether a Label Studio export surely names its tasks by the project's own ids."""
    batch: pd.DataFrame | None = None
    """Every cell of an MTurk batch as text, to upload it again. The mapping leaves it out."""
    first_row: int | None = None
    """The id of the first row and column of a matrix, in which position is the only id."""
    n_rows: int | None = None
    """How many rows there were, if the items are named by their position."""
    n_columns: int | None = None
    columns: Sequence[Mapping[str, Any]] | None = None
    """What a plain table's columns were read as: groups of `names`, with their `role` and `why`."""
    unnamed: bool | None = None
    """True if the annotators are only the places of the votes within an item, and no people."""

    criteria: Sequence[str] | None = None
    """The words in the files' names that say what was asked, such as `fluency`."""
    id_prefixes: Sequence[str] | None = None
    """The batches that number their own items, which are named as `batch/id`."""

    def columns_for(self, role: str) -> list[Any]:
        return [name for own in self.columns or () if own["role"] == role for name in own["names"]]

    def __getitem__(self, name: str) -> Any:
        if (value := vars(self)[name]) is None or name == "batch":
            raise KeyError(name)
        return value

    def __iter__(self) -> Iterator[str]:
        return (name for name in vars(self) if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
