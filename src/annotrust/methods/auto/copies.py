"""Annotators who agree with each other far more than their skill explains.

Among independent annotators, agreement beyond chance is a product of two skills. What is left
over after fitting those skills marks copies, such as one model run with several prompts.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools, Floats, Ints, normalize
from annotrust.engine.jit import lean_kernel
from annotrust.engine.shards import Shard, Shards, Sums, Votes

MAX_COMPARED = 1024
"""Only this many of the busiest annotators are compared, which bounds the table of pairs."""
MIN_SHARED = 15
MIN_LIKENESS = 0.4
MIN_TOTAL_LIKENESS = 0.75
MIN_STANDARD_ERRORS = 3.5
ENOUGH_TO_CLEAR = 200
EXPERTS_SHIFT = 0.5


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

    def voices(self, shard: Shard) -> Floats:
        """Per annotation, its part of a voice: n exact copies on an item get 1/n each."""
        if not self.group.any():
            return np.ones(1)
        annotator = shard.votes.annotator
        party = shard.item * (self.group.max() + 1) + self.group[annotator]
        _, which, size = np.unique(party, return_inverse=True, return_counts=True)
        # The root errs toward one voice: a group that counts for two can vouch for itself.
        return np.asarray(1 / (1 + (size[which] - 1) * np.sqrt(self.likeness[annotator])))

    def are_fellow_experts(self, data: Annotations, shift: Floats | None) -> bool:
        """Whether every group agrees because its members meet on the subject that they know.

        Routing brings that about. `shift` is the expertise per annotation, fitted without groups.
        """
        if shift is None:
            return False
        group = self.group[data.annotator]
        party = data.item.astype(np.int64) * (self.group.max() + 1) + group
        _, which, size = np.unique(party, return_inverse=True, return_counts=True)
        met = (group > 0) & (size[which] > 1)
        return bool((np.bincount(group[met], shift[met] - EXPERTS_SHIFT)[1:] > 0).all())

    def representatives(self) -> Bools:
        """Everyone without copies, and the first member of each group."""
        chosen = self.group == 0
        chosen[np.unique(self.group, return_index=True)[1]] = True
        return np.asarray(chosen)


def find_copies(shards: Shards, given: Floats) -> Copies:
    """Group the copies. `given` counts each annotator's labels by class."""
    copies = Copies.none(len(given))
    busy = np.argsort(-given.sum(axis=1), kind="stable")[:MAX_COMPARED]
    busy = np.sort(busy[given[busy].sum(axis=1) >= MIN_SHARED])
    if len(busy) < 4:  # Two copies can only be seen against two others.
        return copies
    place = np.full(len(given), -1)
    place[busy] = np.arange(len(busy))
    commonest = int(given.sum(axis=0).argmax())
    (table,) = shards.sweep(_count_pairs, place, len(busy), commonest)

    one, other = np.nonzero(np.triu(table[..., 0], 1))
    shared, agreed, by_one, by_other = table[one, other].T
    # Two people may share a batch in which the commonest class is commoner still, so its part in
    # chance agreement is taken from their shared items.
    rest = normalize(given[busy] * (np.arange(given.shape[1]) != commonest))
    by_one, by_other = by_one / shared, by_other / shared
    chance = by_one * by_other + (1 - by_one) * (1 - by_other) * (rest @ rest.T)[one, other]
    ceiling = _most_skill_on_gold(shards, given)[busy]
    likeness = _likeness(one, other, shared, agreed / shared, chance, ceiling)
    # One moderate link can be two careful people on an easy batch; a close one or several cannot.
    total = np.bincount(one, likeness, len(busy)) + np.bincount(other, likeness, len(busy))
    kept = (likeness > 0) & (np.minimum(total[one], total[other]) >= MIN_TOTAL_LIKENESS)
    if not kept.any():
        return copies

    links = scipy.sparse.coo_array(
        (likeness[kept], (one[kept], other[kept])), shape=(len(busy), len(busy))
    )
    group = scipy.sparse.csgraph.connected_components(links, directed=False)[1]
    # Averaged over everyone in the group, so that a long chain of weak links counts for little.
    mean = (links + links.T).sum(axis=1) / np.maximum(np.bincount(group)[group] - 1, 1)
    copies.group[busy[mean > 0]] = np.unique(group[mean > 0], return_inverse=True)[1] + 1
    copies.likeness[busy] = mean
    return copies


