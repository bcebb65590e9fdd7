"""How well annotators agree, with bootstrap intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeVar

import numpy as np
import pandas as pd

from annotrust.analysis.coefficients import Coefficients, Units, nominal, remarks
from annotrust.analysis.cohen import pair_table
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints
from annotrust.core.errors import SettingError, check_choice, check_count, preview
from annotrust.core.ids import locate
from annotrust.core.responses import Responses
from annotrust.engine.shards import Votes

LEVELS = ("nominal", "ordinal", "interval")
RESAMPLES = 1000
MAX_RESAMPLED = 10_000


class Rows(Protocol):
    """What is resampled, such as an array with a row per item."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: Ints, /) -> Self: ...


U = TypeVar("U", bound=Rows)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Agreement:
    """Agreement over all annotators, and between each two."""

    coefficients: pd.DataFrame
    """`value`, `low` and `high` (90%) of each coefficient, such as alpha. NaN where undefined."""
    level: str
    n_items: int
    """The items with two or more annotators, which are the ones that count."""
    notes: tuple[str, ...]
    """Sentences on values that are undefined or surprising."""
    data: Responses
    seed: int

    def __repr__(self) -> str:
        title = f"Agreement on {self.n_items:,} items ({self.level})"
        return "\n".join([title, self.coefficients.round(3).to_string(), *self.notes])

    def pairs(self, *, min_shared: int = 10) -> pd.DataFrame:
        """Cohen's kappa for each two annotators with at least `min_shared` items in common."""
        check_count("min_shared", min_shared)
        if not isinstance(self.data, Annotations):
            raise self.data.refusal("Cohen's kappa")
        return pair_table(self.data, min_shared, np.random.default_rng(self.seed))


def measure(
    data: Annotations, *, level: str = "nominal", order: Sequence[Any] | None = None, seed: int = 0
) -> Agreement:
    """The agreement in `data`. `level` and `order` concern alpha alone."""
    check_choice("level", level, LEVELS)
    positions = _positions(data.classes, level, order)

    def statistic(units: Units, weights: Floats) -> Coefficients:
        tally = units.tally(weights)
        values = nominal(tally)
        if positions is not None:
            scale = _mid_ranks(positions, tally.labels) if level == "ordinal" else positions
            values["krippendorff_alpha"] = units.scaled_alpha(scale, weights)
        return values

    units = Units.of(Votes(data.offsets, data.annotator, data.label, data.gold), data.n_classes)
    values = statistic(units, np.ones(len(units)))
    return Agreement(
        coefficients=with_intervals(units, units.size, statistic, seed),
        level=level,
        n_items=len(units),
        notes=tuple(remarks(values, data.n_annotators)),
        data=data,
        seed=seed,
    )


def with_intervals(
    units: U, sizes: Floats, statistic: Callable[[U, Floats], Coefficients], seed: int
) -> pd.DataFrame:
    """`Agreement.coefficients`, from a statistic of the units and of how often each one counts.

    With very many units a sample stands for them, with weights that vary less, as in Rao and Wu's
    rescaled bootstrap. A unit with a large share of the `sizes` stands for itself.
    """
    rng = np.random.default_rng(seed)
    value = pd.Series(statistic(units, np.ones(len(units))), dtype=float)
    stands_for = np.ones(len(units))
    if len(units) > MAX_RESAMPLED:
        is_large = sizes > 10 * sizes.sum() / MAX_RESAMPLED
        large, rest = np.flatnonzero(is_large), np.flatnonzero(~is_large)
        sample = rng.choice(rest, MAX_RESAMPLED - len(large), replace=False)
        stands_for[sample] = len(rest) / len(sample)
        rows = np.union1d(large, sample)
        units, stands_for = units[rows], stands_for[rows]
    n, step = len(units), np.sqrt(stands_for)
    counts = (np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(RESAMPLES))
    draws = [statistic(units, stands_for + step * (count - 1)) for count in counts]
    spread = pd.DataFrame(draws, dtype=float) - pd.Series(statistic(units, stands_for), dtype=float)
    low, high = value + spread.quantile(0.05), value + spread.quantile(0.95)
    table = pd.DataFrame({"value": value, "low": low, "high": high.clip(upper=1)})
    return table.rename_axis("coefficient")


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
