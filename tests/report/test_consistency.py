"""The page's figures agree with each other, and with the terminal."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import annotrust
from annotrust import report
from tests.cli.test_decisions import run
from tests.report.reading import page_for, section_of, text_of
from tests.support import long_table


def figures(pattern, text):
    return [float(figure.replace(",", "")) for figure in re.search(pattern, text).groups()]


@pytest.mark.parametrize("options", ["", "--method majority", "--method ibcc --gold gold.csv"])
def test_the_page_the_notebook_and_the_terminal_quote_one_accuracy(
    crowd, options, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    crowd.annotations.to_csv("labels.csv", index=False)
    crowd.gold[::10].to_csv("gold.csv", index=False)

    terminal = run(f"aggregate labels.csv --out results {options}")

    said = figures(r"Accuracy.*?([\d.]+)% to ([\d.]+)%", " ".join(terminal.split()))
    facts = annotrust.load_result("results").summary["accuracy"]
    assert said == pytest.approx([100 * facts["low"], 100 * facts["high"]], abs=0.051)
    page = (tmp_path / "results" / "report.html").read_text(encoding="utf-8")
    for text in map(text_of, (page, annotrust.load_result("results")._repr_html_())):
        shown = figures(r"(?:anywhere from|interval is) (\d+)% to >?(\d+)%", text)
        assert shown == pytest.approx(said, abs=1)
        if "--gold" in options:
            wrong = figures(r"labels are expected to be wrong\D+(\d+) to (\d+)", text)
            assert [100 - n / 10 for n in wrong[::-1]] == pytest.approx(said, abs=0.101)
        else:
            assert "Not yet measured" in text and "not yet measured" in terminal
            assert "should be right" not in text + terminal


@pytest.mark.parametrize("method", ["auto", "majority", "dawid-skene"])
def test_the_grids_and_the_topics_average_to_the_annotators_accuracy(crowd, method):
    result = annotrust.aggregate(crowd.annotations, items=crowd.items, method=method)
    html = report.render(result)

    rows = re.findall(r"(\d+)</td>\s*<td[^>]*>(\d+)%", section_of(html, "topics"))
    sizes, right = np.array(rows, dtype=float).T
    people = re.findall(r">(\d+)</td>\s*<td[^>]*>(\d+)%", section_of(html, "annotators"))
    votes, accuracy = np.array(people, dtype=float).T

    for card, shown in zip(section_of(html, "cards").split("<h3>")[1:], accuracy, strict=True):
        diagonal = re.findall(r'"heat\d">(\d+)<.*?<th>(\d+)</th>', card)
        hits, n_items = np.array(diagonal, dtype=float).T
        assert np.average(hits, weights=n_items) == pytest.approx(shown, abs=1)
        assert f"Right on about {shown:.0f}%" in card
    assert (sizes.sum(), votes.sum()) == (1000, 4000)
    assert np.average(right, weights=sizes) == pytest.approx(
        np.average(accuracy, weights=votes), abs=0.6
    )


def test_a_sample_overrules_a_model_that_is_too_sure():
    gold = {f"i{i}": label for i, label in enumerate("ab" * 40 + "ba" * 10)}
    text = page_for(long_table(*["aaa", "bbb"] * 100), gold=gold, target=0.99)

    assert "80% of 100 sampled items came out right" in text
    assert "too sure of itself" in text
    assert "20 labels are expected to be wrong" in text
    assert re.search("Target of 99% right: not met To reach it.* About 90% of the 200", text)


def test_a_sample_without_errors_promises_no_perfection():
    gold = {f"i{i}": label for i, label in enumerate("ab" * 20)}
    result = annotrust.aggregate(long_table(*["aaa", "bbb"] * 100), gold=gold, method="ibcc")
    errors = 200 * (1 - result.summary["accuracy"]["estimate"])

    assert errors > 1
    assert f"{errors:.0f} labels are expected to be wrong" in text_of(result._repr_html_())


def test_alerts_come_first_and_only_once():
    rng = np.random.default_rng(0)
    rows = ("".join(rng.choice(["a", "b"], 3)) for _ in range(100))
    result = annotrust.aggregate(long_table(*rows), method="majority", target=0.9)
    alert, *_ = result.summary["alerts"]

    for text in map(text_of, (report.render(result), result._repr_html_())):
        assert text.count(alert) == 1
        assert text.index(alert) < text.index("cannot tell yet") < text.index("Not yet measured")


def test_corrections_are_marked_and_are_no_measure_of_accuracy():
    rulings = pd.Series({"i0": "b", "i2": "b"})
    text = page_for(long_table(*["aab", "bbb"] * 20), rulings=rulings)

    assert "Rulings settled 2 items" in text
    assert "Item i0 is “b” ruled" in text
    assert "came out right" not in text


def test_the_audits_remarks_count_as_needing_attention_and_can_be_filtered(visit):
    rng, accuracy = np.random.default_rng(0), np.full((400, 5), 0.95)
    accuracy[200:, -1] = 0.6
    says_a = (rng.random((400, 5)) < accuracy) == (rng.random((400, 1)) < 0.5)
    rows = map("".join, np.where(says_a, "a", "b"))
    data = annotrust.read(long_table(*rows))
    number = data.items.str[1:].astype(int).to_numpy()[data.item]
    timed = {
        "time": number.astype("datetime64[m]"),
        "duration": np.where(data.annotator, 20.0, 1.0),
    }
    result = annotrust.aggregate(replace(data, metadata=timed), method="ibcc", min_accuracy=0.9)
    fast, *_, tired = result.annotators.index
    page = visit(report.render(result))

    opening = page.locator("header").inner_text()
    assert "2\nof 5 annotators need attention" in opening
    assert f"{tired} is below your minimum, {tired} got worse and {fast} works" in opening
    for remark, name in {"got-worse": tired, "below-bar": tired, "too-fast": fast}.items():
        page.get_by_label("Filter cards").select_option(remark)
        assert page.locator(".card:visible h3").all_inner_texts() == [name]


def test_the_classes_have_the_shares_that_python_gives(result, html):
    for label, row in annotrust.shares(result).iterrows():
        n_items = (result.items["label"] == label).sum()
        shown = figures(rf"{label} {n_items} \d+% (\d+)% (\d+)–(\d+)%", text_of(html, "classes"))

        assert shown == pytest.approx(100 * row[["share", "low", "high"]].to_numpy(), abs=0.5)
