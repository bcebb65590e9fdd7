import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats

import annotrust
from annotrust import simulate
from annotrust.engine.shards import LocalShards
from annotrust.kinds.choice.audit import overlap
from annotrust.methods.copies import find_links
from annotrust.simulate import Annotator
from benchmarks.accuracy import sets
from benchmarks.audit import real
from benchmarks.audit.simulated import (
    CROWDS,
    coverage,
    one_reviewer,
    planted_flags,
    separate_teams,
)
from tests.support import long_table, shared


def audit(frame, **options):
    return annotrust.aggregate(frame, **{"method": "majority", **options}).annotators


def graded(*accuracies):
    return [Annotator.graded(accuracy) for accuracy in accuracies]


def test_solving_for_the_busiest_first_matches_a_dense_inverse():
    rng, busy = np.random.default_rng(0), np.array([4, 1])
    matrix = np.diag(rng.uniform(4, 6, 6))
    for other, voice in [(0, 1), (2, 1), (3, 4), (5, 4), (1, 4)]:
        matrix[other, voice] = matrix[voice, other] = rng.random()
    coupling = sparse.csr_array((matrix - np.diag(matrix.diagonal()))[:, busy])
    target = rng.normal(size=6)

    solution, variance = overlap._solve(matrix.diagonal(), coupling, busy, target)

    assert_allclose(solution, np.linalg.solve(matrix, target))
    assert_allclose(variance, np.linalg.inv(matrix).diagonal())


@pytest.mark.parametrize(
    ("method", "n_gold"),
    [("auto", 0), ("auto", 60), ("majority", 0), ("majority", 60), ("glad", 0), ("dawid-skene", 0)],
)
def test_a_confusion_matrix_weighted_by_the_class_mix_gives_the_accuracy(method, n_gold):
    panel = [*graded(0.7, 0.8, 0.9), Annotator.biased("a"), Annotator.random()]
    truth = pd.Series(list("aaaabbc") * 100)
    crowd = simulate.crowd(truth, panel, labels_per_item=4)
    gold = crowd.gold.sample(n_gold, random_state=0) if n_gold else None

    result = annotrust.aggregate(crowd.annotations, method=method, gold=gold)

    for annotator, rows in result.annotations.groupby("annotator"):
        matrix = result.confusion(annotator)
        mix = truth[rows["item"]].value_counts(normalize=True)[matrix.index]
        pd.testing.assert_frame_equal(matrix, result.confusions.loc[annotator])
        assert matrix.min(axis=None) >= 0
        accuracy = result.annotators.loc[annotator, "accuracy"]
        assert np.diag(matrix) @ mix == pytest.approx(accuracy, abs=0.04)


def test_with_gold_for_everything_the_interval_is_a_plain_beta():
    crowd = simulate.crowd("plain", graded(0.7, 0.9), n_items=200, labels_per_item=1)
    is_right = crowd.annotations["label"] == crowd.gold["label"]
    counts = is_right.groupby(crowd.annotations["annotator"]).agg(["sum", "size"])

    table = audit(crowd.annotations, gold=crowd.gold)

    beta = stats.beta(counts["sum"] + 3, counts["size"] - counts["sum"] + 1)
    assert_allclose(table[["accuracy_low", "accuracy_high"]].T, beta.interval(0.9), atol=0.002)


