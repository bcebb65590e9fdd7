"""Taking some items out of annotations, and putting such parts together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from annotrust.core import ids
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools


def only_items(data: Annotations, keep: Bools) -> Annotations:
    """The items marked in `keep`, with their annotations. Annotators and classes all stay."""
    return data.take(keep[data.item]).with_items(data.items[keep])


def join(parts: Sequence[Annotations]) -> Annotations:
    """Parts that have the same annotators and classes, and no item in common, as one."""
    parts = [part for part in parts if part.n_items] or parts
    first, starts = parts[0], np.cumsum([0, *(part.n_items for part in parts)], dtype=np.int32)
    content: dict[str, Any] = {
        kind: np.concatenate([part.content.parts()[kind] for part in parts])
        for kind in first.content.parts()
    }
    items = first.items.append([part.items for part in parts[1:]])
    joined = replace(
        first,
        item=np.concatenate([p.item + start for p, start in zip(parts, starts, strict=False)]),
        annotator=np.concatenate([part.annotator for part in parts]),
        label=np.concatenate([part.label for part in parts]),
        gold=np.concatenate([part.gold for part in parts]),
        items=items,
        content=replace(first.content, **content),
    )
    return joined.with_items(items[ids.natural_order(items)])
