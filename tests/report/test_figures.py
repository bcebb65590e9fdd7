from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import annotrust
from annotrust import report, simulate
from annotrust.kinds.choice.report.calibration import Hits, calibrate
from tests.support import long_table

PLOTS = [name for name in report.__all__ if name.startswith("plot_")]


@pytest.mark.parametrize("name", PLOTS)
def test_every_figure_draws_even_when_names_look_like_formulas(crowd, name):
    def rename(table):
        return table.assign(
            **{c: r"$\no{$" + table[c] for c in ("annotator", "label") if c in table}
        )

    result = annotrust.aggregate(
        rename(crowd.annotations), items=crowd.items, gold=rename(crowd.gold[::5]), method="ibcc"
    )
    arguments = result.annotators.index[:1] if name == "plot_confusion" else []

    getattr(report, name)(result, *arguments).savefig(image := BytesIO(), format="png")

    assert image.getvalue().startswith(b"\x89PNG")


def test_the_histogram_counts_every_item_by_confidence(result):
    bars = report.plot_confidence(result).axes[0].patches
    edges = [*(bar.get_x() for bar in bars), 1]

    assert [bar.get_height() for bar in bars] == list(
        np.histogram(result.measure.confidence, edges)[0]
    )
    assert sum(bar.get_height() for bar in bars) == 1000


def test_the_review_curve_adds_up_the_doubts_of_the_least_confident(result):
    checked, found = report.plot_review(result).axes[0].lines[0].get_data()
    doubts = 1 - result.items["confidence"]

    assert_allclose(found, [doubts.nlargest(n).sum() for n in checked])
    assert checked[-1] == 1000


def test_a_few_annotators_are_named_and_many_are_dots(result):
    axes = report.plot_annotators(result).axes[0]
    names = [label.get_text().split()[0] for label in axes.get_yticklabels()]
    assert_allclose(axes.collections[1].get_offsets()[:, 0], result.annotators["accuracy"][names])

    crowd = simulate.crowd("plain", 60, n_items=300, labels_per_item=5)
    axes = report.plot_annotators(annotrust.aggregate(crowd.annotations, method="ibcc")).axes[0]
    assert sum(len(line.get_xdata()) for line in axes.lines) == 60


@pytest.mark.parametrize(
    ("name", "mend"),
    [("plot_calibration", "as gold"), ("plot_topics", "as items"), ("plot_review", "Use auto")],
)
def test_a_figure_says_what_it_lacks(name, mend):
    result = annotrust.aggregate(long_table("aab", "bbb"), method="majority")

    with pytest.raises(annotrust.UnsupportedDataError, match=mend):
        getattr(report, name)(result)


def test_calibration_does_not_let_gold_vouch_for_itself(crowd):
    result = annotrust.aggregate(crowd.annotations, gold=crowd.gold, method="ibcc")
    result = replace(result, fit=replace(result.fit, held_out=None))  # As older files have it.
    blind = result.model.predict(crowd.annotations).items
    right = blind["label"] == crowd.gold.set_index("item")["label"]

    check = calibrate(result, result.data.is_known)

    assert check.overall.accuracy == pytest.approx(right.mean())
    assert check.bins[-1].accuracy == pytest.approx(right[blind["confidence"] >= 0.95].mean())
    assert check.overall.accuracy < 1
    assert "may be too kind" in report.render(result)


def test_calibration_prefers_the_held_out_posterior_and_skips_unannotated_gold(crowd):
    annotations = crowd.annotations[crowd.annotations["item"] != crowd.gold["item"][0]]
    result = annotrust.aggregate(annotations, items=crowd.items, gold=crowd.gold[:5], method="ibcc")
    held_out = 0.1 + 0.7 * np.eye(3)[result.data.gold[:5]]
    held_out[:2] = np.roll(held_out[:2], 1, axis=1)

    check = calibrate(
        replace(result, fit=replace(result.fit, held_out=held_out)), result.data.is_known
    )

    assert (check.overall.n_items, check.overall.accuracy, check.held_out) == (4, 0.75, True)


@pytest.mark.parametrize(("right", "total"), [(0, 5), (17, 20), (300, 300)])
def test_the_interval_is_wilsons(right, total):
    expected = stats.binomtest(right, total).proportion_ci(0.9, "wilson")

    assert_allclose(Hits(total, 0.5, right / total).interval, expected, atol=1e-4)
