"""Annotators who share their mistakes count as about one annotator."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.engine.shards import Shard, Shards
from annotrust.methods.copies import find_links

MIN_LIKENESS = 0.7
"""Model judges of one family are less alike than this, and are often the best of their panel."""
ENOUGH_TO_CLEAR = 200
"""With this many new answers and no link, an annotator leaves their earlier group."""


class Copies(NamedTuple):
    group: Ints
    """Per annotator, a number shared with their copies. 0 for those who have none."""
    likeness: Floats
    """Per annotator, the share of the expected disagreements with their copies that is missing."""

    @classmethod
    def none(cls, n_annotators: int) -> Copies:
        return cls(np.zeros(n_annotators, dtype=np.int64), np.zeros(n_annotators))

    def or_else(self, earlier: Copies, n_labels: Ints) -> Copies:
        """These groups, and the earlier ones of annotators with too few new labels to show it."""
        kept = (self.group == 0) & (earlier.group > 0) & (n_labels < ENOUGH_TO_CLEAR)
        group = np.where(kept, earlier.group + self.group.max(initial=0), self.group)
        renumbered = np.unique(np.append(group, 0), return_inverse=True)[1][:-1]
        return Copies(renumbered, np.where(kept, earlier.likeness, self.likeness))

    def vote_weights(self, shard: Shard, voice: Floats) -> Floats:
        """Per annotation, the weight of its vote: n exact copies on an item get 1/n each."""
        voice = voice * shard.kin_share
        if not self.group.any():
            return voice
        annotator = shard.votes.annotator
        party = shard.item * (self.group.max() + 1) + self.group[annotator]
        which = np.unique(party, return_inverse=True)[1]
        others = np.bincount(which, np.broadcast_to(voice, len(which)))[which].clip(1) - 1
        # The root errs toward one vote: a group that counts for two would confirm itself.
        return np.asarray(voice / (1 + others * np.sqrt(self.likeness[annotator])))

    def representatives(self) -> Bools:
        """Everyone without copies, and the first member of each group."""
        chosen = self.group == 0
        chosen[np.unique(self.group, return_index=True)[1]] = True
        return np.asarray(chosen)


def find_copies(shards: Shards) -> Copies:
    """Group the annotators whom links join."""
    links, n = find_links(shards).firm, shards.shape.n_annotators
    links = links.take(links.likeness > MIN_LIKENESS)
    copies = Copies.none(n)
    if not len(links.first):
        return copies
    graph = scipy.sparse.coo_array((links.likeness, (links.first, links.second)), shape=(n, n))
    group = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    # Averaged over everyone in the group, so that a long chain of weak links counts for little.
    likeness = (graph + graph.T).sum(axis=1) / np.maximum(np.bincount(group)[group] - 1, 1)
    copies.group[likeness > 0] = np.unique(group[likeness > 0], return_inverse=True)[1] + 1
    return Copies(copies.group, likeness)
