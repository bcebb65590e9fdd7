"""Why an item's label beat its rival, as points for each that add up to the outcome."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Floats, Ints
from annotrust.kinds.choice.explanation import leads_over
from annotrust.kinds.choice.result import ChoiceResult
from annotrust.report.wording import clip, count, person, quoted

POINTS = 10
"""What doubles the odds. Where scores are no probabilities, it is what an average vote counts."""
MAX_VOTES = 4
"""Per side. The lighter votes are added up in one line."""


class Line(NamedTuple):
    reason: str
    points: int


class Side(NamedTuple):
    label: str
    probability: float
    lines: list[Line]


def sides(result: ChoiceResult, items: Ints, rivals: Ints | None = None) -> Iterator[list[Side]]:
    """Each item's label and its rival, by default the runner-up. Empty if nothing was weighed."""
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
    by_weight = sorted(enumerate(votes.tolist(), data.offsets[item]), key=lambda v: -abs(v[1]))
    leads = [
        ("Before any vote", prior),
        *_vote_leads([(row, lead) for row, lead in by_weight if lead > 0], said),
        *_vote_leads([(row, lead) for row, lead in by_weight if lead < 0], said),
        ("Adjustment", rest),
    ]
    points = _round_together(np.array([lead for _, lead in leads])).tolist()
    lines = [Line(reason, n) for (reason, _), n in zip(leads, points, strict=True)]
    return [
        Side(
            clip(data.classes[k]),
            probability[k],
            [Line(reason, sign * n) for reason, n in lines if sign * n > 0],
        )
        for k, sign in ((label, 1), (rival, -1))
    ]


def _vote_leads(
    votes: list[tuple[int, float]], said: Callable[[int], str]
) -> list[tuple[str, float]]:
    """Lines for the rows and leads of one side's votes, of which the heaviest come first."""
    n_named = MAX_VOTES if len(votes) > MAX_VOTES + 1 else len(votes)
    others = [lead for _, lead in votes[n_named:]]
    named = [(said(row), lead) for row, lead in votes[:n_named]]
    return [*named, (f"{count(len(others))} more votes", sum(others))]


def _round_together(values: Floats) -> Ints:
    """Whole numbers, each next to its value, whose sum is the rounded sum of the values."""
    rounded = np.floor(values).astype(int)
    missing = round(values.sum()) - rounded.sum()
    rounded[np.argsort(rounded - values, kind="stable")[:missing]] += 1
    return rounded
