"""From what was learned to the probabilities of items, the scores of answers, and the reasons."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, scaled_in_place
from annotrust.engine.jit import item_kernel
from annotrust.engine.lanes import Lanes, add_at, all_classes, log, place_in
from annotrust.engine.shards import Shard, Sums, Votes
from annotrust.methods.auto.annotators import AnnotatorModel
from annotrust.methods.auto.copies import Copies
from annotrust.methods.auto.dependence import Dependence
from annotrust.methods.auto.difficulty import accuracy_given_others, variance_of_ease
from annotrust.methods.auto.em import clamp_gold
from annotrust.methods.auto.guessing import second_opinion, weights_of
from annotrust.methods.auto.likelihood import (
    TINY,
    ShardArrays,
    weigh_batch,
    weigh_items,
    weigh_vote,
)
from annotrust.methods.frames.coin import Tosses
from annotrust.methods.frames.sharded import Scores
from annotrust.stats.calibration import FITTED, pool, tempering
from annotrust.stats.stacking import Judged, Stack, floored_log

MAX_STRETCH = 2.0
"""An explanation scales the votes by at most this, and leaves the rest unexplained."""
MAX_LOG_ODDS = 80.0
"""Odds much beyond this would overflow in single precision."""


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """Judges a shard's items, leaving out of the counts those that are in them."""

    model: AnnotatorModel
    copies: Copies
    guessing: Tosses
    dependence: Dependence
    is_pooled: bool
    stack: Stack | None = None
    accuracy_offset: Floats
    """Per annotator, by how much the stack moved their log odds of being right."""

    @property
    def lead(self) -> float:
        """The lead of the crowd's answers over guesses, from 0 to 1."""
        model, (right, wrong) = self.model, self.model.prior.skill
        chance = 1 / max(len(model.shares), 2)
        accuracy = (model.right.sum() + right) / (model.total.sum() + right + wrong)
        return float((accuracy - chance) / (1 - chance))

    @property
    def doubt(self) -> float:
        """The weight of MACE, and of the vote, beside the model's 1."""
        return self.is_pooled * self.dependence.doubt

    @property
    def power(self) -> float:
        return tempering(self.lead, **FITTED[Annotations.answer]) if self.is_pooled else 1.0

    def score(self, shard: Shard) -> Scores:
        """Replace the shard's posterior by the final probabilities."""
        final, raw = self.judge(shard)
        variance = self.is_pooled * variance_of_ease(self.dependence)
        expected, effect = accuracy_given_others(shard, self.model, variance, self.accuracy_offset)
        if self.stack is not None:
            final, raw = (j._replace(probabilities=self.stack.apply(j)) for j in (final, raw))
        shard.posterior[:] = final.probabilities
        shard.state["raw_correct"] = raw.probabilities[shard.item, shard.votes.label]
        clamp_gold(shard)
        right, wrong = self.model.prior.skill.tolist()
        odds = np.exp(effect.clip(max=MAX_LOG_ODDS, out=effect), out=effect)
        missed = np.divide(wrong, right * odds + wrong, out=odds)
        difficulty = np.einsum("ik,ik->i", shard.posterior, missed)
        return Scores(expected, difficulty=difficulty, raw_correct=shard.state["raw_correct"])

    def raw(self, shard: Shard) -> Floats:
        """The probabilities by the model, whatever the items' gold. Sets the votes' weights."""
        shard.state["vote_weight"] = self.copies.vote_weights(shard, shard.voice)
        arrays, raw = ShardArrays.of(shard, self.model), np.empty_like(shard.posterior)
        weigh_items(shard, self.model, arrays, raw)
        raw += arrays.log_prior
        raw -= np.take_along_axis(raw, raw.argmax(axis=1)[:, None], axis=1)
        return scaled_in_place(np.exp(raw, out=raw))

    def judge(self, shard: Shard) -> tuple[Judged, Judged]:
        """The items by the pool of the model, MACE and the vote, and by the model alone."""
        raw, (offsets, annotator, label, gold) = self.raw(shard), shard.votes
        arrays = ShardArrays.of(shard, self.model)
        votes = np.diff(offsets), annotator, label, np.broadcast_to(arrays.vote_weight, label.shape)
        if not self.is_pooled:
            return (alone := Judged(raw, gold, *votes)), alone
        # One more vote is spread over the classes, and an expert's counts for more.
        voted = np.full_like(raw, 1 / shard.n_classes)
        say = (shard.voice * shard.kin_share * np.exp(arrays.shift)).astype(voted.dtype)
        add_at(voted, (shard.item, label), np.broadcast_to(say, label.shape))
        guessed = second_opinion(shard, self.model, weights_of(shard, self.guessing))
        # MACE knows no class shares, and without any would doubt even a class that all items have.
        guessed *= np.sqrt(self.model.shares).astype(guessed.dtype)
        guessed, voted = scaled_in_place(guessed), scaled_in_place(voted)
        left = self._left_by_content(arrays.log_prior).astype(voted.dtype)
        final = pool((raw, guessed, voted), (1, self.doubt, self.doubt * left[:, None]), self.power)
        return Judged(final, gold, *votes), Judged(raw, gold, *votes)

    def _left_by_content(self, log_prior: Floats) -> Floats:
        """The share of each item's doubt that remains, and so of the weight of the plain vote.

        Content is a witness apart from the annotators, unless they are rules that read it.
        """
        given, usual = (
            1 - np.exp(2 * p).sum(axis=-1) for p in (log_prior, self.model.prior.log_prior)
        )
        return np.asarray(
            np.clip((given + 1e-9) / (usual + 1e-9), self.model.rule_precision.any(), 1)
        )

    def explain(self, shard: Shard) -> Iterator[Floats]:
        """Per item, (1 + votes, true): what the prior and each vote add to its log odds.

        The members' own steps are mixed, and then scaled so that they add up to the pool.
        """
        (judged, _), stack = self.judge(shard), self.stack
        _, annotator, label, _ = votes = shard.votes
        priors, added = (np.empty((len(x), shard.n_classes)) for x in (votes.gold, label))
        _list_steps(shard, self.model, ShardArrays.of(shard, self.model), priors, added)
        guessed = judged.vote_weight * weights_of(shard, self.guessing)[annotator, label]
        added[np.arange(len(label)), label] += self.doubt * (guessed + 1)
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
            added[row, k] = shard.vote_weight[place_in(shard.vote_weight, row)] * log(
                step[k] + TINY
            )
    return 0.0


def judge_gold(shard: Shard, scorer: Scorer) -> Sums:
    """The gold items as `Judged`, in a list, since lists add up over shards."""
    return ([scorer.judge(shard.take(np.flatnonzero(shard.votes.gold >= 0)))[0]],)


def count_right(shard: Shard, scorer: Scorer, stack: Stack) -> Sums:
    """Per annotator, the expected number of right answers before and after stacking."""
    judged, _ = scorer.judge(shard)
    item, n = judged.item, shard.n_annotators
    return tuple(
        np.bincount(judged.annotator, probabilities[item, judged.label], n)
        for probabilities in (judged.probabilities, stack.apply(judged))
    )


def _scaled_to(steps: Floats, logs: Floats) -> Floats:
    """Scale each class's log odds against the winner so that the steps add up to `logs`."""
    steps, wanted = steps - steps[:, [logs.argmax()]], logs - logs.max()
    found = steps.sum(axis=0)
    factor = np.divide(wanted, found, out=np.ones_like(found), where=found < 0)
    return np.asarray(steps * np.minimum(factor, MAX_STRETCH))
