"""Rows with the same item and annotator: repeated answers, or answers to something else."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.io.read import columns
from annotrust.io.read.labels import class_key
from annotrust.io.read.options import Flags
from annotrust.io.read.plain import agreement, families
from annotrust.io.read.plain.keys import MOST_COLUMNS, is_crossed, is_question_name, may_be_key
from annotrust.io.read.plain.panels import never_agree
from annotrust.io.read.plain.profile import ENOUGH, Profile
from annotrust.io.read.plain.reading import Reading

MOST_QUESTIONS = 12
"""Where a kind's own columns name the items, a column with more values holds their prompts."""


def with_one_question(profile: Profile, reading: Reading) -> Reading:
    """The reading, with the column that holds the question if there is one. None are pooled."""
    others = [name for name in profile.besides(*reading.used) if not profile[name].is_nested]
    wanted = profile.options.question
    if reading.question_column is not None or columns.matching([reading.question or ""], wanted):
        wanted = None
    if any(len(profile[name].values) == 1 for name in others):  # The rows may be sorted by it.
        profile = profile.whole
    named = columns.candidates(others, "question")
    for name in dict.fromkeys([*named, *others]) if wanted is not None else ():
        if name in named or class_key(wanted) in profile[name].values:
            if not (found := columns.matching(_values(profile, name), wanted)):
                raise _several_questions(profile, reading, [name])
            chosen = replace(reading, question=str(found[0]), question_column=name)
            return with_one_question(profile, chosen)
    unit = [*reading.item, *(reading.parts.values() if profile.reader.names_items else ())]
    if not unit or not others:
        return reading
    _check_slot(profile, reading, others)
    if profile.reader.names_items:
        others = [
            c
            for c in others
            if profile.n_distinct(c) <= MOST_QUESTIONS and not _is_prompt(profile, c)
        ]
    if found := [c for c in named if c in others and not profile.follows(c, *unit)]:
        raise _several_questions(profile, reading, found[:1])
    splitters = _splitters(profile, reading, unit, others)
    if splitters and not _is_round(profile, reading, unit, splitters):
        raise _several_questions(profile, reading, splitters)
    if reading.format == "long" and not (splitters or profile.parts) and len(reading.label) == 1:
        for name in filter(lambda c: _is_part_of_item(profile, reading, c), others[:MOST_COLUMNS]):
            raise _several_questions(profile, reading, [name])
    return reading


def _is_part_of_item(profile: Profile, reading: Reading, name: Any) -> bool:
    """In a crowd nobody may see two parts of one item, which then show only in the answers.

    Answers to another question go with these too, but are not dealt out in groups of one size.
    """
    unit = [*reading.item, *columns.listed(reading.question_column)]
    if not may_be_key(profile, name) or profile.follows(name, *unit):
        return False
    sizes = np.bincount(np.bincount(profile.key([*unit, name])))
    is_dealt = sizes[2:].max(initial=0) > 0.8 * sizes.sum() or columns.is_id(name)
    if not is_dealt or sizes[2:].sum() < 2 * ENOUGH or profile.follows(name, *reading.annotator):
        return False
    same, across = _agreements(profile, reading, unit, [name])
    return same > max(2 * across, across + 0.2)


def _is_prompt(profile: Profile, name: Any) -> bool:
    is_id = columns.is_id(name) and not columns.has_role(name, "question")
    return is_id or profile[name].is_wordy or columns.mentions(name, "prompt")


