from itertools import combinations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtri
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

import annotrust
from annotrust import simulate
from annotrust.analysis import agreement
from annotrust.kinds.choice import cohen
from annotrust.simulate import Annotator
from tests.support import long_table

SCALE = np.array([1, 2, 3, 5, 10])


def ratings(seed, *, gaps=0.3, n_items=60):
    """Items by five annotators, on an unevenly spaced scale, with NaN for no answer."""
    rng = np.random.default_rng(seed)
    step = rng.integers(5, size=(n_items, 1)) + rng.choice([-1, 0, 0, 1], (n_items, 5))
    return np.where(rng.random(step.shape) < gaps, np.nan, SCALE[step.clip(0, 4)])


def as_long(wide):
    item, annotator = np.nonzero(~np.isnan(wide))
    label = wide[item, annotator].astype(int)
    return pd.DataFrame({"item": item, "annotator": annotator, "label": label})


def value(found, name):
    return found.coefficients.loc[name, "value"]


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@pytest.mark.parametrize("seed", range(2))
def test_alpha_matches_the_krippendorff_package(level, seed):
    wide = ratings(seed)

    found = annotrust.agreement(as_long(wide), level=level)

    expected = krippendorff.alpha(wide.T, level_of_measurement=level)
    assert value(found, "krippendorff_alpha") == pytest.approx(expected)


def test_an_order_places_words_on_the_scale():
    wide, words = (
        ratings(0),
        dict(zip(SCALE, ["poor", "weak", "fair", "good", "best"], strict=True)),
    )
    frame = as_long(wide).assign(label=lambda rows: rows["label"].map(words))

    found = annotrust.agreement(frame, level="ordinal", order=list(words.values()))

    expected = krippendorff.alpha(wide.T, level_of_measurement="ordinal")
    assert value(found, "krippendorff_alpha") == pytest.approx(expected)
    with pytest.raises(annotrust.SettingError, match=r"'best'.*--order"):
        annotrust.agreement(frame, level="ordinal", order=["poor", "weak", "fair", "good"])


def test_fleiss_kappa_matches_statsmodels():
    wide = ratings(1, gaps=0)

    found = annotrust.agreement(as_long(wide))

    assert value(found, "fleiss_kappa") == pytest.approx(fleiss_kappa(aggregate_raters(wide)[0]))


def test_with_uneven_counts_every_item_weighs_the_same():
    found = annotrust.agreement(long_table("xx..", "xxxy", "yy..", "x..."))

    raw, share_of_x = (1 + 3 / 6 + 1) / 3, (1 + 3 / 4 + 0) / 3
    chance = share_of_x**2 + (1 - share_of_x) ** 2
    assert found.n_items == 3
    assert value(found, "raw_agreement") == pytest.approx(raw)
    assert value(found, "fleiss_kappa") == pytest.approx((raw - chance) / (1 - chance))


def test_cohens_kappa_matches_scikit_learn_in_blocks_of_any_size(monkeypatch):
    monkeypatch.setattr(cohen, "BLOCK_PAIRS", 50)
    monkeypatch.setattr(cohen, "BLOCK_CELLS", 20)
    wide = ratings(2)
    found = annotrust.agreement(as_long(wide))

    pairs = found.pairs()

    assert len(pairs) == 10
    for pair in pairs.itertuples():
        both = pd.DataFrame(wide[:, [pair.first, pair.second]]).dropna()
        assert pair.n_shared == len(both)
        assert pair.raw_agreement == pytest.approx((both[0] == both[1]).mean())
        assert pair.cohen_kappa == pytest.approx(cohen_kappa_score(both[0], both[1]))
        assert pair.low < pair.cohen_kappa < pair.high
    assert found.pairs(min_shared=61).empty


@pytest.mark.parametrize("min_shared", [1, 2, 5, 30])
def test_pairs_are_the_same_when_crowded_items_are_only_looked_up(monkeypatch, min_shared):
    found = annotrust.agreement(as_long(ratings(3)))
    listed = found.pairs(min_shared=min_shared)
    monkeypatch.setattr(cohen, "CROWDED", 2)

    pd.testing.assert_frame_equal(found.pairs(min_shared=min_shared), listed)
    assert len(listed) > 2


def test_an_item_that_everyone_answered_counts_for_pairs_who_also_meet_elsewhere():
    everyone = [("check", who, "x") for who in range(50_000)]
    found = annotrust.agreement([*everyone, ("a", 7, "y"), ("a", 9, "y"), ("b", 1, "x")])

    (pair,) = found.pairs(min_shared=2).itertuples()

    assert (pair.first, pair.second, pair.n_shared, pair.cohen_kappa) == (7, 9, 2, 1)
    with pytest.raises(annotrust.UnsupportedDataError, match=r"such as check.*--min-shared"):
        found.pairs(min_shared=1)


@pytest.mark.parametrize("resampled", [10_000, 300], ids=["all items", "a sample of them"])
def test_intervals_are_as_wide_as_the_spread_between_crowds(monkeypatch, resampled):
    monkeypatch.setattr(agreement, "MAX_RESAMPLED", resampled)
    panel = [Annotator.graded(0.8)] * 2
    crowds = [simulate.crowd("plain", panel, seed=seed).annotations for seed in range(60)]
    kappas = [cohen_kappa_score(rows["label"][::2], rows["label"][1::2]) for rows in crowds]

    found = annotrust.agreement(crowds[0])

    intervals = pd.concat([found.coefficients.loc[["fleiss_kappa"]], found.pairs()])
    assert_allclose(intervals["high"] - intervals["low"], 2 * 1.645 * np.std(kappas), rtol=0.25)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_sample_of_the_items_never_misses_one_that_everyone_answered(monkeypatch, seed):
    rows = simulate.crowd("plain", 600, n_items=1500, labels_per_item=2).annotations
    check = rows.drop_duplicates("annotator").assign(item="check", label=rows["label"].min())
    data = annotrust.read(pd.concat([rows, check]))
    of_all = annotrust.agreement(data).coefficients
    monkeypatch.setattr(agreement, "MAX_RESAMPLED", 300)

    of_sample = annotrust.agreement(data, seed=seed).coefficients

    assert_allclose(of_sample, of_all, atol=0.04)


