"""A new batch whose classes have other shares than those that a model learned."""

import numpy as np

from annotrust.core.arrays import Floats, normalize

ROUNDS, PLAIN_ODDS = 50, 20
MAX_ITEMS = 20_000
"""The shares are estimated from about this many, spread evenly over the batch."""


def label_shift(posterior: Floats, shares: Floats) -> Floats:
    """What to add to each class's log probability, by the EM of Saerens and colleagues (2002).

    `posterior` is (item, class) under the learned `shares`. Unless the batch plainly differs, by
    the Bayesian information criterion, it is 0: each item's result then rests on that item alone.
    """
    likelihood, own = posterior[:: len(posterior) // MAX_ITEMS + 1] / shares, shares
    for _ in range(ROUNDS):
        own = normalize(own * (likelihood.T @ (1 / (likelihood @ own))) + shares)
    gain = np.log(likelihood @ own).sum()
    is_plain = gain > (len(shares) - 1) * np.log(len(likelihood) + 1) / 2 + np.log(PLAIN_ODDS)
    return np.asarray(np.log(own / shares) * is_plain)
