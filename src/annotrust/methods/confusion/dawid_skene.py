"""Dawid and Skene's model."""

from dataclasses import dataclass

import numpy as np

from annotrust.core.arrays import Floats, normalize
from annotrust.methods.frames.confusion import ConfusionMethod, Counts, Tables
from annotrust.methods.frames.options import option

# Unfloored, a mistake that an annotator has not made yet would count as impossible.
FLOOR = 1e-10


@dataclass(frozen=True, kw_only=True)
class DawidSkene(ConfusionMethod):
    """Learn one confusion matrix per annotator by maximum likelihood.

    P(j gives l | the class is k) = confusion[j, k, l].

    `smoothing` is added to every count.

    >>> result = aggregate(frame, method=DawidSkene(smoothing=0.1))
    >>> matrices = result.confusions
    """

    name = "dawid-skene"
    citation = (
        "Dawid and Skene (1979), Maximum Likelihood Estimation of Observer Error-Rates "
        "Using the EM Algorithm"
    )

    smoothing: float = option(0.0, minimum=0)

    def tables(self, counts: Counts) -> Tables:
        smoothed = np.maximum(counts.confusions + self.smoothing, FLOOR)
        log_table = np.log(smoothed / np.einsum("jlk->jk", smoothed)[:, None])
        log_prior = np.log(normalize(np.maximum(counts.classes, FLOOR)))
        return Tables(log_prior[None], log_table, self.smoothing * float(log_table.sum()))

    def newcomer(self, counts: Counts) -> dict[str, Floats]:
        # The model has no prior to fall back on, so a newcomer is taken to be like the crowd.
        return {"confusion_counts": normalize(counts.confusions.sum(axis=0), axis=0)}
