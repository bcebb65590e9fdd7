"""crowd-kit's aggregators for classes, pairs and texts, and its metrics.

Replace `crowdkit` by `annotrust.compat.crowdkit` in an import, and the rest of a script stands.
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
