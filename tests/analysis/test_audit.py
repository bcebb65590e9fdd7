import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import annotrust
from annotrust import simulate
from annotrust.analysis.audit.checking import Record, check_items
from annotrust.engine.shards import Votes
from annotrust.simulate import Annotator
from benchmarks.audit import CROWDS, coverage, planted_flags
from tests.support import long_table, shared


def audit(frame, **options):
    return annotrust.aggregate(frame, **{"method": "majority", **options}).annotators


def graded(*accuracies):
    return [Annotator.graded(accuracy) for accuracy in accuracies]


def test_the_sparse_e_step_matches_a_dense_one():
    rng = np.random.default_rng(0)
    frame = simulate.crowd("plain", 6, n_items=30, n_classes=5, labels_per_item=4).annotations
    data = annotrust.read(frame)
    shares, weight = rng.dirichlet(np.ones(5)), rng.normal(1, 2, len(data))
    voice = np.array([0, 0, 1, 2, 3, 4])
    record = Record(*np.zeros((3, 6, 5)), np.zeros(6), np.zeros(5))

    votes = Votes(data.offsets, data.annotator, data.label, data.gold)
    p = check_items(votes, voice, shares, weight, record)

    def posterior(rows):
        joint = shares * np.exp(np.bincount(data.label[rows], weight[rows], 5))
        return joint / joint.sum()

    met = np.zeros((6, 5))
    for row, (i, j) in enumerate(zip(data.item, data.annotator, strict=True)):
        rows = np.flatnonzero(data.item == i)
        heard = rows[np.unique(voice[data.annotator[rows]], return_index=True)[1]]
        others = heard[voice[data.annotator[heard]] != voice[j]]
        assert p[row] == pytest.approx(posterior([*others, row])[data.label[row]])
        met[j] += posterior(heard)
    assert_allclose(record.met, met)


def test_with_gold_for_everything_the_interval_is_a_plain_beta():
    crowd = simulate.crowd("plain", graded(0.7, 0.9), n_items=200, labels_per_item=1)
    is_right = crowd.annotations["label"] == crowd.gold["label"]
    counts = is_right.groupby(crowd.annotations["annotator"]).agg(["sum", "size"])

    table = audit(crowd.annotations, gold=crowd.gold)

    beta = stats.beta(counts["sum"] + 3, counts["size"] - counts["sum"] + 1)
    assert_allclose(table[["accuracy_low", "accuracy_high"]].T, beta.interval(0.9), atol=0.002)


