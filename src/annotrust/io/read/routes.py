"""The names on the way to each file, and the levels at which those line up."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.core.errors import SettingError
from annotrust.io.read.rounds import ALSO_PEOPLE, names_nobody, without_round, without_tails
from annotrust.io.read.tables.files import Route

STEMS = without_tails, lambda name: re.sub(r"(?<=.)_[^_]+$|(?<=[a-z]{2})\d$", "", name)
"""What of a name may be the person's: all but its numbers and rounds, or all but its last part."""


class Level(NamedTuple):
    """For each route, one of its names and the position of that."""

    names: tuple[str, ...]
    positions: tuple[int, ...]

    @property
    def grouping(self) -> tuple[int, ...]:
        return tuple(pd.factorize(np.array(self.names, object))[0])

    @property
    def oddness(self) -> int:
        """0 if all its names could be people's, 1 if some could, and 2 if none could."""
        odd = {name for name in self.names if names_nobody(name)}
        if odd == {*self.names}:
            return 2
        return int(any(name.casefold() not in ALSO_PEOPLE for name in odd))

    def unlike(self, other: "Level") -> list[str]:
        return [own for own, name in zip(self.names, other.names, strict=True) if own != name]

    def meets(self, other: "Level") -> bool:
        return any(np.equal(self.positions, other.positions))

    def is_tighter_than(self, other: "Level") -> bool:
        """Beside `ann.csv`, the owner of `late/ann.csv` is not `late`."""
        return self.meets(other) and {*self.names} < {*other.names}


def n_shared(routes: Sequence[Route]) -> int:
    """How many names all the routes begin with."""
    differing = (k for k, names in enumerate(zip(*routes, strict=False)) if len({*names}) > 1)
    return next(differing, min(map(len, routes)))


def levels_of(routes: Sequence[Route]) -> list[Level]:
    """From the outermost. Routes of unequal length may line up at their starts or at their ends."""
    top, longest = min(n_shared(routes), min(map(len, routes)) - 1), max(map(len, routes))
    columns = [[min(k, len(own) - 1) for own in routes] for k in range(longest)]
    columns += [[max(len(own) - k, top) for own in routes] for k in range(longest - top, 0, -1)]
    plain = [[k for k in range(top, len(own)) if not names_nobody(own[k])] for own in routes]
    if all(len(own) == 1 for own in plain):
        columns.append([own[0] for own in plain])
    levels = []
    for positions in sorted(dict.fromkeys(map(tuple, columns)), key=sum):
        names = tuple(map(tuple.__getitem__, routes, positions))
        levels += [Level(own, positions) for own in (names, tuple(map(without_round, names)))]
    return list(dict.fromkeys(levels))


def joined_by(level: Level, known: set[str], stem_of: Callable[[str], str]) -> Level:
    """The level with one name for those that differ only by their tails, as `ann_1` and `ann_2`."""
    kin = defaultdict(set)
    for name in {*level.names, *known}:
        kin[stem_of(name)].add(name)
    # If all have one stem, as `rater_1` and `rater_2`, or the project has several, the tails count.
    first = {
        name: min(own & known or {stem})
        for stem, own in kin.items()
        for name in own
        if len(own) > 1 < len(kin) and len(own & known) < 2
    }
    return level._replace(names=tuple(first.get(name, name) for name in level.names))


def tails_of(names: Sequence[str]) -> list[str]:
    """The `x` of `ann_x`, if there are also such names as `bob_x`, `ann_y` and `bob_y`."""
    split = [name.rpartition("_")[::2] for name in names]
    stems, tails = (Counter[str](own) for own in zip(*{*split}, strict=True))
    return [tail if stem and min(stems[stem], tails[tail]) > 1 else "" for stem, tail in split]


def level_named(name: str, routes: Sequence[Route], levels: Sequence[Level]) -> Level:
    """The first level that has this name, which may follow the one above it, as in `may/ann`."""
    given = PurePath(name)
    for wanted in (given.name, given.stem):
        for level in levels:
            for route, own, k in zip(routes, *level, strict=True):
                if own == wanted and given.parent.name in ("", route[k - 1]):
                    return level
    raise SettingError(
        f"No file, sheet or folder is called {name!r}, so it cannot show which are the annotators. "
        f"Give annotator_like (--annotator-like) a name in a path like {'/'.join(routes[0][-3:])}."
    )
