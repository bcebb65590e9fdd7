"""The rules that turn any method's posterior into labels and annotation scores."""

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools, Floats, Ints, row_blocks
from annotrust.core.threads import in_threads

TIE_TOLERANCE = 1e-9


def winners(scores: Floats) -> tuple[Ints, Bools]:
    """Each row's best class and whether it is tied. A tie goes to the class that sorts first."""

    def of_block(rows: slice) -> tuple[Ints, Bools]:
        block = scores[rows]
        top = np.take_along_axis(block, block.argmax(axis=1)[:, None], axis=1)
        best = block >= top - TIE_TOLERANCE
        first = best.argmax(axis=1)
        return first, first != best.shape[1] - 1 - best[:, ::-1].argmax(axis=1)

    winner, tie = zip(*in_threads(of_block, row_blocks(*scores.shape)), strict=True)
    return np.concatenate(winner), np.concatenate(tie)


def split_wins(scores: Floats) -> Floats:
    """1 for each row's best class and 0 elsewhere. Classes that tie share the 1 evenly."""
    best = scores >= scores.max(axis=1, keepdims=True) - TIE_TOLERANCE
    return np.asarray(best / best.sum(axis=1, keepdims=True))


def majority(data: Annotations) -> tuple[Ints, Bools]:
    """`winners` of the plain vote, without a table of items by classes. No votes give -1."""
    # The rows are in order of item already, which only the stable sort makes use of.
    cell = np.sort(data.item.astype(np.int64) * data.n_classes + data.label, kind="stable")
    starts = np.flatnonzero(np.diff(cell, prepend=-1))
    item, count = data.item[starts], np.diff(starts, append=len(cell))
    if data.voice.min(initial=1) < 1:
        order = np.lexsort((data.label, data.item))
        count = np.add.reduceat(data.voice[order], starts).round(9)
    most = np.zeros(data.n_items, dtype=count.dtype)
    np.maximum.at(most, item, count)
    best = np.flatnonzero(count == most[item])
    first = best[np.diff(item[best], prepend=-1) > 0]
    winner = np.full(data.n_items, -1)
    winner[item[first]] = cell[starts[first]] % data.n_classes
    return winner, np.bincount(item[best], minlength=data.n_items) > 1


def accuracy_elsewhere(p_correct: Floats, total: Floats, count: Ints, crowd: float) -> Floats:
    """An annotator's mean `p_correct` on their other items, plus one item of the crowd's.

    `total` and `count` are the sum and number of that annotator's scores, for each annotation.
    """
    return np.clip((total - p_correct + crowd) / count, 0, 1)


def reliability_from(expected_accuracy: Floats, p_correct: Floats, n_classes: int) -> Floats:
    """Equation 5 of Li et al. (2019), for an annotator who knows or else guesses uniformly."""
    if n_classes == 1:
        return p_correct
    knows = np.clip((n_classes * expected_accuracy - 1) / (n_classes - 1), 0, 1)
    return p_correct * knows / (knows + (1 - knows) / n_classes)
