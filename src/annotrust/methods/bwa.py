"""Bayesian weighted average."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats
from annotrust.core.fit import Fit, Parameters
from annotrust.engine.em import run_em
from annotrust.methods.base import Context, Method
from annotrust.methods.unsharded import (
    observed,
    overlap,
    shares,
    with_history,
)


@dataclass(frozen=True, kw_only=True)
class BWA(Method):
    """For each class, average the annotators' yes or no, weighted by their precision on it.

    `strength` is how many labels the prior on a precision is worth, and `shrinkage` is the weight
    of the class's mean score in every average.
    """

    name = "bwa"
    citation = (
        "Li, Rubinstein and Cohn (2019), Truth Inference at Scale: A Bayesian Model for "
        "Adjudicating Highly Redundant Crowd Annotations"
    )
    probabilistic = False
    positive = ("strength", "shrinkage", "max_iter")

    strength: float = 15.0
    shrinkage: float = 1.0
    max_iter: int = 500
    tol: float = 1e-8

    def fit(self, data: Annotations, context: Context) -> Fit:
        labelled = overlap(data)
        voted, seen, n = shares(data, data.votes()), observed(data), max(len(data), 1)
        # The vote's own spread sets the prior error. Unanimous labels would make it zero.
        spread = 4 * (1 - 1 / data.n_classes) * data.per_item @ (voted * (1 - voted)) / n
        prior_error = self.strength * np.maximum(spread, 1e-6)
        counts = self.strength + data.per_annotator[:, None]

        def step(state: tuple[Floats, Parameters]) -> tuple[tuple[Floats, Parameters], float]:
            scores = state[0]
            errors = prior_error + _squared_errors(data, labelled, scores)
            mean = scores[seen].sum(axis=0) / max(seen.sum(), 1)
            parameters = Parameters(
                per_annotator={"precision": counts / errors},
                shared={"mean": mean},
                newcomer={"precision": self.strength / prior_error},
            )
            loss = (counts * np.log(errors)).sum() + self.shrinkage * (
                (scores[seen] - mean) ** 2
            ).sum()
            return (self._average(data, labelled, parameters), parameters), -loss / (2 * n)

        run = run_em(step, (voted, Parameters()), max_iter=self.max_iter, tol=self.tol)
        return with_history(self.predict(data, run.state[1]), run)

    def predict(self, data: Annotations, parameters: Parameters) -> Fit:
        return Fit(
            posterior=shares(data, self._average(data, overlap(data), parameters)),
            parameters=parameters,
            annotator_columns={"precision": parameters["precision"].mean(axis=1)},
        )

    def _average(self, data: Annotations, labelled: Any, parameters: Parameters) -> Floats:
        precision = parameters["precision"]
        yes = self.shrinkage * parameters["mean"] + data.votes(
            precision[data.annotator, data.label]
        )
        scores = yes / (self.shrinkage + labelled @ precision)
        return np.where(data.has_gold[:, None], shares(data, scores), scores)


def _squared_errors(data: Annotations, labelled: Any, scores: Floats) -> Floats:
    """(annotator, class): every label taken as a no, then put right for the class it named."""
    errors = labelled.T @ scores**2
    np.add.at(errors, (data.annotator, data.label), 1 - 2 * scores[data.item, data.label])
    return np.maximum(errors, 0)