@pytest.mark.parametrize("crowd", CROWDS, ids=str)
def test_intervals_cover_the_truth_and_honest_crowds_go_unblamed(crowd):
    seeds = range(min(200 // crowd[1], 10))

    runs = pd.DataFrame(coverage(*crowd, method="auto", seed=seed) for seed in seeds).mean()

    assert runs["Covered"] >= 0.85
    assert runs["Width"] < 0.4
    assert runs["Blamed"] < 0.02


@pytest.mark.parametrize("method", ["auto", "majority"])
@pytest.mark.parametrize("n_classes", [2, 3, 4])
def test_separate_teams_with_skewed_batches_are_not_blamed(method, n_classes):
    for seed in range(3):
        table = audit(separate_teams(n_classes, seed), method=method)

        assert table["flag"].isin(["ok", "too-few"]).all()
        assert_allclose(table["accuracy"], 0.85, atol=0.1)


@pytest.mark.parametrize("method", ["auto", "majority", "dawid-skene"])
def test_a_reviewer_beside_one_worker_at_a_time_is_not_taken_for_gold(method):
    reviewer = audit(one_reviewer(2, seed=0), method=method).loc[200]

    assert reviewer["accuracy"] == pytest.approx(0.85, abs=0.06)
    assert reviewer["accuracy_low"] < 0.8 < 0.93 < reviewer["accuracy_high"]


def test_an_item_that_everyone_answered_couples_nobody_and_loses_nothing(monkeypatch):
    rows = simulate.crowd("plain", 60, n_items=600, labels_per_item=3).annotations
    check = rows.drop_duplicates("annotator").assign(item="check", label=rows["label"][0])
    rows = pd.concat([rows, check])
    coupled = audit(rows)
    monkeypatch.setattr(overlap, "MAX_COUPLED", 59)

    apart = audit(rows)

    columns = ["accuracy", "accuracy_low", "accuracy_high"]
    assert not apart[columns].equals(coupled[columns])
    assert_allclose(apart[columns], coupled[columns], atol=0.005)


def test_gold_outweighs_a_crowd_that_it_contradicts():
    """Nine annotators follow a misleading cue, and one ignores it."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=600)
    cue = truth ^ (rng.random(600) < 0.4)
    labels = np.column_stack([*[cue] * 9, truth]) ^ (rng.random((600, 10)) < 0.1)
    frame = (
        pd.DataFrame(labels).stack().rename_axis(["item", "annotator"]).reset_index(name="label")
    )

    table = audit(frame, gold=pd.Series(truth).sample(100, random_state=0))

    true = (labels == truth[:, None]).mean(axis=0)
    assert_allclose(table["accuracy"], true, atol=0.1)
    assert table.loc[9, "flag"] == "ok"


def test_rulings_on_someones_errors_do_not_count_as_a_sample():
    crowd = simulate.crowd("plain", graded(0.85, 0.85, 0.85, 0.85, 0.85), labels_per_item=5)
    rows = crowd.annotations.merge(crowd.gold, on="item", suffixes=("", "_true"))
    errors = rows.query("annotator == 'graded-1' and label != label_true")["item"]

    table = audit(crowd.annotations, rulings=crowd.gold[crowd.gold["item"].isin(errors)])

    assert table.loc["graded-1", "accuracy"] == pytest.approx(0.85, abs=0.04)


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


def test_however_many_pairs_there_are_few_are_linked_by_luck():
    crowd = simulate.crowd("plain", 400, n_items=12_000, n_classes=5, labels_per_item=20)

    links = find_links(LocalShards(annotrust.read(crowd.annotations)))

    assert len(links.first) <= 3  # A Poisson count with a mean of 1 is so in 98% of draws.


def test_the_worst_of_a_good_crowd_is_not_flagged():
    frame = simulate.crowd("plain", graded(0.75, *[0.98] * 9)).annotations

    assert set(audit(frame)["flag"]) == {"ok"}


def test_a_hard_task_makes_nobody_a_spammer_but_a_guesser():
    panel = [*graded(*[0.42] * 15), Annotator.random()]

    table = audit(simulate.crowd("plain", panel, n_items=600, n_classes=4).annotations)

    assert table["flag"].tolist() == ["ok"] * 15 + ["spammer"]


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

    assert_allclose(padded[columns], audit(long_table(*checked))[columns], atol=0.03)


@pytest.mark.parametrize("rows", [["x", "y"] * 20, ["x.", "y.", ".x", ".y"] * 20])
def test_without_overlap_there_is_no_accuracy(rows):
    table = audit(long_table(*rows), method="dawid-skene")

    assert table["accuracy"].isna().all()
    assert (table["accuracy_high"] - table["accuracy_low"] == 1).all()
    assert table["reason"].str.contains("overlap").all()


def test_a_team_that_always_agrees_may_still_share_mistakes():
    table = audit(long_table(*["xxx", "yyy"] * 2000))

    assert (table["accuracy"] > 0.99).all()
    assert (table["accuracy"] <= table["accuracy_high"]).all()
    assert table["accuracy_low"].between(0.85, 0.97).all()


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


@pytest.mark.parametrize("name", ["labels/product", "labels/zencrowd-us", "special/llmbar-judges"])
def test_real_annotators_who_match_gold_are_not_blamed(name):
    data_set = sets.load(shared(f"data/{name}"))

    table = real.scored(real.without_content(data_set), "auto")

    flags = table["flag"][table["true"] >= 0.85]
    assert len(flags)
    assert not flags.isin(["spammer", "adversarial"]).any()
