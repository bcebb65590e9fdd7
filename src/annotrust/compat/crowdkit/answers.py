"""crowd-kit's table of `task`, `worker` and `label`, and its way of naming results."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import pandas as pd

from annotrust.compat.crowdkit.errors import MissingColumnError, NotATableError
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Array, Floats
from annotrust.core.encoding import encode_annotations
from annotrust.core.errors import plural, preview
from annotrust.core.fit import Fit
from annotrust.methods import Method
from annotrust.methods.frames.base import Context

COLUMNS = ["task", "worker", "label"]


def answers_in(table: pd.DataFrame, names: list[str] = COLUMNS) -> pd.DataFrame:
    """The complete rows of a table, which must have these columns."""
    if not isinstance(table, pd.DataFrame):
        raise NotATableError(
            f"Expected a pandas DataFrame with the columns {preview(names)}, not a "
            f"{type(table).__name__}. annotrust.aggregate reads other layouts."
        )
    if missing := [column for column in names if column not in table]:
        raise MissingColumnError(
            f"Expected the columns {preview(names)}, but there is no {preview(missing)}. "
            "Rename yours, or use annotrust.aggregate, which reads other layouts."
        )
    if (blank := table[names].isna().any(axis=1)).any():
        rows = plural(int(blank.sum()), "row")
        warnings.warn(f"Skipped {rows} without a {', '.join(names[:-1])} or label.", stacklevel=3)
        return table[~blank]
    return table


@dataclass(frozen=True)
class Answers:
    """The caller's table, and the same rows encoded for annotrust's methods."""

    frame: pd.DataFrame
    data: Annotations

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Answers:
        """Encode the rows that `answers_in` returned."""
        return cls(frame, encode_annotations(*(frame[name] for name in COLUMNS), repeats="all"))

    def fit(self, method: Method, seed: int | None = 0) -> Fit:
        method.check(self.data)
        return method.fit(self.data, Context(seed=seed or 0))

    def seen(self, column: str) -> pd.Index:
        """A column's values in the order in which they first appear."""
        return pd.Index(self.frame[column].unique(), name=column)

    def by_task(self, values: Array, name: str | None = None) -> pd.Series:
        return pd.Series(values, self.data.items, name=name).reindex(self.seen("task"))

    def by_worker(self, values: Array, name: str | None = "skill") -> pd.Series:
        return pd.Series(values, self.data.annotators, name=name).reindex(self.seen("worker"))

    def by_label(self, values: Floats) -> pd.DataFrame:
        table = pd.DataFrame(values, self.data.items, self.data.classes)
        return table.reindex(index=self.seen("task"), columns=self.seen("label"))

    def lookup(self, skills: pd.Series) -> Floats:
        """The skill behind each encoded row; NaN where there is none."""
        return skills.reindex(self.data.annotators).to_numpy(float)[self.data.annotator]


def in_order(table: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
    """Sort a table by id as `groupby` does, which also copes with ids of mixed types."""
    return table.reindex(table.index.factorize(sort=True)[1].rename(table.index.name))
