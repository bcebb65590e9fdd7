"""Which clusters are objects: each annotator's misses and false boxes, and objects hard to see.

An image has a Poisson number of objects, as many as its annotators' other images have. Each has a
visibility v, and annotator j draws it with the chance `hit[j] * v`. A share of the objects are
plain to see, with v = 1, and for the rest v is uniform. So two boxes among nine annotators can well
be an object: the seven may have overlooked it, while false boxes, of which j draws `false[j]` per
image, seldom coincide.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.boxes import Boxes
from annotrust.methods.boxes.clusters import Clusters

VISIBILITY = np.array([0.1, 0.3, 0.5, 0.7, 0.9, 1])
COINCIDENCE = 0.1
"""The chance that two annotators' false boxes on one image are in the same place."""
PRIOR_CASES = 5
"""An annotator's rates are pulled toward the crowd's as if by so many average cases."""


class Rates(NamedTuple):
    hit: Floats
    false: Floats
    objects: Floats
    """Per image that the annotator saw. These three have a last row for the crowd."""
    plain: float


class Belief(NamedTuple):
    real: Floats
    """(cluster, visibility): the chance that it is an object with that visibility."""
    unseen: Floats
    """(item, visibility): the expected objects that nobody drew."""


@dataclass(frozen=True, eq=False)
class Sightings:
    """Who drew each cluster, and who saw each image."""

    data: Boxes
    clusters: Clusters

    def start(self) -> Rates:
        """Until answers are checked, nine boxes in ten are right and as many objects are drawn."""
        usual = (self.drew.sum() + 1) / (self.saw.sum() + 1)
        everyone = np.ones(self.data.n_annotators + 1)
        return Rates(
            0.9 * everyone, 0.1 * usual * everyone, usual * everyone, 1 - 1 / len(VISIBILITY)
        )

    def believe(self, rates: Rates) -> Belief:
        drawn = rates.hit[:-1, None] * VISIBILITY
        n_faint = len(VISIBILITY) - 1
        shares = np.append(np.full(n_faint, (1 - rates.plain) / n_faint), rates.plain)
        objects = (self.saw @ rates.objects[:-1]).clip(1e-9) / self.saw.sum(axis=1).clip(1e-9)
        unseen = np.log(objects[:, None] * shares) + self.saw @ np.log1p(-drawn)
        real = unseen[self.clusters.item] + self.drew @ scipy.special.logit(drawn)
        false = self.drew @ np.log(COINCIDENCE * rates.false[:-1]) - np.log(COINCIDENCE)
        chances = scipy.special.softmax(np.column_stack([real, false]), axis=1)
        return Belief(chances[:, :-1], np.exp(unseen))

    def learn(self, belief: Belief, is_checked: Bools) -> Rates:
        """Learn the rates from the items that `is_checked`."""
        start, item = self.start(), self.clusters.item
        counted = is_checked[item]
        real, unseen = belief.real * counted[:, None], belief.unseen * is_checked[:, None]
        is_real = real.sum(axis=1)
        visible = np.bincount(item, real @ VISIBILITY, len(unseen)) + unseen @ VISIBILITY
        present = np.bincount(item, is_real, len(unseen)) + unseen.sum(axis=1)
        by_visibility = real.sum(axis=0) + unseen.sum(axis=0)
        hit = pooled(is_real @ self.drew, visible @ self.saw, start.hit[-1])
        false = pooled((counted - is_real) @ self.drew, is_checked @ self.saw, start.false[-1])
        return Rates(
            hit=hit.clip(max=0.99),
            false=false.clip(1e-9),
            objects=pooled(present @ self.saw, is_checked @ self.saw, start.objects[-1]),
            plain=(by_visibility[-1] + start.plain) / (by_visibility.sum() + 1),
        )

    def credits_someone(self, belief: Belief) -> bool:
        """Whether anyone's boxes are more often objects than not."""
        return bool(np.any((belief.real.sum(axis=1) - 0.5) @ self.drew > 0))

    @cached_property
    def drew(self) -> scipy.sparse.csr_array:
        """(cluster, annotator)"""
        return self._table(self.clusters.of_mark, self.clusters.size, self.data.is_mark, self._heed)

    @cached_property
    def saw(self) -> scipy.sparse.csr_array:
        """(item, annotator)"""
        rows = self.data.opens_reading
        return self._table(self.data.item[rows], self.data.n_items, rows)

    @property
    def _heed(self) -> Floats:
        """How far each box counts. Whoever puts the very same box on most images has not looked.

        It counts only where someone else drew it too, or where most of those who looked did.
        """
        data, own = self.data, self.clusters.of_mark
        who = data.annotator[data.is_mark]
        times = pd.Series(who).groupby([who, *data.marks.corners.T]).transform("size").to_numpy()
        is_stock = times > PRIOR_CASES + np.bincount(data.annotator[data.opens_reading])[who] / 2
        is_disputed = 2 * np.bincount(own) <= data.per_unit[self.clusters.item]
        return np.asarray(1.0 - (is_disputed & (self.clusters.total(1.0 - is_stock) == 0))[own])

    def _table(self, owner: Ints, size: int, rows: Bools, heed: Any = 1) -> scipy.sparse.csr_array:
        data = self.data
        say = np.broadcast_to(data.kin_share, len(data))[rows] * heed
        return scipy.sparse.csr_array(
            (say, (owner, data.annotator[rows])), (size, data.n_annotators)
        )


def pooled(found: Floats, cases: Floats, usual: float) -> Floats:
    """A rate per annotator, and then the crowd's, which is itself pulled toward what is `usual`."""
    crowd = (found.sum() + PRIOR_CASES * usual) / (cases.sum() + PRIOR_CASES)
    return np.append((found + PRIOR_CASES * crowd) / (cases + PRIOR_CASES), crowd)
