import json

import pandas as pd
import pytest

import annotrust
from annotrust import simulate
from annotrust.engine import shards
from tests.support import long_table


def test_counts_match_a_table_worked_by_hand():
    frame = long_table("xxx", "xxy", "xy.", "yyy")
    items = pd.DataFrame({"item": [f"i{i}" for i in range(5)], "text": list("abcde")})

    summary = annotrust.aggregate(frame, items=items, gold={"i1": "y"}, method="majority").summary

    assert summary == json.loads(json.dumps(summary, allow_nan=False))
    assert (summary["n_items"], summary["n_annotators"], summary["n_annotations"]) == (5, 3, 11)
    assert (summary["n_gold"], summary["n_unannotated"], summary["n_ties"]) == (1, 1, 2)
    assert summary["changed_from_majority"] == 1
    assert summary["expected_errors"] == pytest.approx(0.5 + 0.5)
    assert summary["classes"] == ["x", "y"]
    assert not summary["probabilistic"]
    assert "2 items ended in a tie" in summary["warnings"][-1]


def test_a_fit_that_was_cut_short_says_so():
    frame = simulate.crowd("plain", 5, n_items=100).annotations

    summary = annotrust.aggregate(frame, method="dawid-skene", max_iter=2).summary

    assert not summary["converged"]
    assert len(summary["history"]) == summary["settings"]["max_iter"] == 2
    assert "max_iter" in summary["warnings"][-1]


def test_sums_over_shards_give_the_same_summary_and_audit(monkeypatch):
    panel = [*map(simulate.Annotator.graded, [0.7, 0.8, 0.8, 0.9]), simulate.Annotator.copier(0)]
    frame = simulate.crowd("plain", panel, n_items=400, n_classes=3).annotations
    whole = annotrust.aggregate(frame, method="majority")
    agreement, annotators = whole.summary["agreement"], whole.annotators

    monkeypatch.setattr(shards, "MIN_SHARD_SIZE", 200)
    split = annotrust.aggregate(frame, method="majority")

    assert split.summary["agreement"] == pytest.approx(agreement)
    pd.testing.assert_frame_equal(split.annotators, annotators)
