"""The methods for pairs. They share their view of the annotators, and differ in the scores."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from annotrust.core.arrays import Floats, Ints
from annotrust.core.comparisons import Comparisons, PairFit, mean_sigmoid
from annotrust.core.fit import Parameters
from annotrust.methods.frames.base import BaseMethod, Context
from annotrust.methods.frames.options import option
from annotrust.methods.pair.crowd import (
    BIASES,
    SCORES,
    SKILLS,
    Crowd,
    Normal,
    Prior,
    Run,
    learn,
    learn_scores,
)
from annotrust.methods.pair.graph import Graph, groups
from annotrust.stats.intervals import Z_STRICT

HABITS = ("skill", "skill_variance", "side_bias", "side_bias_variance")
LEAST_SPREAD = 1.0
"""The least spread of an item over prompts.

Few answers per prompt cannot tell it from noise, and without any, the item that is better
overall would win on every prompt.
"""
LONE = 0.9
"""If this share of answers is alone on its prompt, only the overall scores can judge annotators."""


class Scores(NamedTuple):
    """See `PairFit`."""

    score: Floats
    low: Floats
    high: Floats
    strength: Floats
    variance: Floats

    @classmethod
    def in_log_odds(cls, score: Floats, variance: Floats, group: Ints) -> "Scores":
        size = np.bincount(group)[group]
        reach = special.ndtri(0.95) * np.sqrt(variance)
        # Scores around a common mean err in opposite directions, the more so the fewer they are.
        return cls(score, score - reach, score + reach, score, variance * size / (size - 1).clip(1))


@dataclass(frozen=True, kw_only=True)
class PairMethod(BaseMethod[Comparisons, PairFit]):
    """Learns the model of `crowd.py`, and leaves the score of an item to its subclass."""

    answer = Comparisons.answer

    max_iter: int = option(500, minimum=1)
    tol: float = option(1e-7, minimum=0)

    @abstractmethod
    def scores(self, data: Comparisons, model: Floats, graph: Graph, group: Ints) -> Scores:
        """Given the scores of the shared model, with its graph."""

    def fit(self, data: Comparisons, context: Context) -> PairFit:
        compared, prior = _compared(data, SCORES.spread)
        if compared is not data and len(data.prompts) > LONE * (data.seat.max() + 1):
            compared, prior = data.without_gold(), SCORES
        run = learn(
            compared, prior, sides_vary=data.sides_vary, max_iter=self.max_iter, tol=self.tol
        )
        score, skill, bias = run.crowd
        # In these units the typical annotator has a skill of 1.
        unit = max(np.average(np.abs(skill.mean), weights=data.per_annotator + 1e-12), 1e-3)
        usual = float(np.mean(bias.mean))
        habits = skill.mean / unit, skill.variance / unit**2, *bias
        spread = BIASES._replace(centre=usual).learned_spread(bias)
        newcomer = np.array([1, SKILLS.spread**2, usual, spread**2])
        parameters = Parameters(
            shared={"spread": np.array(unit * prior.learned_spread(score))},
            per_annotator=dict(zip(HABITS, habits, strict=True)),
            newcomer=dict(zip(HABITS, map(np.array, newcomer), strict=True)),
        )
        if data.entries is not None and (prior is SCORES or parameters["spread"] < LEAST_SPREAD):
            shared = {"spread": np.array(LEAST_SPREAD)}
            fit = self.predict(data, replace(parameters, shared=shared))
        else:
            score = Normal(unit * score.mean, unit**2 * score.variance)
            fit = self._conclude(data, parameters, score)
        return replace(fit, history=run.history, converged=run.converged)

    def predict(self, data: Comparisons, parameters: Parameters) -> PairFit:
        run = self._learn_scores(*_compared(data, float(parameters["spread"])), parameters)
        fit = self._conclude(data, parameters, run.crowd.score)
        return replace(fit, converged=run.converged)

    def _learn_scores(self, data: Comparisons, prior: Prior, parameters: Parameters) -> Run:
        return learn_scores(data, *_habits(parameters), prior, max_iter=self.max_iter, tol=self.tol)

    def _conclude(self, data: Comparisons, parameters: Parameters, score: Normal) -> PairFit:
        """`score` is that of the entries, if there are any."""
        spread = float(parameters["spread"])
        if (entries := data.entries) is None:
            return self._fit_of(data, parameters, score, spread)
        own = self._fit_of(entries.data, parameters, score, spread)
        # A verdict on one prompt does not say which item is the better over all.
        overall = data.without_gold()
        usual = _usual_unless_shown(parameters)
        score = self._learn_scores(overall, SCORES, usual).crowd.score
        return replace(
            self._fit_of(overall, usual, score, SCORES.spread),
            parameters=parameters,
            expected=own.expected,
            reliability=own.reliability,
            on_prompts=np.column_stack(own.gap(entries.first, entries.second)),
        )

    def _fit_of(
        self, data: Comparisons, parameters: Parameters, score: Normal, spread: float
    ) -> PairFit:
        crowd, group = Crowd(score, *_habits(parameters)), groups(data)
        graph = Graph.of(data, crowd, spread)
        others = graph.without_each(score.mean)
        return PairFit(
            **self.scores(data, score.mean, graph, group)._asdict(),
            group=group,
            expected=mean_sigmoid(*others),
            reliability=_reliability(data, crowd, others),
            parameters=parameters,
        )


@dataclass(frozen=True, kw_only=True)
class Auto(PairMethod):
    """Bradley-Terry, in which each annotator has a skill and a liking for one side.

    P(j prefers left) = sigmoid(skill[j] * (score[left] - score[right]) + side_bias[j]), and a tie
    is half a win. A skill of 0 is guessing, and a negative one prefers the worse item.

    >>> comparisons = annotrust.simulate.pairs().annotations
    >>> ranks = aggregate(comparisons, method=Auto(max_iter=100)).items["rank"]
    """

    name = "auto"
    citation = "After Jin et al., Heterogeneous Thurstone Preference Models (AAAI 2020)"

    def scores(self, data: Comparisons, model: Floats, graph: Graph, group: Ints) -> Scores:
        return Scores.in_log_odds(model, graph.variances(group) * graph.design_effect(), group)


@dataclass(frozen=True, kw_only=True)
class BradleyTerry(PairMethod):
    """P(left wins) = sigmoid(score[left] - score[right]), whoever is asked."""

    name = "bradley-terry"
    citation = "Bradley and Terry, Rank Analysis of Incomplete Block Designs (Biometrika 1952)"

    spread: float = option(1.5, above=0, below=1000)
    """The deviation of the scores' normal prior, without which an unbeaten item has no score."""

    def scores(self, data: Comparisons, model: Floats, graph: Graph, group: Ints) -> Scores:
        alike = Normal.full(data.n_annotators, 1.0), Normal.full(data.n_annotators, 0.0)
        prior = SCORES._replace(spread=self.spread)
        crowd, *_ = learn_scores(
            data, *alike, prior, max_iter=self.max_iter, tol=self.tol / 1000, is_point=True
        )
        own = Graph.of(data, crowd, self.spread)
        variance = own.variances(group) * own.effect_of_prompts()
        return Scores.in_log_odds(crowd.score.mean, variance, group)


