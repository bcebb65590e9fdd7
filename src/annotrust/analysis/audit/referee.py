"""The audit's own model of the crowd, by which each answer is checked against the others.

A method's posterior will not do for this: a vote share is no probability, and a damped or an
overconfident posterior would bias every accuracy. It only tells the referee where to start.

Per annotator and class the referee learns a hit rate, P(gives it | it is true), and a false
rate, P(gives it | it is not). A vote multiplies the odds of its class by their ratio. That is
Dawid and Skene's model for two classes, and costs no more per vote for a thousand.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from annotrust.core.arrays import Floats, Ints, normalize
from annotrust.engine.jit import kernel
from annotrust.engine.shards import Shard, Shards, Sums, Votes

PRIOR_LABELS = 3.0  # How many labels the crowd's accuracy is worth, before seeing someone's own.
POOLING = 5.0  # The same for their overall accuracy, in the rates of one class.
TOLERANCE = 1e-4
MAX_ROUNDS = 100
WORK = 80_000_000  # Annotations and table cells over all rounds, which bounds the time.


class Record(NamedTuple):
    """Sums over the answers that can be checked; `p` is the chance that an answer is right."""

    given: Floats  # (annotator, class): how often they gave it
    right: Floats  # (annotator, class): the sum of p over those answers
    met: Floats  # (annotator, class): how often it was the true class of their item
    squares: Floats  # (annotator,): the sum of p squared
    classes: Floats  # (class,): how many of the items it is the true class of


@dataclass(frozen=True, eq=False)
class Referee:
    """What a `Record` says about each annotator."""

    record: Record
    voice: Ints
    """Annotators with the same number count as one, and cannot vouch for each other."""

    @cached_property
    def n_checked(self) -> Floats:
        return self.record.given.sum(axis=1)

    @cached_property
    def class_shares(self) -> Floats:
        return normalize(self.record.classes + 1)

    @cached_property
    def accuracy(self) -> Floats:
        right = self.record.right.sum(axis=1)
        crowd = (right.sum() + 1.5) / (self.n_checked.sum() + 2)
        return (right + PRIOR_LABELS * min(crowd, 0.85)) / (self.n_checked + PRIOR_LABELS)

    def hit_rate(self, who: Ints | slice = slice(None)) -> Floats:
        right = self.record.right[who] + POOLING * self.accuracy[who, None]
        return right / (self.record.met[who] + POOLING)

    def false_rate(self, who: Ints | slice = slice(None)) -> Floats:
        given, right, met = (table[who] for table in self.record[:3])
        wrong = given - right + POOLING * (1 - self.accuracy[who, None])
        other_classes = max(given.shape[1] - 1, 1)
        return wrong / (self.n_checked[who, None] - met + POOLING * other_classes)

    @cached_property
    def evidence(self) -> Floats:
        """How many answers to items of known class would tell as much about each accuracy.

        This is the size of the Beta that has the slope and curvature of the likelihood. An
        answer whose `p` only repeats its annotator's accuracy adds nothing to it, which is how
        nobody vouches for themselves.
        """
        a, right = self.accuracy, self.record.right.sum(axis=1)
        size = (self.record.squares - right) / (a * (1 - a)) + self.n_checked
        return np.clip(size, 0, self.n_checked)


def appoint(shards: Shards, voice: Ints) -> Referee:
    """Fit a referee by EM, from the posterior that the shards hold.

    Each shard is left with `p` in `state["checked"]`: NaN for an answer that nothing checks.
    """
    shape = shards.shape
    work = shape.n_annotations + 2 * shape.n_annotators * shape.n_classes
    referee = Referee(Record(*shards.sweep(_first_record)), voice)
    for _ in range(int(np.clip(WORK // max(work, 1), 2, MAX_ROUNDS))):
        weight = np.log(referee.hit_rate() / referee.false_rate())
        before = referee.accuracy
        referee = Referee(Record(*shards.sweep(_check, voice, referee.class_shares, weight)), voice)
        if np.abs(referee.accuracy - before).max(initial=0) < TOLERANCE:
            break
    return referee


def _first_record(shard: Shard) -> Sums:
    votes, posterior, item = shard.votes, shard.posterior, shard.item
    table = (shard.n_annotators, shard.n_classes)
    p = posterior[item, votes.label]
    given, right = (
        sparse.coo_array((values, (votes.annotator, votes.label)), shape=table).toarray()
        for values in (np.ones(len(p)), p)
    )
    entries = (np.ones(len(p)), votes.annotator, votes.offsets)
    met = sparse.csc_array(entries, shape=(shard.n_annotators, len(posterior))) @ posterior
    return given, right, met, np.zeros(shard.n_annotators), met.sum(axis=0)


def _check(shard: Shard, voice: Ints, shares: Floats, weight: Floats) -> Sums:
    tables = (np.zeros(weight.shape) for _ in range(3))
    record = Record(*tables, np.zeros(shard.n_annotators), np.zeros(shard.n_classes))
    shard.state["checked"] = _check_items(shard.votes, voice, shares, weight, record)
    return record


@kernel
def _check_items(
    votes: Votes, voice: Ints, shares: Floats, weight: Floats, record: Record
) -> Floats:
    """The E step, which adds to `record` and returns `p`.

    An item's posterior is `rest * shares`, plus `extra` on the few classes that got a vote.
    """
    given, right, met, squares, classes = record
    p = np.full(len(votes.label), np.nan)
    speakers = np.zeros(len(voice))
    score, extra = np.zeros(len(shares)), np.zeros(len(shares))
    voted, voted_on = np.zeros(len(shares), np.int64), np.full(len(shares), -1)
    rest_met, rest_classes = np.zeros(len(voice)), 0.0
    for i in range(len(votes.gold)):
        start, stop, gold = votes.offsets[i], votes.offsets[i + 1], votes.gold[i]
        n_voices = n_voted = 0
        for row in range(start, stop):
            n_voices += speakers[voice[votes.annotator[row]]] == 0
            speakers[voice[votes.annotator[row]]] += 1
        for row in range(start, stop):
            j, k = votes.annotator[row], votes.label[row]
            if voted_on[k] != i:
                voted_on[k], voted[n_voted], score[k] = i, k, 0.0
                n_voted += 1
            score[k] += weight[j, k] / speakers[voice[j]]
        for row in range(start, stop):
            speakers[voice[votes.annotator[row]]] = 0
        if gold >= 0:
            for n in range(n_voted):
                extra[voted[n]] = 0.0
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


@kernel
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
