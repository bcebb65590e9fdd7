"""`Rulings`: what people decided, and which known answers were chosen at random."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Floats, Ints

SAMPLE, DOUBT = "sample", "doubt"
"""The purposes for which a unit is reviewed: to measure the result, or to mend its answer."""


def no_ids() -> pd.Index:
    return pd.Index([], dtype=object)


@dataclass(frozen=True, eq=False, kw_only=True)
class Coverage:
    """What the random sample stands for."""

    weights: Floats | None = None
    """How many units each of `Rulings.sample` stands for. With None they all weigh the same."""
    clusters: Ints | None = None
    """The prompt of each of `Rulings.sample`, if whole prompts were drawn."""
    by: tuple[str, ...] = ()
    """The columns of the items whose groups are strata too."""
    n_unsampled: int = 0
    """The open units that it could not have been drawn from."""
    skipped: pd.Index = field(default_factory=no_ids)
    """The units that were drawn and got no answer."""
    skipped_share: float = 0.0
    """The share of all units that those stand for."""
    edges: Ints | None = None
    """Where its strata start and end in the order of arrival, if their units can be told apart."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Rulings:
    """Final answers. They are kept by id, and so hold for any subset of the units."""

    units: pd.Index = field(default_factory=no_ids)
    values: Array = field(default_factory=lambda: np.zeros(0, dtype=int))
    """The answer for each of `units`, in the form of the data's gold."""
    n_offered: Ints | None = None
    """For each of `units`: how many classes there were when it was ruled on, or 0."""
    disputed: pd.Index = field(default_factory=no_ids)
    """The units on which the reviewers of one round differ, and that therefore have no ruling."""
    overruled: pd.Index = field(default_factory=no_ids)
    overruled_gold: Array | None = None
    """What the gold said of the units on which a ruling has taken its place."""
    log: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The rows of the sheets as text, in the order given and without repeats."""
    warnings: tuple[str, ...] = ()
    """The data's warnings that are about the sheets."""

    sample: pd.Index = field(default_factory=no_ids)
    """The units that were drawn at random. After a fit: those that measure it, gold included."""
    frames: Ints | None = None
    """A row with the `Frame` of each of `sample`. It is set only before a fit."""

    # After a fit

    coverage: Coverage = field(default_factory=Coverage)
    given_gold: pd.Index | None = None
    """The units that came with gold, whatever the fit made of it."""
    alerts: tuple[str, ...] = ()
    """Sentences on known answers that were not what they were passed as."""
