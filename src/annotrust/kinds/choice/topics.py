"""What the texts are about, and on which of those topics each annotator is strong or weak."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from annotrust.analysis.audit.terms import with_machines
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Array, Bools, Floats, Ints
from annotrust.core.content import Content
from annotrust.features import FeatureSpace
from annotrust.kinds.choice.result import ChoiceResult
from annotrust.kinds.choice.telling_words import telling_words

MAX_TOPICS = 8
MAX_TEXTS = 10_000
MAX_CHARACTERS = 400
"""Only the start of a text is read. It is enough to tell what the text is about."""
TEXTS_PER_TOPIC = 60
MAX_LIKENESS = 0.15
"""Topics whose centres have a higher cosine than this are merged."""
MIN_ANNOTATIONS = 10
"""Someone with fewer on a topic, or fewer outside it, is not judged on it."""
MIN_GAP = 0.05
FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True, eq=False)
class Topics:
    """Groups of similar texts, the largest first. The tables are (n_annotators, n_topics)."""

    words: list[list[str]]
    """The words that set each topic apart."""
    sizes: Ints
    """How many items each topic has. Of many texts, only a sample is given a topic."""
    n_annotations: Ints
    right: Floats
    """How many of those annotations are expected to be right, as the audit counts them."""
    standing: Ints
    """1 where an annotator is strong, -1 where weak, and 0 where the evidence shows neither."""

    @property
    def accuracy(self) -> Floats:
        """NaN where an annotator has no annotations."""
        return _share(self.right, self.n_annotations)

    @property
    def accuracy_elsewhere(self) -> Floats:
        """The annotator's accuracy on all the other topics."""
        return _share(_elsewhere(self.right), _elsewhere(self.n_annotations))


