import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import annotrust
from annotrust import report
from annotrust.report.wording import clip, percent
from tests.report.reading import page_for, section_of, text_of
from tests.support import long_table


def test_the_findings_give_the_figures_of_the_tables(crowd):
    result = annotrust.aggregate(crowd.annotations, method="ibcc")
    items, flags = result.items, result.annotators["flag"]
    text = text_of(report.render(result))

    assert f"{(items['confidence'] < 0.8).sum()} items deserve a second look" in text
    assert f"{(items['confidence'] >= 0.95).sum()} sure" in text
    assert f"{(items['label'] != items['majority_label']).sum()} labels differ from" in text
    assert f"{(~flags.isin(['ok', 'too-few'])).sum()} of 20 annotators need attention" in text


def test_an_item_to_review_has_its_text_and_its_votes(html, result, crowd):
    item = result.items["confidence"].idxmin()
    first = text_of(html, "review").split("Item ")[1]

    assert first.startswith(f"{item} is “{result.items['label'][item]}”")
    assert crowd.items.set_index("item")["text"][item] in first
    for label, votes in result.annotations.query("item == @item").groupby("label", observed=True):
        assert f"“{label}”: {', '.join(votes['annotator'])}" in first


def test_a_card_names_the_annotators_topics(html, result):
    name = next(name for name in result.annotators.index if "hotels" in name)
    card = text_of(html.split(f"<h3>{name}</h3>")[1].split('<li class="card')[0])

    assert "Strong on hotel" in card


def test_the_table_of_labels_counts_the_votes_behind_each():
    text = page_for(long_table("aaab", "aaac", "aaac", "bbbb"), "majority")

    assert re.search("a 3 75% .* b 1 100%", text)


def test_scores_are_not_passed_off_as_probabilities():
    text = page_for(long_table("aaaab", "aaabb", "bbbbb", "aaaaa"), "majority")

    assert "gives scores, not probabilities" in text
    assert "errors that a review would find" not in text


def test_nothing_is_promised_for_labels_that_nothing_checks():
    text = page_for(long_table("a.", ".b", "b."))

    assert "Not yet measured; nothing here shows how good the 3 labels are" in text
    assert "expected to be wrong" not in text


@pytest.mark.parametrize("method", ["majority", "auto"])
@pytest.mark.parametrize(
    "rows", [["a"], ["aa", "aa"], ["a", "b"], ["aa", "bb"], ["ab", "ba"], ["abc"]], ids=str
)
def test_the_smallest_inputs_get_a_page_without_undefined_numbers(rows, method):
    items = pd.DataFrame({"item": ["i0", "unannotated"], "text": ["", "?"]})
    for extras in ({}, {"items": items, "gold": pd.DataFrame({"item": ["i0"], "label": ["a"]})}):
        result = annotrust.aggregate(long_table(*rows), method=method, **extras)
        for html in (report.render(result), result._repr_html_()):
            assert "annotation" in text_of(html)
            assert not re.search(r"\b(nan|inf)\b|>None<", html)


def test_many_classes_get_mix_ups_in_place_of_a_matrix():
    classes = "abcdefghijklmnopqrstuv"
    text = page_for(long_table(*(3 * label for label in classes), "aab", "aab"), "majority")

    assert "said “b” for “a” 2×" in text
    assert "the 20 commonest of 22 classes" in text


def test_the_page_stays_under_five_megabytes_and_says_what_it_left_out():
    rng = np.random.default_rng(0)
    long = "&" * 200  # Each takes five bytes in HTML.
    crowd = pd.DataFrame(
        {
            "item": np.repeat(np.arange(400), 60),
            "annotator": np.concatenate([rng.permutation(2500)[:60] for _ in range(400)]),
            "label": rng.integers(12, size=24_000),
        }
    ).map(lambda code: f"{long}{code}")
    items = pd.DataFrame(
        {"item": crowd["item"].unique(), "text": long * 50, "text_pair": long * 50}
    )

    html = report.render(annotrust.aggregate(crowd, items=items, method="one-coin"))

    assert len(html.encode()) < 5_000_000
    table = section_of(html, "annotators")
    n_rows, n_annotators = table.count("<tr data-name"), crowd["annotator"].nunique()
    assert f"holds {n_rows:,} of {n_annotators:,}" in text_of(table)
    assert "All are in items.csv" in text_of(html, "changes")
    assert re.search(r"only the \d+ least sure of 400 .* first \d+ char", text_of(html, "search"))


def test_the_same_input_gives_the_same_bytes_in_any_row_order(html, crowd):
    shuffled = {
        name: table.sample(frac=1, random_state=0)
        for name, table in [("items", crowd.items), ("gold", crowd.gold[::5])]
    }
    again = annotrust.aggregate(crowd.annotations[::-1], method="ibcc", **shuffled)

    assert report.render(again) == html


def test_the_page_needs_no_slow_imports():
    program = """
import sys, annotrust
crowd = annotrust.simulate.crowd("text", n_items=200)
result = annotrust.aggregate(crowd.annotations, items=crowd.items, method="majority")
annotrust.report.render(result)
print(*{"matplotlib", "sklearn"} & set(sys.modules))
"""
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )

    assert run.stdout.split() == []


def test_a_notebook_shows_the_findings_without_script_or_global_styles(result, html):
    view = result._repr_html_()

    assert re.search("<h1>(.*)</h1>", html)[1] in view
    assert "<script" not in view
    assert "<style" not in view


def test_write_includes_the_report(result, html, tmp_path):
    result.write(tmp_path)

    assert (tmp_path / "report.html").read_text(encoding="utf-8") == html


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (0.001, "<1%"), (0.874, "87%"), (0.999, ">99%"), (1, "100%")]
)
def test_percentages_round_no_doubt_away(share, text):
    assert percent(share) == text


def test_shortened_ids_stay_apart_and_printable():
    assert clip("x" * 100 + "1") != clip("x" * 100 + "2")
    assert clip("a\u202eb\ud800\x00") == "a\ufffdb\ufffd\ufffd"


def test_changes_are_counted_by_the_way_they_went(html, result):
    moves = result.items.query("label != majority_label").value_counts(["majority_label", "label"])
    (was, now), times = next(moves.items())

    assert f"{times} items from “{was}” to “{now}”" in text_of(html, "changes")


@pytest.mark.parametrize("annotated", [True, False])
def test_a_prediction_gets_a_report_even_from_content_alone(crowd, annotated):
    model = annotrust.aggregate(crowd.annotations[:800], items=crowd.items[:200]).model
    batch = crowd.annotations[800:1000] if annotated else None
    result = model.predict(batch, items=crowd.items[200:250], gold=crowd.gold[200:210])

    text = text_of(report.render(result))

    assert "Not yet measured" in text
    assert ("Nobody annotated 50 items" in text) != annotated
    assert not re.search(r"\bnan\b", text + result._repr_html_())


def test_numbers_serve_as_ids_and_labels():
    table = pd.DataFrame({"item": [0, 0, 1, 1], "annotator": [0, 1, 0, 1], "label": [0, 0, 0, 1]})

    assert "For “0” 50% Annotator 0 said “0” 10 Points 10" in page_for(table, "majority")
