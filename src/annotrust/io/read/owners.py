"""Whose work each file is, where only its path says so.

`ann/may.csv` and `may/ann.csv` have the same shape, and so may their answers. The annotators' level
of the paths is therefore one that the caller or the project names, or else the only one whose names
could be people's. Among several, the usual one stands if the answers bear it out.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from os.path import normpath
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.core.errors import AmbiguousInput, SettingError, preview
from annotrust.core.ids import as_text
from annotrust.io.read.options import Flags, ReadOptions
from annotrust.io.read.rounds import ALSO_PEOPLE, SPLITS, names_nobody
from annotrust.io.read.tables.table import spell

SELDOM = 0.2
"""People give at most this share of their answers a second time."""

Route = tuple[str, ...]
"""The names that lead to someone's work: of folders, and perhaps of a file and a sheet."""


class Level(NamedTuple):
    """For each route, one of its names and the position of that."""

    names: tuple[str, ...]
    positions: tuple[int, ...]

    @property
    def grouping(self) -> tuple[int, ...]:
        return tuple(pd.factorize(np.array(self.names, object))[0])

    def meets(self, other: "Level") -> bool:
        return any(np.equal(self.positions, other.positions))


@dataclass(frozen=True, eq=False)
class Owners:
    routes: Sequence[Route]
    level: Level
    rivals: Sequence[Level] = ()
    """The other levels that may be the annotators'."""
    unlikely: Sequence[Level] = ()
    """Those whose names or places speak against that."""
    is_known: bool = False
    """Whether the caller or the project has named the level."""
    is_in_doubt: bool = False
    """Whether its names are unlike the project's annotators', whatever the answers say."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.level.names

    @property
    def ways(self) -> list[Flags]:
        """The options that choose each level."""
        levels = [self.level, *self.rivals, *self.unlikely]
        return [{"annotator_like": self._example(level, levels)} for level in levels]

    def confirm(self, answered: pd.DataFrame, *, may_repeat: bool = False) -> None:
        """Ask unless the answers fit. `answered` has a row for each `route` and `unit`.

        Under another level, one name has many people's answers, and so gives many a second time.
        With `may_repeat`, units of one name need not be the same, as with frames of several films.
        """

        def repeats(level: Level) -> bool:
            rows = answered.assign(route=np.take(level.grouping, answered["route"]))
            return bool(rows.duplicated().mean() > SELDOM)

        if not (self.rivals or self.unlikely) or answered.empty:
            return
        is_odd = repeats(self.level)
        fits = not self.is_in_doubt and (may_repeat or not is_odd)
        others = [level for level in self.rivals if not (fits and repeats(level))]
        others += [level for level in self.unlikely if is_odd and not repeats(level)]
        if others:
            one, other = (preview(sorted({*own.names}), 3) for own in (self.level, others[0]))
            raise AmbiguousInput(
                f"The files do not name their annotators, who could be {one} or else {other}.",
                self.ways,
                "If the files are about different questions, aggregate each question by itself.",
            )

    def _example(self, level: Level, levels: Sequence[Level]) -> str:
        """A name that no other level has, or else one with the name before it."""
        taken = {name for other in levels if other is not level for name in other.names}
        both = "/".join(self.routes[0][: level.positions[0] + 1][-2:])
        return next((name for name in level.names if name not in taken), both)


def route_to(path: PurePath, *more: str) -> Route:
    """The names of a folder and those above it, and then any `more`."""
    return (*map(spell, Path(normpath(Path(path).absolute())).parts), *more)


def n_shared(routes: Sequence[Route]) -> int:
    """How many names all the routes begin with."""
    differing = (k for k, names in enumerate(zip(*routes, strict=False)) if len({*names}) > 1)
    return next(differing, min(map(len, routes)))


def owners_of(routes: Sequence[Route], options: ReadOptions, *, are_folders: bool) -> Owners:
    """Choose the level. The usual one of folders is the outermost, and of files their own name."""
    top = min(n_shared(routes), *(len(route) - 1 for route in routes))
    inner, plain = _levels(routes, [range(top, len(own)) for own in routes]), _plain(routes, top)
    outer = _levels(routes, [range(top - 1, -1, -1)] * len(routes))
    likely, varied = _varied(_levels(routes, plain)), _varied(inner)
    if options.annotator_like is not None:
        level = _named(options.annotator_like, routes, [*likely, *inner, *outer])
        return Owners(routes, level, is_known=True)

    known = set() if options.earlier is None else {*as_text(options.earlier.annotators)}
    if met := [level for level in [*likely, *varied] if known.intersection(level.names)]:
        level = _usual(met, routes, plain, are_folders)
        return Owners(routes, level, _apart(met, [level]), is_known=True)
    # All of it may be one person's work.
    shared = [level for level in [*inner[::-1], *outer] if len({*level.names}) == 1]
    nearest = [level for level in shared if not names_nobody(level.names[0])][:1]
    hosts = [level for level in shared if level.names[0] in known][:1]
    if hosts and not likely and (hosts == nearest or not nearest):
        return Owners(routes, hosts[0], is_known=True)
    if likely:
        level = _usual(likely, routes, plain, are_folders)
        # A subfolder that only some annotators have, beside their files, is seldom a person.
        partial = [own for own in likely if are_folders and own.meets(level)]
        rivals = _apart([own for own in (*likely, *hosts) if own not in partial], [level])
        rounds = [own for own in varied if all(map(names_nobody, own.names))]
        return Owners(routes, level, rivals, _apart([*partial, *rounds], [level, *rivals]))
    if varied := [level for level in varied if not SPLITS.issuperset(level.names)]:
        level = _usual(varied, routes, [range(len(own)) for own in routes], are_folders)
        is_unlike = bool(known) and not any(map(names_nobody, known))
        rivals = _apart([*varied, *(hosts or nearest)], [level])
        return Owners(routes, level, rivals, is_in_doubt=is_unlike)
    level = (nearest or shared)[0] if are_folders or len(routes) > 1 else shared[0]
    return Owners(routes, level, [host for host in hosts if host != level])


def _levels(routes: Sequence[Route], positions: Sequence[Sequence[int]]) -> list[Level]:
    """A level for each of the positions in turn. A route that has run out stays at its last."""
    depths = range(max(map(len, positions)))
    columns = (tuple(own[min(depth, len(own) - 1)] for own in positions) for depth in depths)
    return [Level(tuple(map(tuple.__getitem__, routes, own)), own) for own in columns]


def _plain(routes: Sequence[Route], top: int) -> list[list[int]]:
    """In each route, the positions from `top` of the names that could be a person's."""
    seen = {(k, name) for route in routes for k, name in enumerate(route[top:], top)}
    plain = {(k, name) for k, name in seen if not names_nobody(name)}
    # Among people, Jan and May are people too.
    peopled = {k for k, _ in plain}
    plain |= {(k, name) for k, name in seen if k in peopled and name.casefold() in ALSO_PEOPLE}
    found = [[k for k in range(top, len(own)) if (k, own[k]) in plain] for own in routes]
    return [own or [top] for own in found] if plain else [[top - 1]] * len(routes)


