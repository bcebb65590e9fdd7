"""What counts where an annotator hands in their marks for an item a second time."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from annotrust.core.arrays import Bools
from annotrust.core.errors import InputError, plural

Blanks = Literal["given", "listed", "presumed"]
"""Where the rows for no mark are from: answers, a file's list of all items, or the lack of rows."""

READING = ["item", "annotator"]
TWO_TURNS = ["annotator", "turn_own", "turn"]
FEW_ITEMS, FEW_KEPT = 3, 0.25
"""A class that is gone from nearly all of so many items may just have been left out of a file."""


def turns_in(answers: pd.DataFrame, name: str) -> pd.Series:
    """A file is one turn, and a further one for each time that it has an answer again."""
    return answers.groupby(READING, sort=False, dropna=False).cumcount().astype(str) + name


def rows_among(rows: pd.DataFrame, others: pd.DataFrame) -> Bools:
    """Which rows `others` has too, in these columns."""
    own, known = (pd.MultiIndex.from_frame(x[rows.columns]) for x in (rows, others))
    return np.asarray(own.isin(known))


def corrected(rows: pd.DataFrame, form: Any, blanks: Blanks, is_layered: bool) -> Bools:
    """Which rows a later `turn` replaces. A row without a `label` marks nothing.

    Marks are a whole answer, so the last turn stands. But some work goes by layers, as with a file
    for each class, and a turn leaves alone the classes that it is plainly not about. Where a turn
    could be either, this raises `InputError`. `form` is the `Regions.MARKS` of the rows.
    """
    marks, turns = rows[rows["label"].notna()], rows[[*READING, "turn"]].drop_duplicates()
    pairs = rows.assign(row=np.arange(len(rows))).merge(turns, on=READING, suffixes=("_own", ""))
    pairs = pairs[pairs["turn"] > pairs["turn_own"]]

    def later_has(*columns: str) -> pd.Series:
        return pd.Series(rows_among(pairs[["turn", *columns]], marks), pairs.index)

    def within(values: pd.Series, column: str, how: str) -> pd.Series:
        return values.groupby([pairs[k] for k in ("annotator", "turn", column)]).transform(how)

    is_redone = later_has(*READING, "label")
    has_class, has_marks = later_has("annotator", "label"), later_has("annotator")
    is_mark = pairs["label"].notna()
    is_in_place = later_has(*READING, *form._fields[1:-1])
    # Layers have no class in common, and are seldom about the very same places.
    is_related = _share_a_class(pairs, marks) | _is_drawn_over(pairs, marks, form)
    is_related &= later_has(*READING) | (blanks != "listed")
    is_akin = within(is_redone | is_related, "turn_own", "any")
    is_redone |= is_in_place & is_akin
    is_akin &= has_class | (not is_layered)
    is_gone = ~is_redone & (within(is_redone, "label", "mean") < FEW_KEPT)
    # A file that lists every item may have only the new work, unless it redoes much of the old.
    redone = within(is_redone.astype(float).where(is_mark), "turn_own", "mean")
    is_new_work = (redone < FEW_KEPT) & (blanks == "listed")
    stays = has_marks & ((is_gone & ~is_akin) | (is_new_work & ~later_has(*READING)))
    is_empty = ~pairs["turn"].isin(marks["turn"])
    if (is_layered or stays.any()) and pairs.loc[is_empty, "label"].nunique() > 1:
        raise InputError(
            "A file marks nothing, so it does not show which of the project's layers it corrects. "
            "Put other work of that layer in it, or empty all with --repeats last."
        )
    lost = pairs[is_gone & is_mark & ~stays & ~(is_empty & (blanks == "given"))]
    for (who, _, label), items in lost.groupby(["annotator", "turn", "label"])["item"]:
        if items.nunique() >= FEW_ITEMS:
            raise InputError(
                f"{who} handed in {plural(items.nunique(), 'item')} again without their marks of "
                f"{label!r}, such as {items.iloc[0]}. If those were removed on purpose, pass "
                "--repeats last. To keep them, put them in the later file too, or let all the "
                "files' marks add up with --repeats all."
            )
    _refuse_relabelling(pairs[stays & is_in_place & is_mark], marks)
    return np.isin(np.arange(len(rows)), pairs["row"][~stays])


def _share_a_class(pairs: pd.DataFrame, marks: pd.DataFrame) -> Bools:
    """For each row and later turn: whether its annotator used any one class in both turns."""
    used = marks[["annotator", "label", "turn"]].drop_duplicates()
    both = (
        pairs[TWO_TURNS]
        .drop_duplicates()
        .merge(used.rename(columns={"turn": "turn_own"}))
        .merge(used)
    )
    return rows_among(pairs[TWO_TURNS], both)


def _refuse_relabelling(doubled: pd.DataFrame, marks: pd.DataFrame) -> None:
    """A turn whose marks mostly lie just on earlier ones may be a layer or a correction."""
    sizes = marks["turn"].value_counts()
    for turn, own in doubled.groupby("turn"):
        if 2 * len(own) > sizes[turn]:
            item, who, label = own[[*READING, "label"]].iloc[0]
            raise InputError(
                f"{who} marked the very places of their {label!r} again with another class, as in "
                f"{item}. To correct them, put all that those items should have in the later "
                "file, and pass --repeats last. To keep both classes, pass --repeats all."
            )


def _is_drawn_over(pairs: pd.DataFrame, marks: pd.DataFrame, form: Any) -> pd.Series:
    """For each row and later turn: whether most marks of its turn have a later one on top."""
    is_mark = pairs["label"].notna()
    rows = pd.concat([pairs[is_mark], marks])
    reading = rows.groupby([*READING, "turn"], sort=False).ngroup()
    places = form.of(rows.assign(item=reading, label=0)[[*form._fields]].to_numpy(float))
    own, later = places.take(slice(is_mark.sum())), places.take(slice(is_mark.sum(), None))
    is_touched = pd.Series(np.nan, pairs.index)
    is_touched[is_mark] = np.isin(np.arange(is_mark.sum()), own.touching(later)[0]).astype(float)
    return is_touched.groupby([pairs[k] for k in TWO_TURNS]).transform("mean") > 0.5
