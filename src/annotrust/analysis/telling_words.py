"""The words that set one group of texts apart from the others."""

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Ints
from annotrust.features import tokenize

N_WORDS = 4
MAX_LETTERS = 24

# Words of grammar can tell groups apart well, and yet tell a reader nothing about them.
_GRAMMAR = """
    about after all also and any are been before but can could did didn does doesn don each for
    from get got had has have her here him his http https into isn its just may more most much
    not now off only other our out over own said she should some such than that the their them
    then there these they this those through too under until very was were which while will with
    would www you your
"""


def telling_words(texts: Array, group: Ints) -> list[list[str]]:
    """For each group, the words that are common in its texts and rare in the rest."""
    found = _words(texts).drop_duplicates()
    word, words = pd.factorize(found["word"])
    sizes = np.bincount(group)[:, None]
    cell = group[found["text"]] * len(words) + word
    count = np.bincount(cell, minlength=len(sizes) * len(words)).reshape(len(sizes), len(words))

    inside = (count + 0.5) / (sizes + 1)
    outside = (count.sum(axis=0) - count + 0.5) / (len(texts) - sizes + 1)
    score = np.where((count > 1) & (inside > 1.5 * outside), inside * np.log(inside / outside), 0)
    best = np.argsort(-score, axis=1, kind="stable")[:, :N_WORDS]
    return [[words[w] for w in row if score[g, w] > 0] for g, row in enumerate(best)]


def _words(texts: Array) -> pd.DataFrame:
    """Each `word` that could name a topic, with the `text` that it is in."""
    tokens = tokenize(texts)
    grammar = set(_GRAMMAR.split())
    readable = [_is_readable(word) and word not in grammar for word in tokens.words]
    spaced = np.array(readable, dtype=bool)[tokens.word]

    # Scripts without spaces come as single characters, where two in a row are closer to a word.
    character = np.array([_is_character(word) for word in tokens.words], dtype=bool)[tokens.word]
    starts = np.flatnonzero(character[:-1] & character[1:] & (np.diff(tokens.text) == 0))
    spelled = tokens.words[tokens.word]
    return pd.DataFrame(
        {
            "text": np.concatenate([tokens.text[spaced], tokens.text[starts]]),
            "word": np.concatenate([spelled[spaced], spelled[starts] + spelled[starts + 1]]),
        }
    )


def _is_readable(word: str) -> bool:
    return word[0].isalpha() and (2 if word.isascii() else 1) < len(word) <= MAX_LETTERS


def _is_character(word: str) -> bool:
    return len(word) == 1 and word.isalpha() and word >= "\u0e00"
