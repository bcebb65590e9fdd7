"""Votes on whole spans and on tokens, in which silence counts as far as its annotator marks."""

import numpy as np

from annotrust.core.arrays import Floats, Ints, normalize, ranges, sum_by
from annotrust.core.spans import Spans
from annotrust.methods.spans.chain import AFTER, OUTSIDE
from annotrust.methods.spans.layout import Layout, Stretches

USUAL_MARKS = 3.0
"""Everyone is taken to have marked so many spans of each class at the usual rate."""


def marks_by_class(data: Spans) -> Floats:
    """(annotator, class)."""
    counts = np.zeros((data.n_annotators, data.n_classes))
    np.add.at(counts, (data.annotator[data.is_mark], data.marks.label), 1)
    return counts


def usual_rates(marked: Floats, read: Floats) -> Floats:
    """Per class: the marks per token of whoever made a typical mark of it."""
    rates = _rates(marked, read, (marked.sum(axis=0) + 1) / (read.sum() + 1))
    return np.asarray((rates * normalize(marked, axis=0)).sum(axis=0))


def silence_weights(marked: Floats, read: Floats, usual: Floats) -> Floats:
    """(annotator, class). A rule's silence says little about a class that it never marks."""
    return np.minimum(_rates(marked, read, usual) / usual, 1)


def _rates(marked: Floats, read: Floats, prior: Floats) -> Floats:
    return (marked + USUAL_MARKS) / (read[:, None] + USUAL_MARKS / prior)


def with_marked(layout: Layout, spans: Stretches) -> tuple[Stretches, Ints]:
    """These spans and all that were marked, once each; and which of them each mark is."""
    start, stop, label = map(np.concatenate, zip(layout.marked, spans, strict=True))
    sizes = len(layout.token) + 1, int((stop - start).max(initial=0)) + 1, layout.n_tags
    key, code = np.unique(
        np.ravel_multi_index((start, stop - start, label), sizes), return_inverse=True
    )
    start, length, label = np.unravel_index(key, sizes)
    return Stretches(start, start + length, label), code[: len(layout.marked.start)]


def span_shares(layout: Layout, spans: Stretches, mark: Ints, silence: Floats) -> Floats:
    """The share of its item's annotators who marked exactly each span."""
    data, opens, n = layout.data, layout.data.opens_reading, len(spans.start)
    everyone = np.zeros((data.n_items, data.n_classes))
    say = np.broadcast_to(data.kin_share, len(data))
    np.add.at(everyone, data.item[opens], say[opens, None] * silence[data.annotator[opens]])
    say = say[data.is_mark]
    backers = sum_by(mark, say * silence[data.annotator[data.is_mark], data.marks.label], n)
    against = everyone[layout.item[layout.sequence[spans.start]], spans.label] - backers
    votes = sum_by(mark, say, n)
    return np.asarray(votes / np.maximum(votes + np.maximum(against, 0), 1))


def rivalry(layout: Layout, spans: Stretches, chance: Floats) -> Floats:
    """Per span: how many of its class are expected on its most crowded token, in all layers."""
    span, position = ranges(spans.start, spans.stop)
    cell = layout.token[position] * np.int64(layout.data.n_classes) + spans.label[span]
    cell = np.unique(cell, return_inverse=True)[1]
    crowded = np.zeros(len(chance))
    np.maximum.at(crowded, span, np.bincount(cell, chance[span])[cell])
    return crowded


def tag_shares(layout: Layout, silence: Floats) -> Floats:
    """(position, tag)."""
    votes, shares = layout.votes, layout.vote_counts()
    quiet, n_marks = votes.tag <= AFTER, shares[:, 2:].sum(axis=1)
    position, annotator = votes.position[quiet], votes.annotator[quiet]
    for label, weights in enumerate(silence.T):
        against = sum_by(position, votes.kin_share[quiet] * weights[annotator], len(shares))
        shares[:, 2 + 2 * label : 4 + 2 * label] /= np.maximum(n_marks + against, 1)[:, None]
    inside = np.minimum(shares[:, 2:].sum(axis=1), 1)
    was_inside = np.roll(inside, 1) * (np.diff(layout.sequence, prepend=-1) == 0)
    shares[:, OUTSIDE], shares[:, AFTER] = (
        (1 - inside) * (1 - was_inside),
        (1 - inside) * was_inside,
    )
    return shares
