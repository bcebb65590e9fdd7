"""Tables with a row per item and a column per annotator."""

from dataclasses import replace
from typing import Any

import numpy as np

from annotrust.core.errors import preview
from annotrust.io.read import columns
from annotrust.io.read.plain import agreement, families
from annotrust.io.read.plain.counts import check_counts, trade_off
from annotrust.io.read.plain.keys import guesses
from annotrust.io.read.plain.layout import NAMED, AmbiguousLayout, Layout
from annotrust.io.read.plain.members import ENOUGH_ROWS, NAMED_DECISION, annotators_in
from annotrust.io.read.plain.panels import (
    MANY_COLUMNS,
    choose_panel,
    find_panels,
    never_agree,
    other_splits,
    vocabularies,
)
from annotrust.io.read.plain.profile import ENOUGH, Profile
from annotrust.io.read.plain.rows import item_column
from annotrust.io.read.plain.slots import label_slots, paired_layout, people_columns


def label_columns(profile: Profile, texts: dict[str, Any]) -> list[Any]:
    """The columns that are not known to be something other than labels."""
    item = profile.chosen("item", profile.options.item) or columns.candidates(profile.names, "item")
    return [
        name
        for name in profile.besides(*item, *texts.values())
        if not (columns.is_unnamed(name) or columns.has_role(name, "item", "text", "remark"))
    ]


def wide_layout(profile: Profile, texts: dict[str, Any]) -> Layout:
    options = profile.options
    if chosen := profile.chosen("annotator", options.annotators or options.label):
        layout = Layout(format="wide", label=chosen, why=dict.fromkeys(chosen, NAMED))
    elif options.format == "wide" or _is_too_small(profile, texts):
        layout = _every_column(profile, texts)
    else:
        layout = _panel(profile, texts)
    item, why = item_column(profile, [*layout.label, *layout.annotator], texts)
    layout = replace(layout.because(why), item=item, named=options.named)
    return layout if chosen or options.format else _checked(profile, layout)


def _is_too_small(profile: Profile, texts: dict[str, Any]) -> bool:
    """In a few rows, columns may share no label by chance, and then the names have to do."""
    names = label_columns(profile, texts)
    has_item = bool(columns.candidates(profile.names, "item"))
    shared = sum(map(len, vocabularies(profile, names))) if profile.n_rows < ENOUGH else len(names)
    return has_item and shared < 2 <= len(names)


def _every_column(profile: Profile, texts: dict[str, Any]) -> Layout:
    """All but the item, its texts and gold; and but ids and prose beside a panel."""
    names = profile.besides(*profile.chosen("item", profile.options.item), *texts.values())
    shared = [
        name for group in vocabularies(profile, label_columns(profile, texts)) for name in group
    ]
    item, _ = item_column(profile, shared, texts)
    names = [
        name
        for name in names
        if name not in item
        and not (columns.is_unnamed(name) or columns.has_role(name, "item", "gold", "text"))
        and columns.simplify(name) != "label"
        and (name in shared or not (shared and _is_no_label(profile, name)))
    ]
    question, is_grid = None, len(names) < 10 * MANY_COLUMNS and any(families.grids(shared))
    if is_grid and len(panels := find_panels(profile, names)) > 1:
        question, names = choose_panel(profile, panels, [{"annotators": tuple(names)}])
    why = dict.fromkeys(names, "the format is wide, and they are nothing else")
    return Layout(format="wide", label=names, question=question, why=why)


def _is_no_label(profile: Profile, name: Any) -> bool:
    column = profile[name]
    is_plain = column.is_wordy or column.is_time or column.is_address or column.filled > 4 * ENOUGH
    is_text = column.is_wordy and len(column.values) > 2 * ENOUGH
    return column.is_nested or is_text or (is_plain and column.is_diverse)


