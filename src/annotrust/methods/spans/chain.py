"""The chain of true tags: which may follow which, and the posterior of tags and of whole spans.

With K classes there are 2K + 2 tags: outside a span, just after one, and the beginning and the
inside of a span of each class. The tag after a span lets an annotator's stopping there be evidence.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Bools, Floats, Ints

OUTSIDE, AFTER, BEGIN, INSIDE = 0, 1, slice(2, None, 2), slice(3, None, 2)
TINY = 1e-300
LONGEST = 2000
"""Tokens in a sequence. Each takes a step of NumPy, which all the sequences share."""


def allowed(n_classes: int) -> Bools:
    """(previous tag, tag). A sequence starts as if after `OUTSIDE`."""
    may = np.zeros((2 * n_classes + 2,) * 2, bool)
    may[:2, OUTSIDE] = may[2:, AFTER] = may[:, BEGIN] = True
    may[BEGIN, INSIDE] = may[INSIDE, INSIDE] = np.eye(n_classes, dtype=bool)
    return may


class Chain(NamedTuple):
    """The posterior over the tags of all sequences."""

    tags: Floats
    """(token, tag)."""
    onward: Floats
    """(token, tag): the chance that the span goes on to the next token, given this tag."""
    transitions: Floats
    """(previous tag, tag): expected counts."""
    log_likelihood: float

    @classmethod
    def of(cls, log_emission: Floats, transition: Floats, bounds: Ints) -> "Chain":
        """Sequence `s` has the tokens from `bounds[s]` up to `bounds[s + 1]`."""
        top = log_emission.max(axis=1, keepdims=True)
        # The floor keeps every allowed path possible, however many annotators speak against it.
        emission = np.exp(np.maximum(log_emission - top, -100))
        bounds = _with_cuts(bounds, emission[:, : AFTER + 1].sum(axis=1) / emission.sum(axis=1))
        length = np.diff(bounds)
        place = np.arange(len(emission)) - bounds[:-1].repeat(length)
        order = np.lexsort((-length.repeat(length), place))
        found = _forward_backward(emission[order], transition, np.bincount(place, minlength=1))
        back = np.argsort(order)
        total = found.log_likelihood + float(top.sum())
        return cls(found.tags[back], found.onward[back], found.transitions, total)

    def probability(self, start: Ints, stop: Ints, label: Ints) -> Floats:
        """The chance that the tokens from `start` up to `stop` are exactly one span of a class."""
        begin, last, is_long = 2 + 2 * label, stop - 1, stop - start > 1
        logs = np.log(self.onward[:, INSIDE] + TINY).cumsum(axis=0)
        middle = logs[np.maximum(last - 1, start), label] - logs[start, label]
        reaches_last = np.where(is_long, self.onward[start, begin] * np.exp(middle), 1)
        chance = self.tags[start, begin] * reaches_last * (1 - self.onward[last, begin + is_long])
        return np.clip(chance, 0, 1)

    def likely_spans(self, sequence: Ints, least: float = 0.1) -> tuple[Ints, Ints, Ints]:
        """The start, stop and class of each likely beginning with the next few likely ends."""
        n = len(self.tags)
        ending = self.tags * (1 - self.onward)
        begins = np.flatnonzero(least < self.tags[:, BEGIN].T)
        ends = np.flatnonzero(least < (ending[:, BEGIN] + ending[:, INSIDE]).T)
        following = np.searchsorted(ends, begins)[:, None] + np.arange(3)
        row, _ = np.nonzero(exists := following < len(ends))
        (label, start), (other, last) = divmod(begins[row], n), divmod(ends[following[exists]], n)
        keep = (label == other) & (sequence[start] == sequence[last])
        return start[keep], last[keep] + 1, label[keep]


def _with_cuts(bounds: Ints, outside: Floats) -> Ints:
    """Cut long sequences just after the tokens that are surest to be `outside`, if any are."""
    cuts = [
        start + outside[start : start + LONGEST // 2].argmax()
        for s in np.flatnonzero(np.diff(bounds) > LONGEST)
        for start in range(bounds[s] + LONGEST // 2, bounds[s + 1] - LONGEST // 2, LONGEST // 2)
    ]
    return np.union1d(bounds, np.array([k + 1 for k in cuts if outside[k] > 0.99], int))


def _forward_backward(emission: Floats, transition: Floats, n_alive: Ints) -> Chain:
    """All sequences in step. The rows are all their first tokens, then all the second, and so on.

    The longest come first, so each step's `n_alive` tokens follow the first of the step before.
    """
    edges = np.append(0, n_alive.cumsum()).tolist()
    steps = [(slice(a, a + c - b), slice(b, c)) for (a, b), (_, c) in pairwise(pairwise(edges))]
    first, scale = slice(*edges[:2]), np.ones((len(emission), 1))
    tags, onward, counts = emission.copy(), np.zeros_like(emission), np.zeros_like(transition)
    for before, now in [(None, first), *steps]:
        tags[now] *= transition[OUTSIDE] if before is None else tags[before] @ transition
        scale[now] = tags[now].sum(axis=1, keepdims=True)
        tags[now] /= scale[now]
    beta, tag = np.ones_like(emission), np.arange(len(transition))
    goes_on = transition[tag, tag | 1] * (tag > AFTER)
    for before, now in reversed(steps):
        ahead = emission[now] * beta[now] / scale[now]
        beta[before] = ahead @ transition.T
        counts += tags[before].T @ ahead
        onward[before] = goes_on * ahead[:, tag | 1] / beta[before]
    tags *= beta
    counts *= transition
    counts[OUTSIDE] += tags[first].sum(axis=0)
    return Chain(tags, onward, counts, float(np.log(scale).sum()))
