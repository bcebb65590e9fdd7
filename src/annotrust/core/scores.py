"""The rules that turn any method's posterior into labels and annotation scores."""

from collections.abc import Iterable

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Array, Bools, Floats, Ints, row_blocks
from annotrust.core.threads import in_threads

TIE_TOLERANCE = 1e-9


def winners(scores: Floats) -> tuple[Ints, Bools]:
    """Each row's best class and whether it is tied. A tie goes to the class that sorts first."""
    return _joined(in_threads(lambda rows: _winners_of(scores[rows]), row_blocks(*scores.shape)))


def split_wins(scores: Floats) -> Floats:
    """1 for each row's best class and 0 elsewhere. Classes that tie share the 1 evenly."""
    best = scores >= scores.max(axis=1, keepdims=True) - TIE_TOLERANCE
    return np.asarray(best / best.sum(axis=1, keepdims=True))


def majority(data: Annotations) -> tuple[Ints, Bools]:
    """`winners` of the plain vote, counted for a block of items at a time. No votes give -1."""
    offsets, voice, n_classes = data.offsets, data.voice, data.n_classes

    def of_block(items: slice) -> tuple[Ints, Bools]:
        ends = offsets[items.start : items.stop + 1]
        rows, size = slice(ends[0], ends[-1]), len(ends) - 1
        cell = (data.item[rows] - items.start) * np.int64(n_classes) + data.label[rows]
        votes = np.bincount(cell, voice[rows] if len(voice) > 1 else None, size * n_classes)
        return _winners_of(votes.reshape(size, n_classes))

    winner, tie = _joined(in_threads(of_block, row_blocks(data.n_items, n_classes)))
    has_votes = np.diff(offsets) > 0
    return np.where(has_votes, winner, -1), tie & has_votes


def _winners_of(scores: Array) -> tuple[Ints, Bools]:
    top = np.take_along_axis(scores, scores.argmax(axis=1)[:, None], axis=1)
    best = scores >= top - TIE_TOLERANCE
    first = best.argmax(axis=1)
    return first, first != best.shape[1] - 1 - best[:, ::-1].argmax(axis=1)


def _joined(blocks: Iterable[tuple[Ints, Bools]]) -> tuple[Ints, Bools]:
    winner, tie = zip(*blocks, strict=True)
    return np.concatenate(winner), np.concatenate(tie)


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
