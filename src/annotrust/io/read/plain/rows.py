"""The column that names the rows of a table with a row per item or per annotator."""

from collections.abc import Sequence
from typing import Any

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.io.read import columns
from annotrust.io.read.plain.keys import unlikeness_to_ids
from annotrust.io.read.plain.profile import Profile


def item_column(profile: Profile, labels: Sequence[Any]) -> list[Any]:
    """The columns that name the items. With none, the rows are numbered."""
    if chosen := profile.chosen("item", profile.options.item):
        return chosen
    others = profile.besides(*labels, *profile.texts.values())
    unique = [name for name in others if names_rows(profile, name, labels)]
    named = columns.candidates(others, "item")
    named = [name for name in named if name in unique] or named
    if len(named) > 1:
        ways = [{"item": name} for name in named]
        raise AmbiguousInput(f"any of {preview(named)} could be the item column.", ways)
    unnamed = [name for name in others if columns.is_unnamed(name)]
    unique = [name for name in unique if not profile[name].is_time and profile.n_rows > 1]
    first = [name for name in unique if name == profile.names[0]]
    # A first column of texts or measurements yields to one that is called an id.
    if not first or any(unlikeness_to_ids(profile, first[0])[1:]):
        first = [c for c in unique if columns.is_id(c) and profile.table.from_file] or first
    return (named or [name for name in unnamed if name in unique] or first)[:1]


def names_rows(profile: Profile, name: Any, labels: Sequence[Any]) -> bool:
    """Whether each row that has a label has a value of its own in this column."""
    column = profile[name]
    if column.is_nested or not column.is_unique:
        return False
    unnamed = column.ids < 0
    return not (unnamed.any() and (profile.matrix(labels)[unnamed] >= 0).any())


def annotator_column(profile: Profile, labels: Sequence[Any]) -> list[Any]:
    """The column that names the annotator of each row. With none, rows are numbered."""
    if chosen := profile.chosen("annotator", profile.options.annotators):
        return chosen
    others = [name for name in profile.besides(*labels) if not profile[name].is_time]
    if named := columns.naming(others, "annotator"):
        return named[:1]
    # Someone may have answered twice, but names are still nearly as many as rows.
    found = [
        name
        for name in others
        if (profile[name].ids >= 0).all()
        and not (profile[name].is_wordy or profile[name].is_nested)
        and profile.n_distinct(name) > 0.7 * profile.n_rows
        and (columns.is_id(name) or name == profile.names[0] or not profile[name].is_numeric)
    ]
    found.sort(key=lambda name: (not columns.is_id(name), not profile[name].is_unique))
    return found[:1]
