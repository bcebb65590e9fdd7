"""Simulated comparisons, from annotators whose habits are known."""

import numpy as np
import pandas as pd
from scipy import special

from annotrust.core.comparisons import TIE
from annotrust.core.errors import check_counts, check_share
from annotrust.simulate.raters import Raters


def pairs(
    *,
    n_items: int = 40,
    n_annotators: int = 12,
    n_comparisons: int = 2000,
    guessers: float = 0.1,
    ties: float = 0.1,
    seed: int = 0,
) -> Raters:
    """Random pairs of items, compared by annotators who each have a skill and a side bias.

    Parameters
    ----------
    guessers
        The share of the annotators whose skill is 0.
    ties
        The chance of a tie between equal items. It falls as they differ.

    Examples
    --------
    >>> crowd = annotrust.simulate.pairs(n_items=20)
    >>> ranks = annotrust.aggregate(crowd.annotations, answer="pair").items["rank"]
    """
    check_counts(2, n_items=n_items)
    check_counts(1, n_annotators=n_annotators)
    check_counts(n_comparisons=n_comparisons, seed=seed)
    check_share("guessers", guessers)
    check_share("ties", ties)
    rng = np.random.default_rng(seed)
    guesses = np.arange(n_annotators) < round(guessers * n_annotators)
    skill = rng.uniform(0.5, 1.5, n_annotators) * ~guesses
    bias, truth = rng.normal(0, 0.3, n_annotators), rng.normal(0, 1.2, n_items)
    left, who = (rng.integers(n, size=n_comparisons) for n in (n_items, n_annotators))
    right = (left + rng.integers(1, n_items, n_comparisons)) % n_items
    p = special.expit(skill[who] * (truth[left] - truth[right]) + bias[who])
    # Ties take equally from both sides, so that the left item's expected share stays p.
    draw = rng.random(n_comparisons) - p
    items = pd.Index([*(f"t{i + 1}" for i in range(n_items)), TIE])
    winner = np.where(np.abs(draw) < 2 * ties * p * (1 - p), -1, np.where(draw < 0, left, right))
    annotators = pd.Index([f"a{j + 1}" for j in range(n_annotators)], name="annotator")
    answers = {"left": items[left], "right": items[right], "label": items[winner]}
    return Raters(
        pd.DataFrame({"annotator": annotators[who], **answers}),
        pd.DataFrame({"item": items[:-1], "label": truth - truth.mean()}),
        pd.DataFrame({"skill": skill, "side_bias": bias, "guesses": guesses}, index=annotators),
    )
