"""Annotators whose accuracy is a linear function of the item."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats
from annotrust.core.fit import Fit, Parameters
from annotrust.engine.em import run_em
from annotrust.methods.frames import classifier
from annotrust.methods.frames.base import Context, Method, Needs
from annotrust.methods.frames.options import option
from annotrust.methods.frames.unsharded import (
    maximize,
    observed,
    one_hot,
    posterior_from_log_odds,
    shares,
    with_history,
)

USUAL_LOG_ODDS = 1.0


@dataclass(frozen=True, kw_only=True)
class Yan(Method):
    """One logistic regression predicts the class, and one per annotator whether they are right.

    For an item with features x, P(j is right) = sigmoid(1 + skills[j] . x).

    All are under an L2 `penalty`, which draws annotators towards being right 73% of the time.

    >>> crowd = annotrust.simulate.crowd("moon", n_items=100)
    >>> result = aggregate(crowd.annotations, method=Yan(), items=crowd.items)
    >>> accuracy = result.model.expected_accuracy(crowd.items)
    """

    name = "yan"
    citation = (
        "Yan, Rosales, Fung, Schmidt, Hermosillo, Bogoni, Moy and Dy (2010), Modeling Annotator "
        "Expertise: Learning When Everybody Knows a Bit of Something"
    )
    needs = Needs(two_classes=True, content=True)

    penalty: float = option(1.0, above=0)
    max_iter: int = option(50, above=0)
    tol: float = option(1e-4, minimum=0)

    def fit(self, data: Annotations, context: Context) -> Fit:
        inputs, seen = classifier.Design.of(data), observed(data)[:, None]

        def step(state: YanState) -> tuple[YanState, float]:
            weights = classifier.train(
                inputs.matrix, state.posterior * seen, self.penalty, state.weights
            )
            skills = self._better_skills(data, inputs.dense[data.item], state)
            posterior, objective = _e_step(data, inputs, weights, skills)
            objective += sum(classifier.log_prior(w, self.penalty) for w in (weights, skills))
            return YanState(posterior, weights, skills), objective / max(len(data), 1)

        start = YanState(
            shares(data, data.votes()),
            np.zeros((inputs.matrix.shape[1], 2)),
            np.zeros((data.n_annotators, inputs.dense.shape[1])),
        )
        run = run_em(step, start, max_iter=self.max_iter, tol=self.tol)
        parameters = Parameters(
            per_annotator={"skills": run.state.skills},
            shared={**inputs.space, "weights": run.state.weights},
        )
        return with_history(_conclude(data, inputs, parameters), run)

    def predict(self, data: Annotations, parameters: Parameters) -> Fit:
        return _conclude(data, classifier.Design.of(data, parameters), parameters)

    def expected_accuracy(self, data: Annotations, parameters: Parameters) -> Floats:
        dense = classifier.Design.of(data, parameters).dense
        return np.asarray(scipy.special.expit(USUAL_LOG_ODDS + dense @ parameters["skills"].T))

    def _better_skills(self, data: Annotations, features: Floats, state: "YanState") -> Floats:
        right = state.posterior[data.item, data.label]
        by_annotator = one_hot(data.annotator, data.n_annotators).T

        def objective(skills: Floats) -> tuple[float, Floats]:
            log_odds = _log_odds(data, features, skills)
            value = float((right * log_odds + scipy.special.log_expit(-log_odds)).sum())
            surprise = right - scipy.special.expit(log_odds)
            gradient = by_annotator @ (surprise[:, None] * features) - self.penalty * skills
            return value + classifier.log_prior(skills, self.penalty), gradient

        return maximize(objective, state.skills)


class YanState(NamedTuple):
    posterior: Floats
    weights: Floats  # (feature, class)
    skills: Floats  # (annotator, dense feature)


def _log_odds(data: Annotations, features: Floats, skills: Floats) -> Floats:
    """The log odds of each annotation being right, given its item's `features`."""
    return USUAL_LOG_ODDS + np.einsum("ad,ad->a", features, skills[data.annotator])


def _e_step(
    data: Annotations, inputs: classifier.Design, weights: Floats, skills: Floats
) -> tuple[Floats, float]:
    log_odds = _log_odds(data, inputs.dense[data.item], skills)
    return posterior_from_log_odds(
        data, log_odds, classifier.log_probabilities(inputs.matrix, weights)
    )


def _conclude(data: Annotations, inputs: classifier.Design, parameters: Parameters) -> Fit:
    skills = parameters["skills"]
    return Fit(
        posterior=_e_step(data, inputs, parameters["weights"], skills)[0],
        parameters=parameters,
        expected_accuracy=scipy.special.expit(_log_odds(data, inputs.dense[data.item], skills)),
    )
