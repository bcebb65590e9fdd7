"""What the report says about single items, and about the classes they fall into."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.analysis.shares import shares
from annotrust.core.arrays import Ints
from annotrust.kinds.choice.report.confidence import LINES
from annotrust.kinds.choice.result import ChoiceResult
from annotrust.report.fields import Field, fields_of
from annotrust.report.votes import Votes, tallies
from annotrust.report.wording import clip, excerpt, percent, printable

MAX_ID = 200
MAX_TEXT = 500
MAX_FIELDS = 12
MAX_FIELD = 200
MAX_ADDRESS = 2_000
MAX_CLASSES = 12


class Item(NamedTuple):
    """An item in printable words. The script reads these from JSON, by position."""

    id: str
    label: str
    standing: str
    """The item's confidence, or else `gold` or `ruled`."""
    texts: list[str]
    fields: list[Field]
    votes: list[Votes]
    """Per class, the commonest first."""


def describe(result: ChoiceResult, items: Ints, text_limit: int = MAX_TEXT) -> Iterator[Item]:
    data = result.data
    ids, is_ruled = data.items[items].tolist(), data.is_ruled
    classes = data.classes.tolist()
    columns = {key: column.iloc[items].tolist() for key, column in data.item_fields.items()}
    parts = data.content.texts()
    votes = tallies(data, items, MAX_CLASSES)
    for n, item in enumerate(items.tolist()):
        known = "" if data.known[item] < 0 else "ruled" if is_ruled[item] else "gold"
        fields = fields_of((key, values[n]) for key, values in columns.items())
        yield Item(
            id=clip(ids[n], MAX_ID),
            label=clip(classes[result.measure.winners[0][item]]),
            standing=known or percent(result.measure.confidence[item], *LINES),
            texts=[excerpt(part[item], text_limit) for part in parts if part[item]],
            fields=[_shortened(field) for field in fields[:MAX_FIELDS]],
            votes=next(votes),
        )


def _shortened(field: Field) -> Field:
    if field.kind == "text" or len(field.value) > MAX_ADDRESS:
        return Field(clip(field.name), excerpt(field.value, MAX_FIELD), "text")
    return Field(clip(field.name), printable(field.value), field.kind)


def changed_items(result: ChoiceResult) -> Ints:
    """The items whose label is not the majority's: surest first, but ties and known ones last."""
    voted, tied = result.measure.majority
    items = np.flatnonzero((result.measure.winners[0] != voted) & (voted >= 0))
    return items[
        np.lexsort((-result.measure.confidence[items], tied[items], result.data.is_known[items]))
    ]


def class_table(result: ChoiceResult) -> pd.DataFrame:
    """Per class, commonest first: its true share, its items, and how many votes back it."""
    data, k = result.data, result.data.n_classes
    label = result.measure.winners[0]
    final = label[data.item]
    votes = pd.Series(np.bincount(final, minlength=k))
    table = shares(result).reset_index(drop=True)
    table = table.assign(
        label=data.classes,
        n_items=np.bincount(label, minlength=k),
        support=np.bincount(final[final == data.label], minlength=k) / votes,
    )
    return table.sort_values("n_items", ascending=False, kind="stable")
