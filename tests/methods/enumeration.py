"""Exact answers for tiny data, by trying every value of everything hidden."""

from itertools import product

import numpy as np
from scipy.special import gammaln, logsumexp

import annotrust
from tests.support import long_table


def tiny(*rows, **options):
    return annotrust.read(long_table(*(rows or ("xxy", "yy.", "zxz", ".zz", "xx."))), **options)


def solve(data, log_joint):
    """The log evidence and each item's posterior, given `log_joint(truth)`."""
    choices = [range(data.n_classes) if gold < 0 else [gold] for gold in data.gold]
    truths = np.array(list(product(*choices)))
    logs = np.array([log_joint(truth) for truth in truths])
    chances = np.exp(logs - logsumexp(logs))
    return logsumexp(logs), np.tensordot(chances, np.eye(data.n_classes)[truths], 1)


def log_polya(counts, prior):
    """The log probability of draws with these counts (last axis), under a Dirichlet prior."""
    prior = np.broadcast_to(prior, np.shape(counts))
    rows = gammaln(prior.sum(-1)) - gammaln((prior + counts).sum(-1))
    return rows.sum() + (gammaln(prior + counts) - gammaln(prior)).sum()


def class_term(data, truth):
    return log_polya(np.bincount(truth, minlength=data.n_classes), 1.0)


def confusion_counts(data, truth, owner=None, weights=1):
    """(owner, true, given). Each annotator is their own owner unless `owner` groups them."""
    owner = np.arange(data.n_annotators) if owner is None else np.array(owner)
    counts = np.zeros((owner.max() + 1, data.n_classes, data.n_classes))
    np.add.at(counts, (owner[data.annotator], truth[data.item], data.label), weights)
    return counts


def knowing(data, truth):
    """Every way in which the right answers could have been known rather than guessed."""
    right = truth[data.item] == data.label
    for choice in product([False, True], repeat=right.sum()):
        knew = right.copy()
        knew[right] = choice
        yield knew, np.stack([data.sum_by_annotator(knew), data.sum_by_annotator(~knew)], axis=1)
