"""Who gave which answer to an item, counted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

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


def tallies(data: Responses, items: Ints, most: int | None = None) -> Iterator[list[Votes]]:
    """Each item's answers, the commonest first. Those after the `most` common share a line."""
    rows = rows_by_name(data, items)
    annotators = data.annotators.tolist()
    name, word = cache(lambda j: clip(annotators[j])), cache(lambda part: clip(spell(part)))
    given = zip(data.annotator[rows].tolist(), data.parts(rows), strict=True)
    for size in data.per_item[items].tolist():
        voters = defaultdict(list)
        for annotator, parts in islice(given, size):
            for part in parts:
                voters[part].append(name(annotator))
        ranked = sorted(voters.items(), key=lambda entry: -len(entry[1]))
        if most and ranked[most:]:
            ranked[most:] = [("…", [who for _, names in ranked[most:] for who in names])]
        yield [Votes(word(part), len(names), some_of(names)) for part, names in ranked]


def some_of(names: Sequence[str], most: int = MAX_NAMES) -> str:
    more = f" and {count(len(names) - most)} more" if names[most:] else ""
    return ", ".join(names[:most]) + more
