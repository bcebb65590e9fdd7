"""Whose work each file is, where only its path says so.

`ann/may.csv` and `may/ann.csv` have the same shape, and so may their answers. The annotators' level
of the paths is therefore one that the caller or the project names, or else the only one whose names
could all be people's. Among several, the usual one stands if the answers bear it out.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from annotrust.core.errors import AmbiguousInput, InputError, preview
from annotrust.io.read.columns import has_role
from annotrust.io.read.options import Flags, ReadOptions
from annotrust.io.read.rounds import (
    SPLITS,
    names_nobody,
    without_round,
    without_tails,
    without_tools,
)
from annotrust.io.read.routes import (
    STEMS,
    Level,
    joined_by,
    level_named,
    levels_of,
    n_shared,
    tails_of,
)
from annotrust.io.read.tables.files import Route
from annotrust.io.read.tables.table import spell

SELDOM = 0.2
"""A person gives at most this share of their answers a second time."""


@dataclass(frozen=True, eq=False)
class Owners:
    routes: Sequence[Route]
    level: Level
    rivals: Sequence[Level] = ()
    """The other levels that may be the annotators'."""
    unlikely: Sequence[Level] = ()
    """Those whose names or places speak against that."""
    is_in_doubt: bool = False
    """Whether the rivals stand whatever the answers say."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.level.names

    @property
    def others(self) -> list[Level]:
        return [*self.rivals, *self.unlikely]

    @cached_property
    def top(self) -> int:
        return n_shared(self.routes)

    @cached_property
    def has_one_each(self) -> bool:
        return len({*self.names}) == len(self.names)

    def verdicts(self, options: ReadOptions) -> set[str]:
        """Among annotators, one called `gold` or `final` is nobody, and nor is `gold/key`."""
        names, known = {*self.names}, options.known_annotators
        voters = {
            name
            for name, route in zip(self.names, self.routes, strict=True)
            if not has_role(without_tails(name), "gold", "verdict")
            and not any(
                has_role(own, "gold")
                for own in route[min(self.top, len(route) - 2 * (len(names) < 2)) :]
            )
        }
        if not voters and known and not (names <= known or options.annotator_like):
            raise InputError(
                f"{'/'.join(self.routes[0][-2:])} seems to be no annotator's. Pass it as --gold or "
                f"--rulings. If it is one's, add --annotator-like {self.names[0]}."
            )
        return names - voters if voters else set()

    def way_to(self, level: Level) -> Flags:
        """Choose it by a name that no other level has, or else by one with the name before it."""
        taken = {name for own in (self.level, *self.others) if own != level for name in own.names}
        both = "/".join((*self.routes[0][: level.positions[0]][-1:], level.names[0]))
        if level.positions == self.level.positions:
            both = next(iter(level.unlike(self.level)), both)
        return {"annotator_like": next((name for name in level.names if name not in taken), both)}

    def rest(self, k: int, *, is_gold: bool) -> tuple[Route, Route]:
        """A route without its annotator: what it shares with all the others, and what follows."""
        route, at, top = self.routes[k], self.level.positions[k], self.top
        own, start = (route, top) if is_gold else (route[:at] + route[at + 1 :], min(top, at))
        return own[:start], own[start:]

    def beside(self, k: int) -> str:
        """What else the name that has the annotator says, as the `week1` of `ann_week1`."""
        name = self.routes[k][self.level.positions[k]]
        return name.replace(self.names[k], "", 1).strip("-_ ")

    def batches(self, is_personal: Sequence[bool]) -> list[str]:
        """A name for each route's batch: what its path says besides a person, if it is one's."""
        paths, names = [], []
        for k, tail in enumerate(tails_of(self.names)):
            above, own = self.rest(k, is_gold=not is_personal[k])
            beside = [self.beside(k), tail] if is_personal[k] else []
            own = (*own, *filter(None, beside)) or above[-1:]
            paths.append(own)
            names.append(without_tools(own) or without_tools(above)[-1:] or own)
        return ["/".join(own) for own in (names if len({*names}) == len({*paths}) else paths)]

    def confirm(self, answered: pd.DataFrame, *, may_repeat: bool = False) -> None:
        """Ask unless the answers fit. `answered` has a row for each `route` and `unit`.

        Under a wrong level, one name has many people's answers, and so gives many a second time.
        With `may_repeat`, units of one name need not be the same, as with frames of several films.
        """
        if not self.others or answered.empty:
            return

        def repeats(level: Level) -> tuple[float, float]:
            """Their share of all the answers, and their highest share of one name's."""
            who = np.take(level.grouping, answered["route"])
            is_again = answered.assign(route=who).duplicated()
            return is_again.mean(), is_again.groupby(who).mean().max()

        own, worst = repeats(self.level)
        # A name with a single file cannot repeat itself, so a few repeats elsewhere show nothing.
        least = SELDOM * self.has_one_each
        least = least if may_repeat else max(least, min(own / SELDOM, 1))

        def may_be(rival: Level) -> bool:
            overall, highest = repeats(rival)
            is_joined = rival.positions == self.level.positions
            return self.is_in_doubt or (highest <= SELDOM if is_joined else overall <= least)

        others = list(filter(may_be, self.rivals))
        others += [
            x for x in self.unlikely if repeats(x)[1] <= SELDOM < (own if x.oddness == 2 else worst)
        ]
        if others:
            one, other = ({*level.names} for level in (self.level, others[0]))
            names = [
                preview(sorted(a - b) + sorted(a & b), 3) for a, b in ((one, other), (other, one))
            ]
            raise AmbiguousInput(
                f"The files do not name their annotators, who could be {' or else '.join(names)}.",
                [self.way_to(level) for level in (self.level, *others)],
                "If the files are about different questions, aggregate each question by itself.",
            )


