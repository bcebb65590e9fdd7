"""The review page as a reviewer uses it, in headless Chromium."""

import wave

import pandas as pd
import pytest
from matplotlib.image import imsave

from annotrust.io.write.tables import write_table
from annotrust.report.fields import fields_of
from annotrust.report.review import render_review
from tests.report.reading import download, press

CLASSES = ["no", "unsure", "yes"]


def sheet_of(purposes="ssd", **columns):
    """Rows i0, i1 and so on, each for the sample (s) or in doubt (d)."""
    items = [f"i{n}" for n in range(len(purposes))]
    first = {"item": items, "purpose": [{"s": "sample", "d": "doubt"}[p] for p in purposes]}
    last = {"ruling": None, "suggestion": "yes", "votes": "ann: yes; bob: no"}
    return pd.DataFrame(first | {"text": "Is it?"} | dict.fromkeys(columns) | last | columns)


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def rulings(page):
    return read(download(page).path())["ruling"].tolist()


def current(page):
    return page.locator(".about b").inner_text()


def test_keys_rule_skip_and_undo_and_the_page_makes_no_request(visit):
    page = visit(render_review(sheet_of("sssd"), CLASSES))

    press(page, "1 3 s u u 2 s Enter")

    assert "sample lacks 1 of its rulings" in page.locator("#end").inner_text()
    assert rulings(page) == ["no", "unsure", "", "yes"]
    press(page, "ArrowRight 1")
    assert page.get_by_text("Every item is ruled").is_visible()
    press(page, "ArrowLeft 2 1")
    assert rulings(page) == ["no", "unsure", "no", "unsure"]
    assert (page.requests, page.errors) == ([page.url], [])


def test_a_sample_item_gives_nothing_away_until_it_is_ruled(visit):
    def view(answer):
        sheet = sheet_of("s", model=answer, suggestion=answer, votes=f"ann: {answer}")
        page = visit(render_review(sheet, CLASSES))
        press(page, "Enter")
        return page, [page.locator(part).inner_html() for part in ("header", "main", "footer")]

    (_, one), (page, other) = view("no"), view("yes")

    assert one == other
    press(page, "1 ArrowLeft Enter")
    assert rulings(page) == ["no"]
    assert "ann: yes" in page.locator("#item").inner_text()
    press(page, "u")
    assert "yes" not in page.locator("#item").inner_text()


def test_progress_survives_a_reload_and_belongs_to_one_sheet(visit, tmp_path):
    page = visit(render_review(sheet_of(), CLASSES))
    first, other = page.url, tmp_path / "review-2.html"
    other.write_text(render_review(sheet_of(text="Another batch"), CLASSES))
    press(page, "1 2")

    page.goto(other.as_uri())
    assert rulings(page) == ["", "", ""]
    page.goto(first)
    assert current(page) == "i2"
    press(page, "u")
    assert rulings(page) == ["no", "", ""]


def test_rulings_of_an_earlier_round_are_kept_and_not_asked_again(visit):
    page = visit(render_review(sheet_of(ruling=["no", None, "no"]), CLASSES))

    press(page, "u 3")

    assert rulings(page) == ["no", "yes", "no"]


@pytest.mark.parametrize(
    ("classes", "keys", "expected"),
    [
        ([*"0123456789"], "0 7 1", ["0", "7", "1"]),
        (["-1", "0", "1"], "1 a c b", ["-1", "1", "0"]),
        (
            [f"bus {n}" for n in range(40, 0, -1)],
            "b u s Space 1 Enter x Enter Escape 3 9 Enter Control+z 2 ArrowDown Enter",
            ["bus 1", "bus 29", ""],
        ),
    ],
    ids=["digits", "numbers", "many"],
)
def test_any_classes_are_ruled_by_keyboard(visit, classes, keys, expected):
    page = visit(render_review(sheet_of(), classes))

    press(page, keys)

    assert rulings(page) == expected


def test_several_classes_are_ticked_and_then_ruled(visit):
    sheet = sheet_of("ssd").assign(suggestion="=a|c")
    page = visit(render_review(sheet, ["=a", "b", "c"], none="(none)"))

    for key in ["3", "1", "2", "2", "Enter", "Enter", "2", "Enter"]:
        page.keyboard.press(key)

    assert rulings(page) == ["'=a|c", "(none)", "'=a|b|c"]
    assert page.errors == []


def test_a_phone_rules_by_touch_and_a_slip_rules_only_one_item(visit):
    sheet = sheet_of(text="W" * 3000)
    phone = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
    page = visit(render_review(sheet, CLASSES), **phone)
    button = page.get_by_role("button", name="unsure")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert button.bounding_box()["y"] < 640

    button.tap()
    page.keyboard.down("1")
    page.keyboard.down("1")

    assert rulings(page) == ["unsure", "no", ""]


def test_markup_stays_text_and_the_download_is_the_sheet_that_io_writes(visit, tmp_path):
    odd = ["=1+1", '</script><img src=x onerror=ran=1>"', "'@a,\n;b", " -x", "-1", "é 😀 {{7*7}}"]
    classes = odd[:3]
    sheet = sheet_of("d" * 6, item=odd, text=odd, votes=odd, suggestion=odd, **{"=note": odd})
    page = visit(render_review(sheet, classes), bypass_csp=True)

    for n, text in enumerate(odd):
        assert page.locator("#item .text").text_content() == text
        assert page.locator("img").count() == 0
        page.locator("#classes button").nth(n % 3).click()

    write_table(tmp_path / "sheet.csv", sheet.assign(ruling=classes * 2))
    assert read(download(page).path()).equals(read(tmp_path / "sheet.csv"))
    assert page.evaluate("window.ran") is None


def test_it_shows_images_and_plays_audio(visit, tmp_path):
    imsave(tmp_path / "a cat.png", [[0, 1, 0]])
    with wave.open(str(tmp_path / "purr.wav"), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(80_000))
    sheet = sheet_of("s", photo="a cat.png", clip="purr.wav", image="javascript:ran=1//.png")
    page = visit(render_review(sheet, CLASSES))

    press(page, "Space")

    assert page.locator("audio").evaluate("a => a.play().then(() => a.duration)") == 10
    assert page.locator("img").evaluate("i => i.decode().then(() => i.naturalWidth)") == 3
    assert page.locator("a").all_inner_texts() == ["a cat.png", "purr.wav"]
    press(page, "Space")
    assert page.locator("audio").evaluate("a => a.paused")
    assert page.errors == []


@pytest.mark.parametrize(
    ("column", "value", "kind"),
    [
        ("source", "HTTPS://example.test/a?b=1", "link"),
        ("source", "https://example.test/a.JPG?size=2", "image"),
        ("imageUrl", "https://example.test/17", "image"),
        ("audio", "/data/upload/17", "audio"),
        ("file", "../clips/17.mp4", "video"),
        ("group", "news/sport", "text"),
        ("image", "none", "text"),
        ("format", "png", "text"),
        *(
            ("image", value, "text")
            for value in (
                "javascript:a.png",
                " JavaScript:a.png",
                "java\tscript:a.png",
                "data:image/png,a.png",
                "file:///a.png",
                "//example.test/a.png",
                "\\\\example.test\\a.png",
                "/\t/example.test/a.png",
                "\x01//example.test/a.png",
            )
        ),
    ],
)
def test_only_web_and_relative_addresses_are_addresses(column, value, kind):
    assert [field.kind for field in fields_of([(column, value)])] == [kind]
