"""Items that are repeated under new ids, with the same content and the same answers.

A fit that leaves an item out but keeps its twin has seen that item after all.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools, Ints
from annotrust.core.content import Content

MIN_CONSISTENCY = 0.9
"""An annotator gives duplicates the same answer, unlike items that merely share a heading."""
MAX_SHARE = 0.05
"""Content that more than this share of the items have is a category, however they are answered."""
_NOT_WORD = re.compile(r"\W+")
_NOT_WORD_IN_ASCII = bytes(code for code in range(128) if _NOT_WORD.match(chr(code)))


class DuplicateItems(NamedTuple):
    first: Ints
    """Per item, the first of its duplicates, which for most items is the item itself."""
    is_repeat: Bools
    """Per annotation, whether its annotator already answered an earlier twin."""

    @classmethod
    def of(cls, data: Annotations) -> "DuplicateItems":
        group = pd.factorize(_fingerprints(data.content))[0]
        size, of_answer = np.bincount(group), group[data.item]
        # An item without answers has nothing to pass on, so one with answers stands for its group.
        order = np.argsort(data.per_item == 0, kind="stable")
        first = order[np.unique(group[order], return_index=True)[1]]
        pair = of_answer.astype(np.int64) * data.n_annotators + data.annotator
        _, earliest, which = np.unique(pair, return_index=True, return_inverse=True)
        is_repeat = data.item != data.item[earliest[which]]
        is_same = is_repeat & (data.label == data.label[earliest[which]])
        repeats, same = (
            np.bincount(of_answer[x], minlength=len(size)) for x in (is_repeat, is_same)
        )
        are_duplicates = (repeats > 0) & (same >= MIN_CONSISTENCY * repeats)
        are_duplicates &= size <= max(MAX_SHARE * data.n_items, 2)
        first = np.where(are_duplicates[group], first[group], np.arange(data.n_items))
        return cls(first, is_repeat & are_duplicates[of_answer])

    @property
    def is_first(self) -> Bools:
        return np.asarray(self.first == np.arange(len(self.first)))


def _fingerprints(content: Content) -> Ints:
    """Equal for items whose content is, but for case, spacing and punctuation."""
    parts = content.parts()
    if "text" in parts:  # Embeddings of one text can differ in their last digits.
        parts = {
            kind: part for kind, part in parts.items() if kind in ("text", "text_pair", "numbers")
        }
    columns = [
        [hash(_letters(text)) for text in part]
        if kind.startswith("text")
        else [hash(row.tobytes()) for row in part]
        for kind, part in parts.items()
    ]
    return np.array([hash(row) for row in zip(*columns, strict=True)])


def _letters(text: str) -> str:
    # Deleting bytes is ten times as fast as the pattern, and leaves it little to do.
    rest = text.lower().encode().translate(None, _NOT_WORD_IN_ASCII).decode()
    return rest if rest.isascii() else _NOT_WORD.sub("", rest)
