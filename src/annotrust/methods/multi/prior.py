"""Each item's prior: from which classes occur together, and from its content."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import scipy
from scipy import sparse, special

from annotrust.core.arrays import Array, Floats
from annotrust.core.selections import Selections
from annotrust.core.threads import by_blocks
from annotrust.features import FeatureSpace
from annotrust.features.ridge import DenseRidge, SparseRidge

MIN_ITEMS = 20
PENALTY = 5.0
"""The ridge penalty on predicting a class from the others, in items."""
MAX_FACTOR = 10
"""No source makes a class, or its absence, more than this many times rarer than it usually is."""
CO_OCCURRENCE = "company"
MAX_COMPANIONS = 500
"""Only the commonest classes predict each other. The rest have too few items to learn from."""


class Sources(NamedTuple):
    """Linear predictions of how far each item's classes lie from their usual shares."""

    shifts: Floats
    """(source, item, class), in log odds."""
    arrays: dict[str, Array]
    """What gives the same for new items."""


def learn_sources(data: Selections, posterior: Floats, share: Floats) -> Sources:
    """No item's prediction of a class comes from a fit that saw that class of that item."""
    answered = data.per_item > 0
    if answered.sum() < MIN_ITEMS:
        return Sources(np.zeros((0, *posterior.shape)), {})
    excess = (posterior - share) * answered[:, None]
    # The inverse of the Gram matrix holds the ridge regression of each class on all the others.
    common = np.sort(np.argsort(-share, kind="stable")[:MAX_COMPANIONS])
    own, identity = excess[:, common], np.eye(len(common))
    inverse = np.linalg.inv(own.T @ own + PENALTY * identity)
    company = identity - inverse / np.diag(inverse)
    arrays = {f"weights.{CO_OCCURRENCE}": company, "companions": common}
    predictions = {CO_OCCURRENCE: _by_company(excess, arrays)}
    if data.content:
        space, features = FeatureSpace.fit(data.content)
        arrays |= space.arrays()
        for name, view in features.views.items():
            if view.shape[1]:
                ridge = (SparseRidge if sparse.issparse(view) else DenseRidge)(view, answered)
                predictions[name], arrays[f"weights.{name}"] = ridge.fit(excess)
    arrays["sources"] = np.array(list(predictions), dtype=object)
    return Sources(np.stack([log_odds_shift(p, share) for p in predictions.values()]), arrays)


def saved_shifts(data: Selections, posterior: Floats, saved: Mapping[str, Array]) -> Floats:
    """`Sources.shifts` for new items. Content that they lack shifts nothing."""
    share, names = saved["share"], saved.get("sources", ())
    excess = (posterior - share) * (data.per_item > 0)[:, None]
    views: Mapping[str, Array] = {}
    if data.content and len(names) > 1:
        views = FeatureSpace.from_arrays(saved).transform(data.content).views
    shifts = np.zeros((len(names), *posterior.shape))
    for k, name in enumerate(names):
        if name == CO_OCCURRENCE:
            shifts[k] = log_odds_shift(_by_company(excess, saved), share)
        elif name in views:
            shifts[k] = log_odds_shift(views[name] @ saved[f"weights.{name}"], share)
    return shifts


def _by_company(excess: Floats, saved: Mapping[str, Array]) -> Floats:
    common, predicted = saved.get("companions", slice(None)), np.zeros_like(excess)
    predicted[:, common] = excess[:, common] @ saved[f"weights.{CO_OCCURRENCE}"]
    return predicted


def weigh_sources(shifts: Floats, log_prior: Floats, log_ratio: Floats) -> Floats:
    """A weight from 0 to 1 for each source, by the likelihood of the answers."""

    # Cells that no source shifts have no say in the weights.
    is_shifted = np.any(shifts, axis=(0, 1))
    shifts, log_prior, log_ratio = (x[..., is_shifted] for x in (shifts, log_prior, log_ratio))

    def loss(weights: Floats) -> tuple[float, Floats]:
        prior = log_prior + np.tensordot(weights, shifts, 1)
        gain = np.logaddexp(0, prior + log_ratio) - np.logaddexp(0, prior)
        slope = special.expit(prior + log_ratio) - special.expit(prior)
        return -float(gain.sum()), -np.tensordot(shifts, slope, 2)

    start = np.zeros(len(shifts))
    if not len(shifts):
        return start
    return np.asarray(
        scipy.optimize.minimize(loss, start, jac=True, bounds=[(0, 1)] * len(start)).x
    )


def log_odds_shift(excess: Floats, share: Floats) -> Floats:
    least, most, odds = share / MAX_FACTOR, 1 - (1 - share) / MAX_FACTOR, share / (1 - share)

    def shift(rows: slice) -> Floats:
        chance = np.minimum(np.maximum(share + excess[rows], least), most)
        return np.asarray(np.log(chance / (1 - chance) / odds))

    return by_blocks(shift, excess.shape)
