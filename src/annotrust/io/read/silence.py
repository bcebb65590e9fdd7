"""Who has seen an item without marking anything, where the input does not say."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import pandas as pd

from annotrust.core.errors import plural
from annotrust.core.responses import Responses
from annotrust.core.turns import READING, rows_among

DEALT = 0.8
"""If this share of the items has one number of annotators, they were dealt out to so many. If those
who marked most items did less of the work than this, they are part of a crowd."""
FEW_MARKS = 3
"""Where the others each marked more, nobody who saw the item would have found nothing."""
UNLIKELY = 1e-4
"""A run of empty items that has a smaller chance than this was not read."""


def doubts_about(listed: Iterable[tuple[Hashable, Hashable]]) -> bool:
    """Whether all the files list the same items, read or not. `listed` has each file and item."""
    by_file = defaultdict(set)
    for file, item in listed:
        by_file[file].add(item)
    return len({frozenset(items) for items in by_file.values()}) < 2


def with_presumed_readings(
    rows: pd.DataFrame, name: str, earlier: Responses | None
) -> tuple[pd.DataFrame, list[str]]:
    """Whoever marked most of the items that anyone did is taken to have read those `in_doubt` too.

    Where no table `lists_blanks`, every item that an annotator did not mark is in doubt. One
    that they marked in another file, or `earlier`, they have seen.
    """
    rows = rows.reset_index(drop=True)
    marks = rows.loc[rows["label"].notna(), READING].drop_duplicates()
    n_items, per_item = marks["item"].nunique(), marks["item"].value_counts()
    readers = marks["annotator"].value_counts().loc[lambda n: 2 * n >= n_items].index
    if "in_doubt" in rows:
        in_doubt = rows["in_doubt"].eq(True)
        rows, doubted = rows[~in_doubt], rows[in_doubt].assign(blanks="listed")
        why = "An empty file or example does not show whether anyone read it."
    elif "lists_blanks" in rows and rows["lists_blanks"].eq(False).all():
        sizes = per_item.value_counts(normalize=True)
        is_team = len(readers) > 1 and marks["annotator"].isin(readers).mean() >= DEALT
        if not is_team or (sizes.iloc[0] >= DEALT and sizes.index[0] < len(readers)):
            readers = readers[:0]
        everything = pd.MultiIndex.from_product([per_item.index, readers], names=READING)
        absent = everything.difference(pd.MultiIndex.from_frame(marks), sort=False)
        doubted = absent.to_frame(index=False).assign(place=name, turn=name, blanks="presumed")
        doubted.index += len(rows)
        why = "No row has an empty place and label, to say that someone found nothing."
        if doubted.empty and per_item.nunique() > 1:
            return rows, [
                f"{why} So an item counts as read only by those who marked something in it."
            ]
    else:
        return rows, []
    n_marks = rows.loc[rows["label"].notna(), "item"].value_counts() / per_item
    is_plain = ~doubted["item"].isin(n_marks.index[n_marks > FEW_MARKS])
    is_read = doubted["annotator"].isin(readers) & is_plain
    if "in_doubt" in rows:
        is_read &= ~_is_beyond_work(rows, doubted)
        seen = pd.concat([marks, *([] if earlier is None else [earlier.to_frame()[READING]])])
        is_read |= rows_among(doubted[READING].astype(str), seen.astype(str))
    read = doubted[is_read]
    warning = (
        f"{why} Counted {plural(len(read), 'item')} as read, by those who marked most of the "
        f"others, and {len(doubted) - len(read):,} as not seen."
    )
    rows = pd.concat([rows, read]).sort_index() if len(read) else rows
    return rows, [warning] * bool(len(doubted))


def _is_beyond_work(rows: pd.DataFrame, doubted: pd.DataFrame) -> pd.Series:
    """The empty items at either end of someone's files, if they are too many to be chance."""
    listed = pd.concat([rows.assign(is_done=True), doubted.assign(is_done=False)]).sort_index()
    listed = listed.drop_duplicates(READING)
    who, is_done = listed["annotator"], listed["is_done"]
    n_done = is_done.groupby(who).cumsum()
    is_start, is_end = n_done == 0, n_done == n_done.groupby(who).transform("max")

    def total(counted: pd.Series) -> pd.Series:
        return counted.groupby(who).transform("sum")

    n_within = total(~is_done & ~is_start & ~is_end)
    rate = (n_within + 1) / (n_within + total(is_done) + 2)
    first, last = (own & (rate ** total(~is_done & own) < UNLIKELY) for own in (is_start, is_end))
    return (first | last).reindex(doubted.index, fill_value=False)
