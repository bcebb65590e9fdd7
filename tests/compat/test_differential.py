"""crowd-kit and our layer on the same random, empty and faulty input: results and exceptions."""

import os
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal

from annotrust import AnnotrustError

pytest.importorskip("crowdkit")
pytestmark = pytest.mark.filterwarnings("ignore")

COLUMNS = ["task", "worker", "label"]
SEEDS = range(int(os.environ.get("CROWDKIT_CASES", 4)))
IDS = {
    "text": lambda codes: [f"n{code * 7 % 11}-{code}" for code in codes],
    "numbers": lambda codes: 40 - 3 * codes,
    "objects": lambda codes: pd.Series([f"o{code}" for code in codes], dtype=object),
}
AGGREGATORS = "MajorityVote DawidSkene OneCoinDawidSkene Wawa ZeroBasedSkill GLAD MACE MMSR KOS"
METRICS = "alpha_krippendorff consistency uncertainty accuracy_on_aggregates entropy_threshold"


def library(root):
    modules = "aggregation aggregation.utils metrics.data metrics.workers postprocessing"
    found = [import_module(f"{root}.{name}") for name in modules.split()]
    absent = ("RASA", "Segmentation", "Closest")
    return SimpleNamespace(
        **{n: getattr(m, n) for m in found for n in m.__all__ if not any(a in n for a in absent)}
    )


THEIRS, OURS = library("crowdkit"), library("annotrust.compat.crowdkit")


@pytest.fixture(autouse=True)
def _let_crowd_kit_predict(monkeypatch):
    """Its use of `check_is_fitted` fails with current scikit-learn, even after a fit."""
    for name in ("wawa", "zero_based_skill", "gold_majority_vote"):
        module = import_module(f"crowdkit.aggregation.classification.{name}")
        monkeypatch.setattr(module, "check_is_fitted", lambda model, attributes: model.skills_)


def drawn(seed):
    """A small, sparse crowd with ties, repeated answers and ids of some type; gold; and skills."""
    rng = np.random.default_rng(seed)
    n_tasks, n_workers, n_labels = rng.integers([3, 2, 2], [15, 7, 5])
    task, worker = rng.integers([n_tasks, n_workers], size=(4 * n_tasks, 2)).T
    truth = rng.integers(n_labels, size=n_tasks)[task]
    label = np.where(rng.random(len(task)) < 0.6, truth, rng.integers(n_labels, size=len(task)))
    kinds = rng.choice(list(IDS), 3)
    columns = {c: IDS[k](v) for c, k, v in zip(COLUMNS, kinds, (task, worker, label), strict=True)}
    answers = pd.DataFrame(columns)
    if n_labels == 2 and seed % 2:
        answers["label"] = label == 1
    # Some tasks get two gold labels, and every worker answers some task that has one.
    gold = answers.drop_duplicates("worker", keep="last").set_index("task")["label"]
    workers = answers["worker"].unique()
    return answers, gold, pd.Series(rng.uniform(0.1, 0.9, len(workers)), workers)


def assert_same(mine, theirs):
    if isinstance(theirs, pd.DataFrame):
        assert_frame_equal(mine, theirs, atol=1e-6)
    elif isinstance(theirs, pd.Series):
        assert_series_equal(mine, theirs, atol=1e-6)
    elif isinstance(theirs, tuple):
        for pair in zip(mine, theirs, strict=True):
            assert_same(*pair)
    else:
        assert_allclose(mine, theirs, atol=1e-6)


def assert_same_fit(mine, theirs):
    if hasattr(theirs, "errors_"):
        assert_frame_equal(mine.errors_, theirs.errors_, atol=1e-6, check_column_type=False)
    for name in ("probas_", "skills_", "priors_", "loss_history_"):
        if hasattr(theirs, name):
            assert_same(getattr(mine, name), getattr(theirs, name))
    clear = slice(None)
    if "DawidSkene" in type(theirs).__name__ and theirs.n_iter and len(theirs.labels_):
        # After EM, rounding decides between labels that tie.
        top = np.sort(theirs.probas_.to_numpy(), axis=1)
        clear = top[:, -1] - top[:, :-1].max(axis=1, initial=0) > 1e-9
    assert_same(mine.labels_[clear], theirs.labels_[clear])


