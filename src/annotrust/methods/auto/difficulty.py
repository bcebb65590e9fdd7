"""Item difficulty: a random effect that shifts every annotator's log odds of being right."""

import numpy as np

from annotrust.core.arrays import Floats
from annotrust.engine.jit import item_kernel
from annotrust.engine.lanes import (
    Lanes,
    all_classes,
    classes_of,
    exp,
    larger,
    place_in,
    plus,
    smaller,
    softmax_with_gold,
    total_of,
    vote_in,
)
from annotrust.engine.shards import Shard, Votes
from annotrust.methods.auto.annotators import AnnotatorModel
from annotrust.methods.auto.dependence import Dependence
from annotrust.methods.auto.likelihood import TINY, ShardArrays, raise_to, weigh_item, weigh_vote

VARIANCE_PER_CORRELATION = 12.0
"""A logistic-normal effect needs about this variance per unit of correlation at 85% accuracy."""


def variance_of_ease(dependence: Dependence) -> float:
    """How much items differ, in log odds. It is their differences that make errors go together."""
    return VARIANCE_PER_CORRELATION * dependence.correlation


def accuracy_given_others(
    shard: Shard, model: AnnotatorModel, variance: float, offset: Floats
) -> tuple[Floats, Floats]:
    """Per annotation, the chance of being right, judged by the item's other answers.

    The shard's `ease` is each item's effect as its content predicts it, and `variance` the spread
    around that. `offset` is added to each annotator's log odds. Also returns (item, true): the
    item's effect given all its answers, if that is its class.
    """
    found = np.empty(len(shard.votes.label)), np.zeros_like(shard.posterior)
    arrays, ease = ShardArrays.of(shard, model), shard.state.get("ease", np.zeros(1))
    if (settled := shard.state.get("settled")) is not None:
        # An item must stay settled without any one of its votes, which takes two others.
        backing = np.bincount(shard.item, shard.votes.label == settled[shard.item], len(settled))
        settled = np.where(backing > 2, settled, -1)
    _judge_by_others(shard, model, arrays, ease, variance, offset, *found, settled=settled)
    return found


@item_kernel
def _judge_by_others(
    i: Lanes,
    rows: Lanes,
    work: Lanes,
    votes: Votes,
    model: AnnotatorModel,
    shard: ShardArrays,
    ease: Floats,
    variance: float,
    offset: Floats,
    expected: Floats,
    effect: Floats,
) -> float:
    joint, others, likelihood, accuracy = work[0], work[1], work[2], work[3]
    residuals, information = work[4], work[5]
    mean, prior = ease[place_in(ease, i)], place_in(shard.log_prior, i)
    weigh_item(model, votes, shard, i, rows, work)
    for k in classes_of(joint):
        joint[k] += shard.log_prior[prior, k]
        residuals[k] = information[k] = 0.0
    for row in rows:
        weigh_vote(model, votes, shard, i, row, likelihood, accuracy)
        vote_weight, given = (
            shard.vote_weight[place_in(shard.vote_weight, row)],
            vote_in(votes, row)[1],
        )
        for k in classes_of(joint):
            residuals[k] += vote_weight * ((k == given) - accuracy[k])
            information[k] += vote_weight * accuracy[k] * (1 - accuracy[k])
    for k in classes_of(joint):  # One Newton step toward the mode of the effect.
        effect[i, k] = (mean + variance * residuals[k]) / (1 + variance * information[k])

    softmax_with_gold(joint, votes.gold[i])
    for row in rows:
        weigh_vote(model, votes, shard, i, row, likelihood, accuracy)
        vote_weight, (j, given) = (
            shard.vote_weight[place_in(shard.vote_weight, row)],
            vote_in(votes, row),
        )
        raise_to(likelihood, vote_weight)
        for k in classes_of(joint):
            others[k] = joint[k] / (likelihood[k] + TINY)
        chance = 0.0
        for k in classes_of(joint):
            right = accuracy[k]
            residual = residuals[k] - vote_weight * ((k == given) - right)
            spread = 1 + variance * (information[k] - vote_weight * right * (1 - right))
            shift = larger((mean + variance * residual) / spread + offset[j], -30.0)
            chance = plus(chance, others[k] * right / (right + (1 - right) * exp(-shift)))
        expected[row] = smaller(chance / total_of(others), 1.0)
    return 0.0


def fitted_accuracy(shard: Shard, model: AnnotatorModel) -> Floats:
    """Per annotation, its annotator's accuracy averaged over the item's posterior."""
    fitted = np.empty(len(shard.votes.label))
    _fill_fitted(shard, model, ShardArrays.of(shard, model), fitted)
    return fitted


@item_kernel
def _fill_fitted(
    i: Lanes,
    rows: Lanes,
    work: Lanes,
    votes: Votes,
    model: AnnotatorModel,
    shard: ShardArrays,
    fitted: Floats,
) -> float:
    likelihood, accuracy = work[0], work[1]
    for row in rows:
        weigh_vote(model, votes, shard, i, row, likelihood, accuracy)
        for k in all_classes(accuracy):
            accuracy[k] *= shard.posterior[i, k]
        fitted[row] = total_of(accuracy)
    return 0.0
