"""Shards of items, and the threads that sweep over them.

A step sees one shard. It may write into its posterior and replace the arrays of its state, and
returns statistics that add up over shards. The cuts depend on the data alone and sums are taken in
order, so the number of threads never changes a result.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import scipy

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import HUGE_TABLE, Array, Floats, Ints, ranges
from annotrust.core.threads import in_threads
from annotrust.core.voices import voices

T = TypeVar("T")
Sums = tuple[Any, ...]

MIN_SHARD_SIZE = 100_000
SHARD_CELLS = 25_000_000
"""Annotations x classes. With many classes, shards are smaller and so need less room to work."""
MAX_SHARDS = 64
STATE_BY_ITEM = ("counted", "log_prior")
STATE_BY_ANNOTATION = ("vote_weight", "shift", "raw_correct", "kin_share")
"""Names in a shard's state. An array with one row holds for all."""


class Shape(NamedTuple):
    n_items: int
    n_annotators: int
    n_classes: int
    n_annotations: int

    @classmethod
    def of(cls, data: Annotations) -> Shape:
        return cls(data.n_items, data.n_annotators, data.n_classes, len(data))


class Votes(NamedTuple):
    """A shard's read-only arrays. Item `i` owns rows `offsets[i]` up to `offsets[i + 1]`."""

    offsets: Ints
    annotator: Ints
    label: Ints
    gold: Ints

    @classmethod
    def from_data(cls, data: Annotations) -> Votes:
        return cls(data.offsets, data.annotator, data.label, data.gold)

    @classmethod
    def of(cls, size: Ints, *arrays: Ints) -> Votes:
        """Typed and read-only as a data set's are, or the kernels would compile again."""
        annotator, label, gold = (array.astype(np.int32) for array in arrays)
        for array in (annotator, label, gold):
            array.flags.writeable = False
        return cls(np.r_[0, np.cumsum(size)], annotator, label, gold)


@dataclass(eq=False)
class Shard:
    """Consecutive items with all their annotations, and what is believed about them so far."""

    votes: Votes
    n_annotators: int
    posterior: Floats
    state: dict[str, Array] = field(default_factory=dict)
    """Whatever else a method keeps between sweeps."""
    n_shards: int = 1
    """How many like it the data has."""
    most_votes: int = 0
    """On any one item of those."""

    @property
    def n_classes(self) -> int:
        return int(self.posterior.shape[1])

    @property
    def item(self) -> Ints:
        """The item of each annotation, counted from the start of the shard."""
        return np.repeat(np.arange(len(self.posterior)), np.diff(self.votes.offsets))

    @cached_property
    def voice(self) -> Floats:
        return voices(self.item, self.votes.annotator)

    @property
    def kin_share(self) -> Floats:
        """See `Responses.kin_share`."""
        return self.state.get("kin_share", np.ones(1))

    def take(self, items: Ints) -> Shard:
        """A copy of some of the items, with their part of the state that describes them."""
        offsets, annotator, label, gold = self.votes
        start, stop = offsets[items], offsets[items + 1]
        _, rows = ranges(start, stop)
        places = dict.fromkeys(STATE_BY_ITEM, items) | dict.fromkeys(STATE_BY_ANNOTATION, rows)
        state = {
            name: array[np.minimum(places[name], len(array) - 1)]
            for name, array in self.state.items()
            if name in places
        }
        votes = Votes.of(stop - start, annotator[rows], label[rows], gold[items])
        return Shard(votes, self.n_annotators, self.posterior[items], state)

    def sum_by_answer(self, values: Floats | None = None) -> Any:
        """(annotator, given): the sum of `values`, or else the number of answers.

        With many classes the table is sparse. Either sort adds up, and `dense` takes either.
        """
        (_, annotator, label, _), shape = self.votes, (self.n_annotators, self.n_classes)
        if shape[0] * shape[1] <= max(len(label), MIN_SHARD_SIZE):
            cell = annotator.astype(np.intp) * self.n_classes + label
            return np.bincount(cell, values, shape[0] * shape[1]).reshape(shape)
        values = np.ones(len(label), np.int32) if values is None else values
        return scipy.sparse.csr_array((values, (annotator, label)), shape)


