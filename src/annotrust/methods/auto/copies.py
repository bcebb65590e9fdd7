"""Annotators who agree with each other far more than their skill explains.

Among independent annotators, agreement beyond chance is a product of two skills. What is left
over after fitting those skills marks copies, such as one model run with several prompts.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Floats, Ints, normalize
from annotrust.engine.jit import kernel
from annotrust.engine.shards import Shard, Shards, Sums, Votes

MAX_COMPARED = 1024
"""Only this many of the busiest annotators are compared, which bounds the table of pairs."""
MIN_SHARED = 15
MIN_LIKENESS = 0.4
MIN_STANDARD_ERRORS = 3.5


class Copies(NamedTuple):
    group: Ints
    """Per annotator, a number shared with their copies. 0 for those who have none."""
    likeness: Floats
    """Per annotator, the share of the expected disagreements with their copies that is missing."""

    @classmethod
    def none(cls, n_annotators: int) -> Copies:
        return cls(np.zeros(n_annotators, dtype=np.int64), np.zeros(n_annotators))

    def voices(self, shard: Shard) -> Floats:
        """Per annotation, its part of a voice: n exact copies on an item get 1/n each."""
        if not self.group.any():
            return np.ones(1)
        annotator = shard.votes.annotator
        party = shard.item * (self.group.max() + 1) + self.group[annotator]
        _, which, size = np.unique(party, return_inverse=True, return_counts=True)
        return np.asarray(1 / (1 + (size[which] - 1) * self.likeness[annotator]))


def find_copies(shards: Shards, given: Floats) -> Copies:
    """Group the copies. `given` counts each annotator's labels by class."""
    copies = Copies.none(len(given))
    busy = np.argsort(-given.sum(axis=1), kind="stable")[:MAX_COMPARED]
    busy = np.sort(busy[given[busy].sum(axis=1) >= MIN_SHARED])
    if len(busy) < 4:  # Two copies can only be seen against two others.
        return copies
    place = np.full(len(given), -1)
    place[busy] = np.arange(len(busy))
    (table,) = shards.sweep(_count_pairs, place, len(busy))

    habits = normalize(given[busy])
    one, other = np.nonzero(np.triu(table[..., 0], 1))
    shared, agreed = table[one, other].T
    chance = (habits @ habits.T)[one, other]
    likeness = _likeness(one, other, shared, agreed / shared, chance, len(busy))
    one, other, likeness = (values[likeness > 0] for values in (one, other, likeness))
    if len(likeness) == 0:
        return copies

    links = scipy.sparse.coo_array((likeness, (one, other)), shape=(len(busy), len(busy)))
    group = scipy.sparse.csgraph.connected_components(links, directed=False)[1]
    # Averaged over everyone in the group, so that a long chain of weak links counts for little.
    mean = (links + links.T).sum(axis=1) / np.maximum(np.bincount(group)[group] - 1, 1)
    linked = mean > 0
    copies.group[busy[linked]] = np.unique(group[linked], return_inverse=True)[1] + 1
    copies.likeness[busy] = mean
    return copies


def _likeness(
    one: Ints, other: Ints, shared: Ints, agreement: Floats, chance: Floats, size: int
) -> Floats:
    """Per pair, how much of the expected disagreement is missing; 0 unless that is beyond doubt."""
    kappa = np.clip((agreement - chance) / (1 - chance + 1e-9), 0, 1)
    suspect = (shared >= MIN_SHARED) & (kappa > MIN_LIKENESS)
    likeness = np.zeros(len(shared))
    if not suspect.any():
        return likeness
    for _ in range(4):
        # Close agreement is the very thing in question, so skills are fitted to the other pairs.
        weight = shared * np.where(suspect, (1 - kappa) ** 2 * (1 - likeness) ** 4 + 1e-4, 0.36)
        skill = _fit_skills(one, other, agreement - chance, weight, size)
        expected = np.clip(chance + skill[one] * skill[other], 0.01, 0.99)
        excess = agreement - expected
        likeness = np.where(suspect, np.clip(excess / (1 - expected), 0, 1), 0)
    certain = excess > MIN_STANDARD_ERRORS * np.sqrt(expected * (1 - expected) / shared)
    return np.where(certain & (likeness > MIN_LIKENESS), likeness, 0)


def _fit_skills(one: Ints, other: Ints, target: Floats, weight: Floats, size: int) -> Floats:
    """Weighted least squares for `skill[one] * skill[other] = target`, in damped steps."""
    weights, targets = np.zeros((2, size, size))
    weights[one, other] = weights[other, one] = weight
    targets[one, other] = targets[other, one] = weight * target
    skill = np.full(size, 0.5)
    for _ in range(100):
        skill = (skill + targets @ skill / (weights @ skill**2 + 1e-9)) / 2
    return skill


def _count_pairs(shard: Shard, place: Ints, size: int) -> Sums:
    table = np.zeros((size, size, 2), dtype=np.int32)
    _add_pairs(shard.votes, place, table)
    return (table,)


@kernel
def _add_pairs(votes: Votes, place: Ints, table: Ints) -> None:
    """Count, above the diagonal, the items that two annotators share and those they agree on."""
    for i in range(len(votes.gold)):
        stop = votes.offsets[i + 1]
        for row in range(votes.offsets[i], stop):
            one = place[votes.annotator[row]]
            for later in range(row + 1, stop if one >= 0 else row):
                other = place[votes.annotator[later]]
                if other >= 0:
                    table[one, other, 0] += 1
                    table[one, other, 1] += votes.label[row] == votes.label[later]
