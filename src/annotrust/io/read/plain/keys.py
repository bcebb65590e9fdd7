"""Columns that could be the item and the annotator of a long table, whatever they are called.

Both repeat, and together they tell the rows apart.
"""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

from annotrust.io.read import columns
from annotrust.io.read.plain import agreement, families
from annotrust.io.read.plain.layout import Flags
from annotrust.io.read.plain.profile import Profile

MOST_COLUMNS = 20
MOST_GUESSES = 3


def item_candidates(profile: Profile, annotator: Sequence[Any], among: Sequence[Any]) -> list[Any]:
    """The columns that could name the item, the likeliest first."""
    if annotator:
        found = _repeating(profile, among)
        keys = [name for name in found if _is_key(profile, name, *annotator)]
        # Where the rows are items times questions, the items are the more numerous.
        crossed = (
            [] if keys else [c for c in found if _is_key(profile, c, *annotator, beside=among)]
        )
        most = max(map(profile.n_distinct, crossed), default=0)
        found = keys or [name for name in crossed if profile.n_distinct(name) == most]
    else:
        found = [c for c in _filled(profile, among) if profile.n_distinct(c) > profile.n_rows / 10]
        found = found if profile.options.named else _repeating(profile, found)
    return _finest(profile, found)


def _finest(profile: Profile, names: list[Any]) -> list[Any]:
    """These columns without those that follow from another, as an item's text does from its id."""
    names = sorted(names, key=lambda c: (-profile.n_distinct(c), unlikeness_to_ids(profile, c)))
    own = [c for k, c in enumerate(names) if not any(profile.follows(c, by) for by in names[:k])]
    return sorted(own, key=lambda name: unlikeness_to_ids(profile, name))


def unlikeness_to_ids(profile: Profile, name: Any) -> tuple[bool, ...]:
    """An id is called one, or else is short and no measurement."""
    column = profile[name]
    is_ragged = column.is_numeric and len(set(map(len, column.values))) > 1
    is_long = column.is_wordy or column.is_address
    return not columns.is_id(name), is_long, column.is_numeric, is_ragged


def guesses(profile: Profile, besides: Sequence[Any] = ()) -> list[Flags]:
    """Ways to read the table as a long one, those with the best agreement first."""
    options = profile.options
    counted = families.numbered(profile.names).values() if options.header else ()
    besides = [*besides, *(name for family in counted for name in family.values())]
    names = _repeating(profile, profile.besides(*besides)[:MOST_COLUMNS])
    named = [c for c in columns.naming(names, "item") if not columns.has_role(c, "question")]
    items = profile.chosen("item", options.item) or named or names
    people = profile.chosen("annotator", options.annotators) or columns.naming(names, "annotator")
    pairs = [
        (item, person)
        for item, person in permutations(names, 2)
        if item in items and person in (people or names) and not profile[person].is_wordy
    ]
    found = [pair for pair in pairs if _is_key(profile, *pair)]
    found = found or [pair for pair in pairs[:40] if _is_key(profile, *pair, beside=names)]
    found = [
        (item, person)
        for item, person in found
        if item in _finest(profile, [other for other, who in found if who == person])
    ]
    scores = {pair: score for pair in found if (score := _best_agreement(profile, *pair)) > -1}
    ranked = sorted(scores, key=lambda pair: -round(scores[pair], 6))
    return [
        {"format": "long", "item": item, "annotators": (person,)}
        for item, person in ranked[:MOST_GUESSES]
        if scores[item, person] > scores[ranked[0]] - 0.2
    ]


def _filled(profile: Profile, names: Sequence[Any]) -> list[Any]:
    return [
        name
        for name in names
        if not (profile[name].is_nested or profile[name].is_time or columns.is_unnamed(name))
        and (profile[name].ids >= 0).mean() > 0.9
    ]


def _repeating(profile: Profile, names: Sequence[Any]) -> list[Any]:
    return [
        c for c in _filled(profile, names) if 1 < profile.n_distinct(c) <= 0.75 * profile.n_rows
    ]


def _is_key(profile: Profile, *names: Any, beside: Sequence[Any] = ()) -> bool:
    """Whether few rows are alike in these columns, or none is with one of those `beside` them."""
    if not beside:
        return profile.n_distinct(*names) >= 0.9 * profile.n_rows
    return any(is_question(profile, names, name) for name in beside[:MOST_COLUMNS])


def is_question(profile: Profile, key: Sequence[Any], name: Any) -> bool:
    """Whether the rows that are alike in `key` are one for nearly each value of this column."""
    grid = profile.n_distinct(*key) * profile.n_distinct(name)
    is_full = profile.n_distinct(name) > 1 and profile.n_rows >= 0.8 * grid
    return is_full and profile.n_distinct(*key, name) >= 0.99 * profile.n_rows


def _best_agreement(profile: Profile, item: Any, annotator: Any) -> float:
    """The highest kappa of any other column as the label, or -1 if none could be one."""
    labels = [
        name
        for name in profile.besides(item, annotator)[:MOST_COLUMNS]
        if not (profile[name].is_prose or profile[name].is_diverse or profile[name].is_time)
        and not profile.follows(name, annotator)
    ]
    kappas = (agreement.within(profile.key([item]), profile[name].codes) for name in labels)
    # A column that never differs within an item is more likely a fact about it.
    return max((0 if kappa > 0.9999 else kappa for kappa in kappas), default=-1)
