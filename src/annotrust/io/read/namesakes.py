"""Which item each file is of, where an annotator has a file per item in folders of any depth."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.core.boxes import PLACE, Rectangles
from annotrust.core.errors import AmbiguousInput, InputError, preview
from annotrust.core.ids import as_text
from annotrust.core.images import bare
from annotrust.core.regions import gathered
from annotrust.core.responses import Responses
from annotrust.core.turns import READING
from annotrust.io.read.columns import words
from annotrust.io.read.id_scopes import ID_WAYS, WHICH_IDS
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.owners import owners_of
from annotrust.io.read.per_person import verdicts_left_out
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.rounds import SPLITS, names_nobody, without_tools
from annotrust.io.read.tables.files import Route, route_to
from annotrust.io.read.tables.table import spell
from annotrust.io.read.unrelated import UNRELATED

EARLIER = -1
"""The turn of the project's answers."""


class Named(NamedTuple):
    item: str
    annotator: str
    turn: int
    """The number of its folder."""


class ItemFiles:
    """An item is named by its file and the folders that are neither an annotator nor a round."""

    def __init__(
        self,
        paths: Sequence[PurePath],
        options: ReadOptions,
        *,
        is_gold: bool,
        parts: Collection[str] = (),
    ) -> None:
        """Folders that are called by the words in `parts` stay in the items' names."""
        number = {folder: k for k, folder in enumerate(dict.fromkeys(p.parent for p in paths))}
        self.options, self.is_gold, self.parts = options, is_gold, {*parts}
        self.owners = owners_of([*map(route_to, number)], options, are_folders=True)
        self.rests = [self.owners.rest(k, is_gold=is_gold) for k in number.values()]
        earlier = () if options.earlier is None else as_text(options.earlier.items)
        self.known = {bare(item): item for item in earlier}
        self.files = [(number[path.parent], spell(path.stem)) for path in paths]
        self.left_out = set() if is_gold else self.owners.verdicts(options)
        named = zip(paths, self._names(), strict=True)
        self.named = {path: own for path, own in named if own.annotator not in self.left_out}

    def has_earlier(self, item: str) -> bool:
        return bare(item) in self.known

    def confirmed(self, raw: RawAnswers) -> RawAnswers:
        """Ask unless the answers, whose `turn` is as in `Named`, bear the names out.

        Files of one name must be unlike if they were taken for two items. Where the answers have a
        `text`, it must also be the same if they were taken for one.
        """
        if not self.is_gold:
            if self.options.item_ids is None and self.options.batch is None:
                self._compare(raw.answers)
            answered = pd.DataFrame(self.files, columns=["route", "unit"])
            self.owners.confirm(answered, may_repeat=True)
        rows = raw.answers.drop(columns="text", errors="ignore")
        rows["route"] = rows["turn"].map(dict(enumerate(self.owners.routes)))
        batches = self.owners.batches([True] * len(self.rests))
        rows["batch"] = rows["turn"].map(dict(enumerate(batches)))
        left_out = verdicts_left_out(sorted(self.left_out))
        return replace(raw, answers=rows, warnings=[*raw.warnings, *left_out])

    def _names(self) -> list[Named]:
        kept = [self._naming(*rest) for rest in self.rests]
        split = [[name for name in own if name.casefold() in SPLITS][-1:] for _, own in self.rests]
        splits, namesakes = defaultdict(set), defaultdict(list)
        for k, stem in self.files:
            splits[self.owners.names[k], kept[k], stem].update(split[k])
        twice = {own[1:] for own, found in splits.items() if len(found) > 1}
        for name in self.known if self.options.item_ids == "shared" else ():
            namesakes[name.rpartition("/")[2]].append(name)

        def item_of(k: int, stem: str) -> str:
            own, folders = (*self.rests[k][0], *self.rests[k][1]), kept[k]
            if self.options.item_ids == "shared":
                return _corrected(namesakes[stem], own) or stem
            if (folders, stem) in twice:  # Each split may number its images from 1.
                folders = tuple(dict.fromkeys((*folders, *split[k])))
            # The project may have the item under a longer path than this batch was given by.
            starts = range(len(own) - len(folders)) if self.known else ()
            longer = ("/".join((*own[start:], stem)) for start in starts)
            return next(filter(self.known.__contains__, longer), "/".join((*folders, stem)))

        items = [item_of(*file) for file in self.files]
        return [
            Named(self.known.get(item, item), self.owners.names[k], k)
            for item, (k, _) in zip(items, self.files, strict=True)
        ]

    def _naming(self, above: Route, own: Route) -> Route:
        """The folders that are a part of the item's name."""
        if self.options.item_ids != "per-batch":
            return tuple(
                name for name in own if not names_nobody(name) or {*words(name)} <= self.parts
            )
        return without_tools(own) or tuple(filter(names_nobody, without_tools(above[-1:])))

    def _compare(self, marks: pd.DataFrame) -> None:
        if self.options.earlier is not None:
            marks = pd.concat([_marks_of(self.options.earlier, "text" in marks), marks])
        marks = marks.astype(dict.fromkeys(READING, str))
        marks["file"] = marks.groupby([*Named._fields], sort=False).ngroup().to_numpy()
        files = marks.drop_duplicates("file").filter([*Named._fields, "file", "text"])
        files["bare"] = files["item"].map(bare)
        files["stem"] = files["bare"].str.rpartition("/")[2]
        files["round"] = np.append(pd.factorize(pd.Series(self.rests))[0], EARLIER)[files["turn"]]
        files = files.sort_values(["stem", "annotator"], kind="stable")
        one, other = (own.reset_index(drop=True) for own in (files[:-1], files[1:]))
        same = one == other
        # Boxes that were taken for one item are checked later, as those of every format are.
        for is_merged in (True, False) if "text" in marks else (False,):
            rows = same["stem"] & ~same["round"] & (same["bare"] == is_merged)
            if rows.any() and _is_doubtful(marks, one[rows], other[rows], is_merged):
                raise self._question(one[rows].iloc[0], other[rows].iloc[0])

    def _question(self, *files: pd.Series) -> AmbiguousInput:
        owners = self.owners
        first, second = (
            f"the project's {own['item']}"
            if own["turn"] == EARLIER
            else "/".join((*owners.routes[own["turn"]][-2:], own["stem"]))
            for own in files
        )
        whose = [
            f", and whether {preview(sorted({*x.names}), 3)} are people" for x in owners.rivals
        ]
        usual = owners.way_to(owners.level) if owners.rivals else {}
        return AmbiguousInput(
            f"It is unclear whether {first} and {second} are the same item{''.join(whose[:1])}.",
            [
                *map(owners.way_to, owners.rivals),
                *({**usual, **way} for way in ID_WAYS[::-1]),
                *map(owners.way_to, owners.unlikely),
            ],
            WHICH_IDS,
        )


