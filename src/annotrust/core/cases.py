"""`Cases`: what a warning needs to know, in a form that adds up over shards."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

MAX_EXAMPLES = 3


@dataclass(frozen=True)
class Cases:
    """How often something was found, with the first few examples."""

    count: int = 0
    examples: tuple[object, ...] = ()

    @classmethod
    def of(cls, found: Collection[object]) -> Cases:
        return cls(len(found), tuple(islice(found, MAX_EXAMPLES)))

    def __add__(self, other: Cases) -> Cases:
        return Cases(self.count + other.count, (self.examples + other.examples)[:MAX_EXAMPLES])
