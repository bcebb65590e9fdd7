"""From content to each item's prior, always by a fit that did not see the item."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from annotrust.core.arrays import Array, Floats
from annotrust.core.ratings import Ratings
from annotrust.features import FeatureSpace
from annotrust.features.ridge import DenseRidge, SparseRidge
from annotrust.methods.rating.crowd import Normal

MIN_ITEMS = 20
MIN_EVIDENCE = 2.5
"""The content is used only if it predicts the ratings by this many standard errors."""
MIN_VARIANCE = 0.05
"""However well it does, the ratings keep a say."""


def learn_prior(data: Ratings, prior: Normal, items: Normal) -> tuple[Normal, dict[str, Array]]:
    """`prior` with what the content adds to it, and the arrays that do the same for new items."""
    rated = data.per_item > 0
    if rated.sum() < MIN_ITEMS or not data.content:
        return prior, {}
    space, features = FeatureSpace.fit(data.content)
    views = {name: view for name, view in features.views.items() if view.shape[1]}
    if not views:
        return prior, {}
    targets = (items.mean * rated)[:, None]
    ridges = [
        (SparseRidge if sparse.issparse(view) else DenseRidge)(view, rated).fit(targets)
        for view in views.values()
    ]
    # What the ratings alone say is unbiased, so a regression on it shows how far to trust the rest.
    precision = np.maximum(1 / items.variance - 1 / prior.variance, 1e-9)
    said = (items.mean / items.variance - prior.mean / prior.variance) / precision
    weight = rated / (1 / precision + prior.variance)
    scores = np.hstack([np.ones_like(targets), *(ridge.scores for ridge in ridges)])
    alone, variance_alone = _regress(scores, said, weight, precision)
    sources = np.column_stack([scores, prior.mean])
    blend, variance = _regress(sources, said, weight, precision)
    gain = weight @ ((said - prior.mean) ** 2 - (said - sources @ blend) ** 2)
    if gain < MIN_EVIDENCE**2 + len(blend) or not (blend[1:-1] > 0).any():
        return prior, {}
    weights = zip(views, ridges, alone[1:], strict=True)
    arrays = {f"content.{name}": share * ridge.weights[:, 0] for name, ridge, share in weights}
    arrays |= {"content": np.array([alone[0], variance_alone]), **space.arrays()}
    mean = np.where(rated, sources @ blend, scores @ alone)
    return Normal(mean, np.where(rated, variance, variance_alone)), arrays


def saved_prior(data: Ratings, saved: Mapping[str, Array]) -> Normal:
    """The prior of new items, from their content if the model learned from any."""
    mean, variance = np.zeros(data.n_items), np.ones(data.n_items)
    if "content" not in saved or not data.content:
        return Normal(mean, variance)
    views = FeatureSpace.from_arrays(saved).transform(data.content).views
    mean += sum(views[name] @ saved[f"content.{name}"] for name in views if views[name].shape[1])
    return Normal(mean + saved["content"][0], variance * saved["content"][1])


def _regress(x: Floats, y: Floats, weight: Floats, precision: Floats) -> tuple[Floats, float]:
    """Weighted least squares, and the variance that is left beyond the ratings' own."""
    root = np.sqrt(weight)
    coefficients = np.linalg.lstsq(x * root[:, None], y * root)[0]
    left = np.average((y - x @ coefficients) ** 2 - 1 / precision, weights=weight**2)
    return coefficients, float(np.clip(left, MIN_VARIANCE, 1))
