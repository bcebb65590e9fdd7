"""Learning from crowds."""

from dataclasses import dataclass

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats
from annotrust.core.fit import Fit, Parameters
from annotrust.engine.em import run_em
from annotrust.methods.frames import classifier, dirichlet
from annotrust.methods.frames.base import Context, Method, Needs
from annotrust.methods.frames.confusion import (
    ConfusionMethod,
    Counts,
    Tables,
    conclude,
    count_votes,
    e_step,
)
from annotrust.methods.frames.options import option
from annotrust.methods.frames.unsharded import observed, whole, with_history


@dataclass(frozen=True, kw_only=True)
class LFC(Method):
    """Dawid-Skene with a Dirichlet prior on each row: `diagonal` right, `off_diagonal` wrong.

    P(j gives l | the class is k) = confusion[j, k, l], fitted by EM to its most probable value.

    With `features`, a logistic regression on the items' content, under an L2 `penalty`, takes the
    place of the class shares.

    >>> result = aggregate(frame, method=LFC(features=True), items="items.csv")
    >>> matrices = result.confusions
    """

    name = "lfc"
    citation = "Raykar, Yu, Zhao, Valadez, Florin, Bogoni and Moy (2010), Learning From Crowds"

    features: bool = False
    diagonal: float = option(2.0, above=1)
    off_diagonal: float = option(1.1, above=1)
    penalty: float = option(1.0, above=0)
    max_iter: int = option(100, above=0)
    tol: float = option(1e-5, minimum=0)

    @property
    def needs(self) -> Needs:
        return Needs(few_classes=True, content=self.features)

    def fit(self, data: Annotations, context: Context) -> Fit:
        if not self.features:
            return self._annotators.fit(data, context)
        inputs, shard, seen = classifier.Design.of(data), whole(data), observed(data)[:, None]

        def step(state: tuple[Counts, Floats]) -> tuple[tuple[Counts, Floats], float]:
            weights = classifier.train(
                inputs.matrix, shard.posterior * seen, self.penalty, state[1]
            )
            tables = self._tables(inputs, state[0], weights)
            log_likelihood, *counts = e_step(shard, tables)
            return (Counts(*counts), weights), (log_likelihood + tables.penalty) / max(len(data), 1)

        blank: Floats = np.zeros((inputs.matrix.shape[1], data.n_classes))
        run = run_em(step, (count_votes(shard), blank), max_iter=self.max_iter, tol=self.tol)
        counts, weights = run.state
        parameters = counts.as_parameters(**inputs.space, weights=weights)
        return with_history(conclude(data, self._tables(inputs, counts, weights), parameters), run)

    def predict(self, data: Annotations, parameters: Parameters) -> Fit:
        if not self.features:
            return self._annotators.predict(data, parameters)
        inputs = classifier.Design.of(data, parameters)
        tables = self._tables(inputs, Counts.of(parameters), parameters["weights"])
        return conclude(data, tables, parameters)

    def class_counts(self, data: Annotations, parameters: Parameters) -> Floats:
        return parameters["class_counts"]

    def _tables(self, inputs: classifier.Design, counts: Counts, weights: Floats) -> Tables:
        own = self._annotators.tables(counts)
        log_prior = classifier.log_probabilities(inputs.matrix, weights)
        penalty = own.penalty + classifier.log_prior(weights, self.penalty)
        return Tables(log_prior, own.log_table, penalty)

    @property
    def _annotators(self) -> "SmoothedConfusions":
        right, wrong = self.diagonal - 1, self.off_diagonal - 1
        return SmoothedConfusions(right=right, wrong=wrong, max_iter=self.max_iter, tol=self.tol)


@dataclass(frozen=True, kw_only=True)
class SmoothedConfusions(ConfusionMethod):
    """EM with `right` added to the counts on the diagonal and `wrong` to the others."""

    right: float
    wrong: float

    def tables(self, counts: Counts) -> Tables:
        extra = dirichlet.confusion_prior(len(counts.classes), self.right, self.wrong)
        log_table, rows = dirichlet.smooth(extra, counts.confusions, axis=1)
        log_prior, classes = dirichlet.smooth(1.0, counts.classes)
        return Tables(log_prior[None], log_table, rows + classes)
