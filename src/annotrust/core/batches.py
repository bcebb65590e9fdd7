"""The order in which units came, and which of them a random sample was drawn from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Ints
from annotrust.core.errors import plural
from annotrust.core.rulings import no_ids

TOLERANCE = 0.02
"""A share of the units that may be added, or given a new class, before a sample is out of date."""

_WRITTEN = re.compile(r"(\d{1,12}) to (\d{1,12})(?:, (\d{1,9}) class)?")
_DESIGNED = re.compile(r", (by|whole) <(.*?)>(?=, |$)")


class Frame(NamedTuple):
    """The units from which a sample was drawn, by their places in the order of arrival."""

    start: int = 0
    stop: int = 0
    """It is 0 where a sheet does not say, which then stands for all the units."""
    n_classes: int = 0
    """How many the annotators had used by then."""

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _WRITTEN.search(text)
        return cls(int(found[1]) - 1, int(found[2]), int(found[3] or 0)) if found else cls()

    def write(self, unit: str) -> str:
        classes = f", {plural(self.n_classes, 'class').replace(',', '')}" if self.n_classes else ""
        return f"{unit}s {self.start + 1} to {self.stop}{classes}"


class Design(NamedTuple):
    """How a sample was drawn from its frame, if not simply at random."""

    by: tuple[str, ...] = ()
    """The columns whose groups were each sampled."""
    whole: tuple[str, ...] = ()
    """The column of prompts, if their units were drawn together."""

    @classmethod
    def parse(cls, texts: Iterable[str]) -> Self:
        found = [match for text in set(texts) for match in _DESIGNED.findall(text)]
        return cls(*(tuple(sorted({c for word, c in found if word == f})) for f in cls._fields))

    def write(self) -> str:
        return "".join(f", {word} <{c}>" for word, own in self._asdict().items() for c in own)


@dataclass(frozen=True, eq=False, kw_only=True)
class Batches:
    """The order in which units arrived. It is empty for answers that were read at once."""

    units: pd.Index = field(default_factory=no_ids)
    """The units in the order of arrival.

    Those that have since been removed keep their places, and one that is listed twice has the
    later.
    """
    ends: Ints = field(default_factory=lambda: np.zeros(0, dtype=int))
    """Where each batch ends in `units`."""
    n_classes: Ints = field(default_factory=lambda: np.zeros(0, dtype=int))
    """How many the annotators had used by the end of each batch."""
    digests: tuple[str, ...] = ()
    """Checksums of the answers that were added, so that none are added again."""
    versions: Array = field(default_factory=lambda: np.zeros(0, dtype=np.uint64))
    """Checksums of the readings that were handed in more than once, in each of their versions."""
    warnings: tuple[str, ...] = ()
    """The data's warnings that are about adding the latest batch."""

    def with_batch(self, units: pd.Index, n_classes: int) -> Self:
        return replace(
            self,
            units=self.units.append(units) if len(self.units) else units,
            ends=np.append(self.ends, len(self.units) + len(units)),
            n_classes=np.append(self.n_classes, n_classes),
        )
