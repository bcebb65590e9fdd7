import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

import annotrust
from annotrust import InputError
from annotrust.core.images import located, open_image
from annotrust.features import image_encoders
from tests.support import hub_encoder

N = 40
MODEL = "facebook/dinov2-small"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNOTRUST_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def job(tmp_path):
    """Discs and crosses. Two annotators are always right, and one only on discs."""
    rng, truth = np.random.default_rng(0), np.resize(["disc", "cross"], N)
    (tmp_path / "images").mkdir()
    for k, shape in enumerate(truth):
        draw = ImageDraw.Draw(picture := Image.new("RGB", (64, 64), "white"))
        a, b = rng.integers(5, 20), rng.integers(44, 60)
        if shape == "disc":
            draw.ellipse([a, a, b, b], "black")
        else:
            draw.line([a, a, b, b, 32, 32, a, b, b, a], "black", 5)
        picture.save(tmp_path / f"images/{k}.png")
    items = pd.DataFrame({"item": range(N), "image": [f"{k}.png" for k in range(N)]})
    items.to_csv(tmp_path / "items.csv", index=False)
    wide = pd.DataFrame({"item": range(N), "ann": truth, "bob": truth, "cy": "disc"})[: N - 6]
    return (
        wide.melt("item", var_name="annotator", value_name="label"),
        tmp_path / "items.csv",
        truth,
    )


def test_a_real_model_labels_pictures_that_nobody_saw_and_encodes_each_once(job, monkeypatch):
    rows, items, truth = job

    result = annotrust.aggregate(rows, items=items, encoder=hub_encoder(MODEL))
    monkeypatch.setattr(image_encoders, "load_image_encoder", None)
    predicted = result.model.predict(items=items)

    assert list(result.items["label"]) == list(predicted.items["label"]) == list(truth)
    assert not any("not used" in warning for warning in result.summary["warnings"])


def test_without_an_encoder_a_warning_says_so(job):
    result = annotrust.aggregate(job[0], items=job[1])

    assert any("images were not used" in warning for warning in result.summary["warnings"])


@pytest.mark.parametrize(
    ("content", "message"), [(None, "no image file 3.png"), (b"x", "3.png is damaged")]
)
def test_a_missing_or_damaged_file_is_named(job, content, message, tmp_path):
    path = tmp_path / "images/3.png"
    path.write_bytes(content) if content else path.unlink()

    with pytest.raises(InputError, match=message):
        annotrust.aggregate(job[0][job[0]["item"] < 4], items=job[1], encoder=hub_encoder(MODEL))


def test_a_name_without_its_folders_is_tried_only_if_no_other_picture_has_it(tmp_path):
    (tmp_path / "1.png").touch()

    assert list(located(["/data/upload/1.png"], [tmp_path])) == [str(tmp_path / "1.png")]
    assert list(located(["a/1.png", "b/1.png"], [tmp_path])) == ["a/1.png", "b/1.png"]


def test_a_rare_ending_is_found_too(tmp_path):
    paths = [tmp_path / f"{k}.{'png' if k == 1 else 'jpg'}" for k in range(200)]
    for path in paths:
        path.touch()

    assert list(located([path.stem for path in paths], [tmp_path])) == list(map(str, paths))


def test_sixteen_bits_are_scaled_to_eight(tmp_path):
    Image.fromarray(np.array([[300, 20300, 60300]], np.uint16)).save(tmp_path / "a.png")

    assert np.asarray(open_image(str(tmp_path / "a.png"), 9))[0, :, 0].tolist() == [0, 85, 255]


def test_a_photograph_is_turned_as_its_camera_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (400, 200)).save(tmp_path / "a.jpg", exif=exif)

    picture = open_image(str(tmp_path / "a.jpg"), 100)

    assert (picture.size, picture.info) == ((50, 100), {"size": (200, 400)})
    assert open_image(str(tmp_path / "a.jpg"), 1).info == picture.info
