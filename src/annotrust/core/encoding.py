"""Three columns of ids to `Annotations`, with a stated rule for repeated answers."""

from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np

from annotrust.core import ids
from annotrust.core.annotations import NO_GOLD, Annotations
from annotrust.core.arrays import Bools, Ints
from annotrust.core.errors import check_choice, plural

Repeats = Literal["distinct", "all", "first", "last"]


def encode_annotations(
    item: Any, annotator: Any, label: Any, *, repeats: Repeats = "distinct"
) -> Annotations:
    """Encode and sort three aligned columns that have no missing values.

    When one annotator answered one item more than once, `repeats` keeps each `distinct` answer
    once, `all` of them, or the `first` or `last` row.
    """
    check_choice("repeats", repeats, get_args(Repeats))
    item, items = ids.encode(item, "item")
    annotator, annotators = ids.encode(annotator, "annotator")
    label, classes = ids.encode(label, "label")

    pair = item.astype(np.int64) * len(annotators) + annotator
    order = _sorted_rows(pair, label, len(classes))
    data = Annotations(
        item=item[order],
        annotator=annotator[order],
        label=label[order],
        items=items,
        annotators=annotators,
        classes=classes,
        gold=np.full(len(items), NO_GOLD, dtype=np.int32),
    )
    again = _same_as_previous(pair[order])
    return _settle_repeats(data, again, order, repeats) if again.any() else data


def _sorted_rows(pair: Ints, label: Ints, n_classes: int) -> Ints:
    if int(pair.max(initial=0)) * n_classes < 2**62:
        return np.argsort(pair * n_classes + label)
    return np.lexsort((label, pair))


def _same_as_previous(values: Ints) -> Bools:
    same = np.zeros(len(values), dtype=bool)
    same[1:] = values[1:] == values[:-1]
    return same


def _settle_repeats(data: Annotations, again: Bools, row: Ints, repeats: Repeats) -> Annotations:
    exact = again & _same_as_previous(data.label)
    if repeats in ("first", "last"):
        choose = np.minimum if repeats == "first" else np.maximum
        keep = row == choose.reduceat(row, np.flatnonzero(~again))[np.cumsum(~again) - 1]
        exact_fate = changed_fate = f"only the {repeats} answer counts"
    else:
        keep = ~exact if repeats == "distinct" else np.ones_like(exact)
        exact_fate = "each counts once" if repeats == "distinct" else "all of them count"
        changed_fate = "every answer counts"

    findings = (
        (exact, "duplicate row", "", exact_fate),
        (again & ~exact, "repeated answer", " with a different label", changed_fate),
    )
    warnings = [
        f"Found {plural(int(rows.sum()), noun)}{kind}, such as {_example(data, rows)}; {fate}. "
        "The repeats option (distinct, all, first or last) sets this rule."
        for rows, noun, kind, fate in findings
        if rows.any()
    ]
    return replace(data.select(keep), warnings=tuple(warnings))


def _example(data: Annotations, rows: Bools) -> str:
    row = rows.argmax()
    return f"annotator {data.annotators[data.annotator[row]]} on item {data.items[data.item[row]]}"
