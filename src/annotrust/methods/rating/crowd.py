"""How each annotator turns an item's true score into a rating, learned by variational EM.

    rating = scale[j] * score[i] + bias[j] + noise[j] * N(0, 1)

or else, with probability 1 - care[j], a guess from the ratings of the whole crowd. Ratings come in
standard units, and scores are kept at mean 0 and variance 1. Each annotator's parameters are drawn
toward the crowd's, so that a thin record changes little.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats, Ints
from annotrust.core.ratings import Ratings
from annotrust.engine.em import EMRun, run_em
from annotrust.stats.camps import carry_over, majority_sign

CARE, CARE_RATINGS = 0.97, 20
"""The share of answers that are no guess, and how many ratings that prior is worth."""
NOISE_RATINGS = 10
"""How many ratings the crowd's noise is worth."""
SLACK = 0.2
"""Variance added when telling guesses apart. On a scale with few steps the noise would otherwise
shrink to nothing, and every disagreement would count as a guess."""
PRIOR_COUNT = 2
SCALE_VARIANCE, BIAS_VARIANCE, NOISE_VARIANCE = 0.05, 0.1, 0.2
"""What is assumed of a crowd before it is seen. Each is worth `PRIOR_COUNT` observations."""


class Habits(NamedTuple):
    """Per annotator. `noise` is a variance, and the last two are those of the first two."""

    scale: Floats
    bias: Floats
    noise: Floats
    care: Floats
    scale_variance: Floats
    bias_variance: Floats

    @property
    def correlation(self) -> Floats:
        """Between the ratings that are no guess and the true scores."""
        return self.scale / np.sqrt(self.scale**2 + self.noise)

    @property
    def majority_sign(self) -> int:
        return majority_sign(self.scale, np.sqrt(self.scale_variance))

    def of_newcomer(self) -> "Habits":
        """One annotator of whom nothing is known but that they belong to this crowd."""
        scale, bias, noise = (column.mean() for column in self[:3])
        spreads = (
            _spread(self.scale, self.scale_variance, SCALE_VARIANCE),
            _spread(self.bias, self.bias_variance, BIAS_VARIANCE),
        )
        return Habits(*map(np.asarray, (scale, bias, noise, CARE, *spreads)))


class Normal(NamedTuple):
    mean: Floats
    variance: Floats


class Beliefs(NamedTuple):
    """What the ratings say of the items, and the other way round."""

    items: Normal
    others: Normal
    """Per rating: its item's score, without that rating."""
    weight: Floats
    """Per rating: the chance that it is no guess."""
    log_likelihood: float
    """The mean log likelihood of a rating given the others."""


class Crowd(NamedTuple):
    habits: Habits
    prior: Normal
    weight: Floats


def learn(data: Ratings, y: Floats, usable: Floats, *, max_iter: int, tol: float) -> EMRun[Crowd]:
    """Fit the model to the ratings `y`, of which those that are not `usable` count for nothing."""

    def step(crowd: Crowd) -> tuple[Crowd, float]:
        beliefs = e_step(data, y, usable, crowd)
        mean, variance = beliefs.items
        rated = data.per_item > 0
        total = mean[rated].var() + variance[rated].mean()
        items = Normal((mean - mean[rated].mean()) / np.sqrt(total), variance / total)
        habits = _m_step(data, y, beliefs.weight, items, crowd.habits)
        return Crowd(habits, batch_prior(data, items), beliefs.weight), beliefs.log_likelihood

    start = (0.8, 0.0, 0.4, CARE, 0.1, 0.1)
    habits = Habits(*(np.full(data.n_annotators, value) for value in start))
    means = data.sum_by_item(usable * y) / np.maximum(data.sum_by_item(usable), 1)
    prior = Normal(batch_prior(data, Normal(means, means)).mean, np.ones(data.n_items))
    run = run_em(step, Crowd(habits, prior, usable), max_iter=max_iter, tol=tol)
    habits, prior, weight = run.state
    if habits.majority_sign < 0:
        turned = habits._replace(scale=-habits.scale), prior._replace(mean=-prior.mean)
        return replace(run, state=Crowd(*turned, weight))
    return run