def _likeness(
    one: Ints, other: Ints, shared: Ints, agreement: Floats, chance: Floats, ceiling: Floats
) -> Floats:
    """Per pair, how much of the expected disagreement is missing; 0 unless that is beyond doubt."""
    kappa = np.clip((agreement - chance) / (1 - chance + 1e-9), 0, 1)
    suspect = (shared >= MIN_SHARED) & (kappa > MIN_LIKENESS)
    likeness = np.zeros(len(shared))
    if not suspect.any():
        return likeness
    for _ in range(4):
        # Close agreement is the very thing in question, so skills are fitted to the other pairs.
        trust = np.where(suspect, (1 - kappa) ** 2 * (1 - likeness) ** 4 + 1e-4, 0.36)
        weight = np.asarray(shared * trust, dtype=float)
        skill, error = _fit_skills(one, other, agreement - chance, weight, shared, len(ceiling))
        skill = skill.clip(-ceiling, ceiling)
        expected = np.clip(chance + skill[one] * skill[other], 0.01, 0.99)
        likeness = np.where(suspect, np.clip((agreement - expected) / (1 - expected), 0, 1), 0)
    # Beside poor colleagues skill is hard to measure, so people get the benefit of the doubt.
    generous = np.minimum(np.abs(skill) + 2 * error, ceiling)
    expected = np.clip(chance + generous[one] * generous[other], 0.01, 0.99)
    noise = np.sqrt(expected * (1 - expected) / shared)
    certain = agreement - expected > MIN_STANDARD_ERRORS * noise
    return np.where(certain & (likeness > MIN_LIKENESS), likeness, 0)


def _fit_skills(
    one: Ints, other: Ints, target: Floats, weight: Floats, shared: Ints, size: int
) -> tuple[Floats, Floats]:
    """Weighted least squares for `skill[one] * skill[other] = target`, and standard errors."""
    weights, targets, noises = np.zeros((3, size, size))
    weights[one, other] = weights[other, one] = weight
    targets[one, other] = targets[other, one] = weight * target
    noises[one, other] = noises[other, one] = weight**2 * 0.25 / shared
    skill = np.full(size, 0.5)
    for _ in range(60):
        skill = (skill + targets @ skill / (weights @ skill**2 + 1e-9)) / 2
    return skill, np.sqrt(noises @ skill**2) / (weights @ skill**2 + 1e-9)


def _most_skill_on_gold(shards: Shards, given: Floats) -> Floats:
    """Per annotator, the highest skill that their answers to gold items allow."""
    right, total = shards.sweep(_count_gold)
    chance = min((normalize(given.sum(axis=0)) ** 2).sum(), 0.99)
    lead = np.abs((right + chance) / (total + 1) - chance) + 1 / np.sqrt(total + 1)
    return np.asarray(lead / np.sqrt(1 - chance))


def _count_gold(shard: Shard) -> Sums:
    votes, gold = shard.votes, shard.votes.gold[shard.item]
    counted = (votes.annotator[rows] for rows in (gold == votes.label, gold >= 0))
    return tuple(np.bincount(annotator, minlength=shard.n_annotators) for annotator in counted)


def _count_pairs(shard: Shard, place: Ints, size: int, commonest: int) -> Sums:
    table = np.zeros((size, size, 4), dtype=np.int32)
    _add_pairs(shard.votes, place, commonest, table)
    return (table,)


@lean_kernel
def _add_pairs(votes: Votes, place: Ints, commonest: int, table: Ints) -> None:
    """Per pair, above the diagonal: shared items, agreements, and each one's commonest labels."""
    for i in range(len(votes.gold)):
        stop = votes.offsets[i + 1]
        for row in range(votes.offsets[i], stop):
            one = place[votes.annotator[row]]
            for later in range(row + 1, stop if one >= 0 else row):
                other = place[votes.annotator[later]]
                if other >= 0:
                    table[one, other, 0] += 1
                    table[one, other, 1] += votes.label[row] == votes.label[later]
                    table[one, other, 2] += votes.label[row] == commonest
                    table[one, other, 3] += votes.label[later] == commonest