def _splitters(profile: Profile, reading: Reading, unit: list[Any], others: list[Any]) -> list[Any]:
    """The columns, if any, that tell apart nearly all the rows that otherwise repeat."""
    if not reading.named:
        return []
    asked = columns.listed(reading.question_column)
    who = reading.annotator if reading.format == "long" else []
    key, reader = [*unit, *who, *asked], profile.reader
    # What is asked or shown is the same for several annotators, unlike a time or a remark.
    limit = 0.75 * profile.n_rows if who else profile.n_rows
    parts = [c for c in others if may_be_key(profile, c) and profile.n_distinct(*unit, c) <= limit]
    if (
        reader.is_set and len(reading.label) == 1
    ) or reader.names_items:  # Their rows repeat anyway.
        if crossed := [name for name in parts if is_crossed(profile, key, name)]:
            return [
                c for c in crossed if not (reader.is_set and profile.follows(c, *reading.label))
            ][:1]
        if reader.names_items:
            return []
        key += [*reading.label, *reading.parts.values()]
    # An exact copy of a row is a repeat whatever it holds.
    n_apart = profile.n_distinct(*key)
    whole = profile.n_distinct(*key, *others) if n_apart < profile.n_rows else n_apart
    if (repeats := whole - n_apart) < max(0.05 * profile.n_rows, 2):
        return []
    found: list[Any] = []
    while parts and len(found) < 3:
        apart = {c: (profile.n_distinct(*key, *found, c), -profile.n_distinct(c)) for c in parts}
        found.append(max(parts, key=apart.__getitem__))
        parts.remove(found[-1])
        if whole - profile.n_distinct(*key, *found) <= 0.05 * repeats:
            return found
    return []


def _agreements(
    profile: Profile, reading: Reading, unit: list[Any], splitters: list[Any]
) -> tuple[float, float]:
    """Kappa among an item's answers that are alike in these columns, and among the others."""
    labels, asked = profile.matrix(reading.label), [*unit, *columns.listed(reading.question_column)]
    item, part = (np.repeat(profile.key(k), labels.shape[1]) for k in (asked, asked + splitters))
    return agreement.within(part, labels.ravel()), agreement.within(
        item, labels.ravel(), apart=part
    )


def _is_round(profile: Profile, reading: Reading, unit: list[Any], splitters: list[Any]) -> bool:
    """Whether answers agree as well across the column's values as within one, as in a retest."""
    same, across = _agreements(profile, reading, unit, splitters)
    counts = all(
        (profile[c].is_numeric and not columns.is_id(c)) or columns.has_role(c, "remark")
        for c in splitters
    )
    return across > max(0.15, (0.7 if counts else 0.95) * same)


def _check_slot(profile: Profile, reading: Reading, others: list[Any]) -> None:
    """`quality1` may rate what `system1` names, which then takes turns with `system2`."""
    counted = (
        families.numbered([*reading.label, *others]).values() if len(reading.label) == 1 else ()
    )
    slots = [slot for family in counted for slot, c in family.items() if c in reading.label]
    for family in counted if slots else ():
        shown = family.get(slots[0])
        is_key = shown in others and may_be_key(profile, shown)
        if (
            is_key
            and not profile.follows(shown, *reading.item)
            and never_agree(profile, [*family.values()])
        ):
            raise AmbiguousInput(
                f"{shown!r} seems to say what {reading.label[0]!r} is about, and it differs within "
                "an item.",
                [{"item": (*reading.item, shown)}, {"ignore": [shown]}],
            )


def _values(profile: Profile, name: Any) -> list[Any]:
    return sorted(profile.table.trimmed(name).dropna().unique(), key=str)


def _several_questions(
    profile: Profile, reading: Reading, splitters: Sequence[Any]
) -> AmbiguousInput:
    """Each is a question, or a part of the item's name, or of no account."""
    first = next(filter(is_question_name, splitters), min(splitters, key=profile.n_distinct))
    asked, ways = _values(profile, first), list[Flags]()
    if (reading.question_column is None and not columns.is_id(first)) or is_question_name(first):
        # `--question` may have chosen the labels' columns, which then need flags of their own.
        own = {} if profile.options.question is None or not reading.question else reading.flags
        ways = [{**own, "question": str(question)} for question in asked]
    # Two questions come before the longer id where the column is called a question.
    if not (profile.reader.names_items and profile.parts):
        ways.insert(2 if is_question_name(first) else 0, {"item": (*reading.item, *splitters)})
    problem = f"{first!r} seems to hold several questions, or a part of the item's name"
    if len(splitters) > 1:
        problem = (
            f"the rows of one item and annotator differ in {preview(splitters)}; {first!r} has"
        )
    ways += [] if columns.has_role(first, "question") else [{"ignore": splitters}]
    return AmbiguousInput(f"{problem}: {preview(asked, 30)}.", ways)
