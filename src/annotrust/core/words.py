"""Texts in any script as words, by which free answers are compared."""

import sys
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

from annotrust.core.tokens import UNSPACED

NO_WORDS = "(none)"
"""An answer that says that there is nothing to write, as for a silent recording."""

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}\u200c\u200d]--[{UNSPACED}]]"
_SYMBOL = r"[\p{Sc}\p{Sm}\p{So}%&]"
_IN_THE_RED = r"[(\uff08]\s?(?=[\p{Lu}\p{Sc}]{0,3}\s?\.?\d[\d.,\s]*+[^\s\d()]{0,3}\s?[)\uff09])"
_SIGN = rf"(?:(?<!\w)[-+\u2212\u2013](?=\p{{Sc}}?\.?\d)|{_IN_THE_RED})"
_SIGN_AFTER = r"(?<=[\d%\p{Sc}])[-\u2212](?=\s|$)"
"""Accounts write a negative amount as (5) or 5-."""
_OPERATOR = r"(?<=\w\s|^)[-*/](?=\s\d)"
_POINT = r"(?<![\w.])\.(?=\d)"
_APOSTROPHES = "'`\u00b4\u2018\u2019"
# An apostrophe stays within its word, and so does a mark between digits: 12.50 is not 1250.
_WORD = (
    rf"[{UNSPACED}]\p{{M}}*+|{_OPERATOR}|(?:{_SIGN})?(?:{_POINT})?{_LETTER}++"
    rf"(?:(?:[{_APOSTROPHES}]|(?<=\d)[.,:/-](?=\d)){_LETTER}++)*+(?:{_SIGN_AFTER})?"
    rf"|(?:{_SIGN})?{_SYMBOL}\p{{M}}*+(?:{_SIGN_AFTER})?"
)
_OTHER = rf"(?!{_SIGN}|{_OPERATOR}|{_POINT})[^{_LETTER}{UNSPACED}{_SYMBOL}]"
_MARK = rf"(?!\s){_OTHER}"
_PIECE = regex.compile(
    rf"\G((?:{_OTHER})*+({_WORD})(?:\s*+(?:{_MARK})++(?=\s|$))*+(?:{_MARK})*+)", regex.V1
)
_STRAIGHT = str.maketrans(dict.fromkeys(_APOSTROPHES, "'") | dict.fromkeys("\u2212\u2013", "-"))
_RAISED = str.maketrans({own: f"^{k}" for k, own in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")})


class Words(NamedTuple):
    keys: tuple[str, ...]
    """The words without case or punctuation."""
    spellings: tuple[str, ...]
    """The words as written, each with the space before it and the punctuation around it."""


@lru_cache(maxsize=2**15)
def words_of(text: str) -> Words:
    """Split a text. In a script without spaces each character is a word, as is a text like `:)`."""
    if text == NO_WORDS or not (whole := text.strip()):
        return Words((), ())
    spellings, words = zip(*_PIECE.findall(text) or [(whole, whole)], strict=True)
    return Words(tuple(map(_key, words)), tuple(map(sys.intern, spellings)))


def is_unspaced(word: str) -> bool:
    return bool(regex.match(f"[{UNSPACED}]", word))


@lru_cache(maxsize=2**17)
def _key(word: str) -> str:
    return unicodedata.normalize("NFKC", word.translate(_STRAIGHT | _RAISED)).casefold()
