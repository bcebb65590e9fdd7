"""Classes that came after the work had begun, and the earlier units that they may belong to."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from annotrust.analysis.measure import Measure
from annotrust.core.arrays import Bools, Ints
from annotrust.core.batches import TOLERANCE
from annotrust.core.errors import plural, preview
from annotrust.core.responses import Responses

MIN_USES = 5
"""A class that was given less often may be a slip."""


class LateClasses(NamedTuple):
    classes: Ints
    share: float
    """The share of the later answers that have such a class."""
    n_before: int
    """How many classes there were without them."""
    earlier: Bools
    """The units that were annotated without them."""

    def predates(self, n_classes: Ints) -> Bools:
        """Whether that many classes are from before, where 0 is for a sheet that does not say."""
        return np.asarray((n_classes > 0) & (n_classes <= self.n_before))

    def stale(self, data: Responses) -> Bools:
        """The units whose ruling was made without them."""
        return self.predates(data.n_offered)


def late_classes(data: Responses) -> LateClasses | None:
    """The latest ones that annotators use too often to be passed over."""
    for n_before, seen in sorted(_moments(data), key=lambda moment: -moment[0]):
        # Only their number is on record. They are those that the units of that time lack.
        (row, label), is_later = data.picks, ~seen[data.unit]
        before, after = (
            np.bincount(label, at[row], data.n_classes) for at in (~is_later, is_later)
        )
        order = np.lexsort((-after, before))
        classes = order[(before + after)[order] > 0][: data.n_used_classes - n_before]
        uses = after[classes].sum() + before[classes].sum()
        share = uses / max(data.opens_reading[is_later].sum() or data.opens_reading.sum(), 1)
        if uses >= MIN_USES and share > TOLERANCE:
            has_one = np.bincount(data.unit[row], np.isin(label, classes), data.n_units) > 0
            is_old = seen if n_before in data.batches.n_classes else np.ones_like(seen)
            return LateClasses(np.sort(classes), float(min(share, 1)), n_before, is_old & ~has_one)
    return None


def second_look(measure: Measure[Any, Any], late: LateClasses | None) -> Ints:
    """Rulings from before the late classes, then the units that are likeliest to be of those.

    The second are as many as the classes would have among the earlier units.
    """
    if late is None:
        return np.zeros(0, dtype=int)
    data, stale = measure.data, late.stale(measure.data)
    predictions = measure.predictions.astype(float)
    predictions[data.is_known] = measure.held_out
    # Annotators who lack the right class disagree, and the content may point to it as well.
    chance = measure.expected(predictions, slice(None))[:, 0]
    if (chances := measure.class_probabilities(predictions)) is not None:
        chance = chance + chances[:, late.classes].sum(axis=1)
    order = np.argsort(-chance, kind="stable")
    likeliest = order[late.earlier[order]][: int(np.ceil(late.share * late.earlier.sum()))]
    return np.concatenate([order[stale[order]], likeliest[~data.is_known[likeliest]]])


def second_look_warning(data: Responses, late: LateClasses, units: Ints) -> str:
    n_stale = int(late.stale(data).sum())
    ruled = f", {n_stale:,} of them ruled before" if n_stale else ""
    return (
        f"The class {preview(data.classes[late.classes])} came later, and is in {late.share:.0%} "
        f"of the answers since. Look again at {plural(len(units), f'earlier {data.UNIT}')}{ruled}: "
        f"{preview(data.unit_ids(units), 5)}. They are the first in doubt in the next review."
    )


def _moments(data: Responses) -> Iterator[tuple[int, Bools]]:
    """Each smaller number of classes that is on record, with units that were there by then."""
    batches, n_offered = data.batches, data.n_offered
    for n_classes, end in dict(zip(batches.n_classes, batches.ends, strict=True)).items():
        if 0 < n_classes < data.n_used_classes:
            yield int(n_classes), data.arrival < end
    for n_classes in np.setdiff1d(n_offered[n_offered > 0], batches.n_classes):
        if n_classes < data.n_used_classes:
            yield int(n_classes), n_offered == n_classes
