"""Images whose annotators do not all look for the same classes.

An image is cut into parts, each of which has the classes that the same people looked for. The model
takes a part for an image with its share of the objects.
"""

from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Bools, Floats, Ints, normalize, pair_codes
from annotrust.core.boxes import Boxes
from annotrust.methods.boxes.clusters import Clusters
from annotrust.methods.specialists import readings_of


class Parts(NamedTuple):
    """The first are one per item, with the classes that all its annotators looked for."""

    item: Ints
    share: Floats
    """Of the objects that an image has."""
    saw: scipy.sparse.csr_array
    """(part, annotator)"""
    of_cluster: Ints

    @property
    def n_annotators(self) -> Ints:
        return np.diff(self.saw.indptr)


def class_shares(data: Boxes, ignores: Bools) -> Floats:
    """Each class's share of the objects, by the boxes per image of those who looked for it."""
    n_boxes = np.bincount(data.marks.label, minlength=data.n_classes)
    return normalize(n_boxes / (readings_of(data) @ ~ignores).clip(1))


def parts_of(data: Boxes, clusters: Clusters, ignores: Bools, shares: Floats) -> Parts:
    patterns, layer = np.unique(ignores, axis=1, return_inverse=True)
    saw, n = _saw(data), data.n_items
    item, own_layer = (saw @ scipy.sparse.csr_array(patterns * 1.0)).nonzero()
    share = np.bincount(layer, shares)[own_layer]
    looked = saw[item].tocoo()
    looked.data *= ~patterns[looked.col, own_layer[looked.row]]
    looked.eliminate_zeros()
    code = pair_codes(
        np.append(item, clusters.item), np.append(own_layer, layer[clusters.labels(data.marks)])
    )
    position = np.full(code.max(initial=0) + 1, -1)
    position[code[: len(item)]] = n + np.arange(len(item))
    position = position[code[len(item) :]]
    return Parts(
        item=np.append(np.arange(n), item),
        share=np.append(1 - np.bincount(item, share, n), share).clip(1e-9),
        saw=scipy.sparse.vstack([saw, looked], format="csr"),
        of_cluster=np.where(position < 0, clusters.item, position),
    )


def _saw(data: Boxes) -> scipy.sparse.csr_array:
    """(item, annotator)"""
    rows = data.opens_reading
    say = np.broadcast_to(data.kin_share, len(data))[rows]
    cells = data.item[rows], data.annotator[rows]
    return scipy.sparse.csr_array((say, cells), (data.n_items, data.n_annotators))
