"""Ordinary ways to collect answers, each for every kind of answer.

In all of them the default is no worse than the plain baseline beyond noise, nobody who is good is
flagged, and the range of the figure holds as often as it says.
"""

from itertools import chain, product

import numpy as np
import pandas as pd
import pytest

import annotrust
from annotrust.registry import KINDS
from annotrust.report.headline import headline
from tests.kinds.studies import check_coverage
from tests.kinds.worlds import WORLDS

SEEDS, NOISE = range(3), 0.03
DESIGNS = {}


def design(make):
    DESIGNS[make.__name__] = make
    return make


def team(world, *skills, asked=(), name="a"):
    return [(f"{name}{k}", world.view(skill), *asked) for k, skill in enumerate(skills)]


@design
def two_annotators(world):
    return world.study(team(world, 0.88, 0.88))


@design
def a_few_items(world):
    return world.study(team(world, 0.9, 0.85, 0.8, asked=[np.arange(world.n) < 40]))


@design
def one_expert_among_novices(world):
    novices = team(world, 0.7, 0.7, 0.7, 0.7)
    return world.study([("expert", world.view(0.97)), *novices], [who for who, _ in novices])


@design
def separate_teams_on_unlike_batches(world):
    first = world.stands_out(world.truth) ^ (world.rng.random(world.n) < 0.1)
    teams = (
        team(world, 0.85, 0.85, 0.85, asked=[b], name=n) for b, n in ((first, "a"), (~first, "b"))
    )
    return world.study([*chain(*teams)])


@design
def a_rare_class(world):
    world.make_rare()
    return world.study(team(world, 0.9, 0.9, 0.9))


@design
def people_skip_hard_items(world):
    is_hard = world.rng.random(world.n) < 0.3
    skill = np.where(is_hard, 0.7, 0.95)
    answers = [
        (*a, ~is_hard | (world.rng.random(world.n) < 0.3)) for a in team(world, *[skill] * 3)
    ]
    return world.study([*answers, *team(world, skill, skill, name="b")])


@design
def one_item_that_everyone_answered(world):
    who = world.rng.permuted(np.tile(np.arange(20) < 3, (world.n, 1)), axis=1)
    who[0] = True
    return world.study([(f"a{k}", world.view(0.85), who[:, k]) for k in range(20)])


@design
def one_screens_and_two_check_what_was_flagged(world):
    screened = world.view(0.93)
    flagged = world.stands_out(screened)
    return world.study([("screener", screened), *team(world, 0.93, 0.93, asked=[flagged])])


@design
def a_third_is_called_where_two_differ(world):
    two = team(world, 0.85, 0.85)
    return world.study([*two, ("third", world.view(0.95), (two[0][1] != two[1][1]).any(axis=1))])


@design
def a_judge_answers_each_item_three_times(world):
    opinion = world.view(0.8)
    samples = [("judge", world.view(0.85, of=opinion)) for _ in range(3)]
    return world.study([*samples, *team(world, 0.85, 0.85)], ["judge"])


@design
def five_samples_of_one_judge_beside_two_people(world):
    opinion = world.view(0.72)
    samples = [(f"judge{k}", world.view(0.92, of=opinion)) for k in range(5)]
    return world.study([*samples, *team(world, 0.9, 0.9)], [who for who, _ in samples])


@design
def everyone_starts_from_a_suggestion(world):
    suggestion = world.view(0.75)
    kept = world.rng.random((4, world.n, 1)) < 0.7
    answers = team(world, 0.9, 0.9, 0.9, 0.9)
    return world.study(
        [(who, np.where(k, suggestion, own)) for (who, own), k in zip(answers, kept, strict=True)]
    )


@design
def one_of_two_has_it_upside_down(world):
    return world.study(
        [("good", world.view(0.9)), ("odd", world.upside_down(world.view(0.9)))], ["odd"]
    )


@design
def the_busiest_has_it_upside_down(world):
    who = world.rng.integers(6, size=world.n)
    good = [
        (
            f"a{k}",
            world.view(0.9),
            (who == k) | (who == (k + 1) % 6) & (world.rng.random(world.n) < 0.5),
        )
        for k in range(6)
    ]
    return world.study([("odd", world.upside_down(world.view(0.95))), *good], ["odd"])


