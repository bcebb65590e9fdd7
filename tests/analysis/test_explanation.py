import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import annotrust
from annotrust.kinds.choice.report.points import sides
from tests.support import long_table
from tests.test_contract import crowd, side_inputs

FOR = ["for_no", "for_yes"]


@pytest.mark.parametrize("name", annotrust.methods.REGISTRY)
def test_the_rows_and_the_reports_points_add_up_to_the_result(name):
    frame, truth = crowd()
    result = annotrust.aggregate(frame, method=name, **side_inputs(name, truth))

    for item in truth.index[:6]:
        steps = result.explain(item)

        total = steps[FOR].sum().to_numpy()
        shares = softmax(total) if result.summary["probabilistic"] else total
        assert_allclose(shares, result.probabilities.loc[item], atol=1e-5)
        assert steps["source"][:6].tolist() == ["prior", *["vote"] * 5]
        assert steps["confidence"].iloc[-1] == pytest.approx(shares.max(), abs=1e-5)

    for item in np.argsort(result.measure.confidence)[:8]:
        ((winner, loser),) = sides(result, np.array([item]))

        won, lost = (sum(line.points for line in side.lines) for side in (winner, loser))
        if result.summary["probabilistic"]:
            lead = 10 * np.log2(winner.probability / loser.probability)
        else:
            lead = 10 * 5 * (winner.probability - loser.probability)
        assert winner.label == result.items["label"].iloc[item]
        assert won - lost == pytest.approx(lead, abs=0.501)


def test_a_confusion_models_weights_are_log_likelihood_ratios():
    result = annotrust.aggregate(crowd()[0], method="dawid-skene", smoothing=1.0)

    steps = result.explain("i3")

    assert set(steps["source"]) == {"prior", "vote"}
    for vote in steps[1:].itertuples():
        given = result.confusion(vote.annotator)[vote.label]
        assert vote.weight == pytest.approx(
            np.log(given[vote.label] / given.drop(vote.label).item())
        )


def test_majority_gives_each_vote_the_same_share():
    steps = annotrust.aggregate(long_table("xxy", "yyy"), method="majority").explain("i0")

    assert_allclose(steps[["for_x", "for_y"]], np.array([[0, 0], [1, 0], [1, 0], [0, 1]]) / 3)


def test_gold_has_the_last_word():
    result = annotrust.aggregate(long_table("xxx", "yyy", "xxx"), gold={"i0": "y"}, method="ibcc")

    last = result.explain("i0").iloc[-1]

    assert (last["source"], last["for_x"], last["confidence"]) == ("gold", -np.inf, 1)


def test_a_ruling_is_not_called_gold():
    result = annotrust.aggregate(long_table("xxx", "yyy"), rulings={"i0": "y"}, method="ibcc")

    assert result.explain("i0")["source"].iloc[-1] == "ruling"


def test_probabilities_that_underflow_need_no_adjustment():
    result = annotrust.aggregate(long_table(*["x" * 900, "y" * 900] * 3), method="dawid-skene")

    assert set(result.explain("i0")["source"]) == {"prior", "vote"}


def test_an_unknown_item_is_named():
    with pytest.raises(annotrust.InputError, match="no item 'i9'"):
        annotrust.aggregate(long_table("xx", "yy"), method="majority").explain("i9")