@dataclass(frozen=True, kw_only=True)
class WinRate(PairMethod):
    """The share of its comparisons that each item won, whatever it was up against."""

    name = "win-rate"
    citation = "The share of wins"

    def scores(self, data: Comparisons, model: Floats, graph: Graph, group: Ints) -> Scores:
        rate = np.nan_to_num(data.win_rate, nan=0.5)
        size = data.n_compared / graph.effect_of_prompts()
        wins, losses = rate * size + 0.5, (1 - rate) * size + 0.5
        low, high = special.betaincinv(wins, losses, [[0.05], [0.95]])  # Jeffreys' interval.
        strength = special.logit(0.05 + 0.9 * rate)  # Finite, and in the order of the rates.
        return Scores(rate, low.clip(max=rate), high.clip(rate), strength, 1 / wins + 1 / losses)


def _compared(data: Comparisons, spread: float) -> tuple[Comparisons, Prior]:
    """What the annotators compared, and the prior of its scores. An item's entries are alike."""
    prior = SCORES._replace(spread=spread)
    if (entries := data.entries) is None:
        return data, prior
    return entries.data, prior._replace(group=entries.item)


def _usual_unless_shown(parameters: Parameters) -> Parameters:
    """Give the usual skill to everyone who does not clearly differ from it.

    Between equal items, those who happen to favour one would otherwise seem skilled, and decide.
    """
    skill = _habits(parameters)[0]
    differs = np.abs(skill.mean - 1) > Z_STRICT * np.sqrt(skill.variance)
    usual = {"skill": np.where(differs, skill.mean, 1)}
    return replace(parameters, per_annotator={**parameters.per_annotator, **usual})


def _habits(parameters: Parameters) -> tuple[Normal, Normal]:
    arrays = [parameters[name] for name in HABITS]
    return Normal(*arrays[:2]), Normal(*arrays[2:])


def _reliability(data: Comparisons, crowd: Crowd, others: Normal) -> Floats:
    """An annotator knows with the chance that explains their accuracy at this gap, or guesses."""
    size = np.sqrt(others.mean**2 + others.variance)
    knows = np.tanh(crowd.skill.mean[data.annotator].clip(0) * size / 2)
    choice = 2 * data.won - 1
    is_better = special.ndtr(choice * others.mean / np.sqrt(others.variance))
    guessed = special.expit(choice * crowd.bias.mean[data.annotator] * data.has_sides)
    return np.asarray(knows * is_better / (knows * is_better + (1 - knows) * guessed + 1e-300))
