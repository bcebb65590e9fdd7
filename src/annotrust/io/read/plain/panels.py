"""Panels: the sets of columns that answer one question. They share a small vocabulary."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.io.read import columns
from annotrust.io.read.options import Flags
from annotrust.io.read.plain import agreement, families
from annotrust.io.read.plain.families import Family, shared_words
from annotrust.io.read.plain.profile import ENOUGH, Profile

MANY_COLUMNS = 60
"""Beyond this, columns are no longer compared one by one."""


class Panel(NamedTuple):
    question: str
    """What its columns' names share, or else its classes."""
    columns: list[Any]


def vocabularies(profile: Profile, names: Sequence[Any]) -> list[list[Any]]:
    """The groups of two or more columns that share labels, the largest first."""
    counted = [(s, list(f.values())) for s, f in families.numbered(names).items()]
    people = [family for stem, family in counted if columns.only_names(stem, "annotator")]
    people = [[c for c in family if _may_hold_labels(profile, c, [])] for family in people]
    given, names = names, [name for name in names if _may_hold_labels(profile, name, names)]
    users = Counter(value for name in names for value in profile[name].values)
    groups: list[tuple[set[Any], set[Any]]] = []
    for name in names:
        values = profile[name].values
        shared = {value for value in values if users[value] > 1}
        # Columns called annotator1 and annotator2 belong together whatever they hold.
        kin = {("kin", k) for k, family in enumerate(people) if name in family}
        if kin or sum(values[value] for value in shared) > values.total() / 3:
            joined = [group for group in groups if not group[0].isdisjoint(shared | kin)]
            groups = [group for group in groups if not any(group is other for other in joined)]
            keys = set().union(shared, kin, *(group[0] for group in joined))
            groups.append((keys, {name}.union(*(group[1] for group in joined))))
    for _, family in counted:
        for keys, own in groups:
            if len(own.intersection(family)) > max(len(family) / 2, 1):
                own.update(name for name in family if _mostly_among(profile, name, keys))
    found = [[name for name in given if name in own] for _, own in groups if len(own) > 1]
    return sorted(found, key=len, reverse=True)


def _mostly_among(profile: Profile, name: Any, vocabulary: set[Any]) -> bool:
    values = profile[name].values
    return sum(n for value, n in values.items() if value in vocabulary) > values.total() / 4


def _may_hold_labels(profile: Profile, name: Any, others: Sequence[Any]) -> bool:
    """Values that hardly repeat are labels only if they often equal another cell of their row."""
    column = profile[name]
    if column.is_nested or column.is_time or not column.is_diverse:
        return not (column.is_nested or column.is_time)
    if columns.only_names(columns.words(name), "annotator"):
        return not column.is_wordy
    equal = (
        (column.codes == profile[other].codes)[column.codes >= 0].sum()
        for other in others[:MANY_COLUMNS]
        if other != name
    )
    return not column.is_wordy and any(count > max(column.filled / 4, 1) for count in equal)


def never_agree(profile: Profile, names: Sequence[Any]) -> bool:
    """Whether the cells of a row differ, as the people who saw it or the options on offer do."""
    labels = profile.matrix(names)
    compared = int(((labels >= 0).sum(axis=1) > 1).sum())
    return compared >= ENOUGH and (agreement.share_equal(labels) or 0) < 0.03


def find_panels(profile: Profile, names: Sequence[Any]) -> list[Panel]:
    """A panel for each question that has a column per annotator."""
    groups = [part for group in vocabularies(profile, names) for part in _split(profile, group)]
    for plausible in (
        lambda group: not never_agree(profile, group),
        lambda group: len(set().union(*(profile[name].values for name in group))) > 1,
        lambda group: not any(columns.has_role(word, "remark") for word in shared_words(group)),
    ):
        groups = list(filter(plausible, groups)) or groups
    return [named_panel(profile, group) for group in groups]


def named_panel(profile: Profile, names: list[Any]) -> Panel:
    stem = [word for word in shared_words(names) if not columns.has_role(word, "annotator")]
    stem = [word for word in stem if len(word) > 1 or word.isdecimal() or not word.isascii()]
    if 0 < sum(map(len, stem)) < 60 and not "".join(stem).isdecimal():
        return Panel("_".join(stem), names)
    classes = sum((profile[name].values for name in names), Counter[str]())
    return Panel("/".join(sorted(value[:20] for value, _ in classes.most_common(3))), names)


