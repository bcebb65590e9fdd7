"""Tables that name both items of each comparison: long, wide, or of winners and losers."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Floats
from annotrust.core.errors import InputError, preview
from annotrust.core.source import Source
from annotrust.io.read import columns, sides
from annotrust.io.read.labels import class_key
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.plain.times import chosen_timing
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.tables.table import Table

WINNERS = ("winner", "preference", "preferred", "better", "outcome", "result", "verdict")
UNNAMED = "unnamed"


def find_sides(table: Table, options: ReadOptions) -> tuple[list[Any], bool]:
    """The columns of the two items, if there are any, and whether the first is the winner."""
    try:
        if found := sides.side_columns(table.columns, sides.ID_STEMS, options):
            return found, False
    except InputError as error:
        raise table.error(str(error)) from None
    for names in sides.UNSIDED:
        if len(found := [c for name in names for c in columns.matching(table.columns, name)]) == 2:
            return found, True
    return sides.side_columns(table.columns, sides.CONTENT_STEMS, options), False


def read_table(table: Table, options: ReadOptions) -> RawAnswers | None:
    """None for a table of tasks, which names neither item."""
    ignored = [table.find("ignored", name) for name in options.ignore]
    table = replace(table, frame=table.frame.drop(columns=ignored))
    pair, is_ranked = find_sides(table, options)
    if not pair:
        if options.item is not None or columns.candidates(table.columns, "item"):
            return None
        raise table.error(
            f"found no columns for the two items among {preview(table.columns, 30)}. Call them "
            f"'left' and 'right', or name them with {sides.NAME_SIDES}."
        )
    is_wide = options.format == "wide" or len(options.annotators) > 1
    who = None if is_wide else table.find("annotator", *options.annotators, besides=pair)
    wins = {} if is_wide else _wins(table, pair, who, is_ranked, options)
    if not wins and who is None:
        is_wide, wins = True, _by_annotator(table, pair, options)
    if not wins:
        raise table.lacks("label")
    given = ~np.isnan(list(wins.values())).all(axis=0)
    left, right = (table.ids(name, "item", needed=given) for name in pair)
    shared = pd.DataFrame({"item": left, "right": right, "has_sides": not is_ranked}, copy=False)
    used, warnings = [*pair, who, *wins], []
    if is_wide:
        parts = [shared.assign(annotator=name, label=won) for name, won in wins.items()]
        answers = pd.concat(part[part["label"].notna()] for part in parts)
    else:
        annotator = table.owner or UNNAMED
        if who is None:
            warnings.append(f"{table.name} names no annotator, so all of it is {annotator!r}'s.")
        else:
            annotator = table.ids(who, "annotator", needed=given)
        answers = shared.assign(annotator=annotator, label=next(iter(wins.values())))
        timed, timing = chosen_timing(table, options)
        answers, used = answers.assign(**timing), used + timed
    if unused := [c for c in table.columns if c not in used and not columns.is_unnamed(c)]:
        warnings.append(f"Did not use {preview(unused, 8)} in {table.name}.")
    source = Source(format="wide" if is_wide else "long")
    return RawAnswers(name=table.name, answers=answers, warnings=warnings, source=source)


def shares_in(table: Table, pair: list[Any], column: Any, options: ReadOptions) -> Floats:
    """`shares_won` for a column of labels."""

    def error(problem: str, row: int) -> InputError:
        return table.error(problem, table.frame.index[row])

    left, right, label = map(table.trimmed, (*pair, column))
    if options.missing:
        label = label.mask(label.map(class_key).isin(map(class_key, options.missing)))
    return sides.shares_won(left, right, label, error, pair)


def winner_column(table: Table, taken: list[Any], options: ReadOptions) -> Any:
    others = [column for column in table.columns if column not in taken]
    if options.label is None and not columns.matching(others, "label"):
        for name in (options.question, *WINNERS):
            if found := columns.matching(others, name):
                return found[0]
    return table.find("label", options.label, besides=taken)


def _wins(
    table: Table, pair: list[Any], who: Any, is_ranked: bool, options: ReadOptions
) -> dict[Any, Floats]:
    """The left item's shares, under the name of each column that they were read from."""
    if is_ranked:
        return {pair[0]: np.ones(len(table.frame))}
    if (column := winner_column(table, [*pair, who], options)) is not None:
        return {column: shares_in(table, pair, column, options)}
    # Chatbot Arena's files on Kaggle have a column of ones and zeros for each outcome.
    marks = [c for name in (*pair, "tie") for c in columns.matching(table.columns, f"winner{name}")]
    if len(marks) < 3:
        return {}
    marked = table.frame[marks].apply(pd.to_numeric, errors="coerce").to_numpy(float) == 1
    if (is_wrong := marked.sum(axis=1) != 1).any():
        raise table.error(
            f"exactly one of {preview(marks)} must be 1.", table.frame.index[is_wrong][0]
        )
    return dict.fromkeys(marks, marked @ [1, 0, 0.5])


def _by_annotator(table: Table, pair: list[Any], options: ReadOptions) -> dict[Any, Floats]:
    """The columns that were named, or else those that mostly hold a side or one of the two ids."""
    names = [table.find("annotator", name) for name in options.annotators]
    ids = {str(name) for column in pair for name in table.trimmed(column).unique()}

    def holds_wins(column: Any) -> bool:
        cells = table.frame[column].dropna().astype(str).str.strip()
        known = [cell in ids or sides.share_of(cell) >= 0 for cell in cells[cells != ""][:100]]
        return sum(known) > len(known) / 2

    others = (c for c in table.columns if c not in pair and not columns.is_unnamed(c))
    others = (c for c in others if not columns.has_role(c, "item", "gold", "remark"))
    return {c: shares_in(table, pair, c, options) for c in names or filter(holds_wins, others)}
