"""Gold and rulings: what each may do to the other items, and how they are read."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import annotrust
from annotrust import InputError, methods
from tests.support import long_table, shared


def panel(skills, n_items=400, seed=0):
    """Simulated annotators who each label every item, and the truth."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=n_items)
    right = rng.random((n_items, len(skills))) < skills
    rows = np.array(["n", "y"])[np.where(right, truth[:, None], 1 - truth[:, None])]
    items = [f"i{i}" for i in range(n_items)]
    return long_table(*map("".join, rows)), pd.Series(np.array(["n", "y"])[truth], items)


@pytest.fixture(scope="module")
def job():
    frame, truth = panel([0.6, 0.65, 0.7, 0.75, 0.8])
    return frame, truth, annotrust.aggregate(frame)


def choices(result, truth):
    """Ways to choose known answers that are not random."""
    items = result.items.loc[truth.index].sort_values("confidence", kind="stable")
    wrong = items["label"] != truth[items.index]
    return {
        "doubtful": items.index[:60],
        "errors among the doubtful": items.index[:100][wrong[:100]],
        "all errors": items.index[wrong],
        "confident errors": items.index[wrong][-5:],
        "confident": items.index[-60:],
        "one class": truth.index[truth == truth.iloc[0]][:60],
    }


HOW = ["doubtful", "errors among the doubtful", "all errors", "confident errors"]


@pytest.mark.parametrize("option", ["gold", "rulings"])
@pytest.mark.parametrize("how", [*HOW, "confident", "one class"])
def test_chosen_answers_fix_their_own_items_and_nothing_else(job, option, how):
    frame, truth, before = job
    chosen = truth[choices(before, truth)[how]]

    after = annotrust.aggregate(frame, **{option: chosen})

    pasted = before.probabilities.copy()
    pasted.loc[chosen.index] = (
        pd.get_dummies(chosen).reindex(columns=["n", "y"], fill_value=0) * 1.0
    )
    assert_allclose(after.probabilities, pasted)
    assert after.summary["accuracy"]["basis"] == "model"
    assert (after.summary["n_gold"], after.summary["n_rulings"]) == (0, len(chosen))
    assert any("treated as rulings" in alert for alert in after.summary["alerts"]) == (
        option == "gold"
    )
    assert "adversarial" not in set(after.annotators["flag"])


def test_corrections_to_real_data_do_not_turn_it_round():
    folder = shared("data/labels/rte")
    truth = pd.read_csv(folder / "gold.csv", dtype=str).set_index("item")["label"]
    before = annotrust.aggregate(folder / "annotations.csv")
    errors = truth[choices(before, truth)["errors among the doubtful"]]

    after = annotrust.aggregate(folder / "annotations.csv", gold=errors)

    wrong_before, wrong_after = (
        (r.items["label"][truth.index] != truth).sum() for r in (before, after)
    )
    assert wrong_after == wrong_before - len(errors)


def test_random_gold_is_nearly_never_taken_for_chosen(job):
    frame, truth, _ = job
    data = annotrust.read(frame)
    draws = [truth.sample(size, random_state=k) for k, size in enumerate([20, 50, 200] * 10)]

    results = [annotrust.aggregate(data, gold=gold, method="majority") for gold in draws]

    assert [r.summary["n_sampled"] for r in results] == [len(gold) for gold in draws]


def test_random_gold_still_shows_that_the_minority_is_right():
    frame, truth = panel([0.1, 0.1, 0.1, 0.9, 0.9])

    result = annotrust.aggregate(frame, gold=truth[:40])

    assert result.summary["n_gold"] == 40
    assert (result.items["label"] == truth[result.items.index]).mean() > 0.9


def test_control_questions_teach_but_do_not_measure():
    frame, truth = panel([0.7] * 12)
    is_control = frame["item"].isin(truth.index[:30])
    frame = frame[is_control | (np.random.default_rng(0).random(len(frame)) < 0.3)]

    summary = annotrust.aggregate(frame, gold=truth[:30], method="ibcc").summary

    assert (summary["n_gold"], summary["accuracy"]["basis"]) == (30, "model")
    assert "do not measure" in summary["alerts"][0]


