"""Which answers of a new batch are copies of earlier ones."""

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Bools, is_in
from annotrust.core.checksums import Checksums
from annotrust.core.encoding import Repeats
from annotrust.core.errors import InputError
from annotrust.core.responses import Responses

NEARLY_ALL = 0.95
"""Copies of answers are equal more often than this, and new answers to those units less often."""
SHUFFLES, CLEAR_Z = 20, 3


def digest(data: Responses, sums: Checksums) -> str:
    """A digest that is the same for the same answers in any order."""
    return f"{np.sum(np.bitwise_xor(*sums)[data.is_stated], dtype=np.uint64):x}"


def copied_rows(
    old: Responses, new: Responses, sums: tuple[Checksums, Checksums], name: str, repeats: Repeats
) -> Bools:
    """Which rows of `new` are copies."""
    marks = [
        key
        for key in ("answer_id", "time")
        if may_repeat(new, repeats) and all(key in part.metadata for part in (old, new))
    ]
    old_key, before = _readings(old, sums[0], marks[:1])
    new_key, now = _readings(new, sums[1], marks[:1])
    is_copy = _is_among(now, before)
    if not may_repeat(new, repeats):
        return is_copy[new.reading]
    # Equal rows may be about other prompts. Only the batch as a whole can show that they are not.
    n_copies = int(is_copy.sum())
    if n_copies >= NEARLY_ALL * _is_among(new_key, old_key).sum() and (
        marks or n_copies > _by_chance(before, now)
    ):
        return is_copy[new.reading]
    may_have_grown = repeats != "all" and len(now) > len(before) and 2 * n_copies > len(before)
    if may_have_grown and (
        n_copies >= NEARLY_ALL * len(before) or n_copies > _by_chance(before, now)
    ):
        raise InputError(
            f"{name} may or may not have the project's answers among its own, since equal rows are "
            "common here. If all of it is new, add it with repeats='all' (--repeats all). If it "
            "has the earlier ones too, aggregate it in their place, which keeps the rulings."
        )
    return np.zeros(len(new), dtype=bool)


def versions(
    old: Responses, new: Responses, sums: tuple[Checksums, Checksums], repeats: Repeats
) -> tuple[Bools, Array]:
    """Which rows of `new` are a version that `old` once had, and all such versions from now on.

    An export that has grown still has the answers that were since corrected elsewhere.
    """
    known = old.batches.versions
    if repeats == "all" or not is_in(sums[1].key, sums[0].key).any():
        return np.zeros(len(new), dtype=bool), known
    old_key, before = _readings(old, sums[0], [])
    new_key, now = _readings(new, sums[1], [])
    is_changed = ~is_in(now, before)
    is_outdated = (is_changed & is_in(now, known))[new.reading] & new.is_stated
    if may_repeat(new, repeats):
        return is_outdated, known
    is_other = is_changed & is_in(new_key, old_key)
    both = np.append(before[is_in(old_key, new_key[is_other])], now[is_other])
    return is_outdated, np.union1d(known, both)


def may_repeat(data: Responses, repeats: Repeats) -> bool:
    """Whether equal rows may be separate answers."""
    by_nature = data.repeats_count or bool(data.source.unnamed)
    return repeats == "all" or (repeats == "distinct" and by_nature)


def _readings(data: Responses, sums: Checksums, marks: list[str]) -> tuple[Array, Array]:
    """Per reading: a checksum of who read what and when, and one of that and their whole answer."""
    key, answer = sums
    for mark in marks:
        key = key ^ pd.util.hash_array(data.metadata[mark].astype(str).astype(object))
    first = np.flatnonzero(data.opens_reading)
    return key[first], key[first] ^ np.add.reduceat(answer, first)


def _is_among(values: Array, others: Array) -> Bools:
    """A value that is twice in `others` accounts for two of `values`, and no more."""
    times = pd.Series(others[is_in(others, values)]).value_counts().reindex(values, fill_value=0)
    return np.asarray(pd.Series(values).groupby(values).cumcount().to_numpy() < times.to_numpy())


def _by_chance(before: Array, now: Array) -> float:
    """The most copies that there would seem to be if the rows were dealt out at random."""
    kind, rng = pd.factorize(np.append(before, now))[0], np.random.default_rng(0)
    total = np.bincount(kind)
    dealt = (
        np.bincount(rng.permutation(kind)[: len(now)], minlength=len(total))
        for _ in range(SHUFFLES)
    )
    counts = [np.minimum(own, total - own).sum() for own in dealt]
    return float(np.mean(counts) + CLEAR_Z * np.std(counts))
