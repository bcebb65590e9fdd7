"""The passages around the most disputed spans, as each annotator marked them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from annotrust.core.spans import Marks, SpanFit, Spans

MAX_PASSAGES = 40
MAX_VERSIONS = 8
CONTEXT, MAX_LENGTH = 40, 400
"""In characters: on either side of the span, and of the span itself."""
N_COLOURS = 6


class Piece(NamedTuple):
    """A stretch of a passage in which the same spans are open."""

    text: str
    colour: int | None
    ending: list[Any]
    """The classes of the spans that end with it."""


class Version(NamedTuple):
    annotators: list[str]
    pieces: list[Piece]


class Passage(NamedTuple):
    item: Any
    words: str
    label: Any
    probability: float
    is_final: bool
    final: list[Piece]
    versions: list[Version]
    """Those of the most annotators come first."""
    n_others: int


def disputed_passages(data: Spans, fit: SpanFit) -> list[Passage]:
    """One passage per place in a text, from the span that is likeliest to be misjudged down."""
    shown: dict[int, list[range]] = defaultdict(list)
    passages: list[Passage] = []
    risk = np.where(fit.chosen, 1 - fit.probability, fit.probability)
    order = np.argsort(-risk, kind="stable")
    for k in order[(risk[order] > 0.1) & (data.texts != "")[fit.candidates.item[order]]]:
        item, start, end, label = fit.spans[k].tolist()
        if any(start < window.stop and window.start < end for window in shown[item]):
            continue
        text = data.texts[item]
        window = range(
            max(start - CONTEXT, 0), min(min(end, start + MAX_LENGTH) + CONTEXT, len(text))
        )
        shown[item].append(window)
        versions = sorted(_versions(data, item, window), key=lambda v: (-len(v[0]), v[0]))
        passage = Passage(
            item=data.items[item],
            words=text[start:end],
            label=data.classes[label],
            probability=fit.probability[k],
            is_final=fit.chosen[k],
            final=_pieces(
                data, text, window, _within(fit.final.take(fit.final.item == item), window)
            ),
            versions=versions[:MAX_VERSIONS],
            n_others=sum(len(version.annotators) for version in versions[MAX_VERSIONS:]),
        )
        passages.append(passage)
        if len(passages) == MAX_PASSAGES:
            break
    return passages


def _versions(data: Spans, item: int, window: range) -> Iterator[Version]:
    own = data.take(np.arange(*data.offsets[item : item + 2]))
    by_spans = defaultdict(list)
    for annotator in np.unique(own.annotator):
        marks = own.marks.take(own.annotator[own.is_mark] == annotator)
        by_spans[_within(marks, window)].append(str(data.annotators[annotator]))
    for spans, names in by_spans.items():
        yield Version(sorted(names), _pieces(data, data.texts[item], window, spans))


def _within(marks: Marks, window: range) -> tuple[tuple[int, int, int], ...]:
    _, start, end, label = marks.take((marks.start < window.stop) & (marks.end > window.start))
    return tuple(zip(start.clip(min=window.start), end.clip(max=window.stop), label, strict=True))


def _pieces(
    data: Spans, text: str, window: range, spans: tuple[tuple[int, int, int], ...]
) -> list[Piece]:
    cuts = sorted({window.start, window.stop, *(cut for span in spans for cut in span[:2])})
    pieces = [Piece("…", None, [])] * (window.start > 0)
    for a, b in pairwise(cuts):
        here = sorted((end - start, end, label) for start, end, label in spans if start <= a < end)
        ending = [data.classes[label] for _, end, label in here if end == b]
        pieces.append(Piece(text[a:b], here[0][2] % N_COLOURS if here else None, ending))
    return pieces + [Piece("…", None, [])] * (window.stop < len(text))
