"""Tables with a row per item and a column per annotator."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.io.read import columns
from annotrust.io.read.plain import agreement, families
from annotrust.io.read.plain.counts import check_counts, trade_off
from annotrust.io.read.plain.keys import guesses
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
from annotrust.io.read.plain.reading import Reading
from annotrust.io.read.plain.rows import item_column
from annotrust.io.read.plain.slots import label_slots, paired_reading, people_columns


def label_columns(profile: Profile) -> list[Any]:
    """The columns that are not known to be something other than labels."""
    item = profile.likely("item")
    return [
        name
        for name in profile.besides(*item, *profile.texts.values())
        if not (
            columns.is_unnamed(name) or columns.has_role(name, "item", "text", "remark", "fact")
        )
    ]


def wide_reading(profile: Profile) -> Reading:
    options = profile.options
    if chosen := profile.chosen("annotator", options.annotators or options.label):
        reading = Reading("wide", chosen)
    elif profile.reader.is_set and (boxes := _boxes(profile)):
        reading = Reading("wide", list(boxes), boxes=boxes)
    elif options.format == "wide" or _is_too_small(profile):
        reading = _every_column(profile)
    else:
        reading = _panel(profile)
    item = item_column(profile, [*reading.label, *reading.annotator])
    reading = replace(reading, item=item, named=options.named)
    return reading if chosen or options.format or reading.boxes else _checked(profile, reading)


def _boxes(profile: Profile) -> dict[Any, tuple[str, str]]:
    """Columns such as `ana_cost` and `bo_cost`. Those of one class agree with each other."""
    names = [name for name in label_columns(profile) if profile[name].is_box]
    if not names or len(names) < len(label_columns(profile)) / 2:
        return {}
    if not (grids := [g for g in families.grids(names) if sum(map(len, g.values())) == len(names)]):
        raise AmbiguousInput("found no annotator column beside its columns of ticks.")
    grid = max(grids, key=lambda g: np.mean([_kappa(profile, [*f.values()]) for f in g.values()]))
    return {c: (who, " ".join(stem)) for stem, family in grid.items() for who, c in family.items()}


def _is_too_small(profile: Profile) -> bool:
    """In a few rows, columns may share no label by chance, and then the names have to do."""
    names = label_columns(profile)
    has_item = bool(profile.parts or columns.candidates(profile.names, "item"))
    shared = sum(map(len, vocabularies(profile, names))) if profile.n_rows < ENOUGH else len(names)
    return has_item and shared < 2 <= len(names)


def _every_column(profile: Profile) -> Reading:
    """All but the item, its texts and gold; beside a panel, not ids or prose either."""
    names = profile.besides(*profile.chosen("item", profile.options.item), *profile.texts.values())
    shared = [name for group in vocabularies(profile, label_columns(profile)) for name in group]
    item = item_column(profile, shared)
    names = [
        name
        for name in names
        if name not in item
        and not (
            columns.is_unnamed(name) or columns.has_role(name, "item", "gold", "text", "prompt")
        )
        and columns.simplify(name) != "label"
        and (name in shared or not (shared and _is_no_label(profile, name)))
    ]
    question, is_grid = None, len(names) < 10 * MANY_COLUMNS and any(families.grids(shared))
    if is_grid and len(panels := find_panels(profile, names)) > 1:
        question, names = choose_panel(profile, panels, [{"annotators": tuple(names)}])
    return Reading("wide", names, question=question)


def _is_no_label(profile: Profile, name: Any) -> bool:
    column = profile[name]
    is_plain = column.is_wordy or column.is_time or column.is_address or column.filled > 4 * ENOUGH
    is_text = column.is_wordy and len(column.values) > 2 * ENOUGH
    return column.is_nested or is_text or (is_plain and column.is_diverse)


def _panel(profile: Profile) -> Reading:
    names = label_columns(profile)
    if all(any(end in columns.words(name) for name in names) for end in ("best", "worst")):
        raise AmbiguousInput(
            "this is best-worst scaling, which annotrust does not read.",
            advice="Write the pairs that each row implies as winner and loser, for --answer pair.",
        )
    has_votes = any(columns.only_names(stem, "label") for stem in families.numbered(names))
    if "counts" in profile.reader.layouts and not has_votes:
        check_counts(profile, names)
    people = people_columns(profile, names)
    names = [name for name in names if name not in people.values()]
    if not (panels := find_panels(profile, names)):
        scores = [tuple(family.values()) for family in families.numbered(names).values()]
        scores = scores or [
            tuple(c for c in names if profile[c].is_numeric and not columns.is_id(c))
        ]
        rating = {} if profile.options.answer else {"answer": "rating"}
        ways = [
            {**rating, "annotators": own}
            for own in scores
            if len(own) > 1 and all(profile[c].is_numeric for c in own)
        ]
        raise AmbiguousInput("found no annotator column, and no columns that share labels.", ways)
    pooled = [name for panel in panels for name in panel.columns]
    others = other_splits(profile, panels)
    if len(vocabularies(profile, pooled)) == 1 and _kappa(profile, pooled) > 0.3:
        others.append({"format": "wide", "annotators": tuple(pooled)})
    panel = choose_panel(profile, panels, others)
    asked = len(panels) > 1 or columns.matching([panel.question], profile.options.question)
    question = panel.question if asked else None
    if people and (slots := label_slots(names, panel.columns, people)):
        return replace(paired_reading(profile, slots, people), question=question)
    members, decisions = annotators_in(profile, panel.columns)
    if len(members) < 2:
        ways = [{"annotators": tuple(panel.columns)}]
        raise AmbiguousInput(
            f"{preview(decisions)} is named like a verdict, which leaves one annotator.", ways
        )
    idle = _idle(profile, names, members) if len(panels) == 1 else []
    decisions |= {
        name: NAMED_DECISION for name in idle if columns.mentions(name, "verdict", "gold")
    }
    members = [name for name in names if name in (*members, *idle) and name not in decisions]
    if profile.reader.is_numeric and len(panels) == 1:
        _check_other_scales(profile, members, [c for c in names if c not in panel.columns])
    return Reading("wide", members, question=question, decisions=decisions)


def _check_other_scales(profile: Profile, members: list[Any], others: list[Any]) -> None:
    """A judge who answers from 0 to 100 shares no label with those who answer from 1 to 5."""
    if not (others := [name for name in others if profile[name].is_numeric]):
        return
    numbers = profile.table.frame[[*members, *others]][:2000].apply(pd.to_numeric, errors="coerce")
    usual = numbers[members].mean(axis=1)
    with np.errstate(all="ignore"):
        found = [c for c in others if numbers[c].corr(usual, min_periods=4 * ENOUGH) > 0.5]
    if found := [name for name in found if name not in members]:
        raise AmbiguousInput(
            f"{preview(found)} rises and falls with the ratings, as if on another scale.",
            [{"annotators": (*members, *found)}, {"ignore": found}],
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


def _checked(profile: Profile, reading: Reading) -> Reading:
    """The reading, unless it seems to be another kind of table whose columns share values."""
    labels = list(reading.label)
    if sum(columns.mentions(name, "annotator") for name in labels) > len(labels) / 2:
        return reading
    itself = {part: value for part, value in reading.flags.items() if part != "item"}
    if never_agree(profile, labels):
        raise AmbiguousInput(f"found no annotator column, and {preview(labels)} never agree.")
    is_counted = sum(map(len, families.numbered(labels).values())) == len(labels)
    compared, kappa = ((profile.matrix(labels) >= 0).sum(axis=1) > 1).sum(), _kappa(profile, labels)
    if not reading.item and not profile.parts and kappa < 0.2 and guesses(profile):
        raise AmbiguousInput("found no annotator column by name.", [itself])
    is_called_label = columns.has_role("".join(families.shared_words(labels)), "label")
    is_commonplace = all(profile[c].is_numeric or len(profile[c].values) < 3 for c in labels)
    varies = len(set().union(*(profile[name].values for name in labels))) > 1
    if is_counted or is_called_label or compared < 2 * ENOUGH or not (is_commonplace and varies):
        return reading
    if kappa >= (0.05 if compared >= ENOUGH_ROWS else 0.15):
        return reading
    counts = [{"format": "counts", "label": tuple(labels)}] * trade_off(profile, labels)
    problem = (
        f"{preview(labels)} agree no more than chance, so they may be counts of votes, different "
        "questions or facts about the items, and not annotators."
    )
    # Real teams do disagree so, but use the same labels. It takes another sign to stop the run.
    used = [set(profile[name].values) for name in labels if profile[name].values]
    is_alike = min(map(len, used)) >= 0.7 * len(set().union(*used))
    has_label = columns.candidates(profile.besides(*reading.decisions), "label")
    if counts or has_label or families.shared_words(labels) or not is_alike:
        raise AmbiguousInput(problem, [*counts, itself])
    return replace(reading, warnings=[f"In {profile.table.name}, {problem}"])
