"""Passages of a text as each annotator marked them, for the report and the review page."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annotrust.analysis.review import rows_by_name
from annotrust.core.spans import Marks, SpanFit, Spans
from annotrust.kinds.regions.page import N_COLOURS
from annotrust.report.votes import some_of
from annotrust.report.wording import clip

MAX_PASSAGES = 40
MAX_VERSIONS, NAMES_PER_VERSION = 8, 6
CONTEXT, MAX_LENGTH = 40, 400
"""The most characters that are shown on either side of the span, and of the span itself."""


class Piece(NamedTuple):
    """A stretch of a passage in which the same spans are open."""

    text: str
    colour: int | None
    ending: list[str]
    """The classes of the spans that end with it, or that go on past the passage."""


class Version(NamedTuple):
    names: str
    pieces: list[Piece]


class Passage(NamedTuple):
    window: range
    final: list[Piece]
    versions: list[Version]
    """The versions, with those of the most annotators first."""
    n_others: int


class Dispute(NamedTuple):
    item: Any
    words: str
    label: Any
    probability: float
    is_final: bool
    passage: Passage


def disputed_passages(data: Spans, fit: SpanFit) -> list[Dispute]:
    """One passage per place in a text, from the span that is likeliest to be misjudged down."""
    shown: dict[int, list[range]] = defaultdict(list)
    disputes: list[Dispute] = []
    risk = np.where(fit.chosen, 1 - fit.probability, fit.probability)
    order = np.argsort(-risk, kind="stable")
    for k in order[(risk[order] > 0.1) & (data.texts != "")[fit.candidates.item[order]]]:
        item, start, end, label = fit.spans[k].tolist()
        if any(_overlap(range(start, end), window) for window in shown[item]):
            continue
        text = data.texts[item]
        shown[item].append(window := _around(text, range(start, end)[:MAX_LENGTH], CONTEXT))
        dispute = Dispute(
            item=data.items[item],
            words=text[start:end],
            label=data.classes[label],
            probability=fit.probability[k],
            is_final=fit.chosen[k],
            passage=next(_passages(data, fit, item, [window])),
        )
        disputes.append(dispute)
        if len(disputes) == MAX_PASSAGES:
            break
    return disputes


def marked_passages(data: Spans, fit: SpanFit, item: int) -> Iterator[Passage]:
    """Short passages of one text, in reading order, which between them touch every span in it."""
    places: list[range] = []
    for marks in (fit.final, data.marks):
        _, starts, ends, _ = marks.take(marks.item == item)
        for place in sorted(map(range, starts, ends), key=len):
            if not any(_overlap(place, other) for other in places):
                places.append(place)
    joined: list[range] = []
    for place in sorted(places, key=lambda place: place.start):
        is_near = joined and place.stop - joined[-1].start <= 2 * CONTEXT
        joined.append(range((joined.pop() if is_near else place).start, place.stop))
    windows = [_around(data.texts[item], place, CONTEXT // 2) for place in joined]
    return _passages(data, fit, item, windows)


def _overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def _around(text: str, place: range, context: int) -> range:
    """The place with `context` characters on either side, less any part of a word."""
    start, stop = max(place.start - context, 0), min(place.stop + context, len(text))
    if start and (gap := text.find(" ", start - 1, place.start)) >= 0:
        start = gap + 1
    if stop < len(text) and (gap := text.rfind(" ", place.stop, stop + 1)) >= 0:
        stop = gap
    return range(start, stop)


def _passages(data: Spans, fit: SpanFit, item: int, windows: list[range]) -> Iterator[Passage]:
    own, final = (
        data.take(rows_by_name(data, np.array([item]))),
        fit.final.take(fit.final.item == item),
    )
    readings = [
        (clip(data.annotators[j]), own.marks.take(own.annotator[own.is_mark] == j))
        for j in pd.unique(own.annotator)
    ]
    for window in windows:
        by_spans = defaultdict(list)
        for name, marks in readings:
            by_spans[_within(marks, window)].append(name)
        ranked = sorted(by_spans.items(), key=lambda entry: -len(entry[1]))
        draw = partial(_pieces, data, data.texts[item], window)
        yield Passage(
            window=window,
            final=draw(_within(final, window)),
            versions=[
                Version(some_of(names, NAMES_PER_VERSION), draw(spans))
                for spans, names in ranked[:MAX_VERSIONS]
            ],
            n_others=sum(len(names) for _, names in ranked[MAX_VERSIONS:]),
        )


def _within(marks: Marks, window: range) -> tuple[tuple[int, int, int], ...]:
    """A span that runs past the window takes in one more character, which is drawn as `…`."""
    _, start, end, label = marks.take((marks.start < window.stop) & (marks.end > window.start))
    start, end = start.clip(min=window.start - 1), end.clip(max=window.stop + 1)
    return tuple(sorted(zip(start, end, label, strict=True)))


def _pieces(
    data: Spans, text: str, window: range, spans: tuple[tuple[int, int, int], ...]
) -> list[Piece]:
    ends = max(window.start - 1, 0), window.start, window.stop, min(window.stop + 1, len(text))
    pieces = []
    for a, b in pairwise(sorted({*ends, *(cut for span in spans for cut in span[:2])})):
        here = sorted((end - start, end, label) for start, end, label in spans if start <= a < end)
        ending = [clip(data.classes[label], 24) for _, end, label in here if end == b]
        ending += ["continues"] * bool(ending and a == window.stop)
        words = text[a:b] if a in window else "…"
        pieces.append(Piece(words, here[0][2] % N_COLOURS if here else None, ending))
    return pieces
