"""Rows with the same item and annotator: repeated answers, or answers to something else."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from annotrust.core.errors import preview
from annotrust.io.read import columns
from annotrust.io.read.labels import class_key
from annotrust.io.read.plain import agreement
from annotrust.io.read.plain.layout import NAMED, AmbiguousLayout, Flags, Layout
from annotrust.io.read.plain.profile import Profile

SHOWN_QUESTIONS = 8


def with_one_question(profile: Profile, layout: Layout) -> Layout:
    """The layout, with the column that holds the question if there is one. None are pooled."""
    others = [name for name in profile.besides(*layout.used) if not profile[name].is_nested]
    wanted = profile.options.question
    if layout.question_column is not None or columns.matching([layout.question or ""], wanted):
        wanted = None
    named = columns.candidates(others, "question")
    for name in dict.fromkeys([*named, *others]) if wanted is not None else ():
        if name in named or class_key(wanted) in profile[name].values:
            asked = sorted(profile.table.trimmed(name).dropna().unique(), key=str)
            if not (found := columns.matching(asked, wanted)):
                raise _several_questions(profile, layout, [name])
            chosen = replace(layout, question=str(found[0]), question_column=name)
            return with_one_question(profile, chosen.because({name: NAMED}))
    if not layout.item or not others:
        return layout
    if named and not profile.follows(named[0], *layout.item):
        raise _several_questions(profile, layout, named)
    if (splitters := _splitters(profile, layout, others)) and not _is_round(
        profile, layout, splitters
    ):
        raise _several_questions(profile, layout, splitters)
    return layout


def _splitters(profile: Profile, layout: Layout, others: list[Any]) -> list[Any]:
    """The columns, if any, that tell apart nearly all the rows that otherwise repeat."""
    key = [name for name in layout.used if name not in layout.label]
    if not layout.named:
        return []
    repeats = profile.n_rows - profile.n_distinct(*key)
    # An exact copy of a row is a repeat whatever it holds.
    whole = profile.n_distinct(*key, *others) if repeats else profile.n_rows
    repeats -= profile.n_rows - whole
    if repeats < max(0.15 * profile.n_rows, 2):
        return []
    # What is asked or shown is the same for several annotators, unlike a time or a remark.
    limit = 0.75 * profile.n_rows if layout.annotator else profile.n_rows
    others = [
        name
        for name in others
        if not profile[name].is_time
        and (profile[name].ids >= 0).mean() > 0.9
        and profile.n_distinct(*layout.item, name) <= limit
        and not (profile[name].is_diverse and profile[name].is_numeric)
    ]
    found: list[Any] = []
    while others and len(found) < 3:
        found.append(
            max(
                others, key=lambda c: (profile.n_distinct(*key, *found, c), -len(profile[c].values))
            )
        )
        others.remove(found[-1])
        if whole - profile.n_distinct(*key, *found) <= 0.05 * repeats:
            return found
    return []


def _is_round(profile: Profile, layout: Layout, splitters: list[Any]) -> bool:
    """Whether answers agree as well across the column's values as within one, as in a retest."""
    labels = profile.matrix(layout.label)
    asked = [name for name in layout.used if name not in (*layout.label, *layout.annotator)]
    item, part = (np.repeat(profile.key(k), labels.shape[1]) for k in (asked, asked + splitters))
    same = agreement.within(part, labels.ravel())
    across = agreement.within(item, labels.ravel(), apart=part)
    counts = all(profile[c].is_numeric or columns.has_role(c, "remark") for c in splitters)
    return across > max(0.15, (0.7 if counts else 0.95) * same)


def _several_questions(
    profile: Profile, layout: Layout, splitters: Sequence[Any]
) -> AmbiguousLayout:
    asked = sorted(profile.table.trimmed(splitters[0]).dropna().unique(), key=str)
    ways: list[Flags] = []
    if len(splitters) == 1 and layout.question_column is None:
        # `--question` may have chosen the labels' columns, which then need flags of their own.
        own = {} if profile.options.question is None or not layout.question else layout.flags
        ways = [{**own, "question": str(question)} for question in asked]
    # Only the first few ways are shown, and these two must be among them.
    ways[SHOWN_QUESTIONS:SHOWN_QUESTIONS] = (
        {"item": (*layout.item, *splitters)},
        {"ignore": splitters},
    )
    if len(splitters) > 1:
        problem = f"the rows of one item differ in {preview(splitters)}, so they may be several."
    else:
        problem = f"{splitters[0]!r} seems to hold several questions: {preview(asked, 30)}."
    return AmbiguousLayout(problem, ways)
