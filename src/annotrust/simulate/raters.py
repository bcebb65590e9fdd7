"""Simulated ratings, from annotators whose habits are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from annotrust.core.errors import SettingError, check_counts, check_share


@dataclass(frozen=True, eq=False)
class Raters:
    """Simulated ratings, comparisons or ticks, with the truth behind them."""

    annotations: pd.DataFrame
    gold: pd.DataFrame
    """The true score or classes of every item, in `label`."""
    habits: pd.DataFrame
    """Per annotator: the numbers that their answers were drawn by, such as `bias` or `skill`."""


def check_design(n_items: int, n_annotators: int, per_item: int, seed: int) -> None:
    check_counts(1, n_items=n_items, n_annotators=n_annotators, per_item=per_item)
    check_counts(seed=seed)
    if per_item > n_annotators:
        raise SettingError(f"per_item must be from 1 to n_annotators, not {per_item}.")


def ratings(
    *,
    n_items: int = 300,
    n_annotators: int = 12,
    per_item: int = 4,
    guessers: float = 0.1,
    steps: int | None = 5,
    seed: int = 0,
) -> Raters:
    """Scores around 3, rated by annotators who each have a bias, a scale and a noise.

    Parameters
    ----------
    per_item
        How many annotators rate each item.
    guessers
        The share of the annotators who answer at random.
    steps
        Round to whole numbers from 1 to this, around its middle. None keeps decimals and no ends.

    Examples
    --------
    >>> raters = annotrust.simulate.ratings(n_items=50)
    >>> scores = annotrust.aggregate(raters.annotations, answer="rating").items["score"]
    """
    check_design(n_items, n_annotators, per_item, seed)
    check_counts(steps=steps or 0)
    check_share("guessers", guessers)
    rng, top = np.random.default_rng(seed), steps or 5
    middle, unit = (1 + top) / 2, (top - 1) / 4
    habits = pd.DataFrame(
        {
            "bias": unit * rng.normal(0, 0.35, n_annotators),
            "scale": rng.normal(1, 0.15, n_annotators),
            "noise": unit * rng.uniform(0.25, 0.9, n_annotators),
            "guesses": np.arange(n_annotators) < round(guessers * n_annotators),
        },
        index=pd.Index([f"a{j + 1}" for j in range(n_annotators)], name="annotator"),
    )
    truth = middle + unit * rng.normal(0, 0.9, n_items)
    if steps:
        truth = truth.clip(1, top)
    # Steps of at least 1 that add up to less than a full turn give distinct annotators.
    gaps = rng.integers(1, n_annotators // per_item + 1, (n_items, per_item))
    who = (
        (rng.integers(n_annotators, size=(n_items, 1)) + gaps.cumsum(axis=1)) % n_annotators
    ).ravel()
    item = np.repeat(np.arange(n_items), per_item)
    bias, scale, noise, guesses = (habits[name].to_numpy()[who] for name in habits)
    careful = middle + scale * (truth[item] - middle) + bias + rng.normal(0, noise)
    value = np.where(guesses, rng.uniform(0.5, top + 0.5, len(who)), careful)
    items = pd.Index([f"t{i + 1}" for i in range(n_items)])
    label = value.round().clip(1, top).astype(int) if steps else value
    return Raters(
        pd.DataFrame({"item": items[item], "annotator": habits.index[who], "label": label}),
        pd.DataFrame({"item": items, "label": truth}),
        habits,
    )
