"""What people call the two sides of a comparison, and how they say which one won."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Floats
from annotrust.core.errors import InputError, preview
from annotrust.core.ids import locate
from annotrust.io.read.columns import matching, mentions, simplify, words
from annotrust.io.read.labels import class_key
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.tables.table import Table
from annotrust.io.read.vocabulary import SKIPS, is_failure

NAME_SIDES = "left= and right= (--left-column, --right-column)"
MARKS = (("left", "right"), ("a", "b"), ("1", "2"), ("first", "second"))
SECOND, THIRD = dict(MARKS), {"b": "c", "2": "3"}
ID_STEMS = ("", "model", "item", "system", "id", "candidate", "player", "team", "option")
CONTENT_STEMS = ("response", "answer", "output", "text", "image", "sentence", "document", "side")
UNSIDED = (("winner", "loser"), ("chosen", "rejected"), ("better", "worse"))
"""Columns that say who won, and not how the two were shown."""

_STEM = f"(?:{'|'.join((*ID_STEMS, *CONTENT_STEMS))})"
_SIDE = re.compile(
    rf"{_STEM}(left|right|a|b|1|2|first|second){_STEM}(?:is)?(?:much|slightly)?(?:better|wins)?"
)
_TIE = re.compile(
    r"(tie|tied|draw|(about)?(the)?same|equal(ly)?|both|neither|nopreference)(are)?(both)?(good|bad)?"
)
_VERDICT = re.compile(r"\[*([ab]) ?(>+|<+|=) ?(?!\1)[ab]\]*")
"""A judge's verdict, as in `A>>B` or `[[B=A]]`."""


def side_columns(names: Sequence[Any], stems: Sequence[str], options: ReadOptions) -> list[Any]:
    """The columns or fields that name the left and the right item, or an empty list."""
    if options.left is not None or options.right is not None:
        found = [c for name in (options.left, options.right) for c in matching(names, name)[:1]]
        if len(set(found)) < 2:
            raise InputError(f"{NAME_SIDES} must name two of {preview(names, 30)}.")
        return found
    simple = {simplify(name): name for name in names}
    for stem in stems:
        for marks in MARKS:
            for form in ("{0}{1}", "{1}{0}", "{0}{1}id", "{1}{0}id", "{0}{1}name"):
                if all(form.format(stem, mark) in simple for mark in marks):
                    return [simple[form.format(stem, mark)] for mark in marks]
    return []


def rival_columns(table: Table, names: Sequence[Any]) -> list[Any]:
    """Two columns, such as `condition_A` and `condition_B`, that share values and never match."""
    by_words = {words(name): name for name in names}
    for parts, first in by_words.items():
        for k, right in ((k, SECOND[part]) for k, part in enumerate(parts) if part in SECOND):
            other, third = (
                (*parts[:k], mark, *parts[k + 1 :]) for mark in (right, THIRD.get(right, ""))
            )
            if (
                other in by_words
                and third not in by_words
                and not mentions(first, "annotator", but=["model"])
            ):
                one, two = table.frame[[first, by_words[other]]][:2000].astype(str).to_numpy().T
                is_shared = len({*one} & {*two}) > max(len({*one, *two}) / 4, 1)
                if is_shared and np.mean(one == two) < 0.03:
                    return [first, by_words[other]]
    return []


def share_of(word: Any) -> float:
    """The left item's share of the win by a word such as `B` or `tie`, or NaN."""
    key = re.sub(r"(?<=\w) ?\(.*\)$", "", class_key(word))  # As in `tie (inconsistent)`.
    if verdict := _VERDICT.fullmatch(key):
        return 0.5 if verdict[2] == "=" else float((verdict[1] == "a") == (">" in verdict[2]))
    if key == "=" or _TIE.fullmatch(simplify(key)):
        return 0.5
    if key[:1] != "-" and (side := _SIDE.fullmatch(simplify(key))):
        return float(any(side[1] == left for left, _ in MARKS))
    return np.nan


def shares_won(
    left: pd.Series,
    right: pd.Series,
    label: pd.Series,
    error: Callable[[str, int], InputError],
    headers: Sequence[Any] = (),
    missing: Sequence[Any] = (),
) -> Floats:
    """The left item's share in each row, or NaN where there is no answer.

    A label is an id, a side or the header of a side's column. Since items can be called A or 1,
    all the labels together decide which. `error` takes a problem and the position of its row.
    """
    code, given = pd.factorize(label)
    named = dict(zip(map(class_key, headers), (1.0, 0.0), strict=False))
    keys = [*map(class_key, given), ""]
    by_word = np.array([named.get(key, share_of(key)) for key in keys])[code]
    declared = np.isin(keys, ["", *map(class_key, missing)])[code]
    is_skip = declared | np.array([key in SKIPS or is_failure(key) for key in keys])[code]
    is_left, is_right = (_codes_among(side, given) == code for side in (left, right))
    by_id = np.select([is_left, is_right, by_word == 0.5], [1.0, 0.0, 0.5], np.nan)
    by_id[declared] = by_word[declared] = np.nan
    for shares in (by_id, by_word):
        if not (np.isnan(shares) & ~is_skip).any():
            return shares
    shares = np.where(np.isnan(by_id), by_word, by_id)
    is_wrong = np.isnan(shares) & ~is_skip
    if not is_wrong.any() and np.any(np.abs(by_id - by_word) == 1):
        is_wrong = np.isnan(by_id) & ~is_skip  # Sides among ids that look like sides.
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise error(
            f"the label {preview(label.iloc[[row]])} is neither {preview(left.iloc[[row]])} nor "
            f"{preview(right.iloc[[row]])}. Write the winner's id in every row, or else left, "
            f"right or tie, as --map OLD=left does. {NAME_SIDES} name the two items.",
            row,
        )
    return shares


def _codes_among(ids: pd.Series, labels: Any) -> Any:
    """The position of each id among `labels`. One that is absent gets a code that no label has."""
    code, distinct = pd.factorize(ids)
    found = np.append(locate(distinct, pd.Index(labels, tupleize_cols=False)), -1)[code]
    return np.where(found < 0, -2, found)
