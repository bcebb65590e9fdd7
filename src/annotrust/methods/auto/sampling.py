"""Content on a cluster: learned from a sample of the items, and then applied shard by shard.

The sample's own items keep their cross-fitted terms, so no item is scored by a fit that saw it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.core import progress
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Ints
from annotrust.engine.shards import ClusterShard, Shards, Sums
from annotrust.methods.auto.content import ContentModel, ContentTerms
from annotrust.methods.auto.crowd import ready_for_content
from annotrust.methods.auto.em import EMState, em_round, fit_confusions

Encode = Callable[[Annotations], Annotations]

LONE_VOTE_STEPS = 5
"""One machine lets lone votes take six steps of EM, but the early ones under a weaker prior."""


class Sampled(NamedTuple):
    """The items that the content model saw, their cross-fitted terms, and that model."""

    items: pd.Index
    offsets: Ints
    terms: ContentTerms
    model: ContentModel


def apply_content(shards: Shards, state: EMState, sampled: Sampled, encode: Encode) -> EMState:
    """Give every shard the terms of its content, and fit the confusions under them."""
    state = ready_for_content(shards, state)
    with progress.stage("Reading content"):
        shards.sweep(_read, sampled, encode)
    if not state.assumptions.lone_votes:
        return fit_confusions(shards, state)
    for _ in range(min(LONE_VOTE_STEPS, state.max_iter)):
        state, _ = em_round(shards, state)
    return state


def _read(shard: ClusterShard, sampled: Sampled, encode: Encode) -> Sums:
    data, crossed = shard.data, sampled.terms.arrays()
    place = sampled.items.get_indexer(data.items)
    items, rows = np.flatnonzero(place >= 0), np.flatnonzero(place[data.item] >= 0)
    item = data.item[rows]
    sampled_rows = sampled.offsets[place[item]] + rows - data.offsets[item]
    for name, fresh in sampled.model.read(encode(data)).arrays().items():
        if name in crossed:
            here, there = (rows, sampled_rows) if name == "shift" else (items, place[items])
            fresh[here] = crossed[name][there]
            shard.state[name] = fresh
    return ()
