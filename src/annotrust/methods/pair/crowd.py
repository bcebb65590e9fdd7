"""P(j prefers left) = sigmoid(skill[j] * (score[left] - score[right]) + side_bias[j]).

A tie is half a win. Every score, skill and bias has an independent normal posterior, found by
maximising one bound on the evidence. Point estimates would not do: where items have few
comparisons, they let one annotator's skill grow until the scores repeat that annotator.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Floats, Ints
from annotrust.core.comparisons import Comparisons
from annotrust.engine.jit import kernel
from annotrust.engine.lanes import across, add_at, choose, larger, plus
from annotrust.stats.camps import majority_sign

GOLD_SKILL = 8.0
"""A known pair counts as the answer of someone who errs only between near equals."""
CERTAIN = 1e-12
"""The variance of a value that is given."""
FIXED = 1e12
"""The weight of a prior whose spread is not learned."""
SHARED_BIAS_SPREAD = 0.5
MAX_UNCOMPILED = 100_000
"""Answers that NumPy has fitted before machine code could be loaded."""


class Normal(NamedTuple):
    mean: Floats
    variance: Floats

    @classmethod
    def full(cls, size: int, mean: float, variance: float = CERTAIN) -> "Normal":
        return cls(np.full(size, mean), np.full(size, variance))


class Prior(NamedTuple):
    """A normal prior whose spread is learned, starting from `spread` as if from `weight` values."""

    centre: float
    spread: float
    weight: float
    group: Ints | None = None
    """If given, the values of a group lie around a centre of their own, which has this prior."""

    def learned_spread(self, values: Normal) -> float:
        total = self.weight * self.spread**2 + self._squares(values)
        return math.sqrt(total / (self.weight + len(values.mean)))

    def cost(self, values: Normal) -> tuple[float, Floats, Floats]:
        """The divergence at the best spread, with its gradient by mean and by variance."""
        squares = self._squares(values) / (self.weight * self.spread**2)
        cost = (self.weight + len(values.mean)) * math.log1p(squares) - np.log(
            values.variance
        ).sum()
        precision = self.learned_spread(values) ** -2
        apart, own = self._apart(values)
        return cost / 2, precision * apart, (precision * own - 1 / values.variance) / 2

    def _apart(self, values: Normal) -> tuple[Floats, Any]:
        """Each mean less its group's centre, and the share of its variance that counts."""
        apart = values.mean - self.centre
        if self.group is None:
            return apart, 1
        size = np.bincount(self.group)[self.group] + 1
        return apart - np.bincount(self.group, apart)[self.group] / size, 1 - 1 / size

    def _squares(self, values: Normal) -> float:
        apart, own = self._apart(values)
        return float(np.sum(apart * (values.mean - self.centre) + own * values.variance))


SCORES, SKILLS, BIASES = Prior(0, 1.5, 5), Prior(1, 0.5, FIXED), Prior(0, 0.4, 10)


class Crowd(NamedTuple):
    score: Normal
    skill: Normal
    bias: Normal


class Rows(NamedTuple):
    """The answers, followed by the known pairs as those of one more annotator."""

    left: Ints
    right: Ints
    annotator: Ints
    won: Floats
    has_sides: Floats
    say: Floats

    @classmethod
    def of(cls, data: Comparisons) -> "Rows":
        first, second = (side[data.has_gold] for side in data.pairs[:2])
        n, gold = len(first), data.unit_gold[data.has_gold]
        codes = (data.item, first), (data.right, second), (data.annotator, [data.n_annotators] * n)
        left, right, annotator = (np.append(*parts).astype(np.int32) for parts in codes)
        has_sides = np.append(data.has_sides, np.zeros(n)).astype(float)
        say = np.append(data.say, np.ones(n))
        return cls(left, right, annotator, np.append(data.won, gold), has_sides, say)


class Run(NamedTuple):
    crowd: Crowd
    history: tuple[float, ...]
    converged: bool


