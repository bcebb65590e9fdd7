"""Which columns of a panel are annotators, and which only hold the same labels."""

from collections import Counter
from typing import Any

import numpy as np

from annotrust.core.arrays import Ints
from annotrust.core.errors import AmbiguousInput
from annotrust.io.read import columns
from annotrust.io.read.plain import agreement, families
from annotrust.io.read.plain.panels import MANY_COLUMNS
from annotrust.io.read.plain.profile import ENOUGH, Profile

MAJORITY = "it always equals the others' majority"
NAMED_DECISION = "by its name"
ENOUGH_ROWS = 40
"""With as many, an annotator's kappa is seldom near zero by chance."""


def annotators_in(profile: Profile, panel: list[Any]) -> tuple[list[Any], dict[Any, str]]:
    """The annotators' columns, and the final decisions with the reason for calling them so."""
    counted = [name for family in families.numbered(panel).values() for name in family.values()]
    shared = set(families.shared_words(panel))
    decisions = {
        name: NAMED_DECISION
        for name in panel
        if name not in counted and _is_named_decision(name, shared)
    }
    members = [name for name in panel if name not in decisions]
    people = {n for n in members if n in counted or columns.mentions(n, "annotator", but=shared)}
    others = [name for name in members if name not in people]
    if len(members) < 3 or len(others) > MANY_COLUMNS:
        return members, decisions
    # Beside rater1, rater2 and rater3, another name stands out, unless it has a version in it.
    is_uniform = len(families.numbered(members)) == 1 and len(people) > max(len(others) - 1, 1)
    is_uniform |= sum(columns.mentions(name, "annotator") for name in counted) > 1
    if is_uniform:  # Several other names that agree with them are a second group of annotators.
        theirs = profile.matrix([name for name in members if name in people][:MANY_COLUMNS])
        is_uniform = sum(agreement.with_others(profile[c].codes, theirs) > 0.2 for c in others) < 4
    for name in reversed(others):
        stands_out = is_uniform and not any(map(str.isdecimal, columns.words(name)))
        rest = [other for other in members if other != name and (other in people or not stands_out)]
        if len(rest) < 2:
            break
        kind = _judge(profile, name, rest[:MANY_COLUMNS], stands_out)
        if kind == "unclear":
            raise AmbiguousInput(
                f"{name!r} holds the same labels as the annotators' columns, but may be no "
                "annotator: it could be a verdict, gold or a fact about the item.",
                [{"ignore": [name]}, {"format": "wide", "annotators": tuple(members)}],
            )
        if kind != "annotator":
            members.remove(name)
        if kind == "verdict":
            decisions[name] = MAJORITY
    return members, decisions


def _is_named_decision(name: Any, shared: set[str]) -> bool:
    return columns.has_role(name, "label", "verdict", "gold") or columns.mentions(
        name, "verdict", "gold", but=shared
    )


def _judge(profile: Profile, name: Any, rest: list[Any], stands_out: bool) -> str:
    """`annotator`, `verdict`, `other` or `unclear`."""
    column, theirs = profile[name], profile.matrix(rest)
    if column.filled < ENOUGH and not stands_out:
        return "annotator"
    vocabulary = sum((profile[other].values for other in rest), Counter[str]())
    foreign = (
        sum(n for value, n in column.values.items() if value not in vocabulary) / column.filled
    )
    kappa = agreement.with_others(column.codes, theirs)
    # Digits and yes or no are what any column may hold, so to share them says little.
    commonplace = column.is_numeric or vocabulary.keys() <= {"yes", "no", "true", "false", "y", "n"}
    decided, differs = agreement.against_majority(column.codes, theirs)
    is_majority = decided.sum() > 2 and not differs.any() and len(column.values) > 1
    if stands_out:
        if is_majority and decided.sum() >= ENOUGH:
            return "verdict"
        return "other" if commonplace and (kappa < 0.1 or foreign > 0.2) else "unclear"
    is_odd = len(columns.words(name)) not in {len(columns.words(other)) for other in rest}
    if commonplace and not is_majority and _is_worked_out(column.codes, theirs):
        return "other" if is_odd else "unclear"
    if is_majority and (is_odd or _is_at_edge(profile, name, rest)):
        expected = _usual_differences(theirs) * decided.sum()
        if expected >= 10:
            return "verdict"
        if expected >= (4 if len(rest) == 2 and not is_odd else 1):
            return "unclear"
    if commonplace and kappa < 0.15 and (is_odd or foreign > 0.1 or column.filled >= ENOUGH_ROWS):
        if foreign > 0.3:
            return "other"
        if agreement.along_rows(theirs) > 0.25 and (kappa < 0.07 or column.filled < ENOUGH_ROWS):
            return "unclear"
    return "annotator"


def _is_worked_out(column: Ints, others: Ints) -> bool:
    """Whether rows with the same votes have the same value here, as with a flag for agreement."""
    votes = np.sort(others, axis=1)[column >= 0]
    n_kinds = len(np.unique(votes, axis=0))
    n_with_value = len(np.unique(np.column_stack([votes, column[column >= 0]]), axis=0))
    is_varied = np.sort(np.bincount(column[column >= 0]))[:-1].sum() > 2
    return bool(is_varied and n_with_value == n_kinds <= len(votes) - 2 * ENOUGH + 2)


def _is_at_edge(profile: Profile, name: Any, rest: list[Any]) -> bool:
    """Whether a column is the last, or is set apart from the others, as a verdict is."""
    position = profile.names.index(name)
    theirs = [profile.names.index(other) for other in rest]
    return position > max(theirs) or position < min(theirs) - 1


def _usual_differences(labels: Ints) -> float:
    """How often one more annotator like these would differ from their majority."""
    if labels.shape[1] == 2:  # With errors at a rate e, two differ on about 2e of the rows.
        return ((1 - (agreement.share_equal(labels) or 0)) / 2) ** 1.5
    found = [
        agreement.against_majority(labels[:, k], np.delete(labels, k, axis=1))
        for k in range(min(labels.shape[1], 5))
    ]
    # The best of them is the fair comparison, since a column that never differs would be best.
    return float(min(differs.sum() / max(decided.sum(), 1) for decided, differs in found))
