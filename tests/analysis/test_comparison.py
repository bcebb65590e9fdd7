"""Metrics, `compare`, `evaluate` and their commands."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from typer.testing import CliRunner

import annotrust
from annotrust import methods, simulate
from annotrust.cli.app import app
from annotrust.kinds.choice import likelihood
from annotrust.kinds.choice import metrics as evaluation
from annotrust.simulate import Annotator
from tests.support import accuracy, long_table


@pytest.fixture(scope="module")
def crowd():
    panel = [Annotator.biased(k % 3) for k in range(6)]
    return simulate.crowd("plain", panel, n_items=300, n_classes=3, labels_per_item=4)


def gold_of(labels):
    return pd.DataFrame({"item": [f"i{i}" for i in range(len(labels))], "label": list(labels)})


def test_metrics_match_scikit_learn():
    rng = np.random.default_rng(0)
    probabilities, gold = rng.dirichlet(np.ones(4), 200), rng.integers(3, size=200)
    labels = probabilities.argmax(axis=1)

    scores = evaluation.score(probabilities, gold)

    assert scores["accuracy"] == pytest.approx(100 * metrics.accuracy_score(gold, labels))
    assert scores["macro_f1"] == pytest.approx(
        100 * metrics.f1_score(gold, labels, average="macro")
    )
    assert scores["log_loss"] == pytest.approx(
        metrics.log_loss(gold, probabilities, labels=range(4))
    )


def test_ties_are_split_and_certain_mistakes_are_clipped():
    probabilities = np.array([[0.5, 0.5], [1.0, 0.0], [0.95, 0.05], [0.25, 0.75]])

    scores = evaluation.score(probabilities, np.array([0, 1, 0, 1]))

    assert scores["accuracy"] == 62.5
    assert scores["log_loss"] == pytest.approx(-np.log([0.5, 1e-6, 0.95, 0.75]).mean())
    assert scores["ece"] == pytest.approx(100 * (0 + abs(1 - 1.95) + abs(1 - 0.75)) / 4)


def test_the_interval_of_accuracy_is_the_binomial_one():
    result = annotrust.aggregate(long_table(*["xxy"] * 1000), method="majority")
    gold = pd.Series(["y"] * 200 + ["x"] * 800, [f"i{i}" for i in range(1000)])

    low, high = annotrust.evaluate(result, gold).loc["accuracy", ["low", "high"]]

    reach = 100 * 1.645 * np.sqrt(0.8 * 0.2 / 1000)
    assert (low, high) == pytest.approx((80 - reach, 80 + reach), abs=0.3)


def test_compare_scores_fits_that_never_saw_the_gold(crowd):
    names, gold = ["majority", "honest-worker", "biased-worker"], crowd.gold.set_index("item")
    table = annotrust.compare(crowd.annotations, gold=crowd.gold, methods=names)

    honest, biased = (annotrust.aggregate(crowd.annotations, method=name) for name in names[1:])
    row, same = table.loc["biased-worker"], accuracy(biased, honest.items["label"])
    assert row["accuracy"] == pytest.approx(100 * accuracy(biased, gold["label"]))
    assert row["accuracy_low"] < row["accuracy"] < row["accuracy_high"]
    assert row["evidence"] == biased.fit.evidence
    assert row["agrees_with_honest-worker"] == pytest.approx(100 * same)
    assert table["held_out_log_likelihood"].idxmax() == "biased-worker"
    assert np.isnan(table.loc["majority", "evidence"])


def test_held_out_labels_of_guessers_cannot_be_predicted():
    guesses = simulate.crowd("plain", [Annotator.random()] * 5, n_items=1000, n_classes=3)

    table = annotrust.compare(guesses.annotations, methods=["honest-worker", "majority", "ibcc"])

    assert table["held_out_log_likelihood"].max() == pytest.approx(-np.log(3), abs=0.02)


@pytest.mark.parametrize(("name", "use_gold"), [("gold-majority", False), ("ibcc", True)])
def test_a_method_that_learns_from_gold_is_scored_on_other_gold(name, use_gold, crowd):
    unrelated = crowd.gold.assign(label=np.random.default_rng(0).permutation(crowd.gold["label"]))

    table = annotrust.compare(crowd.annotations, gold=unrelated, methods=name, use_gold=use_gold)

    assert table.loc[name, "accuracy"] < 45
    assert "Cross-validated" in table.loc[name, "note"]


def test_a_method_that_cannot_run_gets_a_note_and_variants_get_their_own_rows(crowd):
    table = annotrust.compare(
        crowd.annotations, methods=["kos", "mace", methods.MACE(inference="em")]
    )

    assert table.index.tolist() == ["kos", "mace", "mace(inference=em)"]
    assert "exactly 2 classes" in table.loc["kos", "note"]
    with pytest.raises(annotrust.UnsupportedDataError, match="exactly 2 classes"):
        annotrust.compare(crowd.annotations, methods="kos")


def test_evaluate_leaves_out_gold_that_the_fit_saw_and_counts_a_class_that_nobody_gave():
    frame = long_table("xx", "yy", "xx", "yy", "xx")
    result = annotrust.aggregate(frame, gold=gold_of("x"), method="ibcc")

    table = annotrust.evaluate(result, gold_of("xyxxz"))

    assert table.loc["accuracy", ["value", "n_items"]].tolist() == [50, 4]
    assert "Left out 1 gold item with gold that the fit saw." in table.attrs["warnings"]
    with pytest.raises(annotrust.InputError, match="No item is left"):
        annotrust.evaluate(result, gold_of("x"))


def run(*arguments):
    outcome = CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)
    assert outcome.exit_code == 0
    return outcome.stdout


def test_the_commands_print_and_write_the_figures(crowd, tmp_path):
    labels, gold, out = tmp_path / "labels.csv", tmp_path / "gold.csv", tmp_path / "table.csv"
    crowd.annotations.to_csv(labels, index=False)
    crowd.gold.to_csv(gold, index=False)
    result = annotrust.aggregate(labels, method="ibcc")
    result.write(tmp_path / "result")
    expected, chosen = 100 * accuracy(result, gold), ["--method", "ibcc,kos", "--method", "mace"]

    compared = run("compare", labels, "--gold", gold, *chosen, "--out", out)
    evaluated = run("evaluate", tmp_path / "result", "--gold", gold)

    assert f"{expected:.1f} (" in compared
    assert "kos needs exactly 2 classes" in compared
    assert f"{expected:.1f}" in evaluated
    assert pd.read_csv(out, index_col="method").loc["ibcc", "accuracy"] == pytest.approx(expected)


def test_the_list_of_methods_is_complete():
    listed = {line.split()[0] for line in run("methods").splitlines() if line}

    assert listed >= set(methods.REGISTRY)
    assert "inference=variational" in run("methods", "mace")


def test_the_chances_of_all_the_labels_that_could_have_been_held_out_sum_to_one(crowd):
    data = annotrust.read(crowd.annotations)
    for name in ("majority", "mace", "ibcc"):
        fit = annotrust.aggregate(data, method=name).fit

        options = [replace(data, label=np.full_like(data.label, k)) for k in range(3)]

        assert sum(likelihood._chances(fit, data, held) for held in options) == pytest.approx(1)
