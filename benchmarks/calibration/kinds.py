"""Per kind of answer: its sets with gold, and what its numbers are chosen by."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

import annotrust
from annotrust.methods import Auto
from annotrust.methods.frames.base import Context
from annotrust.methods.spans import Auto as SpanAuto
from annotrust.methods.spans.layout import lay_out
from annotrust.stats.calibration import FITTED, pool, tempering
from benchmarks import multi, pairs, ratings, spans
from benchmarks.accuracy import corpus
from benchmarks.calibration import using

COVERAGE = 0.9


class Case(NamedTuple):
    name: str
    loss: Callable[[dict], float] | None
    """Under the kind's numbers."""
    claim: Callable[[], tuple[float, float]]
    """The model's estimate of the kind's figure under the numbers in use, and the true figure."""
    weight: float = 1


class Corpus(NamedTuple):
    cases: Callable[[Path], Iterator[Case]]
    fit: Callable[[Callable[[dict], float]], dict]
    """The numbers, given their mean loss."""


def _log_loss(chance: np.ndarray, is_true: np.ndarray) -> float:
    return -np.log(np.where(is_true, chance, 1 - chance).clip(1e-6)).mean()


def _minimum(loss: Callable[[dict], float], numbers: Callable[..., dict], *start: float) -> dict:
    """Over values from 0 to 1."""
    bounds, options = [(0, 1)] * len(start), {"xatol": 2e-3, "fatol": 1e-5}
    found = optimize.minimize(
        lambda x: loss(numbers(*x)), start, method="Nelder-Mead", bounds=bounds, options=options
    )
    return numbers(*found.x)


def _choice_cases(root: Path) -> Iterator[Case]:
    for study in corpus.studies(root):
        for each, weight in study.weighted:
            yield _choice_case(each, weight)


def _choice_case(each, weight: float) -> Case:
    """A fade of 0 gives the pool as it is, and one of 1 shows the crowd's lead."""
    scored, fits = np.flatnonzero((each.truth >= 0) & (each.data.per_item > 0)), []
    for fade in (0, 1):
        with using({"choice": {"fade": fade}}):
            fits.append(Auto().fit(each.data, Context()))
    mixed, lead = fits[0].posterior[scored], 1 - fits[1].details["damping"]
    is_true = each.truth[scored, None] == np.arange(each.data.n_classes)

    def tempered(numbers: dict) -> np.ndarray:
        return pool([mixed], [1], tempering(lead, **numbers))

    def claim() -> tuple[float, float]:
        found = tempered(FITTED["choice"])
        return found.max(axis=1).mean(), is_true[np.arange(len(found)), found.argmax(1)].mean()

    return Case(each.name, lambda n: _log_loss(tempered(n)[is_true], True), claim, weight)


def _multi_cases(root: Path) -> Iterator[Case]:
    return map(_multi_case, sorted((root / "multi").iterdir()))


def _multi_case(folder: Path) -> Case:
    data, truth = multi.load(folder)
    with using({"multi": {"weights": [1, 0]}}):
        members = [multi.chances(annotrust.aggregate(data, method=m), truth) for m in multi.METHODS]
    item, members, is_true = pd.factorize(truth.index.codes[0])[0], np.array(members), truth.array

    def whole_sets(numbers: dict) -> tuple[np.ndarray, np.ndarray]:
        """As far as the gold has them."""
        chance = np.array(numbers["weights"]) @ members
        sure = np.exp(np.bincount(item, np.log(np.maximum(chance, 1 - chance))))
        return (1 - numbers["shared"]) * sure, np.bincount(item, (chance > 0.5) != is_true) == 0

    def loss(numbers: dict) -> float:
        by_class = _log_loss(np.array(numbers["weights"]) @ members, is_true)
        return by_class * len(item) / (item.max() + 1) + _log_loss(*whole_sets(numbers))

    return Case(folder.name, loss, lambda: tuple(map(np.mean, whole_sets(FITTED["multi"]))))


def _pair_cases(root: Path) -> Iterator[Case]:
    return (_pair_case(root / "pairs", name) for name in pairs.WITH_GOLD)


def _pair_case(folder: Path, name: str) -> Case:
    """Pairs have no numbers of their own."""
    result = pairs.fit(pairs.load(folder, name))
    right = pairs.is_right(result, pairs.truth(folder, name))
    return Case(
        name, None, lambda: (replace(result.measure).confidence[right.index].mean(), right.mean())
    )


def _rating_cases(root: Path) -> Iterator[Case]:
    return (_rating_case(name, ratings.load(root / f / name)) for name, f in ratings.SETS.items())


def _rating_case(name: str, rated) -> Case:
    """A score is linear in the model's weight, and its variance in the shared error."""
    ends = []
    for end in (0, 1):
        with using({"rating": {"model": end}}):
            result = rated.fit(shared_error=end)
        rows = result.items.index.get_indexer(rated.truth.index)
        ends.append(np.array([result.fit.score, result.fit.deviation**2])[:, rows])

    def scored(numbers: dict) -> np.ndarray:
        return ends[0] + np.array([[numbers["model"]], [numbers["shared"]]]) * (ends[1] - ends[0])

    def loss(numbers: dict) -> np.ndarray:
        """Of the order, and the share of intervals that hold."""
        score, variance = scored(numbers)
        holds = np.abs(score - rated.truth) <= special.ndtri(0.95) * np.sqrt(variance)
        return np.array([-np.corrcoef(score, rated.truth)[0, 1], holds.mean()])

    def claim() -> tuple[float, float]:
        score, variance = scored(FITTED["rating"])
        return np.sqrt(variance.mean()), np.sqrt(np.mean((score - rated.truth) ** 2))

    return Case(name, loss, claim)


def _fit_rating(loss: Callable[[dict], np.ndarray]) -> dict:
    best = _minimum(lambda n: loss(n)[0], lambda model: {"model": model, "shared": 0}, 0.7)
    shared = optimize.brentq(lambda x: loss(best | {"shared": x})[1] - COVERAGE, 0, 100, xtol=1e-3)
    return best | {"shared": shared}


def _span_cases(root: Path) -> Iterator[Case]:
    return map(_span_case, sorted((root / "spans").iterdir()))


def _span_case(folder: Path) -> Case:
    data, _, truth = spans.load(folder)
    with using({"spans": {"shared": 0}}):
        judged = SpanAuto().learn(layout := lay_out(data), Context())[1]
    is_true = layout.in_characters(judged.spans).take(judged.chosen).find(truth) >= 0

    def loss(numbers: dict) -> float:
        return _log_loss((1 - numbers["shared"]) * judged.probability[judged.chosen], is_true)

    def claim() -> tuple[float, float]:
        result = annotrust.aggregate(data)
        return result.summary["f1"]["estimate"], spans.f1(result, truth) / 100

    return Case(folder.name, loss, claim)


CORPORA = {
    "choice": Corpus(_choice_cases, lambda loss: _minimum(loss, lambda f: {"fade": f}, 0.6)),
    "multi": Corpus(
        _multi_cases,
        lambda loss: _minimum(loss, lambda w, s: {"weights": [w, 1 - w], "shared": s}, 0.8, 0.03),
    ),
    "pair": Corpus(_pair_cases, lambda loss: {}),
    "rating": Corpus(_rating_cases, _fit_rating),
    "spans": Corpus(_span_cases, lambda loss: _minimum(loss, lambda s: {"shared": s}, 0.1)),
}
