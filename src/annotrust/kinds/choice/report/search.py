"""The items that the page's search covers, as JSON, which holds many more than HTML would."""

from json import JSONEncoder
from typing import NamedTuple

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from annotrust.kinds.choice.report import items
from annotrust.kinds.choice.result import ChoiceResult
from annotrust.report.listing import Limit, Listing, fill

TEXT_LIMITS = (20_000, 5_000, 2_000, 1_000, 500, 200)
"""Texts are cut to the highest of these lengths at which they take half of the room."""


class SearchIndex(NamedTuple):
    listing: Listing
    text_limit: int | None
    """The length at which texts are cut, or None if every text is whole."""


def search_index(result: ChoiceResult, limit: Limit) -> SearchIndex:
    """Every item if all fit, and otherwise the least confident."""
    order = np.argsort(result.measure.confidence, kind="stable")[: limit.entries]
    texts = [text for part in result.data.content.texts() for text in part[order]]
    lengths = np.array([len(text) for text in texts])
    sizes = np.array([len(text.encode(errors="replace")) for text in texts])
    kept = {n: np.minimum(n / np.maximum(lengths, 1), 1) @ sizes for n in TEXT_LIMITS}
    text_limit = next((n for n in TEXT_LIMITS if kept[n] <= limit.size / 2), TEXT_LIMITS[-1])
    encode = JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    entries = (
        htmlsafe_json_dumps(one, encode) for one in items.describe(result, order, text_limit)
    )
    listing = fill(entries, limit, result.data.n_items, ",")
    return SearchIndex(listing, text_limit if np.any(lengths > text_limit) else None)