def _varied(levels: Iterable[Level]) -> list[Level]:
    return [level for level in dict.fromkeys(levels) if len({*level.names}) > 1]


def _apart(levels: Iterable[Level], others: Collection[Level]) -> list[Level]:
    """One level for each way of grouping the routes that the others do not have."""
    taken = {level.grouping for level in others}
    by_grouping = {level.grouping: level for level in levels}
    return [level for grouping, level in by_grouping.items() if grouping not in taken]


def _named(name: str, routes: Sequence[Route], levels: Sequence[Level]) -> Level:
    """The first level that has this name, which may follow those above it, as in `may/ann`."""
    given = PurePath(name)
    for wanted in (given.parts, (*given.parent.parts, given.stem)):
        for level in levels:
            ends = (
                own[: k + 1][-len(wanted) :] for own, k in zip(routes, level.positions, strict=True)
            )
            if wanted in ends:
                return level
    raise SettingError(
        f"No file, sheet or folder is called {name!r}, so it cannot show which are the annotators. "
        f"Give annotator_like (--annotator-like) a name in a path like {'/'.join(routes[0][-3:])}."
    )


def _usual(
    levels: list[Level], routes: Sequence[Route], plain: Sequence[Sequence[int]], are_folders: bool
) -> Level:
    """Files that have the same names in several folders go by those folders."""
    if are_folders:
        return levels[0]
    n_paths = len({tuple(route[k] for k in own) for route, own in zip(routes, plain, strict=True)})
    return levels[-1] if len({*levels[-1].names}) == n_paths else levels[-2:][0]
