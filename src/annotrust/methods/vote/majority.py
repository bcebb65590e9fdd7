"""Majority vote."""

from dataclasses import dataclass

import numpy as np

from annotrust.core.fit import Parameters
from annotrust.engine import kernels
from annotrust.engine.shards import Shape, Shard, Shards
from annotrust.methods.frames.base import Context
from annotrust.methods.frames.sharded import Learned, Scores, ShardedMethod


@dataclass(frozen=True, kw_only=True)
class Majority(ShardedMethod):
    """Count the votes, every annotator alike.

    An item's score for a class is the share of its labels that name it.

    >>> result = aggregate(frame, method=Majority())
    >>> scores = result.probabilities
    """

    name = "majority"
    citation = "The plain vote, as in Snow, O'Connor, Jurafsky and Ng (2008), Cheap and Fast"
    probabilistic = False

    def learn(self, shards: Shards, context: Context) -> Learned:
        return Learned(parameters=Parameters())

    def score(self, shard: Shard, parameters: Parameters) -> Scores:
        kernels.vote_shares(shard, shard.posterior)
        if len(voice := shard.voice) > 1:
            rows = np.flatnonzero(shard.votes.gold[item := shard.item] < 0)
            shard.posterior[item[rows]] = 0
            share = voice / np.bincount(item, voice)[item]
            np.add.at(shard.posterior, (item[rows], shard.votes.label[rows]), share[rows])
        return Scores()

    def statistics(self, shape: Shape) -> int:
        return 0