def with_gold_column(skill: Normal, bias: Normal) -> tuple[Floats, Floats]:
    """Each as an array of means and variances, with a last column for the known pairs."""
    return np.c_[skill, [GOLD_SKILL, 0]], np.c_[bias, [0, 0]]


@kernel
def _add_losses(
    rows: Rows, score: Floats, skill: Floats, bias: Floats, d_score: Floats, d_annotator: Floats
) -> float:
    """The expected log loss, whose gradient is added to the last two arrays.

    For a normal z, E softplus(z) is close to t * softplus(mean / t), where t² = 1 + variance * π/8.
    """
    total = 0.0
    for r in across(len(rows.won)):
        a, b, j, sided = rows.left[r], rows.right[r], rows.annotator[r], rows.has_sides[r]
        gap, gap_variance = score[0, a] - score[0, b], score[1, a] + score[1, b]
        k, k_variance = skill[0, j], skill[1, j]
        mean = k * gap + sided * bias[0, j]
        variance = k * k * gap_variance + k_variance * (gap * gap + gap_variance)
        t = np.sqrt(1 + math.pi / 8 * (variance + sided * bias[1, j]))
        z = mean / t
        odds = np.exp(-np.abs(z))
        p = choose(z > 0, 1.0, odds) / (1 + odds)
        softplus = larger(z, 0.0) + np.log(1 + odds)
        say = rows.say[r]
        total = plus(total, say * (t * softplus - rows.won[r] * mean))

        d_mean, d_variance = say * (p - rows.won[r]), say * math.pi / 16 / t * (softplus - z * p)
        d_gap = d_mean * k + 2 * d_variance * k_variance * gap
        d_gap_variance = d_variance * (k * k + k_variance)
        add_at(d_score, (0, a), d_gap)
        add_at(d_score, (0, b), -d_gap)
        add_at(d_score, (1, a), d_gap_variance)
        add_at(d_score, (1, b), d_gap_variance)
        add_at(d_annotator, (0, j), d_mean * gap + 2 * d_variance * k * gap_variance)
        add_at(d_annotator, (1, j), d_variance * (gap * gap + gap_variance))
        add_at(d_annotator, (2, j), d_mean * sided)
        add_at(d_annotator, (3, j), d_variance * sided)
    return total


class Objective:
    """The negative bound, of a vector: the means, their log variances and the shared side bias."""

    def __init__(self, data: Comparisons, priors: tuple[Prior, ...]) -> None:
        self.rows, self.priors = Rows.of(data), priors
        self.cuts = np.cumsum([data.n_items, data.n_annotators])
        self.share = data.sum_by_annotator(data.has_sides) / max(data.has_sides.sum(), 1)
        self.takes_sides = self.share > 0

    def pack(self, crowd: Crowd) -> Floats:
        means, variances = np.concatenate(crowd, axis=1)
        return np.concatenate([means, np.log(variances), [self.share @ crowd.bias.mean]])

    def unpack(self, x: Floats) -> tuple[Crowd, Crowd]:
        """The crowd as the priors see it, and with its biases centred on the shared one."""
        means, logs = np.split(x[:-1], 2)
        variances = np.exp(logs.clip(max=50))
        own = Crowd(*map(Normal, np.split(means, self.cuts), np.split(variances, self.cuts)))
        moved = own.bias.mean + (x[-1] - self.share @ own.bias.mean) * self.takes_sides
        return own, own._replace(bias=Normal(moved, own.bias.variance))

    def __call__(self, x: Floats) -> tuple[float, Floats]:
        own, crowd = self.unpack(x)
        d_score = np.zeros((2, len(crowd.score.mean)))
        d_annotator = np.zeros((4, len(self.share) + 1))
        habits = with_gold_column(crowd.skill, crowd.bias)
        arrays = self.rows, np.array(crowd.score), *habits, d_score, d_annotator
        loss = _add_losses(*arrays, is_small=len(self.rows.won) <= MAX_UNCOMPILED)
        d_skill, d_bias = np.split(d_annotator[:, :-1], 2)
        d_shared = d_bias[0].sum()
        d_bias[0] -= self.share * d_shared
        gradients = [d_score, d_skill, d_bias]
        for prior, values, gradient in zip(self.priors, own, gradients, strict=False):
            cost, *of_prior = prior.cost(values)
            loss += cost
            gradient += of_prior
        by_mean, by_variance = np.concatenate(gradients, axis=1)
        by_log = by_variance * np.concatenate([values.variance for values in own])
        shared = x[-1] / SHARED_BIAS_SPREAD**2
        return loss + shared * x[-1] / 2, np.concatenate([by_mean, by_log, [d_shared + shared]])


