"""What the report says about each annotator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annotrust.core.arrays import Floats, Ints
from annotrust.kinds.choice.result import ChoiceResult
from annotrust.kinds.choice.topics import Topics, checked_items

MAX_MATRIX_CLASSES = 12
MIN_ROW_ITEMS = 3
"""A row of a matrix with fewer items would show little but luck."""
MAX_MIX_UPS = 5
MAX_CARD_TOPICS = 3


class MixUp(NamedTuple):
    """An annotator said `given` on `times` items whose final label is `final`."""

    final: Any
    given: Any
    times: int


class MatrixRow(NamedTuple):
    """One true class. Weighted by `n_items`, the diagonal averages to the annotator's accuracy."""

    n_items: float
    shares: Floats | None
    """The row's shares, or None where the items are too few."""


class TopicScore(NamedTuple):
    name: str
    accuracy: float
    n_annotations: int


@dataclass(frozen=True, eq=False)
class Card:
    """One annotator in detail. With too many classes for a `matrix`, there are `mix_ups`."""

    annotator: Any
    """A row of `ranked`."""
    matrix: list[MatrixRow]
    mix_ups: list[MixUp]
    strong: list[TopicScore]
    weak: list[TopicScore]


def has_matrices(result: ChoiceResult) -> bool:
    """Whether the confusion matrices are small enough to be drawn on cards."""
    return result.data.n_classes <= MAX_MATRIX_CLASSES


def cards(result: ChoiceResult, annotators: pd.DataFrame, topics: Topics | None) -> Iterator[Card]:
    """A card for each of the given rows of `ranked`."""
    data, auditor, fits = result.data, result.auditor, has_matrices(result)
    codes, checked = annotators["code"].to_numpy(), checked_items(data)
    matrices = auditor.matrices(codes) if fits else np.zeros(0)
    work = [rows[checked[data.item[rows]]] for rows in _rows_by_annotator(result, codes)]
    # Once for all, since an item that everyone answered is on every card.
    items = np.unique(data.item[np.concatenate(work)] if fits and work else data.item[:0])
    chances = auditor.class_chances(items)
    for n, (annotator, rows) in enumerate(zip(annotators.itertuples(), work, strict=True)):
        final, given = result.measure.winners[0][data.item[rows]], data.label[rows]
        yield Card(
            annotator,
            matrix=_matrix_rows(matrices[n], chances[np.searchsorted(items, data.item[rows])])
            if fits
            else [],
            mix_ups=[] if fits else mix_ups(data.classes, final, given),
            strong=_topics_with(1, topics, annotator.code),
            weak=_topics_with(-1, topics, annotator.code),
        )


def mix_ups(classes: pd.Index, final: Ints, given: Ints) -> list[MixUp]:
    """The commonest ways, of those seen twice or more, in which `given` differs from `final`."""
    differs = final != given
    cell = final[differs].astype(np.int64) * len(classes) + given[differs]
    cells, times = np.unique(cell, return_counts=True)
    return [
        MixUp(classes[cells[i] // len(classes)], classes[cells[i] % len(classes)], int(times[i]))
        for i in np.argsort(-times, kind="stable")[:MAX_MIX_UPS]
        if times[i] > 1
    ]


def topic_name(topics: Topics, topic: int) -> str:
    return ", ".join(topics.words[topic]) or f"topic {topic + 1}"


def _matrix_rows(matrix: Floats, posterior: Floats) -> list[MatrixRow]:
    rows = zip(posterior.sum(axis=0).tolist(), matrix, strict=True)
    return [MatrixRow(n, shares if round(n) >= MIN_ROW_ITEMS else None) for n, shares in rows]


def _rows_by_annotator(result: ChoiceResult, codes: Ints) -> Sequence[Ints]:
    """The annotations of each of a few annotators, found in one pass over all of them."""
    data = result.data
    position = np.full(data.n_annotators, len(codes), dtype=np.int16)
    position[codes] = np.arange(len(codes))
    owner = position[data.annotator]
    rows = np.flatnonzero(owner < len(codes))
    rows = rows[np.argsort(owner[rows], kind="stable")]
    return np.split(rows, np.cumsum(data.per_annotator[codes]))[:-1]


def _topics_with(standing: int, topics: Topics | None, code: int) -> list[TopicScore]:
    """The annotator's topics of that standing, the most marked first."""
    if topics is None:
        return []
    count, right = topics.n_annotations[code], topics.right[code]
    scores = [
        TopicScore(topic_name(topics, t), right[t] / count[t], count[t])
        for t in np.flatnonzero(topics.standing[code] == standing).tolist()
    ]
    return sorted(scores, key=lambda score: -standing * score.accuracy)[:MAX_CARD_TOPICS]
