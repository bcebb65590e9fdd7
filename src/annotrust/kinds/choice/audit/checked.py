"""Which answers can be checked, and how many of each annotator's are right.

An answer counts only if its item has gold or an independent annotator. A copy group is an
annotator together with their copies.
"""

from typing import NamedTuple

import numpy as np
import scipy
from scipy import sparse

from annotrust.core.arrays import Array, Floats, Ints
from annotrust.engine.shards import Shard, Shards, Sums
from annotrust.kinds.choice.audit.posterior import chance_right
from annotrust.methods.copies import Links

MIN_CAMP = 0.1
"""The least share of all the answers that a camp must have given."""


class Counts(NamedTuple):
    """Sums per annotator. A compared answer has an independent one on its item, and no gold."""

    given: Ints
    gold: Floats
    gold_right: Floats
    compared: Floats
    compared_right: Floats
    """The sum of the chances that they are right."""
    colleagues: Floats
    """The sum of the numbers of annotators on the items of the compared answers."""

    @property
    def checked(self) -> Floats:
        return self.gold + self.compared


def copy_groups(links: Links, kin: Ints) -> Ints:
    """Per annotator, a number that they share with their copies, their family and nobody else."""
    copies, kin = links.take(links.is_copy), np.unique(kin, return_inverse=True)[1]
    if not len(copies.first):
        return kin
    pairs = np.ones(len(copies.first)), (kin[copies.first], kin[copies.second])
    joined = sparse.csr_array(pairs, shape=(len(kin),) * 2)
    return np.asarray(scipy.sparse.csgraph.connected_components(joined, directed=False)[1], int)[
        kin
    ]


def has_camp(links: Links, counts: Counts) -> bool:
    """Whether some agree with each other against the rest, so that either side may be right."""
    loose = links.take(~links.is_copy)
    members = np.union1d(loose.first, loose.second)
    return bool(counts.given[members].sum() > MIN_CAMP * counts.given.sum())


def count_answers(shards: Shards, copy_group: Ints) -> Counts:
    """Count the answers, and mark the items that count in each shard's `state["checked"]`."""
    return Counts(*shards.sweep(_count, copy_group))


def groups_by_item(shard: Shard, copy_group: Ints) -> sparse.csr_array:
    """(item, copy_group): 1 where the group answered, however many times."""
    votes = shard.votes
    entries = np.ones(len(votes.label)), copy_group[votes.annotator], votes.offsets.copy()
    table = sparse.csr_array(entries, shape=(len(votes.gold), copy_group.max(initial=-1) + 1))
    table.sum_duplicates()
    table.data[:] = 1
    return table


def _count(shard: Shard, copy_group: Ints) -> Sums:
    votes, item, voice = shard.votes, shard.item, shard.voice
    has_gold, has_second = votes.gold >= 0, np.diff(groups_by_item(shard, copy_group).indptr) > 1
    shard.state["checked"] = has_gold | has_second
    compared = (has_second & ~has_gold)[item]

    def total(values: Array) -> Floats:
        return np.bincount(votes.annotator, values * voice, shard.n_annotators).astype(float)

    return Counts(
        given=np.bincount(votes.annotator, minlength=shard.n_annotators),
        gold=total(has_gold[item]),
        gold_right=total(votes.gold[item] == votes.label),
        compared=total(compared),
        compared_right=total(compared * chance_right(shard)),
        colleagues=total(np.bincount(item, voice * compared, len(has_gold))[item]),
    )
