"""Passes for models in which a label bears on its own class alone.

Tables are (annotator, given), or have a single column that stands for every label. Nothing here
grows with the square of the number of classes.
"""

from annotrust.core.arrays import Floats
from annotrust.engine.jit import item_kernel
from annotrust.engine.kernels import is_observed
from annotrust.engine.lanes import (
    Lanes,
    add_at,
    add_to_class,
    all_classes,
    choose,
    smaller,
    softmax_with_gold,
    summed,
    vote_in,
)
from annotrust.engine.shards import Votes


@item_kernel
def count_agreement(
    i: Lanes,
    rows: Lanes,
    work: Lanes,
    votes: Votes,
    posterior: Floats,
    agreed: Floats,
    classes: Floats,
) -> float:
    """Add each label's probability of being the true one, and the class totals."""
    observed = is_observed(votes, i, rows)
    for k in all_classes(work[0]):
        classes[k] += summed(observed * posterior[i, k])
    for row in rows:
        j, given = vote_in(votes, row)
        add_at(agreed, (j, smaller(given, agreed.shape[1] - 1)), posterior[i, given])
    return 0.0


@item_kernel
def weigh_votes(
    i: Lanes,
    rows: Lanes,
    work: Lanes,
    votes: Votes,
    log_prior: Floats,
    weights: Floats,
    posterior: Floats,
) -> Lanes:
    """The E step: each label adds its weight to its class. Returns the summed log normalisers."""
    scores = work[0]
    for k in all_classes(scores):
        scores[k] = log_prior[k]
    for row in rows:
        j, given = vote_in(votes, row)
        add_to_class(scores, given, weights[j, smaller(given, weights.shape[1] - 1)])
    normaliser = softmax_with_gold(scores, votes.gold[i])
    for k in all_classes(scores):
        posterior[i, k] = scores[k]
    return choose(is_observed(votes, i, rows), normaliser, 0.0)
