"""The commands of a project, as they are printed, and the pages that leave it."""

import re
from pathlib import Path

import pandas as pd
import pytest

import annotrust
from annotrust import simulate
from annotrust.registry import KINDS
from tests.cli.test_decisions import run
from tests.project.support import batch_of, started, study_of
from tests.report.reading import text_of

each_kind = pytest.mark.parametrize("answer", KINDS)


def commands_in(text):
    return [
        line.removeprefix("annotrust ") for line in re.findall(r"(?<!\.)annotrust [^)\n]+", text)
    ]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_following_the_printed_commands_ends_in_a_verdict():
    study = study_of("choice")
    for name, part in (("week1", (0, 4)), ("week2", (4, 10))):
        batch_of("choice", *part).annotations.to_csv(f"{name}.csv", index=False)
    steps = [
        "aggregate week1.csv --method majority --target 0.93 --out 'my results'",
        "add 'my results' week2.csv",
    ]

    for line in steps:
        for _ in range(12):
            shown = run(line)
            if line.startswith("review"):
                path = max(
                    Path("my results").glob("*.xlsx"), key=lambda path: path.stat().st_mtime_ns
                )
                sheet = pd.read_excel(path, dtype=str)
                assert len(sheet) == sum(map(int, re.findall(r"--\w+ (\d+)", line)))
                assert commands_in(run("status 'my results'"))[-1] == commands_in(shown)[-1]
                study.filled(sheet).to_excel(path, index=False)
            if not (printed := commands_in(shown)):
                break
            line = printed[-1]
        assert "93%: met" in run("status 'my results'")
    assert study.figure(annotrust.load_result("my results")) >= 0.93


def test_no_round_replaces_the_page_of_another():
    project = started("results", "choice")
    first = project.review(sample=5).attrs["paths"]
    for path in first:
        path.unlink()

    later = [
        project.review(sample=5, **options).attrs["paths"][1].name
        for options in ({}, {"reviewers": "a/b"})
    ]
    project.review(out="mine.csv")

    assert [first[1].name, *later] == ["review.html", "review-2.html", "review-3-a-b.html"]
    with pytest.raises(annotrust.SettingError, match="never replaced"):
        project.review(out="mine.csv", seed=1)


@each_kind
def test_what_is_sent_out_names_no_colleague(answer):
    study = batch_of(answer, 0, 10)
    rows = study.annotations.assign(annotator="person-" + study.annotations["annotator"] + "!")
    items = pd.DataFrame({"item": study.blind.data.items}) if study.items is None else study.items
    items = items.assign(owner=f"by {rows['annotator'].iloc[0]}", topic="harmless")
    project = annotrust.Project("results")
    project.aggregate(rows, answer=answer, items=items, pseudonyms=True, method=study.baseline)

    sheet = annotrust.review(annotrust.load_result("results"), out="elsewhere/sheet.csv")
    project.rule(study.filled(sheet))
    pages = project.feedback()

    for path in sheet.attrs["paths"]:
        assert "person-" not in path.read_text() and "Annotator 1" in path.read_text()
    assert set(sheet["topic"]) == {"harmless"}
    assert len(pages) == rows["annotator"].nunique()
    for page in pages:
        assert set(re.findall(r"person-[\w-]+", page.read_text())) == {page.stem}
    assert any("Ruled" in page.read_text() for page in pages)


def test_feedback_has_an_annotators_mix_ups_with_the_ruled_example_first():
    rows = pd.DataFrame(
        [
            (f"t{i}", who, "dog" if who == "dee" and i < 8 else ("cat", "dog")[i >= 30])
            for i in range(60)
            for who in ("ann", "bob", "cho", "dee")
        ],
        columns=["item", "annotator", "label"],
    )
    project = annotrust.Project("results")
    project.aggregate(rows.assign(text="<b>" + rows["item"]), rulings={"t5": "cat"})

    pages = {page.stem: text_of(page.read_text()) for page in project.feedback()}

    assert (
        "Gave “dog” where it was “cat” 8 times Item t5 <b>t5 Your answer dog Ruled cat"
        in pages["dee"]
    )
    assert pages["dee"].count("Most likely cat") == 2
    assert "No mix-up was found" in pages["ann"]


def survey(n_items=80):
    stars = simulate.ratings(n_items=n_items).annotations
    mood = stars.assign(label=stars["label"].map(lambda k: "happy" if k > 3 else "sad"))
    return pd.concat([stars.assign(question="stars"), mood.assign(question="the mood")])


def test_several_questions_share_rulings_batches_and_an_overview_that_is_never_stale():
    rows = survey()
    is_early = rows["item"].str[1:].astype(int) <= 40
    rows[is_early].to_csv("week1.csv", index=False)
    late = rows[rows["question"] == "the mood"].assign(question="late")
    pd.concat([rows[~is_early], late]).to_csv("week2.csv", index=False)
    run("aggregate week1.csv --question all --target 0.9 --out survey")
    project = annotrust.Project("survey")

    sheet = project.review(sample=25, doubtful=0)
    project.rule(sheet.assign(ruling=sheet["suggestion"]))
    run("add survey week2.csv")
    pd.DataFrame({"item": ["t70"], "stars": [1], "the mood": ["sad"]}).to_csv(
        "both.csv", index=False
    )
    run("rule survey both.csv")
    annotrust.Project("survey/the-mood").rule({"t70": "happy"})

    results, final = project.result, pd.read_csv("survey/items.csv", index_col="item")
    assert {q: r.summary["n_rulings"] for q, r in results.items()} == {
        "stars": 26,
        "the mood": 26,
        "late": 0,
    }
    assert results["late"].summary["verdict"]["target"] == 0.9
    assert final.shape == (80, 3) and list(final.loc["t70", ["stars", "the mood"]]) == [1, "happy"]
    overview = text_of(Path("survey/overview.html").read_text())
    assert f"from {results['the mood'].summary['accuracy']['low']:.1%} to" in overview
    assert "stars" in project.feedback()[0].read_text()

    rows.to_csv("all.csv", index=False)
    run("aggregate all.csv --question all --out survey")
    assert annotrust.load_result("survey/the-mood").items["label"]["t70"] == "happy"
    with pytest.raises(annotrust.InputError, match="about the question 'stars'"):
        annotrust.Project("survey/the-mood").rule(sheet[:25].assign(ruling="sad"))


def test_there_may_be_more_than_thirty_questions():
    rows = survey(12).query("question != 'stars'")
    table = pd.concat(rows.assign(question=f"q{k}") for k in range(33))

    assert annotrust.aggregate_questions(table, method="majority").answers.shape == (12, 33)
