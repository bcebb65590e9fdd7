"""Weighted votes, worked by hand, and what methods refuse."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2

import annotrust
from annotrust import simulate
from annotrust.core.content import Content
from tests.support import long_table

# The vote is x, y, x, y, x. The annotators differ from it 0, 1 and 3 times.
FRAME = long_table("xxy", "yyx", "xxy", "yxy", "xx.")
ERRORS, COUNTS = np.array([0, 1, 3]), np.array([5, 5, 4])


@pytest.mark.parametrize(
    ("name", "weights"),
    [
        ("wawa", 1 - ERRORS / COUNTS),
        ("zero-based-skill", 1 - ERRORS / COUNTS),
        ("catd", chi2.ppf(0.025, COUNTS) / (ERRORS + 1e-9)),
        ("pm", [np.log(3 / 1e-8), np.log(3), 0]),
    ],
)
def test_weights_follow_from_the_errors(name, weights):
    assert_allclose(annotrust.aggregate(FRAME, method=name).annotators["weight"], weights)


def test_gold_majority_follows_whoever_knew_the_gold():
    gold = pd.DataFrame({"item": ["i0", "i1"], "label": ["y", "x"]})
    frame = long_table("xxy.", "xyx.", "xxy.", "...x")

    result = annotrust.aggregate(frame, gold=gold, method="gold-majority")

    assert result.annotators["weight"].tolist() == [0.5, 0, 1, 0.5]
    assert_allclose(result.probabilities.loc["i2"], [1 / 3, 2 / 3])


def test_crowdlab_matches_cleanlab():
    cleanlab = pytest.importorskip("cleanlab.multiannotator")
    crowd = simulate.crowd("plain", 6, n_items=200, n_classes=3, labels_per_item=3)
    data, rng = annotrust.read(crowd.annotations, gold=crowd.gold), np.random.default_rng(0)
    own = np.array([rng.dirichlet(hint) for hint in 2 * np.eye(3)[data.gold] + 0.5])
    data = replace(annotrust.read(crowd.annotations), content=Content(probabilities=own))
    wide = np.full((data.n_items, data.n_annotators), np.nan)
    wide[data.item, data.annotator] = data.label

    theirs = cleanlab.get_label_quality_multiannotator(
        wide, own, return_weights=True, verbose=False
    )
    result = annotrust.aggregate(data, method="crowdlab")

    labels, quality = (
        theirs["label_quality"][f"consensus_{c}"] for c in ("label", "quality_score")
    )
    assert_allclose(result.fit.posterior[np.arange(200), labels], quality)
    assert result.fit.details["model_weight"] == pytest.approx(theirs["model_weight"])


@pytest.mark.parametrize(
    ("name", "options", "complaint"),
    [
        ("kos", {}, "exactly 2 classes"),
        ("vi", {"inference": "bp"}, "exactly 2 classes"),
        ("lfc", {"features": True}, "texts or features"),
        ("gold-majority", {}, "gold labels"),
        ("community-words", {"items": pd.DataFrame({"item": ["i0"], "x": [1.0]})}, "texts, but"),
    ],
)
def test_a_method_that_cannot_take_the_data_names_one_that_can(name, options, complaint):
    with pytest.raises(annotrust.UnsupportedDataError, match=f"{name} needs.*{complaint}.*auto"):
        annotrust.aggregate(long_table("xyz", "xxz"), method=name, **options)


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("mace", "inference", "vb"),
        ("minimax", "ordinal", "yes"),
        ("community", "communities", 0),
        ("catd", "alpha", 1.5),
        ("lfc", "diagonal", 0.5),
    ],
)
def test_an_impossible_option_is_refused_by_name(name, option, value):
    with pytest.raises(annotrust.SettingError, match=f"{option}.* must be"):
        annotrust.aggregate(FRAME, method=name, **{option: value})