@pytest.mark.parametrize(
    ("rows", "words", "is_defined"),
    [
        (["x", "y"], "one annotator", False),
        (["x.", ".y"], "no overlap", False),
        (["xx", "xx", "y."], "undefined", False),
        (["xx"] * 30 + ["xy", "yx"], "One class dominates", True),
        (["xy", "yx", "xy"], "negative", True),
    ],
)
def test_undefined_and_surprising_values_get_a_sentence(rows, words, is_defined):
    found = annotrust.agreement(long_table(*rows))

    assert words in " ".join(found.notes)
    assert np.isfinite(value(found, "krippendorff_alpha")) == is_defined


def test_agreeing_with_oneself_is_no_overlap():
    frame = pd.concat([long_table("x.", ".y")] * 2)

    assert "no overlap" in annotrust.agreement(frame, repeats="all").notes[0]


def test_ac1_matches_the_figure_that_irrcac_prints_for_gwets_four_raters():
    rows = "11.1 2232 3333 3333 2222 1234 4444 1121 2222 .555 ..11 ..3."

    found = annotrust.agreement(long_table(*rows.split()))

    assert value(found, "gwet_ac1") == pytest.approx(0.77544, abs=5e-6)


@pytest.mark.parametrize("gaps", [0, 0.6])
def test_ac1_matches_its_formula(gaps):
    rows = as_long(ratings(4, gaps=gaps))
    answers = [list(labels) for _, labels in rows.groupby("item")["label"]]
    raw = np.mean([np.mean([a == b for a, b in combinations(x, 2)]) for x in answers if x[1:]])
    shares = [np.mean([x.count(label) / len(x) for x in answers]) for label in SCALE]
    chance = sum(share * (1 - share) for share in shares) / (len(SCALE) - 1)

    found = annotrust.agreement(rows, gold={rows["item"][0]: 7})

    assert value(found, "gwet_ac1") == pytest.approx((raw - chance) / (1 - chance))


def test_without_ties_ac1_of_pairs_takes_each_side_to_win_half_the_time():
    rows = long_table(*["ll"] * 7, "lr", "rr", "l.").replace({"l": "left", "r": "right"})

    found = annotrust.agreement(rows.assign(left=rows.pop("item"), right="z"), answer="pair")

    assert value(found, "gwet_ac1") == pytest.approx((8 / 9 - 0.5) / 0.5)


@pytest.mark.parametrize("interval", [0.5, 0.95, 0.99])
def test_intervals_widen_with_their_level_as_normal_ones_do(interval):
    data = annotrust.read(as_long(ratings(0, n_items=400)))

    usual, found = annotrust.agreement(data), annotrust.agreement(data, interval=interval)

    tables = (pd.concat([each.coefficients, each.pairs()]) for each in (usual, found))
    before, after = (table.eval("high - low").mean() for table in tables)
    assert after / before == pytest.approx(ndtri((1 + interval) / 2) / ndtri(0.95), rel=0.06)
    assert f"{interval:.0%} intervals" in repr(found)


@pytest.mark.parametrize("interval", [95, 1, 0.05, np.nan, "0.95", None])
def test_an_interval_that_is_no_confidence_level_is_refused(interval):
    with pytest.raises(annotrust.SettingError, match=r"--interval.*pass 0\.95"):
        annotrust.agreement(long_table("xx", "xy"), interval=interval)


@pytest.mark.parametrize(
    "steps", [range(1, 6), ["never", "rarely", "sometimes", "often", "always"]]
)
def test_a_scale_that_is_taken_as_nominal_gets_its_other_alphas(steps):
    wide = pd.DataFrame(ratings(0)).replace(SCALE, range(5)).to_numpy()
    rows = as_long(wide).assign(label=lambda rows: np.array(steps)[rows["label"]])
    nominal, ordinal, interval = (
        krippendorff.alpha(wide.T, level_of_measurement=level)
        for level in ("nominal", "ordinal", "interval")
    )

    found, ordered = annotrust.agreement(rows), annotrust.agreement(rows, order=list(steps))

    assert (found.level, value(found, "krippendorff_alpha")) == ("nominal", pytest.approx(nominal))
    assert f"Ordinal alpha is {ordinal:.3f} and interval alpha is {interval:.3f}" in repr(found)
    assert (ordered.level, ordered.notes) == ("ordinal", ())
    assert value(ordered, "krippendorff_alpha") == pytest.approx(ordinal)
    assert not annotrust.agreement(rows, level="nominal").notes
    assert not annotrust.agreement(rows, answer="choice").notes
    assert not annotrust.agreement(annotrust.read(rows, answer="choice")).notes


def test_numbers_that_are_mere_codes_get_no_note():
    rows = simulate.crowd("plain", n_classes=5).annotations

    assert not annotrust.agreement(rows.assign(label=pd.factorize(rows["label"])[0])).notes
