"""A file per person, whom a tool may call user 1 in each, and of whom one may be the gold."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import compress

import pandas as pd
from pandas.util import hash_pandas_object

from annotrust.core.errors import preview
from annotrust.core.source import LAYOUTS
from annotrust.io.read.columns import has_role
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.owners import Owners
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.rounds import names_nobody

ONE_USER = "Each file has just one numbered user, and is taken for the work of whom its path names."


def of_their_owners(
    parts: list[RawAnswers], owners: Owners, options: ReadOptions
) -> list[RawAnswers]:
    """Check the parts whose annotator is their owner, and leave out those that are nobody's vote.

    Files that all have one account go by their owners too.
    """
    is_owned = list(map(_is_named_by_path, parts, owners.names))
    others = [k for k, own in enumerate(is_owned) if not own and not options.annotators]
    if _share_an_account([parts[k] for k in others], [owners.names[k] for k in others], options):
        parts = list(parts)
        for k in others:
            answers = parts[k].answers.assign(annotator=owners.names[k])
            parts[k] = replace(parts[k], answers=answers, warnings=[*parts[k].warnings, ONE_USER])
            is_owned[k] = True
    owned = [k for k, own in enumerate(is_owned) if own]
    if owners.others and not all(has_role(owners.names[k], "gold", "verdict") for k in owned):
        owners.confirm(pd.concat(_units(parts[k]).assign(route=k) for k in owned))
    parts = _with_paths(parts, owners)
    verdicts = owners.verdicts(options) if any(is_owned) or not options.known_annotators else set()
    is_vote = [
        not (who in verdicts and part.answers["annotator"].eq(who).all())
        for part, who in zip(parts, owners.names, strict=True)
    ]
    if all(is_vote):
        return parts
    left = verdicts_left_out(
        [own.name for own, is_kept in zip(parts, is_vote, strict=True) if not is_kept]
    )
    return [replace(part, warnings=[*part.warnings, *left]) for part in compress(parts, is_vote)]


def verdicts_left_out(names: Sequence[str]) -> list[str]:
    warning = f"Left out {preview(names)}, which is no annotator's. Pass it as --gold or --rulings."
    return [warning] if names else []


def _with_paths(parts: list[RawAnswers], owners: Owners) -> list[RawAnswers]:
    """Give each its `batch`. One person's two files are never of the same."""
    people = [tuple(part.answers["annotator"].dropna().unique()) for part in parts]
    is_ones = [
        len(own) == 1 and (own[0] == name or not names_nobody(name))
        for own, name in zip(people, owners.names, strict=True)
    ]
    work = list(zip(people, owners.batches(is_ones), strict=True))
    counts = Counter(work)
    is_ones = [is_one and counts[own] == 1 for own, is_one in zip(work, is_ones, strict=True)]
    placed = []
    for part, route, batch in zip(parts, owners.routes, owners.batches(is_ones), strict=True):
        answers = part.answers
        if "turn" in answers:  # Marks correct one another, so it matters where each was found.
            answers = answers.assign(route=[route] * len(answers))
        placed.append(replace(part, answers=answers, batch=batch))
    return placed


def are_accounts(names: Collection[str], formats: Iterable[str | None]) -> bool:
    """Whether these are names that a tool gives the user of every installation."""
    is_export = all(format not in LAYOUTS for format in formats)
    return {*names} <= {"1", "admin"} or (is_export and all(map(str.isdecimal, names)))


def _share_an_account(parts: list[RawAnswers], owners: Sequence[str], options: ReadOptions) -> bool:
    """Files in which one account answers the same items anew are different people's work.

    So are the later files of a project that began so, and therefore has no such account.
    """
    users = [part.answers["annotator"].dropna().unique() for part in parts]
    if max(map(len, users), default=0) != 1:
        return False
    names = {str(user) for own in users for user in own}
    if not are_accounts(names, [part.source.format for part in parts]):
        return False
    known = options.known_annotators
    if options.annotator_like or (known and not any(x.isdecimal() or x in names for x in known)):
        return True
    marks = ["item", "annotator", "label", "time", "duration"]
    own = [
        part.answers.reindex(columns=marks).astype(str).assign(owner=owner)
        for part, owner in zip(parts, owners, strict=True)
    ]
    rows = pd.concat(own).drop_duplicates([*marks[:2], "owner"])
    again = rows.duplicated(marks[:2]).sum()
    # A later export of one project has the very same answers again.
    return bool(rows.duplicated(marks).sum() < 0.95 * again)


def _is_named_by_path(part: RawAnswers, owner: str) -> bool:
    names = part.answers["annotator"].dropna()
    return not part.source.columns_for("annotator") and bool(names.eq(owner).all())


def _units(part: RawAnswers) -> pd.DataFrame:
    """A hash of each `unit` that was answered. Each class of marks is a unit of its own."""
    rows = part.answers.dropna(subset="label")
    if part.source.format == "conll" and part.items is not None:  # Its ids follow from the path.
        rows = rows.assign(item=rows["item"].map(part.items.groupby("item")["text"].first()))
    unit = rows.filter(["item", "right", "prompt", *["label"] * ("turn" in rows)]).astype(str)
    return hash_pandas_object(unit, index=False).drop_duplicates().to_frame("unit")