@design
def someone_answers_at_random(world):
    return world.study([("random", world.guesses()), *team(world, 0.9, 0.85, 0.85)], ["random"])


CASES = [(a, name) for a, name in product(KINDS, DESIGNS) if a != "spans" or "upside" not in name]


@pytest.mark.parametrize(("answer", "name"), CASES)
def test_a_design(answer, name):
    studies = [DESIGNS[name](WORLDS[answer](answer, seed)) for seed in SEEDS]

    gains = [study.merit(study.blind) - study.merit(study.baseline_result) for study in studies]
    assert np.mean(gains) > -NOISE * (400 / studies[0].blind.data.n_units) ** 0.5
    for study in studies:
        accused = study.blind.annotators.query("flag not in ['ok', 'too-few']")
        assert set(accused.index) <= set(study.at_fault), accused["reason"].to_dict()
    check_coverage([study.covers(study.blind) for study in studies])


@pytest.mark.parametrize("answer", KINDS)
def test_whoever_answers_at_random_is_flagged(answer):
    study = someone_answers_at_random(WORLDS[answer](answer, 0))

    assert study.blind.annotators["flag"]["random"] not in ("ok", "too-few")


@pytest.mark.parametrize("answer", ["spans", "boxes"])
@pytest.mark.parametrize("finds", [[1, 0.1], [0.3, 0.3, 0.3]])
def test_marks_that_others_may_have_overlooked_make_no_spammer(answer, finds):
    true = getattr(annotrust.simulate, answer)(n_items=200).gold
    shuffled, ends = true.sample(frac=1, random_state=0), np.cumsum([0, *finds]) * len(true)
    shares = (np.roll(np.arange(len(true)), -int(end)) for end in ends)
    rows = pd.concat(
        pd.concat([shuffled.take(own[: int(x * len(true))]), true[["item"]]]).assign(annotator=k)
        for k, (own, x) in enumerate(zip(shares, finds, strict=False))
    )

    assert "spammer" not in {*annotrust.aggregate(rows, answer=answer).annotators["flag"]}


def test_repeated_answers_keep_their_proportions_within_one_voice():
    rows = [("i", "judge", label) for label in "aab"] + [("i", "ann", "b")]
    frame = pd.DataFrame(rows, columns=["item", "annotator", "label"])

    result = annotrust.aggregate(frame, method="majority")

    assert result.probabilities.loc["i"].tolist() == pytest.approx([1 / 3, 2 / 3])


def test_each_version_is_compared_with_the_one_before_on_the_left():
    rows = [
        (f"v{k}", f"v{k + 1}", who, f"v{k + (turn % 3 > 0)}")
        for k, who, turn in product(range(7), ("ann", "bob"), range(60))
    ]
    frame = pd.DataFrame(rows, columns=["left", "right", "annotator", "label"])

    result = annotrust.aggregate(frame, answer="pair")

    steps = np.diff(result.items["score"].sort_index())
    assert steps == pytest.approx(np.full(7, np.log(2)), abs=0.15)
    assert set(result.annotators["flag"]) == {"ok"}


@pytest.mark.parametrize("answer", KINDS)
def test_no_errors_are_implied_where_nobody_disagrees(answer):
    world = WORLDS[answer](answer, 0, n=3000)
    result = world.study([(who, world.truth) for who in "abc"]).blind

    assert headline(result).title == "Not yet measured"


@pytest.mark.parametrize("answer", ["choice", "rating", "multi"])
def test_many_repeats_count_like_one_answer_or_better(answer):
    world = WORLDS[answer](answer, 0)
    rounds = [team(world, 0.75, 0.75, 0.75) for _ in range(5)]

    once, often = world.study(rounds[0]), world.study([*chain(*rounds)])

    assert often.merit(often.blind) > once.merit(once.blind)
    assert set(often.blind.annotators["flag"]) == {"ok"}


def test_a_guessers_repeats_leave_the_others_figures_alone():
    world = WORLDS["choice"]("choice", 0)
    good, guesses = team(world, 0.9, 0.9), [("random", world.guesses()) for _ in range(20)]

    once, often = (world.study([*good, *own]).blind for own in (guesses[:1], guesses))

    assert np.allclose(*(r.annotators["accuracy"] for r in (once, often)), atol=0.04)


