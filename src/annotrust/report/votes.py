"""Who gave which answer to an item, counted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from annotrust.analysis.review import rows_by_name
from annotrust.core.arrays import Ints
from annotrust.core.responses import Responses
from annotrust.io.read.tables.table import spell
from annotrust.report.wording import clip, count

MAX_NAMES = 24
"""Per answer. Further voters are only counted."""


class Votes(NamedTuple):
    label: str
    n_votes: int
    names: str


def voters(data: Responses, items: Ints) -> Iterator[list[tuple[Any, list[str]]]]:
    """Each item's answers with the names of those who gave them, the commonest first."""
    rows = rows_by_name(data, items)
    annotators = data.annotators.tolist()
    name = cache(lambda j: clip(annotators[j]))
    given = zip(data.annotator[rows].tolist(), data.parts(rows), strict=True)
    for size in data.per_item[items].tolist():
        names = defaultdict(list)
        for annotator, parts in islice(given, size):
            for part in parts:
                names[part].append(name(annotator))
        yield sorted(names.items(), key=lambda entry: -len(entry[1]))


def tallies(data: Responses, items: Ints, most: int | None = None) -> Iterator[list[Votes]]:
    """`voters` in words. Those after the `most` common answers share a line."""
    word = cache(lambda part: clip(spell(part)))
    for ranked in voters(data, items):
        if most and ranked[most:]:
            ranked[most:] = [("…", [who for _, names in ranked[most:] for who in names])]
        yield [Votes(word(part), len(names), some_of(names)) for part, names in ranked]


def some_of(names: Sequence[str], most: int = MAX_NAMES) -> str:
    more = f" and {count(len(names) - most)} more" if names[most:] else ""
    return ", ".join(names[:most]) + more
