"""crowd-kit's aggregators for classes, pairs and texts, and its metrics.

Replace `crowdkit` by `annotrust.compat.crowdkit` in an import, and the rest of a script stands.

docs/reference/crowd-kit.md has the main differences, and these are the smaller ones:

- `fit` of `Wawa`, `ZeroBasedSkill`, `GoldMajorityVote` and `MMSR` also sets `labels_`.
- Among the `true_labels` of `DawidSkene`, a label that nobody gave becomes a class.
- An unknown option is refused even where crowd-kit would not look at it.
- Scores are always `float64`, and `KOS` leaves NumPy's global seed alone.
- `accuracy_on_aggregates` takes `aggregator=None` for the vote.
- `CrowdLayer` keeps the first axis of a batch of one, and `learning.utils` is absent.
"""

from annotrust.compat.crowdkit import aggregation, metrics, postprocessing
from annotrust.compat.crowdkit.aggregation import *  # noqa: F403
from annotrust.compat.crowdkit.metrics.data import alpha_krippendorff, consistency, uncertainty
from annotrust.compat.crowdkit.metrics.workers import accuracy_on_aggregates
from annotrust.compat.crowdkit.postprocessing import entropy_threshold

__all__ = [
    "accuracy_on_aggregates",
    "aggregation",
    "alpha_krippendorff",
    "consistency",
    "entropy_threshold",
    "metrics",
    "postprocessing",
    "uncertainty",
]
__all__ += aggregation.__all__
