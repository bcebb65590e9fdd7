"""Kernels give the same in NumPy as in machine code, and in single precision nearly so."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import annotrust
from annotrust import simulate
from annotrust.engine import jit, scalars, shards
from annotrust.methods import resolve
from annotrust.methods.auto import counts
from annotrust.methods.frames.base import Context


@given(st.floats(-700, 700))
@example(0.0)
def test_the_series_for_exp_is_the_c_librarys_to_ten_digits(x):
    assert scalars.exp(x) == pytest.approx(math.exp(x), rel=1e-10, abs=0)


@given(st.floats(1e-307, 1e307) | st.floats(0.5, 2))
@example(1.0)
def test_the_series_for_log_is_the_c_librarys_to_ten_digits(x):
    assert scalars.log(x) == pytest.approx(math.log(x), rel=1e-10, abs=0)


def test_an_impossible_class_gets_no_probability_at_all():
    assert scalars.exp(-math.inf) == scalars.exp(-1e300) == 0


def eventful(n_classes):
    """Items with 0 to 15 votes, gold, content, a copy, a rule and batches of different mixes."""
    rng = np.random.default_rng(n_classes)
    crowd = simulate.crowd("plain", 13, n_items=240, n_classes=n_classes)
    truth = crowd.gold.set_index("item")["label"]
    rows = crowd.annotations
    item, who = (pd.factorize(rows[name])[0] for name in ("item", "annotator"))
    in_batch = (who > 2) | (rows["item"].map(truth) == truth.min())
    rows = rows[in_batch & (who < np.array([0, 1, 6, 13])[item % 4])]
    copy = rows[rows["annotator"] == rows["annotator"].mode()[0]].assign(annotator="copy")
    fired = truth.index[truth == truth.min()][1:]
    rule = pd.DataFrame({"item": fired, "annotator": "rule", "label": truth.min()})
    size = pd.factorize(truth)[0] + rng.normal(size=len(truth))
    items = pd.DataFrame({"item": truth.index, "size": size})
    return annotrust.read(pd.concat([rows, copy, rule]), items=items)


def figures(data, method):
    """All that the kernels work out. Gold is put in directly, so that only one fit is made."""
    known = np.arange(data.n_items) % 50 == 3
    data = replace(data, gold=np.where(known, 0, data.gold).astype(np.int32))
    method = resolve(method, max_iter=3)
    fit = method.fit(data, Context())
    steps = np.vstack([*method.contributions(data, fit, np.arange(8))])
    return fit.posterior, fit.expected_accuracy, fit.history, steps, *fit.item_columns.values()


@pytest.mark.parametrize(
    ("method", "n_classes", "own_cells"),
    [
        ("auto", 3, 10**6),
        ("auto", 3, 0),
        ("auto", 9, 10**6),
        ("dawid-skene", 3, 0),
        ("dawid-skene", 9, 0),
        ("mace", 9, 0),
    ],
)
def test_numpy_and_machine_code_agree(monkeypatch, method, n_classes, own_cells):
    data = eventful(n_classes)
    monkeypatch.setattr(counts, "MAX_OWN_CELLS", own_cells)
    monkeypatch.delenv("ANNOTRUST_ALWAYS_COMPILE", raising=False)
    monkeypatch.setattr(jit, "CALL_COST", 0)
    in_numpy = figures(data, method)
    monkeypatch.setattr(jit, "MAX_UNCOMPILED", 0)

    compiled = figures(data, method)

    for one, other in zip(in_numpy, compiled, strict=True):
        assert_allclose(one, other, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("answer", ["pair", "spans"])
def test_the_other_kinds_kernels_agree_too(monkeypatch, answer):
    crowd = simulate.pairs(n_comparisons=300) if answer == "pair" else simulate.spans(n_items=60)
    data = annotrust.read(crowd.annotations, items=getattr(crowd, "items", None), answer=answer)
    monkeypatch.delenv(jit.ALWAYS, raising=False)
    monkeypatch.setattr("annotrust.methods.spans.tagger.MAX_UNCOMPILED", 10_000)
    in_numpy = annotrust.aggregate(data).annotations["reliability"]
    monkeypatch.setenv(jit.ALWAYS, "1")

    assert_allclose(annotrust.aggregate(data).annotations["reliability"], in_numpy, atol=1e-5)


@pytest.mark.parametrize("method", ["auto", "majority"])
def test_a_huge_table_is_held_in_single_precision_and_says_the_same(monkeypatch, tmp_path, method):
    crowd = simulate.crowd("plain", 6, n_items=200, n_classes=4, labels_per_item=3)
    exact = annotrust.aggregate(crowd.annotations, gold=crowd.gold[:40], method=method)
    monkeypatch.setattr(shards, "HUGE_TABLE", 0)

    annotrust.aggregate(crowd.annotations, gold=crowd.gold[:40], method=method).write(tmp_path)

    huge = annotrust.load_result(tmp_path)
    assert huge.fit.posterior.dtype == np.float32
    assert_allclose(huge.probabilities, exact.probabilities, atol=1e-4)
    assert_allclose(huge.annotators["accuracy"], exact.annotators["accuracy"], atol=1e-4)
    assert_allclose(annotrust.shares(huge)["low"], annotrust.shares(exact)["low"], atol=1e-4)


@pytest.mark.parametrize("sizes", [[200], [1] * 200, [*range(1, 19), 29]])
def test_a_file_of_200_rows_is_never_compiled(monkeypatch, sizes):
    monkeypatch.delenv("ANNOTRUST_ALWAYS_COMPILE", raising=False)
    rows = np.arange(200)
    item = np.repeat(np.arange(len(sizes)), sizes)
    data = annotrust.read(pd.DataFrame({"item": item, "annotator": rows, "label": rows // 2}))

    (shard,) = shards.LocalShards(data).shards

    assert jit._is_small(shard)


def test_no_shard_of_a_large_data_set_is_left_to_numpy(monkeypatch):
    monkeypatch.setattr(jit, "MAX_UNCOMPILED", 5 * shards.MIN_SHARD_SIZE)
    rows = np.arange(2 * shards.MIN_SHARD_SIZE)
    data = annotrust.read(
        pd.DataFrame({"item": rows // 2, "annotator": rows % 2, "label": rows % 2})
    )

    parts = shards.LocalShards(data).shards

    assert [jit._is_small(part) for part in parts] == [False, False]


def test_settled_items_among_many_classes_change_next_to_nothing(monkeypatch):
    crowd = simulate.crowd("plain", 120, n_items=1500, n_classes=300, labels_per_item=5)
    monkeypatch.setenv(jit.ALWAYS, "1")
    quick = annotrust.aggregate(crowd.annotations)
    monkeypatch.setattr("annotrust.methods.auto.em.SETTLED", 0)

    full = annotrust.aggregate(crowd.annotations)

    assert quick.summary["history"] != full.summary["history"]
    assert_allclose(quick.probabilities, full.probabilities, atol=0.01)
    assert_allclose(quick.measure.expected_accuracy, full.measure.expected_accuracy, atol=0.03)