def choose_panel(profile: Profile, panels: list[Panel], others: Sequence[Flags] = ()) -> Panel:
    """The one that was asked for, or the only one. `others` are further readings to offer."""
    wanted = profile.options.question
    questions = [panel.question for panel in panels]
    asked = [
        p
        for p in panels
        if columns.matching([p.question, " ".join(shared_words(p.columns))], wanted)
    ]
    if len(asked) == 1 or len(panels) == 1:
        return (asked or panels)[0]
    for role in ("annotator", "label") if wanted is None else ():
        plain = [panel for panel in panels if _only_counts(panel.columns, role)]
        if len(plain) == 1:
            return plain[0]
    ways: list[Flags] = [
        {"question": panel.question}
        if questions.count(panel.question) == 1
        else {"ignore": [c for other in panels if other is not panel for c in other.columns]}
        for panel in panels
    ]
    lacking = "" if wanted is None else f"it has no question {wanted!r}, but "
    problem = f"{lacking}its columns answer several questions: {preview(questions, 30)}."
    # Only three are offered, and another way to split the names must be among them.
    split = [way for way in others if "question" in way or len(ways) > 6][:1]
    raise AmbiguousInput(problem, [*ways[:2], *split, *ways[2:], *others])


def _only_counts(names: Sequence[Any], role: str) -> bool:
    """Whether most of these names are like `rater_1` or `ann_label`, and name no question."""
    plain = [name for name in names if columns.only_names(columns.words(name), role)]
    return len(plain) > len(names) / 2 or (role == "label" and shared_words(names) == (role,))


def _split(profile: Profile, group: list[Any]) -> list[list[Any]]:
    """Questions with one vocabulary show in the names, as in `mood_1, mood_2, spam_1, spam_2`."""
    grids = list(families.grids(group)) if len(group) <= 10 * MANY_COLUMNS else []
    if not grids:
        return [group]
    for grid in grids:
        if columns.matching(_questions(profile, grid), profile.options.question):
            return [list(family.values()) for family in grid.values()]
    # `ann_mood` could be split either way, and it is the columns of one question that agree.
    scores = [np.mean([_agreement(profile, f) for f in grid.values()]) for grid in grids]
    margin = 0.15 if profile.n_rows >= 8 * ENOUGH else 0.35
    grid = grids[next(k for k, score in enumerate(scores) if score > max(scores) - margin)]
    if _is_one_question(profile, list(grid.values())):
        return [group]
    return [list(family.values()) for family in grid.values()]


def _questions(profile: Profile, grid: dict[families.Words, Family]) -> list[str]:
    return [named_panel(profile, list(family.values())).question for family in grid.values()]


def other_splits(profile: Profile, panels: list[Panel]) -> list[Flags]:
    """The questions that these columns have if their names are split another way."""
    names = [name for panel in panels for name in panel.columns]
    own = np.mean([agreement.along_rows(profile.matrix(panel.columns)) for panel in panels])
    known = [panel.question for panel in panels]
    return [
        {"format": "wide", "question": question}
        for grid in (families.grids(names) if 1 < len(panels) < MANY_COLUMNS else ())
        if profile.n_rows < 8 * ENOUGH
        or np.mean([_agreement(profile, f) for f in grid.values()]) > own / 2
        for question in _questions(profile, grid)
        if not any(map(str.isdecimal, columns.words(question)))
        and "/" not in question
        and question not in known
    ]


def _agreement(profile: Profile, family: Family) -> float:
    return agreement.along_rows(profile.matrix(list(family.values())))


def _is_one_question(profile: Profile, grid: list[Family]) -> bool:
    """Whether families such as `expert_1..` and `crowd_1..` agree across as well as within."""
    first, *others = grid[:MANY_COLUMNS]
    for other in others:
        # One person's answers to two questions may go together, so slots are not compared alike.
        across = [
            agreement.with_others(profile[name].codes, profile.matrix(rest))
            for slot, name in list(first.items())[:10]
            if (rest := [column for key, column in other.items() if key != slot])
        ]
        own = max(_agreement(profile, first), 0) * max(_agreement(profile, other), 0)
        if own < 0.04 or np.mean(across) < 0.9 * own**0.5:
            return False
    return profile.n_rows >= 6 * ENOUGH
