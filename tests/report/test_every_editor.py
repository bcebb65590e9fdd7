"""The review page of every kind of answer. A kind joins by the `enter` of its `Study`."""

import re
from dataclasses import replace
from functools import cache

import pytest

import annotrust
from annotrust.registry import KINDS
from tests.kinds.studies import study_type
from tests.report.reading import PHONE, download, downloaded, place, press, rulings

KEYS = {"←": "ArrowLeft", "→": "ArrowRight", "PgUp": "PageUp", "PgDn": "PageDown"}
every_editor = pytest.mark.parametrize("name", [*KINDS, "rating with halves"])


@cache
def study_of(name):
    """Ratings have two editors, and the second is for a scale with halves."""
    study = study_type(name.removesuffix(" with halves")).simulated(0)
    if name.endswith("halves"):
        halved = study.annotations["label"].astype(float).replace(3, 2.5)
        study = replace(study, annotations=study.annotations.assign(label=halved))
    return study


def opened(study, visit, folder, **browser):
    """The page of a project, with eight sampled rows and two in doubt, and their true answers."""
    study.baseline_result.write(folder)
    sheet = annotrust.Project(folder).review(sample=8, doubtful=2)
    return visit(folder / "review.html", **browser), list(study.truth(sheet))


def push(page, *buttons):
    """Press the keys that these buttons show, which differ where letters are a ruling."""
    for name in buttons:
        key = page.locator(f"#{name} kbd").text_content().replace("Ctrl ", "Control+")
        page.keyboard.press(KEYS.get(key, key[:-1] + key[-1].lower()))


def screen(page):
    """All that is shown of the row on view, and of what has been entered for it."""
    typed = [field.input_value() for field in page.locator("input, textarea").all()]
    item = page.locator("#item").inner_html().replace(' class=""', "")
    return item, page.locator("#classes").inner_html(), typed


@every_editor
def test_rule_skip_undo_draft_reload_download_and_feed_back(name, visit, tmp_path):
    """Where one key rules there is no draft, and the ruling must survive in its place."""
    study, ruled, drafted = study_of(name), [""] * 10, [""] * 10
    page, truth = opened(study, visit, tmp_path)

    for row in range(0, 8, 2):
        untouched = screen(page)
        entered = study.enter(page, truth[row])
        is_draft, shown = place(page) == row, screen(page)
        assert shown != untouched
        page.reload()
        assert screen(page) == shown
        if is_draft:
            push(page, "skip", "back")
            assert screen(page) == shown
        if is_draft and not any(drafted):
            drafted[row] = entered
            push(page, "skip")
        else:
            ruled[row] = entered
            push(page, *["accept"] * is_draft, "undo")
            assert screen(page) == (shown if is_draft else untouched)
            assert rulings(page)[row] == ""
            press(page, "Enter") if is_draft else study.enter(page, truth[row])
        push(page, "skip", "undo")
        assert place(page) == row + 1
        push(page, "skip")
    page.reload()

    sheet = downloaded(page)
    assert sheet["ruling"].tolist() == ruled
    assert list(sheet.get("draft", [""] * 10)) == drafted
    assert page.get_by_text("You have left 1 draft").is_visible() == any(drafted)
    download(page).save_as(tmp_path / "rulings.csv")
    result = annotrust.Project(tmp_path).rule(tmp_path / "rulings.csv")
    kept = result.data.rulings.log["ruling"]
    assert [re.sub(' "[^"]*"', "", cell) for cell in kept if cell] == list(filter(None, ruled))
    assert ("Left out the draft" in " ".join(result.summary["warnings"])) == any(drafted)
    assert (set(page.requests), page.errors) == ({page.url}, [])


@every_editor
def test_no_slip_rules_a_row_that_nobody_has_read(name, visit, tmp_path):
    page, truth = opened(study := study_of(name), visit, tmp_path)

    press(page, "Enter Enter")
    assert place(page) == 0
    push(page, *["skip"] * 7)
    study.enter(page, truth[7])
    press(page, "Enter Enter")
    assert place(page) == 8
    page.clock.set_fixed_time(1000)
    press(page, "Enter Enter")
    assert place(page) == 9
    page.clock.set_fixed_time(5000)
    page.locator("#accept").dblclick()

    assert place(page) is None
    assert page.locator("#count").inner_text() == "3 of 10 ruled"
    assert page.locator("footer button:visible").evaluate_all("b => b.map(e => e.id)") == [
        "back",
        "undo",
    ]
    sheet = downloaded(page)[8:]
    assert list(sheet["ruling"]) == [re.sub(' "[^"]*"', "", cell) for cell in sheet["suggestion"]]
    push(page, "back")
    assert place(page) == 9


@every_editor
def test_every_button_is_on_a_phones_screen(name, visit, tmp_path):
    page, _ = opened(study_of(name), visit, tmp_path, **PHONE)

    push(page, *["skip"] * 8)

    assert page.evaluate("document.documentElement.scrollWidth") == 360
    boxes = [button.bounding_box() for button in page.locator("button:visible").all()]
    assert max(box["y"] + box["height"] for box in boxes) <= 640


def test_no_reload_loses_the_work(visit, tmp_path):
    """Whether a page gets the browser's store is a race, which one reload seldom loses."""
    page, truth = opened(study := study_of("choice"), visit, tmp_path)
    study.enter(page, truth[0])

    for _ in range(60):
        page.reload()
        assert place(page) == 1
