"""The measured accuracy of sets of classes, against intervals that are worked out apart."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from annotrust.analysis.multi.accuracy import estimate_accuracy

N, SAMPLED = 1000, 50


@pytest.mark.parametrize(("found", "put_right"), [(0, 0), (0, 30), (10, 0)])
def test_errors_are_the_part_of_a_widened_wilson_interval_above_zero(found, put_right):
    """The model is as sure of every item, so the sample is a plain one without replacement."""
    n_known = SAMPLED + put_right
    truth = np.ones((N, 2), dtype=bool)
    truth[:found, 0] = truth[SAMPLED:n_known, 1] = False
    row, posterior = np.arange(N), np.full((N, 2), 0.99)
    data = SimpleNamespace(n_items=N, known=truth, is_known=row < n_known, sampled=row < SAMPLED)

    claim = estimate_accuracy(
        data, SimpleNamespace(posterior=posterior, held_out=posterior[:n_known])
    )

    size = SAMPLED * (N - 1) / (N - SAMPLED)
    top = proportion_confint(found / SAMPLED * size + 0.5, size, alpha=0.1, method="wilson")[1]
    centre = N * found / SAMPLED - found - put_right
    spread = N * (top - found / SAMPLED) / stats.norm.ppf(0.95)
    errors = stats.truncnorm(-centre / spread, np.inf, centre, spread).ppf([0.5, 0.95])
    assert claim["basis"] == "sample"
    assert [claim["estimate"], claim["low"]] == pytest.approx(1 - errors / N, abs=1e-4)
    assert claim["low"] < claim["estimate"] < claim["high"] <= 1
