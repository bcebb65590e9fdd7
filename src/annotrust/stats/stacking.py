"""Stacking: a Bayesian softmax regression of the gold on the model's posterior and on each vote.

The unsupervised fit trusts whoever agrees with the rest, and a few gold items cannot outweigh
thousands of agreements. Here only gold counts, and the fit is one predictor among others.
"""

from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Bools, Floats, Ints

CHANCE_MISLED = 0.2
"""The prior probability that the fit is misled, so that it is better to start from the vote."""
VOTE_WEIGHT = 2.0
"""The log odds that a unanimous vote is then worth."""
MODEL_SPREAD, CLASS_SPREAD, VOTE_SPREAD = 0.4, 0.5, 1.8
"""Prior standard deviations of the model's weight, a class's bias, and an item's votes in all."""
FREEDOM = 0.3
"""If the fit is not misled, classes and votes have this share of those standard deviations."""
FLOOR = 1e-3
"""Spread over the classes before logs are taken, so that one surprise cannot discredit the fit."""
MAX_ANNOTATORS, MAX_CELLS = 256, 100_000
"""The most annotators with weights of their own, and the most gold items x classes to fit."""
FOLDS = 10
"""Each fold's stack sees nine tenths of the gold, so it is nearly as good as the final one."""


class Stack(NamedTuple):
    """`logits[k] = model * log p[k] + classes[k] + sum of (vote + annotators[j]) if j gave k`."""

    model: float
    vote: float
    classes: Floats
    annotators: Floats

    @classmethod
    def neutral(cls, n_annotators: int, n_classes: int) -> "Stack":
        return cls(1.0, 0.0, np.zeros(n_classes), np.zeros(n_annotators))

    def weights(self, items: "Judged") -> Floats:
        """The weight of each vote.

        Copies share the common weight, but gold can raise each one's own.
        """
        return self.vote * items.vote_weight + self.annotators[items.annotator]

    def apply(self, items: "Judged") -> Floats:
        logits = self.model * floored_log(items.probabilities) + self.classes
        np.add.at(logits, (items.item, items.label), self.weights(items))
        return np.asarray(scipy.special.softmax(logits, axis=1))


class Judged(NamedTuple):
    """Some items with their votes, and with probabilities that have not seen their gold."""

    probabilities: Floats
    gold: Ints
    size: Ints
    """Per item, its number of votes. The arrays below have one entry per vote."""
    annotator: Ints
    label: Ints
    vote_weight: Floats

    @property
    def item(self) -> Ints:
        return np.repeat(np.arange(len(self.size)), self.size)

    def take(self, items: Bools) -> "Judged":
        rows = np.repeat(items, self.size)
        return Judged._make([*(a[items] for a in self[:3]), *(a[rows] for a in self[3:])])


def floored_log(probabilities: Floats) -> Floats:
    return np.asarray(np.log(probabilities + FLOOR / probabilities.shape[-1]))


def fit_stack(items: Judged, start: Stack) -> Stack:
    """Average the regressions for "the fit is sound" and "it is misled" by their probabilities.

    `start` is where the weights are expected to be if it is sound.
    """
    items = items.take(
        np.arange(len(items.gold)) % (items.probabilities.size // MAX_CELLS + 1) == 0
    )
    n_items, n_classes = items.probabilities.shape
    if not n_items:
        return start
    count = np.bincount(items.annotator, minlength=len(start.annotators))
    own = np.argsort(-count, kind="stable")[: min(np.count_nonzero(count), MAX_ANNOTATORS)]
    design, votes = _design(items, own), max(items.vote_weight.sum() / n_items, 1)

    def vector(model: float, vote: float, classes: Floats | float, each: Floats | float) -> Floats:
        return np.r_[model, vote, classes + np.zeros(n_classes), each + np.zeros(len(own))]

    def regress(mean: Floats, freedom: float, chance: float) -> tuple[Floats, float]:
        spread = freedom * vector(0, VOTE_WEIGHT / votes, CLASS_SPREAD, VOTE_SPREAD / votes**0.5)
        spread[0] = MODEL_SPREAD
        weights, log_evidence = _laplace(design, items.gold, mean, spread)
        return weights, log_evidence + np.log(chance)

    trusting = vector(start.model, start.vote, start.classes, start.annotators[own])
    sound, if_sound = regress(trusting, FREEDOM, 1 - CHANCE_MISLED)
    misled, if_misled = regress(vector(0, VOTE_WEIGHT / votes, 0, 0), 1, CHANCE_MISLED)
    weights = sound + scipy.special.expit(if_misled - if_sound) * (misled - sound)
    annotators = start.annotators.copy()
    annotators[own] = weights[2 + n_classes :]
    return Stack(float(weights[0]), float(weights[1]), weights[2 : 2 + n_classes], annotators)


def cross_fit(items: Judged, start: Stack) -> Floats:
    """The probabilities of each item, from a stack that was fitted to the other folds."""
    # Dealt out by class and confidence, so that the folds are alike and ids do not matter.
    fold = np.argsort(np.lexsort((items.probabilities.max(axis=1), items.gold))) % FOLDS
    held_out = np.empty_like(items.probabilities)
    for left_out in (fold == f for f in np.unique(fold)):
        held_out[left_out] = fit_stack(items.take(~left_out), start).apply(items.take(left_out))
    return held_out


def _design(items: Judged, own: Ints) -> "scipy.sparse.csr_array":
    """A row per item and class, and a column per weight."""
    n_items, n_classes = items.probabilities.shape
    row = items.item * n_classes + items.label
    shape = n_items * n_classes, items.annotator.max(initial=0) + 1
    by_annotator = scipy.sparse.csr_array((np.ones(len(row)), (row, items.annotator)), shape=shape)
    total_weight = np.bincount(row, items.vote_weight, shape[0])
    shared = np.c_[floored_log(items.probabilities).ravel(), total_weight]
    by_class = scipy.sparse.kron(np.ones((n_items, 1)), scipy.sparse.eye_array(n_classes))
    return scipy.sparse.csr_array(scipy.sparse.hstack([shared, by_class, by_annotator[:, own]]))


def _laplace(
    design: "scipy.sparse.csr_array", gold: Ints, mean: Floats, spread: Floats
) -> tuple[Floats, float]:
    """The most probable weights under a normal prior, and the log marginal likelihood."""
    n_items = len(gold)
    offset = (design @ mean).reshape(n_items, -1)
    scaled = scipy.sparse.csr_array(design * spread)
    transposed, is_gold = scaled.T, gold[:, None] == np.arange(offset.shape[1])

    def log_softmax(point: Floats) -> Floats:
        logits = offset + (scaled @ point).reshape(n_items, -1)
        return np.asarray(scipy.special.log_softmax(logits, axis=1))

    def loss(point: Floats) -> tuple[float, Floats]:
        logs = log_softmax(point)
        slope = transposed @ (np.exp(logs) - is_gold).ravel() + point
        return point @ point / 2 - logs[is_gold].sum(), slope

    best = scipy.optimize.minimize(loss, np.zeros(len(mean)), jac=True, method="L-BFGS-B")
    weighted = scaled * np.exp(log_softmax(best.x)).reshape(-1, 1)
    means = scipy.sparse.kron(scipy.sparse.eye_array(n_items), np.ones_like(offset[:1])) @ weighted
    hessian = (transposed @ weighted - means.T @ means).toarray() + np.eye(len(mean))
    return mean + spread * best.x, -best.fun - np.linalg.slogdet(hessian)[1] / 2
