"""How well annotators agree, with bootstrap intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import pandas as pd

from annotrust.analysis.coefficients import Coefficients, overlap_remarks
from annotrust.core.arrays import Floats, Ints
from annotrust.core.errors import SettingError, check_choice, check_counts
from annotrust.core.responses import Responses

INTERVAL = 0.9
RESAMPLES = 1000
"""The number of bootstrap samples for an interval of the usual level."""
MAX_RESAMPLED = 10_000


class Rows(Protocol):
    """What is resampled, such as an array with a row per item."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: Ints, /) -> Self: ...


U = TypeVar("U", bound=Rows)
Kappas = Callable[[int, float, np.random.Generator], pd.DataFrame]
"""The table of pairs, for `min_shared` and `interval`."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Agreement:
    """Agreement over all annotators, and between each two."""

    coefficients: pd.DataFrame
    """`value`, `low` and `high` of each coefficient, such as alpha. NaN where undefined."""
    interval: float
    """The confidence level of `low` and `high`, such as 0.9."""
    level: str
    n_items: int
    """The items, or other units, with two or more annotators, which are the ones that count."""
    notes: tuple[str, ...]
    """Sentences on values that are undefined or surprising."""
    data: Responses
    seed: int
    _kappas: Kappas | None = None

    def __repr__(self) -> str:
        title = f"Agreement on {self.n_items:,} {self.data.UNIT}s ({self.level})"
        title += f", with {level_text(self.interval)} intervals"
        return "\n".join([title, self.coefficients.round(3).to_string(), *self.notes])

    def pairs(self, *, min_shared: int = 10) -> pd.DataFrame:
        """Cohen's kappa for each two annotators with at least `min_shared` items in common."""
        check_counts(min_shared=min_shared)
        if self._kappas is None:
            raise self.data.refusal("Cohen's kappa")
        return self._kappas(min_shared, self.interval, np.random.default_rng(self.seed))


class Agreeing(NamedTuple):
    """What a kind supplies: sums for each unit with two or more annotators, and their statistic."""

    units: Any
    sizes: Floats
    statistic: Callable[[Any, Floats], Coefficients]
    """It takes the units, and how often each one counts."""
    remarks: Callable[[Coefficients], list[str]]
    level: str = "nominal"
    kappas: Kappas | None = None
    notes: tuple[str, ...] = ()
    """Sentences on how to read the values. Unlike remarks, they are no warnings of a result."""

    def values(self) -> tuple[Coefficients, list[str]]:
        values = self.statistic(self.units, np.ones(len(self.units)))
        return values, self.remarks(values)

    def with_intervals(
        self, data: Responses, seed: int = 0, interval: float = INTERVAL
    ) -> Agreement:
        return Agreement(
            coefficients=with_intervals(self.units, self.sizes, self.statistic, seed, interval),
            interval=interval,
            level=self.level,
            n_items=len(self.units),
            notes=(*self.values()[1], *self.notes),
            data=data,
            seed=seed,
            _kappas=self.kappas,
        )


def check_interval(interval: object) -> None:
    """Below the range, a significance level was meant. Above it, the bootstrap takes too long."""
    if not isinstance(interval, Real) or not 0.5 <= float(interval) <= 0.999:
        raise SettingError(
            "interval (--interval) must be a confidence level from 0.5 to 0.999, "
            f"not {interval!r}. For a 95% interval, pass 0.95."
        )


def level_text(interval: float) -> str:
    return f"{100 * interval:g}%"


def tails(interval: float) -> tuple[float, float]:
    """The quantiles at which the interval ends."""
    return (1 - interval) / 2, (1 + interval) / 2


def n_resamples(usual: int, interval: float) -> int:
    """Enough to leave as many in each tail as `usual` does at the usual level."""
    return max(usual, round(usual * (1 - INTERVAL) / (1 - interval)))


def chosen_level(data: Responses, level: str | None, order: Any, *levels: str) -> str:
    """`level`, or else the first of `levels`, for answers that have their order or none at all."""
    if order is not None:
        raise SettingError(f"Agreement for answer={data.answer!r} takes no order. Leave it out.")
    check_choice(f"For answer={data.answer!r}, level", level or levels[0], levels)
    return level or levels[0]


def no_overlap(data: Responses) -> Callable[[Coefficients], list[str]]:
    """`Agreeing.remarks` for coefficients that need no others."""
    return lambda _: [] if data.is_shared.any() else overlap_remarks(data.n_annotators)


def with_intervals(
    units: U,
    sizes: Floats,
    statistic: Callable[[U, Floats], Coefficients],
    seed: int,
    interval: float,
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
    n, step, n_draws = len(units), np.sqrt(stands_for), n_resamples(RESAMPLES, interval)
    counts = (np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(n_draws))
    draws = [statistic(units, stands_for + step * (count - 1)) for count in counts]
    spread = pd.DataFrame(draws, dtype=float) - pd.Series(statistic(units, stands_for), dtype=float)
    low, high = (value + spread.quantile(tail) for tail in tails(interval))
    table = pd.DataFrame({"value": value, "low": low, "high": high.clip(upper=1)})
    return table.rename_axis("coefficient")
