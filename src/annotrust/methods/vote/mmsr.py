"""Matrix mean-subsequence-reduced: skills from how often pairs of annotators agree."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints
from annotrust.core.errors import UnsupportedDataError, plural
from annotrust.engine.em import EMRun, run_em
from annotrust.methods.frames.base import Context
from annotrust.methods.frames.options import option
from annotrust.methods.frames.unsharded import one_hot, posterior_from_joint
from annotrust.methods.frames.weighted import WeightedVote

MAX_PAIRS = 2**24
LEAST_SKILL = 1e-6


class Pairs(NamedTuple):
    """Every ordered pair of annotators who share an item, sorted by the first."""

    first: Ints
    second: Ints
    covariance: Floats
    """Their agreement beyond chance, which estimates the product of their skills."""


@dataclass(frozen=True, kw_only=True)
class MMSR(WeightedVote):
    """Fit one skill per annotator to the agreement of pairs, ignoring each one's most extreme.

    With K classes, (K x agreement - 1) / (K - 1) estimates the product of two annotators' skills. A
    skill s implies the accuracy p = (1 + (K - 1) s) / K, and the weight log((K - 1) p / (1 - p)).

    Adversaries get negative weights.

    >>> result = aggregate(frame, method=MMSR())
    >>> weight = result.annotators["weight"]
    """

    name = "mmsr"
    citation = (
        "Ma and Olshevsky (2020), Adversarial Crowdsourcing Through Robust Rank-One Matrix "
        "Completion"
    )

    max_iter: int = option(1000, minimum=0)
    tol: float = option(1e-8, minimum=0)

    def check(self, data: Annotations) -> None:
        super().check(data)
        if min(data.n_annotators**2, int(data.per_item @ data.per_item)) > MAX_PAIRS:
            raise UnsupportedDataError(
                "mmsr compares all annotators who share an item, and there are too many such "
                f"pairs among {plural(data.n_annotators, 'annotator')}. Use auto or one-coin."
            )

    def weigh(self, data: Annotations, context: Context) -> EMRun[Floats]:
        pairs, k = _pairs(data), data.n_classes
        neighbours = np.bincount(pairs.first, minlength=data.n_annotators)
        if k == 1 or not neighbours.any():
            return EMRun(np.ones(data.n_annotators))
        trim = max(neighbours[neighbours > 0].min() // 2 - 1, 0)

        def step(factors: tuple[Floats, Floats]) -> tuple[tuple[Floats, Floats], float]:
            right = _trimmed_mean(pairs, *factors, trim)
            left = _trimmed_mean(pairs, right, factors[0], trim)
            misfit = left[pairs.first] * right[pairs.second] - np.abs(pairs.covariance)
            return (left, right), -float(np.mean(misfit**2))

        start = np.full(data.n_annotators, 0.5)
        run = run_em(step, (start, start), max_iter=self.max_iter, tol=self.tol)
        skill = np.sqrt(run.state[0] * run.state[1]) * _signs(pairs, neighbours)
        margin = min(1 / np.sqrt(data.n_items), 0.5)
        accuracy = (1 + (k - 1) * np.clip(skill, (margin - 1) / (k - 1), 1 - margin)) / k
        weights = np.where(neighbours > 0, np.log((k - 1) * accuracy / (1 - accuracy)), np.nan)
        return EMRun(weights, run.history, run.converged)

    def vote(self, data: Annotations, weights: Floats) -> Floats:
        # The weights are log odds, and may be negative.
        return posterior_from_joint(data, data.votes(weights[data.annotator]))[0]


def _pairs(data: Annotations) -> Pairs:
    labelled = data.seen_by(1)
    answer = np.unique(
        data.item.astype(np.int64) * data.n_classes + data.label, return_inverse=True
    )[1]
    answers = one_hot(answer, len(data)).T @ one_hot(data.annotator, data.n_annotators)
    # As complex numbers, the pairs that never agree keep their place beside the others.
    both = (labelled.T @ labelled + 1j * (answers.T @ answers)).tocsr().tocoo()
    apart, k = both.row != both.col, data.n_classes
    agreement = both.data.imag[apart] / both.data.real[apart]
    return Pairs(both.row[apart], both.col[apart], (k * agreement - 1) / max(k - 1, 1))


def _trimmed_mean(pairs: Pairs, fixed: Floats, current: Floats, trim: int) -> Floats:
    """What its pairs make of each skill, less up to `trim` values on each side of `current`."""
    values, owner = np.abs(pairs.covariance) / fixed[pairs.second], pairs.first
    values = values[np.argsort(owner + values / (2 * values.max() + 1))]  # Within each owner.
    counts = np.bincount(owner, minlength=len(current))
    from_top = np.cumsum(counts)[owner] - 1 - np.arange(len(owner))
    low = (counts[owner] - 1 - from_top < trim) & (values < current[owner])
    high = (from_top < trim) & (values > current[owner])
    kept = ~(low | high)
    total, number = (np.bincount(owner, part, len(current)) for part in (values * kept, kept))
    return np.maximum(total / np.maximum(number, 1), LEAST_SKILL)


def _signs(pairs: Pairs, neighbours: Ints) -> Floats:
    """Two camps that agree within and disagree between. The larger is taken to be honest."""
    side = np.ones(len(neighbours))
    for _ in range(100):
        pull = np.bincount(pairs.first, np.sign(pairs.covariance) * side[pairs.second], len(side))
        side += pull / np.maximum(neighbours, 1)
    signs = np.where(side < 0, -1.0, 1.0)
    return signs if signs.sum() >= 0 else -signs
