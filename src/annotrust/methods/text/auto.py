"""The default method for free text."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Bools, Floats, cheapest, pair_codes
from annotrust.core.fit import Parameters
from annotrust.core.texts import FEW, TextFit, Texts, distances, keys_of
from annotrust.core.words import NO_WORDS, words_of
from annotrust.engine.em import run_em
from annotrust.methods.frames.base import Context
from annotrust.methods.frames.options import option
from annotrust.methods.text.cut_off import PARAPHRASES, completeness, finishes
from annotrust.methods.text.frame import (
    TextMethod,
    judged_by_answers,
    medoids,
    pair_distances,
    texts_at,
)
from annotrust.methods.text.voting import SHARPNESS, doubt, spelled, voted, word_usage


@dataclass(frozen=True, kw_only=True)
class Auto(TextMethod):
    """Weigh each annotator by the inverse of their error, and vote on every aligned word.

    An annotator's error is the share of words in which their answers differ from gold, or else from
    the weighted medoid of the other annotators' answers. Where answers are paraphrases, a patchwork
    of them would be nonsense, so each item gets the one answer whose expected error is least.
    `merge` says which of the two to do, and by default the answers decide.

    >>> import pandas as pd
    >>> typed = ["A cat sat.", "a hat sat", "A cat spat."]
    >>> rows = pd.DataFrame({"item": "clip", "annotator": ["ann", "bo", "cy"], "label": typed})
    >>> annotrust.aggregate(rows, answer="text", merge=True).items["label"]
    """

    name = "auto"
    citation = "annotrust, after Fiscus (1997) and Braylan and Lease (2020)"

    merge: bool | None = None
    max_iter: int = option(10, minimum=1)
    tol: float = option(1e-4, minimum=0)

    def fit(self, data: Texts, context: Context) -> TextFit:
        has_gold = data.has_gold[data.item]
        from_gold = distances(data.words[has_gold], keys_of(data.gold[data.item[has_gold]]))

        share = completeness(data)
        is_finisher = finishes(data, share)
        say, heed = _say(data, share, is_finisher), data.heed
        is_whole = (share == 1) | is_finisher[data.annotator]
        is_heeded = ~data.is_stock & is_whole

        def step(state: tuple[Any, ...]) -> tuple[tuple[Any, ...], float]:
            distance, is_checked = _from_others(data, say / state[0][data.annotator], is_heeded)
            distance = np.maximum(distance, 1 - heed)
            distance[has_gold], counted = from_gold, data.voice * (is_checked | has_gold)
            # Those whose only colleagues are at fault are unchecked, but no worse than the rest.
            usual = min(
                (w @ distance + 0.5) / (w.sum() + 1) for w in (counted * is_heeded, counted)
            )
            error = _pulled(data, distance, counted * ~has_gold, usual, FEW)
            # However many answers agree, they may be copies. So they count little beside gold.
            error = _pulled(data, distance, counted * has_gold, error, 2 * FEW)
            # By trust, so that those who type nonsense do not make the others look reworded.
            trust = counted * heed / error[data.annotator]
            return (error, usual, trust * is_whole @ distance / (trust.sum() or 1)), float(usual)

        start: tuple[Any, ...] = (np.ones(data.n_annotators),)
        run = run_em(step, start, max_iter=self.max_iter, tol=self.tol)
        error, usual, apart = run.state
        merges = apart < PARAPHRASES if self.merge is None else self.merge
        parameters = Parameters(
            shared={"merges": np.array(merges)},
            per_annotator={"error": error, "finishes": is_finisher},
            newcomer={"error": np.array(usual)},
        )
        return replace(_judged(data, parameters, say), history=run.history)

    def predict(self, data: Texts, parameters: Parameters) -> TextFit:
        return _judged(data, parameters, _say(data, completeness(data), parameters["finishes"]))


def _judged(data: Texts, parameters: Parameters, say: Floats) -> TextFit:
    error, merges = parameters["error"][data.annotator], bool(parameters["merges"])
    fit = (_merged if merges else _chosen)(data, error, say / error)
    return replace(
        fit, error=fit.error.clip(max=1), parameters=parameters, details={"merged": merges}
    )


def _pulled(data: Texts, distance: Floats, counted: Floats, prior: Any, n: int) -> Floats:
    """Each annotator's mean distance, pulled toward `prior` as if by `n` answers."""
    total, count = map(data.sum_by_annotator, (counted * distance, counted))
    return np.asarray((total + n * prior) / (count + n))


