"""The model for comparisons, checked against other routes to the same figures."""

from functools import cache

import krippendorff
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression

import annotrust
from annotrust import simulate
from annotrust.methods.pair import crowd, graph


def aggregate(frame, **options):
    return annotrust.aggregate(frame, answer="pair", **options)


@cache
def simulated():
    truth = simulate.pairs(n_items=100, n_annotators=20, n_comparisons=8000)
    return truth, aggregate(truth.annotations)


def two_leagues():
    frame = simulate.pairs(n_items=6, n_annotators=4, n_comparisons=200, ties=0).annotations
    other = frame[:100].assign(**{c: "u" + frame[c][:100] for c in ("left", "right", "label")})
    return pd.concat([frame, other])


def test_the_gradient_matches_finite_differences():
    small = simulate.pairs(n_items=6, n_annotators=3, n_comparisons=50, ties=0.5)
    data = annotrust.read(small.annotations, answer="pair", gold=small.gold[:3])
    objective = crowd.Objective(data, (crowd.SCORES, crowd.SKILLS, crowd.BIASES))
    x = np.random.default_rng(0).normal(0, 0.7, 2 * (6 + 3 + 3) + 1)

    expected = optimize.approx_fprime(x, lambda x: objective(x)[0], 1e-7)

    assert_allclose(objective(x)[1], expected, atol=1e-4)


def test_bradley_terry_is_a_ridge_logistic_regression_with_its_curvature():
    frame = two_leagues()
    items = aggregate(frame, method="bradley-terry").items
    design = (pd.get_dummies(frame["left"]) * 1 - pd.get_dummies(frame["right"]))[items.index]
    x, y = design.to_numpy(float), frame["label"] == frame["left"]

    peer = LogisticRegression(C=1.5**2, fit_intercept=False, tol=1e-10).fit(x, y)
    p = peer.predict_proba(x)[:, 1]
    covariance = np.linalg.inv(x.T * (p * (1 - p)) @ x + np.eye(12) / 1.5**2)
    centre = np.eye(12) - np.equal.outer(*[items["group"].to_numpy()] * 2) / 6

    assert_allclose(items["score"], peer.coef_[0], atol=1e-3)
    deviation = np.sqrt(np.diag(centre @ covariance @ centre))
    assert_allclose(items["high"] - items["score"], 1.645 * deviation, rtol=1e-2)


def test_win_rate_counts_a_tie_as_half():
    frame = pd.DataFrame(
        {"annotator": "a", "left": [*"xxy"], "right": [*"yzz"], "label": ["x", "tie", "y"]}
    )

    assert aggregate(frame, method="win-rate").items["score"].tolist() == [0.75, 0.5, 0.25]


def test_scores_ranks_and_habits_are_recovered_within_their_intervals():
    truth, result = simulated()
    items, annotators, habits = result.items, result.annotators, truth.habits
    unit = np.average(habits["skill"], weights=annotators["n_annotations"])
    score = unit * truth.gold.set_index("item")["label"]

    assert 0.82 < score.between(items["low"], items["high"]).mean() < 0.98
    assert score.rank(ascending=False).between(items["rank_low"], items["rank_high"]).mean() > 0.82
    assert_allclose(annotators["skill"], habits["skill"] / unit, atol=0.35)
    assert_allclose(annotators["side_bias"], habits["side_bias"], atol=0.3)
    assert ((annotators["flag"] == "spammer") == habits["guesses"]).all()


def test_the_intervals_of_a_group_too_large_to_invert_are_close_to_the_exact_ones(monkeypatch):
    truth, exact = simulated()
    monkeypatch.setattr(graph, "MAX_INVERTED", 10)

    assert_allclose(aggregate(truth.annotations).fit.variance, exact.fit.variance, rtol=0.1)


def test_win_probabilities_match_fresh_comparisons():
    frame = simulated()[0].annotations
    result, fresh = aggregate(frame[:4000]), frame[4000:]
    won = (fresh["label"] == fresh["left"]) + (fresh["label"] == "tie") / 2

    p = result.win_probability(fresh["left"], fresh["right"], annotator=fresh["annotator"])

    by_fifth = pd.DataFrame({"p": p, "won": won}).groupby(pd.qcut(p, 5), observed=True).mean()
    assert_allclose(by_fifth["p"], by_fifth["won"], atol=0.04)
    assert result.win_probability("t1", "t2") == pytest.approx(
        1 - result.win_probability("t2", "t1")
    )


def test_the_audit_names_who_is_reversed_and_who_favours_a_side():
    frame = simulated()[0].annotations.copy()
    loser = frame["left"].where(frame["left"] != frame["label"], frame["right"])
    who, sometimes = frame["annotator"], frame.index % 5 < 2
    frame["label"] = frame["label"].mask(who == "a5", loser).mask(who == "a6", frame["right"])
    frame["label"] = frame["label"].mask((who == "a7") & sometimes, frame["left"])

    audit = aggregate(frame).annotators.loc[["a5", "a6", "a7"]]

    assert audit["flag"].tolist() == ["adversarial", "spammer", "biased"]
    assert "right 100%" in audit.loc["a6", "reason"]


