"""What the methods for free text share: choosing among an item's answers, and judging a text."""

from dataclasses import dataclass

import numpy as np

from annotrust.core.arrays import Array, Floats, Ints, cheapest
from annotrust.core.texts import TextFit, Texts, distances, error_rates, keys_of
from annotrust.core.words import NO_WORDS
from annotrust.methods.frames.base import BaseMethod


@dataclass(frozen=True, kw_only=True)
class TextMethod(BaseMethod[Texts, TextFit]):
    """A way to aggregate free text."""

    answer = Texts.answer


def pair_distances(data: Texts) -> Floats:
    """For each of `data.compared`: the edits per word of the longer answer."""
    row, peer, edits = data.compared
    return np.asarray(edits / np.maximum(data.length[row], data.length[peer]).clip(1))


def medoids(data: Texts, weight: Floats, distance: Floats) -> Ints:
    """Per item with answers: the row of the one that is nearest to all, as they are weighted."""
    row, peer, _ = data.compared
    cost, peers = np.bincount(peer, weight[row] * distance, len(data)), np.unique(peer)
    peers = peers[np.argsort(-weight[peers].round(9), kind="stable")]
    return peers[cheapest(data.item[peers], cost[peers])]


def texts_at(data: Texts, rows: Ints) -> Array:
    """Per item, the answer in one of these rows."""
    text = np.full(data.n_items, NO_WORDS, object)
    text[data.item[rows]] = data.value[rows]
    return text


def judged_by_answers(data: Texts, text: Array, weight: Floats) -> TextFit:
    """Judge a text as if one of the item's answers were true, each as likely as its weight says."""
    final = keys_of(text)[data.item]
    share, error = weight / data.sum_by_item(weight)[data.item], distances(final, data.words)
    return TextFit(
        text=text,
        confidence=data.sum_by_item(share * (error == 0)).clip(max=1),
        error=np.where(data.per_item, data.sum_by_item(share * error), 1),
        reliability=1 - error_rates(data.words, final).clip(max=1),
    )
