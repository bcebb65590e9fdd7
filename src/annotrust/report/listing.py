"""Lists that end when they have used up their part of the page."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from markupsafe import Markup


class Limit(NamedTuple):
    entries: int
    size: int
    """The most bytes that the list may take."""


class Listing(NamedTuple):
    """The first `shown` of `total` entries."""

    html: Markup
    shown: int
    total: int
    size: int


def fill(entries: Iterable[str], limit: Limit, total: int, separator: str = "") -> Listing:
    """Take entries, which must be safe as HTML, for as long as they fit."""
    parts, size = [], 0
    for part in islice(entries, limit.entries):
        grown = size + len(part.encode()) + len(separator)
        if grown > limit.size:
            break
        parts.append(part)
        size = grown
    return Listing(Markup(separator.join(parts)), len(parts), total, size)