def learn(data: Comparisons, scores: Prior, *, sides_vary: bool, max_iter: int, tol: float) -> Run:
    """Everything at once."""
    counts = data.n_compared, data.per_annotator, data.sum_by_annotator(data.has_sides)
    priors = scores, SKILLS, BIASES
    start = Crowd(
        *(_start(np.asarray(n, float), prior) for n, prior in zip(counts, priors, strict=True))
    )
    shared = (np.sum(counts[2]) / 6 + SHARED_BIAS_SPREAD**-2) ** -0.5 * sides_vary
    steps = np.sqrt(np.concatenate([values.variance for values in start]))
    steps = np.concatenate([steps, np.full(len(steps), 1.4), [shared]])
    run = _minimize(Objective(data, priors), start, steps, max_iter, tol)
    score, skill, bias = run.crowd
    # Known pairs show which way the scores go.
    sign = 1 if data.has_gold.any() else majority_sign(skill.mean, np.sqrt(skill.variance))
    if sign == 0:
        alike = Normal.full(data.n_annotators, 1.0), bias
        return learn_scores(data, *alike, scores, max_iter=max_iter, tol=tol)
    score, skill = (values._replace(mean=sign * values.mean) for values in (score, skill))
    return run._replace(crowd=Crowd(score, skill, bias))


def learn_scores(
    data: Comparisons,
    skill: Normal,
    bias: Normal,
    prior: Prior,
    *,
    max_iter: int,
    tol: float,
    is_point: bool = False,
) -> Run:
    """The scores alone, for given annotators. With `is_point`, they are the posterior's mode."""
    prior = prior._replace(weight=FIXED)
    start, given = _start(data.n_compared, prior), np.zeros(2 * data.n_annotators)
    by_log = np.full(data.n_items, 0 if is_point else 1.4)
    steps = np.concatenate([np.sqrt(start.variance), given, by_log, given, [0]])
    crowd = Crowd(Normal.full(data.n_items, 0.0) if is_point else start, skill, bias)
    return _minimize(Objective(data, (prior,)), crowd, steps, max_iter, tol)


def _start(counts: Ints | Floats, prior: Prior) -> Normal:
    """Start at the centre, with the variance that this many answers usually leave."""
    return Normal(np.full(len(counts), float(prior.centre)), 1 / (counts / 6 + prior.spread**-2))


def _minimize(objective: Objective, start: Crowd, steps: Floats, max_iter: int, tol: float) -> Run:
    """L-BFGS in units of `steps`, which makes all directions alike. A step of 0 holds a value."""
    origin, free, size = objective.pack(start), np.flatnonzero(steps), len(objective.rows.won)
    if not size:
        return Run(start, (), True)
    first, history = objective(origin)[0], []

    def moved(distance: Floats) -> Floats:
        x = origin.copy()
        x[free] += steps[free] * distance
        return x

    def scaled(distance: Floats) -> tuple[float, Floats]:
        # L-BFGS stops on a relative change, so with this offset `tol` is a change per answer.
        loss, gradient = objective(moved(distance))
        return loss - first + 2 * size, gradient[free] * steps[free]

    def record(intermediate_result: scipy.optimize.OptimizeResult) -> None:
        history.append(float(2 - intermediate_result.fun / size))

    options = {"maxiter": max_iter, "ftol": tol}
    found = scipy.optimize.minimize(
        scaled, np.zeros(len(free)), jac=True, method="L-BFGS-B", callback=record, options=options
    )
    return Run(objective.unpack(moved(found.x))[1], tuple(history), found.status != 1)
