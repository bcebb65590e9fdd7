"""Where an item's answers differ from its final text, for the report and the review page."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from annotrust.core.arrays import Ints
from annotrust.core.words import Words, words_of
from annotrust.kinds.text.measure import TextMeasure
from annotrust.report.votes import some_of, voters

MAX_VERSIONS, NAMES_PER_VERSION = 10, 6
CONTEXT = 12
"""The words that are shown on either side of a difference. The rest is left out."""


class Piece(NamedTuple):
    text: str
    edit: str
    """`equal`, `replace`, `insert`, or `delete` for words of the final text that are missing."""


class Version(NamedTuple):
    names: str
    value: str
    pieces: list[Piece]


class Differences(NamedTuple):
    final: list[Piece]
    """What any answer has otherwise is marked `replace`."""
    versions: list[Version]
    """The commonest and then the nearest first."""
    n_others: int


def differences(measure: TextMeasure, items: Ints) -> Iterator[Differences]:
    for item, given in zip(items, voters(measure.data, items), strict=True):
        final = words_of(measure.fit.text[item])
        answers = [(words_of(text), text, names) for text, names in given]
        answers.sort(key=lambda own: (-len(own[2]), Levenshtein.distance(final.keys, own[0].keys)))
        disputed = np.zeros(len(final.keys), bool)
        for words, _, _ in answers:
            for edit, start, stop, _, _ in Levenshtein.opcodes(final.keys, words.keys).as_list():
                disputed[start:stop] |= edit != "equal"
        yield Differences(
            final=[
                Piece(spelling, "replace" if is_disputed else "equal")
                for spelling, is_disputed in zip(final.spellings, disputed, strict=True)
            ],
            versions=[
                Version(some_of(names, NAMES_PER_VERSION), text, list(_pieces(final, words)))
                for words, text, names in islice(answers, MAX_VERSIONS)
            ],
            n_others=sum(len(names) for _, _, names in answers[MAX_VERSIONS:]),
        )


def _pieces(final: Words, given: Words) -> Iterator[Piece]:
    for edit, start, stop, first, last in Levenshtein.opcodes(final.keys, given.keys).as_list():
        words = final.spellings[start:stop] if edit == "delete" else given.spellings[first:last]
        if edit in ("equal", "delete") and len(words) > 3 * CONTEXT:
            words = (*words[:CONTEXT], " …", *words[-CONTEXT:])
        yield Piece("".join(words), edit)
