"""Multi-annotator competence estimation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from annotrust.core.arrays import Array, Floats, Ints, normalize
from annotrust.core.fit import Parameters
from annotrust.methods.frames import dirichlet
from annotrust.methods.frames.base import Context
from annotrust.methods.frames.coin import CoinMethod, Odds, Tosses, know_or_guess
from annotrust.methods.frames.options import option


@dataclass(frozen=True, kw_only=True)
class MACE(CoinMethod):
    """Each annotator knows the true label, or else spams with labels of their own liking.

    P(j gives l | the class is k) = competence[j] * 1(l = k) + (1 - competence[j]) strategy[j, l].

    Variational inference puts Beta(`alpha`, `beta`) on spamming and Dirichlet(`strategy_prior`) on
    the labels that it gives; EM adds `smoothing`, spread over the classes, to every count. The
    first of `n_init` runs starts from the vote and the others at random.

    >>> result = aggregate(frame, method=MACE(inference="em"))
    >>> competence = result.annotators["competence"]
    """

    name = "mace"
    citation = "Hovy, Berg-Kirkpatrick, Vaswani and Hovy (2013), Learning Whom to Trust with MACE"
    guesses = True

    inference: Literal["variational", "em"] = "variational"
    alpha: float = option(0.5, above=0)
    beta: float = option(0.5, above=0)
    strategy_prior: float = option(10.0, above=0)
    smoothing: float = option(0.01, above=0)
    n_init: int = option(1, above=0)

    @property
    def has_evidence(self) -> bool:
        return self.inference == "variational"

    def odds(self, tosses: Tosses) -> Odds:
        n_classes = len(tosses.classes)
        update = dirichlet.update if self.inference == "variational" else dirichlet.smooth
        coin_prior, strategy_prior = self._priors(n_classes)
        log_coin, coin = update(coin_prior, know_or_guess(tosses))
        log_guess, guess = update(strategy_prior, tosses.tails)
        log_miss = log_coin[:, 1:] + log_guess
        log_hit = np.logaddexp(log_coin[:, :1], log_miss)
        return Odds(np.full(n_classes, -np.log(n_classes)), log_hit, log_miss, coin + guess)

    def cell_weights(self, tosses: Tosses, cells: tuple[Ints, ...]) -> Floats:
        """`log_hit - log_miss` of the variational `odds`, in these cells of a sparse table."""
        (coin_prior, prior), counts = self._priors(len(tosses.classes)), know_or_guess(tosses)
        log_odds = np.subtract(*special.digamma(coin_prior + counts).T)
        log_odds += special.digamma(prior * len(tosses.classes) + counts[:, 1])
        weights = np.zeros(tosses.tails.shape)
        log_guess = special.digamma(prior + tosses.tails[cells])
        weights[cells] = np.log1p(np.exp(log_odds[cells[0]] - log_guess))
        return weights

    def starts(self, voted: Tosses, context: Context) -> Iterator[Tosses]:
        yield voted
        rng, given = context.rng(), voted.heads + voted.tails
        for _ in range(self.n_init - 1):
            knows = rng.uniform(0.1, 0.9, (len(given), 1))
            yield Tosses(knows * given, (1 - knows) * given, voted.classes)

    def competence(self, parameters: Parameters) -> Floats:
        """Each annotator's chance of knowing the label."""
        tosses = Tosses.of(parameters)
        return normalize(know_or_guess(tosses) + self._priors(len(tosses.classes))[0])[:, 0]

    def strategies(self, parameters: Parameters) -> Floats:
        """(annotator, given): what each annotator answers when they spam."""
        tosses = Tosses.of(parameters)
        return normalize(tosses.tails + self._priors(len(tosses.classes))[1])

    def accuracy(self, parameters: Parameters) -> Floats:
        knows = self.competence(parameters)
        return knows + (1 - knows) / len(parameters["class_counts"])

    def annotator_columns(self, parameters: Parameters) -> Mapping[str, Array]:
        return {"competence": self.competence(parameters)}

    def _priors(self, n_classes: int) -> tuple[Floats, float]:
        if self.inference == "variational":
            return np.array([self.beta, self.alpha], dtype=float), self.strategy_prior
        return np.full(2, self.smoothing / n_classes), self.smoothing / n_classes
