"""A second opinion, by MACE: each annotator knows the class, or guesses from a mix of their own.

It has no confusions and no class shares, so errors that annotators share mislead it in other ways
than they do the model. It keeps no posterior, for which many classes would leave no room.
"""

import numpy as np

from annotrust.core.arrays import Floats, Ints
from annotrust.engine.em import run_em
from annotrust.engine.jit import item_kernel
from annotrust.engine.lanes import (
    Lanes,
    add_at,
    add_to_class,
    all_classes,
    classes_of,
    of_class,
    place_in,
    softmax_with_gold,
    vote_in,
)
from annotrust.engine.shards import Shard, Shards, Sums, Votes, add, dense
from annotrust.methods.auto.annotators import AnnotatorModel
from annotrust.methods.auto.em import EMState
from annotrust.methods.auto.likelihood import ShardArrays
from annotrust.methods.coin.mace import MACE
from annotrust.methods.frames.coin import Tosses


def fit_guessing(shards: Shards, state: EMState, earlier: Tosses | None) -> Tosses:
    """Fit MACE with the same content and copies as the model, but from a start of its own."""
    given = dense(shards.sweep(_count_answers)[0])
    tosses = Tosses(np.zeros(given.shape), np.zeros(given.shape), np.zeros(given.shape[1]))
    tosses = Tosses(*add(tosses, earlier)) if earlier else tosses
    is_constant = (np.count_nonzero(given, axis=1) == 1) & ~state.assumptions.is_rule
    given = given[cells := np.nonzero(given)]
    knew_before, guessed_before = tosses.heads[cells], tosses.tails[cells]
    # As in the model, someone whose answer never varies starts as a guesser.
    tosses.tails[cells] += given * is_constant[cells[0]]

    def step(tosses: Tosses) -> tuple[Tosses, float]:
        weights = MACE().cell_weights(tosses, cells)
        gain, agreed = shards.sweep(_e_step, state.model, weights, cells)
        knew = agreed * -np.expm1(-weights[cells])
        tosses.heads[cells] = knew_before + knew
        tosses.tails[cells] = guessed_before + np.maximum(given - knew, 0)
        return tosses, gain / max(given.sum(), 1)

    return run_em(step, tosses, max_iter=state.max_iter, tol=state.tol).state


def weights_of(shard: Shard, tosses: Tosses) -> Floats:
    """(annotator, given): what each of the shard's votes adds to the log odds of its class."""
    return MACE().cell_weights(tosses, shard.sum_by_answer().nonzero())


def second_opinion(shard: Shard, model: AnnotatorModel, weights: Floats) -> Floats:
    """Each item's probabilities, whatever its gold."""
    found = np.empty_like(shard.posterior)
    _weigh(shard, model, ShardArrays.of(shard, model), weights, np.zeros((0, 0)), found)
    return found


def _count_answers(shard: Shard) -> Sums:
    return (shard.sum_by_answer(shard.state["counted"][shard.item] * shard.state["vote_weight"]),)


def _e_step(shard: Shard, model: AnnotatorModel, weights: Floats, cells: tuple[Ints, ...]) -> Sums:
    agreed, arrays = np.zeros(weights.shape), ShardArrays.of(shard, model)
    settled = shard.state.get("settled")
    gain = _weigh(shard, model, arrays, weights, agreed, shard.posterior, settled=settled)
    return gain, agreed[cells]


@item_kernel
def _weigh(
    i: Lanes,
    rows: Lanes,
    work: Lanes,
    votes: Votes,
    model: AnnotatorModel,
    shard: ShardArrays,
    weights: Floats,
    agreed: Floats,
    posterior: Floats,
) -> Lanes:
    """Count how often each vote is right or, if `agreed` is empty, write the `posterior`."""
    scores, prior = work[0], place_in(shard.log_prior, i)
    for k in classes_of(scores):
        scores[k] = shard.log_prior[prior, k] - model.prior.log_prior[k]
    for row in rows:
        j, given = vote_in(votes, row)
        weight = weights[j, given] + shard.shift[place_in(shard.shift, row)]
        add_to_class(scores, given, shard.vote_weight[place_in(shard.vote_weight, row)] * weight)
    if not len(agreed):
        softmax_with_gold(scores, 0 * votes.gold[i] - 1)
        for k in all_classes(scores):
            posterior[i, k] = scores[k]
        return 0.0
    log_likelihood = softmax_with_gold(scores, votes.gold[i])
    for row in rows:
        j, given = vote_in(votes, row)
        say = shard.counted[i] * shard.vote_weight[place_in(shard.vote_weight, row)]
        add_at(agreed, (j, given), say * of_class(scores, given))
    return shard.counted[i] * log_likelihood
