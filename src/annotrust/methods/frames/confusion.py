"""The frame shared by models in which each annotator has a confusion matrix."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Array, Floats, normalize
from annotrust.core.fit import Fit, Parameters
from annotrust.engine import kernels
from annotrust.engine.em import run_em
from annotrust.engine.shards import Shape, Shard, Shards, Sums, add
from annotrust.methods.frames.base import Context, Needs
from annotrust.methods.frames.options import option
from annotrust.methods.frames.sharded import Learned, Scores, ShardedMethod
from annotrust.methods.frames.unsharded import whole


class Counts(NamedTuple):
    """Soft counts: all that an M step needs."""

    confusions: Floats  # (annotator, given, true)
    classes: Floats

    @classmethod
    def of(cls, parameters: Parameters) -> "Counts":
        return cls(parameters["confusion_counts"], parameters["class_counts"])

    def after(self, earlier: Parameters | None) -> "Counts":
        """These counts, on top of those of an earlier fit."""
        return Counts(*add(self, Counts.of(earlier))) if earlier else self

    def as_parameters(self, **shared: Array) -> Parameters:
        return Parameters(
            per_annotator={"confusion_counts": self.confusions},
            shared={"class_counts": self.classes, **shared},
        )


class Tables(NamedTuple):
    """All that an E step needs."""

    log_prior: Floats  # (1, true)
    log_table: Floats  # (annotator, given, true)
    penalty: float = 0.0
    """What the parameters add to the objective: a log prior, or minus a divergence."""

    @property
    def chances(self) -> kernels.Chances:
        return kernels.Chances(np.exp(self.log_prior), np.exp(self.log_table))

    @property
    def confusions(self) -> Floats:
        """(annotator, true, given)."""
        return normalize(np.exp(self.log_table).transpose(0, 2, 1))


@dataclass(frozen=True, kw_only=True)
class ConfusionMethod(ShardedMethod):
    """EM from the vote. A subclass supplies the M step, as `tables`."""

    takes_prior = True
    needs = Needs(few_classes=True)

    max_iter: int = option(100, minimum=0)
    tol: float = option(1e-5, minimum=0)

    @abstractmethod
    def tables(self, counts: Counts) -> Tables:
        """The M step."""

    def start(self, shards: Shards, context: Context) -> Counts:
        """The counts that the first M step sees."""
        return Counts(*shards.sweep(count_votes))

    def learn(self, shards: Shards, context: Context) -> Learned:
        def step(counts: Counts) -> tuple[Counts, float]:
            tables = self.tables(counts)
            log_likelihood, *new_counts = shards.sweep(e_step, tables, tables.chances)
            objective = (log_likelihood + tables.penalty) / max(shards.shape.n_annotations, 1)
            return Counts(*new_counts).after(context.prior), objective

        start = self.start(shards, context).after(context.prior)
        run = run_em(step, start, max_iter=self.max_iter, tol=self.tol)
        parameters = replace(run.state.as_parameters(), newcomer=self.newcomer(run.state))
        return self._learned(run, parameters, shards, context)

    def newcomer(self, counts: Counts) -> dict[str, Floats]:
        """The counts of an unseen annotator: none, which leaves them to the model's prior."""
        return {}

    def score(self, shard: Shard, parameters: Parameters) -> Scores:
        tables = self.tables(Counts.of(parameters))
        e_step(shard, tables)
        return Scores(expected_accuracy(shard, tables))

    def class_counts(self, data: Annotations, parameters: Parameters) -> Floats:
        return parameters["class_counts"]

    def statistics(self, shape: Shape) -> int:
        return shape.n_annotators * shape.n_classes**2

    def confusions(self, parameters: Parameters) -> Floats:
        return self.tables(Counts.of(parameters)).confusions


def count_votes(shard: Shard) -> Counts:
    """Start a shard at its vote shares, and count its confusions against them."""
    kernels.vote_shares(shard, shard.posterior)
    return count(shard)


def count(shard: Shard, n_given: int | None = None) -> Counts:
    """Count a shard's confusions against its posterior, whose columns are by default the labels."""
    k = shard.n_classes
    counts = Counts(np.zeros((shard.n_annotators, n_given or k, k)), np.zeros(k))
    kernels.count_confusions(shard, shard.posterior, *counts)
    return counts


def e_step(shard: Shard, tables: Tables, chances: kernels.Chances | None = None) -> Sums:
    """Update a shard's posterior. Returns its log likelihood, then its `Counts`.

    Passing the tables' `chances` saves working them out for every shard.
    """
    counts = Counts(np.zeros(tables.log_table.shape), np.zeros(shard.n_classes))
    chances, logs = chances or tables.chances, kernels.Chances(tables.log_prior, tables.log_table)
    log_likelihood = kernels.confusion_pass(shard, chances, logs, shard.posterior, *counts)
    return log_likelihood, *counts


def expected_accuracy(shard: Shard, tables: Tables) -> Floats:
    """Per annotation: the annotator's accuracy on the classes that the others point to."""
    log_table = np.log(normalize(np.exp(tables.log_table), axis=1))
    logs, accuracy = kernels.Chances(tables.log_prior, log_table), np.empty(len(shard.votes.label))
    kernels.accuracy_without_own_answer(shard, logs, accuracy)
    return accuracy


def conclude(data: Annotations, tables: Tables, parameters: Parameters) -> Fit:
    """A last E step over all the items at once, for tables with a prior per item."""
    shard = whole(data)
    e_step(shard, tables)
    return Fit(
        posterior=shard.posterior,
        parameters=parameters,
        expected_accuracy=expected_accuracy(shard, tables),
        confusions=tables.confusions,
    )