def _corrected(namesakes: list[str], folders: Route) -> str | None:
    """The one among the project's items that a file in these folders can be a later round of."""
    near = [name for name in namesakes if {*name.split("/")[:-1]} <= {*folders}]
    if len(found := near or namesakes) > 1:
        raise InputError(
            f"A file in {folders[-1]} could correct any of {preview(namesakes, 3)}. Put it in a "
            "folder that is called as that item's is."
        )
    return next(iter(found), None)


def _marks_of(data: Responses, with_text: bool) -> pd.DataFrame:
    marks = data.to_frame().assign(turn=EARLIER)
    texts = data.content.text
    return marks.assign(text=texts[data.item]) if with_text and texts is not None else marks


def _is_doubtful(
    marks: pd.DataFrame, one: pd.DataFrame, other: pd.DataFrame, is_merged: bool
) -> bool:
    """Whether these pairs of files may not be as they were taken: of one item, or of two."""
    if "text" in one:
        return bool(((one["text"] == other["text"]).mean() > 0.5) != is_merged)
    ends = zip("/" + one["bare"], "/" + other["bare"], strict=True)
    if any(a.endswith(b) or b.endswith(a) for a, b in ends):
        return True
    drawn = marks[marks["width"].fillna(0).gt(0) & marks["height"].fillna(0).gt(0)]
    drawn = drawn.sort_values("file", kind="stable").assign(label=0)
    boxes = Rectangles.of(drawn[["file", *PLACE, "label"]].to_numpy(float))
    has_boxes = one["file"].isin(boxes.item) & other["file"].isin(boxes.item)
    one, other = one[has_boxes], other[has_boxes]
    if one.empty:
        return False
    shifted = other.take(np.roll(np.arange(len(other)), len(other) // 2))
    is_foreign = shifted["stem"].to_numpy() != one["stem"].to_numpy()
    found = _likeness(boxes, one, other)
    chance = _likeness(boxes, one[is_foreign], shifted[is_foreign]) if is_foreign.any() else 0
    return found > chance + UNRELATED * (1 - chance) + 1e-9


def _likeness(boxes: Rectangles, ones: pd.DataFrame, others: pd.DataFrame) -> float:
    left, right = (gathered(boxes, own["file"].to_numpy()) for own in (ones, others))
    return float(left.likeness(right, len(ones)).mean())
