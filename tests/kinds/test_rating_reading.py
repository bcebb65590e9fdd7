"""Ratings as people and tools write them, and their agreement."""

import json

import krippendorff
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import annotrust
from annotrust import InputError, SettingError, simulate
from tests.support import long_table, shared

WORDS = ["poor", "fair", "good", "excellent"]


def read(*labels, **options):
    table = pd.DataFrame({"item": range(len(labels)), "annotator": "ann", "label": labels})
    return annotrust.read(table, answer="rating", **options)


def test_numbers_are_read_as_people_write_them():
    data = read(" 4 ", "4,5", "−2", "80%", "4 - good", "3 stars", "4/5", "1e2", "N/A", "", None)

    assert list(data.value) == [4, 4.5, -2, 80, 4, 3, 4, 100]
    assert data.skipped == {"empty": 2, "marked as no rating": 1}


@pytest.mark.parametrize("label", ["good", "1,000", "3-4", "inf", "7/10", "5k"])
def test_a_label_that_is_no_plain_number_is_refused_with_its_place(label):
    with pytest.raises(InputError, match=f"ann gave item 0 the rating '{label}'.*order"):
        read(label, "4/5")


@pytest.mark.parametrize(
    ("order", "labels", "values"),
    [
        (WORDS, ["Good ", "poor"], [3, 1]),
        (["0", "50", "100"], [100, 0], [100, 0]),
        ([5, 4, 3, 2, 1], ["5", "2.0"], [1, 4]),
    ],
)
def test_steps_count_from_one_unless_they_are_rising_numbers(order, labels, values):
    data = read(*labels, order=order)

    assert (list(data.value), data.n_classes) == (values, len(order))
    with pytest.raises(InputError, match="none of the steps"):
        read(*labels, "7", order=order)


@pytest.mark.parametrize("order", [["a"], ["a", "A"], "abc", {"a", "b"}])
def test_a_bad_order_is_refused(order):
    with pytest.raises(SettingError, match="order must"):
        read("a", order=order)


def test_known_scores_may_be_steps_or_lie_between_them():
    data = read("poor", "good", "fair", order=WORDS, gold={0: "Fair", 1: 2.5}, rulings={0: "good"})

    assert_allclose(data.known, [3, 2.5, np.nan])
    assert "differ from their gold" in data.warnings[-1]
    with pytest.raises(InputError, match=r"row \d.*'god' is none of the steps"):
        read("poor", order=WORDS, rulings={0: "god"})


def test_steps_in_words_give_the_scores_of_their_numbers_and_a_model_keeps_them():
    numbers = simulate.ratings(n_items=40, steps=4).annotations
    words = numbers.assign(label=np.take(WORDS, numbers["label"] - 1))

    result = annotrust.aggregate(words, answer="rating", order=WORDS)

    expected = annotrust.aggregate(numbers, answer="rating")
    assert_allclose(result.probabilities, expected.probabilities)
    assert_allclose(result.probabilities.sum(axis=1), 1)
    assert list(result.items["label"]) == [WORDS[k - 1] for k in expected.items["label"]]
    assert list(result.model.predict(words[:3]).probabilities) == WORDS


@pytest.mark.parametrize("steps", [5, 100, None])
@pytest.mark.parametrize("layout", ["wide", "long"])
def test_a_file_with_a_column_of_other_numbers_gives_the_same_ratings(steps, layout, tmp_path):
    long = simulate.ratings(n_items=400, n_annotators=4, per_item=3, steps=steps).annotations
    wide = long.pivot(index="item", columns="annotator", values="label")
    table = wide.reset_index() if layout == "wide" else long.rename(columns={"label": "score"})
    length = table["item"].map(lambda item: 1000 + 37 * int(item[1:]) % 4001)
    table.assign(length=length).to_csv(tmp_path / "ratings.csv", index=False)

    found = annotrust.read(tmp_path / "ratings.csv", answer="rating")

    expected = annotrust.read(long, answer="rating")
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame(), check_dtype=False)


@pytest.mark.parametrize(
    "name",
    [
        *(f"label_studio_{tag}.{end}" for tag in ("rating", "number") for end in ("json", "csv")),
        "argilla_rating.json",
    ],
)
def test_the_tools_ratings_are_the_numbers_that_choice_reads_as_classes(name):
    path = shared(f"formats/more/{name}")

    ratings, classes = annotrust.read(path, answer="rating"), annotrust.read(path)

    assert list(ratings.value) == list(classes.to_frame()["label"].astype(float))


def test_mturk_sliders_and_prodigy_options_are_ratings():
    batch = pd.DataFrame({"HITId": ["h", "h"], "WorkerId": ["a", "b"], "AssignmentId": ["1", "2"]})
    batch = batch.assign(AssignmentStatus="Submitted")
    batch["Answer.taskAnswers"] = [json.dumps([{"stars": value}]) for value in (72.5, 0)]
    task = {"text": "t", "_input_hash": 1, "_task_hash": 2, "answer": "accept"}
    tasks = [task | {"accept": [k], "_annotator_id": f"p{k}", "_view_id": "choice"} for k in (0, 4)]

    assert list(annotrust.read(batch, answer="rating").value) == [72.5, 0]
    assert list(annotrust.read(tasks, answer="rating").value) == [0, 4]


@pytest.mark.parametrize(("tag", "kind"), [("rating", int), ("number", int | float)])
def test_predictions_for_label_studio_suit_the_projects_tag(tag, kind, tmp_path):
    result = annotrust.aggregate(shared(f"formats/more/label_studio_{tag}.json"), answer="rating")

    result.write(tmp_path, export="label-studio")

    predictions = json.loads((tmp_path / "label_studio_predictions.json").read_text())
    values = [prediction["result"][0]["value"][tag] for prediction in predictions]
    assert all(isinstance(value, kind) for value in values)
    assert_allclose(values, result.items["score"], atol=0.5)


def test_choice_hints_at_ratings_only_where_labels_look_like_a_scale():
    numbers = simulate.ratings(guessers=0).annotations
    codes = numbers.assign(label=np.random.default_rng(0).integers(5, size=len(numbers)))
    words = numbers.assign(label=np.take(WORDS, numbers["label"].clip(upper=4) - 1))

    assert "--answer rating" in annotrust.read(numbers).warnings[0]
    assert '--order "poor,fair,good,excellent"' in annotrust.read(words).warnings[0]
    assert annotrust.read(codes).warnings == annotrust.read(numbers, answer="choice").warnings == ()


@pytest.mark.parametrize("level", ["ordinal", "interval"])
def test_alpha_matches_the_krippendorff_package(level):
    table = simulate.ratings(n_items=30, n_annotators=5).annotations.sample(
        frac=0.6, random_state=0
    )
    matrix = table.pivot(index="annotator", columns="item", values="label")

    found = annotrust.agreement(table, answer="rating", level=level).coefficients["value"]

    expected = krippendorff.alpha(matrix.to_numpy(float), level_of_measurement=level)
    assert found["krippendorff_alpha"] == pytest.approx(expected)


def test_the_intraclass_correlations_match_shrout_and_fleiss():
    """Their Table 2 (1979), for which they give all six forms to two decimals."""
    rows = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]

    found = annotrust.agreement(long_table(*rows), answer="rating").coefficients["value"]

    assert_allclose(found.filter(like="icc"), [0.17, 0.44, 0.29, 0.62, 0.71, 0.91], atol=0.005)
