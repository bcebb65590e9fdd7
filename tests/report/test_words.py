"""The words of a page say what its tables say."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import annotrust
from annotrust import report
from annotrust.core.rounding import rounded
from annotrust.core.thresholds import Thresholds
from annotrust.registry import KINDS
from tests.kinds.studies import study_type
from tests.report.reading import PHONE, section_of, text_of
from tests.support import long_table, shared


def number(text):
    return float(text.strip("%>")) / (100 if "%" in text else 1)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 999), st.integers(-600, 600), st.sampled_from([".0%", "z.2f", ".2g"]))
def test_a_rounded_figure_keeps_to_its_side_of_a_line(line, gap, spec):
    line, value = line / 1000, (100 * line + gap) / 100_000

    assert (number(rounded(value, spec, under=[line])) < line - 1e-12) == (gap < 0)
    assert (number(rounded(value, spec, over=[line])) > line + 1e-12) == (gap > 0)


@pytest.mark.parametrize("answer", KINDS)
def test_the_interval_shows_why_a_target_is_not_yet_met(answer):
    study = study_type(answer).simulated(0)
    result = study.run(
        method=study.baseline,
        rulings=study.filled(annotrust.review(study.baseline_result, sample=60, doubtful=0)),
    )
    is_share, found = result.measure.figure.is_share, result.summary[study.key]
    target = found["low"] + 1e-4 if is_share else found["high"] - 1e-4

    text = text_of(report.render(replace(result, thresholds=Thresholds(target=round(target, 4)))))

    stated = number(re.search(r"Target of (\S+) .*?: cannot tell yet", text)[1])
    low, high = map(number, re.search(r"90% interval is (\S+) to (\S+),", text).groups())
    assert low < stated if is_share else high > stated


def test_an_item_under_80_percent_is_not_shown_at_80():
    result = annotrust.aggregate(long_table("a" * 199 + "b" * 51), method="majority")

    text = text_of(report.render(result), "review")

    assert "under 80% confidence" in text and "79.6% confidence" in text and "“a” 79.6%" in text


def test_whoever_rates_highest_heads_the_table():
    path = shared("data/ratings/movie-ratings/annotations.csv")
    html = report.render(annotrust.aggregate(path, answer="rating"))

    names = re.findall('data-name="(.*?)"', section_of(html, "leniency"))

    assert f"{names[0]} rates highest, and {names[-1]} lowest." in text_of(html)


def test_the_findings_say_who_is_lenient_and_who_is_harsh():
    rng = np.random.default_rng(0)
    truth, biases = rng.normal(size=100), {"a": 0, "b": 0, "c": 0, "kind": 2, "strict": -2}
    rows = pd.concat(
        pd.DataFrame({"item": range(100), "annotator": who, "label": rng.normal(truth + bias, 0.4)})
        for who, bias in biases.items()
    )

    text = text_of(report.render(annotrust.aggregate(rows, answer="rating")))

    assert "kind is far too lenient and strict is far too harsh" in text


def test_a_side_bias_whose_interval_is_past_the_line_is_flagged():
    table = annotrust.aggregate(
        shared("data/pairs/llmfao/annotations.csv"), answer="pair"
    ).annotators
    table = table[table["flag"].isin(["ok", "biased"])]

    is_past = (table["side_bias_low"] > 0.4) | (table["side_bias_high"] < -0.4)

    assert is_past.any() and is_past.equals(table["flag"] == "biased")


LONG_NAME = "a.very.long.name.of.someone@a-department.a-university.example"


@pytest.fixture
def questions(tmp_path):
    """Four tasks of Label Studio, each of which asks for a class and for the better of two."""

    def answers(task, who):
        topic = {"from_name": "topic", "type": "choices", "value": {"choices": ["ab"[task % 2]]}}
        best = {"from_name": "best", "type": "pairwise", "value": {"selected": "left"}}
        return {"completed_by": {"email": who}, "result": [topic, best]}

    tasks = [
        {"id": n, "data": {"text": "x"}, "annotations": [answers(n, w) for w in ("bo", LONG_NAME)]}
        for n in range(4)
    ]
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    return annotrust.aggregate_questions(tmp_path / "export.json")


@pytest.mark.parametrize("pseudonyms", [False, True])
def test_a_questions_report_names_it_and_leads_back(questions, visit, tmp_path, pseudonyms):
    questions.write(tmp_path / "out", pseudonyms=pseudonyms)
    annotrust.Project(tmp_path / "out").rule(pd.DataFrame({"item": [0], "topic": ["a"]}))
    page = visit(tmp_path / "out/overview.html")
    assert page.locator("h1").inner_text() == "2 questions on 4 tasks"

    for name in ("topic", "best"):
        page.get_by_role("link", name=name, exact=True).click()
        assert page.title().startswith(name) and page.locator(".crumbs b").inner_text() == name
        page.get_by_role("link", name="All questions").click()

    assert page.url.endswith("out/overview.html")


def test_the_overview_counts_those_below_the_minimum(tmp_path):
    rows = study_type("choice").simulated(0).annotations.rename(columns={"label": "first"})
    results = annotrust.aggregate_questions(rows.assign(second=rows["first"]), min_accuracy=0.99)
    results.write(tmp_path)

    text = text_of((tmp_path / "overview.html").read_text())

    assert (results.annotators["bar"] == "below").all()
    assert "8 of 8 annotators are flagged or below your minimum" in text


def test_a_long_name_leaves_the_overviews_figures_on_a_phone(questions, visit, tmp_path):
    questions.write(tmp_path / "out")
    page = visit(tmp_path / "out/overview.html", **PHONE)

    boxes = [cell.bounding_box() for cell in page.locator(".by-question td").all()]

    assert len(boxes) == 4 and max(box["x"] + box["width"] for box in boxes) <= 360


def test_search_finds_words_apart_and_whatever_their_quotes(visit):
    texts = ["It\N{RIGHT SINGLE QUOTATION MARK}s a sunny day", "it's  grey", "Café in the sun"]
    items = pd.DataFrame({"item": ["i0", "i1", "i2"], "text": texts})
    page = visit(
        report.render(
            annotrust.aggregate(long_table("ab", "aa", "bb"), items=items, method="majority")
        )
    )

    def found(query):
        page.locator("#search input").fill(query)
        return sorted(page.locator("#search .about b:first-child").all_inner_texts())

    assert found("it's") == found("IT\N{RIGHT SINGLE QUOTATION MARK}S") == ["i0", "i1"]
    assert (found("day sunny"), found("cafe sun"), found("day grey")) == (["i0"], ["i2"], [])


def test_search_finds_a_pair_by_the_whole_of_its_names(visit):
    names = [f"{'long ' * 25}system {letter} {'name ' * 25}".strip() for letter in "xyz"]
    rows = pd.DataFrame({"annotator": "ann", "left": names[0], "right": names[1:], "label": "left"})
    page = visit(report.render(annotrust.aggregate(rows, answer="pair", method="win-rate")))

    page.locator("#review input").fill(names[2])

    assert page.locator("#review tbody tr:visible").count() == 1
