"""Pairs on prompts: a unit is two systems on one prompt."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import annotrust
from annotrust import InputError, SettingError
from benchmarks.judges import equal_systems
from tests.kinds.studies import check_coverage


def arena(seed, n_prompts=80, favoured=0.0, side_bias=0.0):
    """Three equal systems, each pair in both orders. The judges add `favoured` to system c."""
    rng = np.random.default_rng(seed)
    names = [f"p{k}" for k in range(n_prompts)], list("abc"), list("abc"), list("xyz")
    rows = pd.MultiIndex.from_product(names, names=["prompt", "left", "right", "annotator"])
    rows = rows.to_frame(index=False).query("left != right").reset_index(drop=True)
    quality = pd.Series(rng.normal(0, 1.5, 3 * n_prompts), pd.MultiIndex.from_product(names[:2]))

    def gap(table, seen=quality):
        left, right = (pd.MultiIndex.from_frame(table[["prompt", s]]) for s in ("left", "right"))
        return seen[left].to_numpy() - seen[right].to_numpy()

    seen = quality + favoured * (quality.index.get_level_values(1) == "c")
    lean = gap(rows, seen) + side_bias * (rows["annotator"] == "x") + rng.logistic(size=len(rows))
    rows["label"] = np.where(lean > 0, "left", "right")
    return rows, lambda table: np.where(gap(table) > 0, "left", "right")


def aggregate(rows, **options):
    return annotrust.aggregate(rows, answer="pair", **options)


@pytest.mark.parametrize("method", ["auto", "bradley-terry"])
def test_judges_on_one_prompt_are_not_further_prompts(method):
    results = (aggregate(equal_systems(seed, spread=3), method=method) for seed in range(30))

    check_coverage([0.05 < result.lead_probability(0, 1) < 0.95 for result in results])


def test_each_prompt_has_its_own_winner():
    rows, truth = arena(0)

    pairs = aggregate(rows).pairs

    assert len(pairs) == 3 * 80
    assert np.mean((pairs["winner"] == pairs["left"]) == (truth(pairs) == "left")) > 0.83


def test_a_single_judges_verdicts_stand_where_the_systems_are_close():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"prompt": range(300), "annotator": "j", "left": "a", "right": "b"})
    rows["label"] = rng.choice(["a", "b"], 300, p=[0.6, 0.4])

    assert aggregate(rows).pairs["winner"].tolist() == rows["label"].tolist()


def test_both_orders_show_a_side_bias():
    table = aggregate(arena(0, side_bias=2)[0]).annotators

    assert table["flag"].tolist() == ["biased", "ok", "ok"]


def test_peoples_verdicts_correct_a_bias_that_all_judges_share():
    held = []
    for seed in range(6):
        rows, truth = arena(seed, favoured=2.5)
        blind = aggregate(rows)
        sheet = annotrust.review(blind, sample=120, doubtful=0, stratify="pair")
        result = aggregate(rows, rulings=sheet.assign(ruling=truth(sheet)))
        assert blind.items.loc["c", "low"] > 0.5
        assert special.expit(result.items.loc["c", "score"]) < 0.62
        tables = result.items, annotrust.contrast(result), annotrust.means(result)
        for table, true in zip(tables, (0, 0, None), strict=True):
            if true is None:
                won = pd.Series(truth(rows) == "left").groupby(rows["left"]).mean()
                held += won.between(table["low"], table["high"]).tolist()
            else:
                held += ((table["low"] < true) & (true < table["high"])).tolist()

    check_coverage(held)


def test_with_all_verdicts_known_the_contrast_is_wins_less_losses():
    rows, truth = arena(0, n_prompts=30)
    gold = rows.query("annotator == 'x' and left > right").drop(columns="annotator")
    gold["label"] = np.where(np.arange(len(gold)) % 7, truth(gold), "tie")

    table = annotrust.contrast(aggregate(rows, gold=gold)).set_index(["second", "first"])

    lead = gold["label"].map({"right": 1, "tie": 0, "left": -1})
    expected = lead.groupby([gold["left"], gold["right"]]).mean()
    np.testing.assert_allclose(table["difference"][expected.index], expected)


def test_equal_replies_to_different_prompts_are_different_pairs():
    rows = pd.DataFrame(
        [
            (prompt, who, "Yes", "No", side)
            for prompt, side in (("Is ice cold?", "left"), ("Is fire cold?", "right"))
            for who in "xyz"
        ],
        columns=["prompt", "annotator", "response_a", "response_b", "label"],
    )

    winners = aggregate(rows).pairs.set_index("prompt")["winner"]

    assert winners.to_dict() == {"Is fire cold?": "No", "Is ice cold?": "Yes"}


def test_a_project_shows_the_prompt_and_the_replies_and_takes_rulings_on_them(tmp_path):
    rows, truth = arena(0, n_prompts=20)
    table = rows.rename(columns={"prompt": "prompt_id", "left": "model_a", "right": "model_b"})
    table["prompt"] = "Write about " + rows["prompt"]
    for column, side in (("response_a", "left"), ("response_b", "right")):
        table[column] = rows[side] + " on " + rows["prompt"]
    is_first = rows["prompt"].str.len() == 2
    table[is_first].to_csv(tmp_path / "1.csv", index=False)
    table[~is_first].to_csv(tmp_path / "2.csv", index=False)
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tmp_path / "1.csv", answer="pair")
    project.add(tmp_path / "2.csv")
    assert len(project.add(tmp_path / "2.csv").data) == len(rows)

    sheet = project.review(sample=30, doubtful=0)
    sheet.assign(ruling=truth(sheet)).to_csv(tmp_path / "ruled.csv", index=False)
    project.rule(tmp_path / "ruled.csv")

    assert (sheet["text"] == "Write about " + sheet["prompt"]).all()
    for side in ("left", "right"):
        assert (sheet[f"reply ({side})"] == sheet[side] + " on " + sheet["prompt"]).all()
    ruled = project.result.pairs.query("confidence == 1")
    assert len(ruled) == 30
    assert ((ruled["winner"] == ruled["left"]) == (truth(ruled) == "left")).all()
    with pytest.raises(InputError, match="Add the column 'prompt'"):
        project.rule(sheet.drop(columns="prompt").assign(ruling="left"))
    with pytest.raises(InputError, match="--prompt-column"):
        project.add(rows.drop(columns="prompt"))


@pytest.mark.parametrize(
    "options",
    [
        {"prompt": False},
        {"gold": {"a": 3, "b": 2, "c": 1}},
        {"gold": pd.DataFrame({"left": ["a"], "right": ["b"], "label": ["a"]})},
    ],
)
def test_a_pair_can_be_one_unit_over_all_prompts_which_still_cluster(options):
    rows, _ = arena(0)
    bare = aggregate(rows.drop(columns="prompt"), gold=options.get("gold"))

    result = aggregate(rows, **options)

    assert len(result.pairs) == 3
    assert (result.fit.variance > 1.5 * bare.fit.variance).all()
    with pytest.raises(SettingError, match="no prompts"):
        annotrust.contrast(result)


def test_a_column_of_any_name_can_be_the_prompt():
    rows, _ = arena(0, n_prompts=4)

    result = aggregate(rows.rename(columns={"prompt": "topic"}), prompt="topic")

    pd.testing.assert_frame_equal(result.pairs, aggregate(rows).pairs)


@pytest.mark.parametrize("repeats", ["distinct", "first", "last"])
def test_the_replies_stay_whichever_repeat_is_kept(repeats):
    rows = arena(0, n_prompts=3)[0].query("annotator == 'x' and left < right")
    rows = pd.concat([rows.assign(response_a="one", response_b="two")] * 2, ignore_index=True)

    sheet = annotrust.review(aggregate(rows, repeats=repeats))

    assert (sheet["reply (right)"] == "two").all()


def test_rulings_find_their_prompts_after_a_spreadsheet_has_changed_them():
    rows, _ = arena(0, n_prompts=3)
    long = "word " * 8000 + "end"
    rows["prompt"] = rows["prompt"].map({"p0": "1.10", "p1": "007", "p2": long})
    sheet = annotrust.review(aggregate(rows)).assign(ruling="left")
    sheet["prompt"] = sheet["prompt"].map({"1.10": "1.1", "007": "7", long: long[:32_767]})

    assert aggregate(rows, rulings=sheet).summary["n_rulings"] == 9
