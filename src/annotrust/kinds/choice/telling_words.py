"""The words that set one group of texts apart from the others."""

import numpy as np

from annotrust.core.arrays import Array, Ints
from annotrust.features import tokenize
from annotrust.features.chunks import chunks_by_size
from annotrust.features.frequencies import Frequencies
from annotrust.features.terms import Terms
from annotrust.features.text import CHUNK_CHARACTERS

N_WORDS = 4
MAX_LETTERS = 24
_BASE = 2**32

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
    numbers = {"": 0}
    sizes = np.bincount(group)
    tables = [_count(texts[group == g], numbers) for g in range(len(sizes))]
    tokens, named = list(numbers), []
    for table, size in zip(tables, sizes, strict=True):
        terms, count = (part[table.counts > 1] for part in table)
        inside = (count + 0.5) / (size + 1)
        elsewhere = sum(other.counts_of(terms) for other in tables) - count
        outside = (elsewhere + 0.5) / (len(texts) - size + 1)
        score = np.where(inside > 1.5 * outside, inside * np.log(inside / outside), 0)
        best = np.argsort(-score, kind="stable")[: min(N_WORDS, np.count_nonzero(score))]
        pairs = (divmod(term, _BASE) for term in terms[best].tolist())
        named.append([tokens[first] + tokens[second] for first, second in pairs])
    return named


def _count(texts: Array, numbers: dict[str, int]) -> Frequencies:
    chunks = chunks_by_size(np.fromiter(map(len, texts), dtype=int), CHUNK_CHARACTERS)
    return Frequencies.total(_words(texts[rows], numbers).frequencies() for rows in chunks)


def _words(texts: Array, numbers: dict[str, int]) -> Terms:
    """Each word that could name a topic, as two `numbers` of tokens. New tokens are added there."""
    tokens = tokenize(texts)
    known = [numbers.setdefault(word, len(numbers)) for word in tokens.words]
    number = np.array(known, dtype=np.uint64)[tokens.word]
    grammar = set(_GRAMMAR.split())
    readable = [_is_readable(word) and word not in grammar for word in tokens.words]
    spaced = np.array(readable, dtype=bool)[tokens.word]

    # Scripts without spaces come as single characters, where two in a row are closer to a word.
    character = np.array([_is_character(word) for word in tokens.words], dtype=bool)[tokens.word]
    starts = np.flatnonzero(character[:-1] & character[1:] & (np.diff(tokens.text) == 0))
    return Terms.join(
        Terms(tokens.text[spaced], number[spaced]),
        Terms(tokens.text[starts], number[starts] * _BASE + number[starts + 1]),
    )


def _is_readable(word: str) -> bool:
    return word[0].isalpha() and (2 if word.isascii() else 1) < len(word) <= MAX_LETTERS


def _is_character(word: str) -> bool:
    return len(word) == 1 and word.isalpha() and word >= "\u0e00"
