"""Rows of marks, such as spans or boxes, to `Regions`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar, get_args

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array
from annotrust.core.encoding import Repeats, encode_responses, fate_of_repeats
from annotrust.core.errors import AnnotrustError, InputError, check_choice, plural, preview
from annotrust.core.ids import encode
from annotrust.core.regions import NO_MARKS, NOTHING, Regions
from annotrust.core.turns import READING, Blanks, corrected
from annotrust.io.read.columns import listed, matching
from annotrust.io.read.labels import class_key, mapped, merge_spellings
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.reader import Reader
from annotrust.io.read.rounds import is_plainly_later
from annotrust.io.read.routes import n_shared
from annotrust.io.read.silence import with_presumed_readings
from annotrust.io.read.tables.files import CONLL, File, short_names
from annotrust.io.read.tables.loading import has_frames
from annotrust.io.read.tables.table import Table, spell
from annotrust.io.read.vocabulary import MARKERS

D = TypeVar("D", bound=Regions)
MOST_PROBES = 50
"""One file of each ending is tried in so many folders, to see whether it has marks."""


class MarkReader(Reader, ABC):
    """Gold has one set of marks per item, and nobody's name."""

    layouts = ("long", "wide", "slots")
    is_set = may_be_alone = True

    def __init__(self, *, is_gold: bool = False) -> None:
        self.is_gold = is_gold

    @abstractmethod
    def read(self, source: Any, options: ReadOptions) -> list[RawAnswers]:
        """Read any source, whose files need not be tables."""

    def beside(
        self, read: list[RawAnswers], source: Any, unread: list[File], options: ReadOptions
    ) -> list[RawAnswers]:
        """What was `read` of a format that is no table, provided that the rest has no marks."""
        format = read[0].source.format
        unread = [file for file in unread if file.holds_data or file.path.suffix in CONLL]
        sorts = {(file.path.parent, file.path.suffix): file for file in unread}
        probes = [] if options.format else [*sorts.values()][:MOST_PROBES]
        others = [f.path for f in probes if not f.is_member or self._has_marks(f, options)]
        if others or has_frames(source):
            found = preview(short_names(others).values(), 3) or "a table"
            raise InputError(
                f"Found {found} beside files of the format {format}. Aggregate one format, and "
                "then give each other one to the command add. To leave the rest out of a folder, "
                f"add --format {format}."
            )
        names = preview([file.path.name for file in unread], 3)
        warnings = [f"Did not read {names}, beside the {format} files."] * bool(unread)
        return [replace(read[0], warnings=[*read[0].warnings, *warnings]), *read[1:]]

    def _has_marks(self, file: File, options: ReadOptions) -> bool:
        with suppress(AnnotrustError):
            parts = type(self)(is_gold=True).read(file, options)
            return any(part.answers["label"].notna().any() for part in parts)
        return False

    @abstractmethod
    def with_marks(
        self, raw: RawAnswers, table: Table, own: Mapping[str, Any], options: ReadOptions
    ) -> RawAnswers: ...

    @abstractmethod
    def place_columns(self, table: Table, options: ReadOptions) -> dict[str, Any]: ...

    def own_columns(self, table: Table, options: ReadOptions) -> dict[str, Any]:
        own = self.place_columns(table, options)
        rounds = [c for c in matching(table.columns, "round") if c not in listed(options.item)]
        return own | {"round": rounds[0]} if own and rounds else own

    def parse(
        self, raw: RawAnswers, table: Table, own: Mapping[str, Any], options: ReadOptions
    ) -> RawAnswers:
        if raw.source.unnamed and own.keys() & {"start", "y"}:
            raise table.error("with a row per mark, --no-annotator cannot tell whose each is.")
        raw = self.with_marks(raw, table, own, options)
        if "round" in own:
            raw = replace(raw, answers=_by_round(raw.answers, table, own["round"]))
        return replace(raw, warnings=table.warnings) if self.is_gold else raw


def _by_round(rows: pd.DataFrame, table: Table, column: Any) -> pd.DataFrame:
    """Each round is a turn, as if it had a file of its own.

    Rounds such as `2` or `round 2` go by their number, and any others by where they first appear.
    """
    names = table.trimmed(column).astype(object).fillna("").map(spell)
    parts = names.str.extract(r"^(\D*)(\d+)(?:\.0)?$")
    is_numbered = parts[0].nunique(dropna=False) == 1 and parts[1].notna().all()
    number = pd.factorize(parts[1].map(int) if is_numbered else names, sort=is_numbered)[0]
    number = number[rows["row"].to_numpy(int)]
    turn = rows["turn"].astype(str) + number.astype(str)
    return rows.assign(turn=turn).iloc[np.argsort(number, kind="stable")]


def blanks(options: ReadOptions) -> list[str]:
    """The labels of a row that marks nothing."""
    return ["", NO_MARKS, *MARKERS, *map(class_key, options.missing or ())]


def as_written(rows: pd.DataFrame, places: Iterable[str]) -> pd.DataFrame:
    """`item` and `gold`, with the marks of each turn as a ruling would list them."""
    marks = [
        "" if pd.isna(label) else f"{spell(label)} {place};"
        for label, place in zip(rows["label"], places, strict=True)
    ]
    by_turn = rows.assign(gold=marks).groupby([*READING, "turn"], sort=False, dropna=False)
    joined = by_turn["gold"].agg(" ".join)
    return joined.astype(str).str.strip().replace("", NO_MARKS).reset_index()[["item", "gold"]]


