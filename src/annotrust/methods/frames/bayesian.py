"""The frame shared by variational models with a Dirichlet prior on each row of confusions."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from annotrust.core.arrays import Floats, normalize
from annotrust.core.fit import Parameters
from annotrust.methods.frames import dirichlet
from annotrust.methods.frames.confusion import ConfusionMethod, Counts, Tables
from annotrust.methods.frames.options import option


@dataclass(frozen=True, kw_only=True)
class BayesianConfusions(ConfusionMethod):
    """Mean-field inference. A subclass supplies the `prior`."""

    has_evidence = True

    max_iter: int = option(500, minimum=0)
    tol: float = option(1e-7, minimum=0)

    @abstractmethod
    def prior(self, n_classes: int) -> Floats:
        """The counts with which every confusion matrix starts: a symmetric matrix."""

    def tables(self, counts: Counts) -> Tables:
        prior = self.prior(len(counts.classes))
        log_table, rows = dirichlet.update(prior, counts.confusions, axis=1)
        log_prior, classes = dirichlet.update(1.0, counts.classes)
        return Tables(log_prior[None], log_table, rows + classes)

    def confusions(self, parameters: Parameters) -> Floats:
        return normalize(self._concentrations(parameters))

    def confusion_posterior(self, result: Any) -> pd.DataFrame:
        """The posterior of every cell of every confusion matrix in a result of this method.

        Columns: the Dirichlet's `concentration`, the `mean`, and `low` and `high` (90%).
        """
        data, cell = result.data, self._concentrations(result.fit.parameters)
        total = cell.sum(axis=2, keepdims=True)
        rest = np.maximum(total - cell, np.finfo(float).eps)  # With one class there is none.
        columns = {
            "concentration": cell,
            "mean": cell / total,
            "low": scipy.special.betaincinv(cell, rest, 0.05),
            "high": scipy.special.betaincinv(cell, rest, 0.95),
        }
        levels = [data.annotators, data.classes.rename("true_label"), data.classes]
        return pd.DataFrame(
            {name: values.ravel() for name, values in columns.items()},
            index=pd.MultiIndex.from_product(levels),
        )

    def _concentrations(self, parameters: Parameters) -> Floats:
        counts = Counts.of(parameters)
        return counts.confusions.transpose(0, 2, 1) + self.prior(len(counts.classes))
