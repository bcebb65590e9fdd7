"""Agreement on one class per item. A level other than `nominal` concerns alpha alone."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.agreement import Agreeing
from annotrust.analysis.coefficients import Coefficients, Units, nominal, remarks
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats
from annotrust.core.errors import SettingError, check_choice, preview
from annotrust.core.ids import locate
from annotrust.engine.shards import Votes
from annotrust.kinds.choice.cohen import pair_table


def agreeing(data: Annotations, level: str | None, order: Sequence[Any] | None) -> Agreeing:
    if level is None:
        level = "nominal" if order is None else "ordinal"
    check_choice("level", level, ("nominal", "ordinal", "interval"))
    positions = _positions(data.classes, level, order)

    def statistic(units: Units, weights: Floats) -> Coefficients:
        tally = units.tally(weights)
        values = nominal(tally)
        if positions is not None:
            scale = _mid_ranks(positions, tally.labels) if level == "ordinal" else positions
            values["krippendorff_alpha"] = units.scaled_alpha(scale, weights)
        return values

    units = Units.of(Votes.from_data(data), data.n_classes)
    notes = partial(remarks, n_annotators=data.n_annotators)
    return Agreeing(units, units.size, statistic, notes, level, partial(pair_table, data))


def _positions(classes: pd.Index, level: str, order: Sequence[Any] | None) -> Floats | None:
    """Where each class lies on the scale: its place in `order`, or else its own number."""
    if level == "nominal":
        if order is not None:
            raise SettingError("Nominal classes have no order. Set level to ordinal or interval.")
        return None
    if order is None:
        positions = pd.to_numeric(classes, errors="coerce").to_numpy(float)
    elif isinstance(order, str) or len(set(order)) < len(order):
        raise SettingError(f"order must be a list that names each class once, not {order!r}.")
    else:
        places = locate(classes, pd.Index(order))
        positions = np.where(places < 0, np.nan, places)
    if not np.isfinite(positions).all():
        raise SettingError(
            f"{level.capitalize()} alpha needs a place on the scale for "
            f"{preview(classes[~np.isfinite(positions)])}. List all classes from lowest to highest "
            "as order (--order)."
        )
    return np.asarray(positions)


def _mid_ranks(positions: Floats, labels: Floats) -> Floats:
    """Krippendorff's ordinal distance is the interval distance between the classes' mean ranks."""
    place = np.unique(positions, return_inverse=True)[1]
    counts = np.bincount(place, labels)
    return (np.cumsum(counts) - counts / 2)[place]
