"""Files that number the same texts each in their own way."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from annotrust.core.errors import plural
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses
from annotrust.core.source import LAYOUTS
from annotrust.io.read.formats.identity import digest
from annotrust.io.read.raw import RawAnswers, differing_fields
from annotrust.io.read.tables.table import spell

RECURRING, FEW = 0.2, 3
"""Up to this share of a file's texts, or fewer than so many, may well recur as other items."""


def with_texts_as_ids(parts: list[RawAnswers], earlier: Responses | None) -> list[RawAnswers]:
    """If the files, or they and the `earlier` answers, number texts differently, go by the texts.

    An item is then named by a hash of its text. Where there are earlier answers, or CoNLL's places
    are the only ids, it keeps the first id that it had and no other text has.
    """
    listed = [p.items for p in parts if p.items is not None and "text" in p.items]
    if len(listed) < len(parts) or any("right" in part.answers for part in parts):
        return parts
    before = [] if earlier is None or earlier.content.text is None else [_items_of(earlier)]
    if len(listed) + len(before) < 2:
        return parts
    shown, known = ([*map(_shown, own)] for own in (listed, before))
    are_places = parts[0].source.format == "conll"
    if are_places and _n_reused(shown):  # The files should have been of one text, and are not.
        return parts
    is_plain = all(part.source.format in LAYOUTS for part in parts)
    are_chosen = is_plain and _have_own_names([*before, *listed], [*known, *shown])
    count = _n_renumbered([*known, *shown], are_chosen=are_chosen, are_places=are_places)
    if not count and not (are_places and _n_reused([*known, *shown])):
        return parts
    naming = _first_ids(known) if known or are_places else lambda own: own.map(digest)
    how = "its first id, if no other has that" if known or are_places else "a hash of it"
    warning = f"The files give {plural(count, 'text')} different ids, so each is named by {how}."
    warning += " To keep the ids, name their column (--item-column)." * (not are_places)

    def renamed(part: RawAnswers, items: pd.DataFrame, names: pd.Series) -> RawAnswers:
        answers, items = (
            own.assign(item=own["item"].astype(object).map(names).fillna(own["item"]))
            for own in (part.answers, items)
        )
        source = replace(part.source, has_task_ids=None if is_plain or are_places else False)
        warnings = [*part.warnings, *[warning] * bool(count)]
        return replace(part, answers=answers, items=items, warnings=warnings, source=source)

    return list(map(renamed, parts, listed, map(naming, shown)))


def _first_ids(known: list[pd.Series]) -> Callable[[pd.Series], pd.Series]:
    """A function that names each file's texts in turn. A file may have a text several times."""
    ids: dict[tuple[str, int], str] = {}

    def names(shown: pd.Series) -> pd.Series:
        keys, taken = [*zip(shown, shown.groupby(shown).cumcount(), strict=True)], {*ids.values()}
        for key, item in zip(keys, map(spell, shown.index), strict=True):
            if key not in ids:
                ids[key] = digest(key) if item in taken else item
        return pd.Series([ids[key] for key in keys], shown.index, object)

    for own in known:
        names(own)
    return names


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
    if not all(spell(item).isdecimal() for item in shown[-1].index):
        return True
    pairs = zip(listed, shown, strict=True)
    fields = [own.set_index(own["item"].map(texts)).drop(columns="item") for own, texts in pairs]
    return bool(differing_fields([own[own.index.notna()] for own in fields]))


def _rows(shown: list[pd.Series]) -> pd.DataFrame:
    rows = [own.rename("text").reset_index().assign(file=k) for k, own in enumerate(shown)]
    return pd.concat(rows, ignore_index=True).assign(item=lambda own: own["item"].map(spell))


def _n_reused(shown: list[pd.Series]) -> int:
    """How often an id has yet another text."""
    return int(_rows(shown).drop_duplicates(["item", "text"])["item"].duplicated().sum())


def _n_renumbered(shown: list[pd.Series], *, are_chosen: bool, are_places: bool) -> int:
    """How many texts have other ids in other files, if that is their way and no chance."""
    rows = _rows(shown).drop_duplicates(["file", "text"])
    ids = rows[rows["text"].duplicated(keep=False)].groupby("text")["item"].nunique()
    count, is_prose = int((ids > 1).sum()), len(rows) > sum(map(len, shown)) / 2
    if not is_prose or (count <= len(ids) / 2 and not are_places):
        return 0
    share = rows["text"].isin(ids.index[ids > 1]).groupby(rows["file"]).mean().max()
    is_common = (
        not are_chosen and (count >= FEW or (are_places and share == 1)) and share > RECURRING
    )
    return count if is_common or _n_reused(shown) >= count else 0
