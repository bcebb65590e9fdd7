"""Large matrices in chunks of rows, so that no step needs a second copy of the whole."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import scipy

from annotrust.core.arrays import Array, Ints


def chunks_by_size(sizes: Ints, limit: int) -> list[slice]:
    """Cut rows into one or more runs, whose `sizes` add up to less than `limit` plus their last."""
    start = np.cumsum(sizes) - sizes
    cuts = np.flatnonzero(np.diff(start // limit)) + 1
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(sizes)])]


class SparseRows:
    """A single-precision CSR matrix that grows by chunks. Byte arrays grow without being copied."""

    def __init__(self, n_columns: int) -> None:
        self.n_columns = n_columns
        self.data, self.indices = bytearray(), bytearray()
        self.lengths: list[Ints] = []

    def append(self, rows: scipy.sparse.csr_array) -> None:
        self.data += rows.data.astype(np.float32, copy=False).data
        self.indices += rows.indices.astype(np.int32, copy=False).data
        self.lengths.append(np.diff(rows.indptr))

    def matrix(self) -> scipy.sparse.csr_array:
        ends = np.cumsum(np.concatenate([[0], *self.lengths]))
        # SciPy would widen the indices to match the type of the row ends.
        ends = ends.astype(scipy.sparse.get_index_dtype(maxval=ends[-1]))
        parts = np.frombuffer(self.data, np.float32), np.frombuffer(self.indices, np.int32), ends
        return scipy.sparse.csr_array(parts, shape=(len(ends) - 1, self.n_columns))


def shared_rows(matrix: scipy.sparse.csr_array, rows: slice) -> scipy.sparse.csr_array:
    """`matrix[rows]`, in the same memory."""
    ends = matrix.indptr[rows.start : rows.stop + 1]
    data, indices = (_detached(part[ends[0] : ends[-1]]) for part in (matrix.data, matrix.indices))
    return scipy.sparse.csr_array((data, indices, ends - ends[0]), (len(ends) - 1, matrix.shape[1]))


def _detached(part: Array) -> Array:
    """SciPy copies an array that it can tell is a small part of another."""
    return np.asarray(part.data)
