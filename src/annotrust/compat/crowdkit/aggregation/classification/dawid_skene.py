"""Dawid and Skene's models, round for round as crowd-kit runs them.

Unlike `annotrust.methods.DawidSkene`, crowd-kit keeps a row only for each label that a worker gave,
and stops on a bound that counts the prior once per answer. The same numbers need the same steps.
"""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from annotrust.compat.crowdkit.aggregation.base import (
    ProbabilityAggregator,
)
from annotrust.compat.crowdkit.aggregation.classification.majority_vote import (
    shares,
)
from annotrust.compat.crowdkit.answers import COLUMNS, answers_in
from annotrust.core.arrays import Floats
from annotrust.core.errors import InputError, check_choice, preview

FLOOR = 1e-10


@dataclass
class DawidSkene(ProbabilityAggregator):
    """Sets `labels_`, `probas_`, `priors_`, `errors_` and `loss_history_`."""

    n_iter: int = 100
    tol: float = 1e-5
    initial_error_strategy: str | None = None

    def fit(
        self,
        data: pd.DataFrame,
        true_labels: pd.Series | None = None,
        initial_error: pd.DataFrame | None = None,
    ) -> Self:
        strategy = self.initial_error_strategy
        check_choice("initial_error_strategy", strategy, (None, "assign", "addition"))
        self.loss_history_: list[float] = []
        if (answers := answers_in(data)[COLUMNS]).empty:
            self.priors_, self.errors_ = pd.Series(dtype=float, name="prior"), pd.DataFrame()
            return self._fit_nothing(float)

        votes = shares(answers)
        if self.n_iter:
            votes = votes.reindex(answers["task"].unique())
            votes.columns = votes.columns.astype(answers["label"].dtype)
        gold = _gold(true_labels, votes.index)
        unheard = gold[~gold.isin(votes.columns)].unique()
        if len(unheard):
            votes = votes.reindex(columns=[*votes.columns, *unheard], fill_value=0.0)
        known = votes.index.get_indexer(gold.index), votes.columns.get_indexer(gold)
        rows, given = _given(answers, votes.index)

        def m_step(posterior: Floats) -> tuple[Floats, pd.DataFrame]:
            posterior[known[0]], posterior[known] = 0.0, 1.0
            counts = pd.DataFrame(given.T @ posterior, rows, votes.columns.rename(None))
            return np.maximum(posterior.mean(axis=0), FLOOR), counts

        posterior = votes.to_numpy(float, copy=True)
        prior, counts = m_step(posterior)
        errors, last = self._errors(_started(counts, initial_error, strategy)), -np.inf
        for _ in range(self.n_iter):
            log_joint = np.log(prior) + given @ np.log(errors.reindex_like(counts).to_numpy())
            posterior = scipy.special.softmax(log_joint, axis=1)
            prior, counts = m_step(posterior)
            errors = self._errors(counts)
            expected = np.sum(counts.to_numpy() * np.log(errors.to_numpy() * prior))
            bound = float(expected + scipy.special.entr(posterior).sum()) / len(answers)
            self.loss_history_.append(bound)
            if bound - last < self.tol:
                break
            last = bound

        self.probas_ = self._choose(pd.DataFrame(posterior, votes.index, votes.columns))
        self.priors_, self.errors_ = pd.Series(prior, votes.columns, name="prior"), errors
        return self

    def _errors(self, counts: pd.DataFrame) -> pd.DataFrame:
        """Per worker and true class, each label's share of the soft counts."""
        counts = counts.clip(lower=FLOOR)
        return counts / counts.groupby("worker", observed=True).transform("sum")


@dataclass
class OneCoinDawidSkene(DawidSkene):
    """Dawid-Skene with one skill per worker. It also sets `skills_`."""

    def fit(self, data: pd.DataFrame) -> Self:  # type: ignore[override]
        return super().fit(data)

    def _errors(self, counts: pd.DataFrame) -> pd.DataFrame:
        """Each worker has one chance of being right, and errs evenly."""
        worker, label = (counts.index.get_level_values(level) for level in counts.index.names)
        is_right = counts.columns.get_indexer(label)[:, None] == np.arange(counts.shape[1])
        right, total = (
            part.sum(axis=1).groupby("worker", sort=False, observed=True).sum()
            for part in (counts * is_right, counts)
        )
        self.skills_ = (right / total).rename("skill")
        skill = self.skills_.reindex(worker).to_numpy()[:, None]
        errors = np.where(is_right, skill, (1 - skill) / max(counts.shape[1] - 1, 1))
        return pd.DataFrame(errors.clip(FLOOR, 1 - FLOOR), counts.index, counts.columns)


def _given(answers: pd.DataFrame, tasks: pd.Index) -> tuple[pd.MultiIndex, Any]:
    """Each worker with each label that they gave, and a sparse table of tasks by those pairs."""
    pairs = answers.groupby(["worker", "label"], sort=False, observed=True)
    places = tasks.get_indexer(answers["task"]), pairs.ngroup().to_numpy()
    return pairs.size().index, scipy.sparse.csr_array((np.ones(len(answers)), places))


def _gold(true_labels: pd.Series | None, tasks: pd.Index) -> pd.Series:
    """One true label per task. Of several, that which enters `true_labels` latest counts."""
    gold = pd.Series(true_labels, dtype=object).dropna()
    gold = gold.iloc[np.argsort(gold.factorize()[0], kind="stable")]
    gold = gold[gold.index.isin(tasks)]
    kept = gold[~gold.index.duplicated(keep="last")]
    if len(torn := gold.index[gold.to_numpy() != kept[gold.index].to_numpy()].unique()):
        message = f"true_labels has several labels for {preview(torn)}; only one of each counts."
        warnings.warn(message, stacklevel=3)
    return kept


def _started(counts: pd.DataFrame, initial: pd.DataFrame | None, how: str | None) -> pd.DataFrame:
    """The vote's counts, with `initial` added or in their place."""
    if initial is None or how is None:
        return counts
    if list(initial.index.names) != ["worker", "label"]:
        raise InputError("initial_error needs the index (worker, label), as errors_ has.")
    if how == "addition":
        return counts.add(initial, fill_value=0).reindex(columns=counts.columns).fillna(0)
    if len(missing := counts.index.difference(initial.index)):
        raise InputError(f'"assign" needs a row of initial_error for {preview(missing)}.')
    if (initial <= 1).all(axis=None) and not np.allclose(initial.groupby("worker").sum(), 1):
        raise InputError(
            "initial_error must hold counts, or else probabilities that sum to 1 for each worker "
            "and column. No value is above 1, yet the sums are not 1."
        )
    return initial.reindex(columns=counts.columns).fillna(0)