def test_a_sample_ruled_only_where_it_was_wrong_measures_nothing(job):
    frame, truth, before = job
    sheet = annotrust.review(before, doubtful=0)
    true = sheet["item"].map(truth)
    sheet["ruling"] = true.where(true != sheet["suggestion"])

    summary = annotrust.aggregate(frame, rulings=sheet).summary

    assert summary["accuracy"]["basis"] == "model"
    assert "also where the suggestion is right" in summary["alerts"][0]


def test_skipped_sample_rows_are_reported(job):
    frame, truth, before = job
    sheet = annotrust.review(before, doubtful=0)
    sheet["ruling"] = sheet["item"].map(truth)[:70]

    summary = annotrust.aggregate(frame, rulings=sheet, target=0.5).summary

    assert (summary["n_sampled"], summary["accuracy"]["basis"]) == (70, "sample")
    assert "Of 100 items in the sample, 30 got no ruling" in summary["alerts"][0]
    assert "30 sampled items" in summary["verdict"]["advice"]


def test_a_fit_that_learns_gold_by_heart_is_not_measured_on_it():
    """Each annotator answers three items at random, so only leaked gold could beat chance."""
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.choice(["n", "y"], 300))
    frame = pd.DataFrame({"item": np.repeat(truth.index, 3), "label": rng.choice(["n", "y"], 900)})
    frame["annotator"] = rng.permutation(900) // 3

    result = annotrust.aggregate(frame, gold=truth[:150], method=methods.DawidSkene(smoothing=0.1))

    right = (result.items["label"] == truth).mean()
    assert result.summary["accuracy"]["low"] < right < result.summary["accuracy"]["high"]


@pytest.mark.parametrize("method", ["mace", "kos", "gold-majority"])
def test_rulings_are_final_in_every_table_and_in_predictions(job, method, tmp_path):
    frame, truth, _ = job
    against = truth[:3].map({"n": "y", "y": "n"})
    fitted = annotrust.aggregate(frame, method=method, gold=truth[100:140], rulings=against)
    fitted.write(tmp_path)

    for result in (annotrust.load_result(tmp_path), fitted.model.predict(frame, rulings=against)):
        assert result.items["label"][against.index].tolist() == against.tolist()
        rows = result.annotations.query("item in @against.index")
        is_right = rows["label"] == rows["item"].map(against)
        assert_allclose(rows["p_correct"], is_right)
        assert not rows["reliability"][~is_right].any()
        assert result.explain("i0")["confidence"].iloc[-1] == pytest.approx(1)


def ruled(tmp_path, *sheets, ids=("007", "=A1", "true")):
    frame = pd.DataFrame({"item": np.repeat(ids, 2), "annotator": [*"ab"] * 3})
    frame["label"] = ["positive", "-neg"] * 3
    paths = [tmp_path / f"round{k}.csv" for k in range(len(sheets))]
    for path, text in zip(paths, sheets, strict=True):
        path.write_text(text, encoding="utf-8")
    return annotrust.aggregate(frame, rulings=paths, method="majority")


def test_sheets_are_read_as_a_spreadsheet_resaves_them(tmp_path):
    first = "Item;Purpose;Ruling;suggestion\n7;doubt; Positive ;x\n'=A1;doubt;positive;x\n;;;\n"
    second = "item,purpose,ruling,suggestion\n'=A1,doubt,'-neg,x\nTRUE,doubt,,positive\n"

    result = ruled(tmp_path, first, second)

    sure = result.items.query("confidence == 1")["label"].to_dict()
    assert sure == {"007": "positive", "=A1": "-neg"}
    assert any("differ from an earlier sheet" in text for text in result.summary["warnings"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("item,ruling\n007,positive\ntrue,postive\n", r"round0.csv, row 3.*'postive' is none"),
        ("item,ruling\n007,positive\ntrue,*\n", "empty the cell to skip"),
        ("item,ruling\n007,positive\n007,-neg\n", "row 3.*another ruling"),
        ("item,ruling\nq1,positive\n", "no known item"),
        ("item,suggestion\n007,positive\n", "lost its column 'ruling'"),
    ],
)
def test_a_faulty_sheet_is_refused_with_its_place(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        ruled(tmp_path, text)


def test_a_ruling_may_name_a_class_that_nobody_gave(tmp_path):
    result = ruled(tmp_path, "item,label\n007,spam\n")

    assert result.items.loc["007", "label"] == "spam"
    assert any("added to the classes" in text for text in result.summary["warnings"])