def fitted(model, *inputs):
    assert model.fit_predict(*inputs) is model.labels_
    return model


def started(kit, strategy, answers, rounds):
    earlier = THEIRS.DawidSkene(2).fit(answers).errors_
    return fitted(kit.DawidSkene(rounds, 1e-5, strategy), answers, None, 3 * earlier + 1)


FITS = {
    "vote": lambda k, a, g, s: fitted(k.MajorityVote(), a),
    "skills": lambda k, a, g, s: fitted(k.MajorityVote(), a, s),
    "default skill": lambda k, a, g, s: fitted(k.MajorityVote(0.3, "value"), a, s.iloc[1:]),
    "ignored worker": lambda k, a, g, s: fitted(
        k.MajorityVote(None, "ignore"), pd.concat([a, a.assign(worker=s.index[-1])]), s.iloc[1:]
    ),
    "wawa": lambda k, a, g, s: fitted(k.Wawa(), a),
    "gold vote": lambda k, a, g, s: fitted(k.GoldMajorityVote(), a, g),
    "zero-based": lambda k, a, g, s: fitted(k.ZeroBasedSkill(4, 0.9, 2), a),
    "no round": lambda k, a, g, s: fitted(k.DawidSkene(0), a),
    "one round": lambda k, a, g, s: fitted(k.DawidSkene(1), a),
    "dawid-skene": lambda k, a, g, s: fitted(k.DawidSkene(8), a),
    "with gold": lambda k, a, g, s: fitted(k.DawidSkene(2), a, g),
    "assign": lambda k, a, g, s: started(k, "assign", a, 1),
    "addition": lambda k, a, g, s: started(k, "addition", a, 1),
    "one coin": lambda k, a, g, s: fitted(k.OneCoinDawidSkene(3), a),
}


@pytest.mark.parametrize("fit", FITS)
def test_fits_to_random_crowds_are_the_same(fit):
    for seed in SEEDS:
        assert_same_fit(*(FITS[fit](kit, *drawn(seed)) for kit in (OURS, THEIRS)))


def sets(answers):
    given = answers["label"].tolist()
    return answers.assign(label=[[a, b] for a, b in zip(given, given[::-1], strict=True)])


def one_gold(gold):
    return gold[~gold.index.duplicated()]


CALLS = {
    "alpha": lambda k, a, g, s: k.alpha_krippendorff(a),
    "consistency": lambda k, a, g, s: k.consistency(a, s, by_task=True),
    "uncertainty": lambda k, a, g, s: k.uncertainty(a, s, aggregate=False),
    "accuracy": lambda k, a, g, s: k.accuracy_on_aggregates(a, by="worker"),
    "threshold": lambda k, a, g, s: k.entropy_threshold(a, s, percentile=40),
    "weighted": lambda k, a, g, s: k.get_accuracy(
        a.assign(weight=a.index).drop_duplicates(COLUMNS), g
    ),
    "by truth": lambda k, a, g, s: k.get_accuracy(a, one_gold(g), by="true_label"),
    "sets": lambda k, a, g, s: k.BinaryRelevance().fit_predict(sets(a)),
    "sets by wawa": lambda k, a, g, s: k.BinaryRelevance(k.Wawa()).fit_predict(sets(a)),
    "add skills": lambda k, a, g, s: k.add_skills_to_data(a, s.iloc[1:], "value", 0.5),
    "manage": lambda k, a, g, s: k.manage_data(a, a.groupby("task").size()),
    "factorize": lambda k, a, g, s: k.factorize(a.groupby("task").size().to_numpy()[None]),
    "best": lambda k, a, g, s: k.get_most_probable_labels(
        k.normalize_rows(pd.crosstab(a["task"], a["label"]))
    ),
    "evaluate": lambda k, a, g, s: k.evaluate(
        one_gold(g).to_frame(), a.drop_duplicates("task"), k.evaluate_equal
    ),
}


