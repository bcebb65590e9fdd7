"""What is particular to each kind's editor on the review page."""

import json

import pandas as pd
import pytest

import annotrust
from tests.report.reading import PHONE, download, place, press, rulings
from tests.spans.support import as_set, table, texts


def rated(values):
    return pd.DataFrame(
        [(item, f"w{j}", value) for item in "abcd" for j, value in enumerate(values)],
        columns=["item", "annotator", "label"],
    )


@pytest.mark.parametrize(
    ("values", "typed", "expected"),
    [
        ([1, 2.5, 5], ["3.5", "6\n", "2,5", "1"], ["3.5", "2.5", "1"]),
        ([0, 35, 100], ["100", "0", "1,000\n", "7"], ["100", "0", "7"]),
        ([1, 4, 10], ["10", "1", "77\n", "7"], ["10", "1", "7"]),
        ([-2, 0, 2], ["-2", "x\n", "2", "0"], ["-2", "2", "0"]),
    ],
)
def test_a_number_is_typed_and_a_slip_is_refused(review_of, values, typed, expected):
    page = review_of(rated(values), 3, answer="rating", method="mean")

    for number in typed:
        row = place(page)
        page.keyboard.type(number.strip() + "\n")
        if number.endswith("\n"):
            assert place(page) == row and page.locator("#last.problem").is_visible()
            press(page, "Control+a")

    assert rulings(page) == expected
    press(page, "ArrowLeft")
    assert place(page) == 2


def test_every_step_from_0_to_10_has_a_button_and_votes_run_up_the_scale(review_of):
    page = review_of(rated([10, 2, 10, 0]), 0, 1, PHONE, answer="rating", method="mean")
    holder, last = page.locator("#classes"), page.get_by_role("button", name="10", exact=True)

    assert holder.evaluate("list => list.scrollHeight <= list.clientHeight")
    assert page.locator(".tally th").all_inner_texts() == ["0", "2", "10"]
    last.tap()
    assert rulings(page) == ["10"]


@pytest.mark.parametrize(
    ("classes", "expected"),
    [(["=a", "b", "c"], "'=a|c"), (["a|1", "b", "c"], '["a|1","c"]')],
)
def test_ticks_come_back_whatever_the_classes_are_called(review_of, classes, expected):
    rows = rated([classes, classes[:1], classes[2:]])
    page = review_of(rows, 2, answer="multi", method="majority")

    press(page, "3 1 2 2 Enter n")

    assert rulings(page)[0] == expected
    ruled = annotrust.aggregate(page.result.data, rulings=download(page).path(), method="majority")
    assert ruled.items["labels"][page.sheet["item"]].tolist() == [tuple(classes[::2]), ()]


PROMPT, FIRST, SECOND = "Why is the sky blue?", "Air scatters blue light most.", "It is painted."


def pairs_in(layout, folder):
    """One comparison on one prompt, in each way that a job may hold its words."""
    row = {"annotator": "ann", "label": "left"}
    if layout == "columns":
        own = {"model_a": "m", "model_b": "n", "response_a": FIRST, "response_b": SECOND}
        return pd.DataFrame([row | own | {"prompt": PROMPT}]), None
    if layout == "ids":
        return pd.DataFrame([row | {"left": FIRST, "right": SECOND, "prompt": PROMPT}]), None
    if layout == "items":
        items = pd.DataFrame({"item": ["m", "n"], "text": [FIRST, SECOND], "question": PROMPT})
        return pd.DataFrame([row | {"left": "m", "right": "n"}]), items
    result = {"from_name": "best", "type": "pairwise", "value": {"selected": "left"}}
    task = {
        "id": 1,
        "data": {"answer1": FIRST, "answer2": SECOND, "prompt": PROMPT, "gpt": "B"},
        "annotations": [{"completed_by": 1, "result": [result]}],
    }
    (folder / "export.json").write_text(json.dumps([task]))
    return folder / "export.json", None


