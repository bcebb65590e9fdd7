"""A file per person: tools number the users and the texts of each afresh, and one may be gold."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import pandas as pd
from pandas.util import hash_pandas_object

from annotrust.core.errors import plural, preview
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses
from annotrust.core.source import LAYOUTS
from annotrust.io.read.columns import has_role
from annotrust.io.read.formats.identity import digest
from annotrust.io.read.owners import Owners
from annotrust.io.read.raw import RawAnswers, differing_fields
from annotrust.io.read.tables.table import spell

RECURRING = 0.2
"""Up to this share of a file's texts may well recur in another file as items of their own."""


def with_texts_as_ids(parts: list[RawAnswers], earlier: Responses | None) -> list[RawAnswers]:
    """If the files number the same texts differently, an item is named by its text.

    One that is among the `earlier` answers gets the id that it has there.
    """
    listed = [p.items for p in parts if p.items is not None and "text" in p.items]
    before = [] if earlier is None or earlier.content.text is None else [_items_of(earlier)]
    if len(listed) < len(parts) or any("right" in part.answers for part in parts):
        return parts
    if len(listed) + len(before) < 2:
        return parts
    shown, known = ([*map(_shown, own)] for own in (listed, before))
    is_plain = all(part.source.format in LAYOUTS for part in parts)
    are_chosen = is_plain and _have_own_names([*before, *listed], [*known, *shown])
    if not (count := _n_renumbered([*known, *shown], are_chosen=are_chosen)):
        return parts
    warning = (
        f"The files give {plural(count, 'text')} different ids, so items are named by "
        f"{'their ids in the project, or else ' * len(known)}a hash of their text. To keep the "
        "ids, name their column (--item-column)."
    )
    ids = {text: item for own in known for item, text in own[::-1].items()}

    def renamed(frame: pd.DataFrame, own: pd.Series) -> pd.DataFrame:
        item, names = frame["item"].astype(object), own.map(lambda t: ids.get(t) or digest(t))
        return frame.assign(item=item.map(names).fillna(item))

    return [
        replace(
            part,
            answers=renamed(part.answers, own),
            items=renamed(items, own),
            warnings=[*part.warnings, warning],
            source=replace(
                part.source, has_task_ids=None if part.source.format in LAYOUTS else False
            ),
        )
        for part, items, own in zip(parts, listed, shown, strict=True)
    ]


def _items_of(data: Responses) -> pd.DataFrame:
    texts = {"text": data.content.text, "text_pair": data.content.text_pair}
    fields = data.item_fields.reindex(data.items).reset_index(drop=True)
    return fields.assign(item=as_text(data.items), **texts).query("text != ''")


def _shown(items: pd.DataFrame) -> pd.Series:
    """Each item's texts as one."""
    own = items.dropna(subset="text").drop_duplicates("item").set_index("item")
    second = own.get("text_pair", pd.Series("", own.index))
    return own["text"].astype(str) + second.fillna("").astype(str)


def _have_own_names(listed: list[pd.DataFrame], shown: list[pd.Series]) -> bool:
    """Whether the last table's ids are no mere numbers, or other columns tell equal texts apart."""
    fields = [
        own.set_index(own["item"].map(texts)).drop(columns="item").dropna(subset="text")
        for own, texts in zip(listed, shown, strict=True)
    ]
    return not all(spell(item).isdecimal() for item in shown[-1].index) or bool(
        differing_fields(fields)
    )


def _n_renumbered(shown: list[pd.Series], *, are_chosen: bool) -> int:
    """How many texts have other ids in other files, if that is their way and no chance."""
    found = pd.concat([own.drop_duplicates().rename("text").reset_index() for own in shown])
    found["item"] = found["item"].map(spell)
    ids = found[found["text"].duplicated(keep=False)].groupby("text")["item"].nunique()
    is_prose = sum(own.nunique() for own in shown) > sum(map(len, shown)) / 2
    count = int((ids > 1).sum())
    reuses_ids = found.drop_duplicates()["item"].duplicated().sum() >= count
    is_common = reuses_ids or (not are_chosen and count > RECURRING * min(map(len, shown)))
    return count if is_prose and is_common and count > len(ids) / 2 else 0


def of_their_owners(
    parts: list[RawAnswers], owners: Owners, *, may_rename: bool = False
) -> list[RawAnswers]:
    """Check the parts whose annotator is their owner, and leave out those that are nobody's vote.

    With `may_rename`, files that all have one account go by their owners too.
    """
    is_owned = list(map(_is_named_by_path, parts, owners.names))
    if may_rename and _share_an_account(parts, owners.names):
        warning = (
            "Several files have one and the same user, so each is taken for another person's work."
        )
        is_owned, parts = (
            [True] * len(parts),
            [
                replace(
                    part,
                    answers=part.answers.assign(annotator=who),
                    warnings=[*part.warnings, warning],
                )
                for part, who in zip(parts, owners.names, strict=True)
            ],
        )
    if any(is_owned) and (owners.rivals or owners.unlikely):
        owned = compress(enumerate(parts), is_owned)
        owners.confirm(pd.concat(_units(part).assign(route=k) for k, part in owned))
    is_vote = [
        not (is_verdict(who) and part.answers["annotator"].eq(who).all())
        for part, who in zip(parts, owners.names, strict=True)
    ]
    if all(is_vote) or not any(is_vote):
        return parts
    left = verdicts_left_out(
        [own.name for own, is_kept in zip(parts, is_vote, strict=True) if not is_kept]
    )
    return [replace(part, warnings=[*part.warnings, *left]) for part in compress(parts, is_vote)]


def is_verdict(name: str) -> bool:
    """Among a file, sheet or folder per annotator, one called `gold` or `final` is nobody's."""
    return has_role(name, "gold", "verdict")


def verdicts_left_out(names: Sequence[str]) -> list[str]:
    warning = f"Left out {preview(names)}, which is no annotator's. Pass it as --gold or --rulings."
    return [warning] if names else []


def _share_an_account(parts: list[RawAnswers], owners: Sequence[str]) -> bool:
    """Files in which one account answers the same items anew are different people's work."""
    if len({*owners}) < 2:
        return False
    users = [part.answers["annotator"].dropna().unique() for part in parts]
    names = {str(user) for own in users for user in own}
    is_export = all(part.source.format not in LAYOUTS for part in parts)
    is_account = names <= {"1", "admin"} or (is_export and all(map(str.isdecimal, names)))
    if not is_account or max(map(len, users)) > 1:
        return False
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
    return not part.source.has_annotator_column and bool(names.eq(owner).all())


def _units(part: RawAnswers) -> pd.DataFrame:
    """A hash of each `unit` that was answered. Each class of marks is a unit of its own."""
    rows = part.answers.dropna(subset="label")
    if part.source.format == "conll" and part.items is not None:  # Its ids follow from the path.
        rows = rows.assign(item=rows["item"].map(part.items.groupby("item")["text"].first()))
    unit = rows.filter(["item", "right", "prompt", *["label"] * ("turn" in rows)]).astype(str)
    return hash_pandas_object(unit, index=False).drop_duplicates().to_frame("unit")
