"""The report on spans, in a browser."""

import pytest

import annotrust
from annotrust.kinds.spans.passages import marked_passages
from tests.spans.support import table, texts

MARKUP = "<img src=x onerror=alert(1)></script>"
TEXT = f"=😀\r\n{MARKUP} met Bo in Oslo"


@pytest.fixture(scope="module")
def disputed():
    ends, bo = (4, 4 + len(MARKUP)), TEXT.index("Bo")
    rows = [
        ("s", "ann", *ends, '"><b>'),
        ("s", "bob", *ends, '"><b>'),
        ("s", "cy", bo, bo + 2, "PER"),
    ]
    return annotrust.aggregate(table(rows), items=texts(s=TEXT), answer="spans", method="span-vote")


def test_disputed_spans_are_highlighted_by_annotator_and_stay_text(disputed, visit, tmp_path):
    disputed.write(tmp_path)
    page = visit(tmp_path / "report.html")

    lines = page.locator(".passage").first.locator("dl > div").all()
    shown = [
        (line.locator("dt").inner_text(), line.locator("mark").all_text_contents())
        for line in lines
    ]
    assert shown == [("Final", [MARKUP]), ("ann, bob", [MARKUP]), ("cy", ["Bo"])]
    assert page.locator("img").count() == 0 and page.errors == []


def test_a_span_that_runs_past_its_excerpt_is_not_drawn_as_ending_there():
    text = "one two three " * 30
    rows = [("s", "ann", 200, 203, "A"), ("s", "bob", 0, len(text) - 1, "B")]
    rows += [("s", who, None, None, None) for who in ("cy", "di")]
    result = annotrust.aggregate(
        table(rows), items=texts(s=text), answer="spans", method="span-vote"
    )

    (passage,) = marked_passages(result.data, result.fit, 0)

    (long,) = (version.pieces for version in passage.versions if version.names == "bob")
    assert [(piece.text == "…", piece.colour, piece.ending) for piece in long] == [
        (True, 1, []),
        (False, 1, []),
        (True, 1, ["B", "continues"]),
    ]
