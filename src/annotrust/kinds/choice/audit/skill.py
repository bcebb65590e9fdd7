"""The figures on each annotator that flags are decided from.

Chance and bias are measured against the classes of the annotator's own items, so a batch that is
mostly one class counts against nobody.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from annotrust.core.arrays import Array, Floats, normalize
from annotrust.engine.shards import Shard, Shards, Sums, dense
from annotrust.kinds.choice.audit.accuracy import PRIOR_LABELS, Accuracy
from annotrust.kinds.choice.audit.checked import Counts
from annotrust.kinds.choice.audit.posterior import class_chances

BLOCK_CELLS = 100_000
"""Annotators are profiled in blocks of this many cells, since many classes make tables large."""


class Profile(NamedTuple):
    n_checked: float
    n_gold: float
    accuracy: float
    low: float
    high: float
    stated_low: float
    stated_high: float
    chance: float
    """Their accuracy if they gave the same mix of labels without looking."""
    skill: float
    """0 for chance and 1 for no errors. With two classes: sensitivity + specificity - 1."""
    skill_error: float
    best_class_skill: float
    """Hit rate less false rate, on the class that they know best."""
    favourite: int
    """The class that they overuse most."""
    favourite_given: float
    favourite_true: float
    excess: float
    """The share of their labels by which they overuse it."""
    excess_error: float
    one_class: bool
    """Whether they never give a second class."""
    selection: float
    """If they give only one class: how much commoner it is on their items, in standard errors."""


def profiles(shards: Shards, counts: Counts, accuracy: Accuracy) -> Iterator[Profile]:
    """One per annotator, in order."""
    given, right, met, items = shards.sweep(_count_by_class, accuracy.compared_weight)
    shares, stated = normalize(items + 1), accuracy.stated
    step = BLOCK_CELLS // len(shares) + 1
    for who in (slice(start, start + step) for start in range(0, len(met), step)):
        mean, size, n = accuracy.mean[who], accuracy.size[who], counts.checked[who]
        tables = [dense(table[who]) for table in (given, right, met)]
        total = np.maximum(tables[0].sum(axis=1, keepdims=True), 1e-12)
        mix = ClassMix(*(table / total for table in tables))
        share = shares[mix.given.argmax(axis=1)]
        selection = (mean - share) * np.sqrt(size / np.maximum(share * (1 - share), 1e-9))
        columns = {
            "n_checked": n,
            "n_gold": counts.gold[who],
            "accuracy": mean,
            "low": accuracy.low[who],
            "high": accuracy.high[who],
            "stated_low": stated.low[who],
            "stated_high": stated.high[who],
            "chance": mix.chance,
            "skill": mix.skill,
            "skill_error": mix.skill_error(accuracy.evidence[who]),
            "best_class_skill": mix.best_class_skill(n),
            **mix.favourite(),
            "excess_error": np.sqrt((1 - mean) / accuracy.evidence[who]),
            "one_class": mix.one_class,
            "selection": selection * mix.one_class,
        }
        yield from map(Profile, *(columns[name].tolist() for name in Profile._fields))


class ClassMix(NamedTuple):
    """(annotator, class), as shares of the annotator's checked answers."""

    given: Floats
    right: Floats
    """How often they gave the class and it was true."""
    met: Floats
    """How often the class was true, whatever they gave."""

    @property
    def one_class(self) -> Array:
        return np.asarray(np.count_nonzero(self.given, axis=1) <= 1)

    @property
    def chance(self) -> Floats:
        return np.asarray(np.sum(self.given * self.met, axis=1))

    @property
    def room(self) -> Floats:
        """How far above chance someone who never errs would be."""
        return np.asarray(np.maximum(1 - np.sum(self.met**2, axis=1), 1e-9))

    @property
    def skill(self) -> Floats:
        return np.asarray((self.right.sum(axis=1) - self.chance) / self.room)

    def skill_error(self, n: Floats) -> Floats:
        """The standard error of skill, as in the test of Cohen's kappa against 0."""
        given, met, chance = self.given, self.met, self.chance
        variance = chance + chance**2 - np.sum(given * met * (given + met), axis=1)
        # That is 0 for someone who gives one class, however few items of another they have met.
        return np.asarray(np.sqrt(np.maximum(variance, self.room / 3) / n) / self.room)

    def best_class_skill(self, n: Floats) -> Floats:
        """Both rates start from a few labels at chance, so a lucky hit makes no expert."""
        prior = PRIOR_LABELS / np.maximum(n, 1)[:, None]
        hit_rate = (self.right + prior * self.given) / (self.met + prior)
        false_rate = (self.given - self.right + prior * self.given) / (1 - self.met + prior)
        return np.asarray((hit_rate - false_rate).max(axis=1))

    def favourite(self) -> dict[str, Array]:
        # Evenly spread errors favour the rare classes, and that is no bias.
        even = np.maximum(1 / self.given.shape[1] - self.met, 0)
        excess = self.given - self.met - (1 - self.skill.clip(0, 1))[:, None] * even
        cell = np.arange(len(excess)), excess.argmax(axis=1)
        return {
            "favourite": cell[1],
            "favourite_given": self.given[cell],
            "favourite_true": self.met[cell],
            "excess": excess[cell],
        }


def _count_by_class(shard: Shard, compared_weight: Floats) -> Sums:
    """The weighted counts behind a `ClassMix`, and the classes of the checked items."""
    votes, posterior, item = shard.votes, class_chances(shard), shard.item
    checked, shape = shard.state["checked"], (shard.n_annotators, len(posterior))
    weight = np.where(votes.gold[item] >= 0, 1, compared_weight[votes.annotator] * checked[item])
    weight *= shard.voice
    given, right = map(shard.sum_by_answer, (weight, weight * posterior[item, votes.label]))
    answers = sparse.csc_array(
        (weight.astype(posterior.dtype), votes.annotator, votes.offsets), shape
    )
    return given, right, answers @ posterior, checked @ posterior
