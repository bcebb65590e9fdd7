"""What every registered method promises, checked the same way for each."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import annotrust
from annotrust import methods
from tests.support import long_table

VARIANTS = [
    methods.IBCC(inference="gibbs", max_iter=50),
    methods.LFC(features=True),
    methods.MACE(inference="em", n_init=2),
    methods.Minimax(ordinal=True),
    methods.VI(inference="bp"),
]
# Each fold trains the same networks again. The tests of the neural model have all five.
LIGHTER = {"neural": pytest.param(methods.Neural(folds=2), id="neural")}
pytestmark = pytest.mark.parametrize(
    "name",
    [
        *(LIGHTER.get(name, name) for name in methods.REGISTRY),
        *(pytest.param(v, id=f"{v.name} variant") for v in VARIANTS),
    ],
)

SCORES = ["expected_accuracy", "p_correct", "reliability"]


def crowd():
    """60 items of two classes, each judged by five of seven fair annotators."""
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.choice(["no", "yes"], 60), index=[f"i{i}" for i in range(60)])
    skill = np.linspace(0.7, 0.95, 7)
    rows = [
        (item, f"a{j}", true if rng.random() < skill[j] else {"no": "yes", "yes": "no"}[true])
        for item, true in truth.items()
        for j in rng.choice(7, 5, replace=False)
    ]
    return pd.DataFrame(rows, columns=["item", "annotator", "label"]), truth


def side_inputs(name, truth):
    """The content and gold that this method cannot do without."""
    needs, inputs = methods.resolve(name).needs, {}
    if needs.content:
        signal = 2.0 * pd.factorize(truth)[0] + np.random.default_rng(1).normal(0, 1, len(truth))
        inputs["items"] = pd.DataFrame({"item": truth.index, "x": signal})
    if needs.text:
        inputs["items"]["text"] = np.where(signal > 1, "rather high", "rather low")
    if needs.gold:
        inputs["gold"] = truth[::4].rename_axis("item").reset_index(name="label")
    return inputs


def run(name, frame, truth=None, **options):
    truth = frame.groupby("item", sort=False)["label"].first() if truth is None else truth
    result = annotrust.aggregate(frame, method=name, **{**side_inputs(name, truth), **options})
    assert_allclose(result.probabilities.sum(axis=1), 1)
    assert (result.probabilities >= 0).all(axis=None)
    scores = result.annotations[SCORES]
    assert ((scores >= 0) & (scores <= 1 + 1e-12)).all(axis=None)
    assert_allclose(result.confusions.sum(axis=1), 1)
    return result


@cache
def fitted(name):
    return run(name, *crowd())


def test_every_table_has_its_columns(name):
    result = fitted(name)

    assert {"label", "confidence", "n_annotations", "majority_label", "tie"} <= {*result.items}
    assert {"n_annotations", "accuracy", "accuracy_low", "accuracy_high", "flag", "reason"} <= {
        *result.annotators
    }
    assert list(result.annotations) == ["item", "annotator", "label", *SCORES]
    assert list(result.probabilities) == ["no", "yes"]
    assert (
        json.loads(json.dumps(result.summary, allow_nan=False))["method"]
        == methods.resolve(name).name
    )


def test_a_fair_crowd_is_mostly_right(name):
    assert (fitted(name).items["label"] == crowd()[1]).mean() >= 0.85


def test_row_order_and_a_second_run_change_nothing(name):
    frame, truth = crowd()

    first, second = fitted(name), run(name, frame.sample(frac=1, random_state=0), truth)

    for table in ("items", "probabilities", "annotators", "annotations", "confusions"):
        pd.testing.assert_frame_equal(
            getattr(first, table), getattr(second, table), check_exact=True
        )


def test_renamed_ids_and_classes_give_the_same_labels(name):
    frame, truth = crowd()
    items = {item: 1000 - i for i, item in enumerate(truth.index)}
    annotators = {f"a{j}": f"worker {9 - j}" for j in range(7)}
    classes = {"no": "zebra", "yes": "ant"}
    renamed = frame.assign(
        item=frame["item"].map(items),
        annotator=frame["annotator"].map(annotators),
        label=frame["label"].map(classes),
    )

    before = fitted(name).items
    after = run(name, renamed, truth.rename(items).map(classes)).items

    # Random starts are drawn in the order of the ids, which may tip the closest calls.
    clear = before[before["confidence"] > 0.6].rename(items)
    assert len(clear) > 40
    assert after["label"][clear.index].tolist() == clear["label"].map(classes).tolist()


def test_gold_items_keep_their_gold_label(name):
    frame, truth = crowd()
    gold = truth[:20].copy()
    gold.iloc[0] = {"no": "yes", "yes": "no"}[gold.iloc[0]]  # Against the vote.

    result = run(name, frame, truth, gold=gold.rename_axis("item").reset_index(name="label"))

    assert result.items["label"][gold.index].tolist() == gold.tolist()
    assert_allclose(result.items["confidence"][gold.index], 1)


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param(["x", "y"] * 6, id="one annotator"),
        pytest.param(["x..", "y..", ".x.", ".y.", "..x", "..y"] * 2, id="no overlap"),
        pytest.param(["xxx", "yyy"] * 6, id="unanimous"),
    ],
)
def test_undisputed_labels_pass_through(name, rows):
    result = run(name, long_table(*rows))

    assert result.items["label"].tolist() == [row.strip(".")[0] for row in rows]


def test_one_class(name):
    frame = long_table("xxx", "xx.", "xxx", ".xx")
    if methods.resolve(name).needs.two_classes:
        with pytest.raises(annotrust.UnsupportedDataError, match=r"exactly 2 classes.*auto"):
            run(name, frame)
    else:
        assert run(name, frame).items["label"].tolist() == ["x"] * 4


def test_900_labels_on_an_item_do_not_underflow(name):
    rng = np.random.default_rng(2)
    truth = pd.Series(["x", "y"] * 4, index=[f"i{i}" for i in range(8)])
    rows = ["".join(rng.choice([t, t, t, "x", "y"], 900)) for t in truth]

    assert run(name, long_table(*rows), truth).items["label"].tolist() == truth.tolist()


def test_an_item_with_content_alone_gets_a_row(name):
    frame, truth = crowd()
    items = pd.DataFrame({"item": truth.index, "x": (truth == "yes").to_numpy(float)})
    if methods.resolve(name).needs.text:
        items["text"] = truth.to_numpy()

    result = run(name, frame[frame["item"] != "i1"], truth, items=items)

    assert result.items.loc["i1", "n_annotations"] == 0
    assert result.items.loc["i1", "label"] in ("no", "yes")


def test_an_annotator_left_without_annotations_does_no_harm(name):
    frame, truth = crowd()
    data = annotrust.read(frame, **side_inputs(name, truth))

    result = annotrust.aggregate(data.take(data.annotator != 0), method=name)

    assert np.isfinite(result.annotations[SCORES]).all(axis=None)
    assert (result.items["label"] == truth).mean() >= 0.85


def test_a_model_judges_new_items_even_with_a_new_annotator(name):
    frame, truth = crowd()
    old, new = truth[:40], truth[40:]
    model = run(name, frame[frame["item"].isin(old.index)], old).model
    batch = frame[frame["item"].isin(new.index)].replace({"annotator": {"a0": "newcomer"}})
    items = side_inputs(name, truth).get("items")

    result = model.predict(batch, items=None if items is None else items[40:])

    assert_allclose(result.probabilities.sum(axis=1), 1)
    assert np.isfinite(result.annotations[SCORES]).all(axis=None)
    assert (result.items["label"] == new).mean() >= 0.8
