"""The usual ways to aggregate free text, for comparison."""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from annotrust.core.arrays import Array
from annotrust.core.fit import Parameters
from annotrust.core.texts import TextFit, Texts
from annotrust.core.words import words_of
from annotrust.methods.frames.base import Context
from annotrust.methods.text.frame import (
    TextMethod,
    judged_by_answers,
    medoids,
    pair_distances,
    texts_at,
)
from annotrust.methods.text.rover import rover
from annotrust.methods.text.voting import spelled


@dataclass(frozen=True, kw_only=True)
class _Unweighted(TextMethod):
    probabilistic = False

    @abstractmethod
    def texts(self, data: Texts) -> Array: ...

    def fit(self, data: Texts, context: Context) -> TextFit:
        return self.predict(data, Parameters())

    def predict(self, data: Texts, parameters: Parameters) -> TextFit:
        return judged_by_answers(data, self.texts(data), data.voice)


@dataclass(frozen=True, kw_only=True)
class Majority(_Unweighted):
    """The commonest answer, whatever its case and punctuation."""

    name = "majority"
    citation = "a vote on whole answers"

    def texts(self, data: Texts) -> Array:
        return texts_at(data, medoids(data, data.voice, (data.compared.edits > 0) * 1.0))


@dataclass(frozen=True, kw_only=True)
class Medoid(_Unweighted):
    """The answer that takes the fewest edits per word to turn into the others."""

    name = "medoid"
    citation = "the medoid under the edit distance between words"

    def texts(self, data: Texts) -> Array:
        return texts_at(data, medoids(data, data.voice, pair_distances(data)))


@dataclass(frozen=True, kw_only=True)
class Rover(_Unweighted):
    """Align the answers one after another, and take the commonest word or gap at each place."""

    name = "rover"
    citation = "Fiscus (1997), Recognizer Output Voting Error Reduction"

    def texts(self, data: Texts) -> Array:
        texts = []
        for start, stop in pairwise(data.offsets):
            answers = [words_of(text) for text in data.value[start:stop]]
            keys = rover([answer.keys for answer in answers])
            texts.append(spelled(tuple(keys), answers, np.ones(len(answers))))
        return np.array(texts, object)
