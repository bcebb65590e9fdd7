from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import annotrust
from annotrust.analysis.audit.remarks import needs_attention
from annotrust.report.pseudonyms import with_pseudonyms
from benchmarks.audit.simulated import answers

N_ITEMS = 600
IS_LATE = np.arange(N_ITEMS)[:, None] >= N_ITEMS / 2


def crowd(accuracy, seed=0):
    """Five annotators label every item. `accuracy` is by annotator, or by item and annotator."""
    rng = np.random.default_rng(seed)
    everyone = np.tile(np.arange(5), (N_ITEMS, 1))
    return answers(rng.integers(3, size=N_ITEMS), everyone, accuracy, 3, rng)


def timed(frame, **columns):
    """The audit, with each item labelled a minute after the last."""
    data = annotrust.read(frame)
    time = pd.Timestamp("2025-03-04") + pd.to_timedelta(data.items[data.item], unit="m")
    metadata = {"time": time.to_numpy()} | {k: f(data) for k, f in columns.items()}
    return annotrust.aggregate(replace(data, metadata=metadata)).annotators


def in_two_batches(frame, how):
    is_late = frame["item"] >= N_ITEMS / 2
    model = annotrust.aggregate(frame[~is_late]).model
    if how == "predict":
        return model.predict(frame[is_late])
    return annotrust.aggregate(frame[is_late], prior=model)


FALL = np.where(IS_LATE, [0.73, 0.88, 0.88, 0.88, 0.88], [0.91, 0.88, 0.88, 0.88, 0.88])
HARDER = np.where(IS_LATE, 0.73, 0.91)


def test_a_fall_within_a_batch_is_remarked_with_its_time():
    table = timed(crowd(FALL))

    assert table["change"].dropna().to_dict() == {0: pytest.approx(-0.18, abs=0.07)}
    remark = table.loc[0, "reason"].split("Accuracy fell from ")[1]
    when = pd.Timestamp(remark.split(" after ")[1].rstrip("."))
    assert abs(when - pd.Timestamp("2025-03-04 05:00")) < pd.Timedelta(hours=1)
    assert set(table["flag"]) == {"ok"}
    assert needs_attention(table).tolist() == [True, False, False, False, False]


@pytest.mark.parametrize("how", ["prior", "predict"])
def test_a_fall_since_earlier_batches_is_remarked_and_stored(how, tmp_path):
    result = in_two_batches(crowd(FALL), how)
    result.write(tmp_path)

    table = annotrust.load_result(tmp_path).annotators

    assert table["change"].dropna().to_dict() == {0: pytest.approx(-0.18, abs=0.07)}
    assert "in earlier batches" in table.loc[0, "reason"]
    assert with_pseudonyms(result).audit["reason"].tolist() == table["reason"].tolist()


@pytest.mark.parametrize("accuracy", [0.85, HARDER], ids=["steady", "harder items"])
def test_nobody_changes_when_all_do_alike(accuracy):
    frames = [crowd(accuracy, seed) for seed in range(4)]

    tables = [*map(timed, frames), *(in_two_batches(f, "prior").annotators for f in frames)]

    assert pd.concat(tables)["change"].notna().mean() <= 0.05


@pytest.mark.parametrize("time", ["NaT", "2025-03-04"])
def test_without_an_order_there_is_no_change(time):
    table = timed(crowd(FALL), time=lambda data: np.full(len(data), np.datetime64(time, "ns")))

    assert table["change"].isna().all()


def test_fast_work_is_remarked_and_slow_or_untimed_work_is_not():
    table = timed(
        crowd(0.85), duration=lambda data: np.array([2, 20, 12, 300, 0.0])[data.annotator]
    )

    assert table["too_fast"].tolist() == [True, False, False, False, False]
    assert "2.0 seconds per answer, where 16.0 is usual" in table.loc[0, "reason"]


def test_short_items_make_nobody_too_fast():
    frame = crowd(0.85).query("(item < 100) == (annotator < 2)")

    table = timed(frame, duration=lambda data: np.where(data.annotator < 2, 2.0, 30.0))

    assert not table["too_fast"].any()


def test_the_bar_is_judged_from_the_whole_interval():
    frame = crowd(np.array([0.97, 0.97, 0.97, 0.8, 0.6]))

    table = annotrust.aggregate(frame, min_accuracy=0.8).annotators

    assert table["bar"].tolist() == ["above"] * 3 + ["cannot-tell", "below"]
    assert table["reason"].str.contains("minimum accuracy of 80%").tolist() == [False] * 4 + [True]


def test_accuracy_is_broken_down_by_a_column_of_the_items():
    items = pd.DataFrame({"item": range(N_ITEMS), "half": 1 + IS_LATE[:, 0]})
    result = annotrust.aggregate(crowd(FALL), items=items.assign(everything=1), method="majority")

    halves = result.annotators_by("half")

    truth = FALL[[0, -1]].T.ravel()
    assert halves.index.tolist() == [(j, half) for j in range(5) for half in (1, 2)]
    assert halves["accuracy"].tolist() == pytest.approx(truth, abs=0.06)
    assert ((halves["accuracy_low"] < truth) & (truth < halves["accuracy_high"])).all()
    whole = result.annotators_by("everything").droplevel(1)
    pd.testing.assert_frame_equal(whole, result.annotators[whole.columns])