@dataclass(eq=False, kw_only=True)
class ClusterShard(Shard):
    """A shard on a worker, where it has to carry its own ids and content."""

    data: Annotations
    n_shards: int = 16
    """A worker cannot tell, but only small data is cut into small shards."""

    @classmethod
    def of(cls, data: Annotations) -> ClusterShard:
        votes = Votes.from_data(data)
        return cls(votes, data.n_annotators, np.zeros((data.n_items, data.n_classes)), data=data)


class Shards(Protocol):
    """All the shards of a data set, wherever they are."""

    shape: Shape

    def sweep(self, step: Callable[..., Sums], *args: Any) -> Sums:
        """Call `step(shard, *args)` on every shard and add up the tuples that it returns."""


class LocalShards:
    """Shards that are views of one `Annotations`, swept by threads.

    `statistics` is how many numbers a step returns. Shards are made large enough that adding
    those up takes less time than the work. A `posterior` is shared, not copied.
    """

    def __init__(
        self, data: Annotations, statistics: int = 0, posterior: Floats | None = None
    ) -> None:
        self.shape = Shape.of(data)
        if posterior is None:
            is_huge = data.n_items * data.n_classes > HUGE_TABLE
            posterior = np.zeros((data.n_items, data.n_classes), np.float32 if is_huge else float)
        self.posterior = posterior
        size = max(
            min(MIN_SHARD_SIZE, SHARD_CELLS // data.n_classes), statistics // (2 * data.n_classes)
        )
        # A power of two divides evenly among the usual numbers of cores.
        count = min(2 ** int(np.log2(max(len(data) / size, 1))), MAX_SHARDS)
        inner = np.searchsorted(data.offsets, np.arange(1, count) * len(data) // count)
        self.spans = [slice(*span) for span in pairwise([0, *inner, data.n_items])]
        self.most_votes = int(data.per_item.max(initial=0))
        self.shards = [self._cut(data, items) for items in self.spans]

    def _cut(self, data: Annotations, items: slice) -> Shard:
        offsets = data.offsets[items.start : items.stop + 1]
        rows = slice(offsets[0], offsets[-1])
        votes = Votes(
            offsets - offsets[0], data.annotator[rows], data.label[rows], data.gold[items]
        )
        state = {"kin_share": data.kin_share[rows]} if len(data.kin_share) > 1 else {}
        return Shard(
            votes, data.n_annotators, self.posterior[items], state, len(self.spans), self.most_votes
        )

    def scatter(
        self, name: str, *, by_item: Array | None = None, by_annotation: Array | None = None
    ) -> None:
        """Give each shard its rows of an array, as `shard.state[name]`."""
        start = 0
        for shard, items in zip(self.shards, self.spans, strict=True):
            rows = slice(start, start := start + len(shard.votes.label))
            if by_item is not None:
                shard.state[name] = by_item[items]
            elif by_annotation is not None:
                shard.state[name] = by_annotation[rows]

    def map(self, step: Callable[..., T], *args: Any) -> Iterator[T]:
        """`step(shard, *args)` for every shard, in order."""
        return in_threads(lambda shard: step(shard, *args), self.shards)

    def sweep(self, step: Callable[..., Sums], *args: Any) -> Sums:
        return reduce(add, self.map(step, *args))


def add(left: Sums, right: Sums) -> Sums:
    """Add two tuples of statistics, place by place."""
    return tuple(a + b for a, b in zip(left, right, strict=True))


def dense(table: Any) -> Array:
    """What the shards' `sum_by_answer` add up to, as an array."""
    return np.asarray(table if isinstance(table, np.ndarray) else table.toarray())
