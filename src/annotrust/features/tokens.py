"""Texts in any script to tokens, for all texts at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annotrust.core.arrays import Array, Ints
from annotrust.core.tokens import UNSPACED

# Scripts without spaces are cut into characters, so that pairs of tokens stand for their words.
_STANDS_ALONE = rf"([{UNSPACED}]\pM*|[^\pL\pM\pN\s\pZ])"


class Tokens(NamedTuple):
    """Every token of every text, in reading order."""

    text: Ints
    """Which text each token is from."""
    word: Ints
    """Each token's position in `words`."""
    words: Array
    """The distinct tokens."""
    n_texts: int

    def first(self, count: int) -> Tokens:
        """At most `count` tokens of each text."""
        kept = places(self.text) < count
        return self._replace(text=self.text[kept], word=self.word[kept])


def places(text: Ints) -> Ints:
    """For entries in the order of their texts, how many of the same text come before each."""
    sizes = np.bincount(text)
    return np.arange(len(text)) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def tokenize(texts: Sequence[str] | Array) -> Tokens:
    """Split into lower-case words, marks of punctuation and characters of unspaced scripts."""
    # Given strings, Arrow would leave a UTF-8 copy attached to each one that is not ASCII.
    column = pa.array([normalize("NFKC", text).encode() for text in texts], pa.large_string())
    column = pc.utf8_lower(column)
    lists = pc.utf8_split_whitespace(pc.replace_substring_regex(column, _STANDS_ALONE, r" \1 "))
    tokens = pc.list_flatten(lists)
    real = pc.greater(pc.binary_length(tokens), 0)
    encoded = tokens.filter(real).dictionary_encode()
    return Tokens(
        text=np.asarray(pc.list_parent_indices(lists).filter(real)),
        word=np.asarray(encoded.indices),
        words=encoded.dictionary.to_numpy(zero_copy_only=False),
        n_texts=len(column),
    )
