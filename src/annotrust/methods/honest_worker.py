"""The first model of Model-Based Machine Learning, chapter 7."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from annotrust.core.arrays import Array, Floats, normalize
from annotrust.core.fit import Parameters
from annotrust.methods import dirichlet
from annotrust.methods.coin import CoinMethod, Odds, Tosses, guessing_odds, know_or_guess

BOOK = "Winn (2023), Model-Based Machine Learning, chapter 7"
ABILITY_PRIOR = np.array([2.0, 1.0])


@dataclass(frozen=True, kw_only=True)
class HonestWorker(CoinMethod):
    """Each annotator knows the true label with some ability, or else picks any class alike."""

    name = "honest-worker"
    citation = BOOK
    guesses = True

    max_iter: int = 500
    tol: float = 1e-7

    @property
    def has_evidence(self) -> bool:
        return True

    def odds(self, tosses: Tosses) -> Odds:
        log_prior, classes = dirichlet.update(1.0, tosses.classes)
        log_coin, coin = dirichlet.update(ABILITY_PRIOR, know_or_guess(tosses))
        return guessing_odds(log_prior, log_coin, -np.log(len(log_prior)), classes + coin)

    def accuracy(self, parameters: Parameters) -> Floats:
        ability = _ability(parameters)
        return ability + (1 - ability) / len(parameters["class_counts"])

    def annotator_columns(self, parameters: Parameters) -> Mapping[str, Array]:
        return {"ability": _ability(parameters)}


def _ability(parameters: Parameters) -> Floats:
    return normalize(know_or_guess(Tosses.of(parameters)) + ABILITY_PRIOR)[:, 0]