def owners_of(routes: Sequence[Route], options: ReadOptions, *, are_folders: bool) -> Owners:
    """Choose the level. The usual one of folders is the outermost, and of files their own name."""
    levels, known = levels_of(routes), options.known_annotators
    varied = [level for level in levels if len({*level.names}) > 1]
    shared = [level for level in levels[::-1] if level not in varied]
    if options.annotator_like is not None:
        ranked = [*sorted(varied, key=lambda own: (own.oddness, len({*own.names}))), *shared]
        like = spell(options.annotator_like)
        pairs = ((joined_by(level, known, stem), level) for level in ranked for stem in STEMS)
        merging = [joined for joined, level in pairs if like in joined.unlike(level)]
        return Owners(routes, level_named(like, routes, [*merging, *ranked]))
    owners = _guessed(routes, varied, shared, known, are_folders)
    joined = [joined_by(owners.level, known, stem) for stem in STEMS]
    # Beside `ann`, no answers can tell whether `ann_v2` is her correction or another judge.
    is_redone = not {*owners.names, *known}.isdisjoint(joined[0].unlike(owners.level))
    rivals = [level for level in dict.fromkeys(joined) if level != owners.level]
    return replace(
        owners, rivals=[*rivals, *owners.rivals], is_in_doubt=owners.is_in_doubt or is_redone
    )


def _guessed(
    routes: Sequence[Route],
    varied: list[Level],
    shared: list[Level],
    known: set[str],
    are_folders: bool,
) -> Owners:
    # With their rounds or without, the names are the ones that the project has more of.
    ranked = sorted(varied, key=lambda level: len(known.intersection(level.names)))
    best = {level.positions: level for level in ranked}.values()
    if met := _tightest([own for own in varied if own in best and known.intersection(own.names)]):
        level = _usual(met, are_folders)
        return Owners(routes, level, _apart(met, [level]))
    if likely := _likeliest(varied):
        level = _usual(likely, are_folders)
        # A subfolder that only some annotators have, beside their files, is seldom a person.
        rivals = [own for own in likely if not (are_folders and own.meets(level))]
        hosts = [own for own in shared if own.names[0] in known][:1]
        rivals = _apart([*rivals, *hosts], [level])
        unlikely = [own for own in varied if not level.is_tighter_than(own)]
        return Owners(routes, level, rivals, _apart(unlikely, [level, *rivals]))
    return _of_one_person(routes, varied, shared, known, are_folders)


def _of_one_person(
    routes: Sequence[Route],
    varied: list[Level],
    shared: list[Level],
    known: Collection[str],
    are_folders: bool,
) -> Owners:
    """No names that differ could be people's. The files may be one person's, or runs or jobs."""
    nearest = [level for level in shared if not level.oddness][:1]
    hosts = [level for level in shared if level.names[0] in known][:1]
    if hosts and shared.index(hosts[0]) <= shared.index([*nearest, *hosts][0]):
        return Owners(routes, hosts[0])
    if varied := [
        level for level in varied if not (are_folders and SPLITS.issuperset(level.names))
    ]:
        level = _usual(varied, are_folders)
    else:
        level = (nearest or shared)[0] if are_folders or len(routes) > 1 else shared[0]
    is_unlike = bool(level.oddness and known) and not any(map(names_nobody, known))
    persons = hosts or (nearest if varied or is_unlike else [])
    rivals = [*_apart(varied, [level]), *(own for own in persons if own != level)]
    if is_unlike and rivals:
        level, rivals = rivals[-1], [level, *rivals[:-1]]
    return Owners(routes, level, rivals, is_in_doubt=is_unlike)


def _likeliest(levels: list[Level]) -> list[Level]:
    """Those whose names are most like people's, and have no round in them."""
    bare = [level for level in levels if level.names == tuple(map(without_round, level.names))]
    least = min((level.oddness for level in bare), default=2)
    return _tightest([level for level in bare if level.oddness == least < 2])


def _tightest(levels: list[Level]) -> list[Level]:
    return [level for level in levels if not any(own.is_tighter_than(level) for own in levels)]


def _apart(levels: Iterable[Level], others: Collection[Level]) -> list[Level]:
    """One level for each way of grouping the routes that the others do not have."""
    taken = {level.grouping for level in others}
    by_grouping = {level.grouping: level for level in levels}
    return [level for grouping, level in by_grouping.items() if grouping not in taken]


def _usual(levels: list[Level], are_folders: bool) -> Level:
    """Files that have the same names in several folders go by those folders."""
    if are_folders:
        return levels[0]
    n_paths = len({*zip(*(level.names for level in levels), strict=True)})
    return levels[-1] if len({*levels[-1].names}) == n_paths else levels[-2]
