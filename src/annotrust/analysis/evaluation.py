"""Scores against gold that a fit did not see, with bootstrap intervals."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annotrust.analysis.measure import Measure
from annotrust.core.arrays import Floats, Ints
from annotrust.stats.intervals import Z_90

RESAMPLES = 200


class Metric(NamedTuple):
    title: str
    format: str = ".1f"
    ceiling: float = 100


METRICS = {
    "accuracy": Metric("accuracy %"),
    "error": Metric("error", ".3g", np.inf),
    "f1": Metric("F1 %"),
    "precision": Metric("precision %"),
    "recall": Metric("recall %"),
    "macro_f1": Metric("macro F1 %"),
    "log_loss": Metric("log loss", ".2f", np.inf),
    "ece": Metric("ECE"),
}
"""Every score that a `Measure` may give."""


def evaluation(
    measure: Measure[Any, Any], predictions: Floats, units: Ints, seed: int
) -> pd.DataFrame:
    """Per metric: its `value`, and `low` and `high` (90%) from a bootstrap over the units."""
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(units), size=len(units)) for _ in range(RESAMPLES))
    resampled = pd.DataFrame(measure.scores(predictions[rows], units[rows]) for rows in draws)
    # Resampling inflates ECE, so its percentiles could miss the value itself. Its spread is sound.
    value, reach = pd.Series(measure.scores(predictions, units)), Z_90 * resampled.std()
    ceiling = [METRICS[name].ceiling for name in value.index]
    low, high = (value - reach).clip(lower=0), (value + reach).clip(upper=ceiling)
    return pd.DataFrame({"value": value, "low": low, "high": high}).rename_axis("metric")


def f1_scores(right: Any, found: Any, true: Any) -> dict[str, float]:
    """F1, precision and recall in percent, from the numbers that are right, found and true."""
    cases = {"f1": (found + true) / 2, "precision": found, "recall": true}
    return {name: float(100 * right / n) if n else np.nan for name, n in cases.items()}
