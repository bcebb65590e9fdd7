"""The model of ratings, against the truth of simulations and against closed forms."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import annotrust
from annotrust import simulate
from annotrust.methods.rating import Auto, crowd
from tests.support import long_table, shared


def rate(annotations, **options):
    return annotrust.aggregate(annotations, answer="rating", **options)


def error(result, truth):
    return np.sqrt(np.mean((result.items["score"][truth.index] - truth) ** 2))


def covered(result, truth):
    items = result.items.loc[truth.index]
    return truth.between(items["low"], items["high"]).mean()


@pytest.fixture(scope="module")
def raters():
    return simulate.ratings(n_items=2000, n_annotators=10, guessers=0, steps=None)


@pytest.fixture(scope="module")
def truth(raters):
    return raters.gold.set_index("item")["label"]


def test_the_habits_of_simulated_raters_are_recovered(raters):
    found, true = rate(raters.annotations).annotators, raters.habits

    assert_allclose(found["bias"], true["bias"] - true["bias"].mean(), atol=0.07)
    assert_allclose(found["scale"], true["scale"] / true["scale"].mean(), atol=0.09)
    assert_allclose(found["noise"], true["noise"], atol=0.07)
    signal = 0.9 * true["scale"]
    assert_allclose(found["correlation"], signal / np.hypot(signal, true["noise"]), atol=0.05)


def test_an_items_posterior_matches_integration_on_a_grid():
    data = annotrust.read(long_table("143"), answer="rating")
    scale, bias, noise = np.array([[1.2, 0.7, -0.4], [0.3, -0.2, 0], [0.2, 0.5, 0.9]])
    habits = crowd.Habits(scale, bias, noise, np.ones(3), np.zeros(3), np.zeros(3))
    y, ones, prior = np.array([-1.0, 0.8, 0.2]), np.ones(3), crowd.Normal(*np.array([[0.4], [0.8]]))
    t = np.linspace(-8, 8, 4001)
    errors = (y - bias - scale * t[:, None]) ** 2 / noise

    beliefs = crowd.e_step(data, y, ones, crowd.Crowd(habits, prior, ones))

    for found, seen in ((beliefs.items, errors), (beliefs.others, errors[:, 1:])):
        density = np.exp(-((t - 0.4) ** 2 / 0.8 + seen.sum(axis=1)) / 2)
        mean = np.average(t, weights=density)
        variance = np.average((t - mean) ** 2, weights=density)
        assert_allclose([found.mean[0], found.variance[0]], [mean, variance])


@pytest.mark.parametrize("method", ["mean", "median"])
def test_the_baselines_are_plain_whatever_is_known(raters, truth, method):
    expected = raters.annotations.groupby("item")["label"].agg(method)

    scores = rate(raters.annotations, method=method, gold=truth[:30] + 1).items["score"]

    assert_allclose(scores[30:], expected[scores.index[30:]], atol=1e-9)
    assert_allclose(scores[:30], truth[:30] + 1)


def test_guessers_do_little_harm_and_are_flagged():
    raters = simulate.ratings(n_items=600, per_item=5, guessers=1 / 3)
    truth, guesses = raters.gold.set_index("item")["label"], raters.habits["guesses"]

    result = rate(raters.annotations)

    assert error(result, truth) < 0.8 * error(rate(raters.annotations, method="mean"), truth)
    assert list(result.annotators["flag"] == "spammer") == list(guesses)
    reliability = result.annotations.groupby("annotator")["reliability"].mean()
    assert reliability[guesses].max() < 0.25 < 0.6 < reliability[~guesses].min()


def test_each_fault_gets_its_flag(raters):
    wide = raters.annotations.pivot(index="item", columns="annotator", values="label")
    wide = wide.assign(a1=6 - wide["a1"], a2=wide["a2"] + 2, a3=wide["a3"] * 0 + 3, twin=wide["a4"])
    wide["new"] = wide["a5"].dropna()[:5] + 0.1

    flags = rate(wide.stack().dropna().reset_index(name="label")).annotators["flag"]

    assert flags[flags != "ok"].to_dict() == {
        "a1": "adversarial",
        "a2": "biased",
        "a3": "spammer",
        "a4": "copier",
        "twin": "copier",
        "new": "too-few",
    }


def test_teams_with_items_of_different_levels_keep_that_difference(raters, truth):
    team = raters.annotations["item"].map(truth > 3).astype(str)
    apart = raters.annotations.assign(annotator=raters.annotations["annotator"] + team)

    assert error(rate(apart), truth) < error(rate(apart, method="mean"), truth)


def test_a_lenient_team_is_corrected_by_the_items_that_it_shares(raters, truth):
    table = raters.annotations
    own = table["item"].map(truth.index.get_loc)
    is_lenient = np.where(own % 10 == 0, np.arange(len(table)) % 2, own % 2)
    table = table.assign(
        annotator=table["annotator"] + is_lenient.astype(str), label=table["label"] + is_lenient
    )

    bias = rate(table).annotators["bias"]

    assert bias.filter(regex="1$").mean() - bias.filter(regex="0$").mean() == pytest.approx(1, 0.2)


def test_intervals_cover_the_consensus_without_shared_error(raters, truth):
    consensus = 3 + (truth - 3) * raters.habits["scale"].mean() + raters.habits["bias"].mean()

    result = annotrust.aggregate(raters.annotations, method=Auto(shared_error=0))

    assert covered(result, consensus) == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize(("slope", "shift"), [(1, 0), (1.3, -2), (25, -25)])
def test_gold_fixes_the_scale_and_measures_the_error(raters, truth, slope, shift):
    truth = slope * truth + shift
    gold, rest = truth[:80], truth[80:]

    result = rate(raters.annotations, gold=gold)

    scores, claim = result.items["score"][rest.index], result.summary["error"]
    assert error(result, rest) < 1.05 * rest.std() * np.sqrt(1 - scores.corr(rest) ** 2)
    assert claim["basis"] == "sample" and claim["low"] < error(result, rest) < claim["high"]
    assert covered(result, rest) == pytest.approx(0.9, abs=0.06)
    assert_allclose(result.model.predict(result.data).items["score"][80:], scores, atol=0.2 * slope)


def test_gold_in_another_unit_leaves_no_steps(tmp_path):
    raters = simulate.ratings(n_items=60)
    rate(raters.annotations, gold=20 * raters.gold.set_index("item")["label"][:20]).write(tmp_path)

    result = annotrust.load_result(tmp_path)

    assert "label" not in result.items and "label" not in result.model.predict(result.data).items


def test_gold_the_wrong_way_round_leaves_the_order_and_says_so(raters, truth):
    result = rate(raters.annotations, gold=6 - truth[:30])

    assert result.items["score"][30:].corr(truth[30:]) > 0.9
    assert "do not rise with the ratings" in result.summary["warnings"][0]


def test_content_helps_where_it_tells_and_is_ignored_where_it_does_not():
    raters, rng = simulate.ratings(n_items=400, per_item=2), np.random.default_rng(0)
    truth = raters.gold.set_index("item")["label"]
    telling = pd.DataFrame({"item": truth.index, "x": rng.normal(truth, 0.4)})
    idle = telling.assign(x=rng.permutation(telling["x"]), text=[f"w{k}" for k in range(400)])
    alone = rate(raters.annotations)

    helped, unmoved = (rate(raters.annotations, items=items) for items in (telling, idle))

    assert error(helped, truth) < 0.8 * error(alone, truth)
    assert_allclose(unmoved.items["score"], alone.items["score"])
    assert helped.model.predict(items=telling).items["score"].corr(truth) > 0.85


def test_a_slip_off_the_scale_is_left_out_with_a_warning(raters):
    clean = raters.annotations[:400]
    slipped = clean.assign(label=clean["label"].mask(clean.index == 5, 555))

    result = rate(slipped)

    assert_allclose(result.items["score"], rate(clean.drop(5)).items["score"], atol=0.1)
    assert any("555 on item 't2'" in warning for warning in result.summary["warnings"])


def test_without_overlap_or_disagreement_the_scores_are_the_ratings():
    assert list(rate(long_table("1.", "5.", ".2", ".3")).items["score"]) == [1, 5, 2, 3]
    assert list(rate(long_table(*["111", "555", "222"] * 9)).items["score"][:3]) == [1, 5, 2]
    assert list(rate(long_table("33", "33")).items["score"]) == [3, 3]


def test_film_ratings_beat_the_mean_and_gold_makes_the_intervals_cover():
    folder = shared("data/ratings/movie-ratings")
    truth = pd.read_csv(folder / "gold.csv").set_index("item")["label"]
    gold = truth.sample(50, random_state=0)

    result, rest = rate(folder / "annotations.csv", gold=gold), truth.drop(gold.index)

    assert result.items["score"].corr(rest, method="spearman") > 0.975
    assert covered(result, rest) > 0.85


def test_a_prediction_off_the_models_steps_opens_again(tmp_path):
    frame = simulate.ratings(n_items=40).annotations
    judged = rate(frame).model.predict(frame.replace({"label": {2: 2.5}}))

    judged.write(tmp_path)

    assert annotrust.load_result(tmp_path).items.equals(judged.items)


@pytest.mark.parametrize(("unit", "slip"), [(1, 7), (1, -3), (20, 4400)])
def test_a_known_score_far_from_the_scale_or_the_others_is_refused(unit, slip):
    raters = simulate.ratings()
    gold = raters.gold[:30].assign(label=raters.gold["label"] * unit)
    assert rate(raters.annotations, gold=gold).summary["error"]["basis"] == "sample"

    gold.loc[12, "label"] = slip
    with pytest.raises(annotrust.InputError, match=f"row 12: the score '{slip}"):
        rate(raters.annotations, gold=gold)


def test_a_rare_high_score_is_taken_where_ratings_reach_that_far():
    """As with emotions in headlines: most items have next to none, and raters miss some."""
    rng = np.random.default_rng(0)
    item = np.repeat(np.arange(200), 4)
    truth = np.where(np.arange(200) < 180, rng.uniform(0, 4, 200), rng.uniform(40, 90, 200))
    label = truth[item] + rng.normal(0, 1, 800)
    rows = pd.DataFrame({"item": item, "annotator": np.tile(list("abcd"), 200), "label": label})
    rulings = pd.DataFrame({"item": range(30), "ruling": [*truth[:29], 51]})

    assert rate(rows, rulings=rulings).items.loc[29, "score"] == 51


def test_gold_for_only_the_best_items_moves_no_other_score():
    raters = simulate.ratings()
    best = raters.gold.nlargest(40, "label")

    before, after = rate(raters.annotations), rate(raters.annotations, gold=best)

    assert after.items.drop(best["item"]).equals(before.items.drop(best["item"]))
    assert after.summary["error"]["basis"] == "model"


def test_wild_rulings_do_not_cancel_the_error_that_a_sample_found():
    raters = simulate.ratings(steps=11)
    gold, rest = raters.gold[:60], raters.gold[60:]
    slips = rest.nlargest(3, "label").assign(label=1)

    before = rate(raters.annotations, gold=gold).summary
    after = rate(raters.annotations, gold=gold, rulings=slips).summary

    assert after["error"]["estimate"] > 0.85 * before["error"]["estimate"]
    assert "Check them for slips" in after["alerts"][0]


def test_scores_are_judged_only_against_gold_in_their_own_unit():
    raters = simulate.ratings()
    percent = raters.gold.assign(label=25 * (raters.gold["label"] - 1))
    plain, taught = rate(raters.annotations), rate(raters.annotations, gold=percent[:100])

    for result, gold in ((plain, percent), (taught, raters.gold)):
        with pytest.raises(annotrust.UnsupportedDataError, match="another unit"):
            annotrust.evaluate(result, gold)
    error = annotrust.evaluate(taught, percent).loc["error", "value"]
    assert error == pytest.approx(25 * annotrust.evaluate(plain, raters.gold).iloc[0, 0], rel=0.15)
    table = annotrust.compare(raters.annotations, answer="rating", gold=percent, use_gold=True)
    assert table["error"].dropna().index.tolist() == ["auto"]
