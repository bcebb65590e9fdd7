"""From what was learned to the probabilities of items, the scores of answers, and the reasons."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy

from annotrust.core.arrays import Floats, Ints, ranges
from annotrust.engine.jit import item_kernel
from annotrust.engine.lanes import Lanes, add_to_class, all_classes, log, place_in, vote_in
from annotrust.engine.shards import Shard, Sums, Votes
from annotrust.methods.auto.annotators import AnnotatorModel
from annotrust.methods.auto.copies import Copies
from annotrust.methods.auto.damping import Damping, damp
from annotrust.methods.auto.difficulty import accuracy_given_others
from annotrust.methods.auto.em import clamp_gold
from annotrust.methods.auto.gold import Judged, Stack, floored_log
from annotrust.methods.auto.likelihood import (
    TINY,
    ShardArrays,
    one_coin_evidence,
    weigh_batch,
    weigh_items,
    weigh_vote,
)
from annotrust.methods.frames.sharded import Scores

MAX_STRETCH = 2.0
"""An explanation scales the votes by at most this, and leaves the rest unexplained."""
MAX_LOG_ODDS = 80.0
"""Odds much beyond this would overflow in single precision."""


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """Judges a shard's items, leaving out of the counts those that are in them."""

    model: AnnotatorModel
    copies: Copies
    damping: Damping
    ease_variance: float
    stack: Stack | None = None
    accuracy_offset: Floats
    """Per annotator, by how much the stack moved their log odds of being right."""

    def score(self, shard: Shard) -> Scores:
        """Replace the shard's posterior by the final probabilities."""
        shard.state["vote_weight"] = self.copies.vote_weights(shard)
        expected, effect = accuracy_given_others(
            shard, self.model, self.ease_variance, self.accuracy_offset
        )
        judged = self.judge(shard, out=shard.posterior)
        if self.stack is not None:
            shard.posterior[:] = self.stack.apply(judged)
        clamp_gold(shard)
        effect += scipy.special.logit(self.model.prior.accuracies()).astype(effect.dtype)
        odds = np.exp(effect.clip(max=MAX_LOG_ODDS, out=effect), out=effect)
        wrong = np.reciprocal(np.add(odds, 1, out=odds), out=odds)
        return Scores(expected, difficulty=np.einsum("ik,ik->i", shard.posterior, wrong))

    def judge(self, shard: Shard, out: Floats | None = None) -> Judged:
        """The items' damped probabilities, whatever their gold."""
        arrays, (offsets, annotator, label, gold) = ShardArrays.of(shard, self.model), shard.votes
        out = np.empty_like(shard.posterior) if out is None else out
        weigh_items(shard, self.model, arrays, out)
        damp(shard, self.damping, arrays.vote_weight, arrays.log_prior, out)
        vote_weight = np.broadcast_to(arrays.vote_weight, label.shape)
        return Judged(out, gold, np.diff(offsets), annotator, label, vote_weight)

    def explain(self, shard: Shard) -> Iterator[Floats]:
        """Per item, (1 + votes, true): what the prior and each vote add to its log odds.

        Damping acts on their sum, so each is scaled as that sum was.
        """
        shard.state["vote_weight"] = self.copies.vote_weights(shard)
        _, _, label, _ = votes = shard.votes
        priors, added = (np.empty((len(x), shard.n_classes)) for x in (votes.gold, label))
        _list_steps(shard, self.model, ShardArrays.of(shard, self.model), priors, added)
        judged, stack = self.judge(shard), self.stack
        finals = judged.probabilities if stack is None else stack.apply(judged)
        weights = np.zeros(0) if stack is None else stack.weights(judged)
        for i, (start, stop) in enumerate(pairwise(votes.offsets)):
            steps = np.vstack([priors[i], added[start:stop]])
            if stack is not None:
                steps = stack.model * _scaled_to(steps, floored_log(judged.probabilities[i]))
                steps[0] += stack.classes
                steps[np.arange(1, len(steps)), label[start:stop]] += weights[start:stop]
            # A posterior with a 0 in it is that of a known answer, which is a step apart.
            final = shard.posterior[i] if shard.posterior[i].all() else finals[i]
            yield _scaled_to(steps, np.log(final.astype(float) + TINY))


@item_kernel
def _list_steps(
    i: Lanes,
    rows: Lanes,
    work: Lanes,
    votes: Votes,
    model: AnnotatorModel,
    shard: ShardArrays,
    priors: Floats,
    added: Floats,
) -> float:
    step, accuracy = work[0], work[1]
    weigh_batch(model, votes, shard, i, rows, step)
    for k in all_classes(step):
        priors[i, k] = step[k] + shard.log_prior[place_in(shard.log_prior, i), k]
    for row in rows:
        weigh_vote(model, votes, shard, i, row, step, accuracy)
        for k in all_classes(step):
            step[k] = (1 - model.one_coin_share) * log(step[k] + TINY)
        add_to_class(step, vote_in(votes, row)[1], one_coin_evidence(model, accuracy))
        for k in all_classes(step):
            added[row, k] = shard.vote_weight[place_in(shard.vote_weight, row)] * step[k]
    return 0.0


def judge_gold(shard: Shard, scorer: Scorer) -> Sums:
    """The gold items as `Judged`, in a list, since lists add up over shards."""
    return ([scorer.judge(part_of(shard, np.flatnonzero(shard.votes.gold >= 0)))],)


def count_right(shard: Shard, scorer: Scorer, stack: Stack) -> Sums:
    """Per annotator, the expected number of right answers before and after stacking."""
    judged = scorer.judge(shard)
    item, n = judged.item, shard.n_annotators
    return tuple(
        np.bincount(judged.annotator, probabilities[item, judged.label], n)
        for probabilities in (judged.probabilities, stack.apply(judged))
    )


def part_of(shard: Shard, items: Ints) -> Shard:
    """A copy of some of a shard's items, with their part of what `ShardArrays` reads."""
    offsets, annotator, label, gold = shard.votes
    start, stop = offsets[items], offsets[items + 1]
    _, rows = ranges(start, stop)
    places = {"counted": items, "log_prior": items, "vote_weight": rows, "shift": rows}
    state = {
        name: array[place_in(array, places[name])]
        for name, array in shard.state.items()
        if name in places
    }
    votes = Votes.of(stop - start, annotator[rows], label[rows], gold[items])
    return Shard(votes, shard.n_annotators, shard.posterior[items], state)


def _scaled_to(steps: Floats, logs: Floats) -> Floats:
    """Scale each class's log odds against the winner so that the steps add up to `logs`."""
    steps, wanted = steps - steps[:, [logs.argmax()]], logs - logs.max()
    found = steps.sum(axis=0)
    factor = np.divide(wanted, found, out=np.ones_like(found), where=found < 0)
    return np.asarray(steps * np.minimum(factor, MAX_STRETCH))
