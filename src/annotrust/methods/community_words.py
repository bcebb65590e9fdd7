"""The last model of Model-Based Machine Learning, chapter 7."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Array
from annotrust.core.errors import plural
from annotrust.core.fit import Fit, Parameters
from annotrust.methods.base import Context, Needs
from annotrust.methods.community import Community
from annotrust.methods.unsharded import (
    one_hot,
)


@dataclass(frozen=True, kw_only=True)
class CommunityWords(Community):
    """The community model, in which each class also has its own frequencies of words.

    Words count once they occur in `min_texts` texts. Its evidence covers the words too, so it
    cannot be compared with that of a model of the annotations alone.
    """

    name = "community-words"

    min_texts: int = 10

    @property
    def needs(self) -> Needs:
        return Needs(few_classes=True, content=True, text=True)

    def fit(self, data: Annotations, context: Context) -> Fit:
        fit = super().fit(data, context)
        if len(fit.parameters["vocabulary"]):
            return fit
        texts = plural(self.min_texts, "text")
        warning = f"No word occurs in {texts}, so none was used. Lower min_texts."
        return replace(fit, warnings=(warning,))

    def words(self, data: Annotations, learned: Parameters | None = None) -> tuple[Any, Array]:
        from annotrust.features import tokenize

        texts = data.content.text
        tokens = tokenize([""] * data.n_items if texts is None else texts)
        by_text = one_hot(tokens.text, data.n_items).T
        if learned is None:
            n_texts = (by_text @ one_hot(tokens.word, len(tokens.words)) > 0).sum(axis=0)
            vocabulary = np.sort(tokens.words[n_texts >= self.min_texts].astype(str))
        else:
            vocabulary = learned["vocabulary"]
        # Unknown words get -1, and so the first column, which is cut off.
        column = pd.Index(vocabulary).get_indexer(tokens.words)[tokens.word] + 1
        return (by_text @ one_hot(column, len(vocabulary) + 1))[:, 1:], vocabulary
