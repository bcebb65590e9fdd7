"""The sequence model against enumeration, and the methods on crowds whose truth is known."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import annotrust
from annotrust import simulate
from annotrust.core.arrays import normalize
from annotrust.methods.spans import Auto, auto, chain
from annotrust.methods.spans.chain import Chain, allowed
from annotrust.methods.spans.habits import Actions, pseudo_counts
from annotrust.methods.spans.layout import lay_out
from annotrust.methods.spans.tagger import Examples
from annotrust.stats.calibration import SHARED_MARKS
from tests.spans.support import as_set, f1, read, table, texts
from tests.support import shared


def aggregate(annotations, items, **options):
    return annotrust.aggregate(annotations, items=items, answer="spans", **options)


@pytest.fixture(scope="module")
def crowd():
    return simulate.spans(n_items=300)


@pytest.fixture(scope="module")
def result(crowd):
    return aggregate(crowd.annotations, crowd.items)


def spans_of(tags):
    """(start, stop, class) of each span in a sequence of tags."""
    starts = [i for i, tag in enumerate(tags) if tag >= 2 and tag % 2 == 0]
    stops = [next(j for j in range(i + 1, 9) if tags[j : j + 1] != (tags[i] + 1,)) for i in starts]
    return [(i, j, tags[i] // 2 - 1) for i, j in zip(starts, stops, strict=True)]


def test_the_posterior_matches_enumeration():
    rng, n, n_tags = np.random.default_rng(0), 4, 6
    rows = [("s", "ann", 0, 3, "X"), ("s", "ann", 4, 5, "Y"), ("s", "bob", 2, 7, "Y"), ("s", "cy")]
    layout = lay_out(read(table(rows), items=texts(s="a b c d")))
    # Per annotator and token: the class that they were inside before it, and their action.
    votes = [
        [(None, 2), (0, 1), (0, 3), (1, 0)],
        [(None, 0), (None, 3), (1, 1), (1, 1)],
        [(None, 0)] * 4,
    ]
    pseudo = pseudo_counts(rng.random((3, 2)), 1.0)
    tally = rng.gamma(0.5, 40, (3, n_tags, 3, 4)) * (pseudo > 0)
    habits, text = normalize(tally + pseudo), rng.normal(size=(n, n_tags))
    transition = normalize(rng.random((n_tags, n_tags)) * allowed(2))

    joint = {}
    for tags in product(range(n_tags), repeat=n):
        joint[tags] = 1.0
        for i, tag in enumerate(tags):
            following = transition[tags[i - 1] if i else 0] * np.exp(auto.TEXT_WEIGHT * text[i])
            joint[tags] *= following[tag] / following.sum()
            for j, (inside, action) in enumerate(own[i] for own in votes):
                was = 0 if inside is None else 1 if inside == tag // 2 - 1 else 2
                joint[tags] *= habits[j, tag, was, action] ** (1 / (1 + 2 * SHARED_MARKS))
    total = sum(joint.values())
    marginals, pairs, spans = (
        np.zeros((n, n_tags)),
        np.zeros((n_tags, n_tags)),
        np.zeros((n, n + 1, 2)),
    )
    for tags, weight in joint.items():
        marginals[np.arange(n), tags] += weight / total
        np.add.at(pairs, ((0, *tags[:-1]), tags), weight / total)
        for span in spans_of(tags):
            spans[span] += weight / total

    emission = auto.log_emission(
        layout, Actions.of(layout).log_likelihood(tally, pseudo), text, transition
    )
    chain = Chain.of(emission, transition, layout.bounds)

    assert_allclose(chain.tags, marginals, atol=1e-12)
    assert_allclose(chain.transitions, pairs, atol=1e-12)
    every = np.array([span for span in np.ndindex(spans.shape) if span[0] < span[1]]).T
    assert_allclose(chain.probability(*every), spans[tuple(every)], atol=1e-12)
    likely = set(zip(*chain.likely_spans(layout.sequence), strict=True))
    assert likely >= set(map(tuple, np.argwhere(spans > 0.2)))


def test_a_tokens_scores_never_come_from_its_own_tags(crowd):
    layout = lay_out(read(crowd.annotations, items=crowd.items))
    examples, tags = Examples.of(layout, 0), normalize(layout.vote_counts())
    own = examples.fold == 0
    changed = np.where(own[:, None], tags[:, ::-1], tags)

    before, after = examples.cross_fit(tags)[0], examples.cross_fit(changed)[0]

    assert_allclose(after[own], before[own])
    assert not np.allclose(after[~own], before[~own])


def test_auto_beats_every_baseline_and_the_text_helps(crowd, result):
    others = ["span-vote", "token-vote", "token-dawid-skene", Auto(use_text=False)]
    scores = [f1(aggregate(crowd.annotations, crowd.items, method=m), crowd.gold) for m in others]

    assert f1(result, crowd.gold) > max(scores) + 0.02
    assert min(scores) > 0.6


def test_a_small_job_is_not_drowned_by_the_prior(crowd):
    rows, items, gold = (
        t[t["item"].isin(crowd.items["item"][:25])]
        for t in (crowd.annotations, crowd.items, crowd.gold)
    )

    assert f1(aggregate(rows, items), gold) >= f1(aggregate(rows, items, method="span-vote"), gold)


def test_a_span_that_everyone_missed_is_learned_from_elsewhere(crowd, result):
    unmarked = as_set(result.spans[result.spans["n_votes"] == 0])

    assert len(unmarked & as_set(crowd.gold)) > max(5, 0.7 * len(unmarked))


def test_the_votes_are_what_a_count_by_hand_gives():
    rows = [("s", "a", 0, 3, "X"), ("s", "b", 0, 5, "X"), ("s", "c", 2, 5, "X"), ("s", "d")]
    rows += [("t", "a", 0, 1, "X"), ("t", "b", 0, 1, "X"), ("t", "c"), ("t", "d")]
    items = texts(s="a b c d", t="a b")

    by_token = aggregate(table(rows), items, method="token-vote").spans
    by_span = aggregate(table(rows), items, method="span-vote").spans

    assert as_set(by_token) == {("s", 0, 5, "X"), ("t", 0, 1, "X")}
    assert by_span[["item", "text", "confidence"]].to_numpy().tolist() == [["t", "a", 0.5]]


def test_marking_nothing_is_evidence_and_not_having_seen_it_is_not(crowd, result):
    lone, items = [("new", "a4", 8, 12, "ORG")], texts(new="nothing Zork agreed before lunch .")
    silent = [("new", name) for name in ("a1", "a2", "a3")]

    unseen, seen = (result.model.predict(table(r), items=items) for r in (lone, lone + silent))

    assert list(unseen.spans["text"]) == ["Zork"]
    assert seen.spans.empty


def test_rules_that_never_overlap_are_all_believed(crowd):
    gold, everything = crowd.gold.dropna(), crowd.items[["item"]]
    rules = [gold[gold["label"] == name].assign(annotator=name) for name in ("PER", "ORG", "LOC")]
    rows = pd.concat([*rules, *(everything.assign(annotator=n) for n in ("PER", "ORG", "LOC"))])

    assert aggregate(rows, crowd.items, method="span-vote").spans.empty
    assert f1(aggregate(rows, crowd.items), gold) > 0.98


@pytest.mark.parametrize("form", ["one document", "unspaced script", "no text"])
def test_any_length_and_script_will_do(crowd, form):
    rows, gold, items = crowd.annotations, crowd.gold, crowd.items
    if form == "one document":
        everyone = simulate.spans(n_items=200, n_annotators=3)
        text = everyone.items.set_index("item")["text"] + "\n"
        shift = text.str.len().cumsum() - text.str.len()
        rows, gold = (
            t.assign(
                item="d",
                start=t["start"] + t["item"].map(shift),
                end=t["end"] + t["item"].map(shift),
            )
            for t in (everyone.annotations, everyone.gold)
        )
        items = texts(d="".join(text))
    elif form == "unspaced script":
        han = {code: 0x4E00 + code for code in range(128)}
        items = items.assign(text=[text.translate(han) for text in items["text"]])
    else:
        items = None

    found, vote = (f1(aggregate(rows, items, method=m), gold) for m in ("auto", "span-vote"))

    assert found > vote + 0.03


def test_spans_overlap_only_where_one_annotators_own_did():
    rows, items = [], texts(**{f"s{k}": f"the Bank of Oslo{k} shut" for k in range(10)})
    for item, annotator in product(items["item"], "abcd"):
        rows += [(item, annotator, 4, 17, "ORG")] + [(item, annotator, 12, 17, "LOC")] * (
            item < "s5"
        )
    # One person's slip, and two people who see the inner span in place of the outer.
    rows += [("s5", "a", 0, 22, "ORG"), ("s6", "e", 12, 17, "LOC"), ("s6", "f", 12, 17, "LOC")]

    result = aggregate(table(rows), items)

    outer = {(item, 4, 17, "ORG") for item in items["item"]}
    assert as_set(result.spans) == outer | {(f"s{k}", 12, 17, "LOC") for k in range(5)}
    assert result.summary["n_overlapping"] == 10


def test_a_lone_annotator_keeps_their_spans(crowd):
    own = crowd.annotations[crowd.annotations["annotator"] == "a1"][:20]
    items = crowd.items[crowd.items["item"].isin(own["item"])]

    assert as_set(aggregate(own, items).spans) == as_set(own)


def test_a_model_tags_new_texts_and_a_prior_carries_over(crowd, result):
    new = simulate.spans(n_items=40, seed=0)
    few = crowd.annotations[crowd.annotations["item"].isin(["s1", "s2", "s3"])]

    later = aggregate(few, crowd.items[:3], prior=result.model)

    assert f1(result.model.predict(items=new.items), new.gold) > 0.7
    assert (
        later.model.parameters["marked"].sum()
        == crowd.annotations["label"].count() + few["label"].count()
    )


@pytest.mark.parametrize(
    ("name", "least"), [("conll-mturk", 0.81), ("pico", 0.6), ("wikigold-rules", 0.63)]
)
def test_real_crowds_and_rules(name, least):
    folder = shared(f"data/spans/{name}")
    gold = pd.read_csv(folder / "gold.csv", dtype={"item": str})

    result = aggregate(folder / "annotations.csv", folder / "items.csv")

    spans = result.spans.astype({"item": str})
    precision = len(as_set(spans) & as_set(gold)) / len(spans)
    assert 2 * precision * len(spans) / (len(spans) + gold["label"].count()) > least
    assert spans["confidence"].mean() == pytest.approx(precision, abs=0.08)


def test_cutting_a_long_document_changes_next_to_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    emission = rng.normal(size=(900, 6)) + np.outer(rng.random(900) < 0.5, [12, 0, 0, 0, 0, 0])
    transition = chain.allowed(2) / chain.allowed(2).sum(axis=1, keepdims=True)
    whole = chain.Chain.of(emission, transition, np.array([0, 850, 900]))
    monkeypatch.setattr(chain, "LONGEST", 100)

    cut = chain.Chain.of(emission, transition, np.array([0, 850, 900]))

    assert 0 < np.abs(cut.tags - whole.tags).max() < 1e-3


def test_a_long_document_is_not_cut_inside_a_span(monkeypatch):
    monkeypatch.setattr(chain, "LONGEST", 100)
    tags, start = np.tile([2, *[3] * 29], 20), np.arange(0, 600, 30)
    transition = chain.allowed(1) / chain.allowed(1).sum(axis=1, keepdims=True)

    found = chain.Chain.of(20.0 * np.eye(4)[tags], transition, np.array([0, 600]))

    assert found.probability(start, start + 30, start * 0).min() > 0.99