@pytest.mark.parametrize("call", CALLS)
def test_functions_of_random_crowds_are_the_same(call):
    for seed in SEEDS:
        answers, gold, skills = drawn(seed)
        # crowd-kit's metrics take a label for the name of a column, which fails for booleans.
        answers["label"], gold = answers["label"].astype(str), gold.astype(str)
        assert_same(*(CALLS[call](kit, answers, gold, skills) for kit in (OURS, THEIRS)))


EMPTY = [pd.DataFrame(columns=COLUMNS), drawn(0)[0][:0]]


@pytest.mark.parametrize("empty", EMPTY, ids=["untyped", "typed"])
@pytest.mark.parametrize("name", [*AGGREGATORS.split(), "GoldMajorityVote", "BinaryRelevance"])
def test_no_answers_give_the_same_empty_results(name, empty):
    inputs = [empty, pd.Series(dtype=float)] if name == "GoldMajorityVote" else [empty]

    mine = fitted(getattr(OURS, name)(), *inputs)

    assert mine.labels_.empty
    if name not in ("GLAD", "MACE", "MMSR", "ZeroBasedSkill"):  # crowd-kit's divide by zero.
        assert_same_fit(mine, fitted(getattr(THEIRS, name)(), *inputs))


def assert_same_refusal(call):
    with pytest.raises(Exception) as theirs:
        call(THEIRS)
    with pytest.raises(theirs.type) as mine:
        call(OURS)
    assert isinstance(mine.value, AnnotrustError)


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("name", [*AGGREGATORS.split(), "BinaryRelevance", *METRICS.split()])
def test_a_missing_column_raises_the_same_type(name, column):
    answers = pd.DataFrame([[1, "a", "x"], [1, "b", "y"]], columns=COLUMNS).drop(columns=column)

    def call(kit):
        thing = getattr(kit, name)
        return thing(answers) if name in METRICS else thing().fit_predict(answers)

    assert_same_refusal(call)


def halves(answers):
    return THEIRS.DawidSkene(0).fit(answers).errors_ / 2


FAULTS = {
    "a list": lambda k, a, s: k.MajorityVote().fit(a.to_numpy().tolist()),
    "no table": lambda k, a, s: k.consistency(None),
    "no columns": lambda k, a, s: k.DawidSkene().fit_predict(pd.DataFrame()),
    "alpha of nothing": lambda k, a, s: k.alpha_krippendorff(a[:0]),
    "missing skill": lambda k, a, s: k.MajorityVote().fit(a, s.iloc[1:]),
    "all ignored": lambda k, a, s: k.MajorityVote(None, "ignore").fit(a, s.iloc[:0]),
    "no default": lambda k, a, s: k.MajorityVote(None, "value").fit(a, s),
    "idle default": lambda k, a, s: k.MajorityVote(0.5).fit(a, s),
    "unknown rule": lambda k, a, s: k.MajorityVote(None, "guess").fit(a, s),
    "not fitted": lambda k, a, s: k.MMSR().predict(a),
    "no gold": lambda k, a, s: k.GoldMajorityVote().fit_predict(a, a.set_index("task").label[:0]),
    "many classes": lambda k, a, s: k.KOS().fit(a.assign(label=a.index % 3)),
    "unknown start": lambda k, a, s: k.DawidSkene(1, 0, "mix").fit(a, None, halves(a)),
    "start's index": lambda k, a, s: k.DawidSkene(1, 0, "assign").fit(a, None, a),
    "start's rows": lambda k, a, s: k.DawidSkene(1, 0, "assign").fit(a, None, halves(a)[1:]),
    "start's sums": lambda k, a, s: k.DawidSkene(1, 0, "assign").fit(a, None, halves(a)),
    "no skills": lambda k, a, s: k.consistency(a, aggregator=k.DawidSkene(1)),
    "too few skills": lambda k, a, s: k.uncertainty(a, s.iloc[1:]),
    "no aggregator": lambda k, a, s: k.BinaryRelevance("vote"),
    "unpaired": lambda k, a, s: k.evaluate(a, a[:0]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_other_faults_raise_the_same_type(fault):
    answers, _, skills = drawn(0)

    assert_same_refusal(lambda kit: FAULTS[fault](kit, answers, skills))
