"""What is known of the annotators, and what they say beside their answers, in every kind."""

import numpy as np
import pandas as pd
import pytest

import annotrust
from annotrust import InputError
from annotrust.registry import KINDS
from tests.kinds.worlds import WORLDS
from tests.support import long_table

KIN = [f"judge{k}" for k in range(5)]
WHO = pd.DataFrame(
    {
        "annotator": [*KIN, "ann", "bob", "cho"],
        "type": ["model"] * 5 + ["person"] * 3,
        "family": ["one"] * 5 + [None] * 3,
    }
)


def outnumbered(answer):
    """Five samples of one poor judge beside three good people."""
    world = WORLDS[answer](answer, 0)
    judge = world.view(0.66)
    kin = [(who, world.view(0.96, judge)) for who in KIN]
    return world.study([*kin, *((who, world.view(0.88)) for who in ("ann", "bob", "cho"))])


@pytest.mark.parametrize("answer", KINDS)
def test_a_family_has_one_voice(answer):
    study = outnumbered(answer)
    rows = study.annotations[~study.annotations["annotator"].isin(KIN[1:])]
    once = annotrust.aggregate(rows, answer=answer, items=study.items)

    result = study.run(annotators=WHO)

    assert study.merit(result) >= study.merit(once) - 0.03
    assert study.merit(result) > study.merit(study.baseline_result)
    assert not result.annotators["flag"].isin(["copier", "spammer", "redundant"]).any()
    assert (result.annotators["flag"][["ann", "bob", "cho"]] == "ok").all()


@pytest.mark.parametrize("answer", KINDS)
def test_a_model_gets_words_that_suit_it(answer, tmp_path):
    world = WORLDS[answer](answer, 0)
    team = [(who, world.view(0.92)) for who in "abcd"]
    study = world.study([*team, ("m", world.guesses())])

    result = study.run(annotators={"m": {"type": "Model"}})

    assert study.blind.annotators.loc["m", "flag"] == "spammer"
    assert result.annotators.loc["m", ["flag", "type"]].tolist() == ["weak", "model"]
    result.write(tmp_path, pseudonyms=True)
    assert annotrust.load_result(tmp_path).annotators.loc["m", "flag"] == "weak"


@pytest.mark.parametrize("answer", ["choice", "rating"])
def test_alike_models_are_redundant_unless_they_are_kin(answer):
    world = WORLDS[answer](answer, 0)
    view = world.view(0.8)
    study = world.study([("m", view), ("n", view), *((who, world.view(0.85)) for who in "abc")])

    apart, kin = (
        study.run(annotators={who: {"type": "model", "family": family or who} for who in "mn"})
        for family in (None, "one")
    )

    assert apart.annotators["flag"][["m", "n"]].tolist() == ["redundant"] * 2
    assert kin.annotators["flag"][["m", "n"]].tolist() == ["ok"] * 2


@pytest.mark.parametrize("answer", KINDS)
def test_route_takes_the_costs(answer):
    world = WORLDS[answer](answer, 0)
    study = world.study([(who, world.view(0.8), world.rng.random(400) < 0.5) for who in "abcd"])
    costs = pd.Series({"a": 5.0, "b": 5.0, "c": 0.5, "d": 5.0})
    result = study.run(annotators=costs.rename_axis("annotator").reset_index(name="cost"))

    plan = annotrust.route(result, budget=10)

    pd.testing.assert_frame_equal(plan, annotrust.route(study.blind, budget=10, costs=costs))
    assert len(plan) > 10


def test_a_project_keeps_the_table_of_annotators_and_takes_a_newer_one(tmp_path):
    study, project = outnumbered("choice"), annotrust.Project(tmp_path)
    project.aggregate(study.annotations, annotators=WHO)

    project.add(annotators=pd.DataFrame({"annotator": ["ann"], "cost": [2]}))
    table = project.aggregate(study.annotations).annotators

    assert table.loc["ann", ["type", "cost"]].tolist() == ["person", 2]
    assert table.loc["judge3", "family"] == "one"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("annotator,type\na0,robot", "line 2.*'robot' is no type"),
        ("annotator,cost\na0,1\na1,$2", r"line 3.*'\$2' is no cost"),
        ("annotator,cost\na0,-1", "is no cost"),
        ("annotator,type\na0,model\na0,rule", "line 3.*listed again"),
        ("annotator,type\nzed,model", "none of its annotators"),
        ("annotator,colour\na0,red", "any of 'type', 'family' and 'cost'"),
    ],
)
def test_a_wrong_table_of_annotators_is_refused(text, problem, tmp_path):
    (path := tmp_path / "who.csv").write_text(text)

    with pytest.raises(InputError, match=problem.replace("line", "(line|row)")):
        annotrust.read(long_table("aa", "ab"), annotators=path)


def with_confidence(answer, is_telling):
    """Each annotator knows on some units and all but guesses on the rest."""
    world = WORLDS[answer](answer, 0, n=800)
    knows = world.rng.random((3, 800)) < 0.6
    study = world.study([(k, world.view(np.where(own, 0.98, 0.6))) for k, own in enumerate(knows)])
    said = knows if is_telling else world.rng.permuted(knows, axis=1)
    rows = study.annotations.assign(confidence=np.where(said.ravel(), "high", "low"))
    return study, rows


@pytest.mark.parametrize("answer", ["choice", "multi", "rating"])
def test_confidence_counts_only_once_a_sample_bears_it_out(answer):
    for is_telling in (True, False):
        study, rows = with_confidence(answer, is_telling)
        sheet = study.reviewed(sample=150, doubtful=0)
        without = study.run(rulings=sheet)

        unproved = annotrust.aggregate(rows, answer=answer)
        result = annotrust.aggregate(rows, answer=answer, rulings=sheet)

        pd.testing.assert_frame_equal(unproved.items, study.blind.items)
        if is_telling:
            assert study.merit(result) > study.merit(without) + 0.01
            assert study.covers(result)
        else:
            pd.testing.assert_frame_equal(result.items, without.items)
            assert "confidence was not used" in " ".join(result.summary["warnings"])


@pytest.mark.parametrize("answer", KINDS)
def test_reasons_reach_the_tables_and_the_review_page(answer, tmp_path):
    world = WORLDS[answer](answer, 0, n=30)
    study = world.study([(who, world.view(0.9)) for who in "ab"])
    rows = study.annotations.assign(why=lambda own: "<b>said</b> by " + own["annotator"])
    result = annotrust.aggregate(rows, answer=answer, items=study.items, reason="why")
    result.write(tmp_path)
    result = annotrust.load_result(tmp_path)

    sheet = annotrust.review(result, sample=5, doubtful=5, out=tmp_path)

    assert (result.annotations["reason"].str[-1] == result.annotations["annotator"]).all()
    assert sheet["reasons"].str.contains(r"^a \(.*\): <b>said</b> by a\n", regex=True).all()
    page = (tmp_path / "review.html").read_text()
    assert "said" in page
    assert "<b>said" not in page
    assert "reasons" not in annotrust.review(result, pseudonyms=True)
    if answer == "choice":
        assert result.explain(0)["reason"].dropna().str[-1].tolist() == ["a", "b"]
