"""The referee's E step: one compiled walk over a shard, which never visits every class."""

from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats, Ints
from annotrust.engine.jit import kernel, lean_kernel
from annotrust.engine.shards import Votes


class Record(NamedTuple):
    """Sums over the answers that can be checked; `p` is the chance that an answer is right."""

    given: Floats  # (annotator, class): how often they gave it
    right: Floats  # (annotator, class): the sum of p over those answers
    met: Floats  # (annotator, class): how often it was the true class of their item
    squares: Floats  # (annotator,): the sum of p squared
    classes: Floats  # (class,): how many of the items it is the true class of


@kernel
def check_items(
    votes: Votes, voice: Ints, shares: Floats, weight: Floats, record: Record
) -> Floats:
    """The E step, which adds to `record` and returns `p`.

    An item's posterior is `rest * shares`, plus `extra` on the few classes that got a vote. Only
    the first answer of each voice enters it, adding its `weight` to the log odds of its class.
    """
    given, right, met, squares, classes = record
    p = np.full(len(votes.label), np.nan)
    speaker = np.full(len(voice), -1)  # The row in which each voice last spoke.
    score, extra = np.zeros(len(shares)), np.zeros(len(shares))
    voted, voted_on = np.zeros(len(shares), np.int64), np.full(len(shares), -1)
    rest_met, rest_classes = np.zeros(len(voice)), 0.0
    for i in range(len(votes.gold)):
        start, stop, gold = votes.offsets[i], votes.offsets[i + 1], votes.gold[i]
        n_voices = n_voted = 0
        for row in range(start, stop):
            j, k = votes.annotator[row], votes.label[row]
            if voted_on[k] != i:
                voted_on[k], voted[n_voted], score[k], extra[k] = i, k, 0.0, 0.0
                n_voted += 1
            if speaker[voice[j]] < start:
                speaker[voice[j]] = row
                score[k] += weight[row]
                n_voices += 1
        if gold >= 0:
            rest, n_voted, voted[0], extra[gold] = 0.0, 1, gold, 1.0
        elif n_voices > 1:
            rest = _settle(voted, n_voted, score, shares, extra)
        else:
            continue
        rest_classes += rest
        for n in range(n_voted):
            classes[voted[n]] += extra[voted[n]]
        for row in range(start, stop):
            j, k = votes.annotator[row], votes.label[row]
            p[row] = rest * shares[k] + extra[k]
            if speaker[voice[j]] != row:
                p[row] = _instead_of(votes.label, speaker[voice[j]], row, p, weight)
            given[j, k] += 1
            right[j, k] += p[row]
            squares[j] += p[row] ** 2
            rest_met[j] += rest
            for n in range(n_voted):
                met[j, voted[n]] += extra[voted[n]]
    for k in range(len(shares)):
        classes[k] += rest_classes * shares[k]
    for j in range(len(voice)):
        for k in range(len(shares)):
            met[j, k] += rest_met[j] * shares[k]
    return p


@lean_kernel
def _instead_of(label: Ints, spoken: int, row: int, p: Floats, weight: Floats) -> float:
    """What `p[row]` would be if that answer had entered the posterior in place of `spoken`."""
    gone, own = np.exp(-weight[spoken]), p[row] * np.exp(weight[row])
    if label[spoken] == label[row]:
        return own * gone / (own * gone + 1 - p[row])
    return own / (own + p[spoken] * gone + max(1 - p[row] - p[spoken], 0.0))


@lean_kernel
def _settle(voted: Ints, n_voted: int, score: Floats, shares: Floats, extra: Floats) -> float:
    """Turn the scores of the voted classes into their `extra`, and return `rest`."""
    top, unvoted = -np.inf, 1.0
    for n in range(n_voted):
        top = max(top, score[voted[n]])
        unvoted -= shares[voted[n]]
    rest = 0.0
    if n_voted < len(shares):
        top = max(top, 0.0)
        rest = np.exp(-top)
    total = rest * unvoted
    for n in range(n_voted):
        extra[voted[n]] = shares[voted[n]] * np.exp(score[voted[n]] - top)
        total += extra[voted[n]]
    for n in range(n_voted):
        extra[voted[n]] = (extra[voted[n]] - rest * shares[voted[n]]) / total
    return rest / total
