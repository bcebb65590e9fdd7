"""The pairs of classes that annotators take for each other, where guidelines need work."""

import numpy as np
import pandas as pd

from annotrust.analysis.audit.terms import with_machines
from annotrust.core.arrays import Bools, Ints
from annotrust.core.errors import check_counts
from annotrust.kinds.choice.result import ChoiceResult

NOT_READING = with_machines("spammer", "adversarial")
"""Better guidelines would not mend the answers of annotators with these flags."""


def confused_classes(result: ChoiceResult, *, top: int = 10, examples: int = 3) -> pd.DataFrame:
    """The `top` pairs of classes by how often one was given on an item whose label is the other.

    `n_answers` counts those answers, and `share` is their part of all answers that differ from
    their item's label. `first_as_second` counts the ones that gave `second` on an item labelled
    `first`, and `second_as_first` the rest, which are never more. `examples` is a list of the
    items with the most such answers, from each of the two classes in turn. Answers by annotators
    flagged `spammer` or `adversarial` are left out.

    >>> annotrust.confused_classes(result, top=3)
    """
    check_counts(top=top, examples=examples)
    result.data.require("choice", "confused_classes")
    data, k = result.data, result.data.n_classes
    counted = counted_answers(result) & (result.measure.winners[0][data.item] != data.label)
    item, given = data.item[counted], data.label[counted]
    final = result.measure.winners[0][item]
    pair = np.minimum(final, given).astype(np.int64) * k + np.maximum(final, given)
    pairs, sizes = np.unique(pair, return_counts=True)
    rows = []
    for code in pairs[np.argsort(-sizes, kind="stable")[:top]]:
        items = item[pair == code]
        sides = [(c, items[result.measure.winners[0][items] == c]) for c in divmod(code, k)]
        (first, more), (second, fewer) = sorted(sides, key=lambda side: -len(side[1]))
        shown = _in_turn(_most_disputed(result, more), _most_disputed(result, fewer))[:examples]
        counts = len(items), len(items) / len(item), len(more), len(fewer)
        rows.append((*data.classes[[first, second]], *counts, data.items[shown].tolist()))
    names = "first", "second", "n_answers", "share", "first_as_second", "second_as_first"
    return pd.DataFrame(rows, columns=[*names, "examples"])


def counted_answers(result: ChoiceResult) -> Bools:
    return np.asarray(~result.audit["flag"].isin(NOT_READING).to_numpy()[result.data.annotator])


def _most_disputed(result: ChoiceResult, items: Ints) -> Ints:
    """Each item once: those that occur most often first, and among those the surest."""
    distinct, times = np.unique(items, return_counts=True)
    return distinct[np.lexsort((-result.measure.confidence[distinct], -times))]


def _in_turn(one: Ints, other: Ints) -> Ints:
    turn = np.concatenate([np.arange(len(one)), np.arange(len(other))])
    return np.concatenate([one, other])[np.argsort(turn, kind="stable")]
