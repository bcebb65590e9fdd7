"""Ordinary ways to collect known answers, each for every kind of answer.

In all of them the default is no worse than the plain baseline beyond noise, nobody who is good is
flagged, and an interval or a verdict holds as often as it says.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import annotrust
from annotrust.registry import KINDS
from tests.kinds.studies import check_coverage, study_type

RUNS, NOISE = 10, 0.03
SITUATIONS = {}


def situation(check):
    SITUATIONS[check.__name__] = check
    return check


@cache
def study_of(answer, seed=0, misled=0):
    return study_type(answer).simulated(seed, misled)


def check_only_own_units_changed(study, result, rows):
    before, after = study.blind, result
    assert after.summary[study.key]["basis"] == "model"
    for name, value in before.fit.parameters.per_annotator.items():
        assert np.array_equal(after.fit.parameters[name], value), name
    if (
        "left" in rows
    ):  # A comparison counts toward its two items, and through them a little further.
        assert study.merit(after) > study.merit(before) - 0.01
    else:
        assert_frame_equal(after.items.drop(rows["item"]), before.items.drop(rows["item"]))


@situation
def a_few_corrections_as_rulings(answer):
    study = study_of(answer)
    for count in (1, 6):
        rows = study.errors(study.everything)[:count].drop(columns="purpose")
        result = study.run(rulings=rows)

        check_only_own_units_changed(study, result, rows)
        yield study, result


@situation
def corrections_as_gold(answer):
    study = study_of(answer)
    rows = study.errors(study.everything)[:40]
    result = study.run(gold=study.as_gold(rows))

    check_only_own_units_changed(study, result, rows)
    assert "cannot be a random sample" in result.summary["alerts"][0]
    yield study, result


@situation
def a_sheet_with_only_the_errors_filled_in(answer):
    study = study_of(answer)
    sheet = study.everything[:250]
    rows = study.errors(sheet)
    for blanked_or_deleted in (sheet.assign(ruling=rows["ruling"]), rows):
        result = study.run(rulings=blanked_or_deleted, target=0.5)

        check_only_own_units_changed(study, result, rows)
        assert result.summary["verdict"]["outcome"] == "cannot tell yet"
        yield study, result


@situation
def the_hard_rows_are_skipped(answer):
    study, held = study_of(answer, misled=0.2), []
    for seed in range(5):
        sheet = study.reviewed(seed, doubtful=0)
        sheet.loc[study.errors(sheet).index, "ruling"] = "unsure"
        result = study.run(rulings=sheet)
        held.append(study.covers(result))
        yield study, result
    check_coverage(held)


@situation
def nearly_everything_is_known(answer):
    study = study_of(answer)
    for method in ("auto", study.baseline):
        result = study.run(rulings=study.everything[:-5], method=method)

        assert result.summary[study.key]["estimate"] == pytest.approx(
            study.figure(result), abs=0.03
        )
        yield study, result


@situation
def a_default_review_with_every_row_ruled(answer):
    held, verdicts = [], []
    for seed in range(RUNS):
        study = study_of(answer, seed // 2)
        result = study.run(rulings=study.reviewed(seed))
        held.append(study.covers(result))
        assert result.summary[study.key]["basis"] == "sample"
        yield study, result
    check_coverage(held)

    sheet = study.reviewed(doubtful=0)
    claim = study.run(rulings=sheet).summary[study.key]
    for target in (claim["low"] * 0.9, (claim["low"] + claim["high"]) / 2, (claim["high"] + 1) / 2):
        verdicts.append(study.run(rulings=sheet, target=target).summary["verdict"]["outcome"])
    is_share = study.merit(result) > 0
    assert verdicts[:: 1 if is_share else -1] == ["met", "cannot tell yet", "not met"]


@situation
def a_slip_in_a_sheet(answer):
    study = study_of(answer)
    sheet = study.reviewed()
    sheet.loc[7, "ruling"] = study.slip

    with pytest.raises(annotrust.InputError, match="row 7: "):
        study.run(rulings=sheet)
    yield study, study.blind


@situation
def skip_or_unsure_as_a_ruling(answer):
    study = study_of(answer)
    sheet, empty = study.reviewed(), study.reviewed()
    sheet.loc[[3, 120, 130], "ruling"], empty.loc[[3, 120, 130], "ruling"] = (
        ["skip", "Unsure", "?"],
        None,
    )
    result, expected = study.run(rulings=sheet), study.run(rulings=empty)

    assert_frame_equal(result.items, expected.items)
    assert result.summary[study.key] == expected.summary[study.key]
    assert any("Skipped 3 rulings" in warning for warning in result.summary["warnings"])
    yield study, result


@situation
def a_ruling_spelled_as_in_the_new_batch(answer):
    study = study_of(answer)
    rows = study.errors(study.everything)[:5].drop(columns="purpose")
    spelling = {name: name.swapcase() for name in study.blind.data.classes if isinstance(name, str)}

    def respelled(labels):
        return labels.replace(spelling, regex=True) if spelling else labels

    batch = study.annotations.assign(label=respelled(study.annotations["label"]))
    model, sheet = study.blind.model, rows.assign(ruling=respelled(rows["ruling"]))
    result = model.predict(batch, items=study.items, rulings=sheet)

    expected = model.predict(study.annotations, items=study.items, rulings=rows)
    assert_frame_equal(result.items, expected.items)
    yield study, result


@situation
def a_reviewed_sample_and_then_the_annotators_figures(answer):
    held = []
    for seed in range(3):
        study = study_of(answer, seed, misled=0.3)
        result = study.run(rulings=study.reviewed(seed))
        held.append(study.covers_annotators(result))
        yield study, result
    check_coverage(pd.concat(held))


@situation
def a_sheet_from_week_one_and_then_harder_items(answer):
    study, held = study_of(answer, misled=0.1), []
    week = study.part(0, 0.4)
    for seed in range(3):
        first = week.reviewed(seed, sample=80, doubtful=0)
        claim = week.run(rulings=first).summary[study.key]
        target = claim["low" if study.merit(study.blind) > 0 else "high"]
        result = study.run(rulings=first, target=target)

        assert result.summary["verdict"]["outcome"] == "cannot tell yet"
        assert result.summary["n_unmeasured"] == study.blind.data.n_units - week.blind.data.n_units
        second = study.filled(annotrust.review(result, seed=seed))
        result = study.run(rulings=[first, second])
        assert result.summary[study.key]["basis"] == "sample"
        held.append(study.covers(result))
        yield study, result
    check_coverage(held)


@situation
def a_sheet_from_week_one_and_then_another_annotator(answer):
    study = study_of(answer)
    rows = study.annotations
    is_late = rows["annotator"] == rows["annotator"].iloc[-1]
    is_late &= np.isin(study.difficulty, study.difficulty[~is_late])
    sheet = replace(study, annotations=rows[~is_late]).reviewed()
    result = study.run(rulings=sheet)

    assert (result.summary[study.key]["basis"], result.summary["n_sampled"]) == ("sample", 100)
    yield study, result


@situation
def a_second_sheet_that_nobody_has_filled_in(answer):
    study = study_of(answer)
    first = study.reviewed()
    expected = study.run(rulings=first)
    second = annotrust.review(expected)

    assert second["ruling"].notna().any()
    for sheets in ([first, second], [second, first.drop(columns="drawn_from")]):
        result = study.run(rulings=sheets)
        assert_frame_equal(result.items, expected.items)
        assert result.summary[study.key] == expected.summary[study.key]
    yield study, result


@pytest.mark.parametrize("name", SITUATIONS)
@pytest.mark.parametrize("answer", KINDS)
def test_a_situation(answer, name):
    for study, result in SITUATIONS[name](answer):
        assert study.merit(result) >= study.merit(study.baseline_result) - NOISE
        accused = result.annotators.query("flag not in ['ok', 'too-few']")
        assert set(accused.index) <= set(study.at_fault), accused["reason"].to_dict()
