"""Why an item's label beat its rival, as points for each that add up to the outcome."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats, Ints
from annotrust.core.errors import plural
from annotrust.kinds.choice.explanation import leads_over
from annotrust.kinds.choice.result import ChoiceResult
from annotrust.report.wording import clip, count, person, quoted

POINTS = 10
"""What doubles the odds. Where scores are no probabilities, it is what an average vote counts."""
MAX_VOTES = 4
"""Per side. The lighter votes are added up in one line."""
AGAINST = ", which from them speaks against it"


class Line(NamedTuple):
    reason: str
    points: int


class Side(NamedTuple):
    label: str
    probability: float
    lines: list[Line]


def sides(result: ChoiceResult, items: Ints, rivals: Ints | None = None) -> Iterator[list[Side]]:
    """Each item's label and its rival, by default the runner-up. Empty if nothing was weighed.

    A vote stands under the class that it was cast for, even where it is worth less than nothing.
    """
    data, label = result.data, result.measure.winners[0][items, None]
    if rivals is None:
        others = np.where(np.arange(data.n_classes) == label, -1, result.fit.posterior[items])
        rivals = others.argmax(axis=1)
    weighed = (data.known[items] < 0) & (data.n_classes > 1)
    leads = leads_over(result.measure, items[weighed], rivals[weighed])
    name = cache(lambda j: person(data.annotators[j]))
    classes = data.classes.tolist()

    def said(row: int) -> str:
        return f"{name(data.annotator[row])} said {quoted(classes[data.label[row]])}"

    for item, rival, is_weighed in zip(items, rivals, weighed, strict=True):
        yield _sides(result, item, rival, next(leads), said) if is_weighed else []


def _sides(
    result: ChoiceResult,
    item: int,
    rival: int,
    parts: tuple[Floats, ...],
    said: Callable[[int], str],
) -> list[Side]:
    data, method = result.data, result.model.method
    probability, label = result.fit.posterior[item], int(result.measure.winners[0][item])
    scale = POINTS / np.log(2) if method.probabilistic else POINTS * max(data.per_item[item], 1)
    prior, votes, rest = (scale * part for part in parts)
    rows = np.arange(*data.offsets[item : item + 2])
    is_other = ~np.isin(data.label[rows], (label, rival))
    others = f"{plural(int(is_other.sum()), 'vote')} for other classes"

    def shared(reason: str, lead: float) -> tuple[int, str, float]:
        return (label if lead > 0 else rival), reason, lead

    def cast_for(k: int, sign: int) -> list[tuple[int, str, float]]:
        own = data.label[rows] == k
        lines = _vote_lines(rows[own], sign * votes[own], said)
        return [(k, reason, sign * worth) for reason, worth in lines]

    leads = [
        shared("Before any vote", float(prior)),
        *cast_for(label, 1),
        *cast_for(rival, -1),
        shared(others, votes[is_other].sum()),
        shared("Adjustment", float(rest)),
    ]
    points = _round_together(np.array([lead for _, _, lead in leads])).tolist()
    return [
        Side(
            clip(data.classes[k]),
            probability[k],
            [
                Line(reason + AGAINST * (sign * n < 0), sign * n)
                for (side, reason, _), n in zip(leads, points, strict=True)
                if side == k and n
            ],
        )
        for k, sign in ((label, 1), (rival, -1))
    ]


def _vote_lines(rows: Ints, worth: Floats, said: Callable[[int], str]) -> list[tuple[str, float]]:
    """The lines of the votes for one class, with what each is worth to it, the most first."""
    order = np.argsort(-worth, kind="stable")
    n_named = MAX_VOTES if len(order) > MAX_VOTES + 1 else len(order)
    named = [(said(rows[k]), worth[k]) for k in order[:n_named]]
    return [*named, (f"{count(len(order) - n_named)} more votes", worth[order[n_named:]].sum())]


def _round_together(values: Floats) -> Ints:
    """Whole numbers, each next to its value, whose sum is the rounded sum of the values."""
    rounded = np.floor(values).astype(int)
    missing = round(values.sum()) - rounded.sum()
    rounded[np.argsort(rounded - values, kind="stable")[:missing]] += 1
    return rounded
