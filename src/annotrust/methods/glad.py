"""The generative model of labels, abilities and difficulties."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints
from annotrust.core.fit import Fit, Parameters
from annotrust.engine.em import run_em
from annotrust.methods.base import Context, Method
from annotrust.methods.unsharded import settle_log_odds

PRIOR_MEAN = 1.0
MAX_STEP = 0.5  # Where the sigmoid is flat, a full Newton step would overshoot.


class State(NamedTuple):
    ability: Floats  # (annotator,)
    log_ease: Floats  # (item,)

    def log_odds(self, data: Annotations) -> Floats:
        """Per annotation, of being right."""
        return self.ability[data.annotator] * np.exp(self.log_ease)[data.item]


@dataclass(frozen=True, kw_only=True)
class GLAD(Method):
    """A label is right with probability sigmoid(the annotator's ability x the item's ease).

    Abilities and log eases have the prior N(1, 1). A negative ability marks an adversary.
    """

    name = "glad"
    citation = "Whitehill, Ruvolo, Wu, Bergsma and Movellan (2009), Whose Vote Should Count More"

    max_iter: int = 200
    tol: float = 1e-5

    def fit(self, data: Annotations, context: Context) -> Fit:
        return self._infer(data, np.full(data.n_annotators, PRIOR_MEAN), learn=True)

    def predict(self, data: Annotations, parameters: Parameters) -> Fit:
        return self._infer(data, parameters["ability"], learn=False)

    def _infer(self, data: Annotations, ability: Floats, *, learn: bool) -> Fit:
        def step(state: State) -> tuple[State, float]:
            posterior, log_likelihood = _e_step(data, state)
            log_prior = -sum(((values - PRIOR_MEAN) ** 2).sum() for values in state) / 2
            right = posterior[data.item, data.label]
            if learn:
                state = state._replace(ability=_better_ability(data, state, right))
            state = state._replace(log_ease=_better_ease(data, state, right))
            return state, (log_likelihood + log_prior) / max(len(data), 1)

        start = State(ability, np.full(data.n_items, PRIOR_MEAN))
        run = run_em(step, start, max_iter=self.max_iter, tol=self.tol)
        abilities = {"ability": run.state.ability}
        return Fit(
            posterior=_e_step(data, run.state)[0],
            parameters=Parameters(
                per_annotator=abilities, newcomer={"ability": np.array(PRIOR_MEAN)}
            ),
            expected_accuracy=scipy.special.expit(run.state.log_odds(data)),
            item_columns={"difficulty": np.exp(-run.state.log_ease)},
            annotator_columns=abilities,
            history=run.history,
            converged=run.converged,
        )


def _e_step(data: Annotations, state: State) -> tuple[Floats, float]:
    return settle_log_odds(data, state.log_odds(data), -np.log(data.n_classes))


def _better_ability(data: Annotations, state: State, right: Floats) -> Floats:
    slope = np.exp(state.log_ease)[data.item]
    log_odds = state.ability[data.annotator] * slope
    return _newton(state.ability, data.annotator, slope, log_odds, right)


def _better_ease(data: Annotations, state: State, right: Floats) -> Floats:
    log_odds = state.log_odds(data)
    return _newton(state.log_ease, data.item, log_odds, log_odds, right)


def _newton(values: Floats, owner: Ints, slope: Floats, log_odds: Floats, right: Floats) -> Floats:
    """One step for every value at once. `slope` is how fast each annotation's odds follow it."""
    expected = scipy.special.expit(log_odds)
    gradient = np.bincount(owner, (right - expected) * slope, len(values)) - (values - PRIOR_MEAN)
    curvature = np.bincount(owner, expected * (1 - expected) * slope**2, len(values)) + 1
    return values + np.clip(gradient / curvature, -MAX_STEP, MAX_STEP)