def refuse_versions(raw: RawAnswers, columns: Sequence[str], what: str, marks: str) -> None:
    """Places can be compared only in one and the same text or image."""
    if raw.items is not None and {*columns} <= {*raw.items}:
        items = raw.items[["item", *columns]].dropna().drop_duplicates()["item"]
        if len(differing := items[items.duplicated()].unique()):
            raise InputError(
                f"In {raw.name}, the {what} of {preview(differing, 3)} is not always the same, so "
                f"its {marks} cannot be compared. Give all annotators the same items and ids."
            )


def counted_rows(
    kind: type[Regions], raw: RawAnswers, options: ReadOptions, repeats: Repeats
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Add the readings that are presumed, and drop those that `repeats` leaves out.

    Rows with the same `turn` were handed in together, and a row without a label marks nothing.
    """
    check_choice("repeats", repeats, get_args(Repeats))
    rows, doubts = with_presumed_readings(raw.answers, raw.name, options.earlier)
    rows, warnings = _turns(rows.reset_index(drop=True), repeats, kind.MARKS, options)
    return rows, (*doubts, *warnings)


def encode_marks(
    kind: type[D], rows: pd.DataFrame, name: str, options: ReadOptions, dtype: type
) -> D:
    """The rows as they come. `dtype` is that of the columns of the place."""
    labels, warnings = merge_spellings(mapped(rows["label"], options), name, options)
    is_mark, label = labels.codes >= 0, np.full(len(rows), NOTHING, np.int32)
    label[is_mark], classes = encode(labels[is_mark], "label")
    place: dict[str, Array] = {
        column: np.where(is_mark, rows[column].to_numpy(float), NOTHING).astype(dtype)
        for column in kind.PER_ANSWER[:-1]
    }
    data = encode_responses(kind, rows, classes=classes, label=label, **place)
    own: dict[str, Any] = {"blanks": _blanks_of(rows), "is_layered": "is_layered" in rows}
    return replace(data, warnings=tuple(warnings), **own)


def _blanks_of(rows: pd.DataFrame) -> Blanks:
    return next(iter(rows["blanks"].dropna()), "given") if "blanks" in rows else "given"


def _turns(
    rows: pd.DataFrame, repeats: Repeats, marks: Any, options: ReadOptions
) -> tuple[pd.DataFrame, list[str]]:
    """Apply `repeats` where one annotator handed in one item more than once."""
    turn = pd.Series(pd.factorize(rows["turn"])[0])
    if not turn.any():
        return rows, []
    by_reading = turn.groupby([rows[name] for name in READING], sort=False)
    first, last = by_reading.transform("min"), by_reading.transform("max")
    if (again := rows[first != last].drop_duplicates(READING)).empty:
        return rows, []
    is_dropped = {"first": turn > first, "last": turn < last}.get(repeats, turn < 0)
    if repeats == "distinct":
        is_dropped[:] = corrected(rows.assign(turn=turn), marks, _blanks_of(rows), False)
        if (~is_dropped & (turn < last) & rows["label"].notna()).any():
            rows = rows.assign(is_layered=True)
    if "route" in rows and options.n_rows is None:  # In a trial, this would hide the right offer.
        _check_order(rows, is_dropped, [*marks._fields[1:]], options)
    count, example = len(again), again.iloc[0]
    return rows[~is_dropped], [
        f"Found {plural(count, 'repeated answer')}, such as annotator {example['annotator']} on "
        f"item {example['item']}; {fate_of_repeats(repeats, is_dropped.any())}"
    ]


def _check_order(
    rows: pd.DataFrame, is_dropped: pd.Series, mark: list[str], options: ReadOptions
) -> None:
    """Where one file of a folder overrules another, their names must show which is the later."""
    if "is_layered" in rows:  # A layer's empty items give way to the marks of any other.
        is_dropped = is_dropped & rows["label"].notna()
    is_contested = is_dropped.groupby([rows[name] for name in READING]).transform("any")
    rows = rows[is_contested & rows["route"].notna()]
    rows = rows.assign(answer=pd.util.hash_pandas_object(rows[mark], index=False))
    turns = rows.groupby([*READING, "turn"], sort=False).agg({"route": "first", "answer": "sum"})
    turns = turns.reset_index().astype({"answer": str})
    previous = turns.groupby(READING, sort=False)[["route", "answer"]].shift()
    is_changed = previous["answer"].notna() & (previous["answer"] != turns["answer"])
    changes = turns.assign(before=previous["route"])[is_changed]
    for own in changes.drop_duplicates(["before", "route"]).itertuples():
        shared = own.route[: n_shared([own.before, own.route])]
        is_sorted = any(shared[: len(folder)] == folder for folder in options.folders)
        before, after = own.before[len(shared) :], own.route[len(shared) :]
        if is_sorted and before != after and not is_plainly_later(before, after):
            one, other = ("/".join((*shared[-1:], *rest)) for rest in (before, after))
            raise InputError(
                f"{own.annotator} marked item {own.item} differently in {one} and in {other}, and "
                "those names do not show which is the later. Pass the rounds' files or folders one "
                "by one, with the earliest first."
            )
