"""The key of a long table: an item, an annotator and a question together tell its rows apart."""

from collections.abc import Sequence
from itertools import combinations
from math import prod
from typing import Any

from annotrust.io.read import columns
from annotrust.io.read.options import Flags
from annotrust.io.read.plain import agreement, families
from annotrust.io.read.plain.profile import Profile

MOST_COLUMNS = 12
EXACT, NEARLY = 0.99, 0.9
"""The share of the rows that a key tells apart. Some answers are given twice."""


def item_keys(
    profile: Profile, who: Sequence[Any], among: Sequence[Any], most: int = 4 * MOST_COLUMNS
) -> list[tuple[Any, ...]]:
    """The smallest sets of columns that make a key together with `who`, the likeliest first."""
    names = _key_parts(profile, among, repeating=bool(who) or not profile.options.named)
    if not who:
        found = [c for c in names if profile.n_distinct(c) > profile.n_rows / 10]
        return [(name,) for name in _finest(profile, found)]
    n_rows, n_people = profile.n_distinct(*profile.names[:50]), profile.n_distinct(*who)

    def keys(size: int, share: float) -> list[tuple[Any, ...]]:
        return [
            parts
            for parts in combinations(names[: most // size], size)
            if n_people * prod(map(profile.n_distinct, parts)) >= share * n_rows
            and profile.n_distinct(*parts, *who) >= share * n_rows
            and profile.n_distinct(*parts) <= 0.75 * profile.n_rows
        ]

    for size, share in ((1, EXACT), (2, EXACT), (1, NEARLY), (3, EXACT), (2, NEARLY)):
        if found := keys(size, share):
            kept = _finest(profile, [parts[0] for parts in found]) if size == 1 else None
            return found if kept is None else [(name,) for name in kept]
    # An answer that is a set may take a row for each of its parts.
    parts = [*columns.naming(profile.names, "label"), *profile.parts.values()]
    is_in_parts = profile.reader.is_set and not {*parts} <= {*who}
    return item_keys(profile, [*who, *parts], among, most) if is_in_parts else []


def guesses(profile: Profile, besides: Sequence[Any] = ()) -> list[Flags]:
    """Ways to read the table as a long one, those with the best agreement first."""
    options = profile.options
    counted = families.numbered(profile.names).values() if options.header else ()
    besides = [*besides, *(name for family in counted for name in family.values())]
    chosen = profile.chosen("item", options.item)
    names = profile.besides(*besides, *profile.chosen("label", options.label))
    named = chosen or [c for c in columns.naming(names, "item") if not is_question_name(c)]
    scores = {}
    for person in _key_parts(profile, names, repeating=True)[:MOST_COLUMNS]:
        if person in named or not may_be_annotator(profile, person):
            continue
        others = [name for name in names if name != person]
        for item in item_keys(profile, [person], others, MOST_COLUMNS + 4)[:2]:
            if (set(item) >= set(chosen)) and (
                score := _best_agreement(profile, item, person)
            ) > -1:
                is_named = columns.mentions(person, "annotator") + bool({*item} & {*named})
                score += 0.1 * (profile.n_distinct(*item) > profile.n_distinct(person))
                scores[(*chosen, *(c for c in item if c not in chosen)), person] = score + is_named
    ranked = sorted(scores, key=lambda key: (-round(scores[key], 6), len(key[0])))
    return [
        {"item": without_questions(item), "annotators": (person,)}
        for item, person in ranked
        if scores[item, person] > scores[ranked[0]] - 0.2
    ]


def is_question_name(name: Any) -> bool:
    return (columns.mentions(name, "question") and not columns.is_id(name)) or columns.has_role(
        name, "question"
    )


def without_questions(parts: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(name for name in parts if not is_question_name(name)) or tuple(parts)


def is_crossed(profile: Profile, key: Sequence[Any], name: Any) -> bool:
    """Whether the rows that are alike in `key` have nearly every value of this column."""
    grid = profile.n_distinct(*key) * profile.n_distinct(name)
    return profile.n_distinct(name) > 1 and profile.n_distinct(*key, name) >= NEARLY * grid


def may_be_key(profile: Profile, name: Any) -> bool:
    """Measurements and dates tell rows apart by accident."""
    column = profile[name]
    is_other = column.is_nested or column.is_time or column.is_measurement
    return not (is_other or columns.is_unnamed(name)) and bool((column.ids >= 0).mean() > 0.9)


def may_be_annotator(profile: Profile, name: Any) -> bool:
    column = profile[name]
    is_other = is_question_name(name) or columns.mentions(name, "item", "prompt", "remark")
    return may_be_key(profile, name) and not (is_other or column.is_wordy or column.is_address)


def unlikeness_to_ids(profile: Profile, name: Any) -> tuple[bool, ...]:
    """An id is called one, or else is short and no number."""
    column = profile[name]
    is_ragged = column.is_numeric and len(set(map(len, column.values))) > 1
    is_long = column.is_wordy or column.is_address
    return not columns.is_id(name), is_long, column.is_numeric, is_ragged


def _key_parts(profile: Profile, names: Sequence[Any], *, repeating: bool) -> list[Any]:
    most = 0.75 * profile.n_rows if repeating else profile.n_rows
    found = [c for c in names[:60] if may_be_key(profile, c) and 1 < profile.n_distinct(c) <= most]
    found = [name for name in found if not columns.has_role(name, "label", "gold", "verdict")]
    return sorted(found, key=lambda c: (not columns.is_id(c), -profile.n_distinct(c)))


def _finest(profile: Profile, names: list[Any]) -> list[Any]:
    """These columns without those that follow from another, as an item's text does from its id."""
    names = sorted(names, key=lambda c: (-profile.n_distinct(c), unlikeness_to_ids(profile, c)))
    own = [c for k, c in enumerate(names) if not any(profile.follows(c, by) for by in names[:k])]
    return sorted(own, key=lambda name: unlikeness_to_ids(profile, name))


def _best_agreement(profile: Profile, item: Sequence[Any], annotator: Any) -> float:
    """The highest kappa of any other column as the label, or -1 if none could be one."""
    labels = [
        name
        for name in profile.besides(*item, annotator)[: 2 * MOST_COLUMNS]
        if not (profile[name].is_prose or profile[name].is_diverse or profile[name].is_time)
        and not profile.follows(name, annotator)
    ]
    kappas = (agreement.within(profile.key(item), profile[name].codes) for name in labels)
    # A column that never differs within an item is more likely a fact about it.
    return max((0 if kappa > 0.9999 else kappa for kappa in kappas), default=-1)
