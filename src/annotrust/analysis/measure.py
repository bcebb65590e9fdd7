"""`Measure`: the few functions of a unit from which every figure and safeguard is derived."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, Generic, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import special

from annotrust.analysis.agreement import Agreeing
from annotrust.analysis.coefficients import Coefficients
from annotrust.analysis.totals import Totals
from annotrust.core.arrays import Array, Bools, Floats, Ints
from annotrust.core.errors import SettingError, check_share, preview
from annotrust.core.responses import R
from annotrust.core.rounding import rounded
from annotrust.methods.frames.base import BaseMethod, Context, F
from annotrust.stats.calibration import share_range
from annotrust.stats.intervals import Interval

FOLDS = 4
USUAL_REACH = 0.95
"""The true accuracy of nine public crowds in ten is within this many log odds of the estimate."""
SURE, FEWEST_FOR_SURE = 0.8, 3
NO_CLASSES = (
    "These answers have no probabilities of classes or steps. Classes, multi-select answers and "
    "ratings whose steps are listed as order (--order) have them."
)


class Figure(NamedTuple):
    """The one figure by which a kind's final answers are judged, and the words for it."""

    key: str
    """The figure's name in the summary."""
    title: str
    claim: str
    """The headline once it is measured, in which `{value}` is the figure, and
    `{answers}` is such as `the 80 labels`."""
    noun: str = "label"
    count_key: str = "n_items"
    """The summary's key for how many of those there are."""
    aim: str = "right"
    """What follows a target, as in `95% right`."""
    is_share: bool = True
    """Whether the mean loss is a share. If not, the figure is its root."""
    is_error: bool = False
    """Whether the figure grows with the loss. If not, it is one less the loss."""
    note: str = ""
    """What it is, where its title does not say."""
    min_sample: int = 10
    """A smaller sample gives a wider interval than the model's own range."""

    def value(self, mean_loss: Any) -> Any:
        if not self.is_share:
            return np.sqrt(mean_loss)
        return mean_loss if self.is_error else 1 - mean_loss

    def mean_loss(self, value: float) -> float:
        return self.value(value) if self.is_share else value**2

    def write(self, value: float, target: float | None = None) -> str:
        """Format a value with as many digits as it takes to show whether it misses the `target`."""
        return rounded(value, number_format(self.is_share), **self.lines(target))

    def lines(self, target: float | None) -> dict[str, tuple[float, ...]]:
        """The keywords of `rounded`."""
        return {"over" if self.is_error else "under": () if target is None else (target,)}

    def check_target(self, target: float) -> None:
        if self.is_share:
            check_share("target", target)
        elif not (isinstance(target, Real) and 0 <= target < np.inf):
            raise SettingError(f"target must be the largest error that will do, not {target!r}.")


def number_format(is_share: bool) -> str:
    return "z.1%" if is_share else "z.3g"


class Quantity(NamedTuple):
    """A number per unit, whose mean is wanted."""

    found: Floats
    """Each unit's value by its known answer, or NaN if it has none."""
    predicted: Floats
    """Each unit's value by the model, without the unit's own known answer."""
    name: str
    bounds: tuple[float, float] = (0, 1)
    is_merit: bool = False
    """Whether more is known to be better."""

    @property
    def is_share(self) -> bool:
        return self.bounds == (0, 1)


