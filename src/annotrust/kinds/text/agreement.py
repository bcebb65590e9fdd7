"""Agreement on free text, by the edit distance between the words of two answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotrust.analysis.agreement import Agreeing, chosen_level, no_overlap
from annotrust.analysis.coefficients import Coefficients
from annotrust.core.arrays import Floats, ranges, sum_by
from annotrust.core.texts import MAX_PEERS, Texts, distances


def agreeing(data: Texts, level: str | None, order: Sequence[Any] | None) -> Agreeing:
    sums, level = item_sums(data), chosen_level(data, level, order, "words")
    return Agreeing(sums, sums[:, 0], coefficients, no_overlap(data), level)


def item_sums(data: Texts) -> Floats:
    """Per item with several annotators, over its answers.

    The columns count them, and add up their mean distance from the other annotators' answers, the
    share of those that differ at all, and their distance from an answer that is drawn at random.
    """
    # Where an item has many answers, its `compared` ones are the commonest, and no fair sample.
    size = data.per_item[data.item]
    row, k = ranges(np.zeros(len(data), int), size.clip(max=MAX_PEERS))
    start, step = data.offsets[data.item[row]], (size[row] / MAX_PEERS).clip(1)
    peer = start + (row - start + (k * step).astype(int)) % size[row]
    distance = distances(data.words[row], data.words[peer])
    is_other = (data.annotator[row] != data.annotator[peer]) * data.voice[peer]
    total = np.bincount(row, is_other, len(data))
    apart, differs = (
        np.bincount(row, is_other * x, len(data)) / total.clip(1e-9)
        for x in (distance, distance > 0)
    )
    # One cycle through all the answers, so that none is drawn for itself.
    order, drawn = np.random.default_rng(0).permutation(len(data)), np.arange(len(data))
    drawn[order] = np.roll(order, 1)
    columns = [np.ones(len(data)), apart, differs, distances(data.words, data.words[drawn])]
    counted = np.column_stack(columns) * (data.voice * (total > 0))[:, None]
    return sum_by(data.item, counted, data.n_items)[data.is_shared]


def coefficients(sums: Floats, weights: Floats) -> Coefficients:
    count, apart, differs, by_chance = weights @ sums
    return {
        "krippendorff_alpha": 1 - apart / by_chance if by_chance else None,
        "word_agreement": 1 - apart / count if count else None,
        "raw_agreement": 1 - differs / count if count else None,
    }
