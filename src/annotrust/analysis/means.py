"""The true mean of a quantity in each group of units: a score, a pass rate or a share of wins."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.groups import Groups, check_pairs, item_groups
from annotrust.analysis.measure import NO_CLASSES, Quantity
from annotrust.analysis.outcome import Outcome
from annotrust.analysis.quality import WORST_SQUARE
from annotrust.analysis.strata import covered_units
from annotrust.analysis.verdict import FIRST_SAMPLE
from annotrust.core.arrays import Floats, Ints
from annotrust.core.batches import TOLERANCE
from annotrust.core.errors import SettingError, UnavailableError, plural, preview
from annotrust.core.responses import Responses
from annotrust.io.read.labels import class_key, locate_classes
from annotrust.io.read.vocabulary import PASSED, TICKED
from annotrust.stats.intervals import UNSEEN_MISSES, Interval, wilson
from annotrust.stats.powered import Regression, Sample, Scatter, half_width

MIN_IN_GROUP, ENOUGH_IN_GROUP = 2, 10
"""Sampled units. With fewer than the first a group is not measured, and than the second, hardly."""


@dataclass(frozen=True, eq=False)
class GroupMeans:
    """The arrays have a row for each time that a unit counts in a group."""

    result: Outcome
    quantity: Quantity
    unit: Ints
    groups: Groups
    cluster: Ints

    @cached_property
    def size(self) -> Ints:
        return np.bincount(self.groups.code, minlength=len(self.groups.names))

    @cached_property
    def sample(self) -> Sample:
        """The sampled units. Where a whole group is known, all count, however they were chosen."""
        data, group = self.result.data, self.groups.code
        is_whole = np.bincount(group, ~data.is_known[self.unit], len(self.size)) == 0
        weights = data.sample_weights[self.unit] * self._is_covered[group]
        weights = np.where(is_whole[group], 1, weights)
        found, predicted, *_ = self.quantity
        return Sample(found, predicted, weights, group, self.cluster).take(weights > 0)

    @cached_property
    def n_sampled(self) -> Ints:
        return np.bincount(self.sample.group, minlength=len(self.size))

    @property
    def is_measured(self) -> Any:
        return self.n_sampled >= np.minimum(self.size, MIN_IN_GROUP).clip(1)

    @cached_property
    def regression(self) -> Regression:
        return Regression.of(self.sample, len(self.size))

    @cached_property
    def scatter(self) -> Scatter:
        return self._scatter(self.regression.residuals)

    @cached_property
    def interval(self) -> Interval:
        """The groups' means over their own units: by the sample if it can, or else by the model."""
        quantity, size = self.quantity, self.size.clip(1)
        predicted = np.bincount(self.groups.code, quantity.predicted, len(size)) / size
        mean = self.regression.means(predicted).clip(*quantity.bounds)
        unsampled = 1 - self.n_sampled / size
        variance = np.where(self.is_measured, self.scatter.variance, 0) * unsampled
        if quantity.is_share:
            # Wilson's interval, for a plain sample that would be as precise.
            plain = self._scatter(self.sample.found - self.regression.found[self.sample.group])
            worth = np.where(self.is_measured, plain.variance, 1) * (self.n_sampled - 1).clip(1)
            measured = wilson(mean, worth / variance.clip(1e-200))
            # The model's own doubts cannot rule out what the whole sample shows.
            found = self.regression.found.round(9)
            measured = Interval(
                mean, measured.low * (found > 0), np.maximum(measured.high, found == 1)
            )
        else:
            half = half_width(variance, self.scatter.freedom)
            measured = Interval(mean, mean - half, mean + half)
        below, above = self.if_skipped_differ
        measured = Interval(mean, measured.low - below, measured.high + above)
        presumed = self.result.measure.presumed_mean(predicted, self.result.unmeasured_poorest)
        return Interval(*np.where(self.is_measured, measured, presumed).clip(*quantity.bounds))

    @cached_property
    def if_skipped_differ(self) -> tuple[Floats, Floats]:
        """How far down and up the drawn units without a ruling could move each mean."""
        data, found = self.result.data, self.regression.found
        is_skipped = data.among(data.rulings.coverage.skipped)[self.unit]
        count = np.bincount(self.groups.code, is_skipped, len(self.size))
        share = count / (count + self.n_sampled).clip(1)
        if self.quantity.is_share:
            return share * found, share * (1 - found)
        squares = np.sum(self.regression.residuals**2) / max(len(self.sample.found), 1)
        return (share * np.sqrt(WORST_SQUARE * squares),) * 2

    def table(self) -> pd.DataFrame:
        columns = dict(zip(("mean", "low", "high"), self.interval, strict=True))
        counts = {"n_items": self.size, "n_sampled": self.n_sampled}
        basis = np.where(self.is_measured, "sample", "model")
        table = pd.DataFrame(columns | counts | {"basis": basis}, self.groups.names)[self.size > 0]
        table.attrs = self.facts()
        return table

    def facts(self) -> dict[str, Any]:
        """The facts that go into a table's `attrs`."""
        quantity = {"quantity": self.quantity.name, "is_share": self.quantity.is_share}
        quantity["is_merit"] = bool(self.quantity.is_merit)
        return quantity | {"warnings": self.warnings()}

    def warnings(self) -> list[str]:
        names, unit, is_there = self.groups.names, self.result.data.UNIT, self.size > 0
        if not self.is_measured.any():
            return [
                "These figures rest on the model, which cannot see errors that the annotators "
                f"share. To measure them, rule on {FIRST_SAMPLE} random {unit}s in a review."
            ]
        is_thin = is_there & (self.n_sampled < np.minimum(self.size, ENOUGH_IN_GROUP))
        thin = (
            f"The sample has under {ENOUGH_IN_GROUP} {unit}s of "
            f"{plural(int(is_thin.sum()), 'group')}, so the intervals are wide: "
            f"{preview(names[is_thin], 3)}. A review with stratify (--stratify) samples each group."
        )
        return [thin] * bool(is_thin.any()) + skipped_warnings(self.result.data)

    def _scatter(self, residuals: Floats) -> Scatter:
        found = self.quantity.found[np.isfinite(self.quantity.found)]
        miss = UNSEEN_MISSES if self.quantity.is_share else found.std() if len(found) else 0
        return Scatter.of(self.sample, residuals, len(self.size), miss)

    @property
    def _is_covered(self) -> Any:
        """Per group: whether the sample is large enough, and stands for nearly all of it."""
        data, quality = self.result.data, self.result.quality
        if quality.n_unmeasured:
            covered = np.bincount(self.groups.code, covered_units(data)[self.unit], len(self.size))
            return covered >= (1 - TOLERANCE) * self.size
        return np.full(len(self.size), quality.basis == "sample")


