"""The additive model behind the two-way ICCs: rating = item's score + annotator's bias + noise."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from annotrust.core.arrays import Floats
from annotrust.core.ratings import Ratings

MAX_VISITS = 50_000_000
"""Ratings times iterations. Only long chains of annotators with little overlap need more."""
MIN_ITERATIONS = 50


def two_way_sums(data: Ratings, x: Floats) -> Floats:
    """Two columns per item, for the centred ratings `x`. NaN if bias cannot be told from noise.

    The first is the item's part in the variance of the noise, which Henderson's method III takes
    from the least-squares residuals. The second adds up, over the item's annotators, the share of
    the other items that they did not rate. It is 0 in a complete design.
    """
    undefined = np.full((data.n_items, 2), np.nan)
    n_items = np.count_nonzero(data.per_item)
    if data.source.unnamed or n_items < 2:
        return undefined
    shape = data.n_items, data.n_annotators
    rated = sparse.csr_array((np.ones(len(data)), data.annotator, data.offsets), shape)
    freedom = len(data) - n_items - _n_free_biases(data)
    if not freedom or (bias := _biases(rated, data, x)) is None:
        return undefined
    squares = data.sum_by_item(_within_items(data, x - bias[data.annotator]) ** 2)
    unrated = rated @ (n_items - data.per_annotator) / (n_items - 1)
    return np.column_stack([squares * (len(data) - n_items) / freedom, unrated])


def _within_items(data: Ratings, values: Floats) -> Floats:
    return np.asarray(values - (data.sum_by_item(values) / data.per_item.clip(1))[data.item])


def _n_free_biases(data: Ratings) -> int:
    """In each group of annotators whom items link, one bias is the origin of the others."""
    first = data.annotator[data.offsets[data.item]]
    links = sparse.coo_array((np.ones(len(data)), (first, data.annotator)), [data.n_annotators] * 2)
    return int(data.n_annotators - connected_components(links, directed=False)[0])


def _biases(rated: sparse.csr_array, data: Ratings, x: Floats) -> Floats | None:
    """Conjugate gradients on the normal equations, from which the items' scores are eliminated."""
    workload, size, by_annotator = data.per_annotator, data.per_item.clip(1), rated.T
    normal = LinearOperator(
        (data.n_annotators,) * 2, lambda b: workload * b - by_annotator @ (rated @ b / size)
    )
    bias, unfinished = cg(
        normal,
        data.sum_by_annotator(_within_items(data, x)),
        rtol=1e-8,
        atol=1e-8 * np.linalg.norm(x),
        maxiter=max(min(MAX_VISITS // len(data), 10 * data.n_annotators), MIN_ITERATIONS),
        M=sparse.diags_array(1 / workload.clip(1)),
    )
    return None if unfinished else np.asarray(bias)
