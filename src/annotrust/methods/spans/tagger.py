"""From the text around a token to scores for its tags, always by a fit that did not see it.

This is multinomial logistic regression on words, their parts and shapes, and their neighbours.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Floats, Ints, normalize, scaled_in_place, sum_by
from annotrust.engine.jit import kernel
from annotrust.engine.lanes import across, down, exp, plus
from annotrust.methods.spans.frame import GOLD_FOLDS
from annotrust.methods.spans.layout import Layout

FOLDS = 5
PASSAGE = 256
"""A long document is dealt to the folds in passages of so many tokens."""
STEP = 0.1
TIE = 0.5
"""What is learned of a span's beginning counts so much for its inside, and the other way round."""
ABSENT = -1
MAX_UNCOMPILED = 1500
"""Examples that NumPy has learned from before machine code could be loaded."""


class Tagger(NamedTuple):
    features: Array
    """The features' hashes, sorted."""
    weights: Floats
    """(feature, tag)."""

    def scores(self, layout: Layout) -> Floats:
        """(position, tag): what the text adds to the log odds of each tag."""
        index = pd.Index(self.features)
        columns = np.stack([index.get_indexer(column) for column in _features(layout)], axis=1)
        return _scores(columns, self.weights) * _has_text(layout)[:, None]


