"""Why one item got its label."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from annotrust.core.arrays import Floats, Ints, normalize
from annotrust.core.errors import InputError
from annotrust.core.ids import locate
from annotrust.kinds.choice.measure import ChoiceMeasure

NEGLIGIBLE = 1e-6
TINY = 1e-300


def explain(measure: ChoiceMeasure, item: Any) -> pd.DataFrame:
    """One row for the prior, one per vote, and one for a known answer or whatever else remains.

    The `for_<class>` columns add up to the item's log probabilities, less a constant. For a
    method that is not probabilistic they add up to its scores. `confidence` is that of the final
    label after each row.
    """
    data = measure.data
    (code,) = locate([item], data.items)
    if code < 0:
        raise InputError(f"There is no item {item!r}. The ids are those of the table of items.")
    rows = slice(*data.offsets[code : code + 2])
    ((sources, steps),) = _steps(measure, np.array([code]))
    so_far = steps.cumsum(axis=0)
    shares = special.softmax(so_far, axis=1) if measure.method.probabilistic else normalize(so_far)
    of_votes = {
        "annotator": data.annotators.take(data.annotator[rows]).astype(object),
        "label": data.classes.take(data.label[rows]).astype(object),
        "expected_accuracy": measure.expected_accuracy[rows],
        "weight": _weights(measure, code, steps[1:]),
    }
    stated = {"confidence": "own_confidence", "reason": "reason"}
    of_votes |= {stated[name]: values[rows] for name, values in data.stated().items()}
    votes = pd.DataFrame(of_votes, index=range(1, 1 + data.per_item[code]))
    parts = (
        pd.Series(sources, name="source"),
        votes,
        pd.Series(shares[:, measure.winners[0][code]], name="confidence"),
        pd.DataFrame(steps, columns=[f"for_{name}" for name in data.classes]),
    )
    return pd.concat(parts, axis=1)


def leads_over(
    measure: ChoiceMeasure, items: Ints, rivals: Ints
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """How far the prior, each vote and all else put the label of each item ahead of its rival.

    For an open item they add up to the log odds between the two, or else to the difference of
    their scores.
    """
    for item, rival, (_, steps) in zip(items, rivals, _steps(measure, items), strict=True):
        lead = steps[:, measure.winners[0][item]] - steps[:, rival]
        end = 1 + measure.data.per_item[item]
        yield lead[0], lead[1:end], lead[end:].sum()


def _weights(measure: ChoiceMeasure, item: int, steps: Floats) -> Floats:
    """Each vote's log likelihood ratio for its own class, or else its share of the scores."""
    data = measure.data
    label = data.label[slice(*data.offsets[item : item + 2])]
    votes, is_own = steps[: len(label)], label[:, None] == np.arange(data.n_classes)
    if not measure.method.probabilistic or data.n_classes == 1:
        return votes[is_own]
    others = np.logaddexp.reduce(np.where(is_own, -np.inf, votes), axis=1)
    return votes[is_own] - others + np.log(data.n_classes - 1)


def _steps(measure: ChoiceMeasure, items: Ints) -> Iterator[tuple[list[str], Floats]]:
    fit = replace(measure.fit, expected_accuracy=measure.expected_accuracy)
    for item, steps in zip(
        items, measure.method.contributions(measure.data, fit, items), strict=True
    ):
        yield _completed(measure, item, steps)


def _completed(measure: ChoiceMeasure, item: int, steps: Floats) -> tuple[list[str], Floats]:
    """The steps' sources, and the steps with whatever they leave unexplained."""
    posterior = measure.fit.posterior[item].astype(float)
    sources = ["prior", *["vote"] * (len(steps) - 1)]
    is_known = measure.data.known[item] >= 0
    if not measure.method.probabilistic:
        rest = posterior - steps.sum(axis=0)
    else:
        steps = steps - steps.mean(axis=1, keepdims=True)
        rest = np.where(posterior > 0, 0, -np.inf) if is_known else _log_rest(posterior, steps)
    if is_known or np.abs(rest).max() > NEGLIGIBLE:
        return [*sources, _last_source(measure, item)], np.vstack([steps, rest])
    return sources, steps


def _last_source(measure: ChoiceMeasure, item: int) -> str:
    data = measure.data
    if data.known[item] < 0:
        return "adjustment"
    return "ruling" if data.is_ruled[item] else "gold"


def _log_rest(posterior: Floats, steps: Floats) -> Floats:
    explained = steps.sum(axis=0)
    explained -= np.logaddexp.reduce(explained)
    rest = np.log(np.maximum(posterior, TINY)) - explained
    # A probability that underflowed says only that the class is at least that unlikely.
    rest = np.where(posterior > TINY, rest, np.minimum(rest, 0))
    return np.asarray(rest - rest.mean())
