"""Every question of an export or a table, in one run."""

import json
import re

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

import annotrust
from annotrust import InputError, SettingError, simulate
from annotrust.cli.app import app
from annotrust.io.read.formats import export

STARS = simulate.ratings(n_items=40, n_annotators=4, per_item=3, guessers=0).annotations
FORM = STARS.rename(columns={"label": "stars"}).assign(
    mood=lambda table: table["stars"].map(lambda k: "happy" if k > 3 else "sad"),
    verdict=lambda table: table["stars"].map(
        {1: "poor", 2: "poor", 3: "fair", 4: "good", 5: "excellent"}
    ),
)


def label_studio(mood="mood"):
    def results(row):
        values = {
            "stars": ("rating", {"rating": row.stars}),
            mood: ("choices", {"choices": [row.mood]}),
            "why": ("textarea", {"text": [f"because {row.Index}"]}),
        }
        return [
            {"from_name": name, "to_name": "text", "type": kind, "value": value}
            for name, (kind, value) in values.items()
        ]

    return [
        {
            "id": int(item[1:]),
            "data": {"text": f"about {item}"},
            "annotations": [
                {"completed_by": row.annotator, "result": results(row)} for row in own.itertuples()
            ],
        }
        for item, own in FORM.groupby("item")
    ]


def kinds(results):
    return {question: result.summary["answer"] for question, result in results.items()}


def test_an_export_is_parsed_once_and_each_question_is_what_it_would_be_alone(monkeypatch):
    calls, parse = [], export._parse
    monkeypatch.setattr(export, "_parse", lambda *given: calls.append(given) or parse(*given))

    results = annotrust.aggregate_questions(label_studio(), target=0.9, method="mace", n_init=1)

    assert len(calls) == len(set(calls))
    assert kinds(results) == {"stars": "rating", "mood": "choice"}
    assert results["mood"].summary["verdict"]["target"] == 0.9
    assert len(results.warnings) == 1 and "'why'" in results.warnings[0]
    own = {"stars": {"answer": "rating"}, "mood": {"method": "mace", "n_init": 1}}
    for question, options in own.items():
        alone = annotrust.aggregate(label_studio(), question=question, **options)
        assert_frame_equal(results[question].items, alone.items)


def test_free_text_is_a_question_where_its_kind_is_given():
    results = annotrust.aggregate_questions(label_studio(), answer={"why": "text"})

    assert kinds(results) == {"stars": "rating", "mood": "choice", "why": "text"}


def test_one_export_may_have_every_kind():
    tasks = label_studio()
    for task in tasks:
        task["data"] |= {"text_a": f"first {task['id'] % 3}", "text_b": f"second {task['id'] % 2}"}
        for annotation in task["annotations"]:
            more = {
                "tags": ("choices", {"choices": ["x", "y"] if task["id"] % 2 else ["x"]}),
                "words": ("labels", {"start": 0, "end": 5, "text": "about", "labels": ["W"]}),
                "better": ("pairwise", {"selected": "left"}),
            }
            annotation["result"] += [
                {
                    "from_name": name,
                    "to_name": "text_a" if kind == "pairwise" else "text",
                    "type": kind,
                    "value": value,
                }
                for name, (kind, value) in more.items()
            ]

    results = annotrust.aggregate_questions(tasks)

    assert list(kinds(results).values()) == ["rating", "choice", "multi", "spans", "pair"]


@pytest.mark.parametrize(
    "table",
    [FORM, FORM.melt(["item", "annotator"], var_name="question", value_name="label")],
    ids=["a column each", "a column of questions"],
)
def test_a_tables_questions_get_the_kind_that_their_labels_suggest(table):
    results = annotrust.aggregate_questions(table)

    assert kinds(results) == {"stars": "rating", "mood": "choice", "verdict": "rating"}
    assert not any(result.summary["warnings"] for result in results.values())
    assert list(results["verdict"].probabilities) == ["poor", "fair", "good", "excellent"]


def test_options_reach_their_own_question_alone():
    gold = pd.DataFrame({"item": ["t1"], "stars": [4.5]})

    results = annotrust.aggregate_questions(
        FORM,
        answer={"verdict": "choice"},
        order=["sad", "happy"],
        gold=gold,
        method={"mood": "mean"},
    )

    assert kinds(results) == {"stars": "rating", "mood": "rating", "verdict": "choice"}
    assert {q: r.summary["n_gold"] for q, r in results.items() if r.summary["n_gold"]} == {
        "stars": 1
    }
    assert [r.summary["method"] for r in results.values()] == ["auto", "mean", "auto"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"answer": {"star": "rating"}}, SettingError, "the questions are 'stars'"),
        ({"answer": {"mood": "rating"}}, InputError, "not a plain number"),
        ({"gold": pd.DataFrame({"item": ["t1"], "label": [1]})}, InputError, "named after"),
        ({"rulings": pd.DataFrame({"item": ["t1"], "label": [1]})}, InputError, "which question"),
        ({"prior": "model.annotrust"}, SettingError, "one question"),
    ],
)
def test_what_could_reach_the_wrong_question_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        annotrust.aggregate_questions(FORM, **options)


def test_the_command_writes_a_folder_each_and_an_overview_that_leads_to_them(tmp_path):
    source, out = tmp_path / "export.json", tmp_path / "out"
    source.write_text(json.dumps(label_studio(mood="../<i>x")))
    arguments = ["aggregate", str(source), "--question", "all", "--out", str(out)]

    for _ in range(2):
        ran = CliRunner().invoke(app, [*arguments, "--export", "mace"], catch_exceptions=False)

    page = (out / "overview.html").read_text()
    assert "stars (rating)" in ran.output and "<i>x" not in page
    assert re.findall(r'href="([^#"]+)/report.html"', page) == ["stars", "i-x"]
    assert annotrust.load_result(out / "stars").summary["answer"] == "rating"
    assert (out / "i-x" / "mace.prediction").exists()
    assert len(pd.read_csv(out / "annotators.csv")) == 2 * 4


def test_a_question_that_is_called_all_is_still_read_alone(tmp_path):
    (tmp_path / "export.json").write_text(json.dumps(label_studio(mood="all")))
    arguments = [str(tmp_path / "export.json"), "--question", "all", "--out", str(tmp_path / "out")]

    CliRunner().invoke(app, ["aggregate", *arguments], catch_exceptions=False)

    assert annotrust.load_result(tmp_path / "out").summary["classes"] == ["happy", "sad"]


def test_pay_is_not_decided_once_for_each_question(tmp_path):
    rows = pd.DataFrame({"item": list("aabb"), "annotator": list("xyxy"), "label": list("uvuv")})
    results = annotrust.aggregate_questions(pd.concat([rows.assign(question=q) for q in "pq"]))

    with pytest.raises(annotrust.SettingError, match="paid once"):
        results.write(tmp_path, export="mturk")
