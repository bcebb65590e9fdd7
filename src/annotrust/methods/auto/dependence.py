"""How far the annotators' errors go together, as they do where some items are harder."""

from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Bools, Floats
from annotrust.engine.jit import item_kernel
from annotrust.engine.lanes import (
    Lanes,
    classes_of,
    larger,
    mean_of,
    place_in,
    plus,
    summed,
    vote_in,
)
from annotrust.engine.shards import Shard, Shards, Sums, Votes
from annotrust.methods.auto.annotators import AnnotatorModel
from annotrust.methods.auto.likelihood import ShardArrays, weigh_vote

USUAL_CORRELATION, USUAL_SPREAD = 0.11, 0.05
"""The mean and standard deviation of the correlation of errors over public crowds."""
LEAST_NOISE = 0.02
"""A few items can show no spread by luck, so the variance is at least this over their worth."""


class Dependence(NamedTuple):
    """Sums over items, which add up over shards and over fits."""

    product: float = 0.0
    """The product of two answers' residuals, each being right less the chance of being right."""
    squares: float = 0.0
    """The sum of squares of each item's `product`, for its standard error."""
    ceiling: float = 0.0
    """What `product` is expected to be if errors always go together."""

    @property
    def correlation(self) -> float:
        """Between two annotators' errors on an item, given its class: measured, or else usual."""
        ceiling = self.ceiling + 1e-9
        noise = self.squares / ceiling**2 + LEAST_NOISE / ceiling
        weight = USUAL_SPREAD**2 / (noise + USUAL_SPREAD**2)
        measured = np.clip(self.product / ceiling, 0, 1)
        return float(weight * measured + (1 - weight) * USUAL_CORRELATION)

    @property
    def doubt(self) -> float:
        """1, or less where the annotators are plainly as independent as the model assumes."""
        return min(self.correlation / USUAL_CORRELATION, 1.0)


def measure_dependence(shards: Shards, model: AnnotatorModel, compared: Bools) -> Dependence:
    """Measure how far errors go together among the annotators who are `compared`."""
    return Dependence(*shards.sweep(_sum_shard, model, compared))


def _sum_shard(shard: Shard, model: AnnotatorModel, compared: Bools) -> Sums:
    sums = np.zeros(len(Dependence._fields))
    arrays, settled = ShardArrays.of(shard, model), shard.state.get("settled")
    _sum_items(shard, model, arrays, compared, sums, settled=settled)
    return tuple(sums.tolist())


@item_kernel
def _sum_items(
    i: Lanes,
    rows: Lanes,
    work: Lanes,
    votes: Votes,
    model: AnnotatorModel,
    shard: ShardArrays,
    compared: Bools,
    sums: Floats,
) -> float:
    """Add up the fields of `Dependence`. Running sums give every pair of answers in one pass."""
    if len(rows) < 2:
        return 0.0
    residuals, spreads, likelihood, accuracy = work[0], work[1], work[2], work[3]
    n_classes, n_rivals = len(accuracy), max(len(accuracy) - 1, 1)
    for k in classes_of(accuracy):
        residuals[k] = spreads[k] = 0.0
    product = ceiling = leads = squared_leads = 0.0
    for row in rows:
        j, given = vote_in(votes, row)
        weigh_vote(model, votes, shard, i, row, likelihood, accuracy)
        # A guess cannot show any dependence, so an answer counts by its lead over chance.
        is_heard = compared[j] * (shard.vote_weight[place_in(shard.vote_weight, row)] > 0)
        lead = is_heard * larger(n_classes * mean_of(accuracy) - 1, 0.0) / n_rivals
        for k in classes_of(accuracy):
            residual = lead * ((k == given) - accuracy[k])
            spread = lead * np.sqrt(larger(accuracy[k] * (1 - accuracy[k]), 0.0))
            product = plus(product, shard.posterior[i, k] * residual * residuals[k])
            ceiling = plus(ceiling, shard.posterior[i, k] * spread * spreads[k])
            residuals[k] += residual
            spreads[k] += spread
        leads, squared_leads = leads + lead, squared_leads + lead**2
    # Of the n (n - 1) / 2 agreements among n annotators, n go into fitting their accuracies.
    # So three annotators always look independent.
    informative = leads**2 / (squared_leads + 1e-12)
    visible = larger(informative - 3, 0.0) / larger(informative - 1, 1.0)
    for field, value in enumerate(
        (visible * product, (visible * product) ** 2, visible**2 * ceiling)
    ):
        sums[field] += summed(value)
    return 0.0
