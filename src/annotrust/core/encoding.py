"""Columns of ids to `Responses`, with a stated rule for repeated answers."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from annotrust.core import ids
from annotrust.core.annotations import NO_GOLD, Annotations
from annotrust.core.arrays import Array, Bools, Ints
from annotrust.core.cases import Cases
from annotrust.core.errors import check_choice, plural
from annotrust.core.responses import METADATA, R, Responses
from annotrust.core.threads import in_threads

Repeats = Literal["distinct", "all", "first", "last"]
Coded = tuple[Ints, pd.Index]
"""A code per row, and the ids that the codes stand for."""


def encode_responses(kind: type[R], answers: pd.DataFrame, **own: Any) -> R:
    """The rows of `answers` as they come, with the kind's `own` arrays and no gold.

    The columns are `annotator`, those of `kind.ITEM_CODES` and any of `METADATA`.
    """
    named = pd.concat([answers[name] for name in kind.ITEM_CODES], ignore_index=True)
    item, items = ids.encode(named, "item")
    annotator, annotators = ids.encode(answers["annotator"], "annotator")
    arrays: dict[str, Any] = {
        **dict(zip(kind.ITEM_CODES, np.split(item, len(kind.ITEM_CODES)), strict=True)),
        "gold": np.full(len(items), kind.UNKNOWN),
        "metadata": metadata_in(answers),
    }
    return kind(annotator=annotator, items=items, annotators=annotators, **arrays | own)


def metadata_in(answers: pd.DataFrame) -> dict[str, Array]:
    found = {name: answers[name] for name in METADATA if name in answers}
    found |= {"reason": found["reason"].fillna("")} if "reason" in found else {}
    return {name: column.to_numpy() for name, column in found.items()}


def sort_responses(data: R, label: Ints, repeats: Repeats) -> R:
    """Sort by item, annotator and `label`, which is a code per answer, and apply `repeats`."""
    data, *found = _sorted(data, label, repeats)
    return data.with_warnings(*repeat_warnings(repeats, *found))


def encode_annotations(
    item: Any,
    annotator: Any,
    label: Any,
    *,
    repeats: Repeats = "distinct",
    metadata: Mapping[str, Array] | None = None,
) -> Annotations:
    """Encode and sort three aligned columns that have no missing values.

    When one annotator answered one item more than once, `repeats` keeps the `distinct` answers
    in their proportions, `all` of them, or the `first` or `last` row.
    """
    columns = {"item": item, "annotator": annotator, "label": label}
    item, annotator, label = in_threads(lambda name: ids.encode(columns[name], name), columns)
    data, *found = sort_annotations(item, annotator, label, repeats, metadata)
    return data.with_warnings(*repeat_warnings(repeats, *found))


def sort_annotations(
    item: Coded,
    annotator: Coded,
    label: Coded,
    repeats: Repeats,
    metadata: Mapping[str, Array] | None = None,
) -> tuple[Annotations, Cases, Cases]:
    """`Annotations` from coded columns, with the exact repeats and the changed answers found."""
    data = Annotations(
        item=item[0],
        annotator=annotator[0],
        label=label[0],
        items=item[1],
        annotators=annotator[1],
        classes=label[1],
        gold=np.full(len(item[1]), NO_GOLD, dtype=np.int32),
        metadata=metadata or {},
    )
    return _sorted(data, data.label, repeats)


def repeat_warnings(repeats: Repeats, exact: Cases, changed: Cases) -> list[str]:
    """What was repeated, and what became of it."""
    exact_fate = (
        "each counts once" if repeats == "distinct" else "all are kept, and share one voice"
    )
    changed_fate = "they share one voice"
    if repeats in ("first", "last"):
        exact_fate = changed_fate = f"only the {repeats} answer counts"
    findings = (
        (exact, "duplicate row", "", exact_fate),
        (changed, "repeated answer", " with a different label", changed_fate),
    )
    return [
        f"Found {plural(cases.count, noun)}{kind}, such as {cases.examples[0]}; {fate}. "
        "The repeats option (distinct, all, first or last) sets this rule."
        for cases, noun, kind, fate in findings
        if cases.count
    ]


def fate_of_repeats(repeats: Repeats, some_are_replaced: bool) -> str:
    """How a warning ends that is about whole answers that were handed in again."""
    fate = "the later replaces what it corrects" if some_are_replaced else "both count"
    fate = f"only the {repeats} counts" if repeats in ("first", "last") else fate
    return f"{fate}. The repeats option (all, first or last) sets this rule."


def _sorted(data: R, label: Ints, repeats: Repeats) -> tuple[R, Cases, Cases]:
    check_choice("repeats", repeats, get_args(Repeats))
    pair = data.item.astype(np.int64) * data.n_annotators + data.annotator
    order = _sorted_rows(pair, label)
    data = data.take(order)
    again = _same_as_previous(pair[order])
    if not again.any():
        return data, Cases(), Cases()
    exact = again & _same_as_previous(label[order])
    kept = _kept(again, exact, order, repeats)
    return (
        data.take(kept),
        _cases(data, exact & ~kept if repeats == "distinct" else exact),
        _cases(data, again & ~exact),
    )


def _sorted_rows(pair: Ints, label: Ints) -> Ints:
    """A stable order. Sorting numbers is several times as fast as finding their order."""
    n_classes, row_bits = int(label.max(initial=0)) + 1, len(pair).bit_length()
    if (int(pair.max(initial=0)) + 1) * n_classes << row_bits < 2**63:
        keys = (pair * n_classes + label) << row_bits | np.arange(len(pair))
        keys.sort()
        return np.asarray(keys & (1 << row_bits) - 1)
    if int(pair.max(initial=0)) * n_classes < 2**62:
        return np.argsort(pair * n_classes + label, kind="stable")
    return np.lexsort((label, pair))


def _same_as_previous(values: Ints) -> Bools:
    same = np.zeros(len(values), dtype=bool)
    same[1:] = values[1:] == values[:-1]
    return same


def _kept(again: Bools, exact: Bools, row: Ints, repeats: Repeats) -> Bools:
    if repeats in ("distinct", "all"):
        return _lowest_terms(again, exact) if repeats == "distinct" else np.ones_like(exact)
    choose = np.minimum if repeats == "first" else np.maximum
    return np.asarray(row == choose.reduceat(row, np.flatnonzero(~again))[np.cumsum(~again) - 1])


def _lowest_terms(again: Bools, exact: Bools) -> Bools:
    """The fewest rows that keep the proportions of each annotator's answers to each item."""
    first = np.flatnonzero(~exact)
    count, opens = np.diff(first, append=len(exact)), ~again[first]
    divisor = np.gcd.reduceat(count, np.flatnonzero(opens))[np.cumsum(opens) - 1]
    return np.asarray(np.arange(len(exact)) < np.repeat(first + count // divisor, count))


def _cases(data: Responses, rows: Bools) -> Cases:
    if not rows.any():
        return Cases()
    annotator, item = data.annotator[rows.argmax()], data.item[rows.argmax()]
    example = f"annotator {data.annotators[annotator]} on item {data.items[item]}"
    return Cases(int(rows.sum()), (example,))
