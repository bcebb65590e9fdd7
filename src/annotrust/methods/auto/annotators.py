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
    vote_pull: float = 0.0
    """The log odds that each vote adds, whoever gave it."""
    lone_share: float = 0.0
    """1 if items with one vote count toward the class shares, as when its giver is known."""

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
        skill, m = self.prior.skill, self.prior.row_weight
        overall = (self.right + skill[0]) / (self.total + skill.sum())
        accuracy = np.outer(overall, np.ones(len(self.shares)))
        if self.own_tables:
            accuracy = (self.counts.right + m * accuracy) / (self.seen + m)
        return np.where(self.rule_precision[:, None] > 0, self.rule_precision[:, None], accuracy)
