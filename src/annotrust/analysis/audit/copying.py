"""Annotators who share their mistakes.

A copied pair looks flawless to any model that takes them as two witnesses. So close pairs are
first found without a model, and then judged by a referee who hears each group as one voice.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy
from scipy import special

from annotrust.analysis.pairs import pair_rows, sum_by_pair
from annotrust.core.arrays import Floats, Ints, normalize

if TYPE_CHECKING:
    from annotrust.analysis.audit.intervals import Accuracy
    from annotrust.analysis.audit.referee import Referee
    from annotrust.engine.shards import Shard, Shards, Sums

MIN_SHARED = 20
MIN_OWN_SHARE = 0.2
DOUBT = 0.005
RATIO = 0.5  # Copiers differ at most this often, relative to independent annotators.


def suspects(shards: Shards, referee: Referee, stride: int) -> pd.DataFrame:
    """Pairs who differ far less from each other than from the rest, and not by habit alone."""
    shared, differing = shards.sweep(_count_differences, stride)
    met, differed = (table.sum(axis=0) + table.sum(axis=1) for table in (shared, differing))
    first, second = (shared >= MIN_SHARED).nonzero()
    if not len(first):
        return pd.DataFrame(columns=["first", "second", "shared", "differing", "high"], dtype=int)
    n, misses = shared[first, second], differing[first, second]
    rate = (misses + 1) / (n + 2)
    nearest = np.ones(len(met))
    np.minimum.at(nearest, np.r_[first, second], np.r_[rate, rate])
    elsewhere = (differed[first] + differed[second] - 2 * misses) / np.maximum(
        met[first] + met[second] - 2 * n, 1
    )
    close = (rate < RATIO * elsewhere) & (rate <= 2 * np.minimum(nearest[first], nearest[second]))
    pairs = pd.DataFrame({"first": first, "second": second, "shared": n, "differing": misses})
    first, second, n, misses = first[close], second[close], n[close], misses[close]
    pairs = pairs[close].assign(high=special.betaincinv(misses + 1, n - misses, 1 - DOUBT))
    given = referee.record.given
    by_habit = 1 - np.sum(normalize(given[first]) * normalize(given[second]), axis=1)
    return pairs[pairs["high"] < RATIO * by_habit]


def confirmed(
    pairs: pd.DataFrame, shards: Shards, stride: int, referee: Referee, accuracy: Accuracy
) -> pd.DataFrame:
    """The suspects who make too many errors to agree so well, with their `expected` difference."""
    first, second = pairs["first"].to_numpy(), pairs["second"].to_numpy()
    shares = referee.class_shares
    both_right = referee.hit_rate(first) * referee.hit_rate(second) @ shares
    both_wrong = referee.false_rate(first) * referee.false_rate(second) @ (1 - shares)
    expected = 1 - both_right - both_wrong
    # Independent annotators differ at least whenever exactly one of them is right.
    ends = accuracy.quantile(DOUBT), accuracy.quantile(1 - DOUBT)
    least = np.min([_one_right(a[first], b[second]) for a in ends for b in ends], axis=0)
    # Their shared items may have been easier than their others.
    errors = shards.sweep(_count_errors, stride)[0][first, second] / pairs["shared"].to_numpy()
    too_close = pairs["high"] < RATIO * np.min([least, expected, errors], axis=0)
    # Against a single outsider, two flawless annotators look just like two who copy.
    witnessed = np.minimum(accuracy.own_share[first], accuracy.own_share[second]) > MIN_OWN_SHARE
    return pairs.assign(expected=expected)[too_close & witnessed]


def voices(pairs: pd.DataFrame, n_annotators: int) -> Ints:
    """One number per group of annotators that the pairs join."""
    first, second = pairs["first"].to_numpy(), pairs["second"].to_numpy()
    links = sum_by_pair(np.ones(len(pairs)), first, second, n_annotators)
    return np.asarray(scipy.sparse.csgraph.connected_components(links, directed=False)[1], int)


def _one_right(a: Floats, b: Floats) -> Floats:
    return a * (1 - b) + b * (1 - a)


def _count_errors(shard: Shard, stride: int) -> Sums:
    who, wrong = shard.votes.annotator, np.nan_to_num(1 - shard.state["checked"])
    left, right = pair_rows(shard.votes, slice(None, None, stride))
    return (sum_by_pair(wrong[left] + wrong[right], who[left], who[right], shard.n_annotators),)


def _count_differences(shard: Shard, stride: int) -> Sums:
    who, label = shard.votes.annotator, shard.votes.label
    left, right = pair_rows(shard.votes, slice(None, None, stride))
    return tuple(
        sum_by_pair(values, who[left], who[right], shard.n_annotators)
        for values in (np.ones(len(left)), label[left] != label[right])
    )
