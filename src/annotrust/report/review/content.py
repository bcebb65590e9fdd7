"""What a reviewer reads of an item, in the order of reading, and what would sway them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annotrust.analysis.measure import Measure
from annotrust.analysis.review import unit_content
from annotrust.core.arrays import Ints
from annotrust.core.ids import as_text
from annotrust.io.read.columns import mentions, words
from annotrust.io.read.labels import is_number
from annotrust.report.fields import Field, cell_text, fields_of
from annotrust.stats.intervals import Z_STRICT

TEXTS = ("text", "text_pair", "reply")
MEDIA = ("image", "audio", "video")
PROSE = 60
"""A value of more characters than this is set like a text, and a shorter one like a fact."""
MAX_COMPARED = 2_000
"""How many units show whether a column follows the answers."""
SWAYS = 0.3
"""A correlation with the answers from which a column gives something away."""

_ID = re.compile(r"[!-~]+")


class Content(NamedTuple):
    prompts: Sequence[Field]
    texts: Sequence[Field]
    media: Sequence[Field]
    facts: Sequence[Field]
    sides: Sequence[tuple[str, str, "Content"]] = ()
    """The side, id and content of items that stand side by side."""
    has_canvas: bool = False
    """Whether the editor's script draws something after the prompts."""


def content_of(cells: Mapping[str, str]) -> Content:
    """Arrange the item's id, its texts and its other columns for reading."""
    others = fields_of((name, cell) for name, cell in cells.items() if name != "item")
    media = [f for f in others if f.kind in MEDIA and (f.name not in TEXTS or " " not in f.value)]
    if not media and " " not in cells.get("item", " "):  # Some tools give an address as the id.
        media = [field for field in fields_of([("item", cells["item"])]) if field.kind in MEDIA]
    others = [field for field in others if field not in media]
    prompts = [f for f in others if mentions(f.name, "prompt id") and not _ID.fullmatch(f.value)]
    others = [field for field in others if field not in prompts]
    texts = [f for f in others if f.name in TEXTS or (f.kind == "text" and len(f.value) > PROSE)]
    return Content(prompts, texts, media, [field for field in others if field not in texts])


def opinion_columns(
    measure: Measure[Any, Any],
    are_answers: Callable[[Iterable[str]], bool],
    gives_away: Callable[[Sequence[str], Ints], bool],
) -> list[str]:
    """The items' columns that hold somebody's answer, such as a model's prediction.

    A column does if its title says so, or if it has little but answers. Numbers fit a scale by
    coincidence too, so they must also be named or behave like answers.
    """
    data = measure.data
    units = np.unique(np.linspace(0, data.n_units - 1, MAX_COMPARED).astype(int))
    classes = {words(name) for name in as_text(data.classes) if not is_number(name)} - {()}

    def names_class(text: str) -> bool:
        own = words(text)
        return any(own[a:b] in classes for a, b in combinations(range(len(own) + 1), 2))

    def is_opinion(name: str, column: Any) -> bool:
        cells = [cell_text(cell).strip() for cell in column]
        given, numbers = set(cells) - {""}, _as_numbers(cells)
        if name in TEXTS or not given:
            return False
        is_short = max(map(len, given)) <= PROSE
        if (is_short and mentions(name, "prediction", "gold", "verdict")) or gives_away(
            cells, units
        ):
            return True
        if numbers.count() < sum(map(bool, cells)):
            return are_answers(given) or (is_short and all(map(names_class, given)))
        if names_class(name) or mentions(name, "score"):
            return True
        if not are_answers(given):
            return False
        final = _as_numbers(map(cell_text, measure.suggestions(units)))
        both = pd.DataFrame({"own": numbers, "final": final}).dropna()
        correlation = both.corr("spearman").iloc[0, 1]
        least = max(SWAYS, np.tanh(Z_STRICT / np.sqrt(max(len(both) - 3, 1))))
        return bool(correlation > least) or mentions(name, "label", but=["category"])

    columns, ids = unit_content(data, units), data.id_columns(units[:0])
    return [name for name in columns if name not in ids and is_opinion(name, columns[name])]


def _as_numbers(cells: Iterable[str]) -> pd.Series:
    return pd.to_numeric(pd.Series(list(cells), dtype=object), errors="coerce")
