"""A sample as strata: what each drawn unit stands for, and where the next ones tell most.

Units that came between the same two draws form a stratum, within which all had the same chance.
A review may divide them further, by a column of the items. Units that came after the last draw had
no chance, and nothing measures them.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.analysis.groups import item_columns, prompts_of, unit_groups
from annotrust.core.arrays import Bools, Floats, Ints, pair_codes
from annotrust.core.batches import TOLERANCE, Frame
from annotrust.core.errors import InputError, preview
from annotrust.core.responses import Responses
from annotrust.core.rulings import Coverage


class Draws(NamedTuple):
    """Units that were drawn at random, with or without an answer."""

    ids: pd.Index
    frames: Ints
    """A row with the `Frame` of each."""

    @classmethod
    def of_sheets(cls, data: Responses) -> "Draws":
        sample, frames = data.rulings.sample, data.rulings.frames
        return cls(sample, np.zeros((len(sample), 3), int) if frames is None else frames)

    @classmethod
    def of_gold(cls, data: Responses, units: Bools) -> "Draws":
        """Gold is taken to be drawn from each batch that has some."""
        batches = data.batches
        if not len(batches.ends):
            return cls(data.unit_ids(units), np.zeros((units.sum(), 3), int))
        frames = np.column_stack([[0, *batches.ends[:-1]], batches.ends, batches.n_classes])
        batch = np.searchsorted(batches.ends[:-1], data.arrival[units], side="right")
        return cls(data.unit_ids(units), frames[batch])

    def take(self, rows: Bools) -> "Draws":
        return Draws(self.ids[rows], self.frames[rows])

    def __add__(self, other: "Draws") -> "Draws":  # type: ignore[override]
        return Draws(self.ids.append(other.ids), np.vstack([self.frames, other.frames]))


class Weighed(NamedTuple):
    weights: Floats
    """Per unit: how many it stands for, or 0 if it is no part of the sample."""
    covered: Bools | None
    """The units that the sample stands for, if they can be named."""
    coverage: Coverage


def weigh(
    data: Responses,
    draws: Draws,
    n_units: int,
    answered: Bools | None = None,
    also_by: tuple[str, ...] = (),
) -> Weighed:
    """`n_units` counts them all, of which `data` may hold only an excerpt."""
    by = (*data.design.by, *also_by)
    needed = [*data.design.whole, *(() if data.has_two_sides else by)]
    if absent := [name for name in needed if name not in item_columns(data)]:
        raise InputError(
            f"The review's sample was drawn by the items' column {preview(absent)}, and cannot be "
            "weighed without it. Pass the same table of items (--items)."
        )
    unit = data.locate_units(draws.ids)
    is_ruled = np.append(data.is_known if answered is None else answered, False)[unit]
    place = np.append(data.arrival, 0)[unit]
    ends = np.append(0, data.batches.ends if len(data.batches.ends) else n_units)
    stated = np.where(draws.frames[:, 1] > 0, draws.frames[:, 1], ends[-1])
    start, stop = _nearest(draws.frames[:, 0], ends), _nearest(stated, ends)
    edges, is_placed = None, (start >= 0) & (start <= place) & (place < stop)
    if is_placed.any():
        edges = np.unique([0, *start[is_placed], *stop[is_placed], ends[-1]])
        of_unit, (_, n_groups) = _stratum(data, edges, by)
        stratum = np.where(is_placed, np.append(of_unit, 0)[unit], -1)
        sizes: Floats = np.bincount(of_unit, minlength=(len(edges) - 1) * n_groups) * 1.0
        sizes *= n_units / data.n_units
    else:  # The sheets were drawn from other data, so only the sizes of their strata are known.
        stratum, sizes = _widest(draws.frames[:, 0], stated)

    n_drawn = np.bincount(stratum[stratum >= 0], minlength=len(sizes))
    n_ruled = np.bincount(stratum[is_ruled & (stratum >= 0)], minlength=len(sizes))
    is_measured = n_ruled > 0
    weights, counts = np.zeros(data.n_units), is_ruled & (stratum >= 0)
    weights[unit[counts]] = (sizes / n_ruled.clip(1))[stratum[counts]]
    if edges is None:
        n_unsampled = max(n_units - int(sizes @ is_measured), 0)
        covered = None if n_unsampled > TOLERANCE * n_units else np.ones(data.n_units, dtype=bool)
    else:
        covered = is_measured[of_unit]
        n_unsampled = int(np.sum(~covered & ~data.is_known))
        n_unsampled += max(int(stop.max() - stated[is_placed].max()), 0)
    skipped = (sizes * (1 - n_ruled / n_drawn.clip(1))) @ is_measured / max(sizes @ is_measured, 1)
    coverage = Coverage(
        weights=weights[weights > 0],
        clusters=prompts_of(data, whole[0])[weights > 0] if (whole := data.design.whole) else None,
        by=by,
        n_unsampled=n_unsampled,
        skipped=draws.ids[(stratum >= 0) & ~is_ruled],
        skipped_share=float(skipped),
        edges=edges,
    )
    return Weighed(weights, covered, coverage)


def draw(
    data: Responses, expected_loss: Floats, order: Ints, count: int, by: tuple[str, ...] = ()
) -> tuple[Ints, list[Frame]]:
    """The next units in a random `order`, shared among the strata by Neyman's rule, with frames.

    Those that were drawn before and skipped come first. The groups of the columns `by` weigh the
    same whatever their size, since they are to be compared.
    """
    coverage = data.rulings.coverage
    edges = np.array(data.frame[:2]) if coverage.edges is None else coverage.edges
    (stratum, shape), is_open = _stratum(data, edges, (*coverage.by, *by)), ~data.is_known
    is_drawn = data.sampled & (coverage.edges is not None or coverage.weights is None)

    def total(values: Floats | Bools) -> Floats:
        return np.bincount(stratum, values, np.prod(shape)) * 1.0

    # The model may be wrong about where the errors are, so half of each guess is the overall one.
    loss = total(expected_loss * is_open) / total(is_open).clip(1)
    spread = np.sqrt(loss + loss @ total(is_open) / max(is_open.sum(), 1) + 1e-12)
    order = order[~is_drawn[order]]
    n = total(is_drawn)[stratum[order]] + pd.Series(order).groupby(stratum[order]).cumcount()
    size = total(is_open | is_drawn)
    if by:
        group = _stratum(data, edges[[0, -1]], by)[0]
        size, spread = total(1 / np.bincount(group)[group]), np.ones(len(size))
    gain = (size * spread)[stratum[order]] / np.sqrt(n * (n + 1) + 1e-12)
    is_skipped = data.among(coverage.skipped)[order] & (coverage.edges is not None)
    units = order[np.lexsort((-gain, ~is_skipped))[:count]]
    frames = [
        data.frame._replace(start=start, stop=stop) for start, stop in pairwise(edges.tolist())
    ]
    return units, [frames[k] for k in stratum[units] // shape[1]]


def covered_units(data: Responses) -> Bools:
    """Which units are known, or have a sample that stands for them."""
    if (edges := data.rulings.coverage.edges) is None:
        return data.is_known
    stratum = _stratum(data, edges, data.rulings.coverage.by)[0]
    return np.isin(stratum, stratum[data.sampled]) | data.is_known


def _stratum(data: Responses, edges: Ints, by: tuple[str, ...]) -> tuple[Ints, tuple[int, int]]:
    """Each unit's, in a table of times of arrival by groups; and the shape of that table."""
    group = np.zeros(data.n_units, int)
    for column in dict.fromkeys(by):
        group = pair_codes(group, unit_groups(data, column)[0])
    n_groups = int(group.max(initial=0)) + 1
    arrival = np.searchsorted(edges[1:-1], data.arrival, side="right")
    return arrival * n_groups + group, (len(edges) - 1, n_groups)


def _nearest(places: Ints, ends: Ints) -> Ints:
    """The end of a batch that each is at, or -1. Beyond the last, units have been removed."""
    places = places.clip(max=ends[-1])
    nearest = ends[np.abs(places[:, None] - ends).argmin(axis=1)]
    return np.where(np.abs(nearest - places) <= TOLERANCE * nearest, nearest, -1)


def _widest(start: Ints, stop: Ints) -> tuple[Ints, Floats]:
    """A stratum per frame, and its size. A frame that overlaps a wider one gives way, as -1."""
    stratum = np.full(len(start), -1)
    kept: list[tuple[int, int]] = []
    frames = set(zip(start.tolist(), stop.tolist(), strict=True))
    for low, high in sorted(frames, key=lambda frame: (frame[0] - frame[1], frame)):
        if all(high <= other_low or other_high <= low for other_low, other_high in kept):
            stratum[(start == low) & (stop == high)] = len(kept)
            kept.append((low, high))
    return stratum, np.array([high - low for low, high in kept], float)
