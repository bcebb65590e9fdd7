"""Remove the annotations that deserve the least trust."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.audit.terms import CULPRITS
from annotrust.analysis.outcome import Outcome
from annotrust.core.arrays import Floats, Ints
from annotrust.core.errors import SettingError, check_choice, check_counts, check_share
from annotrust.io.write.ownership import write_job
from annotrust.io.write.tables import TABLE_FORMATS, write_table

SCORES = ("reliability", "p_correct", "expected_accuracy")
"""The columns of the table of annotations that can be a score, where the kind has them."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Denoised:
    """The rows of `Result.annotations`, split in two."""

    kept: pd.DataFrame
    """The answers as they were read, ready for `aggregate`."""
    removed: pd.DataFrame
    """The rows that were removed, with their `score` and `reason`."""
    n_spared: int
    """How many annotations a rule picked but were kept, as the last on their item."""
    _inputs: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Denoised: {len(self.kept):,} kept, {len(self.removed):,} removed>"

    def write(self, folder: str | PathLike[str], *, tables: str = "csv") -> list[Path]:
        """Write `kept` and `removed` into `folder`, as `csv`, `parquet`, `jsonl` or `xlsx`."""
        check_choice("tables", tables, TABLE_FORMATS)
        both = {f"kept.{tables}": self.kept, f"removed.{tables}": self.removed}
        writers = {name: partial(write_table, table=table) for name, table in both.items()}
        return write_job(folder, "denoise", writers, inputs=self._inputs)


def denoise(
    result: Outcome,
    *,
    lowest: int | None = None,
    below: float | None = None,
    flagged: bool | str | Collection[str] = False,
    score: Any = "reliability",
    allow_empty: bool = False,
) -> Denoised:
    """Remove the annotations that any of the rules picks. With no rule, `lowest` is 1.

    Parameters
    ----------
    lowest
        This many of each item's annotations, from the lowest score up (Li et al. 2019, Table 9).
    below
        Those that score under this.
    flagged
        Those by annotators with these flags. True means spammer, adversarial and copier.
    score
        `reliability`, `p_correct`, `expected_accuracy`, `accuracy` for the kind's figure of
        annotators, or your own: one number per row of `result.annotations`. An answer that takes
        several rows stays or goes whole, by their mean.
    allow_empty
        Let an item lose all its annotations. Otherwise it keeps the one with the highest score.

    Examples
    --------
    >>> kept = annotrust.denoise(result, flagged=True).kept
    """
    data = result.data
    reading, annotator = data.reading, data.annotator[data.opens_reading]
    scores = np.bincount(reading, _scores(result, score)) / np.bincount(reading)
    if lowest is None and below is None and not flagged:
        lowest = 1
    item = np.array([getattr(data, side)[data.opens_reading] for side in data.ITEM_CODES])
    rank, reason = _rank_within_item(item, scores), np.full(len(scores), None)
    if lowest is not None:
        check_counts(lowest=lowest)
        reason[(rank < lowest).any(axis=0)] = "lowest on its item"
    if below is not None:
        if isinstance(score, str) or not isinstance(below, Real):  # Own scores have any scale.
            check_share("below", below)
        reason[scores < below] = f"below {below:g}"
    for flag in _flags(flagged, list(result.auditor.flags)):
        reason[(result.audit["flag"] == flag).to_numpy()[annotator]] = f"flagged {flag}"
    picked, counts = pd.notna(reason), np.bincount(item.ravel(), minlength=data.n_items)
    emptied = np.bincount(item[:, picked].ravel(), minlength=data.n_items) == counts
    spared = (emptied[item] & (rank == counts[item] - 1)).any(axis=0) & (not allow_empty)
    gone, frame = (picked & ~spared)[reading], data.to_frame()
    return Denoised(
        kept=frame[~gone],
        removed=frame[gone].assign(score=scores[reading[gone]], reason=reason[reading[gone]]),
        n_spared=int(spared.sum()),
        _inputs=data.paths,
    )


def _scores(result: Outcome, score: Any) -> Floats:
    if isinstance(score, str):
        if score == "accuracy":
            figure = result.audit[result.auditor.columns[0].name]
            return figure.fillna(1).to_numpy()[result.data.annotator]
        table = result.annotation_table()
        check_choice("score", score, [*table.columns.intersection(SCORES), "accuracy"])
        return table[score].to_numpy()
    values = np.asarray(score)
    if (
        values.shape != (len(result.data),)
        or values.dtype.kind not in "biuf"
        or pd.isna(values).any()
    ):
        raise SettingError(
            f"score must be a name such as reliability, or {len(result.data):,} numbers without "
            "gaps: one per row of result.annotations."
        )
    return values.astype(float)


def _flags(flagged: bool | str | Collection[str], known: list[str]) -> Collection[str]:
    if flagged is True or not flagged:
        return CULPRITS if flagged else ()
    flags = [flagged] if isinstance(flagged, str) else flagged
    for flag in flags:
        check_choice("flagged", flag, dict.fromkeys([*known[1:], *CULPRITS]))
    return flags


def _rank_within_item(item: Ints, scores: Floats) -> Ints:
    """0 for each item's lowest score. Of equal scores, the annotator who sorts first is lower."""
    order = np.lexsort((np.tile(scores, len(item)), item.ravel()))
    in_order, rank = item.ravel()[order], np.empty(item.size, dtype=np.int64)
    rank[order] = np.arange(item.size) - np.searchsorted(in_order, in_order)
    return rank.reshape(item.shape)
