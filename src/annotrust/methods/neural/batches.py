"""Items and their annotations as tensors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Array, Ints
from annotrust.methods.neural.inputs import Inputs
from annotrust.methods.neural.sparse import SparseRows
from annotrust.methods.neural.words import PADDING


class Minibatch(NamedTuple):
    vectors: Tensor | SparseRows
    sequences: tuple[Tensor, ...]
    item: Tensor
    """Per annotation: its item's position in this batch."""
    annotator: Tensor
    items: Ints
    """Where the batch's items are in the data."""
    rows: Ints
    """Where the batch's annotations are in the data."""


@dataclass(frozen=True, eq=False)
class Feed:
    """Makes batches on a device. With `dense`, sparse rows are spelled out in full."""

    data: Annotations
    inputs: Inputs
    device: str
    dense: bool

    def batch(self, items: Ints) -> Minibatch:
        count = self.data.per_item[items]
        item = np.repeat(np.arange(len(items)), count)
        rows = np.arange(len(item)) + (self.data.offsets[items] - np.cumsum(count) + count)[item]
        return Minibatch(
            vectors=self._vectors(items),
            sequences=tuple(self.tensor(_trim(words[items])) for words in self.inputs.sequences),
            item=self.tensor(item),
            annotator=self.tensor(self.data.annotator[rows].astype(np.int64)),
            items=items,
            rows=rows,
        )

    def shuffled(self, items: Ints, size: int, rng: np.random.Generator) -> Iterator[Minibatch]:
        """Batches of at most `size` items, epoch after epoch."""
        whole = self.batch(items) if len(items) <= size else None
        while True:
            yield from [whole] if whole else self.in_order(rng.permutation(items), size)

    def in_order(self, items: Ints, size: int) -> Iterator[Minibatch]:
        """`items` once, in batches of equal size: a small last one would make a noisy step."""
        return map(self.batch, np.array_split(items, -(-len(items) // size)))

    def tensor(self, array: Array) -> Tensor:
        dtype = torch.float32 if array.dtype.kind == "f" else None
        return torch.as_tensor(array, dtype=dtype, device=self.device)

    def _vectors(self, items: Ints) -> Tensor | SparseRows:
        rows = self.inputs.vectors[items]
        if isinstance(rows, np.ndarray):
            return self.tensor(rows)
        if self.dense:
            return self.tensor(rows.toarray())
        return SparseRows(rows, self.tensor)


def _trim(sequences: Ints) -> Ints:
    return sequences[:, : max(int((sequences != PADDING).any(axis=0).sum()), 1)]
