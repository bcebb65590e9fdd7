"""Answers that stop halfway, or that go on after the end.

In real transcriptions, an answer that is only the start of a colleague's is nearly always the one
at fault. Two such answers would otherwise outvote a whole one.
"""

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Bools, Floats, Ints, pair_codes
from annotrust.core.texts import FEW, Texts, distances, keys_of, lengths

PARAPHRASES = 0.4
"""Answers that differ in this share of their words are reworded."""


def completeness(data: Texts) -> Floats:
    """Per answer: 1, or the ratio of the lengths if it is cut off or runs on beside a colleague's.

    Those who give up do so in different places. So an answer is complete if another ends where it
    does, unless most of its annotator's short answers are not, or stop at a limit.
    """
    (row, peer, _), size, family = data.compared, data.length, data.who.kin[data.annotator]
    is_other, more = family[row] != family[peer], size[peer] - size[row]
    ends_alone = np.bincount(row, is_other & _is_slight(more, size[row]), len(data)) == 0
    row, peer = (own[is_other & (more > 1) & (size[row] > FEW)] for own in (row, peer))
    starts = (words[:n] for words, n in zip(data.words[peer], size[row], strict=True))
    goes_on = distances(data.words[row], np.fromiter(starts, object, len(row))) < PARAPHRASES
    short, long = row[goes_on], peer[goes_on]
    runs_on = _loops(data.words[long]) | _adds_stock_ending(data, short, long)
    at_fault = np.where(runs_on, long, short)
    np.minimum.at(share := np.ones(len(data)), at_fault, size[short] / size[long])
    gives_up = data.sum_by_annotator((share < 1) * (ends_alone - 0.5)) > FEW
    gives_up |= _has_limit(data, share < 1, ~ends_alone)
    return np.where(ends_alone | gives_up[data.annotator], share, 1)


def finishes(data: Texts, share: Floats) -> Bools:
    """Per annotator: whether gold shows that most of the answers under suspicion are whole."""
    rows = np.flatnonzero(data.has_gold[data.item] & (share < 1))
    size = data.length[rows]
    is_whole = _is_slight(lengths(keys_of(data.gold[data.item[rows]])) - size, size)
    return np.bincount(data.annotator[rows], is_whole - 0.5, data.n_annotators) > 0


def _is_slight(more: Array, size: Ints) -> Bools:
    """Whether so many more or fewer may be what anyone drops or adds along the way."""
    return np.asarray(np.abs(more) < np.maximum(2, size / 10))


def _has_limit(data: Texts, is_short: Bools, is_confirmed: Bools) -> Bools:
    """Per annotator: whether they fall short just where they reach their greatest length.

    Codes and addresses all have one length, so some whole answers must stay below it.
    """
    sizes = pd.DataFrame({"words": data.length, "characters": lengths(data.value)})
    longest = sizes.groupby(data.annotator).transform("max").to_numpy()
    is_full = _is_slight(longest - sizes.to_numpy(), sizes.to_numpy()).any(axis=1)
    signs = (
        is_full * (is_short - 0.5),
        is_short * (is_full - 0.5),
        ~is_full & ~is_short & is_confirmed,
    )
    return np.asarray(np.min([*map(data.sum_by_annotator, signs)], axis=0) > FEW)


def _loops(answers: Array) -> Bools:
    """Whether the last words have come before, as where a recogniser is stuck."""
    spelled = ((f" {' '.join(own)} ", f" {' '.join(own[-2 * FEW :])} ") for own in answers)
    return np.array([text.find(end) < len(text) - len(end) for text, end in spelled], bool)


def _adds_stock_ending(data: Texts, short: Ints, long: Ints) -> Bools:
    """Whether the longer goes on by just a phrase that its annotator ends many answers with."""
    endings = np.array([" ".join(own[-FEW:]) for own in data.words[long]], object)
    habit = pair_codes(data.annotator[long], pd.factorize(endings)[0])
    more = pd.Series(data.length[long] - data.length[short])
    is_usual = (more - more.groupby(habit).transform("median")).abs() < 2
    n_items = pd.Series(data.item[long]).groupby(habit).transform("nunique")
    return np.asarray((is_usual.groupby(habit).transform("mean") > 0.5) & (n_items > FEW))
