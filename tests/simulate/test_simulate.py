import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chisquare
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from statsmodels.stats.inter_rater import fleiss_kappa

from annotrust import InputError, SettingError, simulate
from annotrust.simulate import Annotator


def with_truth(crowd):
    truth = crowd.gold.set_index("item")["label"].rename("true")
    table = crowd.annotations.assign(accuracy=crowd.accuracy).join(truth, on="item")
    return table.assign(right=table["label"] == table["true"])


@pytest.mark.parametrize(
    ("annotator", "answers"),
    [
        (Annotator.graded(0.6), [[0.6, 0.2, 0.2], [0.2, 0.6, 0.2]]),
        (Annotator.broad(), [[0.95, 0.025, 0.025], [0.025, 0.95, 0.025]]),
        (Annotator.narrow("0"), [[1, 0, 0], [0.175, 0.65, 0.175]]),
        (Annotator.random(), [[1 / 3] * 3] * 2),
        (Annotator.adversary(), [[0.2, 0.4, 0.4], [0.4, 0.2, 0.4]]),
        (Annotator.constant("1"), [[0, 1, 0]] * 2),
        (Annotator.biased("1", bias=0.5, accuracy=0.8), [[0.4, 0.55, 0.05], [0.05, 0.9, 0.05]]),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_each_kind_answers_as_described(annotator, answers):
    table = with_truth(simulate.crowd("plain", [annotator], n_items=30_000, n_classes=3))

    shares = pd.crosstab(table["true"], table["label"], normalize="index")

    assert_allclose(shares.reindex(columns=list("012"), fill_value=0)[:2], answers, atol=0.015)
    assert_allclose(table.groupby("true")["accuracy"].mean()[:2], np.diag(answers))


def test_a_topic_expert_is_good_on_that_topic_alone():
    crowd = simulate.crowd("text", [Annotator.topic_expert("films")], n_items=10_000)
    table = with_truth(crowd).join(crowd.topics, on="item")

    by_topic = table.groupby("topic", observed=True)[["right", "accuracy"]].mean()

    assert_allclose(by_topic["accuracy"], [0.5, 0.95, 0.5, 0.5])
    assert_allclose(by_topic["right"], by_topic["accuracy"], atol=0.03)
    assert crowd.items["text"][(crowd.topics == "films").to_numpy()].str.contains("film").all()


def test_copiers_agree_even_where_their_original_was_not_asked():
    half = Annotator.copier(0, fidelity=0.5)
    panel = [Annotator.graded(0.7), Annotator.copier(0), Annotator.copier(0), half]
    table = with_truth(simulate.crowd("plain", panel, n_items=20_000, labels_per_item=2))

    wide = table.pivot(index="item", columns="annotator", values="label")
    means = table.groupby("annotator")[["right", "accuracy"]].mean()

    assert wide[["graded", "copier-1", "copier-2"]].nunique(axis=1).eq(1).all()
    assert_allclose(means["accuracy"], [0.7, 0.7, 0.6, 0.7])
    assert_allclose(means["right"], means["accuracy"], atol=0.02)


def test_every_set_of_annotators_is_equally_likely():
    table = simulate.crowd("plain", 6, n_items=4000, labels_per_item=3).annotations

    sets = table.groupby("item")["annotator"].agg(frozenset)

    assert (sets.map(len) == 3).all()
    assert sets.nunique() == 20
    assert chisquare(sets.value_counts()).pvalue > 0.001


@pytest.mark.parametrize(("task", "printed"), [("moon", 0.029), ("3-class", 0.153)])
def test_the_expert_panel_agrees_as_little_as_in_the_paper(task, printed):
    table = simulate.crowd(task, "experts", n_items=6000).annotations

    kappa = fleiss_kappa(pd.crosstab(table["item"], table["label"]).to_numpy())

    assert kappa == pytest.approx(printed, abs=0.02)


@pytest.mark.parametrize(
    ("task", "linear"), [("moon", False), ("circle", False), ("3-class", True)]
)
def test_the_shapes_can_be_separated(task, linear):
    crowd = simulate.crowd(task)
    points, truth = crowd.items[["x", "y"]], crowd.gold["label"]

    assert cross_val_score(KNeighborsClassifier(), points, truth, cv=2).mean() > 0.97
    assert (LogisticRegression().fit(points, truth).score(points, truth) > 0.95) == linear


def test_the_seed_decides_everything():
    first, again, other = (simulate.crowd(n_items=50, seed=seed) for seed in (1, 1, 2))

    assert first.annotations.equals(again.annotations) and first.items.equals(again.items)
    assert not first.annotations.equals(other.annotations)


def test_a_given_truth_keeps_its_ids():
    crowd = simulate.crowd(pd.Series([True, False], index=[70, 8]), [Annotator.graded(1)])

    assert crowd.annotations.to_numpy().tolist() == [[70, "graded", True], [8, "graded", False]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "moons"}, "task must be one of"),
        ({"task": "moon", "n_classes": 4}, "Only plain"),
        ({"task": "moon", "annotators": "topic-experts"}, "need topics"),
        ({"annotators": 0}, "a number from 1"),
        ({"annotators": [Annotator.narrow("sad")]}, "no class 'sad'"),
        ({"annotators": [Annotator.copier(0)]}, "no copier"),
        ({"labels_per_item": 6}, "only 5 annotators"),
        ({"n_items": 0}, "from 1"),
        ({"task": pd.Series(["a", "b"], index=[1, 1])}, "exactly one true label"),
        ({"task": pd.Series(["a", "b", None])}, "exactly one true label"),
        ({"task": pd.Series(["a", "a"])}, "at least 2 classes"),
    ],
)
def test_impossible_crowds_are_refused(options, message):
    with pytest.raises((SettingError, InputError), match=message):
        simulate.crowd(**options)
