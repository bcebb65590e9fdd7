"""How far an item's content lifts its annotator's usual log odds of being right.

Without it, an expert who is routed to items where the others are weak takes the blame for their
errors. The method's shifts are cross-fitted, so no answer lifts itself.
"""

import numpy as np
from scipy import special

from annotrust.core.arrays import Floats, Ints
from annotrust.engine.shards import Shard, Shards, Sums


def set_fitness(shards: Shards, n_annotations: Ints) -> None:
    """Turn each shard's `state["shift"]` into its `state["fitness"]`."""

    def log_odds_of_mean(sums: Sums) -> Floats:
        return np.asarray(special.logit((sums[0] + 0.5) / (n_annotations + 1)))

    usual = log_odds_of_mean(shards.sweep(_sum_right))
    shards.sweep(_set, usual - log_odds_of_mean(shards.sweep(_sum_shifted, usual)))


def _sum_right(shard: Shard) -> Sums:
    right = shard.posterior[shard.item, shard.votes.label]
    return (np.bincount(shard.votes.annotator, right, shard.n_annotators),)


def _sum_shifted(shard: Shard, usual: Floats) -> Sums:
    right = special.expit(usual[shard.votes.annotator] + shard.state["shift"])
    return (np.bincount(shard.votes.annotator, right, shard.n_annotators),)


def _set(shard: Shard, offset: Floats) -> Sums:
    shard.state["fitness"] = shard.state["shift"] + offset[shard.votes.annotator]
    return ()
