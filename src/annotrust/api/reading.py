"""`read`: any supported input to `Annotations`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.annotations import Annotations
from annotrust.core.content import Content
from annotrust.core.encoding import Repeats, encode_annotations
from annotrust.core.ids import encode, locate


def read(
    source: Any, *, items: Any = None, gold: Any = None, repeats: Repeats = "distinct"
) -> Annotations:
    """Read a long table of `item`, `annotator` and `label`, with optional content and gold."""
    data = source
    if not isinstance(data, Annotations):
        frame = _table(source)
        data = encode_annotations(frame.item, frame.annotator, frame.label, repeats=repeats)
    if items is not None:
        table = _table(items).set_index("item")
        data = data.with_items(encode(data.items.append(table.index), "item")[1])
        texts = {c: table.pop(c).to_numpy(object) for c in ("text", "text_pair") if c in table}
        numbers = table.to_numpy(float) if table.shape[1] else None
        content = Content(numbers=numbers, number_names=tuple(table.columns), **texts)
        data = replace(data, content=content.take(locate(data.items, table.index)))
    if gold is not None:
        table = _table(gold)
        known = np.append(locate(table.label, data.classes), -1).astype(np.int32)
        data = replace(data, gold=known[locate(data.items, pd.Index(table.item))])
    return data


def _table(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    return pd.read_csv(source, dtype=str, keep_default_na=False)
