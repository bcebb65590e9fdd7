"""The likelihood of an item's votes, with that item left out of every annotator's counts."""

from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats
from annotrust.engine.jit import item_kernel
from annotrust.engine.kernels import count_vote
from annotrust.engine.lanes import (
    Lanes,
    add_to_class,
    all_classes,
    anywhere,
    choose,
    classes_of,
    exp,
    inlined,
    larger,
    log,
    place_in,
    plus,
    softmax_with_gold,
    summed,
    vote_in,
)
from annotrust.engine.shards import Shard, Votes
from annotrust.methods.auto.annotators import AnnotatorModel

TINY = 1e-300
_FLUSH_EVERY = 12
"""Likelihoods are multiplied this many at a time before their logarithm is taken."""


class ShardArrays(NamedTuple):
    """Everything known about a shard's items. An array with one row holds for all of them."""

    posterior: Floats  # (item, true)
    counted: Floats  # (item,): 1 if the item's posterior is in the counts, else 0
    log_prior: Floats  # (item, true)
    vote_weight: Floats  # (annotation,): below 1 where copies of the annotator also answered
    shift: Floats  # (annotation,): how the item changes the annotator's log odds of being right

    @classmethod
    def of(cls, shard: Shard, model: AnnotatorModel) -> "ShardArrays":
        """The arrays in `shard.state`, with neutral ones for those that have not been set."""
        state = shard.state
        return cls(
            posterior=shard.posterior,
            counted=state["counted"] if "counted" in state else np.zeros(len(shard.posterior)),
            log_prior=state.get("log_prior", model.prior.log_prior[None]),
            vote_weight=state.get("vote_weight", np.ones(1)),
            shift=state.get("shift", np.zeros(1)),
        )


@inlined
def weigh_vote(
    model: AnnotatorModel,
    votes: Votes,
    shard: ShardArrays,
    i: Lanes,
    row: Lanes,
    likelihood: Lanes,
    accuracy: Lanes,
) -> None:
    """Fill in, per true class, the `likelihood` of a vote and its annotator's `accuracy`."""
    (j, given), n_classes = vote_in(votes, row), len(accuracy)
    prior, counts, counted = model.prior, model.counts.confusions, shard.counted[i]
    own, m = counted * shard.posterior[i, given], prior.row_weight
    right = larger(model.right[j] - own, 0.0)
    wrong = larger(model.total[j] - counted - right, 0.0)
    missing = (wrong + prior.skill[1]) / (right + wrong + prior.skill[0] + prior.skill[1])

    if model.own_tables:
        for k in classes_of(accuracy):
            share = counted * shard.posterior[i, k]
            scale = 1 / (larger(model.seen[j, k] - share, 0.0) + m)
            errors = larger(counts[j, given, k] - share, 0.0) + m * missing * prior.spread[given, k]
            hits = larger(counts[j, k, k] - choose(k == given, share, 0.0), 0.0)
            accuracy[k] = (hits + m * (1 - missing)) * scale
            likelihood[k] = choose(k == given, accuracy[k], errors * scale)
    else:
        habit, scale = larger(model.counts.wrong[j, given] - (counted - own), 0.0), 1 / (wrong + m)
        for k in classes_of(accuracy):
            errors = missing * (habit + m * prior.spread[given, k]) * scale
            likelihood[k], accuracy[k] = choose(k == given, 1 - missing, errors), 1 - missing

    precision = model.rule_precision[j]
    if anywhere(precision > 0):
        for k in classes_of(accuracy):
            as_rule = choose(k == given, precision, (1 - precision) / max(n_classes - 1, 1))
            likelihood[k] = choose(precision > 0, as_rule, likelihood[k])
            accuracy[k] = choose(precision > 0, precision, accuracy[k])

    shift = shard.shift[place_in(shard.shift, row)]
    if anywhere(shift != 0):
        gain = exp(shift)
        for k in classes_of(accuracy):
            scale = 1 / (1 + accuracy[k] * (gain - 1))
            likelihood[k] *= choose(k == given, gain * scale, scale)
            accuracy[k] *= gain * scale


@inlined
def raise_to(likelihood: Lanes, vote_weight: Lanes) -> None:
    if anywhere(vote_weight != 1):
        for k in classes_of(likelihood):
            likelihood[k] = exp(vote_weight * log(likelihood[k] + TINY))


