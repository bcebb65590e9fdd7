"""Simulated annotators who transcribe sentences, and mishear some of the words."""

import numpy as np
import pandas as pd

from annotrust.simulate.crowds import Crowd
from annotrust.simulate.markers import SYLLABLES
from annotrust.simulate.raters import check_design

N_WORDS = 500


def texts(
    *,
    n_items: int = 300,
    n_annotators: int = 8,
    per_item: int = 3,
    n_words: float = 10,
    seed: int = 0,
) -> Crowd:
    """Sentences of about `n_words` made-up words, each typed by `per_item` annotators.

    Annotators get from 3% of the words wrong (the first) to 30% (the last), and more of them in
    a hard recording. They mishear, drop or add a word. `accuracy` is the chance of a right one.

    >>> crowd = annotrust.simulate.texts(n_items=100)
    >>> result = annotrust.aggregate(crowd.annotations, answer="text")
    """
    check_design(n_items, n_annotators, per_item, seed)
    rng = np.random.default_rng(seed)
    words = np.array(["".join(rng.choice(SYLLABLES, 3)) for _ in range(N_WORDS)], object)
    gold, rows, errs = [], [], np.linspace(0.03, 0.3, n_annotators)
    for item in (f"r{number + 1}" for number in range(n_items)):
        true, hardness = rng.choice(words, 1 + rng.poisson(n_words - 1)), rng.uniform(0.2, 1.8)
        gold.append((item, _sentence(true)))
        for j in rng.choice(n_annotators, per_item, replace=False):
            wrong, chance = rng.choice(words, len(true)), errs[j] * hardness
            slip = rng.choice(4, len(true), p=[1 - chance, *chance * np.array([0.6, 0.25, 0.15])])
            typed = np.choose(slip, [true, wrong, np.full_like(true, ""), true + " " + wrong])
            rows.append((item, f"a{j + 1}", _sentence(typed if any(typed) else wrong), 1 - chance))
    annotations = pd.DataFrame(rows, columns=["item", "annotator", "label", "accuracy"])
    return Crowd(
        accuracy=annotations.pop("accuracy"),
        annotations=annotations,
        items=None,
        gold=pd.DataFrame(gold, columns=["item", "label"]),
        topics=None,
    )


def _sentence(words: np.ndarray) -> str:
    return " ".join(filter(None, words)).capitalize() + "."
