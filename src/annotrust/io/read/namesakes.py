"""Which item each file is of, where an annotator has a file per item in folders of any depth."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.core.arrays import Ints
from annotrust.core.boxes import PLACE, Rectangles
from annotrust.core.errors import AmbiguousInput, check_choice
from annotrust.core.ids import as_text
from annotrust.core.images import ENDINGS
from annotrust.core.regions import gathered
from annotrust.core.turns import READING
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.owners import Owners, Route, n_shared, owners_of, route_to
from annotrust.io.read.per_person import is_verdict, verdicts_left_out
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.rounds import SPLITS, names_nobody
from annotrust.io.read.tables.table import spell

SUBFOLDERS = ("rounds", "items")
ALIKE = 0.25
"""How much of the way from chance to equality two files' marks are, if they are of one item."""
FEW = 3
"""Fewer corrections than this may well have nothing in common with what they correct."""


class Named(NamedTuple):
    item: str
    annotator: str
    turn: str
    """The folder that it was handed in with."""


class ItemFiles:
    """An item is named by its file and the folders that are neither an annotator nor a round."""

    def __init__(self, paths: Sequence[PurePath], options: ReadOptions, *, is_gold: bool) -> None:
        if options.subfolders is not None:
            check_choice("subfolders", options.subfolders, SUBFOLDERS)
        routes = {folder: route_to(folder) for folder in dict.fromkeys(p.parent for p in paths)}
        self.options, self.is_gold = options, is_gold
        self.owners = owners_of([*routes.values()], options, are_folders=True)
        earlier = () if options.earlier is None else as_text(options.earlier.items)
        self.known = {_bare(item): item for item in earlier}
        number = {folder: k for k, folder in enumerate(routes)}
        self.files = pd.DataFrame(
            {"route": [number[p.parent] for p in paths], "unit": [spell(p.stem) for p in paths]}
        )
        named = dict(zip(paths, self._names(), strict=True))
        verdicts = {name for name in self.owners.names if is_verdict(name) and not is_gold}
        verdicts = verdicts if verdicts < {*self.owners.names} else set()
        self.named = {path: own for path, own in named.items() if own.annotator not in verdicts}
        self.warnings = verdicts_left_out(sorted(verdicts))

    def is_known(self, item: str) -> bool:
        return _bare(item) in self.known

    def confirmed(self, raw: RawAnswers) -> RawAnswers:
        """Ask unless the marks bear the names out.

        Files of one name must be alike if they were taken for one item, and unlike if not.
        """
        if not self.is_gold:
            if self.options.subfolders is None:
                self._compare(raw.answers)
            self.owners.confirm(self.files, may_repeat=True)
        return replace(raw, warnings=[*raw.warnings, *self.warnings])

    def _names(self) -> list[Named]:
        owners, known = self.owners, self.known
        top = n_shared(owners.routes)
        by_stem = {name.rpartition("/")[2]: item for name, item in reversed(known.items())}
        folders = [self._folders(owners, k, top) for k in range(len(owners.routes))]
        files = [(owners.names[k], *folders[k], stem) for k, stem in self.files.to_numpy().tolist()]
        # Each split may number its images from 1.
        splits = {
            (who, kept, stem, own[-1:]) for who, own, kept, _, stem in files if _is_split(own)
        }
        twice = {stem for (*_, stem), n in Counter(own[:3] for own in splits).items() if n > 1}

        def name(who: str, own: Route, kept: Route, turn: str, stem: str) -> Named:
            if self.options.subfolders == "rounds":
                return Named(by_stem.get(stem, stem), who, turn)
            if stem in twice and _is_split(own) and kept[-1:] != own[-1:]:
                kept = (*kept, own[-1])
            # The project may have the item under a longer path than this batch was given by.
            longer = ("/".join((*own[k:], stem)) for k in range(len(own) - len(kept)) if known)
            item = next(filter(known.__contains__, longer), "/".join((*kept, stem)))
            return Named(known.get(item, item), who, turn)

        return [name(*file) for file in files]

    def _folders(self, owners: Owners, k: int, top: int) -> tuple[Route, Route, str]:
        """A route without its annotator, the folders of it that name the item, and its name."""
        route, at = owners.routes[k], owners.level.positions[k]
        start, own = (top, route) if self.is_gold else (min(top, at), route[:at] + route[at + 1 :])
        if self.options.subfolders == "items":
            kept = own[start - names_nobody(own[start - 1]) :]
        elif self.options.subfolders == "rounds":
            kept = ()
        else:
            kept = tuple(name for name in own[start:] if not names_nobody(name))
        return own, kept, "/".join(route[start:]) or route[-1]

    def _compare(self, marks: pd.DataFrame) -> None:
        earlier = self.options.earlier
        if earlier is not None:
            marks = pd.concat([earlier.to_frame().assign(turn=""), marks])
        marks = marks.astype(dict.fromkeys(READING, str))
        file = marks.groupby([*Named._fields], sort=False).ngroup().to_numpy()
        files = marks.drop_duplicates([*Named._fields])[[*Named._fields]].reset_index(drop=True)
        files["bare"] = files["item"].map(_bare)
        files["stem"] = files["bare"].str.rpartition("/")[2]
        files = files.sort_values(["stem", "annotator"], kind="stable").reset_index(names="file")
        one, other = files[:-1], files[1:].reset_index(drop=True)
        same = one == other
        is_pair = same["stem"] & ((one["turn"] != "") | (other["turn"] != ""))
        for is_merged in (True, False):
            rows = is_pair & (same["item"] & same["annotator"] if is_merged else ~same["bare"])
            if rows.any() and _is_doubtful(marks, file, one[rows], other[rows], is_merged):
                raise self._question(one[rows].iloc[0], other[rows].iloc[0])

    def _question(self, one: pd.Series, other: pd.Series) -> AmbiguousInput:
        first, second = (
            f"{own['turn']}/{own['stem']}" if own["turn"] else f"the project's {own['item']}"
            for own in (one, other)
        )
        ways, n_rivals = self.owners.ways[1:], len(self.owners.rivals)
        return AmbiguousInput(
            f"It is unclear whether {first} and {second} are the same item.",
            [*ways[:n_rivals], *({"subfolders": way} for way in SUBFOLDERS), *ways[n_rivals:]],
            "Subfolders are rounds if a later file corrects the earlier one of its name, and items "
            "if each has items of its own.",
        )


