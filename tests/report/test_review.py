"""The review page as a reviewer uses it, in headless Chromium, with one class per item."""

import wave

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imsave

from annotrust.io.write.tables import write_table
from annotrust.report.fields import fields_of
from tests.report.reading import PHONE, downloaded, place, press, rulings

CLASSES = ["no", "unsure", "yes"]


@pytest.fixture
def asked(review_of):
    """A page whose rows are for the sample (s) or in doubt (d). Most voted for the last class."""

    def open_page(purposes="ssd", classes=CLASSES, ids=None, browser={}, rulings=None, **columns):  # noqa: B006
        ids = ids or [f"i{n}" for n in range(len(purposes))]
        votes = list(enumerate([*classes, classes[-1]]))
        rows = [(item, f"w{j}", label) for item in ids for j, label in votes]
        return review_of(
            pd.DataFrame(rows, columns=["item", "annotator", "label"]),
            *map(purposes.count, "sd"),
            browser,
            items=pd.DataFrame({"item": ids, "text": "Is it?"} | columns),
            answer="choice",
            method="majority",
            rulings=rulings,
        )

    return open_page


def test_keys_rule_skip_and_undo_and_the_page_makes_no_request(asked):
    page = asked("sssd")

    press(page, "1 3 s u u 2 s Enter")

    assert "sample lacks 1 of its rulings" in page.locator("#end").inner_text()
    assert rulings(page) == ["no", "unsure", "", "yes"]
    press(page, "ArrowRight 1")
    assert page.get_by_text("Every item is ruled").is_visible()
    press(page, "ArrowLeft 2 1")
    assert rulings(page) == ["no", "unsure", "no", "unsure"]
    assert (page.requests, page.errors) == ([page.url], [])


def test_a_sample_item_gives_nothing_away_until_it_is_ruled(asked):
    def view(classes):
        page = asked("s", classes, model=classes[-1])
        press(page, "Enter")
        return page, [page.locator(part).inner_html() for part in ("header", "main", "footer")]

    (_, one), (page, other) = view(CLASSES[::-1]), view(CLASSES)

    assert one == other
    assert "“model” stay hidden" in page.locator("#item").inner_text()
    press(page, "1 ArrowLeft Enter ArrowLeft")
    assert rulings(page) == ["no"]
    assert "w2, w3" in page.locator("#item").inner_text()
    press(page, "u")
    assert "yes" not in page.locator("#item").inner_text()


@pytest.mark.parametrize("answer", ["choice", "rating"])
def test_a_column_of_numbers_is_hidden_only_if_it_is_an_answer(review_of, answer):
    rng = np.random.default_rng(0)
    truth, floor = rng.integers(1, 6, (2, 60))
    rows = pd.DataFrame({"item": range(60), "annotator": "ann", "label": truth})
    old_system = np.where(rng.random(60) < 0.7, truth, floor)
    items = {"item": range(60), "floor": floor, "v1": old_system, "prediction": floor[::-1]}

    page = review_of(rows, 1, items=pd.DataFrame(items), answer=answer)

    assert page.locator("#item dt").all_inner_texts() == ["floor"]


def test_a_prediction_is_hidden_however_it_is_spelled(asked):
    columns = {"pred": "LABEL_2", "out": '{"answer": "Yes"}', "p_yes": 0.9, "class_id": 2}

    page = asked("s", topic="sport", year=2020, **columns)

    assert page.locator("#item dt").all_inner_texts() == ["topic", "year"]


def test_typing_on_after_a_key_rules_nothing(asked):
    page = asked("ddd", [*"12345"])

    press(page, "3 . 5 Enter")

    assert (place(page), rulings(page)) == (0, ["", "", ""])


def test_the_button_does_what_enter_would_with_a_typed_class(asked):
    page = asked("d", [*(f"c{n}" for n in range(12)), "Éclair", "cat"])

    page.keyboard.type("ecl")
    page.get_by_role("button", name="Choose Éclair").click()

    assert rulings(page) == ["Éclair"]