def _say(data: Texts, share: Floats, is_finisher: Bools) -> Floats:
    share = np.maximum(share, is_finisher[data.annotator])
    return np.asarray(data.say * data.heed * share**SHARPNESS)


def _from_others(data: Texts, weight: Floats, is_heeded: Bools) -> tuple[Floats, Bools]:
    """Each answer's distance from the medoid of those outside its family, and if that counts."""
    (row, peer, _), distance = data.compared, pair_distances(data)
    family, pull = data.who.kin[data.annotator], weight[row] * distance
    own = pair_codes(family[row], peer)
    cost = np.bincount(peer, pull, len(data))[peer] - np.bincount(own, pull)[own]
    is_other = family[row] != family[peer]
    best = np.flatnonzero(is_other)[cheapest(row[is_other], cost[is_other])]
    found, is_checked = np.zeros(len(data)), np.zeros(len(data), bool)
    found[row[best]], is_checked[row[best]] = distance[best], is_heeded[peer[best]]
    return found, is_checked


def _unseen(data: Texts, error: Floats) -> Floats:
    """Per item, the odds of a word that nobody wrote: a lone annotator's error, or less."""
    voices = data.sum_by_item(data.say)
    return np.asarray(voices / data.sum_by_item(data.say / error).clip(1e-9) / voices.clip(1) ** 2)


def _merged(data: Texts, error: Floats, weight: Floats) -> TextFit:
    unseen, usage = _unseen(data, error), word_usage(data.words)
    share = weight / data.sum_by_item(weight)[data.item]
    text, own_error = np.full(data.n_items, NO_WORDS, object), np.zeros(len(data))
    confidence, expected = np.zeros(data.n_items), np.ones(data.n_items)
    for start in medoids(data, weight, pair_distances(data)).tolist():
        rows = slice(*data.offsets[(item := data.item[start]) : item + 2])
        answers = data.words[rows].tolist()
        keys, cast = voted(data.words[start], answers, share[rows], usage)
        found = doubt(keys, answers, cast, unseen[item])
        confidence[item], expected[item], own_error[rows] = found
        text[item] = spelled(keys, [words_of(own) for own in data.value[rows]], share[rows])
    reliability = 1 - own_error.clip(0, 1)
    return TextFit(text=text, confidence=confidence, error=expected, reliability=reliability)


def _chosen(data: Texts, error: Floats, weight: Floats) -> TextFit:
    """The true wording is taken to be one more answer, which is as far off as the others are."""
    row, peer, edits = data.compared
    # A stub is no likely truth, and against its one word any real answer would be far off.
    usual = pd.Series(data.length).groupby(data.item).transform("median").to_numpy()
    length = np.where(data.length < usual / 2, usual, data.length).clip(1)
    best, as_given = medoids(data, weight, edits / length[row]), edits / length[peer]
    family = data.who.kin[data.annotator]
    others = weight[peer] * (family[row] != family[peer])
    total = np.bincount(row, others, len(data))
    own_error, is_same = (
        (np.bincount(row, others * x, len(data)) + data.say * prior) / (total + data.say)
        for x, prior in ((as_given, error), (edits == 0, (1 - error) ** data.length.clip(1)))
    )
    fit = judged_by_answers(data, texts_at(data, best), weight)
    fit.confidence[data.item[best]], fit.error[data.item[best]] = is_same[best], own_error[best]
    return replace(fit, reliability=1 - own_error.clip(max=1))
