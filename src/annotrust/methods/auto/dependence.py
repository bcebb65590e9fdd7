"""How far the annotators' errors go together, and how far the fit can be trusted without gold."""

from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Bools, Floats
from annotrust.engine.jit import item_kernel
from annotrust.engine.lanes import (
    Lanes,
    add_to_class,
    all_classes,
    choose,
    classes_of,
    exp,
    inlined,
    larger,
    mean_of,
    plus,
    summed,
    vote_in,
)
from annotrust.engine.shards import Shard, Shards, Sums, Votes
from annotrust.methods.auto.annotators import AnnotatorModel
from annotrust.methods.auto.likelihood import ShardArrays, weigh_vote

USUAL_CORRELATION, USUAL_SPREAD = 0.11, 0.05
"""The mean and standard deviation of the correlation of errors over public crowds."""
PRIOR_LOG_ODDS = 2.0
"""That errors are dependent, where the data cannot tell. Nearly all real crowds' are."""
SLIGHT_CORRELATION = 0.02
"""A correlation well below this changes no probability that matters, even if it is real."""
FEW_ITEMS = 10.0
"""This many unanimous items are added, so that a handful cannot show that agreement is low."""


class Dependence(NamedTuple):
    """Sums over items, which add up over shards and over fits."""

    product: float = 0.0
    """Of the residuals of two answers, each being right less the chance of being right."""
    squares: float = 0.0
    """Of each item's `product`, for its standard error."""
    ceiling: float = 0.0
    """What `product` is expected to be if errors always go together."""
    agreement: float = 0.0
    """Of the share of an item's pairs of answers that agree, scaled so that guessing gives 0."""
    content: float = 0.0
    """Of the share of the doubt about an item's class that its content removes."""
    answers: float = 0.0
    items: float = 0.0
    """Those three sums and this count are of the items with at least two answers."""

    @property
    def correlation(self) -> float:
        """Between two annotators' errors on an item, given its class, if errors are dependent."""
        measured, noise = self._measured()
        weight = USUAL_SPREAD**2 / (noise + USUAL_SPREAD**2)
        return weight * measured + (1 - weight) * USUAL_CORRELATION

    @property
    def probability(self) -> float:
        """That errors are dependent enough to matter, rather than independent."""
        measured, noise = self._measured()
        spread = noise + USUAL_SPREAD**2
        misfit = measured**2 / noise - (measured - USUAL_CORRELATION) ** 2 / spread
        log_odds = PRIOR_LOG_ODDS + (misfit + np.log(noise / spread)) / 2
        return float(scipy.special.expit(log_odds) * np.tanh(self.correlation / SLIGHT_CORRELATION))

    @property
    def told_by_content(self) -> float:
        return self.content / max(self.items, 1)

    @property
    def guesswork(self) -> float:
        """1 if answers agree as guesses do and content tells nothing; near 0 for a usual crowd."""
        agreement = max((self.agreement + FEW_ITEMS) / (self.items + FEW_ITEMS), 0)
        n = max(self.answers, 1) / max(self.items, 1)
        # Spearman and Brown's reliability of the vote.
        reliability = n * agreement / (1 + (n - 1) * agreement)
        return float(((1 - reliability) * (1 - self.told_by_content)) ** 3)

    @property
    def shrinkage(self) -> float:
        """From 0 to 1. It is low only if errors are shown to be independent and answers agree."""
        return 1 - (1 - self.probability) * (1 - self.guesswork)

    def _measured(self) -> tuple[float, float]:
        """The correlation in the data, and its variance, which is huge if it cannot be measured."""
        ceiling = self.ceiling + 1e-9
        # A few items can show no spread by luck, so the variance has a floor that falls with size.
        noise = self.squares / ceiling**2 + SLIGHT_CORRELATION / ceiling
        return float(np.clip(self.product / ceiling, 0, 1)), float(noise)


def measure_dependence(shards: Shards, model: AnnotatorModel, compared: Bools) -> Dependence:
    """Among the annotators who are `compared`."""
    return Dependence(*shards.sweep(_sum_shard, model, compared))


def _sum_shard(shard: Shard, model: AnnotatorModel, compared: Bools) -> Sums:
    sums = np.zeros(len(Dependence._fields))
    _sum_items(
        shard,
        model,
        ShardArrays.of(shard, model),
        compared,
        sums,
        settled=shard.state.get("settled"),
    )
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
    residuals, spreads, labels, likelihood, accuracy = work[0], work[1], work[2], work[3], work[4]
    n_classes, n_rivals = len(labels), max(len(labels) - 1, 1)
    for k in all_classes(labels):
        residuals[k] = spreads[k] = labels[k] = 0.0
    product = ceiling = leads = squared_leads = 0.0
    for row in rows:
        j, given = vote_in(votes, row)
        weigh_vote(model, votes, shard, i, row, likelihood, accuracy)
        # A guess cannot show any dependence, so an answer counts by its lead over chance.
        lead = compared[j] * larger(n_classes * mean_of(accuracy) - 1, 0.0) / n_rivals
        for k in classes_of(accuracy):
            residual = lead * ((k == given) - accuracy[k])
            spread = lead * np.sqrt(larger(accuracy[k] * (1 - accuracy[k]), 0.0))
            product = plus(product, shard.posterior[i, k] * residual * residuals[k])
            ceiling = plus(ceiling, shard.posterior[i, k] * spread * spreads[k])
            residuals[k] += residual
            spreads[k] += spread
        add_to_class(labels, given, compared[j])
        leads, squared_leads = leads + lead, squared_leads + lead**2
    n = agreeing = 0.0
    for k in all_classes(labels):
        n, agreeing = plus(n, labels[k]), plus(agreeing, labels[k] * (labels[k] - 1))
    agreement = (agreeing / larger(n * (n - 1), 1.0) * n_classes - 1) / n_rivals
    # Of the n (n - 1) / 2 agreements among n annotators, n go into fitting their accuracies.
    # So three annotators always look independent. The content counts as one more.
    lead = _lead_of_content(model, shard, i, labels)
    informative = (leads + lead) ** 2 / (squared_leads + lead**2 + 1e-12)
    visible = larger(informative - 3, 0.0) / larger(informative - 1, 1.0)
    errors = visible * product, (visible * product) ** 2, visible**2 * ceiling
    for field, value in enumerate((*errors, agreement, lead, n, 1.0)):
        sums[field] += summed(choose(n >= 2, value, 0.0))
    return 0.0


@inlined
def _lead_of_content(model: AnnotatorModel, shard: ShardArrays, i: Lanes, row: Lanes) -> Lanes:
    """The share of the class shares' Gini impurity that an item's content removes."""
    if len(shard.log_prior) == 1:
        return 0.0
    with_content = without = 1.0
    for k in all_classes(row):
        with_content = plus(with_content, -exp(2 * shard.log_prior[i, k]))
        without = plus(without, -(model.shares[k] ** 2))
    return larger(1 - with_content / (without + 1e-12), 0.0)
