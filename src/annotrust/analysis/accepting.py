"""`accept`: the final answers that may be used unchecked, by a random sample."""

import numpy as np
import pandas as pd

from annotrust.analysis.outcome import Outcome
from annotrust.analysis.totals import step_of
from annotrust.analysis.verdict import measuring_advice
from annotrust.core.arrays import Bools
from annotrust.core.errors import SettingError, UnavailableError, check_share
from annotrust.stats.intervals import Interval

MAX_TRIED = 200


def accept(result: Outcome, *, target: float | None = None) -> pd.Series:
    """Per item, or other unit: whether it is among the surest ones that together meet `target`.

    They are as many as the random sample shows to meet it with 90% confidence. The rest need a
    person. Those with a known answer are accepted too, and do not count toward the target.
    `attrs` has the `estimate` of the figure among the accepted open ones, and its `bound`.

    The units are ordered by their expected loss. At each cut, the sampled units above it give an
    interval, and the widest cut whose poor end meets the target is taken. This is no proof: where
    confidence says nothing and the accuracy is just under the target, the bound fails more often.

    Parameters
    ----------
    target
        The least accuracy or F1 that will do, or for ratings the largest error. By default it is
        the result's own.

    Examples
    --------
    >>> result = annotrust.aggregate("annotations.csv", gold="gold.csv")
    >>> for_a_person = result.items[~annotrust.accept(result, target=0.9)]
    """
    data, quality = result.data, result.quality
    if (target := result.thresholds.target if target is None else target) is None:
        raise SettingError("Say how good the accepted answers must be, with target (--target).")
    quality.figure.check_target(target)
    if quality.basis == "model":
        advice = measuring_advice(quality, result.totals, data)
        raise UnavailableError(f"Nothing can be accepted yet. {advice}")
    last, figures = _least_sure_step(result, quality.figure.mean_loss(target))
    is_accepted = step_of(result.measure.expected_loss) >= last
    is_accepted[result.to_ask_again] = False
    accepted = _by_unit(result, is_accepted | data.is_known, "accepted")
    accepted.attrs = {"target": target, **dict(zip(("estimate", "bound"), figures, strict=True))}
    return accepted


def settled(result: Outcome, *, target: float = 0.95) -> pd.Series:
    """Per item, or other unit: whether the model gives its answer a chance of at least `target`.

    That says where more answers would help least. It is no promise that they are right, since the
    model cannot see errors that all annotators share: `accept` makes one. Where a random sample
    shows them to fall short of `target`, only what `accept` takes is settled.

    >>> share_done = annotrust.settled(result, target=0.95).mean()
    """
    check_share("target", target)
    is_open, quality = ~result.data.is_known, result.quality
    is_settled = is_open & (result.chance_right >= target)
    if is_settled.any() and quality.basis == "sample" and not quality.figure.is_error:
        loss = _loss_from(result, step_of(result.measure.expected_loss[is_settled]).min())
        if loss.low > quality.figure.mean_loss(target):
            is_settled &= accept(result, target=target).to_numpy()
    return _by_unit(result, is_settled | ~is_open, "settled")


def _least_sure_step(result: Outcome, allowed: float) -> tuple[float, list[float]]:
    """The widest cut whose poor end is within `allowed`, with the figure and its bound there.

    That end leaves 5% beyond it. The other 5% pay for choosing among the cuts.
    """
    data, measure, figure = result.data, result.measure, result.quality.figure
    known = np.flatnonzero(data.is_known)
    steps = np.sort(step_of(measure.expected(measure.held_out, known)[data.sampled[known], 0]))
    steps = steps[: len(steps) - figure.min_sample + 1]
    for step in np.unique([0, *steps[:: len(steps) // MAX_TRIED + 1]]):
        if (loss := _loss_from(result, step)).high <= allowed:
            return step, [float(figure.value(end)) for end in (loss.estimate, loss.high)]
    return np.inf, [np.nan, np.nan]


def _loss_from(result: Outcome, step: int) -> Interval:
    """The mean loss of the open units that are at least this sure, or NaN if there are none."""
    rest, remeasured, measure = result.totals.open, result.quality.remeasured, result.measure
    if remeasured is None or not rest.counts[step:].any():
        return Interval(np.nan, np.nan, np.nan)
    is_kept = ~result.data.is_known & (step_of(measure.expected_loss) >= step)
    kept = rest.without_least_sure(int(rest.counts[:step].sum()))
    loss, cases = remeasured(kept._replace(cases=float(measure.expected_losses[is_kept, 1].sum())))
    return Interval(*(end / cases if cases > 0 else np.nan for end in loss))


def _by_unit(result: Outcome, values: Bools, name: str) -> pd.Series:
    table = pd.DataFrame(ids := result.data.id_columns(np.arange(result.data.n_units)))
    return table.assign(**{name: values}).set_index(list(ids))[name]
