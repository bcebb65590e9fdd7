"""From the model's log odds to honest probabilities.

Annotators who err together know less than the sum of their votes, and the fitted model can itself
be wrong. The three constants give about the lowest log loss on public crowds and small teams.
"""

from typing import NamedTuple

from annotrust.core.arrays import Floats
from annotrust.engine.jit import item_kernel
from annotrust.engine.lanes import (
    Lanes,
    add_to_class,
    all_classes,
    choose,
    larger,
    log,
    place_in,
    smaller,
    softmax_in_place,
    top_of,
    vote_in,
)
from annotrust.engine.shards import Votes
from annotrust.methods.auto.dependence import Dependence

CURVATURE = 0.9
"""How soon further evidence stops adding to the log odds."""
VOTE_SHARE = 0.25
"""The chance that the fitted model is wrong, and the plain shares of the votes are right."""
GUESSWORK = 0.8
"""The share of the log odds that is taken away if the answers agree no more than guesses do."""
NO_CURVATURE = 1e-8
"""Below this, rounding would change the log odds by more than the damping does."""


class Damping(NamedTuple):
    """With the defaults, a plain softmax."""

    curvature: float = 0.0
    """Above 0, a class's gap to the winner grows only as the logarithm of the evidence."""
    scale: float = 1.0
    vote_share: float = 0.0

    @classmethod
    def of(cls, dependence: Dependence) -> "Damping":
        shrinkage = dependence.shrinkage
        return cls(
            curvature=CURVATURE * shrinkage,
            scale=1 - GUESSWORK * shrinkage * dependence.guesswork,
            vote_share=VOTE_SHARE * shrinkage * (1 - dependence.told_by_content),
        )


@item_kernel
def damp(
    i: Lanes,
    rows: Lanes,
    work: Lanes,
    votes: Votes,
    damping: Damping,
    vote_weight: Floats,
    log_prior: Floats,
    evidence: Floats,
) -> float:
    """Turn each item's log `evidence` into its probabilities, in place."""
    scores, n_classes, curvature = work[0], len(work[0]), damping.curvature
    for k in all_classes(scores):
        scores[k] = log_prior[place_in(log_prior, i), k] + evidence[i, k]
    # With more rivals the same gap means less confidence, so damping sets in later.
    top, knee = top_of(scores), log(max(n_classes - 1.0, 1.0)) / 2
    stretch = 1 / max(curvature, NO_CURVATURE)
    for k in all_classes(scores):
        gap = top - scores[k]
        bent = smaller(gap, knee) + log(1 + curvature * larger(gap - knee, 0.0)) * stretch
        scores[k] = -damping.scale * choose(curvature > NO_CURVATURE, bent, gap)
    softmax_in_place(scores)
    if len(rows) > 1:  # One answer has no shares to fall back on.
        total_weight: Lanes = 0.0
        for row in rows:
            total_weight = total_weight + vote_weight[place_in(vote_weight, row)]
        for k in all_classes(scores):
            scores[k] *= 1 - damping.vote_share
        for row in rows:
            share = vote_weight[place_in(vote_weight, row)] / total_weight
            add_to_class(scores, vote_in(votes, row)[1], damping.vote_share * share)
    for k in all_classes(scores):
        evidence[i, k] = scores[k]
    return 0.0
