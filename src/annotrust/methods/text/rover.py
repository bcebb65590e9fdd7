"""ROVER (Fiscus 1997) on one item: a network of slots, to which each answer is aligned in turn."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from annotrust.core.arrays import Bools, Ints
from annotrust.methods.text.voting import GAP


def rover(answers: Sequence[Sequence[str]]) -> list[str]:
    """A tie goes to the longer word, and then to the later in the alphabet, as in crowd-kit."""
    slots: list[Counter[str]] = []
    for n_before, words in enumerate(answers):
        slots = list(_merged(slots, words, n_before))[::-1]
    best = (max((n, len(word), word) for word, n in slot.items())[2] for slot in slots)
    return [word for word in best if word != GAP]


def _merged(
    slots: list[Counter[str]], words: Sequence[str], n_before: int
) -> Iterator[Counter[str]]:
    """The slots with one more answer in them, from the last to the first."""
    code = {word: k for k, word in enumerate(dict.fromkeys(words))}
    lacks = np.ones((len(code), len(slots)), bool)
    for j, slot in enumerate(slots):
        lacks[[code[word] for word in slot if word in code], j] = False
    replacing = lacks[[code[word] for word in words]]
    skipping = np.array([GAP not in slot for slot in slots], int)
    cost, i, j = _costs(replacing, skipping), len(words), len(slots)
    while i or j:
        if i and j and cost[i, j] == cost[i - 1, j - 1] + replacing[i - 1, j - 1]:
            i, j = i - 1, j - 1
            slot, word = slots[j], words[i]
        elif j and (not i or cost[i, j] == cost[i, j - 1] + skipping[j - 1]):
            j -= 1
            slot, word = slots[j], GAP
        else:
            i -= 1
            slot, word = Counter({GAP: n_before} if n_before else {}), words[i]
        slot[word] += 1
        yield slot


def _costs(replacing: Bools, skipping: Ints) -> Ints:
    """The table of edit distances. A run of skips along a row is a running minimum."""
    skipped = np.append(0, skipping.cumsum())
    cost = np.empty((len(replacing) + 1, len(skipped)), np.int32)
    cost[0] = np.arange(len(skipped))
    for above, row, own in zip(cost, cost[1:], replacing, strict=False):
        row[:] = above + 1
        np.minimum(row[1:], above[:-1] + own, out=row[1:])
        row[:] = skipped + np.minimum.accumulate(row - skipped)
    return cost