class Examples(NamedTuple):
    """The positions to learn from, in an order and in folds that depend on their texts alone."""

    features: Array
    columns: Ints
    """(position, template): a place in `features`, or `ABSENT`."""
    fold: Ints
    example: Ints
    """Per position: the example that it is part of, or `ABSENT`. Copies of a text share theirs."""
    first: Ints
    """A position of each example."""
    is_small: bool

    @classmethod
    def of(cls, layout: Layout, seed: int) -> "Examples":
        item, hashes = layout.item[layout.sequence], _features(layout)
        place = np.arange(len(item)) - layout.bounds[layout.sequence]
        text = _mixed(_hashed(layout.data.texts), _hashed([str(seed)]))[item]
        usable = _has_text(layout) & ((layout.n_votes > 0) | (layout.known >= 0))
        key = _mixed(text, place, *hashes)[usable]
        _, first, code = np.unique(key, return_index=True, return_inverse=True)
        example = np.full(len(item), ABSENT)
        example[usable], first = code, np.flatnonzero(usable)[first]
        # A feature of only one example could never help with another.
        common = [pd.Series(column[first]).value_counts().loc[lambda n: n > 1] for column in hashes]
        features = pd.Index(np.unique(np.concatenate([found.index for found in common])))
        columns = np.stack([features.get_indexer(c).astype(np.int32) for c in hashes], axis=1)
        columns[~_has_text(layout)] = ABSENT
        fold = (_mixed(text, place // PASSAGE) % FOLDS).astype(np.int8)
        n_fits = 1 + GOLD_FOLDS * layout.data.has_gold.any()
        is_small = bool(n_fits * len(first) <= MAX_UNCOMPILED)
        return cls(features.to_numpy(np.uint64), columns, fold, example, first, is_small)

    def cross_fit(self, tags: Floats) -> tuple[Floats, Tagger]:
        """Every position's scores from the other folds, and the mean of the folds' taggers."""
        used, n_examples = self.example != ABSENT, len(self.first)
        targets = scaled_in_place(sum_by(self.example[used], tags[used], n_examples))
        present, scores = -np.sort(-self.columns[self.first]), np.zeros_like(tags)
        counts = np.sum(present != ABSENT, axis=1)
        mean = np.zeros((len(self.features), tags.shape[1]), np.float32)
        for fold in range(FOLDS):
            rows, weights = np.flatnonzero(self.fold[self.first] != fold), np.zeros_like(mean)
            log_prior = np.log(normalize(targets[rows].sum(axis=0) + 1))
            _adagrad(present, counts, targets, rows, log_prior, weights, is_small=self.is_small)
            scores[self.fold == fold] = _scores(self.columns[self.fold == fold], weights)
            mean += weights / FOLDS
        return scores, Tagger(self.features, mean)


def _has_text(layout: Layout) -> Array:
    return np.asarray(layout.data.texts != "")[layout.item[layout.sequence]]


def _scores(columns: Ints, weights: Floats) -> Floats:
    padded = np.vstack([weights, np.zeros(weights.shape[1], weights.dtype)])
    return np.asarray(sum(padded[column] for column in columns.T), float)


def _features(layout: Layout) -> list[Array]:
    """A hash per template and position. Saved models hold these, so none may change."""
    code, distinct = pd.factorize(np.array(layout.tokens.words(), dtype=object))
    code, lower = code[layout.token], [word.lower() for word in distinct]
    word, shape = _hashed(lower)[code], _hashed(list(map(_shape, distinct)))[code]
    cuts = slice(-3, None), slice(-2, None), slice(4)
    parts = [_hashed([one[cut] for one in lower])[code] for cut in cuts]

    def near(values: Array, step: int) -> Array:
        to = np.arange(len(values)) + step
        sequence = layout.sequence
        inside = (to >= layout.bounds[sequence]) & (to < layout.bounds[sequence + 1])
        return np.where(inside, np.roll(values, -step), np.uint64(0))

    before, after = near(word, -1), near(word, 1)
    shape_before, shape_after = near(shape, -1), near(shape, 1)
    alone = [word, shape, *parts, before, after, near(word, -2), near(word, 2)]
    templates = [
        (),
        *((values,) for values in alone),
        (word, shape),
        (before, word),
        (word, after),
        (before, shape),
        (shape, after),
        (shape_before, shape),
        (shape, shape_after),
        (shape_before, shape, shape_after),
    ]
    layer = layout.layer[layout.sequence]
    return [_mixed(layer * len(templates) + k + 1, *parts) for k, parts in enumerate(templates)]


def _shape(word: str) -> str:
    """`Oslo` is `Xxx`, `1996` is `dd`, and any letter without case is `o`."""
    kinds = (
        "X"
        if c.isupper()
        else "x"
        if c.islower()
        else "d"
        if c.isdigit()
        else "o"
        if c.isalpha()
        else c
        for c in word
    )
    return re.sub(r"(.)\1+", r"\1\1", "".join(kinds))


def _hashed(strings: list[str] | Array) -> Array:
    return np.asarray(pd.util.hash_array(np.array(strings, dtype=object), categorize=False))


def _mixed(*columns: Array) -> Array:
    mixed = np.zeros(1, np.uint64)
    for column in columns:
        mixed = pd.util.hash_array(mixed * np.uint64(31) + column.astype(np.uint64))
    return mixed


@kernel
def _adagrad(
    present: Ints, counts: Ints, targets: Floats, rows: Ints, log_prior: Floats, weights: Floats
) -> None:
    """One pass, with a step size per feature. Stopping there is what regularises the weights.

    An example's features are the first `counts` in its row of `present`.
    """
    n_tags = len(log_prior)
    squares, gap, pull = np.ones(len(weights)), np.empty(n_tags), np.empty(n_tags)
    for i in rows:
        for t in across(n_tags):
            gap[t] = log_prior[t]
        for k in down(counts[i]):
            feature = present[i, k]
            for t in across(n_tags):
                gap[t] = plus(gap[t], weights[feature, t])
        total, size = 0.0, 0.0
        for t in across(n_tags):
            gap[t] = exp(gap[t])
            total = plus(total, gap[t])
        for t in across(n_tags):
            gap[t] = gap[t] / total - targets[i, t]
            size = plus(size, gap[t] * gap[t])
        for t in across(n_tags):
            pull[t] = gap[t] + TIE * gap[t ^ 1]
        for k in down(counts[i]):
            feature = present[i, k]
            squares[feature] += size
            step = STEP / np.sqrt(squares[feature])
            for t in across(n_tags):
                weights[feature, t] -= step * pull[t]