@dataclass(frozen=True, eq=False, repr=False)
class Measure(ABC, Generic[R, F]):
    """A fit, as a prediction for each unit: a row of numbers from which its loss follows.

    Losses come as two columns: a unit's loss, and the number of cases that it stands for. The
    figure is a function of the ratio of their sums.
    """

    figure: ClassVar[Figure]
    coefficients: ClassVar[Mapping[str, str]]
    """The title of each coefficient of agreement. The terminal quotes the first two."""
    units_are_linked: ClassVar[bool] = False
    """Whether a known answer bears on other units even if the model learns nothing from it."""
    classes_exclude: ClassVar[bool] = True
    """Whether the `class_probabilities` of a unit add up to 1."""

    data: R
    fit: F
    method: BaseMethod[R, F]

    # What every kind provides

    @property
    @abstractmethod
    def predictions(self) -> Floats:
        """A row per unit."""

    @abstractmethod
    def expected(self, predictions: Floats, units: Ints | slice) -> Floats:
        """The losses that the model expects of these predictions, which are for `units`."""

    @abstractmethod
    def observed(self, predictions: Floats, units: Ints) -> Floats:
        """The losses of these predictions against the known answers."""

    @abstractmethod
    def final(self, units: Ints) -> Array:
        """The fit's answers, in the form of gold."""

    @staticmethod
    @abstractmethod
    def agreeing(data: Any, level: str | None, order: Sequence[Any] | None) -> Agreeing:
        """The sums from which agreement is computed."""

    # What a kind may know better

    @property
    def confidence(self) -> Floats:
        """Per unit, the chance that its final answer is exactly right."""
        return np.where(self.data.is_known, 1, 1 - self.expected_loss)

    @property
    def is_sure(self) -> Bools:
        """Which final answers are fit to be shown to an annotator as the right ones."""
        return np.asarray((self.confidence >= SURE) & (self.data.per_unit >= FEWEST_FOR_SURE))

    @property
    def can_compare(self) -> bool:
        """Whether any answer could have been contradicted by another."""
        return bool(self.data.is_shared.any())

    @property
    def needs_gold(self) -> bool:
        """Whether the fit must learn from known answers, however they were chosen."""
        return self.method.needs.gold

    @property
    def answer_groups(self) -> Ints | None:
        """Per unit, a group by its final answer. A random sample has its share of each."""
        return None

    def overturns(self, units: Ints) -> Bools:
        """Which known answers are corrections of the fit's."""
        return np.asarray(self.observed(self.predictions[units], units)[:, 0] > 0)

    def overturn_chance(self, units: Ints) -> float:
        """The largest share of these that could be corrections, had they been drawn at random."""
        return 1 - self.usually_at_least(1 - self.expected_loss[units].mean())

    def usually_at_least(self, right: float) -> float:
        """The low end for a crowd whose errors are like most. Known answers are judged by it."""
        return float(special.expit(special.logit(np.clip(right, 1e-6, 1 - 1e-6)) - USUAL_REACH))

    def gains_from(self, taught: Floats, units: Ints) -> bool:
        """Whether to keep a fit that a review's sample taught, by its held-out predictions."""
        return True

    def presumed_loss(self, totals: Totals) -> Interval:
        """The loss on the open units by the model alone, which cannot see errors that all share."""
        loss, cases = totals.open.losses.sum(), totals.open.cases
        right, low, high = share_range(max(1 - loss / max(cases, 1e-9), 0), cases)
        return Interval(*(cases * (1 - share) for share in (right, high, low)))

    def scores(self, predictions: Floats, units: Ints) -> dict[str, float]:
        """What `evaluate` reports. Shares are in percent."""
        loss, cases = self.observed(predictions, units).sum(axis=0)
        value = self.figure.value(loss / cases if cases else np.nan)
        return {self.figure.key: float(value * (100 if self.figure.is_share else 1))}

    @staticmethod
    def explanatory_power(method: Any, data: Any, context: Context) -> dict[str, float]:
        """Figures for `compare` on how well a method explains the answers."""
        return {}

    def against(self, data: R) -> Self:
        """The same fit with other known answers, which may have added classes or units."""
        return replace(self, data=data)

    def class_probabilities(self, predictions: Floats) -> Floats | None:
        """(unit, class), for a kind that has them."""
        return None

    def least_confidence(self, figure: float) -> float:
        """The share of the final answers that are exactly right, if the figure is this poor."""
        return figure

    def own_totals(self) -> Any:
        """A named tuple of further sums over the units, for `presumed_loss` and the summary."""
        return 0

    def agreement(self, totals: Totals) -> tuple[Coefficients, list[str]]:
        """The coefficients, and remarks on them."""
        return self.agreeing(self.data, None, None).values()

    @property
    def track_scores(self) -> Floats:
        """Per answer, what it adds to its annotator's track record."""
        return np.asarray(self.fit.reliability)

    @property
    def own_quantity(self) -> Quantity | None:
        """What systems are compared by, if that is not the share of a class."""
        return None

    def presumed_mean(self, mean: Floats, poorest: float) -> Interval:
        """Where a true mean may lie if the figure is this poor, and all errors go one way."""
        return Interval(mean, mean * poorest, 1 - (1 - mean) * poorest)

    def answer_errors(self, rows: Ints) -> Floats:
        """The error of each reading that begins at these rows. Its square is a loss."""
        data, units = self.data, self.data.unit[rows]
        given, known = data.spell_readings(rows), data.spell_for(units, data.known[units])
        return (np.asarray(given, object) != np.asarray(known, object)) * 1.0

    def made_final(self) -> Self:
        """Certain of every known answer. The fit has its `held_out` predictions by now."""
        return replace(self, fit=self.fit.made_final(self.data))

    # For a kind that can count some answers for more than others

    def pull(self, say: Floats) -> Floats | None:
        """A row per unit: where its prediction moves if each answer counts for `say` more."""
        return None

    def pulled(self, predictions: Floats, pull: Floats) -> Floats:
        raise NotImplementedError

    def log_loss(self, predictions: Floats, units: Ints) -> Floats:
        """Against the known answers."""
        raise NotImplementedError

    def with_predictions(self, predictions: Floats) -> F:
        raise NotImplementedError

    # What follows

    def blind(self, of: Callable[[Floats], Floats]) -> Floats:
        """A function of each unit's prediction, as it was without the unit's own known answer."""
        values = np.array(of(self.predictions), float)
        values[self.data.is_known] = of(self.held_out)
        return values

    def share_of(self, label: int) -> Quantity:
        """The share of one class as a quantity, for a kind that has `class_probabilities`."""
        chances, held_out = self._class_chances
        predicted = chances[:, label].astype(float)
        found = np.where(self.data.is_known, predicted, np.nan)
        predicted[self.data.is_known] = held_out[:, label]
        return Quantity(found, predicted, f"share of {preview([self.data.classes[label]])}")

    @cached_property
    def _class_chances(self) -> tuple[Any, Any]:
        return self.class_probabilities(self.predictions), self.class_probabilities(self.held_out)

    def folds(self, units: Ints, count: int) -> Ints:
        """Dealt out in turn. A verdict on one prompt would give away others on the same."""
        prompt = self.data.unit_prompt
        return np.asarray(pd.factorize(units if prompt is None else prompt[units])[0] % count)

    @cached_property
    def expected_losses(self) -> Floats:
        return self.expected(self.predictions, slice(None))

    @property
    def expected_loss(self) -> Floats:
        """Per unit. It is highest where a ruling or another answer is needed most."""
        return self.expected_losses[:, 0]

    @cached_property
    def held_out(self) -> Floats:
        """The prediction for each unit with a known answer, by a fit that did not see that one."""
        data, fit = self.data, self.fit
        if fit.held_out is not None or not data.is_known.any():
            return self.predictions[:0] if fit.held_out is None else fit.held_out
        # Some stored results lack it. Their parameters did learn from the gold.
        blind = self.method.predict(data.knowing(False), fit.parameters)
        return replace(self, fit=blind).predictions[data.is_known]

    def suggestions(self, units: Ints) -> Sequence[Any]:
        """The final answers of these units, as a ruling would be written."""
        return self.data.spell(self.final(units))

    def least_sure(self, units: Ints) -> Ints:
        """The `units` whose answer is not known, from the highest expected loss down."""
        units = units[~self.data.is_known[units]]
        return units[np.argsort(-self.expected_loss[units], kind="stable")]

    def differs_from(self, other: Self, units: Ints) -> Bools:
        differs = np.column_stack([self.final(units) != other.final(units)])
        return np.asarray(differs.any(axis=1))

    def cross_predicted(self, units: Bools, refit: Callable[[R], F], context: Context) -> Floats:
        """Each of these known units by a `refit` that knew only those of the other folds."""
        fold = np.full(len(units), -1)
        dealt = np.flatnonzero(units)[np.argsort(context.rng().permutation(int(units.sum())))]
        fold[dealt] = self.folds(dealt, FOLDS)
        predictions = self.predictions[units].astype(float)
        for k in np.unique(fold[units]):
            part = replace(self, fit=refit(self.data.knowing(units & (fold != k))))
            predictions[fold[units] == k] = part.predictions[fold == k]
        return predictions


def one_each(loss: Array) -> Floats:
    """Losses of units that are one case each."""
    return np.column_stack([loss, np.ones(len(loss))])
