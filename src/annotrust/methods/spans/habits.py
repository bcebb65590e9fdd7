"""What each annotator does at a token, given its true tag and what they did at the one before.

They mark nothing, go on with their span, or begin one of some class. Before that they were outside
a span, inside one of the true class, or inside another. So a habit of overshooting or of stopping
early costs one error per span and not one per token (Simpson and Gurevych 2019).
"""

from typing import Any, NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Floats, Ints, normalize
from annotrust.methods.spans.chain import AFTER, BEGIN, INSIDE
from annotrust.methods.spans.layout import Layout

MARKS_NOTHING, GOES_ON, BEGINS = 0, 1, slice(2, None)
WAS_OUTSIDE, WAS_IN_CLASS, WAS_IN_OTHER = 0, 1, 2
ANY_ACTION, RIGHT_ACTION = 8.0, 15.0
"""Pseudo-counts. With fewer, one class comes to stand for whatever everyone misses."""
FEW_MARKS = 25.0
"""Per annotator and class."""


class Actions(NamedTuple):
    """The votes, grouped by who did what after what."""

    counts: Any
    """Sparse (position, group)."""
    cell: Ints
    """(group, true tag): its place in a flat array of `shape`."""
    shape: tuple[int, ...]
    """(annotator, true tag, where they were, action)."""

    @classmethod
    def of(cls, layout: Layout) -> "Actions":
        votes, n_classes = layout.votes, layout.data.n_classes
        action = np.where(votes.tag % 2, GOES_ON, 1 + votes.tag // 2) * (votes.tag > AFTER)
        sizes = layout.data.n_annotators, n_classes + 1, n_classes + 2
        key = np.ravel_multi_index((votes.annotator, votes.previous // 2, action), sizes)
        is_used = np.bincount(key) > 0
        groups, group = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[key]
        entries = votes.kin_share, (votes.position, group)
        counts = scipy.sparse.csr_array(entries, shape=(len(layout.token), len(groups)))
        annotator, inside, action = np.unravel_index(groups[:, None], sizes)
        tag = np.arange(layout.n_tags)
        was = np.select(
            [inside == 0, inside == tag // 2], [WAS_OUTSIDE, WAS_IN_CLASS], WAS_IN_OTHER
        )
        shape = sizes[0], layout.n_tags, 3, n_classes + 2
        return cls(counts, np.ravel_multi_index((annotator, tag, was, action), shape), shape)

    def tally(self, tags: Floats) -> Floats:
        """Expected counts of `shape`, given the posterior of the tags."""
        weights = (self.counts.T @ tags).ravel()
        return (
            np.bincount(self.cell.ravel(), weights, np.prod(self.shape)).reshape(self.shape) * 1.0
        )

    def log_likelihood(self, tally: Floats, prior: Floats) -> Floats:
        """(position, true tag): of all the votes there, as if they were independent."""
        habits = normalize(tally + prior)
        return np.asarray(self.counts @ np.log(habits.ravel()[self.cell]))


def smoothing(marked: Floats) -> Floats:
    """The pseudo-count of any action. In a small job, more would drown the votes."""
    usual = (marked.sum() + 1) / max(marked.size, 1)
    return np.asarray(ANY_ACTION * usual / (usual + FEW_MARKS))


def pseudo_counts(silence: Floats, any_action: Floats) -> Floats:
    """The prior's counts, in `Actions.shape`, given how much each one's silence says of a class."""
    n_classes = silence.shape[1]
    counts = np.full((2 * n_classes + 2, 3, n_classes + 2), any_action)
    counts[..., BEGINS] *= 4 / max(n_classes, 4)
    counts[:, WAS_OUTSIDE, GOES_ON] = 0
    counts[: AFTER + 1, :, MARKS_NOTHING] += RIGHT_ACTION
    counts[BEGIN, :, BEGINS] += RIGHT_ACTION * np.eye(n_classes)[:, None]
    counts[INSIDE, WAS_IN_CLASS:, GOES_ON] += RIGHT_ACTION
    # Someone who seldom marks a class is expected to miss it. Otherwise the many rules that know
    # nothing of a class would outvote the one that does, until none of its spans was left.
    counts = np.tile(counts, (len(silence), 1, 1, 1))
    entering = counts[:, AFTER + 1 :, WAS_OUTSIDE]
    moved = entering[..., BEGINS] * (1 - silence.repeat(2, axis=1))[..., None]
    entering[..., BEGINS] -= moved
    entering[..., MARKS_NOTHING] += moved.sum(axis=-1)
    return counts
