"""The frame shared by models in which each annotator has a confusion matrix."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats, normalize
from annotrust.core.fit import Parameters
from annotrust.engine import kernels
from annotrust.engine.em import run_em
from annotrust.engine.shards import Shape, Shard, Shards, Sums, add
from annotrust.methods.base import Context, Needs
from annotrust.methods.sharded import Learned, Scores, ShardedMethod


class Counts(NamedTuple):
    """Soft counts: all that an M step needs."""

    confusions: Floats  # (annotator, given, true)
    classes: Floats

    @classmethod
    def of(cls, parameters: Parameters) -> "Counts":
        return cls(parameters["confusion_counts"], parameters["class_counts"])

    def as_parameters(self) -> Parameters:
        return Parameters(
            per_annotator={"confusion_counts": self.confusions},
            shared={"class_counts": self.classes},
        )


class Tables(NamedTuple):
    """All that an E step needs."""

    log_prior: Floats  # (1, true)
    log_table: Floats  # (annotator, given, true)
    penalty: float = 0.0
    """What the parameters add to the objective: a log prior, or minus a divergence."""


@dataclass(frozen=True, kw_only=True)
class ConfusionMethod(ShardedMethod):
    """EM from the vote. A subclass supplies the M step, as `tables`."""

    takes_prior = True

    max_iter: int = 100
    tol: float = 1e-5

    @property
    def needs(self) -> Needs:
        return Needs(few_classes=True)

    @abstractmethod
    def tables(self, counts: Counts) -> Tables:
        """The M step."""

    def start(self, shards: Shards, context: Context) -> Counts:
        """The counts that the first M step sees."""
        return Counts(*shards.sweep(count_votes))

    def learn(self, shards: Shards, context: Context) -> Learned:
        def with_earlier(counts: Sums) -> Counts:
            return Counts(*(add(counts, Counts.of(context.prior)) if context.prior else counts))

        def step(counts: Counts) -> tuple[Counts, float]:
            tables = self.tables(counts)
            log_likelihood, *new_counts = shards.sweep(e_step, tables)
            objective = (log_likelihood + tables.penalty) / max(shards.shape.n_annotations, 1)
            return with_earlier(tuple(new_counts)), objective

        start = with_earlier(self.start(shards, context))
        run = run_em(step, start, max_iter=self.max_iter, tol=self.tol)
        parameters = replace(run.state.as_parameters(), newcomer=self.newcomer(run.state))
        return Learned(parameters=parameters, history=run.history, converged=run.converged)

    def newcomer(self, counts: Counts) -> dict[str, Floats]:
        """The counts of an unseen annotator: none, which leaves them to the model's prior."""
        return {}

    def score(self, shard: Shard, parameters: Parameters) -> Scores:
        tables = self.tables(Counts.of(parameters))
        e_step(shard, tables)
        log_table = np.log(normalize(np.exp(tables.log_table), axis=1))
        return Scores(kernels.accuracy_without_own_answer(shard.votes, tables.log_prior, log_table))

    def statistics(self, shape: Shape) -> int:
        return shape.n_annotators * shape.n_classes**2

    def confusions(self, parameters: Parameters) -> Floats:
        log_table = self.tables(Counts.of(parameters)).log_table
        return normalize(np.exp(log_table).transpose(0, 2, 1))


def count_votes(shard: Shard) -> Counts:
    """Start a shard at its vote shares, and count its confusions against them."""
    kernels.vote_shares(shard.votes, shard.posterior)
    counts = _no_counts(shard)
    kernels.count_confusions(shard.votes, shard.posterior, *counts)
    return counts


def e_step(shard: Shard, tables: Tables) -> Sums:
    """Update a shard's posterior. Returns its log likelihood, then its `Counts`."""
    counts = _no_counts(shard)
    log_likelihood = kernels.confusion_pass(
        shard.votes, tables.log_prior, tables.log_table, shard.posterior, *counts
    )
    return log_likelihood, *counts


def _no_counts(shard: Shard) -> Counts:
    k = shard.n_classes
    return Counts(np.zeros((shard.n_annotators, k, k)), np.zeros(k))
