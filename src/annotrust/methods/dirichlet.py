"""What variational Bayes needs to know about Dirichlet distributions."""

import numpy as np
import scipy

from annotrust.core.arrays import Floats


def update(prior: Floats | float, counts: Floats, axis: int = -1) -> tuple[Floats, float]:
    """Observe `counts` under Dirichlet priors whose outcomes lie along `axis`.

    Returns the expected log probabilities, and minus the summed divergence of the posteriors
    from their priors: their part of the evidence bound, with all its constants.
    """
    prior = np.broadcast_to(prior, counts.shape)
    posterior = prior + counts
    digamma = scipy.special.digamma
    expected_log = digamma(posterior) - digamma(posterior.sum(axis=axis, keepdims=True))
    gain = _log_beta(posterior, axis) - _log_beta(prior, axis)
    return expected_log, gain - float((counts * expected_log).sum())


def confusion_prior(n_classes: int, diagonal: float | None, off_diagonal: float) -> Floats:
    """Pseudo-counts for a confusion matrix. By default, twice as many are right as wrong."""
    if diagonal is None:
        diagonal = 2 * off_diagonal * max(n_classes - 1, 1)
    return np.where(np.eye(n_classes, dtype=bool), diagonal, float(off_diagonal))


def _log_beta(concentration: Floats, axis: int) -> float:
    gammaln = scipy.special.gammaln
    return float(gammaln(concentration).sum() - gammaln(concentration.sum(axis=axis)).sum())
