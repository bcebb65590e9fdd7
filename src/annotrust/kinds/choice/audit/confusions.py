"""Confusion matrices that agree with the audited accuracies."""

import numpy as np
from scipy import sparse

from annotrust.core.arrays import Floats, Ints, normalize
from annotrust.engine.shards import Shard, Shards, Sums
from annotrust.kinds.choice.audit.posterior import class_chances


def confusion_matrices(shards: Shards, annotators: Ints, accuracy: Floats) -> Floats:
    """(annotator, true, given): the checked answers, counted against the posterior.

    An accuracy also allows for gold, overlap and a short record. So each matrix is moved toward
    no errors, or toward nothing but errors, until its diagonal averages to that accuracy over the
    annotator's items. A class that someone never met gets a uniform row.
    """
    (counts,) = shards.sweep(_count, annotators)
    k, met = shards.shape.n_classes, counts.sum(axis=2)
    counted = np.trace(counts, axis1=1, axis2=2) / np.maximum(met.sum(axis=1), 1)
    up = np.maximum(accuracy - counted, 0) / np.maximum(1 - counted, 1e-12)
    down = np.maximum(counted - accuracy, 0) / np.maximum(counted, 1e-12)
    counts *= (1 - up - down)[:, None, None]
    to_each_error = met * down[:, None] / max(k - 1, 1)
    counts += to_each_error[:, :, None]
    counts[:, np.arange(k), np.arange(k)] += met * up[:, None] - to_each_error
    return normalize(counts)


def _count(shard: Shard, annotators: Ints) -> Sums:
    votes, item, k = shard.votes, shard.item, shard.n_classes
    place = np.full(shard.n_annotators, -1)
    place[annotators] = np.arange(len(annotators))
    rows = np.flatnonzero((place[votes.annotator] >= 0) & shard.state["checked"][item])
    cell = place[votes.annotator[rows]] * k + votes.label[rows]
    shape = len(annotators) * k, len(rows)
    answers = sparse.coo_array(
        (np.ones(len(rows)), (cell, np.arange(len(rows)))), shape=shape
    ).tocsr()
    counts = answers @ class_chances(shard)[item[rows]]
    return (counts.reshape(-1, k, k).transpose(0, 2, 1),)