@pytest.mark.parametrize("answer", ["choice", "multi"])
def test_a_lone_answer_stands_however_rare_its_class(answer):
    world = WORLDS[answer](answer, 0)
    world.make_rare()

    study = world.study([("only", world.truth)])

    assert study.merit(study.blind) == 1


def test_a_prior_does_not_hold_a_batch_of_lone_answers_to_its_class_mix():
    earlier, later = (WORLDS["choice"]("choice", seed) for seed in (0, 1))
    earlier.make_rare()
    model = earlier.study(team(earlier, 0.9, 0.9, 0.9)).blind.model
    rows = later.study(team(later, 0.9)).annotations

    result = annotrust.aggregate(rows.assign(item=rows["item"] + 1000), prior=model)

    assert result.items["label"].tolist() == rows["label"].tolist()


@pytest.mark.parametrize("answer", ["choice", "multi"])
def test_a_prediction_does_not_hold_lone_answers_to_the_earlier_class_mix(answer):
    earlier, later = (WORLDS[answer](answer, seed) for seed in (0, 1))
    earlier.make_rare()
    model = earlier.study(team(earlier, 0.85, 0.85, 0.85)).blind.model
    rows = later.study(team(later, 0.85)).annotations

    predicted = model.predict(rows)

    plain = annotrust.aggregate(rows, answer=answer, method="majority")
    assert np.mean(predicted.items.iloc[:, 0] == plain.items.iloc[:, 0]) > 0.97


def test_a_prediction_for_an_item_does_not_depend_on_a_usual_batch():
    earlier, later = (WORLDS["choice"]("choice", seed) for seed in (0, 1))
    model = earlier.study(team(earlier, 0.85, 0.85, 0.85)).blind.model
    rows = later.study(team(later, 0.85, 0.85)).annotations

    together, alone = (model.predict(own).probabilities for own in (rows, rows.query("item == 7")))

    assert alone.loc[7].tolist() == pytest.approx(together.loc[7].tolist(), rel=1e-5)


def test_people_tick_nested_candidates():
    """Each true span of two words is offered whole and by its second word."""
    studies = []
    for seed in SEEDS:
        world = WORLDS["spans"]("spans", seed)
        study = world.study(team(world, 0.9, 0.9, 0.9, 0.9, 0.9))
        marks = study.annotations.dropna()
        keen = world.rng.random(len(marks)) < np.where(marks["annotator"] == "a0", 0.1, 0.9)
        rows = pd.concat([study.annotations, marks[keen].assign(start=marks["start"][keen] + 1)])
        studies.append(type(study)(rows, world.gold(np.arange(world.n)), study.items))

    for study in studies:
        spans = study.blind.spans
        assert spans["confidence"].mean() == pytest.approx(
            np.mean(spans["start"] % 10 == 0), abs=0.1
        )
        assert set(study.blind.annotators["flag"]) == {"ok"}
    check_coverage([study.covers(study.blind) for study in studies])


def test_the_intervals_of_one_judge_under_several_names_hold():
    held = []
    for seed in SEEDS:
        world = WORLDS["choice"]("choice", seed)
        study = five_samples_of_one_judge_beside_two_people(world)
        rows, table = study.annotations, study.blind.annotators
        is_right = rows["label"] == np.array(list("abc"))[world.truth[rows["item"], 0]]
        true = is_right.groupby(rows["annotator"]).mean()[table.index]
        held += true.between(table["accuracy_low"], table["accuracy_high"]).tolist()

    check_coverage(held)


def test_intervals_allow_for_rounding_to_a_step_that_everyone_agrees_on():
    truth = np.random.default_rng(0).uniform(1, 5, 200)
    rows = [(i, who, round(score)) for i, score in enumerate(truth) for who in "abc"]
    frame = pd.DataFrame(rows, columns=["item", "annotator", "label"])

    items = annotrust.aggregate(frame, answer="rating").items

    assert np.mean((items["low"] <= truth) & (truth <= items["high"])) > 0.9
