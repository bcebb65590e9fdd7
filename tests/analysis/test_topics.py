import numpy as np
import pandas as pd
import pytest
from scipy import stats

import annotrust
from annotrust import simulate
from annotrust.kinds.choice import topics
from annotrust.kinds.choice.telling_words import telling_words
from tests.support import long_table, shared


def topics_of(crowd, method="auto"):
    result = annotrust.aggregate(crowd.annotations, items=crowd.items, method=method)
    return topics.find_topics(result), result.data.annotators


def verdicts(accuracy, n=200):
    """The verdicts on annotators who have exactly these accuracies on `n` items per topic."""
    right = n * np.array(accuracy)
    return topics.judge(np.full(right.shape, n), right, right).tolist()


def test_planted_experts_are_strong_on_their_topic_and_on_no_other():
    found, annotators = topics_of(simulate.crowd("text", "topic-experts", labels_per_item=5))
    subjects = [f"{words[0]}s" for words in found.words]

    assert sorted(subjects) == ["cameras", "films", "hotels", "restaurants"]
    expert = np.array([[subject in name for subject in subjects] for name in annotators])
    assert ((found.standing > 0) == expert).all()
    assert not found.standing[~expert.any(axis=1)].any()


@pytest.mark.parametrize("method", ["auto", "dawid-skene", "majority"])
def test_nobody_is_singled_out_in_a_crowd_without_specialists(method):
    found, _ = topics_of(simulate.crowd("text", 30, n_items=1500, labels_per_item=3), method)

    assert not found.standing.any()


def test_the_experts_of_mixed_domains_are_found_and_nobody_is_wronged():
    folder = shared("data/simulated/mixed-domains")
    result = annotrust.aggregate(folder / "annotations.csv", items=folder / "items.csv")
    answers = pd.read_csv(folder / "all-answers.csv")
    domain = answers[answers["true_accuracy"] > 0.9].groupby("annotator")["domain"].first()
    texts = pd.read_csv(folder / "items.csv", index_col="item")["text"].str.lower()
    home = answers.groupby("item")["domain"].first()

    found = topics.find_topics(result)

    mentions = (texts.str.contains(rf"\b(?:{'|'.join(words)})\b") for words in found.words)
    about = [mention.groupby(home).sum().idxmax() for mention in mentions]
    expert = domain[result.data.annotators].to_numpy(str)[:, None] == about
    assert (found.standing > 0).any(axis=1).sum() >= 9
    assert not (found.standing > 0)[~expert].any()
    assert not (found.standing < 0)[expert].any()


def test_a_hard_topic_makes_nobody_weak_and_no_guesser_strong():
    assert not np.any(verdicts([*[[0.9, 0.9, 0.6]] * 8, [0.5, 0.5, 0.5]]))


@pytest.mark.parametrize("habit", [1, 0.4])
def test_a_favourite_class_makes_nobody_an_expert_on_a_topic_that_is_full_of_it(habit):
    crowd, rng = simulate.crowd("text", 6, labels_per_item=4), np.random.default_rng(0)
    is_hotel = crowd.items["text"].str.contains("hotel").to_numpy()
    truth = rng.choice(3, len(is_hotel)) * (rng.random(len(is_hotel)) > 0.8 * is_hotel)
    right = rng.random((6, len(truth))) < 0.85
    answers = np.where(right, truth, rng.choice(3, right.shape))
    answers[0, rng.random(len(truth)) < habit] = 0
    table = pd.DataFrame(answers, columns=crowd.items["item"]).rename_axis("annotator")
    annotations = table.stack().rename("label").reset_index()

    found = topics.find_topics(annotrust.aggregate(annotations, items=crowd.items, method="ibcc"))

    assert np.ptp(found.accuracy[0]) > 0.12
    assert not found.standing.any()


def test_a_gap_counts_only_with_enough_annotations():
    accuracy = [[0.9, 0.9, 0.9, 0.6], *[[0.9] * 4] * 5]

    assert verdicts(accuracy)[0][3] == -1
    assert not np.any(verdicts(accuracy, n=10))


def test_luck_seldom_marks_anyone_however_many_annotators_there_are():
    rng = np.random.default_rng(0)
    count = rng.integers(5, 200, size=(500, 8))
    draws = (rng.binomial(count, rng.uniform(0.5, 0.98, (500, 1))) for _ in range(100))

    assert sum(topics.judge(count, right, right).any() for right in draws) <= 5


def test_many_texts_are_sampled(monkeypatch):
    monkeypatch.setattr(topics, "MAX_TEXTS", 300)

    found, _ = topics_of(simulate.crowd("text", labels_per_item=2), "majority")

    assert found.sizes.sum() == 300
    assert found.n_annotations.sum() == 600


def test_nobody_is_judged_on_items_that_only_they_saw():
    assert topics_of(simulate.crowd("text", labels_per_item=1), "majority")[0] is None


@pytest.mark.parametrize("text", ["", "the same text", "?"])
def test_texts_that_do_not_differ_have_no_topics(text):
    items = pd.DataFrame({"item": [f"i{i}" for i in range(200)], "text": text})
    result = annotrust.aggregate(long_table(*["ab"] * 200), items=items, method="majority")

    assert topics.find_topics(result) is None


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("The great goal, 90!", "A great soup with", [["goal"], ["soup"]]),
        ("很好，足球", "很好，面条", [["足球"], ["面条"]]),
        ("Это гол", "Это суп", [["гол"], ["суп"]]),
    ],
)
def test_telling_words_are_those_that_the_other_groups_lack(first, second, words):
    texts = np.array([first] * 5 + [second] * 5, dtype=object)

    assert telling_words(texts, np.repeat([0, 1], 5)) == words


@pytest.mark.parametrize("power", [1, 3, 9])
def test_discoveries_match_scipy(power):
    p_values = np.random.default_rng(0).random(40) ** power

    expected = stats.false_discovery_control(p_values) <= topics.FALSE_DISCOVERY_RATE

    assert topics.discoveries(p_values).tolist() == expected.tolist()
