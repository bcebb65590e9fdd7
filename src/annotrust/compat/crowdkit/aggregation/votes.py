"""The vote, plain or weighted by skills."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from annotrust import methods
from annotrust.compat.crowdkit.aggregation.base import Aggregator, ProbabilityAggregator
from annotrust.compat.crowdkit.answers import Answers, in_order, most_probable
from annotrust.core.arrays import Floats
from annotrust.core.errors import InputError, SettingError, check_choice, preview


@dataclass
class MajorityVote(ProbabilityAggregator):
    """Sets `labels_`, `probas_` and `skills_`, which is each worker's agreement with the result."""

    default_skill: float | None = None
    on_missing_skill: str = "error"

    def fit(self, data: pd.DataFrame, skills: pd.Series | None = None) -> Self:
        answers = Answers.of(data)
        weights = None if skills is None else self._weights(answers, skills)
        self.probas_ = _shares(answers, answers.data.votes(weights), by_skill=skills is not None)
        self.labels_ = most_probable(self.probas_)
        self.skills_ = _skills(answers, self.labels_)
        return self

    def _weights(self, answers: Answers, skills: pd.Series) -> Floats:
        check_choice("on_missing_skill", self.on_missing_skill, ("error", "ignore", "value"))
        if (self.on_missing_skill == "value") == (self.default_skill is None):
            raise SettingError('default_skill and on_missing_skill="value" go together.')
        data, weights = answers.data, answers.lookup(skills)
        missing = np.isnan(weights)
        if self.on_missing_skill == "ignore":  # Allowed while every task keeps someone.
            fatal = missing & (data.sum_by_item(~missing) == 0)[data.item]
        else:
            fatal = missing & (self.on_missing_skill == "error")
        if fatal.any():
            workers = data.annotators[np.unique(data.annotator[fatal])]
            raise InputError(
                f"There is no skill for {preview(workers)}. "
                'Add theirs, or pass on_missing_skill="value" and a default_skill.'
            )
        return np.where(missing, self.default_skill or 0.0, weights)


class SkillVote(ProbabilityAggregator):
    """A vote weighted by `skills_`, which `fit` learns."""

    skills_: pd.Series

    def predict(self, data: pd.DataFrame) -> pd.Series:
        """The label of each task. A worker whom `fit` did not see gets the median skill."""
        return most_probable(self.predict_proba(data))

    def predict_proba(self, data: pd.DataFrame) -> pd.DataFrame:
        """Each label's share of the skill behind a task."""
        self.probas_ = _vote(data, self)
        self.labels_ = most_probable(self.probas_)
        return self.probas_

    def _keep(self, data: pd.DataFrame, skills: pd.Series) -> Self:
        self.skills_ = skills
        self.predict(data)
        return self


@dataclass
class Wawa(SkillVote):
    """See `annotrust.methods.Wawa`."""

    def fit(self, data: pd.DataFrame) -> Self:
        return self._keep(data, MajorityVote().fit(data).skills_)


@dataclass
class GoldMajorityVote(SkillVote):
    """Skills are accuracies on `true_labels`. The vote also decides the tasks that have one."""

    def fit(self, data: pd.DataFrame, true_labels: pd.Series | None = None) -> Self:
        answers = Answers.of(data, true_labels)
        methods.GoldMajority().check(answers.data)
        return self._keep(data, _skills(answers, true_labels))


@dataclass
class ZeroBasedSkill(SkillVote):
    """See `annotrust.methods.ZeroBasedSkill`. `eps` has no effect."""

    n_iter: int = 100
    lr_init: float = 1.0
    lr_steps_to_reduce: int = 20
    lr_reduce_factor: float = 0.5
    eps: float = 1e-5

    def fit(self, data: pd.DataFrame) -> Self:
        method = methods.ZeroBasedSkill(
            max_iter=self.n_iter,
            rate=self.lr_init,
            decay=self.lr_reduce_factor,
            decay_every=self.lr_steps_to_reduce,
        )
        answers = Answers.of(data)
        weights = answers.fit(method).parameters["weight"]
        return self._keep(data, in_order(answers.by_worker(weights)))


@dataclass
class MMSR(Aggregator):
    """See `annotrust.methods.MMSR`, whose start is not random: `random_state` has no effect."""

    n_iter: int = 10_000
    tol: float = 1e-10
    random_state: int | None = 0

    def fit(self, data: pd.DataFrame) -> Self:
        answers = Answers.of(data)
        fit = answers.fit(methods.MMSR(max_iter=self.n_iter, tol=self.tol))
        self.skills_ = answers.by_worker(fit.parameters["weight"])
        self.loss_history_ = [-objective for objective in fit.history]
        self.predict(data)
        return self

    def predict(self, data: pd.DataFrame) -> pd.Series:
        """The label of each task. A worker whom `fit` did not see gets the median skill."""
        return most_probable(self.predict_score(data))

    def predict_score(self, data: pd.DataFrame) -> pd.DataFrame:
        """Each label's share of the skill behind a task. Adversaries' skills are negative."""
        self.scores_ = _vote(data, self)
        self.labels_ = most_probable(self.scores_)
        return self.scores_

    def fit_predict_score(self, data: pd.DataFrame) -> pd.DataFrame:
        return self.fit(data).scores_


def accuracy(answers: pd.DataFrame, labels: pd.Series, by: str | None) -> pd.Series | float:
    """The share of distinct answers that match `labels`, weighted by any `weight` column."""
    answers = answers.assign(weight=answers.get("weight", 1.0), true=answers["task"].map(labels))
    answers = answers.dropna(subset="true").sort_values("weight", kind="stable")
    answers = answers.drop_duplicates(["task", "worker", "label"], keep="last")
    right = answers["weight"] * (answers["label"].to_numpy() == answers["true"].to_numpy())
    if by is None:
        return float(right.sum() / answers["weight"].sum())
    return (right.groupby(answers[by]).sum() / answers.groupby(by)["weight"].sum()).rename(None)


def _skills(answers: Answers, labels: pd.Series) -> pd.Series:
    return pd.Series(accuracy(answers.frame, labels, "worker"), name="skill")


def _vote(data: pd.DataFrame, fitted: SkillVote | MMSR) -> pd.DataFrame:
    if not hasattr(fitted, "skills_"):
        raise SettingError(f"This {type(fitted).__name__} is not fitted yet. Call fit first.")
    answers = Answers.of(data)
    weights = np.nan_to_num(answers.lookup(fitted.skills_), nan=fitted.skills_.median())
    return _shares(answers, answers.data.votes(weights), by_skill=True)


def _shares(answers: Answers, votes: Floats, *, by_skill: bool) -> pd.DataFrame:
    """In crowd-kit's order of columns, which decides ties. Without any skill, all count alike."""
    # Divided by a negative total, the worst label would come out best.
    total = np.abs(votes.sum(axis=1, keepdims=True))
    plain = answers.data.votes() / answers.data.per_item[:, None]
    table = answers.by_label(np.divide(votes, total, out=plain, where=total > 0))
    return in_order(in_order(table.T).T) if by_skill else table