@inlined
def weigh_batch(
    model: AnnotatorModel, votes: Votes, shard: ShardArrays, i: Lanes, rows: Lanes, ratio: Lanes
) -> None:
    """Fill in the log `ratio` of the class mix in its annotators' batches to the overall mix."""
    batches, counted = model.batches, shard.counted[i]
    for k in classes_of(ratio):
        ratio[k] = 0.0
    if len(rows) == 0 or batches.weight == np.inf:
        return
    for row in rows:
        j, size = vote_in(votes, row)[0], 0.0
        for k in all_classes(ratio):
            size = plus(size, batches.classes[j, k])
        scale = 1 / ((larger(size - counted, 0.0) + batches.weight) * len(rows))
        for k in classes_of(ratio):
            elsewhere = larger(batches.classes[j, k] - counted * shard.posterior[i, k], 0.0)
            ratio[k] += (elsewhere / model.shares[k] + batches.weight) * scale
    for k in classes_of(ratio):
        ratio[k] = log(ratio[k])


@inlined
def weigh_item(
    model: AnnotatorModel, votes: Votes, shard: ShardArrays, i: Lanes, rows: Lanes, work: Lanes
) -> None:
    """Leave in `work[0]` the log evidence of an item's votes and of who gave them, per class."""
    evidence, product, likelihood, accuracy = work[0], work[1], work[2], work[3]
    left = len(rows)
    weigh_batch(model, votes, shard, i, rows, evidence)
    for k in classes_of(evidence):
        product[k] = 1.0
    pull = model.vote_pull if len(rows) > 1 else 0.0
    for row in rows:
        weigh_vote(model, votes, shard, i, row, likelihood, accuracy)
        vote_weight = shard.vote_weight[place_in(shard.vote_weight, row)]
        add_to_class(evidence, vote_in(votes, row)[1], vote_weight * pull)
        raise_to(likelihood, vote_weight)
        for k in classes_of(evidence):
            product[k] *= likelihood[k]
        left -= 1
        if left % _FLUSH_EVERY == 0:
            for k in classes_of(evidence):
                evidence[k] += log(product[k] + TINY)
                product[k] = 1.0


@item_kernel
def weigh_items(
    i: Lanes,
    rows: Lanes,
    work: Lanes,
    votes: Votes,
    model: AnnotatorModel,
    shard: ShardArrays,
    evidence: Floats,
) -> float:
    """Write each item's log `evidence`, for which the posterior may be given."""
    weigh_item(model, votes, shard, i, rows, work)
    for k in all_classes(work[0]):
        evidence[i, k] = work[0][k]
    return 0.0


@inlined
def _count_heard(
    votes: Votes, rows: Lanes, posterior: Lanes, counted: Lanes, weight: Floats, confusions: Floats
) -> None:
    """Count each vote that has any weight in full."""
    for row in rows:
        count_vote(votes, row, posterior, counted * (weight[place_in(weight, row)] > 0), confusions)


@item_kernel
def e_step(
    i: Lanes,
    rows: Lanes,
    work: Lanes,
    votes: Votes,
    model: AnnotatorModel,
    shard: ShardArrays,
    confusions: Floats,
    classes: Floats,
) -> Lanes:
    """Set the posterior and count it. Returns the log likelihood."""
    weigh_item(model, votes, shard, i, rows, work)
    joint, prior = work[0], place_in(shard.log_prior, i)
    for k in classes_of(joint):
        joint[k] += shard.log_prior[prior, k]
    log_likelihood = softmax_with_gold(joint, votes.gold[i])
    in_shares = larger(shard.counted[i], model.lone_share * (len(rows) > 0))
    for k in classes_of(joint):
        shard.posterior[i, k] = joint[k]
        classes[k] += summed(in_shares * joint[k])
    _count_heard(votes, rows, joint, shard.counted[i], shard.vote_weight, confusions)
    return log_likelihood


@item_kernel
def count_items(
    i: Lanes,
    rows: Lanes,
    work: Lanes,
    votes: Votes,
    posterior: Floats,
    counted: Floats,
    weight: Floats,
    confusions: Floats,
    classes: Floats,
) -> float:
    for k in all_classes(work[0]):
        work[0][k] = posterior[i, k]
        classes[k] += summed(counted[i] * work[0][k])
    _count_heard(votes, rows, work[0], counted[i], weight, confusions)
    return 0.0
