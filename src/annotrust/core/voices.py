"""Who shares one voice: a family, or an annotator's repeats, which lie in consecutive rows."""

import numpy as np

from annotrust.core.arrays import Bools, Floats, Ints, pair_codes


def voices(item: Ints, annotator: Ints) -> Floats:
    """Each row's share of that voice. Without any repeats, a single 1 stands for them all."""
    if _opens_run(item, annotator).all():
        return np.ones(1)
    _, size = _runs(item, annotator)
    return np.repeat(1 / size, size)


def kin_shares(unit: Ints, annotator: Ints, kin: Ints) -> Floats:
    """Per row, in any order: one over the members of its annotator's family who had its unit."""
    own, family = pair_codes(unit, annotator), pair_codes(unit, kin[annotator])
    return np.asarray(1 / np.bincount(family, 1 / np.bincount(own)[own]).round()[family])


def one_per_voice(item: Ints, annotator: Ints) -> Bools:
    """One row of each voice, taken in turn, so that over the items they keep their proportions."""
    (first, size), chosen = _runs(item, annotator), np.zeros(len(item), dtype=bool)
    chosen[first + (item[first] + annotator[first]) % size] = True
    return chosen


def mean_per_voice(item: Ints, annotator: Ints, values: Floats, counted: Bools) -> Floats:
    """For each `counted` row, the mean of the counted ones in its voice, and 0 for the others."""
    first, size = _runs(item, annotator)
    total, count = (np.add.reduceat(x, first) for x in (values * counted, counted * 1.0))
    return np.asarray(np.repeat(total / count.clip(1), size) * counted)


def _opens_run(item: Ints, annotator: Ints) -> Bools:
    opens = np.ones(len(item), dtype=bool)
    opens[1:] = (item[1:] != item[:-1]) | (annotator[1:] != annotator[:-1])
    return opens


def _runs(item: Ints, annotator: Ints) -> tuple[Ints, Ints]:
    first = np.flatnonzero(_opens_run(item, annotator))
    return first, np.diff(first, append=len(item))
