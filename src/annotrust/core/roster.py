"""`Roster`: what the caller knows of the annotators."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Bools, Floats, Ints
from annotrust.core.ids import as_text, locate
from annotrust.core.rulings import no_ids

PERSON, MODEL, RULE = TYPES = ("person", "model", "rule")


@dataclass(frozen=True, eq=False, kw_only=True)
class Roster:
    """What is known of annotators, kept by id for any batch. The unknown is empty or NaN."""

    annotators: pd.Index = field(default_factory=no_ids)
    type: Array = field(default_factory=lambda: np.zeros(0, object))
    family: Array = field(default_factory=lambda: np.zeros(0, object))
    cost: Floats = field(default_factory=lambda: np.zeros(0))
    """The price of one answer."""

    def __len__(self) -> int:
        return len(self.annotators)

    @classmethod
    def from_frame(cls, table: pd.DataFrame) -> Self:
        """Read any of the three columns from a table that is indexed by annotator."""
        table = table.reindex(columns=["type", "family", "cost"])
        words = {n: table[n].astype(object).fillna("").to_numpy(object) for n in ("type", "family")}
        return cls(annotators=table.index, cost=table["cost"].to_numpy(float), **words)

    def to_frame(self) -> pd.DataFrame:
        """The columns that say anything."""
        columns = {"type": self.type, "family": self.family, "cost": self.cost}
        table = pd.DataFrame(columns, self.annotators)
        return table.mask(table == "").dropna(axis=1, how="all")

    def of(self, annotators: pd.Index) -> Self:
        """The roster with a row for each of these annotators, in their order."""
        row = locate(annotators, self.annotators)
        return type(self)(
            annotators=annotators,
            type=np.append(self.type, "")[row],
            family=np.append(self.family, "")[row],
            cost=np.append(self.cost, np.nan)[row],
        )

    def updated(self, newer: Self) -> Self:
        if not (len(self) and len(newer)):
            return newer if len(newer) else self
        new, old = (part.to_frame().set_axis(as_text(part.annotators)) for part in (newer, self))
        return self.from_frame(new.combine_first(old))

    @property
    def is_machine(self) -> Bools:
        """Which are models or rules. Anyone else is taken for a person."""
        return np.asarray((self.type == MODEL) | (self.type == RULE))

    @property
    def kin(self) -> Ints:
        """A number that the members of a family share. Anyone without one has their own."""
        code, families = pd.factorize(self.family)
        return np.where(self.family == "", len(families) + np.arange(len(self)), code)
