"""Tables that name both items of each comparison, by their sides or as winner and loser."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from annotrust.core.comparisons import SHOWN
from annotrust.core.errors import InputError, preview
from annotrust.io.read import columns, sides
from annotrust.io.read.labels import class_key, mapped
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.reader import at_rows
from annotrust.io.read.tables.table import Table
from annotrust.io.read.vocabulary import TICKED, UNTICKED

WINNERS = (
    "winner",
    "preference",
    "preferred",
    "better",
    "selected",
    "outcome",
    "result",
    "verdict",
)


def pair_columns(table: Table, options: ReadOptions) -> dict[str, Any]:
    """`left` and `right`, if there are such. A column of winners is the `label` too."""
    if isinstance(options.left, tuple) and options.right is not None:
        named = {"left": options.left, "right": columns.listed(options.right)}
        return {
            side + "+" * k: table.find(side, c) for side in named for k, c in enumerate(named[side])
        }
    try:
        found = sides.side_columns(table.columns, sides.ID_STEMS, options)
    except InputError as error:
        raise table.error(str(error)) from None
    for names in () if found else sides.UNSIDED:
        if len(ranked := [c for name in names for c in columns.matching(table.columns, name)]) == 2:
            return {"left": ranked[0], "right": ranked[1], "label": ranked[0]}
    found = found or sides.rival_columns(table, table.columns)
    found = found or sides.side_columns(table.columns, sides.CONTENT_STEMS, options)
    return dict(zip(("left", "right"), found, strict=False))


def with_sides(
    raw: RawAnswers, table: Table, own: Mapping[str, Any], options: ReadOptions
) -> RawAnswers:
    """The answers with their two items, and the left one's share of the win as their label."""
    answers, pair = raw.answers, [own["left"], own["right"]]
    needed = table.frame.index.isin(table.frame.index[answers["row"][answers["label"].notna()]])
    names = ([own[r] for r in own if r.rstrip("+") == side] for side in ("left", "right"))
    left, right = (at_rows(table.joined_ids(c, "item", needed=needed), answers) for c in names)

    def error(problem: str, row: int) -> InputError:
        return table.error(problem, table.frame.index[answers["row"].iloc[row]])

    if has_sides := own["label"] != pair[0]:
        label = _as_sides(mapped(answers["label"], options), own["label"], pair)
        won = sides.shares_won(left, right, label, error, pair, options.missing or ())
    else:
        won = answers["label"].notna().map({True: 1.0})
    answers = answers.assign(item=left, right=right, label=won, has_sides=has_sides)
    if "prompt" in own:
        answers["prompt"] = at_rows(
            table.joined_ids(own["prompt"], "prompt", needed=False), answers
        )
    shown = {role: at_rows(table.cells(own[role][0]), answers) for role in SHOWN if role in own}
    return replace(raw, answers=answers.assign(**shown), items=None)


def prompt_columns(names: Sequence[Any], options: ReadOptions) -> dict[str, list[Any]]:
    """The columns or fields that name the `prompt`, and those that hold what was `SHOWN`."""
    found = {"prompt": columns.candidates(names, "prompt id")[:1]}
    if options.prompt:
        chosen = [columns.matching(names, name)[:1] for name in columns.listed(options.prompt)]
        if not all(chosen):
            raise InputError(f"prompt= (--prompt-column) must name one of {preview(names, 30)}.")
        found["prompt"] = [name for (name,) in chosen]
    elif found["prompt"]:  # The later turns of a conversation are further prompts.
        found["prompt"] += columns.matching(names, "turn")[:1]
    texts = columns.candidates(names, "prompt") or columns.matching(names, "question")
    found["prompt_text"] = [name for name in texts[:1] if name not in found["prompt"]]
    replies = sides.side_columns(names, sides.CONTENT_STEMS, ReadOptions())
    found |= {role: [name] for role, name in zip(SHOWN[1:], replies, strict=False)}
    return {role: own for role, own in found.items() if own}


def _as_sides(label: pd.Series, name: Any, pair: list[Any]) -> pd.Series:
    """A column such as `is_left_selected` or `model_b_won` says what a tick means."""
    words = set(columns.words(name))
    marks = [
        {*own, *set(columns.words(pair[k])) - set(columns.words(pair[1 - k]))}
        for k, own in enumerate((("left", "first"), ("right", "second")))
    ]
    if len(named := [k for k in (0, 1) if words & marks[k]]) != 1:
        return label
    keys, side = label.map(class_key), ("left", "right")
    if not keys[keys != ""].isin(TICKED | UNTICKED).all():
        return label
    return (
        keys.isin(TICKED).map({True: side[named[0]], False: side[1 - named[0]]}).where(keys != "")
    )
