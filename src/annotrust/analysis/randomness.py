"""Whether known answers can be a random sample, judged by a fit that did not see them.

Corrections and reviewed items are where the annotators went wrong. A model that took them for a
random sample would conclude that the annotators are always wrong, and turn every label round.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from annotrust.analysis.measure import Measure
from annotrust.analysis.strata import Weighed
from annotrust.core.arrays import Array, Bools, Floats, Ints
from annotrust.stats.intervals import effective_size
from annotrust.stats.powered import design_effect

PLAIN_Z = 3.3
"""Each test below rejects about one random sample in a thousand."""
PLAIN_SHIFT = 0.08
"""Among very many known answers, a smaller shift of their mean percentile is real but harmless."""
NEARLY_ALL = 0.85
"""Corrections overturn this share of a fit's answers, even of a fit that they were not made on."""
MIN_OVERTURNED = 3
LUCK = 0.02
"""The chance that a random sample overturns so many, below which it is taken for corrections."""


class Selection(NamedTuple):
    """How known answers were chosen, when that was plainly not at random."""

    sign: str
    """What shows it, as the end of a sentence about them."""
    misleads: bool = True
    """False where they still tell the truth about annotators, though not about other items."""


def find_selection(
    blind: Measure[Any, Any], chosen: Bools, weighed: Weighed, n_skipped: int | None
) -> Selection | None:
    """What shows that the `chosen` units are no random sample, or None if they can be one.

    `n_skipped` is how many more were drawn and got no answer, or None if no draw is on record.
    """
    data = blind.data
    annotated, units = data.per_unit > 0, f"{data.UNIT}s"
    # The rank tests need the units that could have been drawn, one by one.
    is_testable = weighed.covered is not None and (n_skipped is not None or data.gold_can_measure)
    covered = weighed.covered if weighed.covered is not None else np.zeros_like(chosen)
    weights, compared = weighed.weights, covered & annotated
    cluster = np.zeros(data.n_units, int)
    together = weighed.coverage.clusters
    cluster[weights > 0] = np.flatnonzero(weights) if together is None else together
    doubt = is_testable and rank_shift(
        *(x[compared] for x in (blind.expected_loss, weights, cluster))
    )
    if doubt > 0:
        return Selection(f"they are mostly the {units} in most doubt")
    judged = np.flatnonzero(chosen & annotated)
    wrong = int(blind.overturns(judged).sum())
    # A full sheet may show that the crowd is wrong, unless not even one row that agrees is left.
    if wrong >= max((1 if n_skipped == 0 else NEARLY_ALL) * len(judged), MIN_OVERTURNED):
        # Whoever leaves many rows of a sheet empty has probably passed those that were right.
        is_partial = n_skipped and len(judged) < NEARLY_ALL * (len(judged) + n_skipped)
        chance = 0 if is_partial else blind.overturn_chance(judged)
        if special.bdtrc(wrong - 1, len(judged), chance) < LUCK:
            return Selection(f"{wrong:,} of them overturn the annotators, as corrections do")
    if is_testable and rank_shift(data.per_unit[covered], weights[covered], cluster[covered]):
        return Selection(f"their {units} have another number of annotations than the rest", False)
    if doubt < 0:
        return Selection(f"they are mostly the {units} in least doubt")
    groups = blind.answer_groups
    if groups is not None and favours(groups[covered], weights[covered], cluster[covered]):
        return Selection("their answers are in other proportions than the rest")
    return None


def rank_shift(values: Array, weights: Floats, cluster: Ints) -> int:
    """-1 or 1 if the values with a weight are plainly lower or higher than all, by a rank test."""
    size = len(values)
    if np.count_nonzero(weights) in (0, size):
        return 0
    _, tied, counts = np.unique(
        (values / (values.max() or 1)).round(9), return_inverse=True, return_counts=True
    )
    percentile, n = ((counts.cumsum() - counts / 2) / size)[tied], effective_size(weights)
    gap = (np.average(percentile, weights=weights) - percentile.mean()) * size / (size - n)
    noise = percentile.std(ddof=1) * np.sqrt(1 / n + 1 / (size - n))
    noise *= design_effect(percentile, weights, cluster) ** 0.5
    return int(np.sign(gap)) if abs(gap) > max(PLAIN_Z * noise, PLAIN_SHIFT) else 0


def favours(group: Array, weights: Floats, cluster: Ints) -> bool:
    """Whether some group is plainly commoner among the weighted units, by exact binomial tests."""
    if not weights.any():
        return False
    overall = np.bincount(group) / len(group)
    effect = design_effect((group == overall.argmax()) * 1.0, weights, cluster)
    n = round(effective_size(weights) / effect)
    count = np.rint(np.bincount(group, weights) * n / weights.sum()).astype(int)
    chance = special.bdtrc(count - 1, n, overall) * len(overall)
    return bool(np.any((chance < special.ndtr(-PLAIN_Z)) & (count > n * (overall + PLAIN_SHIFT))))
