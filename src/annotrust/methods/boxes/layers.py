"""Work in layers, where some annotators look for only some of the classes.

A team for each class does, and so does a detector that knows a few. Their silence says nothing of
the other classes. So an image is cut into parts, each of which has the classes that the same people
looked for, and the model takes a part for an image with its share of the objects.
"""

from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Bools, Floats, Ints, normalize, pair_codes
from annotrust.core.boxes import Boxes
from annotrust.core.errors import plural, preview
from annotrust.methods.boxes.clusters import COINCIDENCE, Clusters

DECISIVE = np.log(1000)
"""A log Bayes factor that leaves no doubt."""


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


def ignored_classes(data: Boxes, clusters: Clusters, is_false: Bools) -> Bools:
    """(annotator, class): who draws its objects only by coincidence, where colleagues draw them.

    An object counts as drawn whatever class they give it. `is_false` has the clusters that gold
    denies. To leave out a class that gold does not have either is simply right.
    """
    who, label, own = data.annotator[data.is_mark], data.marks.label, clusters.of_mark
    shape, saw = (data.n_items, data.n_classes), _saw(data) > 0
    part = 1 / np.bincount(own)[own]
    named = scipy.sparse.csr_array((part, (own, label)), (clusters.size, data.n_classes))
    drew = scipy.sparse.csr_array((np.ones(len(own)), (who, own)), (saw.shape[1], clusters.size))

    def met(weight: Floats) -> Floats:
        by_item = scipy.sparse.csr_array((part * weight, (data.marks.item, label)), shape)
        return np.asarray((saw.T @ by_item).toarray())

    found = (drew @ named).toarray()
    # As often as those who drew them do, and in proportion to one's own diligence elsewhere.
    usual = met((found / met(np.ones(1)).clip(1e-9))[who, label])
    due = usual * (normalize(found) * found / usual.clip(1e-9)).sum(axis=1, keepdims=True)
    evidence = (1 - COINCIDENCE) * due + np.log(COINCIDENCE) * found  # For two Poisson counts.
    n_ignore, n_look = ((sign * evidence > DECISIVE).sum(axis=0) for sign in (1, -1))
    n_false, n_gold = is_false @ named, data.has_gold[clusters.item] @ named
    is_denied = (1 - COINCIDENCE) * n_gold + np.log(COINCIDENCE) * (n_gold - n_false) > DECISIVE
    # Whoever did too little to tell is presumed to be like those who did more.
    odds = np.log((n_look + 1) / n_ignore.clip(1)).clip(0, DECISIVE)
    return np.asarray((evidence > odds) & (n_ignore > 0) & ~is_denied)


def class_shares(data: Boxes, ignores: Bools) -> Floats:
    """Each class's share of the objects, by the boxes per image of those who looked for it."""
    n_seen = np.bincount(data.annotator[data.opens_reading], minlength=data.n_annotators)
    n_boxes = np.bincount(data.marks.label, minlength=data.n_classes)
    return normalize(n_boxes / (n_seen @ ~ignores).clip(1))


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


def layer_warnings(data: Boxes, ignores: Bools) -> tuple[str, ...]:
    who = np.flatnonzero(ignores.any(axis=1))
    if not len(who):
        return ()
    return (
        f"{plural(len(who), 'annotator')} did not look for every class, as "
        f"{data.annotators[who[0]]} did not for {preview(data.classes[ignores[who[0]]], 3)}. "
        "That does not count against the boxes of those who did.",
    )


def _saw(data: Boxes) -> scipy.sparse.csr_array:
    """(item, annotator)"""
    rows = data.opens_reading
    say = np.broadcast_to(data.kin_share, len(data))[rows]
    cells = data.item[rows], data.annotator[rows]
    return scipy.sparse.csr_array((say, cells), (data.n_items, data.n_annotators))
