"""The audit's own model of the crowd, by which each answer is checked against the others.

A method's posterior will not do for this: a vote share is no probability, and a damped or an
overconfident posterior would bias every accuracy. It only tells the referee where to start.

Per annotator and class the referee learns a hit rate, P(gives it | it is true), and a false
rate, P(gives it | it is not). A vote multiplies the odds of its class by their ratio. That is
Dawid and Skene's model for two classes, and costs no more per vote for a thousand.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from annotrust.analysis.audit.checking import Record, check_items
from annotrust.core.arrays import Bools, Floats, Ints, normalize
from annotrust.engine.shards import Shard, Shards, Sums

PRIOR_LABELS = 4.0  # How many labels the crowd's accuracy is worth, before seeing someone's own.
POOLING = 5.0  # The same for their overall accuracy, in the rates of one class.
BLOCK_CELLS = 100_000
TOLERANCE = 1e-4
MAX_ROUNDS = 100
WORK = 80_000_000  # Annotations and table cells over all rounds, which bounds the time.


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
        # At least one of the prior's labels is wrong, so that a short clean run proves little.
        prior = min(PRIOR_LABELS * crowd, PRIOR_LABELS - 1)
        return (right + prior) / (self.n_checked + PRIOR_LABELS)

    @cached_property
    def one_class(self) -> Bools:
        """Who never gives a second class: a labelling rule, or someone who does not look."""
        return np.asarray(self.record.given.max(axis=1) == self.n_checked)

    def weights(self) -> Floats:
        """(annotator, class): what a vote adds to the log odds of its class."""
        parts = [np.log(self.hit_rate(who) / self.false_rate(who)) for who in self.blocks()]
        return np.concatenate(parts)

    def blocks(self) -> Iterator[slice]:
        """The annotators in runs whose tables are small enough to copy freely."""
        size = BLOCK_CELLS // len(self.class_shares) + 1
        return (slice(start, start + size) for start in range(0, len(self.voice) + 1, size))

    def hit_rate(self, who: Ints | slice) -> Floats:
        right = self.record.right[who] + POOLING * self.accuracy[who, None]
        return right / (self._met(who) + POOLING)

    def false_rate(self, who: Ints | slice) -> Floats:
        given, right, met = self.record.given[who], self.record.right[who], self._met(who)
        wrong = given - right + POOLING * (1 - self.accuracy[who, None])
        other_classes = max(given.shape[1] - 1, 1)
        return wrong / (self.n_checked[who, None] - met + POOLING * other_classes)

    def _met(self, who: Ints | slice) -> Floats:
        """A rule speaks through the items that it picks, so it is measured against all items."""
        everything = self.n_checked[who, None] * self.class_shares
        return np.where(self.one_class[who, None], everything, self.record.met[who])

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

    A shard's `state["fitness"]`, if any, is added to the weight of each of its votes.
    Each shard is left with `p` in `state["checked"]`: NaN for an answer that nothing checks.
    """
    shape = shards.shape
    work = shape.n_annotations + 2 * shape.n_annotators * shape.n_classes
    referee = Referee(Record(*shards.sweep(_first_record)), voice)
    for _ in range(int(np.clip(WORK // max(work, 1), 2, MAX_ROUNDS))):
        before, shares, weight = referee.accuracy, referee.class_shares, referee.weights()
        del referee  # With many classes its tables are large, and the sweep makes new ones.
        referee = Referee(Record(*shards.sweep(_check, voice, shares, weight)), voice)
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
    given, right, met = np.zeros((3, *weight.shape))
    record = Record(given, right, met, np.zeros(shard.n_annotators), np.zeros(shard.n_classes))
    own = weight[shard.votes.annotator, shard.votes.label] + shard.state.get("fitness", 0.0)
    shard.state["checked"] = check_items(shard.votes, voice, shares, own, record)
    return record
