"""Which clusters are objects: each annotator's misses and false boxes, and objects hard to see.

An image has a Poisson number of objects, as many as its annotators' other images have. Each has a
visibility v, and annotator j draws it with the chance `hit[j] * v`. A share of the objects are
plain to see, with v = 1, and for the rest v is uniform. So two boxes among nine annotators can well
be an object: the seven may have overlooked it, while false boxes, of which j draws `false[j]` per
image, seldom coincide.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from annotrust.core.arrays import Floats
from annotrust.core.boxes import Boxes
from annotrust.methods.boxes.clusters import Clusters
from annotrust.methods.boxes.parts import Parts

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
    """(part, visibility): the expected objects that nobody drew."""


@dataclass(frozen=True, eq=False)
class Sightings:
    """Who drew each cluster, and who looked at each part of an image."""

    data: Boxes
    clusters: Clusters
    parts: Parts

    def start(self) -> Rates:
        """Until answers are checked, nine boxes in ten are right and as many objects are drawn."""
        usual = (self.drew.sum() + 1) / ((self.parts.share @ self.parts.saw).sum() + 1)
        everyone = np.ones(self.data.n_annotators + 1)
        return Rates(
            0.9 * everyone, 0.1 * usual * everyone, usual * everyone, 1 - 1 / len(VISIBILITY)
        )

    def believe(self, rates: Rates) -> Belief:
        drawn, saw = rates.hit[:-1, None] * VISIBILITY, self.parts.saw
        n_faint = len(VISIBILITY) - 1
        shares = np.append(np.full(n_faint, (1 - rates.plain) / n_faint), rates.plain)
        objects = saw @ rates.objects[:-1] / saw.sum(axis=1).clip(1e-9)
        objects[self.parts.n_annotators == 0] = rates.objects[-1]
        unseen = np.log(objects[:, None].clip(1e-9) * shares) + saw @ np.log1p(-drawn)
        # A part has its share of the objects and of the false boxes alike.
        real = unseen[self.parts.of_cluster] + self.drew @ scipy.special.logit(drawn)
        false = self.drew @ np.log(COINCIDENCE * rates.false[:-1]) - np.log(COINCIDENCE)
        chances = scipy.special.softmax(np.column_stack([real, false]), axis=1)
        return Belief(chances[:, :-1], np.exp(unseen) * self.parts.share[:, None])

    def learn(self, belief: Belief, rates: Rates) -> Rates:
        """Learn the rates from the parts that colleagues or gold can check."""
        start, data, (item, share, saw, own) = self.start(), self.data, self.parts
        is_checked = (saw.sum(axis=1).round(9) > 1) | data.has_gold[item]
        counted, seen = is_checked[own], (is_checked * share) @ saw
        real, unseen = belief.real * counted[:, None], belief.unseen * is_checked[:, None]
        is_real = real.sum(axis=1)
        visible = np.bincount(own, real @ VISIBILITY, len(unseen)) + unseen @ VISIBILITY
        present = np.bincount(own, is_real, len(unseen)) + unseen.sum(axis=1)
        by_visibility = real.sum(axis=0) + unseen.sum(axis=0)
        hit = pooled(is_real @ self._drew_as_asked, visible @ saw, start.hit[-1])
        # False boxes that meet a colleague's come on top of the rate. If they counted toward it,
        # it would rise in every round, until only what all drew was left.
        occasions = seen + COINCIDENCE * self._of_colleagues(rates.false[:-1], is_checked * share)
        false = pooled((counted - is_real) @ self._drew_as_asked, occasions, start.false[-1])
        return Rates(
            hit=hit.clip(max=0.99),
            false=false.clip(1e-9),
            objects=pooled(present @ saw, seen, start.objects[-1]),
            plain=(by_visibility[-1] + start.plain) / (by_visibility.sum() + 1),
        )

    def credits_someone(self, belief: Belief) -> bool:
        """Whether anyone's boxes are more often objects than not."""
        return bool(np.any((belief.real.sum(axis=1) - 0.5) @ self.drew > 0))

    def _of_colleagues(self, rates: Floats, weight: Floats) -> Floats:
        """Per annotator: the others' mean rate on each of their parts, summed with its `weight`."""
        saw = self.parts.saw
        weight = weight / (saw.sum(axis=1) - 1).clip(1)
        return np.asarray((weight * (saw @ rates)) @ saw - rates * (weight @ saw**2))

    @cached_property
    def drew(self) -> scipy.sparse.csr_array:
        """(cluster, annotator). Those who do not look for a class count where nobody does."""
        say = np.broadcast_to(self.data.kin_share, len(self.data))[self.data.is_mark]
        is_unwatched = self.parts.n_annotators[self.parts.of_cluster[self.clusters.of_mark]] == 0
        return self._table(np.where(is_unwatched, say * self._heed, self._say))

    @cached_property
    def _drew_as_asked(self) -> scipy.sparse.csr_array:
        return self._table(self._say)

    def _table(self, weight: Floats) -> scipy.sparse.csr_array:
        data = self.data
        cells = self.clusters.of_mark, data.annotator[data.is_mark]
        return scipy.sparse.csr_array((weight, cells), (self.clusters.size, data.n_annotators))

    @cached_property
    def _say(self) -> Floats:
        """Per box: its annotator's say in its part, which is none if they do not look there."""
        part, who = self.parts.of_cluster[self.clusters.of_mark], self.data.annotator
        return (
            self.parts.saw[part, who[self.data.is_mark]] * self._heed if len(part) else np.ones(0)
        )

    @cached_property
    def _heed(self) -> Floats:
        """How far each box counts. Whoever puts the very same box on most images has not looked.

        It counts only where someone else drew it too, or where most of those who looked did.
        """
        data, own = self.data, self.clusters.of_mark
        who = data.annotator[data.is_mark]
        times = pd.Series(who).groupby([who, *data.marks.corners.T]).transform("size").to_numpy()
        is_stock = times > PRIOR_CASES + data.n_readings[who] / 2
        is_disputed = 2 * np.bincount(own) <= self.parts.n_annotators[self.parts.of_cluster]
        return np.asarray(1.0 - (is_disputed & (self.clusters.total(1.0 - is_stock) == 0))[own])


def pooled(found: Floats, cases: Floats, usual: float) -> Floats:
    """A rate per annotator, and then the crowd's, which is itself pulled toward what is `usual`."""
    crowd = (found.sum() + PRIOR_CASES * usual) / (cases.sum() + PRIOR_CASES)
    return np.append((found + PRIOR_CASES * crowd) / (cases + PRIOR_CASES), crowd)
