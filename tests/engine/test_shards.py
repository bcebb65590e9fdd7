import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import annotrust
from annotrust import simulate
from annotrust.core.threads import thread_count
from annotrust.engine import shards
from annotrust.engine.em import run_em


@pytest.mark.parametrize("method", ["majority", "one-coin", "dawid-skene", "ibcc", "mace", "auto"])
def test_threads_change_nothing_and_cuts_only_the_rounding(method, monkeypatch):
    crowd = simulate.crowd("text", 12, n_items=300, labels_per_item=4)
    data = annotrust.read(crowd.annotations, items=crowd.items, gold=crowd.gold[::20])

    def fit(threads):
        monkeypatch.setenv("ANNOTRUST_THREADS", str(threads))
        result = annotrust.aggregate(data, method=method)
        return np.append(result.fit.posterior, result.measure.expected_accuracy)

    whole = fit(1)
    monkeypatch.setattr(shards, "MIN_SHARD_SIZE", 100)

    assert len(shards.LocalShards(data).shards) == 8
    assert_array_equal(fit(1), threaded := fit(3))
    assert_allclose(threaded, whole, atol=1e-4)


def test_a_thread_count_that_is_no_number_is_refused(monkeypatch):
    monkeypatch.setenv("ANNOTRUST_THREADS", "many")

    with pytest.raises(annotrust.SettingError, match="ANNOTRUST_THREADS"):
        thread_count()


def test_running_out_of_rounds_is_not_convergence():
    def halve(state):
        return state / 2, state / 2

    assert run_em(halve, 8.0, max_iter=9, tol=0.6).history == (4, 2, 1, 0.5)
    assert run_em(halve, 8.0, max_iter=4, tol=0.6).converged
    assert not run_em(halve, 8.0, max_iter=3, tol=0.6).converged