def _panel(profile: Profile, texts: dict[str, Any]) -> Layout:
    names = label_columns(profile, texts)
    check_counts(profile, names)
    people = people_columns(profile, names)
    names = [name for name in names if name not in people.values()]
    if not (panels := find_panels(profile, names)):
        scores = [tuple(family.values()) for family in families.numbered(names).values()]
        ways = [{"annotators": own} for own in scores if all(profile[c].is_numeric for c in own)]
        raise AmbiguousLayout("found no annotator column, and no columns that share labels.", ways)
    pooled = [name for panel in panels for name in panel.columns]
    others = other_splits(profile, panels)
    if len(vocabularies(profile, pooled)) == 1 and _kappa(profile, pooled) > 0.3:
        others.append({"format": "wide", "annotators": tuple(pooled)})
    panel = choose_panel(profile, panels, others)
    asked = len(panels) > 1 or columns.matching([panel.question], profile.options.question)
    question = panel.question if asked else None
    if people and (slots := label_slots(names, panel.columns, people)):
        return replace(paired_layout(profile, slots, people), question=question)
    members, decisions = annotators_in(profile, panel.columns)
    if len(members) < 2:
        ways = [{"annotators": tuple(panel.columns)}]
        raise AmbiguousLayout(
            f"{preview(decisions)} is named like a verdict, which leaves one annotator.", ways
        )
    idle = _idle(profile, names, members) if len(panels) == 1 else []
    decisions |= {
        name: NAMED_DECISION for name in idle if columns.mentions(name, "verdict", "gold")
    }
    members = [name for name in names if name in (*members, *idle) and name not in decisions]
    why = dict.fromkeys(members, "they share their labels") | decisions
    return Layout(
        format="wide", label=members, question=question, decisions=list(decisions), why=why
    )


def _idle(profile: Profile, names: list[Any], members: list[Any]) -> list[Any]:
    """The columns of those who have not started, or whose few labels are like nobody else's."""
    counted = families.numbered(names).values()
    kin = {c for family in counted if set(family.values()) & set(members) for c in family.values()}
    marks_gaps = any(profile[name].has_markers for name in members)
    return [
        name
        for name in names
        if name in kin or not columns.mentions(name, "remark")
        if (name in kin and profile[name].filled < ENOUGH and not profile[name].is_wordy)
        or (not profile[name].values and (marks_gaps or not profile[name].has_markers))
    ]


def _kappa(profile: Profile, names: list[Any]) -> float:
    return agreement.along_rows(profile.matrix(names))


def _checked(profile: Profile, layout: Layout) -> Layout:
    """The layout, unless it seems to be another kind of table whose columns share values."""
    labels = list(layout.label)
    stem = families.shared_words(labels)
    if sum(columns.mentions(name, "annotator") for name in labels) > len(labels) / 2:
        return layout
    itself = {part: value for part, value in layout.flags.items() if part != "item"}
    if not layout.item and guesses(profile) and _kappa(profile, labels) < 0.2:
        raise AmbiguousLayout("found no annotator column by name.", [itself])
    if never_agree(profile, labels):
        raise AmbiguousLayout(f"found no annotator column, and {preview(labels)} never agree.")
    is_counted = sum(map(len, families.numbered(labels).values())) == len(labels)
    compared = int(((profile.matrix(labels) >= 0).sum(axis=1) > 1).sum())
    if is_counted or columns.has_role("".join(stem), "label") or compared < 2 * ENOUGH:
        return layout
    kappa = _kappa(profile, labels)
    if kappa < 0.15 and trade_off(profile, labels):
        problem = f"{preview(labels)} may be counts of votes for each class, and not annotators."
        raise AmbiguousLayout(problem, [{"format": "counts", "label": tuple(labels)}, itself])
    is_commonplace = all(profile[c].is_numeric or len(profile[c].values) < 3 for c in labels)
    varies = len(set().union(*(profile[name].values for name in labels))) > 1
    if not (is_commonplace and varies and kappa < (0.05 if compared >= ENOUGH_ROWS else 0.15)):
        return layout
    problem = (
        f"{preview(labels)} agree no more than chance, so they may be different questions or "
        "facts about the items, and not annotators."
    )
    # Real teams do disagree so, and it takes another sign to stop the run.
    has_label = columns.candidates(profile.besides(*layout.decisions), "label")
    sizes = [len(profile[name].values) for name in labels]
    if stem or has_label or max(sizes) > 2 * np.median(sizes) + 1:
        raise AmbiguousLayout(problem, [itself])
    return replace(layout, warnings=[f"In {profile.table.name}, {problem}"])
