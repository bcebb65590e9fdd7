"""How well the overlap between annotators shows which of them errs.

Two annotators with accuracies a and b agree more often the larger (a - 1/K) * (b - 1/K) is, so a
pair shows only that product. It takes a third annotator who meets both to split it. One reviewer
beside each of many workers is as hard a case as one pair.

Each item that two copy groups share adds to the Fisher information of their accuracies. With
lead = accuracy - 1/K and spread = accuracy * (1 - accuracy):

    information[a, a] += lead[b] ** 2 / (spread[a] * spread[b])
    information[a, b] += lead[a] * lead[b] / (spread[a] * spread[b])

Its inverse is the variance that comes of not knowing the true classes.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from annotrust.core.arrays import Floats, Ints
from annotrust.engine.shards import Shard, Shards, Sums
from annotrust.kinds.choice.audit.checked import Counts, groups_by_item

MAX_INVERTED = 256
"""Only the busiest groups' overlap is kept. The others are taken never to meet each other."""
MAX_COUPLED = 256
"""More groups than this decide an item's class, so that no one of them matters to another."""
MAX_ACCURACY = 0.95
"""A fit may put all of a pair's errors on one of them, who must not then pass for gold."""
PRIOR_SPREAD = 0.7
"""Times the crowd's error rate. One of a pair may then have made none to all of their errors."""


class Overlap(NamedTuple):
    """Per annotator, for the accuracy of their compared answers."""

    correction: Floats
    """Where the overlap cannot split errors, this undoes the method's split for an even one."""
    variance: Floats


def measure_overlap(shards: Shards, copy_group: Ints, counts: Counts) -> Overlap:
    n, right = (np.bincount(copy_group, sums) for sums in (counts.compared, counts.compared_right))
    if not n.any():
        return Overlap(np.zeros(len(copy_group)), np.zeros(len(copy_group)))
    accuracy, crowd = (right + 1) / (n + 2), (right.sum() + 1) / (n.sum() + 2)
    bounded = accuracy.clip(1 - MAX_ACCURACY, MAX_ACCURACY)
    # Someone who does no better than guessing shows nothing about the others.
    lead, spread = np.maximum(bounded - 1 / shards.shape.n_classes, 0), bounded * (1 - bounded)
    busy = np.argsort(-n, kind="stable")[:MAX_INVERTED]
    from_colleagues, shared = shards.sweep(_sum_overlap, copy_group, busy, lead**2 / spread)

    # Weighed by workload, or 200 workers' priors would decide how good their one reviewer is.
    prior = (n + 1) / (n.max() + 1) / (PRIOR_SPREAD * (1 - crowd)) ** 2
    slope = lead / spread
    coupling = sparse.csr_array(shared * slope[:, None] * slope[busy])
    own = from_colleagues / spread + prior
    correction, variance = _solve(own, coupling, busy, prior * (crowd - accuracy))
    return Overlap(correction[copy_group], variance[copy_group])


def _sum_overlap(shard: Shard, copy_group: Ints, busy: Ints, strength: Floats) -> Sums:
    """The summed `strength` of each group's colleagues, and the items shared with the busiest."""
    table = groups_by_item(shard, copy_group)[shard.votes.gold < 0]
    from_colleagues = table.T @ (table @ strength) - table.sum(axis=0) * strength
    table = table[np.diff(table.indptr) <= MAX_COUPLED]
    shared = (table.T @ table[:, busy]).tocoo()
    shared.data[shared.row == busy[shared.col]] = 0
    return from_colleagues.clip(0), shared.tocsr()


def _solve(
    own: Floats, coupling: sparse.csr_array, busy: Ints, target: Floats
) -> tuple[Floats, Floats]:
    """`inverse @ target` and the diagonal of the inverse, by the Schur complement of the busiest.

    The matrix has `own` on its diagonal, and `coupling` in the columns and rows of `busy`.
    """
    alone = 1 / own
    alone[busy] = 0
    leaning = sparse.csr_array(coupling * alone[:, None])
    inverse = np.linalg.inv(np.diag(own[busy]) + (coupling[busy] - coupling.T @ leaning).toarray())
    of_busy = inverse @ (target[busy] - leaning.T @ target)
    solution = alone * target - leaning @ of_busy
    variance = alone + leaning.power(2) @ inverse.diagonal()
    solution[busy], variance[busy] = of_busy, inverse.diagonal()
    return solution, variance
