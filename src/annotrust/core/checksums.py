"""Checksums of answers, by which the same ones are recognised when they come again."""

from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Ints
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses

SKETCH_SIZE = 256
MIN_SHARED = 0.2
"""Control questions may be in every batch, but they are a smaller share of it than this."""


class Overlap(NamedTuple):
    """How answers compare with those of a sketch, where the unit and the annotator are the same."""

    share: float
    """The share of the sketch's answers that were found again."""
    n_different: int
    by_chance: float
    """How many would differ if the ids had been given to other items."""

    @property
    def is_the_same(self) -> bool:
        return self.share >= MIN_SHARED and self.n_different <= 0.1 * self.by_chance

    @property
    def is_unrelated(self) -> bool:
        return self.by_chance >= 20 and self.n_different > 0.8 * self.by_chance


class Checksums(NamedTuple):
    """Per row. Codes play no part."""

    key: Array
    """The checksum of who answered which unit."""
    answer: Array


def checksums(data: Responses) -> Checksums:
    sides = [_of_ids(data.items, getattr(data, side)) for side in data.ITEM_CODES]
    who = _mixed(_of_ids(data.annotators, data.annotator))
    if data.unit_prompt is not None:
        prompts = data.id_columns(np.arange(data.n_units))["prompt"]
        sides.append(_mixed(_mixed(_of_ids(prompts, data.unit))))
    code, labels = pd.factorize(np.asarray(data.labels(slice(None)), dtype=object))
    return Checksums(_mixed(sum(sides, who)), _of_ids(pd.Index(labels), code))


def sketch(data: Responses) -> Array:
    """A row for each of a few readings: the checksums of who read what, and of their answer."""
    rows = np.unique(np.linspace(0, len(data) - 1, min(SKETCH_SIZE, len(data))).astype(int))
    is_chosen = np.zeros(data.n_units, dtype=bool)
    is_chosen[data.unit[rows]] = True
    return by_reading(data.take(is_chosen[data.unit]))[:SKETCH_SIZE]


def name_of(sketch: Array) -> str:
    """One checksum of a whole sketch, against which no guess at a single answer can be tested."""
    return sha256(sketch.astype("<u8").tobytes()).hexdigest()


def overlap(readings: Array, earlier: Array) -> Overlap:
    row = pd.Index(readings[:, 0]).get_indexer(earlier[:, 0])
    now, before = readings[row[row >= 0], 1], earlier[row >= 0, 1]
    by_chance = np.sum(now[:, None] != before) / max(len(now), 1)
    return Overlap(len(now) / max(len(earlier), 1), int(np.sum(now != before)), float(by_chance))


def by_reading(data: Responses) -> Array:
    """The two checksums of each reading, sorted by the first, which is as good as at random."""
    key, answer = checksums(data)
    keys, reading = np.unique(key, return_inverse=True)
    answers = np.zeros(len(keys), np.uint64)
    np.add.at(answers, reading, answer)
    return np.column_stack([keys, answers])


def _of_ids(ids: pd.Index, codes: Ints) -> Array:
    position, used = pd.factorize(codes)
    return _mixed(as_text(ids[used]).to_numpy(object))[position]


def _mixed(values: Any) -> Array:
    return np.asarray(pd.util.hash_array(values, categorize=False))
