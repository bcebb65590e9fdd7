"""Tables with a row per item, whose labels stand in a list, perhaps beside a list of annotators."""

from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.io.read import columns
from annotrust.io.read.labels import class_key, is_number
from annotrust.io.read.options import Flags
from annotrust.io.read.plain import agreement
from annotrust.io.read.plain.profile import ENOUGH, Profile, is_list
from annotrust.io.read.plain.reading import Reading
from annotrust.io.read.plain.rows import item_column

SAMPLE_ROWS = 500
SEPARATORS = "|;,"

Lists = list[list[Any]]


def as_lists(cells: pd.Series) -> Lists:
    """Each cell as a list. Text is split at the separator that most of its cells have."""
    values = cells.tolist()
    texts = [cell for cell in values[:SAMPLE_ROWS] if isinstance(cell, str)]
    separator = max(SEPARATORS, key=lambda mark: sum(mark in text for text in texts))
    return [
        list(cell)
        if is_list(cell)
        else [part.strip() for part in cell.split(separator)] * bool(cell.strip())
        if isinstance(cell, str)
        else [cell] * bool(isinstance(cell, dict) or pd.notna(cell))
        for cell in values
    ]


def list_columns(profile: Profile, names: list[Any]) -> dict[Any, Lists]:
    """The columns in which a good part of the cells list several plain values, as those lists."""
    found = {}
    for name in names:
        column = profile[name]
        if column.head.dtype.kind != "O" or column.is_time or column.is_numeric:
            continue
        cells = as_lists(profile[name].head[:SAMPLE_ROWS])
        entries = [entry for cell in cells for entry in cell]
        if sum(len(cell) > 1 for cell in cells) > len(cells) / 3 and not any(
            isinstance(entry, dict) or is_list(entry) for entry in entries
        ):
            keys = [[class_key(entry) for entry in cell] for cell in cells]
            distinct = {key for cell in keys for key in cell}
            if profile[name].is_nested or len(distinct) <= max(len(entries) / 2, 2):
                found[name] = keys
    return found


def answer_lists(profile: Profile, lists: dict[Any, Lists]) -> list[Any]:
    """Text with commas may be one name or class, unless its parts repeat as votes do."""
    return [name for name in lists if profile[name].is_nested or vote_lists({name: lists[name]})]


def vote_lists(lists: dict[Any, Lists]) -> list[Any]:
    """Votes repeat within a list, unlike people, ticked options and the words of a text."""
    return [
        name
        for name, cells in lists.items()
        if sum(len(cell) - len(set(cell)) for cell in cells) > 0.1 * sum(map(len, cells))
        and len({key for cell in cells for key in cell}) <= max(sum(map(len, cells)) / 4, 10)
    ]


def lists_reading(profile: Profile) -> Reading:
    options = profile.options
    lists = list_columns(profile, profile.besides(*profile.texts.values()))
    label = profile.chosen("label", options.label) or columns.matching(lists, options.question)
    label = label or [_labels(lists)]
    annotator = profile.chosen("annotator", options.annotators)
    if not annotator and options.named and label[0] in lists:
        annotator = _annotators(lists, label[0])
    item = item_column(profile, [*label, *annotator])
    question = str(label[0]) if options.label is None and options.question else None
    return Reading("lists", label[:1], item, annotator, named=bool(annotator), question=question)


def _labels(lists: dict[Any, Lists]) -> Any:
    found = vote_lists(lists) or [name for name in lists if columns.mentions(name, "label")]
    counted = [name for name in found if _are_counts(lists[name])]
    found = [name for name in found if name not in counted]
    if counted and not found:
        raise AmbiguousInput(
            f"the lists in {preview(counted)} look like counts of votes for each class.",
            advice="Export the annotations themselves, or give each class's count a column.",
        )
    found = [name for name in found if columns.mentions(name, "label")] or found
    if len(found) > 1:
        ways = [{"question": str(name)} for name in found]
        raise AmbiguousInput(f"it has lists for several questions: {preview(found, 30)}.", ways)
    if not found:
        raise AmbiguousInput("found no list of labels.", advice="Name it with --label-column.")
    cells = lists[found[0]]
    rows = np.repeat(np.arange(len(cells)), [len(cell) for cell in cells])
    codes = pd.factorize(np.array([key for cell in cells for key in cell], dtype=object))[0]
    is_vouched = columns.mentions(found[0], "annotator") or _people(lists, found[0])
    if len(cells) >= ENOUGH and not is_vouched and agreement.within(rows, codes) < 0.1:
        raise AmbiguousInput(
            f"the labels in each list of {found[0]!r} agree no more than chance, so they may be "
            "one multi-select answer or a label per word, and not several people's votes.",
            [{"format": "lists", "label": found[0]}] if vote_lists(lists) else [],
        )
    return found[0]


def _are_counts(cells: Lists) -> bool:
    """Whether the lists are of one length and nearly always add up to one total."""
    if len(set(map(len, cells))) > 1 or not all(is_number(key) for cell in cells for key in cell):
        return False
    numbers = np.array([[float(key.replace(",", ".")) for key in cell] for cell in cells])
    return len(cells) >= ENOUGH and numbers.sum(axis=1).var() < 0.1 * numbers.var(axis=0).sum()


def _people(lists: dict[Any, Lists], label: Any) -> list[Any]:
    """The lists that are nearly always as long as the labels', and have no entry twice."""
    return [
        name
        for name, cells in lists.items()
        if name != label
        and np.mean(
            [
                len(own) == len(set(own)) == len(theirs)
                for own, theirs in zip(cells, lists[label], strict=True)
            ]
        )
        > 0.8
    ]


def _annotators(lists: dict[Any, Lists], label: Any) -> list[Any]:
    found = _people(lists, label)
    named = [c for c in lists if c != label and columns.only_names(columns.words(c), "annotator")]
    named = named or [name for name in found if columns.mentions(name, "annotator")]
    if len(named) == 1 or not found:
        return named[:1]
    ways: list[Flags] = [{"annotators": (name,)} for name in found]
    raise AmbiguousInput(
        f"{preview(found)} may or may not say who gave the labels in {label!r}.",
        [{"format": "lists", **way} for way in (*ways, {"named": False})],
    )