def e_step(data: Ratings, y: Floats, usable: Floats, crowd: Crowd) -> Beliefs:
    """Each rating is judged by the item's other ratings, so that it cannot vouch for itself."""
    habits, prior, weight = crowd
    item, who = data.item, data.annotator
    scale, centred = habits.scale[who], y - habits.bias[who]
    precision = weight * ((habits.scale**2 + habits.scale_variance) / habits.noise)[who]
    pull = weight * centred * (habits.scale / habits.noise)[who]
    all_precision = 1 / prior.variance + data.sum_by_item(precision)
    all_pull = prior.mean / prior.variance + data.sum_by_item(pull)

    variance = 1 / (all_precision[item] - precision)
    others = Normal((all_pull[item] - pull) * variance, variance)
    careful = habits.care[who] * _density(
        centred - scale * others.mean, (habits.noise + SLACK)[who] + scale**2 * variance
    )
    either = careful + (1 - habits.care)[who] * _density(y, 1.0) + 1e-300
    items = Normal(all_pull / all_precision, 1 / all_precision)
    likelihood = float(usable @ np.log(either)) / max(len(y), 1)
    return Beliefs(items, others, usable * careful / either, likelihood)


def batch_prior(data: Ratings, items: Normal) -> Normal:
    """Each item is expected at the level of the other items that its annotators rated.

    With one prior for all items, a team that was given the better ones would look lenient, and the
    difference between batches would be corrected away. This leaves bias to the items they share.
    """
    own = items.mean[data.item]
    n_others = np.maximum(data.per_annotator - 1, 1)[data.annotator]
    level = (data.sum_by_annotator(own)[data.annotator] - own) / n_others
    mean, rated = data.sum_by_item(level) / np.maximum(data.per_item, 1), data.per_item > 0
    centred = (mean - mean[rated].mean()) * rated
    mean -= centred * (1 - carry_over(centred, items.mean))
    variance = np.mean(((items.mean - mean) ** 2 + items.variance)[rated])
    return Normal(mean, np.where(rated, np.maximum(variance, 0.01), 1.0))


def _m_step(data: Ratings, y: Floats, weight: Floats, items: Normal, last: Habits) -> Habits:
    """A Bayesian regression of each annotator's ratings on the scores."""
    t, total = items.mean[data.item], data.sum_by_annotator
    wt, wy = weight * t, weight * y
    n, sum_t, sum_y, ty, yy = map(total, (weight, wt, wy, wt * y, wy * y))
    tt = total(weight * (items.mean**2 + items.variance)[data.item])

    crowd = last.of_newcomer()
    p11, p12 = tt / last.noise + 1 / crowd.scale_variance, sum_t / last.noise
    p22 = n / last.noise + 1 / crowd.bias_variance
    h1 = ty / last.noise + crowd.scale / crowd.scale_variance
    h2 = sum_y / last.noise + crowd.bias / crowd.bias_variance
    determinant = p11 * p22 - p12**2
    va, vb, vab = p22 / determinant, p11 / determinant, -p12 / determinant
    a, b = va * h1 + vab * h2, vab * h1 + vb * h2

    errors = yy - 2 * (a * ty + b * sum_y)
    errors += (a**2 + va) * tt + 2 * (a * b + vab) * sum_t + (b**2 + vb) * n
    pooled = (errors.sum() + PRIOR_COUNT * NOISE_VARIANCE) / (n.sum() + PRIOR_COUNT)
    noise = (errors + NOISE_RATINGS * pooled) / (n + NOISE_RATINGS)
    care = (n + CARE_RATINGS * CARE) / (total(data.say) + CARE_RATINGS)
    return Habits(a, b, noise, care, va, vb)


def reliability(y: Floats, habits: Habits, who: Ints, beliefs: Beliefs) -> Floats:
    """Per rating, the chance that the annotator knew rather than guessed.

    The model explains someone who always guesses by a scale of 0, and then sees no single guess.
    Here the prior is therefore how well their ratings follow the scores at all.
    """
    scale = np.maximum(habits.scale, 0)
    knows = (habits.care * np.maximum(habits.correlation, 0))[who]
    mean, variance = beliefs.others
    knowing = knows * _density(
        y - habits.bias[who] - scale[who] * mean, habits.noise[who] + scale[who] ** 2 * variance
    )
    return np.asarray(knowing / (knowing + (1 - knows) * _density(y, 1.0) + 1e-300))


def _spread(mean: Floats, variance: Floats, assumed: float) -> float:
    """The variance of a parameter over the crowd."""
    total = np.sum((mean - mean.mean()) ** 2 + variance)
    return float(total + PRIOR_COUNT * assumed) / (len(mean) + PRIOR_COUNT)


def _density(residual: Floats, variance: Floats | float) -> Floats:
    return np.asarray(np.exp(residual**2 / (-2 * variance)) / np.sqrt(2 * np.pi * variance))
