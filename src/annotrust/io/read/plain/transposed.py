"""Tables with a row per annotator and a column per item, as survey tools write them."""

from typing import Any

import pandas as pd

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.io.read import columns
from annotrust.io.read.options import Flags
from annotrust.io.read.plain import agreement, families
from annotrust.io.read.plain.panels import choose_panel, named_panel, vocabularies
from annotrust.io.read.plain.profile import ENOUGH, Profile
from annotrust.io.read.plain.reading import Reading
from annotrust.io.read.plain.rows import annotator_column


def is_transposed(profile: Profile, names: list[Any]) -> bool:
    """Whether the answers that agree stand in one column, and not in one row."""
    groups = vocabularies(profile, names)
    if not groups or profile.n_rows < 2 or profile.options.item is not None:
        return False
    panel = groups[0]
    if isinstance(profile.table.frame.columns, pd.RangeIndex):  # A matrix lies as in cleanlab.
        return False
    if _most(panel, lambda name: columns.mentions(name, "annotator") and not _is_sentence(name)):
        return False
    labels = profile.matrix(panel)
    by_row, by_column = agreement.along_rows(labels), agreement.along_rows(labels.T)
    lean = by_column - by_row if (labels >= 0).sum() >= 4 * ENOUGH else 0
    hint = _hint(profile, panel)
    # Surveys have more items than respondents, and teams more items than annotators.
    is_broad = len(panel) > profile.n_rows and lean != 0
    if hint < 0 or not (
        hint
        or (is_broad and lean > (-0.1 if profile.table.from_file else 0.1))
        or (lean > 0.2 and by_row < 0.1)
    ):
        return False
    if (hint and lean > -0.1) or (is_broad and lean > 0.2):
        return True
    ways: list[Flags] = [{"format": "transposed"}, {"format": "wide"}]
    if len(names) > len(panel) + 1 and not any(families.grids(panel)):
        ways[1] = {"format": "wide", "annotators": tuple(panel)}
    raise AmbiguousInput(
        "its rows could be the items or the annotators.", ways if lean > 0 else ways[::-1]
    )


def _hint(profile: Profile, panel: list[Any]) -> int:
    """1 if the names say that the rows are annotators, -1 if items, and 0 if they do not tell."""
    others = profile.besides(*panel)
    item = [] if profile.table.keyed else columns.candidates(others, "item")
    if profile.texts or any(columns.simplify(name) != "id" for name in item):
        return -1
    if columns.naming(others, "annotator") or _most(panel, _is_sentence):
        return 1
    rows = list(profile[others[0]].values) if others else list(profile.table.frame.index[:100])
    if _most(rows, lambda name: columns.mentions(name, "annotator")):
        return 1
    if any(profile[name].is_prose or profile[name].is_address for name in others[:2]):
        return -1
    is_dated = any(profile[name].is_time for name in others[:3])
    asks = _most(panel, lambda name: "q" in columns.words(name) or columns.mentions(name, "item"))
    is_broad = len(panel) > profile.n_rows
    return int((asks and (is_dated or is_broad)) or (is_dated and is_broad))


def _most(names: list[Any], holds: Any) -> bool:
    return sum(bool(holds(name)) for name in names) > len(names) / 2


def _is_sentence(name: Any) -> bool:
    return len(str(name).split()) > 3


def transposed_reading(profile: Profile) -> Reading:
    chosen = profile.chosen("item", profile.options.item)
    question, label, warnings = (None, chosen, []) if chosen else _items(profile)
    annotator = annotator_column(profile, label)
    return Reading("transposed", label, (), annotator, question=question, warnings=warnings)


def _items(profile: Profile) -> tuple[str | None, list[Any], list[str]]:
    names = profile.besides(*profile.likely("annotator"))
    groups = [_without_bookkeeping(profile, group) for group in vocabularies(profile, names)]
    varied = [g for g in groups if len(set().union(*(profile[name].values for name in g))) > 1]
    groups = [group for group in varied or groups if len(group) > 1]
    if not groups:
        raise AmbiguousInput("found no columns that share labels, to take as the items.")
    # A few questions about the respondent may share answers too.
    groups = [group for group in groups if len(group) > len(groups[0]) / 4]
    strays = _strays(profile, names, [name for group in groups for name in group])
    pooled = [name for name in names if name in strays or any(name in group for group in groups)]
    if profile.options.question is not None:
        asked = columns.words(profile.options.question)
        ends = {
            c: (columns.words(c)[: len(asked)], columns.words(c)[-len(asked) :]) for c in pooled
        }
        if 1 < len(own := [name for name in pooled if asked in ends[name]]) < len(pooled):
            return profile.options.question, own, []
    parts = [named_panel(profile, part) for group in groups for part in _by_question(group)]
    if profile.options.format and profile.options.question is None:
        warning = (
            f"Took every column of {profile.table.name} for an item. If their names hold "
            f"questions, such as {parts[0].question!r}, choose one with --question."
        )
        return None, pooled, [warning] * (len(parts) > 1)
    if strays and len(parts) == 1:
        problem = f"{preview(strays)} may be among the items, though no other has the same labels."
        raise AmbiguousInput(problem, [{"ignore": strays}, {"format": "transposed"}])
    panel = choose_panel(profile, parts, [{"format": "transposed"}])
    return panel.question if len(parts) > 1 else None, panel.columns, []


def _strays(profile: Profile, names: list[Any], items: list[Any]) -> list[Any]:
    """Columns that are named as the items are and could hold labels, but share none with them."""
    counted = [set(family.values()) for family in families.numbered(names).values()]
    kin = set().union(*(family for family in counted if family.intersection(items)))
    kin.update(filter(_is_sentence, names if _most(items, _is_sentence) else ()))
    return [
        name
        for name in names
        if name in kin - set(items)
        and profile[name].values
        and not (profile[name].is_unique and profile[name].filled > 1)
        and profile[name].is_numeric == profile[items[0]].is_numeric
    ]


def _by_question(group: list[Any]) -> list[list[Any]]:
    """Names divide by question if they form a full grid, with fewer questions than items."""
    full = [
        [list(family.values()) for family in grid.values()]
        for grid in families.grids(group)
        if len(grid) * max(map(len, grid.values()))
        == sum(map(len, grid.values()))
        > 0.9 * len(group)
        and not all(word.isdecimal() for word in set.symmetric_difference(*map(set, [*grid][:2])))
    ]
    return min(full, key=len, default=[group])


def _without_bookkeeping(profile: Profile, group: list[Any]) -> list[Any]:
    """Numbers such as a respondent's progress or age may pass for ratings."""
    if not all(profile[name].is_numeric for name in group):
        return group
    person = annotator_column(profile, group)
    later = profile.names[profile.names.index(person[0]) :] if person else group
    counted = {name for family in families.numbered(group).values() for name in family.values()}
    for is_item in (later.__contains__, counted.__contains__, _is_sentence):
        if _most(group, is_item):
            group = list(filter(is_item, group))
    return group
