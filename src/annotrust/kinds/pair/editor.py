"""Ruling on the review page between two items, which stand side by side under their prompt."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from annotrust.core.comparisons import SIDES, TASK
from annotrust.io.read.columns import matching
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.sides import CONTENT_STEMS, share_of, side_columns
from annotrust.kinds.pair.measure import PairMeasure
from annotrust.report.review.content import Content, content_of
from annotrust.report.review.editor import Editor

BOTH = ("left", "right")


class PairEditor(Editor[PairMeasure]):
    styles = ("sides.css",)

    @cached_property
    def classes(self) -> list[str]:
        return list(SIDES[::-1])

    def are_answers(self, cells: Iterable[str]) -> bool:
        return not any(np.isnan(share_of(cell)) for cell in set(cells))

    def content(self, cells: Mapping[str, str]) -> Content:
        """What the two items have in common stands once, above them."""
        shared = {name: cell for name, cell in cells.items() if name not in ("item", *BOTH)}
        left, right = owns = [_taken(shared, f" ({side})") for side in BOTH]
        ids = [cells[side] for side in BOTH]
        for name in [name for name in left if left[name] == right.get(name) and name != "reply"]:
            shared[name], _ = left.pop(name), right.pop(name)
        if shared.pop(TASK, ""):
            _hand_out(shared, ids, owns)
        sides = [
            (side, id, content_of({"item": id, **own}))
            for side, id, own in zip(BOTH, ids, owns, strict=True)
        ]
        return content_of(shared)._replace(sides=sides)


def _taken(cells: dict[str, str], suffix: str) -> dict[str, str]:
    names = [name for name in cells if name.endswith(suffix)]
    return {name.removesuffix(suffix): cells.pop(name) for name in names}


def _hand_out(shared: dict[str, str], ids: list[str], owns: list[dict[str, str]]) -> None:
    """The items of a task, such as `7:left` or `7:response 2`, each have all of its fields.

    Those that are named after one of them, such as `answer_a`, become its own.
    """
    sided = dict(zip(BOTH, side_columns(list(shared), CONTENT_STEMS, ReadOptions()), strict=False))
    for id, own in zip(ids, owns, strict=True):
        place = id.rpartition(":")[2]
        for name in [sided[place]] if place in sided else matching(list(shared), place)[:1]:
            own["reply"] = shared.pop(name)