@pytest.mark.parametrize("crowd", CROWDS, ids=str)
def test_intervals_cover_the_truth_about_nine_times_in_ten(crowd):
    seeds = range(min(600 // crowd[1], 60))

    runs = pd.DataFrame(coverage(*crowd, method="majority", seed=seed) for seed in seeds)

    assert 0.85 <= runs["covered"].mean() <= 0.95


@pytest.mark.parametrize("method", ["auto", "majority", "dawid-skene"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_each_planted_kind_gets_its_flag(method, n_classes):
    flags = planted_flags(n_classes, method=method, seed=0)

    assert flags.groupby(level=0).agg(set).to_dict() == {
        "graded": {"ok"},
        "random": {"spammer"},
        "constant": {"spammer"},
        "adversary": {"adversarial"},
        "biased": {"biased"},
        "copier": {"copier"},
        "copied": {"copier"},
    }


def test_copiers_do_not_vouch_for_each_other():
    panel = [*graded(0.7, 0.8, 0.8, 0.8), Annotator.copier(0)]

    copier = audit(simulate.crowd("plain", panel).annotations).loc["copier"]

    assert copier["accuracy"] == pytest.approx(0.7, abs=0.05)
    assert "same label as graded-1 on 100% of 1,000 shared items" in copier["reason"]


@pytest.mark.parametrize(
    "accuracies",
    [
        (0.96, 0.92, 0.72),
        (1, 1, 0.7),
        (0.95, 0.94, 0.91, 0.7, 0.7),
        (1, 1, 0.7, 0.7, 0.7),
        (1,) * 4,
    ],
    ids=str,
)
def test_good_annotators_who_agree_are_no_copiers(accuracies):
    for seed in range(5):
        frame = simulate.crowd("plain", graded(*accuracies), seed=seed).annotations

        assert set(audit(frame)["flag"]) == {"ok"}


def test_the_worst_of_a_good_crowd_is_not_flagged():
    frame = simulate.crowd("plain", graded(0.75, *[0.98] * 9)).annotations

    assert set(audit(frame)["flag"]) == {"ok"}


def test_a_rare_class_makes_nobody_a_spammer_and_hides_none():
    truth = pd.Series(["common"] * 1900 + ["rare"] * 100)
    panel = [*graded(0.85, 0.9, 0.95, 0.95), Annotator.constant("common")]

    flags = audit(simulate.crowd(truth, panel).annotations)["flag"]

    assert flags.pop("constant-common") == "spammer"
    assert set(flags) == {"ok"}


def test_an_expert_in_one_class_is_no_spammer():
    truth = pd.Series(list("abcdef") * 200)
    panel = [*graded(0.9, 0.9, 0.9), Annotator.narrow("a", accuracy=0.25)]

    assert audit(simulate.crowd(truth, panel).annotations).loc["narrow-a", "flag"] == "ok"


def test_a_rule_that_gives_one_class_where_it_fits_is_no_spammer():
    frame = long_table(*["xxxx", "yyy.", "xxx.", "yyy."] * 30)

    assert audit(frame).loc["a3", "flag"] == "ok"


def test_experts_routed_to_disputed_items_do_not_take_the_blame():
    crowd = simulate.crowd("text", "topic-experts", n_items=2000)
    rows = crowd.annotations.assign(true=crowd.accuracy).sample(frac=1, random_state=0)
    first = rows.groupby("item").head(2)
    disputed = first.groupby("item")["label"].nunique() > 1
    routed = rows.drop(first.index).query("true == 0.95 and annotator.str.endswith('-1')")
    rows = pd.concat([first, routed[routed["item"].map(disputed)]])
    true = rows.groupby("annotator")["true"].mean()

    table = audit(rows.drop(columns="true"), items=crowd.items, method="auto")
    blind = audit(rows.drop(columns="true"))

    error, blind_error = ((t["accuracy"] - true).abs().mean() for t in (table, blind))
    assert error < min(0.04, 0.75 * blind_error)
    assert set(table.filter(like="expert", axis=0)["flag"]) == {"ok"}


def test_a_few_wrong_labels_condemn_nobody():
    frame = long_table(*["xxxy", "yyyx"] * 3, *["xxx.", "yyy."] * 20)

    assert audit(frame).loc["a3", "flag"] == "too-few"


def test_labels_that_nobody_checks_do_not_narrow_an_interval():
    checked = ["xxx", "yyy", "xxy", "yxy", "xyx"] * 6
    columns = ["accuracy", "accuracy_low", "accuracy_high"]

    padded = audit(long_table(*checked, *["x..", "y.."] * 500))

    assert_allclose(padded[columns], audit(long_table(*checked))[columns], atol=0.005)


@pytest.mark.parametrize("rows", [["x", "y"] * 20, ["x.", "y.", ".x", ".y"] * 20])
def test_without_overlap_there_is_no_accuracy(rows):
    table = audit(long_table(*rows), method="dawid-skene")

    assert table["accuracy"].isna().all()
    assert (table["accuracy_high"] - table["accuracy_low"] == 1).all()
    assert table["reason"].str.contains("overlap").all()


def test_two_annotators_cannot_tell_who_errs():
    table = audit(simulate.crowd("plain", graded(0.95, 0.75), n_items=5000).annotations)

    assert (table["accuracy_low"] < 0.75).all()
    assert (table["accuracy_high"] > 0.92).all()


def test_the_poor_annotators_of_rte_are_flagged_and_the_good_ones_are_not():
    folder = shared("data/content/rte")
    result = annotrust.aggregate(folder / "annotations.csv", items=folder / "items.csv")
    gold = pd.read_csv(folder / "gold.csv", dtype=str).set_index("item")["label"]
    rows, table = result.annotations, result.annotators
    true = (rows["label"] == rows["item"].map(gold)).groupby(rows["annotator"]).mean()[table.index]

    blamed = table["flag"].isin(["spammer", "adversarial"])

    assert blamed[(true < 0.6) & (table["n_annotations"] >= 100)].tolist() == [True] * 5
    assert table["flag"][true >= 0.8].isin(["ok", "too-few"]).all()


def test_among_many_classes_a_low_accuracy_is_not_guessing():
    panel = [*graded(0.8, 0.8, 0.7, 0.25), Annotator.random()]

    table = audit(simulate.crowd("plain", panel, n_items=2000, n_classes=100).annotations)

    assert table["flag"].tolist() == ["ok"] * 4 + ["spammer"]
