"""The frame shared by models in which an annotator is right, or else errs whatever the truth."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, normalize
from annotrust.core.fit import Parameters
from annotrust.engine import coins, kernels
from annotrust.engine.em import best_run
from annotrust.engine.shards import Shape, Shard, Shards, Sums, add
from annotrust.methods.frames.base import Context
from annotrust.methods.frames.options import option
from annotrust.methods.frames.sharded import Learned, Scores, ShardedMethod

MAX_CELLS = 2**22  # The fit needs no confusion matrices, so large ones are not spelled out.


class Tosses(NamedTuple):
    """Soft counts: all that an M step needs. Columns are given labels, or one for them all."""

    heads: Floats  # (annotator, column): the labels that the model credits to skill
    tails: Floats  # (annotator, column): the others
    classes: Floats

    @classmethod
    def of(cls, parameters: Parameters) -> "Tosses":
        return cls(parameters["heads"], parameters["tails"], parameters["class_counts"])


class Odds(NamedTuple):
    """All that an E step needs."""

    log_prior: Floats  # (true,)
    log_hit: Floats  # (annotator, column): of giving a label when it is the true one
    log_miss: Floats  # (annotator, column): of giving it when it is not
    penalty: float = 0.0
    """What the parameters add to the objective: a log prior, or minus a divergence."""


@dataclass(frozen=True, kw_only=True)
class CoinMethod(ShardedMethod):
    """EM from the vote. A subclass supplies the M step, as `odds`."""

    takes_prior = True
    guesses: ClassVar[bool] = False
    """Whether it learns each annotator's guesses. Lucky ones then count as tails."""

    max_iter: int = option(100, minimum=0)
    tol: float = option(1e-5, minimum=0)

    @abstractmethod
    def odds(self, tosses: Tosses) -> Odds:
        """The M step."""

    @abstractmethod
    def accuracy(self, parameters: Parameters) -> Floats:
        """Each annotator's chance of giving the true label."""

    def starts(self, voted: Tosses, context: Context) -> Iterator[Tosses]:
        """The counts that the first M step sees, once per run."""
        yield voted

    def newcomer(self, tosses: Tosses) -> dict[str, Floats]:
        """The counts of an unseen annotator: none, which leaves them to the model's prior."""
        return {}

    def learn(self, shards: Shards, context: Context) -> Learned:
        given, agreed, classes = shards.sweep(count_votes, self._columns(shards.shape))
        earlier = context.prior

        def count(agreed: Floats, classes: Floats, odds: Odds) -> Tosses:
            heads = agreed * self._credit(odds)
            tosses = Tosses(heads, np.maximum(given - heads, 0), classes)
            return Tosses(*add(tosses, Tosses.of(earlier))) if earlier else tosses

        def step(tosses: Tosses) -> tuple[Tosses, float]:
            odds = self.odds(tosses)
            gain, agreed, classes = shards.sweep(e_step, odds)
            objective = gain + (given * odds.log_miss).sum() + odds.penalty
            return count(agreed, classes, odds), objective / max(shards.shape.n_annotations, 1)

        blank = Tosses(0 * given, 0 * given, 0 * classes)
        voted = count(agreed, classes, self.odds(blank))
        run = best_run(step, self.starts(voted, context), max_iter=self.max_iter, tol=self.tol)
        heads, tails, classes = run.state
        parameters = Parameters(
            per_annotator={"heads": heads, "tails": tails},
            shared={"class_counts": classes},
            newcomer=self.newcomer(run.state),
        )
        return self._learned(run, parameters, shards, context)

    def score(self, shard: Shard, parameters: Parameters) -> Scores:
        odds = self.odds(Tosses.of(parameters))
        e_step(shard, odds)
        _, annotator, label, _ = shard.votes
        scores = Scores(self.accuracy(parameters)[annotator])
        if not self.guesses:
            return scores
        credit = self._credit(odds)[annotator, label]
        return scores._replace(reliability=shard.posterior[shard.item, label] * credit)

    def confusions(self, parameters: Parameters) -> Floats | None:
        tosses = Tosses.of(parameters)
        if len(tosses.heads) * len(tosses.classes) ** 2 > MAX_CELLS:
            return None
        odds, right = self.odds(tosses), np.eye(len(tosses.classes), dtype=bool)
        return normalize(np.exp(np.where(right, odds.log_hit[:, None], odds.log_miss[:, None])))

    def class_counts(self, data: Annotations, parameters: Parameters) -> Floats:
        return parameters["class_counts"]

    def statistics(self, shape: Shape) -> int:
        return shape.n_annotators * self._columns(shape)

    def _columns(self, shape: Shape) -> int:
        return shape.n_classes if self.guesses else 1

    def _credit(self, odds: Odds) -> Floats:
        """The share of right answers that were not luck."""
        return -np.expm1(odds.log_miss - odds.log_hit) if self.guesses else np.ones(1)


def count_votes(shard: Shard, columns: int) -> Sums:
    """Start a shard at its vote shares. Returns the labels given, then as `e_step` does."""
    votes, shape = shard.votes, (shard.n_annotators, columns)
    kernels.vote_shares(shard, shard.posterior)
    cell = np.ravel_multi_index((votes.annotator, votes.label), shape, mode="clip")
    given = np.bincount(cell, minlength=np.prod(shape)).reshape(shape)
    return given.astype(float), *_agreement(shard, shape)


def e_step(shard: Shard, odds: Odds) -> Sums:
    """Update a shard's posterior.

    Returns its log likelihood over that of every label being a miss, the expected numbers of
    right answers, and the class totals.
    """
    weights = odds.log_hit - odds.log_miss
    gain = coins.weigh_votes(shard, odds.log_prior, weights, shard.posterior)
    return gain, *_agreement(shard, weights.shape)


def _agreement(shard: Shard, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    agreed, classes = np.zeros(shape), np.zeros(shard.n_classes)
    coins.count_agreement(shard, shard.posterior, agreed, classes)
    return agreed, classes


def know_or_guess(tosses: Tosses) -> Floats:
    """(annotator, 2): how often each annotator knew, and how often they guessed."""
    return np.stack([np.einsum("jl->j", own) for own in (tosses.heads, tosses.tails)], axis=1)
