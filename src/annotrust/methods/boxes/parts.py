"""Images whose annotators do not all look for the same classes.

An image is cut into parts, each of which has the classes that the same people looked for. The model
takes a part for an image with its share of the objects.
"""

from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Bools, Floats, Ints, normalize, pair_codes, row_codes
from annotrust.core.boxes import Boxes
from annotrust.core.voices import kin_shares
from annotrust.methods.boxes.clusters import Clusters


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
    return normalize(n_boxes / (data.n_readings @ ~ignores).clip(1))


def parts_of(data: Boxes, clusters: Clusters, ignores: Bools, shares: Floats) -> Parts:
    pattern = row_codes(ignores.T)
    patterns = ignores.T[np.unique(pattern, return_index=True)[1]]
    saw, n = data.seen_by(data.kin_share), data.n_items
    item, own_pattern = (saw @ scipy.sparse.csr_array(patterns.T * 1.0)).nonzero()
    share = np.bincount(pattern, shares)[own_pattern]
    looked = saw[item].tocoo()
    looked.data *= ~patterns[own_pattern[looked.row], looked.col]
    looked.eliminate_zeros()
    looked.data = kin_shares(looked.row, looked.col, data.who.kin)
    code = pair_codes(
        np.append(item, clusters.item), np.append(own_pattern, pattern[clusters.labels(data.marks)])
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