def means(result: Outcome, *, by: Any = None, label: Any = None) -> pd.DataFrame:
    """Per group: the true `mean` of its items, with a 90% interval from `low` to `high`.

    It is the mean score for ratings, the share of `label` for classes, and the number of spans per
    item for spans. For pairs on prompts it is each system's share of wins, a tie being half of one.
    A random sample of known answers corrects the model for its bias. `basis` is then `sample`, and
    otherwise `model`.

    A group's mean is that of its sampled units, moved by how far their predictions fall short of
    the whole group's. This is prediction-powered inference (Angelopoulos et al. 2023), with one
    slope for all groups. A group needs two sampled units. Those that were drawn and not ruled on
    widen the interval, as if they could be anything.

    Parameters
    ----------
    by
        The name of a column of the items, whose values are the groups.
    label
        The class whose share is wanted. One that plainly means a pass is the default.

    Examples
    --------
    >>> ratings = annotrust.simulate.ratings().annotations
    >>> annotrust.means(annotrust.aggregate(ratings, answer="rating"))
    """
    data = result.data
    quantity, units = quantity_of(result, label), np.arange(data.n_units)
    if data.has_two_sides:
        check_pairs(data, by)
        sides = data.items_of(units)
        won, judged = (np.append(values, 1 - values) for values in quantity[:2])
        quantity, units = Quantity(won, judged, quantity.name), np.tile(units, 2)
        groups = Groups(np.concatenate(list(sides.values())), data.items)
    else:
        groups = whole(data) if by is None else item_groups(data, by)
    found = GroupMeans(result, quantity, units, groups, data.sample_clusters[units])
    return found.table()


def skipped_warnings(data: Responses) -> list[str]:
    count = len(data.rulings.coverage.skipped)
    warning = (
        f"The intervals are wider for {plural(count, f'sampled {data.UNIT}')} without a ruling, "
        "which may be the hard ones. The next review starts with them."
    )
    return [warning] * bool(count)


def whole(data: Responses) -> Groups:
    return Groups(np.zeros(data.n_units, int), pd.Index(["all"], name="group"))


def quantity_of(result: Outcome, label: Any) -> Quantity:
    """The share of a class, or else the kind's own quantity."""
    measure, classes = result.measure, result.data.classes
    if label is None and (own := measure.own_quantity) is not None:
        return own
    if result.class_probabilities is None:
        raise UnavailableError(NO_CLASSES)
    if label is None and (label := passing_label(classes)) is None:
        raise SettingError(
            f"Name the class to count with label= (--label): {preview(classes, 20)}."
        )
    if (code := locate_classes(pd.Index([label]), classes)[0]) < 0:
        raise SettingError(f"There is no class {label!r}. The classes are {preview(classes, 20)}.")
    # Yes may be the answer to whether a reply is toxic.
    is_merit = classes[code] == passing_label(classes) and class_key(label) not in TICKED
    return measure.share_of(int(code))._replace(is_merit=is_merit)


def passing_label(classes: pd.Index) -> Any:
    """The one class that means a pass, if there is one. 1 does only as one of two classes."""
    keys = [class_key(name) for name in classes]
    if {"c", "i"} <= {*keys} <= {"c", "i", "p", "n"}:  # As Inspect grades.
        return classes[keys.index("c")]
    found = [k for k, key in enumerate(keys) if key in PASSED or (key, len(keys)) == ("1", 2)]
    return classes[found[0]] if len(found) == 1 and "2" not in keys else None
