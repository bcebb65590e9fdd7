"""Which rows of review sheets are taken in: not those that are idle, copies or repeats."""

from collections import defaultdict
from collections.abc import Hashable
from zlib import crc32

import numpy as np
import pandas as pd

from annotrust.core.errors import preview
from annotrust.core.responses import Responses
from annotrust.io.read import known


def prefilled_mark(ruling: str) -> str:
    """What ends `drawn_from` on a row that comes with this ruling, by which a change shows."""
    return f", ruled before (#{crc32(ruling.encode()):08x})"


def taken_in(data: Responses, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows that add something, and the files of sheets that nobody has begun.

    Rows have a `unit`, a `ruling` as text or empty, the number of their `sheet`, and `is_new`
    unless they come from a ledger.
    """
    _refuse_two_answers(data, rows[rows["is_new"] & (rows["ruling"] != "")])
    rows = rows[(rows["ruling"] != "") | rows["is_sample"]]
    is_filled = rows["ruling"] != ""
    marks = zip(rows["drawn_from"], map(prefilled_mark, rows["ruling"]), strict=True)
    is_copy = rows["is_new"] & np.array([text.endswith(mark) for text, mark in marks], bool)

    part = is_filled.groupby([rows["sheet"], rows["round"], rows["reviewer"]], sort=False)
    # A sheet without marks can only be compared with the fuller ones.
    fullest_first = np.lexsort((-part.transform("mean"), rows["is_new"]))
    is_seen = (
        rows.iloc[fullest_first].duplicated(["unit", "ruling"])
        | data.has_gold[rows["unit"].iloc[fullest_first]]
    )
    is_news = is_filled & ~is_copy & ~(is_seen & rows["is_sample"] & (rows["drawn_from"] == ""))
    is_idle = (
        rows["is_new"] & ~is_news.groupby(part.ngroup()).transform("any") & ~part.transform("all")
    )

    # A copy may have been overruled since. It counts only where nothing else is known.
    is_known = data.has_gold[rows["unit"]] | rows["unit"].isin(rows["unit"][is_filled & ~is_copy])
    taken = rows.assign(ruling=rows["ruling"].mask(is_copy & is_known, ""))[~is_idle]
    return taken[~_is_repeat(taken)], list(rows["file"][is_idle].unique())


def _refuse_two_answers(data: Responses, rows: pd.DataFrame) -> None:
    rows = rows.assign(reviewer=rows["reviewer"].where(rows["round"] != "", ""))
    key = ["sheet", "unit", "round", "reviewer"]
    distinct = rows.drop_duplicates([*key, "ruling"])
    if (twice := distinct.duplicated(key)).any():
        name = preview(data.unit_ids(distinct["unit"][twice].to_numpy()[:1]))
        problem = f"the {data.UNIT} {name} has another ruling above. Give each only one."
        raise known.error_in(distinct, twice, problem)


def _is_repeat(rows: pd.DataFrame) -> pd.Series:
    """Which rows add nothing to those before them.

    A round's sheet may be handed in again after a later round has overruled it, and that must not
    bring it back. A ruling without a round is meant anew whenever it differs from the latest.
    """
    latest: dict[int, str] = {}
    in_round: dict[Hashable, dict[str, str]] = defaultdict(dict)
    drawn: set[Hashable] = set()
    repeats = []
    columns = ["unit", "ruling", "is_sample", "round", "reviewer"]
    for unit, ruling, is_sample, number, reviewer in rows[columns].itertuples(index=False):
        said = in_round[unit, number]
        # A sheet may be handed in once with its reviewer's name, and once without.
        before = [said.get(reviewer, said.get(""))] if reviewer or "" in said else said.values()
        is_said = not ruling or (ruling in before if number else ruling == latest.get(unit))
        repeats.append(is_said and (not is_sample or (unit, number) in drawn))
        if ruling and not repeats[-1]:
            latest[unit] = said[reviewer] = ruling
        if is_sample:
            drawn |= {(unit, number), (unit, "")}
    return pd.Series(repeats, rows.index, bool)
