"""Fused passes: one walk over a shard does the E step and adds up the annotators' statistics.

Tables are laid out (annotator, given, true), so that one annotation reads and writes one
contiguous row. A prior has one row per item, or a single row for all of them.
"""

from typing import NamedTuple

from annotrust.core.arrays import Floats
from annotrust.engine.jit import item_kernel
from annotrust.engine.lanes import (
    Lanes,
    add_at,
    all_classes,
    anywhere,
    choose,
    classes_of,
    exp,
    inlined,
    log,
    place_in,
    smaller,
    softmax_with_gold,
    summed,
    total_of,
    vote_in,
)
from annotrust.engine.shards import Votes

SAFE_PRODUCT = 1e-100
"""Beside a likelihood this large, a class that underflowed to 0 has no weight worth keeping."""


class Chances(NamedTuple):
    """A confusion model, or its logarithms."""

    prior: Floats  # (item, true)
    table: Floats  # (annotator, given, true)


@item_kernel
def vote_shares(i: Lanes, rows: Lanes, work: Lanes, votes: Votes, posterior: Floats) -> float:
    """Set each item to its gold label, else the shares of its votes, else uniform."""
    n_classes, gold = len(work[0]), votes.gold[i]
    for k in all_classes(work[0]):
        posterior[i, k] = 0.0 if len(rows) else 1 / n_classes
    for row in rows:
        posterior[i, vote_in(votes, row)[1]] += 1.0
    for k in all_classes(work[0]):
        posterior[i, k] = choose(gold < 0, posterior[i, k] / max(len(rows), 1), 1.0 * (gold == k))
    return 0.0


@item_kernel
def count_confusions(
    i: Lanes,
    rows: Lanes,
    work: Lanes,
    votes: Votes,
    posterior: Floats,
    confusions: Floats,
    classes: Floats,
) -> float:
    """Add the soft confusion counts of `posterior`, and its class totals."""
    for k in all_classes(work[0]):
        work[0][k] = posterior[i, k]
    count_item(votes, rows, work[0], is_observed(votes, i, rows), confusions, classes)
    return 0.0


@item_kernel
def confusion_pass(
    i: Lanes,
    rows: Lanes,
    work: Lanes,
    votes: Votes,
    chances: Chances,
    logs: Chances,
    posterior: Floats,
    confusions: Floats,
    classes: Floats,
) -> Lanes:
    """The E step of a confusion model, then `count_confusions`. Returns the log likelihood."""
    joint, observed = work[0], is_observed(votes, i, rows)
    for k in all_classes(joint):
        joint[k] = chances.prior[place_in(chances.prior, i), k]
    for row in rows:
        j, given = vote_in(votes, row)
        for k in all_classes(joint):
            joint[k] *= chances.table[j, given, k]
    likelihood = total_of(joint)
    # Exponentials would take most of the time, so logs are kept for items that need them.
    if anywhere((votes.gold[i] >= 0) | ~((likelihood > SAFE_PRODUCT) & (likelihood < 1e300))):
        _log_joint(votes, i, rows, logs, joint)
        log_likelihood = softmax_with_gold(joint, votes.gold[i])
    else:
        log_likelihood, scale = log(likelihood), 1 / likelihood
        for k in all_classes(joint):
            joint[k] *= scale
    for k in all_classes(joint):
        posterior[i, k] = joint[k]
    count_item(votes, rows, joint, observed, confusions, classes)
    return choose(observed, log_likelihood, 0.0)


@item_kernel
def accuracy_without_own_answer(
    i: Lanes, rows: Lanes, work: Lanes, votes: Votes, logs: Chances, accuracy: Floats
) -> float:
    """Per annotation: the diagonal of the table, averaged over what the others make of the item."""
    joint, others = work[0], work[1]
    _log_joint(votes, i, rows, logs, joint)
    for row in rows:
        j, given = vote_in(votes, row)
        for k in all_classes(joint):
            others[k] = joint[k] - logs.table[j, given, k]
        softmax_with_gold(others, votes.gold[i])
        for k in all_classes(joint):
            others[k] *= exp(logs.table[j, k, k])
        accuracy[row] = smaller(total_of(others), 1.0)
    return 0.0


@inlined
def _log_joint(votes: Votes, i: Lanes, rows: Lanes, logs: Chances, joint: Lanes) -> None:
    for k in all_classes(joint):
        joint[k] = logs.prior[place_in(logs.prior, i), k]
    for row in rows:
        j, given = vote_in(votes, row)
        for k in all_classes(joint):
            joint[k] += logs.table[j, given, k]


@inlined
def is_observed(votes: Votes, i: Lanes, rows: Lanes) -> Lanes:
    return (votes.gold[i] >= 0) | (len(rows) > 0)


@inlined
def count_item(
    votes: Votes, rows: Lanes, posterior: Lanes, weight: Lanes, confusions: Floats, classes: Floats
) -> None:
    """Add an item to the counts. With a single table of `confusions`, everyone's go there."""
    for k in classes_of(posterior):
        classes[k] += summed(weight * posterior[k])
    for row in rows:
        count_vote(votes, row, posterior, weight, confusions)


@inlined
def count_vote(
    votes: Votes, row: Lanes, posterior: Lanes, weight: Lanes, confusions: Floats
) -> None:
    j, given = vote_in(votes, row)
    table = place_in(confusions, j)
    for k in classes_of(posterior):
        add_at(confusions, (table, given, k), weight * posterior[k])
