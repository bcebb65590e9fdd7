"""Accuracy, the verdict and shares, against the truth of judges who err together."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.stats.proportion import proportion_confint

import annotrust
from annotrust.stats.intervals import corrected_mean, wilson
from tests.support import long_table

N = 600


@pytest.fixture(scope="module")
def job():
    """Simulated judges who all pass a quarter of what should fail, which no model can see."""
    rng = np.random.default_rng(0)
    passes = rng.random(N) < np.resize([0.3, 0.6], N)
    seen = (passes | (rng.random(N) < 0.25))[:, None] ^ (rng.random((N, 3)) < 0.12)
    truth = pd.Series(np.where(passes, "y", "n"), [f"i{i}" for i in range(N)])
    items = pd.DataFrame({"item": truth.index, "system": ["old", "new"] * (N // 2)})
    data = annotrust.read(long_table(*map("".join, np.where(seen, "y", "n"))))
    data = data.with_item_fields(items.set_index("item"))
    return data, truth, annotrust.aggregate(data, method="ibcc")


def reviewed(job, *earlier, seed=0, sample=100, doubtful=50, after=None, **options):
    data, truth, before = job
    sheet = annotrust.review(after or before, seed=seed, sample=sample, doubtful=doubtful)
    sheet["ruling"] = sheet["item"].map(truth)
    return annotrust.aggregate(data, method="ibcc", rulings=[*earlier, sheet], **options), sheet


@pytest.mark.parametrize(("hits", "size"), [(0, 10), (3, 40), (100, 100)])
def test_wilson_matches_statsmodels(hits, size):
    expected = proportion_confint(hits, size, alpha=0.1, method="wilson")

    assert_allclose(wilson(hits / size, size)[1:], expected, atol=1e-4)


def test_the_corrected_mean_is_the_fitted_line_at_the_mean_prediction():
    rng = np.random.default_rng(0)
    predicted = rng.random(80)
    found = (rng.random(80) < predicted).astype(float)

    share, size = corrected_mean(found, predicted, np.ones(80), 0.4, 10**6)

    assert share == pytest.approx(np.polyval(np.polyfit(predicted, found, 1), 0.4))
    assert size == pytest.approx(80 / (1 - np.corrcoef(predicted, found)[0, 1] ** 2), rel=0.05)


def test_a_weighted_mean_is_as_precise_as_it_says():
    """Two strata, of which the larger and worse has a quarter of the sample."""
    rng = np.random.default_rng(0)
    weights, rates = np.repeat([300 / 90, 700 / 30], [90, 30]), np.repeat([0.05, 0.3], [90, 30])
    draws = (rng.random(120) < rates for _ in range(2000))

    share, size = np.transpose(
        [corrected_mean(y * 1.0, np.zeros(120), weights, 0, 10**6) for y in draws]
    )

    assert share.mean() == pytest.approx(0.3 * 0.05 + 0.7 * 0.3, abs=0.005)
    assert np.mean(share * (1 - share) / size) == pytest.approx(share.var(), rel=0.15)


def test_measured_intervals_cover_the_truth(job):
    truth, hits = job[1], []
    for seed in range(40):
        result, _ = reviewed(job, seed=seed)
        claim, passing = result.summary["accuracy"], annotrust.shares(result).loc["y"]
        right = (result.items["label"] == truth).mean()
        hits.append(
            (
                claim["low"] <= right <= claim["high"],
                passing["low"] <= (truth == "y").mean() <= passing["high"],
                claim["high"] - claim["low"],
            )
        )

    accuracy, share, width = np.mean(hits, axis=0)
    assert min(accuracy, share) >= 0.8
    assert width < 0.14


def test_shares_say_when_they_rest_on_the_model(job):
    table = annotrust.shares(job[2])

    assert table.loc["y", "share"] > (job[1] == "y").mean() + 0.08
    assert set(table["basis"]) == {"model"}
    assert "rest on the model" in table.attrs["warnings"][0]


def test_with_every_answer_known_nothing_is_left_to_estimate(job):
    data, truth, _ = job

    result = annotrust.aggregate(data, method="ibcc", rulings=truth, target=1)

    table = annotrust.shares(result, by="system")
    counted = truth.groupby(data.item_fields["system"]).value_counts(normalize=True)
    for end in ("share", "low", "high"):
        assert_allclose(table[end], counted[table.index])
    assert result.summary["accuracy"]["low"] == 1
    assert result.summary["verdict"]["outcome"] == "met"


def test_an_unknown_column_is_refused_with_the_known_ones(job):
    with pytest.raises(annotrust.SettingError, match=r"no column 'model'.*'system'"):
        annotrust.shares(job[2], by="model")


def test_no_verdict_is_given_without_a_sample(job):
    verdict = annotrust.aggregate(job[0], method="ibcc", target=0.1).summary["verdict"]

    assert (verdict["outcome"], verdict["to_sample"]) == ("cannot tell yet", 100)


def test_following_the_advice_reaches_the_target(job):
    first, sheet = reviewed(job, target=0.93)
    verdict = first.summary["verdict"]

    second, _ = reviewed(
        job, sheet, after=first, sample=0, doubtful=verdict["to_review"], target=0.93
    )

    assert verdict["outcome"] == "not met"
    assert second.summary["verdict"]["outcome"] == "met"
    assert 0.93 < (second.items["label"] == job[1]).mean() < 1
    assert reviewed(job, target=0.7)[0].summary["verdict"]["outcome"] == "met"


def test_a_lucky_sample_does_not_promise_perfect_labels(job):
    data, truth, before = job
    is_right = before.items["label"] == truth
    lucky = truth[is_right][:60].reset_index(name="label").assign(purpose="sample")
    corrections = truth[~is_right][:30]

    result = annotrust.aggregate(
        data, method="majority", rulings=[lucky.rename(columns={"index": "item"}), corrections]
    )

    claim = result.summary["accuracy"]
    assert claim["basis"] == "sample"
    assert claim["low"] < claim["estimate"] < 1


def test_a_later_round_asks_nothing_twice_and_keeps_its_sample_random(job):
    first, sheet = reviewed(job)

    again = annotrust.review(first)

    repeated = again[again["item"].isin(sheet["item"])]
    assert again["ruling"].notna().tolist() == again["item"].isin(sheet["item"]).tolist()
    assert set(repeated["purpose"]) == {"sample"}
    assert set(repeated["item"]) <= set(sheet.query("purpose == 'doubt'")["item"])


def test_overruled_votes_and_chance_agreement_raise_alerts():
    rng = np.random.default_rng(0)
    truth = rng.random(300) < 0.5
    votes = np.column_stack([truth, truth, *(rng.random((5, 300)) < 0.9)])

    summary = annotrust.aggregate(long_table(*map("".join, np.where(votes, "y", "n")))).summary

    overruled, agreement = summary["alerts"]
    assert f"overrule {summary['changed_from_majority']} of 300 majority" in overruled
    assert "little more than chance" in agreement
    assert summary["warnings"][:2] == summary["alerts"]
