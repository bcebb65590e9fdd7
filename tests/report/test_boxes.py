import pandas as pd
import pytest
from PIL import Image

import annotrust
from tests.kinds.boxes_case import COLUMNS, listed
from tests.report.reading import press, rulings


@pytest.fixture
def folder(tmp_path):
    """One picture, on which all drew a cat and one a dog."""
    rows = [("yard.png", who, 20, 10, 40, 30, "cat") for who in "abc"]
    rows.append(("yard.png", "a", 100, 40, 60, 50, "dog"))
    table = pd.DataFrame(rows, columns=["item", "annotator", *COLUMNS])
    table.to_csv(tmp_path / "boxes.csv", index=False)
    (tmp_path / "images").mkdir()
    Image.new("RGB", (200, 100), "green").save(tmp_path / "images/yard.png")
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tmp_path / "boxes.csv", answer="boxes", method="box-vote")
    project.review(sample=0, doubtful=1)
    return tmp_path / "out"


def drag(page, start, end):
    """Between points of the picture."""
    whole = page.locator("#canvas .blank").bounding_box()
    for (x, y), action in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(
            whole["x"] + x * whole["width"] / 200, whole["y"] + y * whole["height"] / 100
        )
        action()


def ruled(page):
    press(page, "Enter")
    return [[*(round(x) for x in box[:4]), box[4]] for box in listed(rulings(page)[0])]


def test_a_mouse_moves_resizes_and_adds_boxes(folder, visit):
    page = visit(folder / "review.html")

    drag(page, (30, 20), (30, 20))
    drag(page, (30, 20), (40, 25))
    drag(page, (70, 45), (80, 60))
    drag(page, (190, 30), (170, 5))
    press(page, "2")

    assert ruled(page) == [[30, 15, 50, 45, "cat"], [170, 5, 20, 25, "dog"]]
    assert page.errors == []


def test_keys_remove_a_box_and_take_a_dropped_one(folder, visit):
    page = visit(folder / "review.html")

    press(page, ". Delete , 2 ArrowRight ArrowRight Shift+ArrowDown Shift+ArrowDown")

    assert ruled(page) == [[102, 40, 60, 51, "dog"]]


@pytest.mark.parametrize("name", ["report.html", "review.html"])
def test_a_page_has_the_picture_within_it(name, folder, visit):
    (folder.parent / "images/yard.png").unlink()

    page = visit(folder / name)

    shot = page.locator(".stage").screenshot(path=folder / "shot.png") and Image.open(
        folder / "shot.png"
    )
    assert shot.convert("RGB").getpixel(
        (shot.width * 4 // 10, shot.height * 3 // 4)
    ) == pytest.approx((0, 128, 0), abs=3)


def test_a_sampled_row_shows_nobodys_boxes(folder, visit):
    result = annotrust.load_result(folder)

    annotrust.review(result, sample=1, doubtful=0, out=folder.parent / "blind.xlsx")

    page = visit(folder.parent / "blind.html")
    assert (page.locator("#canvas image").count(), page.locator("#canvas g rect").count()) == (1, 0)
