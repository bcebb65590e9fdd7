"""The figures on each annotator that flags are decided from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from annotrust.analysis.audit.intervals import Accuracy
from annotrust.analysis.audit.referee import Referee
from annotrust.core.arrays import Array


class Profile(NamedTuple):
    n_checked: float
    accuracy: float
    low: float
    high: float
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
    selection: float
    """If they give only one class: how much commoner it is on their items, in standard errors."""


def profiles(referee: Referee, accuracy: Accuracy) -> Iterator[Profile]:
    """One per annotator, in order."""
    for who in referee.blocks():
        columns = _columns(referee, accuracy, who)
        yield from map(Profile, *(columns[name].tolist() for name in Profile._fields))


def _columns(referee: Referee, accuracy: Accuracy, who: slice) -> dict[str, Array]:
    record, mean, size = referee.record, accuracy.mean[who], accuracy.size[who]
    n, one_class = np.maximum(referee.n_checked[who], 1), referee.one_class[who]
    given, met = record.given[who] / n[:, None], record.met[who] / n[:, None]

    chance, room = np.sum(given * met, axis=1), np.maximum(1 - np.sum(met**2, axis=1), 1e-9)
    skill = (record.right[who].sum(axis=1) / n - chance) / room
    # Chance moves with the sample too, and cancels part of the noise. This is the variance in
    # the test of Cohen's kappa against 0.
    variance = np.maximum(chance + chance**2 - np.sum(given * met * (given + met), axis=1), 0)
    by_class = referee.hit_rate(who) - referee.false_rate(who)

    # Evenly spread errors favour the rare classes, and that is no bias.
    excused = (1 - skill.clip(0, 1))[:, None] * np.maximum(1 / given.shape[1] - met, 0)
    excess = given - met - excused
    favourite = np.arange(len(n)), excess.argmax(axis=1)

    share = referee.class_shares[given.argmax(axis=1)]
    selection = (mean - share) * np.sqrt(size / np.maximum(share * (1 - share), 1e-9))
    return {
        "n_checked": referee.n_checked[who],
        "accuracy": mean,
        "low": accuracy.interval[0][who],
        "high": accuracy.interval[1][who],
        "chance": chance,
        "skill": skill,
        "skill_error": np.sqrt((variance + 1 / n) / size) / room,
        "best_class_skill": by_class.max(axis=1) * ~one_class,
        "favourite": favourite[1],
        "favourite_given": given[favourite],
        "favourite_true": met[favourite],
        "excess": excess[favourite],
        "excess_error": np.sqrt((1 - mean) / n),
        "selection": selection * one_class,
    }