def test_progress_belongs_to_one_sheet(asked):
    page, other = asked(), asked(text="Another batch").url
    first = page.url
    press(page, "1 2")

    page.goto(other)
    assert rulings(page) == ["", "", ""]
    page.goto(first)
    assert place(page) == 2


def test_rulings_of_an_earlier_round_are_kept_and_not_asked_again(asked):
    page = asked("sss", rulings={"i0": "no", "i2": "no"})

    press(page, "u 3")

    assert downloaded(page).sort_values("item")["ruling"].tolist() == ["no", "yes", "no"]


@pytest.mark.parametrize(
    ("classes", "keys", "expected"),
    [
        ([*"0123456789"], "0 7 1", ["0", "7", "1"]),
        (["-1", "0", "1"], "1 a c b", ["-1", "1", "0"]),
        ([*"123456789", "10"], "1 0 Enter 1 Enter 7 Enter", ["10", "1", "7"]),
        (
            [f"bus {n}" for n in range(40, 0, -1)],
            "b u s Space 1 Enter x Enter Escape 3 9 Enter Control+z 2 ArrowDown Enter",
            ["bus 1", "bus 12", ""],
        ),
    ],
    ids=["digits", "numbers", "one to ten", "many"],
)
def test_any_classes_are_ruled_by_keyboard(asked, classes, keys, expected):
    page = asked("sss", classes)

    press(page, keys)

    assert rulings(page) == expected


def test_many_votes_are_counted(review_of):
    labels = ["rain"] * 7 + ["sun"] * 12 + ["fog"]
    rows = pd.DataFrame({"item": "a", "annotator": [f"w{j}" for j in range(20)], "label": labels})

    page = review_of(rows, doubtful=1, method="majority")

    lines = [row.split()[:2] for row in page.locator(".tally tr").all_inner_texts()]
    assert lines == [["sun", "12×"], ["rain", "7×"], ["fog", "1×"]]


def test_a_phone_rules_by_touch_and_a_slip_rules_only_one_item(asked):
    page = asked(text="W" * 3000, browser=PHONE)
    button = page.get_by_role("button", name="unsure")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert button.bounding_box()["y"] < 640

    button.tap()
    page.keyboard.down("1")
    page.keyboard.down("1")

    assert rulings(page) == ["unsure", "no", ""]


def test_markup_stays_text_and_the_download_is_the_sheet_that_io_writes(asked, tmp_path):
    odd = ["=1+1", '</script><img src=x onerror=ran=1>"', "'@a,\n;b", "-x", "-1", "é 😀 {{7*7}}"]
    page = asked("d" * 6, odd[:3], odd, {"bypass_csp": True}, text=odd, **{"=note": odd})

    for n, text in enumerate(page.sheet["text"]):
        assert page.locator("#item .text").text_content() == text
        assert page.locator("img").count() == 0
        page.locator("#classes button").nth(n % 3).click()

    write_table(tmp_path / "a.csv", page.sheet.assign(ruling=[*page.result.data.classes] * 2))
    assert downloaded(page).equals(pd.read_csv(tmp_path / "a.csv", dtype=str))
    assert page.evaluate("window.ran") is None


def test_it_shows_images_and_plays_audio(asked):
    page = asked("s", photo="a cat.png", clip="purr.wav", image="javascript:ran=1//.png")
    imsave(page.folder / "a cat.png", [[0, 1, 0]])
    with wave.open(str(page.folder / "purr.wav"), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(80_000))
    page.reload()

    press(page, "Space")

    assert page.locator("audio").evaluate("a => a.play().then(() => a.duration)") == 10
    assert page.locator("img").evaluate("i => i.decode().then(() => i.naturalWidth)") == 3
    assert page.locator("a").all_inner_texts() == ["a cat.png", "purr.wav"]
    press(page, "Space")
    assert page.locator("audio").evaluate("a => a.paused")
    assert not [error for error in page.errors if "ERR_FILE_NOT_FOUND" not in error]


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
