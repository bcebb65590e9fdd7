"""Fused passes: one walk over a shard does the E step and adds up the annotators' statistics.

Tables are laid out (annotator, given, true), so that one annotation reads and writes one
contiguous row. `log_prior` has one row per item, or a single row for all of them.
"""

import numpy as np

from annotrust.core.arrays import Floats
from annotrust.engine.jit import kernel, lean_kernel
from annotrust.engine.shards import Votes


@lean_kernel
def settle(scores: Floats, gold: int) -> float:
    """Turn one item's log joint into its posterior, in place, and return its log likelihood."""
    if gold >= 0:
        log_likelihood = scores[gold]
        scores[:] = 0.0
        scores[gold] = 1.0
        return log_likelihood
    top = scores[0]
    for k in range(1, len(scores)):
        top = max(top, scores[k])
    total = 0.0
    for k in range(len(scores)):
        scores[k] = np.exp(scores[k] - top)
        total += scores[k]
    for k in range(len(scores)):
        scores[k] /= total
    return top + np.log(total)


@lean_kernel
def vote_shares(votes: Votes, posterior: Floats) -> None:
    """Set each item to its gold label, else the shares of its votes, else uniform."""
    for i in range(len(posterior)):
        start, stop = votes.offsets[i], votes.offsets[i + 1]
        posterior[i] = 0.0
        if votes.gold[i] >= 0:
            posterior[i, votes.gold[i]] = 1.0
        elif start == stop:
            posterior[i] = 1.0 / posterior.shape[1]
        else:
            for row in range(start, stop):
                posterior[i, votes.label[row]] += 1.0
            for k in range(posterior.shape[1]):
                posterior[i, k] /= stop - start


@lean_kernel
def count_confusions(votes: Votes, posterior: Floats, counts: Floats, classes: Floats) -> None:
    """Add the soft confusion counts of `posterior`, and its class totals."""
    for i in range(len(posterior)):
        _count_item(votes, i, posterior, counts, classes)


@lean_kernel
def confusion_pass(
    votes: Votes,
    log_prior: Floats,
    log_table: Floats,
    posterior: Floats,
    counts: Floats,
    classes: Floats,
) -> float:
    """The E step of a confusion model, then `count_confusions`. Returns the log likelihood."""
    n_classes = posterior.shape[1]
    log_likelihood = 0.0
    for i in range(len(posterior)):
        for k in range(n_classes):
            posterior[i, k] = log_prior[min(i, len(log_prior) - 1), k]
        for row in range(votes.offsets[i], votes.offsets[i + 1]):
            j, given = votes.annotator[row], votes.label[row]
            for k in range(n_classes):
                posterior[i, k] += log_table[j, given, k]
        item_likelihood = settle(posterior[i], votes.gold[i])
        if is_observed(votes, i):
            log_likelihood += item_likelihood
        _count_item(votes, i, posterior, counts, classes)
    return log_likelihood


@kernel
def accuracy_without_own_answer(votes: Votes, log_prior: Floats, log_table: Floats) -> Floats:
    """Per annotation: the diagonal of the table, averaged over what the others make of the item."""
    n_classes = log_table.shape[2]
    accuracy = np.zeros(len(votes.label))
    joint, others = np.empty(n_classes), np.empty(n_classes)
    for i in range(len(votes.gold)):
        rows = range(votes.offsets[i], votes.offsets[i + 1])
        for k in range(n_classes):
            joint[k] = log_prior[min(i, len(log_prior) - 1), k]
            for row in rows:
                joint[k] += log_table[votes.annotator[row], votes.label[row], k]
        for row in rows:
            j = votes.annotator[row]
            for k in range(n_classes):
                others[k] = joint[k] - log_table[j, votes.label[row], k]
            settle(others, votes.gold[i])
            for k in range(n_classes):
                accuracy[row] += others[k] * np.exp(log_table[j, k, k])
    return np.minimum(accuracy, 1.0)


@lean_kernel
def is_observed(votes: Votes, i: int) -> bool:
    return bool(votes.offsets[i] < votes.offsets[i + 1] or votes.gold[i] >= 0)


@lean_kernel
def _count_item(votes: Votes, i: int, posterior: Floats, counts: Floats, classes: Floats) -> None:
    if is_observed(votes, i):
        for k in range(len(classes)):
            classes[k] += posterior[i, k]
    for row in range(votes.offsets[i], votes.offsets[i + 1]):
        j, given = votes.annotator[row], votes.label[row]
        for k in range(len(classes)):
            counts[j, given, k] += posterior[i, k]
