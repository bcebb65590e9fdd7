"""Labelling rules, whose silence says little: each looks for spans of its own sort."""

import numpy as np
import pandas as pd

from annotrust.core.arrays import Floats
from annotrust.methods.spans.chain import AFTER
from annotrust.methods.spans.layout import Layout

MAX_ECHO = 1 / 3
"""People mark at least two fifths of what their colleagues do, and rules up to a quarter."""
MIN_COVERAGE, MIN_CONSISTENCY = 0.9, 0.4
"""Rules read every text, and mostly mark the same words again. Someone who guesses does not."""
USUAL_CHANCES = 10.0
"""Everyone is taken to have had so many chances to echo a mark, at the usual rate."""


def echoes_of_rules(layout: Layout) -> Floats:
    """(annotator, class): how much of what the others mark each one marks too. 0 for people."""
    data, votes = layout.data, layout.votes
    echoed, chances = np.zeros((2, data.n_annotators, data.n_classes))
    if len(votes.tag) < MIN_COVERAGE * data.n_annotators * np.count_nonzero(layout.n_votes):
        return echoed
    for label in range(data.n_classes):
        own = votes.tag // 2 == label + 1
        others = np.bincount(votes.position, own)[votes.position] - own
        for table, counts in ((echoed, others * own), (chances, others)):
            table[:, label] = np.bincount(votes.annotator, counts, data.n_annotators)
    if echoed.sum() >= MAX_ECHO * chances.sum() or _consistency(layout) < MIN_CONSISTENCY:
        return 0 * echoed
    usual = (echoed.sum(axis=0) + 1) / (chances.sum(axis=0) + 2)
    return np.asarray((echoed + USUAL_CHANCES * usual) / (chances + USUAL_CHANCES))


def _consistency(layout: Layout) -> float:
    """How often a marked word's annotator marks the same word elsewhere, over all such words."""
    votes, (word, words) = layout.votes, pd.factorize(np.array(layout.tokens.words(), object))
    own_word = votes.annotator.astype(np.int64) * len(words) + word[layout.token[votes.position]]
    cell = pd.factorize(own_word)[0]
    marked, met = np.bincount(cell, votes.tag > AFTER), np.bincount(cell)
    again = met > 1
    return float(
        marked[again] @ ((marked - 1) / (met - 1).clip(1))[again] / max(marked[again].sum(), 1)
    )
