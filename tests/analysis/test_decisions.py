"""Decisions from one random sample, in every kind of answer."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from ppi_py import ppi_mean_ci
from scipy import stats
from typer.testing import CliRunner

import annotrust
from annotrust import AnnotrustError, SettingError
from annotrust.cli.app import app
from annotrust.registry import KINDS
from annotrust.report.decisions import differences
from tests.kinds.studies import check_coverage
from tests.kinds.worlds import WORLDS

SKILLS = {"best": 0.95, "good": 0.9, "fair": 0.85, "poor": 0.62, "worse": 0.6}


@cache
def graded(answer):
    world = WORLDS[answer](answer, 0, n=400)
    study = world.study([(who, world.view(skill)) for who, skill in SKILLS.items()])
    who = pd.DataFrame({"annotator": list(SKILLS), "type": "model", "cost": [9, 3, 2, 1, 0]})
    return study, study.run(annotators=who, rulings=study.reviewed(sample=150, doubtful=0))


def judged(seed, n=600, lead=0.0, alike=1.0):
    """Two systems on the same prompts. The judges all overrate the system called b."""
    rng = np.random.default_rng(seed)
    items = pd.DataFrame({"item": range(n), "system": ["a", "b"] * (n // 2)})
    items["prompt"] = "p" + (items["item"] // 2).astype(str)
    is_b = items["system"].to_numpy() == "b"
    true = alike * rng.normal(size=n // 2).repeat(2) + rng.normal(0, 0.7, n) + lead * is_b
    seen = true + 0.6 * is_b + rng.normal(0, 0.4, n)
    rows = [items[["item"]].assign(annotator=j, label=seen + rng.normal(0, 0.5, n)) for j in "xyz"]
    return pd.concat(rows), items, pd.Series(true)


def reviewed(rows, items, truth, answer="rating", seed=0, **sampling):
    result = annotrust.aggregate(rows, items=items, answer=answer)
    sheet = annotrust.review(result, doubtful=0, seed=seed, **{"sample": 100} | sampling)
    sheet["ruling"] = truth[sheet["item"]].to_numpy()
    return annotrust.aggregate(rows, items=items, answer=answer, rulings=sheet), sheet


def passes(rows, truth):
    def as_class(values):
        return np.where(values > 0, "pass", "fail")

    return rows.assign(label=as_class(rows["label"])), pd.Series(as_class(truth))


# accept


@pytest.mark.parametrize("answer", KINDS)
def test_a_laxer_target_accepts_more_and_always_the_surest(answer):
    _, result = graded(answer)
    targets = (0.0001, 0.5, 1) if result.measure.figure.is_error else (0.9999, 0.9, 0.3)
    is_open, loss = ~result.data.is_known, result.measure.expected_loss

    none, some, most = (annotrust.accept(result, target=t).to_numpy() for t in targets)

    assert np.array_equal(none, ~is_open)
    assert most.all()
    assert loss[some & is_open].max(initial=0) <= loss[~some].min(initial=np.inf)


@pytest.mark.parametrize("answer", KINDS)
def test_without_a_sample_a_decision_says_how_many_to_rule_on(answer):
    blind = graded(answer)[0].blind

    for decide in (lambda: annotrust.accept(blind, target=0.5), lambda: annotrust.panel(blind)):
        with pytest.raises(AnnotrustError, match=r"Rule on 100 \w+ drawn at random"):
            decide()


def test_accepted_items_meet_the_target_though_judges_share_their_errors():
    held, shares = [], []
    for seed in range(15):
        rows, _, truth = judged(seed, n=1500)
        rows, truth = passes(rows.assign(label=rows["label"] - 0.3), truth)
        result, _ = reviewed(rows, None, truth, "choice", sample=200)
        taken = annotrust.accept(result, target=0.85) & ~result.data.is_known
        held.append(not taken.any() or (result.items["label"] == truth)[taken].mean() >= 0.85)
        shares.append(taken.mean())

    check_coverage(held)
    assert np.mean(shares) > 0.3


def test_a_sample_that_shows_unanimous_judges_wrong_leaves_nothing_settled():
    rng = np.random.default_rng(0)
    seen = pd.Series(rng.choice(["a", "b"], 600))
    truth = seen.mask(rng.random(600) < 0.4, "a")
    noise = rng.random((9, 600)) < 0.02
    rows = [seen.mask(own, "b").rename_axis("item").reset_index(name="label") for own in noise]
    rows = pd.concat(own.assign(annotator=j) for j, own in enumerate(rows))
    result = annotrust.aggregate(rows, method="dawid-skene", gold=truth.sample(100, random_state=0))

    assert (result.items["confidence"] > 0.995).mean() > 0.9
    assert annotrust.settled(result, target=0.995).sum() == 100


# means and contrast


def test_the_mean_and_its_interval_agree_with_ppi_py():
    rows, _, truth = judged(0, n=20_000)
    result, sheet = reviewed(rows, None, truth, sample=400)
    predicted, drawn = result.measure.own_quantity.predicted, sheet["item"].to_numpy()

    (mean,) = annotrust.means(result).itertuples()

    theirs = ppi_mean_ci(truth[drawn].to_numpy(), predicted[drawn], np.delete(predicted, drawn))
    np.testing.assert_allclose([mean.low, mean.high], np.ravel(theirs), atol=0.004)


def test_an_unpaired_contrast_agrees_with_ppi_py_in_each_group():
    rows, items, truth = judged(1, n=4000)
    result, _ = reviewed(rows, items, truth, sample=600)
    predicted, known = result.measure.own_quantity.predicted, result.data.is_known
    groups = [(items["system"] == name).to_numpy() for name in "ab"]

    (row,) = annotrust.contrast(result, paired_on=False).itertuples()

    parts = [
        (truth.to_numpy()[g & known], predicted[g & known], predicted[g & ~known]) for g in groups
    ]
    a, b = (np.ravel(ppi_mean_ci(*part)) for part in parts)
    assert row.difference == pytest.approx(a.mean() - b.mean(), abs=0.01)
    assert row.high - row.low == pytest.approx(np.hypot(np.ptp(a), np.ptp(b)), rel=0.06)


def test_with_everything_known_a_contrast_is_the_paired_t_interval():
    rows, items, truth = judged(2, n=200, alike=2)
    result = annotrust.aggregate(rows, items=items, answer="rating", gold=truth)

    (row,) = annotrust.contrast(result).itertuples()

    paired = stats.ttest_rel(truth[::2], truth[1::2]).confidence_interval(0.9)
    np.testing.assert_allclose([row.low, row.high], paired, atol=0.01)


@pytest.mark.parametrize("stratify", [None, "system"])
@pytest.mark.parametrize("answer", ["rating", "choice"])
def test_the_sample_undoes_a_bias_for_one_of_two_equal_systems(answer, stratify):
    held = []
    for seed in range(20):
        rows, items, truth = judged(seed, n=300)
        if answer == "choice":
            rows, truth = passes(rows, truth)
        result, _ = reviewed(rows, items, truth, answer, seed, stratify=stratify)
        (row,) = annotrust.contrast(result).itertuples()
        held.append(row.basis == "sample" and row.low < 0 < row.high)

    check_coverage(held)


def test_without_a_sample_a_shared_bias_is_not_taken_for_a_lead():
    rows, items, _ = judged(0)

    (row,) = annotrust.contrast(
        annotrust.aggregate(rows, items=items, answer="rating")
    ).itertuples()

    assert (row.basis, row.to_sample) == ("model", 100)
    assert row.difference < -0.4
    assert row.high > 0


@pytest.mark.parametrize("answer", ["choice", "multi", "rating", "spans"])
def test_means_hold_the_truth_in_every_kind(answer):
    world = WORLDS[answer](answer, 1, n=600)
    study = world.study([(who, world.view(0.8)) for who in "xyz"])
    items = pd.DataFrame({"item": range(600)}) if study.items is None else study.items
    study.items = items.assign(system=[f"s{k % 6}" for k in range(600)])
    label = {"choice": "a", "multi": "c0"}.get(answer)
    true = {"choice": world.truth[:, 0] == 0, "rating": world.truth[:, 0] + 1}
    true |= {"multi": world.truth[:, 0], "spans": world.truth.sum(axis=1)}
    true = pd.Series(true[answer]).groupby(study.items["system"]).mean()
    held = []
    for seed in range(4):
        result = study.run(rulings=study.reviewed(seed, sample=120, doubtful=0, stratify="system"))
        table = annotrust.means(result, by="system", label=label)
        held += true.between(table["low"], table["high"]).tolist()

    check_coverage(held)
    assert (table["n_sampled"] == 20).all()
    first = annotrust.contrast(result, label=label).iloc[0]
    assert first["difference"] == pytest.approx(table["mean"]["s0"] - table["mean"]["s1"])


def test_the_advised_rulings_mostly_decide_an_open_question():
    decided = []
    for seed in range(12):
        rows, items, truth = judged(seed, n=3000, lead=0.2)
        result, _ = reviewed(rows, items, truth, sample=60)
        if not pd.isna(more := annotrust.contrast(result)["to_sample"][0]) and more:
            result, _ = reviewed(rows, items, truth, sample=60 + more)
            decided.append(annotrust.contrast(result)["high"][0] < 0)

    assert len(decided) >= 4
    assert np.mean(decided) >= 0.6


def test_a_stratified_sample_is_weighed_by_the_groups_sizes(tmp_path):
    rng = np.random.default_rng(0)
    items = pd.DataFrame({"item": range(2000), "system": ["small"] * 100 + ["large"] * 1900})
    seen = pd.Series(rng.choice(["a", "b"], 2000))
    truth = seen.mask((items["system"] == "small") & (seen == "a"), "b")
    rows = pd.concat(items[["item"]].assign(annotator=j, label=seen) for j in "xy")
    project = annotrust.Project(tmp_path)
    project.aggregate(rows, items=items, method="majority")
    sheet = project.review(sample=100, doubtful=0, stratify="system")

    result = project.rule(sheet.assign(ruling=truth[sheet["item"]].to_numpy()))

    assert sheet["system"].value_counts().tolist() == [50, 50]
    for own in (result, project.add(items=items)):
        true = (own.items["label"] == truth).mean()
        assert own.summary["accuracy"]["estimate"] == pytest.approx(true, abs=0.02)
        assert own.summary["accuracy"]["basis"] == "sample"


@pytest.mark.parametrize(("alike", "n_prompts"), [(2, range(50, 51)), (0, range(75, 101))])
def test_whole_prompts_are_drawn_only_where_their_replies_are_alike(alike, n_prompts):
    _, sheet = reviewed(*judged(0, alike=alike), stratify="system")

    assert sheet["prompt"].nunique() in n_prompts


def test_a_system_that_came_after_the_sample_is_not_measured(tmp_path):
    rows, items, truth = judged(0)
    project = annotrust.Project(tmp_path)
    project.aggregate(rows, items=items, answer="rating")
    sheet = project.review(sample=100, doubtful=0)
    project.rule(sheet.assign(ruling=truth[sheet["item"]].to_numpy()))
    rows, items = (table.assign(item=table["item"] + 600) for table in (rows, items))

    result = project.add(rows, items=items.assign(system="c"))

    assert annotrust.means(result, by="system")["basis"].tolist() == ["sample", "sample", "model"]


def test_a_stratified_sheet_needs_its_column():
    rows, items, truth = judged(0, n=200)
    _, sheet = reviewed(rows, items, truth, stratify="system")

    with pytest.raises(AnnotrustError, match="drawn by the items' column"):
        annotrust.aggregate(rows, answer="rating", rulings=sheet)


@pytest.mark.parametrize("pseudonyms", [False, True])
def test_the_report_and_the_commands_say_what_the_tables_do(pseudonyms, tmp_path):
    rows, items, truth = judged(0, lead=0.8)
    _, sheet = reviewed(rows, items, truth, stratify="system")
    who = {"x": {"type": "model"}}
    result = annotrust.aggregate(rows, items=items, answer="rating", rulings=sheet, annotators=who)
    result.write(tmp_path, pseudonyms=pseudonyms)

    said = {
        command: CliRunner().invoke(app, [command, str(tmp_path), *flags]).output
        for command, *flags in map(
            str.split, ["contrast", "panel", "alt-test", "accept --target 0.7"]
        )
    }

    page = (tmp_path / "report.html").read_text()
    lead = -annotrust.contrast(result)["difference"][0]
    for text in (page, said["contrast"]):
        assert f"b has a higher mean score than a, by {lead:.3g}" in text
    for text in (page, said["panel"]):
        assert f"worth about {annotrust.panel(result).attrs['voices']:.1f} annotators" in text
    for text in (page, said["alt-test"]):
        assert "replace the people, with a margin of 0.1" in text
    accepted = annotrust.accept(result, target=0.7)
    assert f"Accept {accepted.sum() - 100} items unchecked" in said["accept"]
    assert pd.read_csv(tmp_path / "accepted.csv")["accepted"].tolist() == accepted.tolist()


@pytest.mark.parametrize("answer", ["rating", "choice"])
def test_gold_for_one_system_does_not_vouch_for_another(answer):
    rows, items, truth = judged(0)
    rows, truth = passes(rows, truth) if answer == "choice" else (rows, truth)
    gold = truth[::2].sample(120, random_state=0)

    result = annotrust.aggregate(rows, items=items, answer=answer, gold=gold)

    (row,) = annotrust.contrast(result).itertuples()
    assert row.low < 0 < row.high
    assert annotrust.means(result, by="system")["basis"].tolist() == ["sample", "model"]
    assert result.summary["n_unmeasured"] == 300
    assert (annotrust.review(result, sample=20, doubtful=0)["system"] == "b").all()


def test_a_small_system_that_the_sample_missed_stays_open():
    rows, items, truth = judged(0, n=3000)
    rows, truth = passes(rows, truth)
    _, sheet = reviewed(rows, items, truth, "choice", sample=200)
    missed = items.index[(items["system"] == "b") & ~items["item"].isin(sheet["item"])][:20]
    items.loc[missed, "system"] = "c"

    result = annotrust.aggregate(rows, items=items, rulings=sheet)

    row = annotrust.means(result, by="system").loc["c"]
    assert row["basis"] == "model"
    assert row["high"] - row["low"] > 0.4


def test_rulings_that_were_skipped_where_judges_err_make_no_winner():
    rows, items, truth = judged(0, n=2000)
    rows, truth = passes(rows, truth)
    _, sheet = reviewed(rows, items, truth, "choice", sample=200, stratify="system")
    sheet["ruling"] = sheet["ruling"].mask(
        (sheet["suggestion"] == "pass") & (sheet["ruling"] == "fail")
    )

    table = annotrust.contrast(annotrust.aggregate(rows, items=items, rulings=sheet))

    assert table["difference"][0] < -0.05
    assert table["high"][0] > 0
    assert "without a ruling" in table.attrs["warnings"][0]


@pytest.mark.parametrize(("label", "is_better"), [("pass", True), ("toxic", False), ("yes", False)])
def test_only_a_higher_pass_rate_is_called_better(label, is_better):
    rows, items, truth = judged(0, lead=1.5)
    rows, truth = (table.replace({"pass": label}) for table in passes(rows, truth))
    result, _ = reviewed(rows, items, truth, "choice")

    said = differences(result, annotrust.contrast(result, label=label)).finding

    assert said.startswith("b is better than a" if is_better else "b has a higher share")


def test_in_a_sparse_crowd_members_are_scored_on_what_they_answered():
    world = WORLDS["choice"]("choice", 0, n=600)
    asked = world.rng.random((5, 600)).argsort(axis=0) < 2
    study = world.study([(f"a{k}", world.view(0.9), own) for k, own in enumerate(asked)])

    table = annotrust.panel(study.run(rulings=study.reviewed(sample=200, doubtful=0)))

    assert table.loc[1, "low"] < 0.9 < table.loc[1, "high"]
    assert "answered only" in table.attrs["warnings"][0]


def test_a_class_must_be_named_unless_one_means_a_pass():
    rows, items, truth = judged(0, n=40)
    rows = passes(rows, truth)[0]
    result = annotrust.aggregate(rows.replace({"pass": "cat", "fail": "dog"}), items=items)

    with pytest.raises(SettingError, match=r"--label.*'cat', 'dog'"):
        annotrust.contrast(result)
    assert "'pass'" in annotrust.contrast(annotrust.aggregate(rows, items=items)).attrs["quantity"]


# panel


@pytest.mark.parametrize("answer", KINDS)
def test_the_panel_keeps_the_good_annotators_and_foresees_their_figure(answer):
    study, result = graded(answer)

    table = annotrust.panel(result)

    assert table.index.tolist() == [1, 2, 3, 4, 5]
    assert {*table.loc[2, "annotators"]} < {"best", "good", "fair"}
    assert table.loc[5, "cost"] == 15
    assert 2.5 < table.attrs["voices"] <= 5
    rows = study.annotations[study.annotations["annotator"].isin(table.loc[3, "annotators"])]
    true = study.figure(annotrust.aggregate(rows, answer=answer, items=study.items))
    assert table.loc[3, "low"] - 0.02 <= true <= table.loc[3, "high"] + 0.02


def test_a_budget_is_kept():
    table = annotrust.panel(graded("choice")[1], budget=5)

    one, two, *_ = map(set, table["annotators"])
    assert one < two == {"good", "fair"}
    assert table["cost"].max() <= 5


def test_copies_are_one_voice_and_do_not_beat_their_original():
    world = WORLDS["choice"]("choice", 0)
    view = world.view(0.8)
    study = world.study([(who, view) for who in "wxyz"])

    table = annotrust.panel(study.run(rulings=study.reviewed(sample=100, doubtful=0)))

    assert table.attrs["voices"] == pytest.approx(1)
    assert table.attrs["beats_best"] != "yes"


# alt_test


def naive_alt_test(table, model, people, distance, epsilon):
    p_values, advantages = [], []
    for person in people:
        ahead = []
        for _, row in table.dropna(subset=[model, person]).iterrows():
            if len(others := row[[p for p in people if p != person]].dropna()):
                mine, theirs = (sum(distance(row[w], o) for o in others) for w in (model, person))
                ahead.append(np.sign(mine - theirs))
        p_values.append(stats.ttest_1samp(ahead, epsilon, alternative="less").pvalue)
        advantages.append(np.mean(np.array(ahead) <= 0))
    rank = np.arange(1, len(people) + 1)
    is_under = np.sort(p_values) <= 0.05 * rank / len(people) / np.sum(1 / rank)
    return rank[is_under].max(initial=0) / len(people), np.mean(advantages)


@pytest.mark.parametrize("answer", ["choice", "rating"])
def test_the_alt_test_is_the_papers(answer):
    world = WORLDS[answer](answer, 0, n=150)
    people = [(f"p{k}", world.view(0.7 + k / 16), world.rng.random(150) < 0.7) for k in range(5)]
    study = world.study([*people, *((f"m{k}", world.view(k / 10)) for k in (7, 8, 9))])
    who = {f"m{k}": {"type": "model"} for k in (7, 8, 9)}

    found = annotrust.alt_test(study.run(annotators=who), epsilon=0.15)

    wide = study.annotations.pivot(index="item", columns="annotator", values="label")
    distance = (lambda a, b: (a - b) ** 2) if answer == "rating" else (lambda a, b: int(a != b))
    for model in who:
        expected = naive_alt_test(wide, model, [name for name, *_ in people], distance, 0.15)
        assert found.loc[model, ["winning_rate", "advantage"]].tolist() == pytest.approx(expected)
    assert found["winning_rate"].nunique() > 1


@pytest.mark.parametrize("answer", KINDS)
def test_a_good_model_may_replace_the_people_and_a_poor_one_may_not(answer):
    world = WORLDS[answer](answer, 0)
    skills = {"ann": 0.85, "bob": 0.85, "cho": 0.85, "good": 0.93, "poor": 0.55}
    study = world.study([(who, world.view(skill)) for who, skill in skills.items()])
    who = pd.DataFrame({"annotator": list(skills), "type": ["person"] * 3 + ["model"] * 2})

    table = annotrust.alt_test(study.run(annotators=who))

    assert table["passed"].to_dict() == {"good": True, "poor": False}
    with pytest.raises(AnnotrustError, match="--annotators"):
        annotrust.alt_test(study.blind)
