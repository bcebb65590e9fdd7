"""The weighted vote over the aligned words of one item's answers.

Every answer is aligned to one text. Slot `2k + 1` is that text's word `k`, and slot `2k` is the gap
before it. An answer votes for what the text has, except where it has an edit.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from annotrust.core.arrays import Floats
from annotrust.core.words import NO_WORDS, Words, is_unspaced

Keys = tuple[str, ...]

GAP = ""
SHARPNESS = 2
"""The power of a word's share of the vote, and of its likeness to a rival, in its odds."""
MAX_ROUNDS = 3


class Ballots(NamedTuple):
    by_answer: list[dict[int, str]]
    """Each answer's word or gap, in the slots where it differs from the text."""
    shares: dict[int, dict[str, float]]
    """In those slots, the share of the weight behind each choice. The text's own comes first."""


class Doubt(NamedTuple):
    confidence: float
    error: float
    answer_errors: Floats


def ballots(text: Keys, answers: Sequence[Keys], shares: Floats) -> Ballots:
    """Count the votes.

    Of several words in one gap, the first counts now and the next a round later.
    """
    by_answer, tally = [], dict[int, dict[str, float]]()
    for words, share in zip(answers, shares.tolist(), strict=True):
        own: dict[int, str] = {}
        for edit in Levenshtein.editops(text, words):
            word = GAP if edit.tag == "delete" else words[edit.dest_pos]
            own.setdefault(2 * edit.src_pos + (edit.tag != "insert"), word)
        for slot, word in own.items():
            counts = tally.setdefault(slot, {(usual := _choice_of(text, slot)): 1.0})
            counts[word], counts[usual] = counts.get(word, 0) + share, counts[usual] - share
        by_answer.append(own)
    return Ballots(by_answer, tally)


def voted(
    text: Keys, answers: Sequence[Keys], shares: Floats, usage: Mapping[str, float]
) -> tuple[Keys, Ballots]:
    """Vote on every slot, starting from `text`, until nothing changes. `usage` breaks ties."""
    cast = ballots(text, answers, shares)
    for _ in range(MAX_ROUNDS):
        winners = {slot: _winner(counts, usage) for slot, counts in cast.shares.items()}
        if all(word == _choice_of(text, slot) for slot, word in winners.items()):
            break
        slots = range(2 * len(text) + 1)
        text = tuple(filter(None, (winners.get(slot, _choice_of(text, slot)) for slot in slots)))
        cast = ballots(text, answers, shares)
    return text, cast


def word_usage(answers: Iterable[Keys]) -> dict[str, float]:
    """How often each word was written. A gap ranks above a word that was written only once."""
    return {**Counter(chain.from_iterable(answers)), GAP: 1.5}


def doubt(text: Keys, answers: Sequence[Keys], cast: Ballots, unseen: float) -> Doubt:
    """A choice has odds by its share. In a word's slot, one that nobody made has odds `unseen`."""
    chances = {}
    for slot, counts in cast.shares.items():
        odds = {word: max(share, 0) ** SHARPNESS for word, share in counts.items()}
        total = sum(odds.values()) + unseen * (slot % 2)
        chances[slot] = {word: own / total for word, own in odds.items()}
    kept = {slot: own[_choice_of(text, slot)] for slot, own in chances.items()}
    n_unanimous, usual = len(text) - sum(slot % 2 for slot in kept), 1 / (1 + unseen)
    wrong = len(kept) - sum(kept.values()) + n_unanimous * (1 - usual)
    further = [
        Levenshtein.distance(text, words)
        - sum(1 - kept[slot] + chances[slot][word] for slot, word in own.items())
        for words, own in zip(answers, cast.by_answer, strict=True)
    ]
    # A text without words is right only if nobody missed any.
    size, confidence = max(len(text), 1), usual ** max(n_unanimous, not text)
    return Doubt(
        confidence * float(np.prod([*kept.values()])),
        wrong / size,
        (wrong + np.array(further)) / size,
    )


def spelled(text: Keys, answers: Sequence[Words], weights: Floats) -> str:
    """Write each word with the case, punctuation and spacing that most of its voters gave it."""
    votes: list[dict[str, float]] = [defaultdict(float) for _ in text]
    for (keys, spellings), weight in zip(answers, weights.tolist(), strict=True):
        for place, position, size in Levenshtein.editops(text, keys).as_matching_blocks():
            for k in range(size):
                # How a word is set off depends on its neighbour, so it counts less beside another.
                is_apart = k == 0 and (place > 0 or position > 0)
                spelling = spellings[position + k]
                if is_apart and place and not (spelling[0].isspace() or is_unspaced(text[place])):
                    spelling = f" {spelling}"
                votes[place + k][spelling] += weight / (1 + is_apart)
    elsewhere: dict[str, str] = defaultdict(str)
    if not all(votes):
        elsewhere |= {k: f" {s.strip()}" for own in answers for k, s in zip(*own, strict=True)}
    parts = (
        max(own, key=own.__getitem__) if own else elsewhere[key]
        for key, own in zip(text, votes, strict=True)
    )
    return "".join(parts).strip() or NO_WORDS


def _choice_of(text: Keys, slot: int) -> str:
    return text[slot // 2] if slot % 2 else GAP


def _winner(shares: dict[str, float], usage: Mapping[str, float]) -> str:
    """Misspellings of a word speak for it, as far as they are like it."""
    if (leader := max(shares, key=shares.__getitem__)) and shares[leader] > 2 / 3:
        return leader

    def support(word: str) -> float:
        alike = (Levenshtein.normalized_similarity(word, other) for other in shares)
        return round(sum(n * x**SHARPNESS for n, x in zip(shares.values(), alike, strict=True)), 9)

    return max(shares, key=lambda word: (support(word), usage[word]))
