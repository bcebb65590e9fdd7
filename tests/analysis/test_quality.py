"""The measured loss, against intervals that are worked out apart."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from annotrust.analysis.measure import one_each
from annotrust.analysis.quality import Unseen, measured_loss
from annotrust.analysis.totals import OpenUnits, step_of

N, SAMPLED = 1000, 50


def plain_sample(observed, n_sampled, is_share, n_skipped=0):
    """The model is as sure of every unit, so the sample is a plain one without replacement."""
    row, steps = np.arange(len(observed)), np.bincount(step_of(np.full(N - len(observed), 0.05)))
    rest, expected = OpenUnits(steps, 0.05 * steps, steps.sum()), one_each(np.full(len(row), 0.05))
    weights, unseen = (
        (row < n_sampled) * 1.0,
        Unseen(n_skipped, n_skipped / (n_skipped + n_sampled)),
    )
    return measured_loss(
        one_each(observed),
        expected,
        weights,
        rest,
        is_share,
        unseen,
        cluster=np.arange(len(row)),
    )[0]


def test_squared_errors_get_the_chi_squared_interval_of_a_variance():
    errors = stats.norm.ppf((np.arange(SAMPLED) + 0.5) / SAMPLED)

    estimate, low, high = plain_sample(errors**2, SAMPLED, is_share=False)

    size, mean = SAMPLED * (N - 1) / (N - SAMPLED), np.mean(errors**2)
    ends = N * mean * size / stats.chi2.ppf([0.95, 0.05], size) - SAMPLED * mean
    assert estimate == pytest.approx((N - SAMPLED) * mean, rel=1e-3)
    assert [low, high] == pytest.approx(ends, rel=0.02)


@pytest.mark.parametrize(("found", "put_right"), [(0, 0), (0, 30), (10, 0)])
def test_errors_are_the_part_of_a_widened_wilson_interval_above_zero(found, put_right):
    row = np.arange(SAMPLED + put_right)

    estimate, low, high = plain_sample((row < found) | (row >= SAMPLED), SAMPLED, is_share=True)

    size = SAMPLED * (N - 1) / (N - SAMPLED)
    top = proportion_confint(found / SAMPLED * size + 0.5, size, alpha=0.1, method="wilson")[1]
    centre = N * found / SAMPLED - found - put_right
    spread = N * (top - found / SAMPLED) / stats.norm.ppf(0.95)
    errors = stats.truncnorm(-centre / spread, np.inf, centre, spread).ppf([0.5, 0.95])
    assert [estimate, high] == pytest.approx(errors, abs=0.1)
    assert 0 <= low < estimate


def test_skipped_units_are_wrong_at_the_poor_end_and_move_nothing_else():
    wrong = (np.arange(SAMPLED) < 5) * 1.0
    plain, skipped = (plain_sample(wrong, SAMPLED, True, n_skipped) for n_skipped in (0, 10))

    assert skipped[:2] == plain[:2]
    high = proportion_confint(15, SAMPLED + 10, alpha=0.1, method="wilson")[1]
    assert skipped.high == pytest.approx(high * N - 5, rel=0.03)
