"""What each column of a table holds, judged from its first rows and not from its name."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Ints
from annotrust.io.read.columns import is_id, listed, matching, mentions, naming, words
from annotrust.io.read.labels import class_key, is_number
from annotrust.io.read.once import once
from annotrust.io.read.options import BESIDE_ANSWERS, ReadOptions
from annotrust.io.read.reader import Reader
from annotrust.io.read.tables.table import Table
from annotrust.io.read.vocabulary import MARKERS, TICKED, UNTICKED

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 2_000_000
ENOUGH = 5
"""With fewer cells or rows, any pattern may be chance."""

_TIME = re.compile(
    r"\d{4}[-/]\d\d?[-/]\d\d?(\b|t)|\d\d?[-/.]\d\d?[-/.]\d{2,4}\b|.*\b\d\d?:\d\d:\d\d"
)
_PROSE = re.compile(r"(\S+\s+){3}\S|.*[\u0e00-\ud7ff]{10}", re.DOTALL)
_ADDRESS = re.compile(r"\w+://|[^\s@]+\.[a-z]\w{2,3}$")


class Profile:
    """A table with the caller's options. Indexing gives a `Column`, worked out on first use.

    One of several tables may be an annotator's `own_file`.
    """

    def __init__(
        self, table: Table, options: ReadOptions, reader: Reader, own_file: bool, n_rows: int = 0
    ) -> None:
        self.table, self.options, self.reader, self.own_file = table, options, reader, own_file
        # A column that the caller has named for something else is no question, item or answer.
        beside = (listed(getattr(options, kind) or None) for kind in (*BESIDE_ANSWERS, "prompt"))
        aside = [*options.ignore, *(name for names in beside for name in names)]
        ignored = [c for name in aside for c in matching(table.columns, name)]
        kept = replace(table, frame=table.frame.drop(columns=ignored)) if ignored else table
        self.parts = reader.own_columns(kept, options)
        """The columns that are parts of an answer, such as a span's offsets, by role."""
        self.names = [name for name in kept.columns if name not in self.parts.values()]
        """The columns whose role is open."""
        chosen = (
            {} if options.text is False else {"text": options.text, "text_pair": options.text_pair}
        )
        texts = {
            kind: kept.find(kind, name, besides=self.parts.values())
            for kind, name in chosen.items()
        }
        self.texts = {kind: column for kind, column in texts.items() if column is not None}
        most = min(SAMPLE_ROWS, max(SAMPLE_CELLS // max(len(table.columns), 1), 500))
        self.n_rows = n_rows or min(len(table.frame), most)
        self.markers = {"", *MARKERS, *map(class_key, options.missing or ())}
        self.codes: dict[str, int]
        """A number for each value, which all the columns share."""
        self._columns: dict[Any, Column]
        self._keys: dict[tuple[Any, ...], Ints]
        self.comparable, self.codes, self._columns, self._keys = once(
            (Profile, table, type(reader), self.n_rows),
            lambda: (
                reader.comparable(replace(table, frame=table.frame[: self.n_rows])),
                {},
                {},
                {},
            ),
        )

    @property
    def whole(self) -> Profile:
        return Profile(self.table, self.options, self.reader, self.own_file, len(self.table.frame))

    def __getitem__(self, name: Any) -> Column:
        if name not in self._columns:
            self._columns[name] = Column(self.table.frame[name], self)
        return self._columns[name]

    def chosen(self, role: str, names: Any) -> list[Any]:
        """The columns that the caller named for a role."""
        return [self.table.find(role, name) for name in listed(names)]

    def likely(self, role: str) -> list[Any]:
        """The columns that were named for the item or the annotator, or else those called so."""
        chosen = self.options.item if role == "item" else self.options.annotators
        return self.chosen(role, chosen) or naming(self.names, role)

    def besides(self, *taken: Any) -> list[Any]:
        left_out = set(taken)
        return [name for name in self.names if name not in left_out]

    def matrix(self, names: Sequence[Any]) -> Ints:
        """(rows, columns): the codes of these columns."""
        return np.array([self[name].codes for name in names], int).reshape(-1, self.n_rows).T

    def key(self, names: Iterable[Any]) -> Ints:
        """Per row, a number from 0 that rows share when they are equal in all these columns."""
        key, names = np.zeros(self.n_rows, dtype=np.int64), tuple(names)
        for stop, name in enumerate(names, 1):
            if names[:stop] not in self._keys:
                joined = key * (self.n_rows + 1) + self[name].ids + 1
                self._keys[names[:stop]] = pd.factorize(joined)[0].astype(np.int32)
            key = self._keys[names[:stop]].astype(np.int64)
        return key

    def n_distinct(self, *names: Any) -> int:
        return int(self.key(names).max(initial=-1)) + 1

    def follows(self, name: Any, *others: Any) -> bool:
        """Whether a column has one value wherever the others have the same values."""
        filled = self[name].ids >= 0
        alike, apart = (pd.unique(self.key(key)[filled]) for key in (others, [*others, name]))
        return len(alike) == len(apart)


class Column:
    def __init__(self, cells: pd.Series, profile: Profile) -> None:
        self._cells, self._profile = cells, profile
        self.head = cells.iloc[: profile.n_rows]

    @cached_property
    def _distinct(self) -> tuple[Ints, list[Any]]:
        ids, values = pd.factorize(_hashable(self.head))
        blank = [
            k for k, value in enumerate(values) if isinstance(value, str) and not value.strip()
        ]
        return np.where(np.isin(ids, blank), -1, ids), list(values)

    @property
    def ids(self) -> Ints:
        """Per row, a number for the cell as it is written, or -1 if it is empty."""
        return self._distinct[0]

    @cached_property
    def written(self) -> list[str]:
        """The key of each distinct cell."""
        new = {class_key(old): class_key(label) for old, label in self._profile.options.map.items()}
        return [new.get(key, key) for key in map(class_key, self._distinct[1])]

    @cached_property
    def _keys(self) -> list[str]:
        return self._profile.comparable(self._cells.name, self.written)

    @cached_property
    def codes(self) -> Ints:
        """Per row, the code of the cell as a label, or -1 if it is empty or marked as missing."""
        known, markers = self._profile.codes, self._profile.markers
        codes = [-1 if key in markers else known.setdefault(key, len(known)) for key in self._keys]
        return np.array([*codes, -1])[self.ids]

    @cached_property
    def values(self) -> Counter[str]:
        """How often each value occurs. A sparse column is followed beyond the first rows."""
        keys = self._keys
        counts = np.bincount(self.ids + 1, minlength=len(keys) + 1)[1:].tolist()
        if sum(counts) < ENOUGH and len(self._cells) > len(self.head):
            filled = _hashable(self._cells.dropna())
            found = filled[filled != ""][:SAMPLE_ROWS].value_counts()
            keys, counts = [class_key(value) for value in found.index], found.tolist()
        values: Counter[str] = Counter()
        for key, count in zip(keys, counts, strict=True):
            if key not in self._profile.markers:
                values[key] += count
        return +values

    @property
    def filled(self) -> int:
        return self.values.total()

    @property
    def has_markers(self) -> bool:
        return bool(((self.ids >= 0) & (self.codes < 0)).any())

    @property
    def is_unique(self) -> bool:
        """Whether every row that has a value has its own."""
        ids = self.ids[self.ids >= 0]
        return len(np.unique(ids)) == len(ids) > 0

    @property
    def is_diverse(self) -> bool:
        """Whether values hardly repeat, as in ids, texts and measurements."""
        return self.filled >= ENOUGH and len(self.values) > 0.8 * self.filled

    @cached_property
    def is_nested(self) -> bool:
        cells = self.head.dropna()[:200] if may_nest(self.head) else ()
        lists = not self._profile.reader.is_set
        return any(isinstance(c, dict) or (lists and is_list(c) and len(c) > 1) for c in cells)

    @cached_property
    def is_box(self) -> bool:
        """Whether it holds only ticks. A survey's tick may be the option's own name."""
        ticks = self.values.keys() - UNTICKED
        is_named = (
            len(ticks) == 1 and (self.ids < 0).any() and min(ticks) in class_key(self._cells.name)
        )
        return bool(self.values) and (ticks <= TICKED or bool(is_named))

    @cached_property
    def is_measurement(self) -> bool:
        name = self._cells.name
        if is_id(name) or not self.is_numeric:
            return False
        is_named = mentions(name, "duration", "fact") or not {"time", "ms", "rt"}.isdisjoint(
            words(name)
        )
        return is_named or any("." in key or "," in key for key in self.written)

    @cached_property
    def is_numeric(self) -> bool:
        return bool(self.values) and all(map(is_number, self.values))

    @cached_property
    def is_time(self) -> bool:
        return self._mostly(_TIME)

    @cached_property
    def is_wordy(self) -> bool:
        return self._mostly(_PROSE)

    @property
    def is_prose(self) -> bool:
        """Several words, and more different values than a question has options."""
        return self.is_wordy and (self.is_diverse or len(self.values) > 50)

    @cached_property
    def is_address(self) -> bool:
        return self._mostly(_ADDRESS)

    @property
    def kind(self) -> str:
        """What it holds, in a word or two."""
        if not self.values:
            return "nothing"
        kinds = {
            "lists or objects": self.is_nested,
            "times": self.is_time,
            "addresses": self.is_address,
            "prose": self.is_wordy,
            "a single value": len(self.values) == 1,
            "numbers": self.is_numeric,
            "ids": self.is_diverse,
        }
        return next((kind for kind, holds in kinds.items() if holds), "categories")

    def _mostly(self, pattern: re.Pattern[str]) -> bool:
        usual = self.values.most_common(100)
        matched = sum(count for value, count in usual if pattern.match(value[:200]))
        return matched > sum(count for _, count in usual) / 2


def may_nest(cells: pd.Series) -> bool:
    return cells.dtype.kind == "O" and not isinstance(
        cells.dtype, pd.StringDtype | pd.CategoricalDtype
    )


def is_list(cell: Any) -> bool:
    return isinstance(cell, list | np.ndarray)


def _hashable(cells: pd.Series) -> pd.Series:
    if not may_nest(cells):
        return cells
    return pd.Series([_scalar(cell) for cell in cells.tolist()], dtype=object)


def _scalar(cell: Any) -> Any:
    if is_list(cell) and len(cell) <= 1:
        return _scalar(cell[0]) if len(cell) else None
    return str(cell) if is_list(cell) or isinstance(cell, dict | set) else cell