def test_better_items_on_the_left_of_separate_tasks_are_no_side_bias():
    rng, task = np.random.default_rng(0), np.repeat(np.arange(300), 4)
    left_wins = rng.random(1200) < special.expit(rng.normal(1.5, 2, 300)[task])
    frame = pd.DataFrame(
        {"item": task, "annotator": [*"abcd"] * 300, "label": np.where(left_wins, "A", "B")}
    )

    result = aggregate(frame)

    assert (result.annotators["flag"] == "ok").all()
    clear = result.pairs.query("left_votes != right_votes")
    assert ((clear["winner"] == clear["left"]) == (clear["left_votes"] > 2)).all()


def test_groups_that_never_met_are_ranked_apart_and_route_links_them():
    listed = pd.DataFrame({"item": ["t1", "new"], "text": "a reply"})
    result = aggregate(two_leagues(), items=listed)
    items = result.items

    assert items.groupby("group")["rank"].max().tolist() == [6, 6, pd.NA]
    assert np.isnan(
        [result.win_probability("t1", "ut1"), result.lead_probability("t1", "new")]
    ).all()
    assert any("2 groups" in warning for warning in result.summary["warnings"])
    plan = annotrust.route(result, budget=10).assign(label="tie").drop(columns="gain")
    assert aggregate(pd.concat([two_leagues(), plan])).items["group"].tolist() == [1] * 13


def test_route_keeps_to_its_terms_and_asks_no_guesser():
    truth, result = simulated()
    allowed = truth.annotations[["left", "right"]][:30]

    plan = annotrust.route(result, budget=60, capacity=5, costs={"a9": 2}, candidates=allowed)

    def unordered(table):
        return [frozenset(pair) for pair in zip(table["left"], table["right"], strict=True)]

    assert len(plan) + (plan["annotator"] == "a9").sum() == 60
    assert plan["annotator"].value_counts().max() == 5
    assert not truth.habits["guesses"][plan["annotator"]].any()
    assert set(unordered(plan)) <= set(unordered(allowed))
    seen = set(zip(unordered(truth.annotations), truth.annotations["annotator"], strict=True))
    assert len(set(zip(unordered(plan), plan["annotator"], strict=True)) - seen) == len(plan)


def test_rulings_are_final_and_a_sample_measures_the_fit_without_them(tmp_path):
    frame = simulate.pairs(n_items=30, n_comparisons=300).annotations
    before = aggregate(frame)
    sheet = annotrust.review(before, sample=20, doubtful=0)
    other = sheet["suggestion"].map({"left": "right", "right": "left"})
    sheet["ruling"] = sheet["suggestion"].mask(sheet.index < 5, other)
    sheet.to_csv(tmp_path / "sheet.csv", index=False)

    after = aggregate(frame, rulings=tmp_path / "sheet.csv")

    ruled = sheet.merge(after.pairs, on=["left", "right"])
    assert (ruled["winner"] == ruled["left"].where(ruled["ruling"] == "left", ruled["right"])).all()
    # A quarter of the sample was wrong, and the ruled pairs now count as right.
    assert after.summary["accuracy"]["estimate"] == pytest.approx(0.77, abs=0.05)
    assert after.summary["accuracy"]["basis"] == "sample"


def test_alpha_matches_the_peer_with_every_pair_taken_both_ways_round():
    rng = np.random.default_rng(0)
    votes = np.where(
        rng.random((3, 400)) < 0.6, rng.integers(3, size=400), rng.integers(3, size=(3, 400))
    )
    labels = pd.DataFrame(np.array(["B", "tie", "A"])[votes.T], columns=[*"abc"])

    found = annotrust.agreement(labels.assign(left=range(400), right=-1), answer="pair")

    expected = krippendorff.alpha(np.hstack([votes, 2 - votes]), level_of_measurement="nominal")
    assert found.coefficients.loc["krippendorff_alpha", "value"] == pytest.approx(
        expected, abs=1e-3
    )


def test_answers_that_are_given_four_times_over_narrow_no_interval():
    frame = simulate.pairs(n_items=10, n_annotators=300, n_comparisons=1500, guessers=0).annotations

    once, repeated = (aggregate(pd.concat([frame] * n)).items for n in (1, 4))

    width = [(t["high"] - t["low"]).mean() / t["score"].std() for t in (once, repeated)]
    assert width[1] == pytest.approx(width[0], rel=0.2)


def test_a_pair_that_was_asked_and_skipped_links_no_groups():
    rulings = pd.DataFrame({"left": "t1", "right": ["ut1", "t2"], "ruling": ["skip", "left"]})

    result = aggregate(two_leagues(), rulings=rulings)

    assert result.summary["n_groups"] == 2 and np.isnan(result.lead_probability("t1", "ut1"))
    assert len(result.pairs) == len(aggregate(two_leagues()).pairs)


def test_a_winner_may_be_called_what_a_skip_is():
    frame = two_leagues().replace("t1", "unknown")
    gold = pd.DataFrame({"left": ["unknown"], "right": "t2", "label": "unknown"})

    assert aggregate(frame, gold=gold).summary["n_gold"] == 1
    assert aggregate(frame, gold={"t2": 1, "t3": 2, "t4": "unsure"}).summary["n_gold"] == 1
