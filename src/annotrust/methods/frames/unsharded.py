"""Steps shared by the methods that look at all the annotations at once."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools, Floats, Ints, normalize
from annotrust.core.fit import Fit
from annotrust.engine.em import EMRun
from annotrust.engine.shards import Shard, Votes


def whole(data: Annotations) -> Shard:
    """All of `data` as one shard, for the kernels."""
    votes = Votes.from_data(data)
    return Shard(votes, data.n_annotators, np.zeros((data.n_items, data.n_classes)))


def observed(data: Annotations) -> Bools:
    """The items that there is something to learn from."""
    return np.asarray((data.per_item > 0) | data.has_gold)


def shares(data: Annotations, scores: Floats) -> Floats:
    """Scale each item's scores to sum to 1, and make the items with gold certain of it."""
    posterior, known = normalize(scores), np.flatnonzero(data.has_gold)
    posterior[known] = 0.0
    posterior[known, data.gold[known]] = 1.0
    return posterior


def posterior_from_joint(data: Annotations, log_joint: Floats) -> tuple[Floats, float]:
    """The E step: the posterior of each item, and the log likelihood of the observed ones."""
    top = log_joint.max(axis=1, keepdims=True)
    joint = np.exp(log_joint - top)
    log_likelihood = top[:, 0] + np.log(joint.sum(axis=1))
    known = np.flatnonzero(data.has_gold)
    log_likelihood[known] = log_joint[known, data.gold[known]]
    return shares(data, joint), float(log_likelihood[observed(data)].sum())


def posterior_from_log_odds(
    data: Annotations, log_odds: Floats, log_prior: Floats | float = 0.0
) -> tuple[Floats, float]:
    """The E step, given each annotation's log odds of being right. Mistakes fall evenly."""
    log_others = np.log(max(data.n_classes - 1, 1))
    posterior, gain = posterior_from_joint(data, log_prior + data.votes(log_odds + log_others))
    return posterior, gain + float((scipy.special.log_expit(-log_odds) - log_others).sum())


def signs(data: Annotations) -> Floats:
    """Labels of two classes as -1 and +1."""
    return 2.0 * data.label - 1


def one_hot(codes: Ints, size: int) -> Any:
    """A sparse matrix with a row per code. Its transpose adds up rows by their code."""
    rows = np.arange(len(codes) + 1)
    return scipy.sparse.csr_array((np.ones(len(codes)), codes, rows), (len(codes), size))


def maximize(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, max_iter: int = 25
) -> Floats:
    """Climb by L-BFGS. `objective` returns its value and its gradient, shaped like `start`."""

    def descend(flat: Floats) -> tuple[float, Floats]:
        value, gradient = objective(flat.reshape(start.shape))
        return -value, -gradient.ravel()

    found = scipy.optimize.minimize(
        descend, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": max_iter}
    )
    return np.reshape(found.x, start.shape)


def with_history(fit: Fit, run: EMRun[Any]) -> Fit:
    """`fit`, with the record of the run that led to it."""
    return replace(fit, history=run.history, converged=run.converged)
