"""Which annotators' boxes are of the same object, and where that object lies."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.core.arrays import Bools, Floats, Ints, cheapest, pair_codes, ranges, sum_by
from annotrust.core.boxes import MATCHING, Boxes, Rectangles, one_to_one


class Clusters(NamedTuple):
    of_mark: Ints
    item: Ints
    """Per cluster, in order."""

    @property
    def size(self) -> int:
        return len(self.item)

    def total(self, values: Floats) -> Floats:
        return sum_by(self.of_mark, values, self.size)

    def labels(self, marks: Rectangles) -> Ints:
        """The class that most of each one's boxes have."""
        votes = pair_codes(self.of_mark, marks.label)
        return marks.label[cheapest(self.of_mark, -np.bincount(votes)[votes])]


def cluster(data: Boxes, least: float, ignores: Bools | None = None) -> Clusters:
    """Take each item's annotators in turn, from the one who drew most, for all items at once.

    A box joins the cluster whose mean box it overlaps best, if their IoU is at least `least`, and
    no cluster gets two boxes of one annotator. Objects of different classes overlap as a rider and
    a bicycle do, so one of the box's own class comes first, and another must fully match. A
    larger cluster draws more, or an object that someone drew twice would split its votes. Two
    annotators who each have the other's class among their `ignores` have drawn two things.
    """
    marks, first = data.marks, np.flatnonzero(data.opens_reading)
    reading, who, corners = data.reading[data.is_mark], data.annotator[data.is_mark], marks.corners
    size = np.bincount(reading, minlength=len(first))
    turn = pd.Series(-size).groupby(data.item[first]).rank(method="first").to_numpy(int)[reading]
    offsets = np.searchsorted(marks.item, np.arange(data.n_items + 1))
    # A cluster goes by the row of its first box.
    founder, sums, counts = np.arange(len(reading)), corners.copy(), np.zeros(len(reading))
    order = np.argsort(turn, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(turn[order])) + 1):
        items = np.unique(marks.item[rows])
        open_ = ranges(offsets[items], offsets[items + 1])[1]
        open_ = open_[counts[open_] > 0]
        means = Rectangles.between(
            marks.item[open_], sums[open_] / counts[open_, None], marks.label[open_]
        )
        row, other, iou = marks.take(rows).overlaps(means, least)
        is_alike = marks.label[rows[row]] == means.label[other]
        may = is_alike | (iou >= MATCHING)
        if ignores is not None:
            one, two = rows[row], open_[other]
            is_apart = ignores[who[one], marks.label[two]] & ignores[who[two], marks.label[one]]
            may &= is_alike | ~is_apart
        score = iou * (1 + is_alike) * (2 - 1 / counts[open_[other]])
        partner = one_to_one(row[may], other[may], score[may], len(rows))
        joining = rows[partner >= 0]
        founder[joining] = open_[partner[partner >= 0]]
        sums[founder[joining]] += corners[joining]
        counts[founder[rows]] += 1
    return Clusters((np.cumsum(counts > 0) - 1)[founder], marks.item[counts > 0])


def medians(clusters: Clusters, corners: Floats, weight: Floats) -> Floats:
    """Each cluster's weighted median of each corner. It lies between two that balance."""
    total = clusters.total(weight)
    half, found = total.cumsum() - total / 2, []
    for column in corners.T:
        order = np.lexsort((column, clusters.of_mark))
        passed = np.cumsum(weight[order])
        ends = (np.searchsorted(passed, half + slack * total) for slack in (-1e-6, 1e-6))
        found.append(np.mean([column[order[end]] for end in ends], axis=0))
    return np.column_stack(found)


def stray_share(clusters: Clusters, marks: Rectangles) -> float:
    """Of the boxes that share their cluster, the share that do not match the others' mean."""
    n_others = np.bincount(clusters.of_mark)[clusters.of_mark] - 1
    rest = clusters.total(marks.corners)[clusters.of_mark] - marks.corners
    own = marks.take(shares := n_others > 0)
    others = Rectangles.between(own.item, rest[shares] / n_others[shares, None], own.label)
    # Until there are some, it is one in ten.
    return float((np.sum(own.iou(others) < MATCHING) + 1) / (shares.sum() + 10))


def scatter(clusters: Clusters, marks: Rectangles, weight: Floats) -> tuple[Floats, Floats]:
    """Per box: how far its corners are from the others' mean, and the weight behind that mean.

    The first is a mean square, in units of the object's size.
    """
    corners, own = marks.corners, clusters.of_mark
    sums, total = clusters.total(corners * weight[:, None])[own], clusters.total(weight)[own]
    others = np.where(np.bincount(own)[own] > 1, total - weight, 0)
    size = np.tile(sums[:, 2:] - sums[:, :2], 2) / total[:, None]
    off = (corners * total[:, None] - sums) / np.where(others, others, np.inf)[:, None] / size
    return np.mean(off**2, axis=1), others
