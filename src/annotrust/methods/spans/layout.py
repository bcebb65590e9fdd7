"""Marked characters as sequences of tokens, with every annotator's tag on every token they read.

Tags cannot hold spans that overlap. So where one annotator marks such spans, the inner ones go to
a further layer: another sequence over the same tokens, which is judged apart from the first.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats, Ints, ranges, sum_by
from annotrust.core.errors import UnsupportedDataError, preview
from annotrust.core.spans import Marks, Spans, overlaps
from annotrust.core.tokens import PlacedTokens, place_tokens
from annotrust.methods.spans.chain import AFTER, OUTSIDE

MAX_LAYERS = 20
UNKNOWN = -1


class Stretches(NamedTuple):
    """Spans as positions in the sequences."""

    start: Ints
    stop: Ints
    label: Ints


class Votes(NamedTuple):
    """One annotator's tag at one position. Those of one reading follow each other."""

    position: Ints
    annotator: Ints
    tag: Ints
    previous: Ints
    """The tag that they gave to the token before."""
    kin_share: Floats


class Layout(NamedTuple):
    """A position is one token in one sequence, and a sequence is one layer of one item."""

    data: Spans
    tokens: PlacedTokens
    item: Ints
    layer: Ints
    bounds: Ints
    """Sequence `s` has the positions from `bounds[s]` up to `bounds[s + 1]`."""
    sequence: Ints
    token: Ints
    votes: Votes
    marked: Stretches
    """Each of `data.marks`."""
    known: Ints
    """Per position: its true tag, or `UNKNOWN`."""

    @property
    def n_tags(self) -> int:
        return 2 * self.data.n_classes + 2

    @property
    def n_votes(self) -> Ints:
        """Per position."""
        return self.data.per_unit[self.item[self.sequence]]

    def vote_counts(self) -> Floats:
        """(position, tag)."""
        cell = self.votes.position * self.n_tags + self.votes.tag
        counts = np.bincount(cell, self.votes.kin_share, len(self.token) * self.n_tags)
        return counts.reshape(-1, self.n_tags) * 1.0

    def tokens_read(self) -> Floats:
        """Per annotator."""
        data, opens = self.data, self.data.opens_reading
        sizes = np.diff(self.tokens.first)[data.item[opens]]
        return sum_by(data.annotator[opens], sizes, data.n_annotators)

    def in_characters(self, spans: Stretches) -> Marks:
        item, tokens = self.item[self.sequence[spans.start]], self.tokens
        start, end = tokens.start[self.token[spans.start]], tokens.end[self.token[spans.stop - 1]]
        return Marks(item, start - tokens.base[item], end - tokens.base[item], spans.label)


def lay_out(data: Spans) -> Layout:
    """Lay the spans out as tokens. No span may start or end with white space."""
    n_marks, opens = len(data.marks.item), data.opens_reading
    marks = Marks(*map(np.concatenate, zip(data.marks, data.known_marks, strict=True)))
    # The known spans of an item count as one more reading of it.
    reading = np.concatenate([data.reading[data.is_mark], len(data) + data.known_marks.item])
    cuts = np.tile(marks.item, 2), np.concatenate([marks.start, marks.end])
    tokens = place_tokens(_texts(data, marks), *cuts)
    first, depth = tokens.first, _layers(data, reading, marks)

    n_layers = np.ones(data.n_items, np.int64)
    np.maximum.at(n_layers, marks.item, depth + 1)
    item, layer = ranges(np.zeros_like(n_layers), n_layers)
    sequence, token = ranges(first[item], first[item + 1])
    bounds = np.searchsorted(sequence, np.arange(len(item) + 1))
    opening = bounds[np.searchsorted(item, np.arange(data.n_items + 1))]
    shift = (opening[:-1] - first[:-1])[marks.item] + depth * np.diff(first)[marks.item]
    start, stop = (ends + shift for ends in tokens.covering(*marks[:3]))
    is_first = np.diff(sequence, prepend=-1) > 0

    read = data.item[opens]
    owner, position = ranges(opening[read], opening[read + 1])
    moved = (np.searchsorted(owner, np.arange(len(read))) - opening[read])[reading[:n_marks]]
    marked = Stretches(start[:n_marks], stop[:n_marks], data.marks.label)
    own = Stretches(marked.start + moved, marked.stop + moved, marked.label)
    say = np.broadcast_to(data.kin_share, len(data))[opens][owner]
    votes = Votes(position, data.annotator[opens][owner], *_tags(own, is_first[position]), say)
    known = _tags(Stretches(start[n_marks:], stop[n_marks:], data.known_marks.label), is_first)[0]
    known[~data.is_known[item[sequence]]] = UNKNOWN
    return Layout(data, tokens, item, layer, bounds, sequence, token, votes, marked, known)


def _texts(data: Spans, marks: Marks) -> list[str]:
    """An item without a text gets one long word, which only its spans divide."""
    length = np.zeros(data.n_items, np.int64)
    np.maximum.at(length, marks.item, marks.end)
    return [text or "x" * (n + 1) for text, n in zip(data.texts, length.tolist(), strict=True)]


def _tags(spans: Stretches, is_first: np.ndarray) -> tuple[Ints, Ints]:
    """The tag of each position, and the one before it."""
    row, position = ranges(spans.start, spans.stop)
    tag = np.full(len(is_first), OUTSIDE, np.int32)
    tag[position] = 2 + 2 * spans.label[row] + (position > spans.start[row])
    previous = np.where(is_first, OUTSIDE, np.roll(tag, 1))
    tag[(tag == OUTSIDE) & (previous > AFTER)] = AFTER
    return tag, previous


def _layers(data: Spans, reading: Ints, marks: Marks) -> Ints:
    """A span has one layer whoever marks it, so that their votes on it add up."""
    one, other = overlaps(reading, marks, reading, marks)
    if not (one != other).any():
        return np.zeros(len(reading), np.int64)
    rows = np.column_stack(marks)
    spans, code, votes = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    clashes = defaultdict(set)
    for a, b in zip(code[one].tolist(), code[other].tolist(), strict=True):
        if a != b:
            clashes[a].add(b)
    commonness = np.bincount(marks.label)

    def precedence(span: int) -> tuple[bool, int, int, int]:
        """Longer spans come first, but one person's slip must not displace what most marked."""
        _, start, end, label = spans[span]
        is_rare = 2 * votes[span] < max(votes[rival] for rival in clashes[span])
        return is_rare, start - end, start, -commonness[label]

    layer = np.zeros(len(spans), np.int64)
    layer[list(clashes)] = -1
    for span in sorted(clashes, key=precedence):
        free = set(range(MAX_LAYERS)) - {layer[rival] for rival in clashes[span]}
        if not free:
            raise UnsupportedDataError(
                f"More than {MAX_LAYERS} spans of one annotator overlap each other in the item "
                f"{preview(data.items[spans[span, :1]])}. Check their offsets."
            )
        layer[span] = min(free)
    return layer[code]
