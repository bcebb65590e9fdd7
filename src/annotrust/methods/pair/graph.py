"""What the graph of comparisons leaves open: which items it links, and how firmly.

In a group of over 1,000 items, a score's variance comes from its item's neighbours alone. That is
too small if only a few comparisons hold the group's parts together.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from annotrust.core.arrays import Floats, Ints, pair_codes, sum_by
from annotrust.core.comparisons import Comparisons, mean_sigmoid
from annotrust.methods.pair.crowd import Crowd, Normal, Rows, with_gold_column

MAX_INVERTED = 1000
"""The most items in a group whose precision matrix is inverted whole."""
BATCH_CELLS = 2**22


def groups(data: Comparisons) -> Ints:
    """See `PairFit.group`."""
    ends = tuple(side[(data.per_unit > 0) | data.has_gold] for side in data.pairs[:2])
    links = sparse.coo_array((np.ones(len(ends[0])), ends), shape=(data.n_items, data.n_items))
    group = sparse.csgraph.connected_components(links, directed=False)[1]
    return np.argsort(np.argsort(-np.bincount(group), kind="stable"))[group]


class Graph(NamedTuple):
    """The normal approximation to the scores' joint posterior, given the annotators."""

    data: Comparisons
    prior_precision: float
    pull: Floats
    """Per answer: the slope of its log likelihood in the gap between its items."""
    weight: Floats
    """Per answer: the curvature."""
    pair_weight: Floats
    precision: Floats
    """Per item, if all the other scores were known."""

    @classmethod
    def of(cls, data: Comparisons, crowd: Crowd, spread: float) -> "Graph":
        rows, (score, variance) = Rows.of(data), crowd.score
        skill, bias = (
            habit[0, rows.annotator] for habit in with_gold_column(crowd.skill, crowd.bias)
        )
        unknown = skill**2 * (variance[rows.left] + variance[rows.right])
        mean = skill * (score[rows.left] - score[rows.right]) + bias * rows.has_sides
        p = mean_sigmoid(mean, unknown)
        weight = rows.say * skill**2 * p * (1 - p) / np.sqrt(1 + np.pi / 8 * unknown)
        pair_weight = sum_by(
            np.append(data.unit, np.flatnonzero(data.has_gold)), weight, data.n_units
        )
        precision = _by_item(data, pair_weight, pair_weight) + spread**-2
        pull, n = rows.say * skill * (rows.won - p), len(data)
        return cls(data, spread**-2, pull[:n], weight[:n], pair_weight, precision)

    def without_each(self, score: Floats) -> Normal:
        """Per answer: the gap between its items, one Newton step after its seat is taken out."""
        data = self.data
        a, b = self.precision[data.item], self.precision[data.right]
        between = self.pair_weight[data.pairs.of_answer]
        way = np.sign(data.right - data.item)
        weight, pull = (
            np.bincount(data.seat, x)[data.seat] for x in (self.weight, way * self.pull)
        )
        variance = 1 / ((a * b - between**2) / (a + b - 2 * between) - weight)
        return Normal(score[data.item] - score[data.right] - way * pull * variance, variance)

    def design_effect(self) -> float:
        """How far the errors on one item add up, as those of one annotator or on one prompt do.

        It is the factor by which clustering on either raises the variance most, and at least 1.
        """
        data, pull = self.data, np.append(self.pull, -self.pull)
        item = np.append(data.item, data.right)

        def squares(cluster: Ints) -> float:
            cell = pair_codes(item, np.tile(cluster, 2))
            return float(np.sum(np.bincount(cell, pull) ** 2))

        effect = max(squares(data.annotator) / float(pull @ pull + 1e-300), 1.0)
        if (n := len(data.prompts)) > 1:
            # The scores were fitted to these prompts, which a few of them make look alike.
            by_prompt = squares(data.prompt) / (2 * self.weight.sum() + 1e-300) * (n + 1) / (n - 1)
            effect = max(effect, float(by_prompt))
        return effect

    def effect_of_prompts(self) -> float:
        """The design effect for a baseline, which allows for shared prompts and not for tastes."""
        return self.design_effect() if len(self.data.prompts) else 1.0

    def variances(self, group: Ints) -> Floats:
        """The variance of each score around its group's mean.

        An item on its own has the prior's.
        """
        first, second, weight = *self.data.pairs[:2], self.pair_weight
        # In a large group, a comparison counts as far as the other item's score is known.
        useful = (weight * (1 - weight / self.precision[other]) for other in (second, first))
        variance = 1 / (self.prior_precision + _by_item(self.data, *useful))
        sizes, order = np.bincount(group), np.argsort(group, kind="stable")
        matrix = sparse.coo_array((-weight, (first, second)), shape=(len(group),) * 2).tocsr()
        for size in np.unique(sizes[(sizes > 1) & (sizes <= MAX_INVERTED)]):
            members = order[sizes[group[order]] == size].reshape(-1, size)
            for batch in np.array_split(members, members.size * size // BATCH_CELLS + 1):
                variance[batch] = self._inverted(matrix, batch)
        return variance

    def _inverted(self, matrix: sparse.csr_array, members: Ints) -> Floats:
        """The exact variances in groups of one size, each of which is a row of `members`."""
        n_groups, size = members.shape
        links = matrix[members.ravel()][:, members.ravel()].tocoo()
        blocks = np.zeros((n_groups, size, size))
        blocks[links.row // size, links.row % size, links.col % size] = links.data
        blocks = blocks + blocks.transpose(0, 2, 1) + self.precision[members, None] * np.eye(size)
        whole = np.linalg.inv(blocks).diagonal(axis1=1, axis2=2)
        return np.maximum(whole - 1 / (size * self.prior_precision), 1e-12)


def _by_item(data: Comparisons, of_first: Floats, of_second: Floats) -> Floats:
    pairs, n = data.pairs, data.n_items
    return sum_by(pairs.first, of_first, n) + sum_by(pairs.second, of_second, n)