def _is_doubtful(
    marks: pd.DataFrame, file: Ints, one: pd.DataFrame, other: pd.DataFrame, is_merged: bool
) -> bool:
    """Whether these pairs of files may not be as they were taken: of one item, or of two."""
    ends = zip("/" + one["bare"], "/" + other["bare"], strict=True)
    if not is_merged and any(a.endswith(b) or b.endswith(a) for a, b in ends):
        return True
    is_mark = marks["label"].notna().to_numpy()
    places = _as_rectangles(marks[is_mark], file[is_mark])
    has_marks = (one["file"].isin(places.item) & other["file"].isin(places.item)).to_numpy()
    one, other = one[has_marks], other[has_marks]
    if not len(one) or (is_merged and len(one) < FEW and (one["turn"] == "").all()):
        return False
    shifted = other.take(np.roll(np.arange(len(other)), len(other) // 2))
    is_foreign = shifted["stem"].to_numpy() != one["stem"].to_numpy()
    found = _likeness(places, one, other)
    chance = _likeness(places, one[is_foreign], shifted[is_foreign]) if is_foreign.any() else 0
    bar = chance + ALIKE * (1 - chance)
    return found < bar - 1e-9 if is_merged else found > bar + 1e-9


def _as_rectangles(marks: pd.DataFrame, file: Ints) -> Rectangles:
    """The marks in the order of their files. A span is a box of height 1."""
    if "start" in marks:
        marks = marks.assign(x=marks["start"], y=0, width=marks["end"] - marks["start"], height=1)
    boxes = Rectangles.of(np.column_stack([file, marks[[*PLACE]].to_numpy(float), 0 * file]))
    boxes = boxes.take((boxes.width > 0) & (boxes.height > 0))
    return boxes.take(np.argsort(boxes.item, kind="stable"))


def _likeness(places: Rectangles, ones: pd.DataFrame, others: pd.DataFrame) -> float:
    """The mean IoU of a mark with the nearest one in the other file of its pair."""
    left, right = (gathered(places, own["file"].to_numpy()) for own in (ones, others))
    row, _, iou = left.overlaps(right, 0.01)
    best = np.zeros(len(left.item))
    np.maximum.at(best, row, iou)
    return float(best.mean())


def _is_split(route: Route) -> bool:
    return route[-1].casefold() in SPLITS


def _bare(item: str) -> str:
    """An item's name without the ending of its picture."""
    return item.rpartition(".")[0] if item.lower().endswith(ENDINGS) else item
