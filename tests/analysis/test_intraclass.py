import numpy as np
import pandas as pd
import pingouin
import pytest
from numpy.testing import assert_allclose

import annotrust
from annotrust.kinds.rating import two_way
from tests.support import long_table

FORMS = {
    "icc": "ICC(1,1)",
    "icc_of_mean": "ICC(1,k)",
    "icc_2_1": "ICC(A,1)",
    "icc_2_k": "ICC(A,k)",
    "icc_3_1": "ICC(C,1)",
    "icc_3_k": "ICC(C,k)",
}
TWO_WAY = list(FORMS)[2:]


def crowd(n_items, n_annotators, per_item, *, noise=0.5, seed=0):
    """Scores and biases both have a variance of 1."""
    rng = np.random.default_rng(seed)
    item = np.repeat(np.arange(n_items), per_item)
    who = np.concatenate([rng.choice(n_annotators, per_item, False) for _ in range(n_items)])
    label = rng.normal(size=n_items)[item] + rng.normal(size=n_annotators)[who]
    label += rng.normal(0, noise, len(item))
    return pd.DataFrame({"item": item, "annotator": who, "label": label})


def agreement(rows, **options):
    return annotrust.agreement(rows, answer="rating", **options)


@pytest.mark.parametrize(("n_items", "n_annotators", "noise"), [(30, 4, 0.5), (8, 2, 2)])
def test_complete_designs_match_pingouin(n_items, n_annotators, noise):
    rows = crowd(n_items, n_annotators, n_annotators, noise=noise, seed=1)

    found = agreement(rows)

    expected = pingouin.intraclass_corr(rows, "item", "annotator", "label").set_index("Type")
    assert_allclose(found.coefficients["value"][list(FORMS)], expected["ICC"][list(FORMS.values())])
    assert not found.notes


def test_incomplete_designs_match_the_expected_squares_of_dense_projections():
    apart = crowd(10, 3, 2, seed=1).eval("item = item + 100").eval("annotator = annotator + 100")
    rows = pd.concat([crowd(25, 6, 3), apart]).iloc[1:]
    y, n = rows["label"].to_numpy(), len(rows)
    items, people = (pd.get_dummies(rows[name]).to_numpy(float) for name in ("item", "annotator"))
    designs = np.ones((n, 1)), items, np.hstack([items, people]), np.eye(n)
    forms = np.diff([design @ np.linalg.pinv(design, 1e-9) for design in designs], axis=0)
    expected = [[np.trace(z.T @ form @ z) for z in (items, people, np.eye(n))] for form in forms]
    score, bias, noise = np.linalg.solve(expected, forms @ y @ y)
    k = expected[0][0] / expected[0][2]

    found = agreement(rows)

    errors = np.array([bias + noise, (bias + noise) / k, noise, noise / k])
    assert_allclose(found.coefficients["value"][TWO_WAY], score / (score + errors))
    assert "Henderson" in found.notes[0]


def test_a_sparse_crowd_gives_back_its_variances():
    values = agreement(crowd(12_000, 3000, 3)).coefficients

    assert_allclose(values["value"][["icc_2_1", "icc_3_1"]], [1 / 2.25, 1 / 1.25], atol=0.02)
    assert (values["low"] < values["value"]).all() and (values["value"] < values["high"]).all()


def test_annotators_who_differ_only_by_bias_are_perfectly_consistent_despite_gaps():
    values = agreement(crowd(40, 6, 3, noise=0)).coefficients["value"]

    assert values["icc_3_1"] == pytest.approx(1) and values["icc_2_1"] < 0.9


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (long_table("12..", ".45.", "..21"), {}, "overlap too little"),
        (crowd(20, 3, 3).drop(columns="annotator"), {"annotator": False}, "name no annotators"),
    ],
)
def test_where_bias_cannot_be_measured_the_two_way_forms_are_undefined(rows, options, words):
    found = agreement(rows, **options)

    assert found.coefficients["value"].isna().loc[lambda x: x].index.tolist() == TWO_WAY
    assert words in found.notes[0]


def test_biases_that_have_not_converged_give_no_figure(monkeypatch):
    monkeypatch.setattr(two_way, "MAX_VISITS", 0)
    monkeypatch.setattr(two_way, "MIN_ITERATIONS", 1)

    assert agreement(crowd(40, 12, 2)).coefficients["value"][TWO_WAY].isna().all()
