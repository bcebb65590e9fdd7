"""All that `auto` believes about the annotators, in the form that its kernels read."""

from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats
from annotrust.methods.auto import rules
from annotrust.methods.auto.counts import SoftCounts
from annotrust.methods.auto.pooling import Batches, CrowdPrior, class_shares


class AnnotatorModel(NamedTuple):
    """Counts and priors, from which a confusion matrix that leaves any one item out follows."""

    counts: SoftCounts
    prior: CrowdPrior
    batches: Batches
    own_tables: bool
    """Whether each annotator has a table of confusions, or only an accuracy and wrong answers."""
    rule_precision: Floats  # (annotator,); 0 for anyone who is not a rule
    # Sums of `counts`, which the kernels would otherwise work out for every vote.
    right: Floats  # (annotator,)
    total: Floats  # (annotator,)
    seen: Floats  # (annotator, true)
    shares: Floats  # (true,)
    one_coin_share: float = 0.0
    """The share of each vote's evidence that comes from one accuracy for all classes."""
    vote_pull: float = 0.0
    """The log odds that an item's votes add among them, whoever gave them."""

    @classmethod
    def of(
        cls,
        counts: SoftCounts,
        prior: CrowdPrior,
        batches: Batches,
        own_tables: bool,
        presumed_precision: Floats,
    ) -> "AnnotatorModel":
        right, total = counts.record()
        precision = rules.precision(presumed_precision, right, total)
        sums = right, total, counts.seen(), class_shares(counts)
        return cls(counts, prior, batches, own_tables, precision, *sums)

    def accuracies(self) -> Floats:
        """(annotator, true): the chance of a right answer on a new item of no special subject."""
        (lent_right, lent_wrong), m = self.prior.skill, self.prior.row_weight
        odds = (self.right + lent_right) / (self.total - self.right + lent_wrong)
        accuracy = 1 - 1 / (1 + np.outer(odds, self.prior.class_odds))
        if self.own_tables:
            accuracy = (self.counts.right + m * accuracy) / (self.seen + m)
        return np.where(self.rule_precision[:, None] > 0, self.rule_precision[:, None], accuracy)