def find_topics(result: ChoiceResult) -> Topics | None:
    """Group the texts and compare annotators across the groups. None with too few texts."""
    data = result.data
    items, texts = _sample_texts(data.content, checked_items(data))
    n_topics = min(len(items) // TEXTS_PER_TOPIC, MAX_TOPICS)
    if n_topics < 2:
        return None
    group = _cluster(FeatureSpace.fit(Content(text=texts))[1].dense, n_topics)
    sizes = np.bincount(group)
    if len(sizes) < 2:
        return None

    topic = np.full(data.n_items, -1)
    topic[items] = group
    return Topics(telling_words(texts, group), sizes, *_compare(result, topic, len(sizes)))


def checked_items(data: Annotations) -> Bools:
    """Items with a second opinion. On the others, nothing could contradict an annotator."""
    return np.asarray(data.per_item + data.has_gold > 1)


def _compare(result: ChoiceResult, topic: Ints, n_topics: int) -> tuple[Ints, Floats, Ints]:
    """The three tables of `Topics`, given each item's topic or -1."""
    data = result.data
    rows = np.flatnonzero((topic >= 0)[data.item])
    cell = data.annotator[rows].astype(np.int64) * n_topics + topic[data.item[rows]]
    chance = result.auditor.chance_right[rows]
    count, right, squares, expected = (
        np.bincount(cell, values, data.n_annotators * n_topics).astype(float).reshape(-1, n_topics)
        for values in (np.ones(len(rows)), chance, chance**2, _by_class(result, rows))
    )
    # Whoever always says neutral is right on a topic that is mostly neutral. So a gap must also
    # hold net of what the topic's classes and the annotator's record on each would give.
    even = count * (right.sum(axis=1) / np.maximum(count.sum(axis=1), 1))[:, None]
    standing = judge(count, right, squares)
    standing[standing != judge(count, np.clip(even + right - expected, 0, count), squares)] = 0
    standing[result.audit["flag"].isin(with_machines("spammer")).to_numpy()] = 0
    return count.astype(int), _as_audited(result, right, count), standing


def _by_class(result: ChoiceResult, rows: Ints) -> Floats:
    """Each answer's chance of being right, given only its annotator and its item's class."""
    data, chance = result.data, np.zeros(len(rows))
    item, annotator, label = data.item[rows], data.annotator[rows], data.label[rows]
    items, place = np.unique(item, return_inverse=True)
    chances = result.auditor.class_chances(items)
    for k in np.unique(label):
        is_true = chances[place, k]
        met, found = (np.bincount(annotator, w) for w in (is_true, is_true * (label == k)))
        chance += is_true * (found / np.maximum(met, 1e-12))[annotator]
    return chance


def _as_audited(result: ChoiceResult, right: Floats, count: Floats) -> Floats:
    """`right`, moved toward all or none until it averages to each annotator's audited accuracy."""
    _, counts, accuracy = result.auditor.annotator_stats
    counted = (counts.gold_right + counts.compared_right) / np.maximum(counts.checked, 1)
    gap = accuracy.mean - counted
    up = np.maximum(gap, 0) / np.maximum(1 - counted, 1e-12)
    down = np.maximum(-gap, 0) / np.maximum(counted, 1e-12)
    return np.asarray(right * (1 - up - down)[:, None] + count * up[:, None])


def judge(count: Floats, right: Floats, squares: Floats) -> Ints:
    """Whether each annotator does better (1) or worse (-1) on a topic than on their others.

    The tables hold the number of annotations, and the sums of their `p_correct` and its square.
    A gap counts only if it holds both as it is and net of the gap that everyone else shows, so a
    hard topic makes nobody weak and a spammer, who does not notice it is hard, is not strong.
    """
    gap, variance = _log_odds_gap(right, count)
    variance *= _dispersion(count.sum(axis=1), right.sum(axis=1), squares.sum(axis=1))[:, None]
    crowd_gap, crowd_variance = _log_odds_gap(right.sum(axis=0) - right, count.sum(axis=0) - count)
    own, net = gap / np.sqrt(variance), (gap - crowd_gap) / np.sqrt(variance + crowd_variance)
    evidence = np.where(own * net > 0, np.minimum(abs(own), abs(net)), 0)

    tested = np.minimum(count, _elsewhere(count)) >= MIN_ANNOTATIONS
    difference = _share(right, count) - _share(_elsewhere(right), _elsewhere(count))
    found = np.zeros_like(tested)
    found[tested] = discoveries(2 * scipy.special.ndtr(-evidence[tested]))
    return np.where(found & (abs(difference) >= MIN_GAP), np.sign(gap), 0).astype(int)


def discoveries(p_values: Floats) -> Bools:
    """Which p-values are significant by Benjamini and Hochberg, who allow for luck among many."""
    rising = np.sort(p_values)
    bounds = FALSE_DISCOVERY_RATE * np.arange(1, len(rising) + 1) / max(len(rising), 1)
    return np.asarray(p_values <= rising[rising <= bounds].max(initial=-1))


def _share(right: Floats, count: Array) -> Floats:
    return right / np.where(count > 0, count, np.nan)


def _elsewhere(table: Array) -> Array:
    return table.sum(axis=1, keepdims=True) - table


def _dispersion(count: Floats, right: Floats, squares: Floats) -> Floats:
    """How much probabilities vary, against the zeros and ones that have the same mean.

    With few annotations it stays near 1, which is the most that it can be.
    """
    level = right**2 / np.maximum(count, 1)
    return (squares - level + 5) / (right - level + 5)


def _log_odds_gap(right: Floats, count: Floats) -> tuple[Floats, Floats]:
    """The log odds ratio of being right in a topic and outside it, and its variance (Woolf)."""
    wrong = count - right
    a, b, c, d = (n + 0.5 for n in (right, wrong, _elsewhere(right), _elsewhere(wrong)))
    return np.log(a * d / (b * c)), 1 / a + 1 / b + 1 / c + 1 / d


def _sample_texts(content: Content, wanted: Bools) -> tuple[Ints, Array]:
    """Up to `MAX_TEXTS` of the wanted items that have a text, and those texts."""
    if content.text is None:
        return np.zeros(0, dtype=int), np.zeros(0, dtype=object)
    items = np.flatnonzero(wanted & (content.text != ""))
    if len(items) > MAX_TEXTS:
        items = np.sort(np.random.default_rng(0).choice(items, MAX_TEXTS, replace=False))
    return items, np.array([text[:MAX_CHARACTERS] for text in content.text[items]], dtype=object)


def _cluster(points: Floats, n_groups: int) -> Ints:
    """At most `n_groups` distinct groups, numbered from the largest down."""
    rng = np.random.default_rng(0)
    runs = (_k_means(points, rng.choice(points, n_groups, replace=False)) for _ in range(5))
    centres = max(runs, key=lambda centres: (points @ centres.T).max(axis=1).sum())
    # Two halves of one subject would get the same name, and each half the evidence.
    while (likeness := np.triu(centres @ centres.T, 1)).max() > MAX_LIKENESS:
        kept, merged = np.unravel_index(likeness.argmax(), likeness.shape)
        centres[kept] = (centres[kept] + centres[merged]) / 2
        centres = _k_means(points, np.delete(centres, merged, axis=0))
    group = (points @ centres.T).argmax(axis=1)
    return np.asarray(pd.Series(group).value_counts().index.get_indexer(group))


def _k_means(points: Floats, centres: Floats) -> Floats:
    """Move each centre to the mean direction of the points that are closest to it in angle."""
    for _ in range(20):
        group = (points @ centres.T).argmax(axis=1)
        totals = np.eye(len(centres))[group].T @ points
        centres = totals / np.maximum(np.linalg.norm(totals, axis=1, keepdims=True), 1e-9)
    return centres