@pytest.mark.parametrize("layout", ["columns", "ids", "items", "task"])
def test_the_prompt_comes_first_and_the_replies_stand_side_by_side(review_of, tmp_path, layout):
    annotations, items = pairs_in(layout, tmp_path)
    page = review_of(annotations, 1, items=items, answer="pair", method="win-rate")

    shown = page.locator("#item .text")
    prompt, left, right = (text.bounding_box() for text in shown.all())
    assert shown.all_inner_texts() == [PROMPT, FIRST, SECOND]
    assert "gpt" not in page.locator(".content").inner_text()
    assert prompt["y"] < left["y"] == right["y"] and left["x"] + left["width"] < right["x"]


MARKUP = "<img src=x onerror=alert(1)></script>"
TEXT = f"=😀\r\n{MARKUP} met Bo Berg in Oslo's harbour"


def at(words):
    return TEXT.index(words), TEXT.index(words) + len(words)


@pytest.fixture
def marking(review_of):
    """A text in doubt, whose suggestion is Bo Berg as PER and Oslo as LOC."""

    def open_page(browser={}, text=TEXT):  # noqa: B006
        spans = [(*at("Bo Berg"), "PER"), (*at("Oslo"), "LOC")]
        rows = [("s", who, *span) for who in ("ann", "bob") for span in spans]
        rows = table([*rows, ("s", "cy", *at("Berg"), "LOC")])
        items = texts(s=text) if text else None
        return review_of(rows, 0, 1, browser, items=items, answer="spans", method="span-vote")

    return open_page


def word(page, text):
    return page.locator("#canvas").get_by_text(text, exact=True).last


def drag_within(page, text):
    box = word(page, text).bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.55, box["y"] + 5, steps=3)
    page.mouse.up()


def ruled_spans(page):
    page.locator("#accept").click()
    ruled = annotrust.aggregate(page.result.data, rulings=download(page).path(), method="span-vote")
    assert page.errors == []
    return {(TEXT[start:end], label) for _, start, end, label in as_set(ruled.spans)}


def test_a_short_drag_marks_the_whole_word_unless_alt_is_held(marking):
    page = marking()
    assert page.locator("#canvas .text").text_content() == TEXT

    drag_within(page, "harbour")
    press(page, "1")
    page.keyboard.down("Alt")
    drag_within(page, "met")
    page.keyboard.up("Alt")
    press(page, "2")

    (part, _), *whole = sorted(ruled_spans(page), reverse=True)
    assert part in ("m", "me")
    assert whole == [("harbour", "LOC"), ("Oslo", "LOC"), ("Bo Berg", "PER")]


def test_a_clicked_span_is_changed_or_removed_once_and_each_change_can_be_undone(marking):
    page = marking()

    word(page, "Bo").click()
    page.get_by_role("button", name="Remove").dblclick()
    assert page.locator("#canvas mark").all_text_contents() == ["Oslo"]
    press(page, "u")
    word(page, "Oslo").click()
    press(page, "2 . Shift+ArrowLeft 2")

    assert ruled_spans(page) == {("Bo", "PER"), ("Oslo", "PER")}


def test_on_a_phone_two_taps_select_and_a_span_replaces_one_that_it_touches(marking):
    page = marking(PHONE)

    word(page, "Oslo").tap()
    word(page, "harbour").tap()
    word(page, "in").tap()
    page.get_by_role("button", name="LOC").tap()

    assert ruled_spans(page) == {("Bo Berg", "PER"), ("in Oslo's harbour", "LOC")}


def test_votes_on_spans_are_drawn_in_their_passage(marking):
    lines = marking().locator(".opinions dl > div").all()

    shown = {
        line.locator("dt").inner_text(): line.locator("mark").all_inner_texts() for line in lines
    }
    both = ["Bo Berg", "Oslo"]
    assert shown == {"Suggestion": both, "ann, bob": both, "cy": ["Berg"]}


def test_spans_without_their_text_get_a_page_that_says_what_is_missing(marking):
    page = marking(text=None)

    assert "give the texts as items" in page.locator("#item").inner_text()
    assert ruled_spans(page) == {("Bo Berg", "PER"), ("Oslo", "LOC")}
