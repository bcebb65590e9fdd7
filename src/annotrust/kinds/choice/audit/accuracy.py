"""Each annotator's accuracy as a Beta distribution, which counts in gold answers.

A gold answer counts as one. Compared answers count for less, because three variances add up:

    1 / worth = 1 / n + (the variance from the overlap) / spread + shared

The first is sampling. The last stands for mistakes that the crowd shares, which no amount of
agreement reveals. Gold does reveal them, and raises `shared` where it contradicts the crowd.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from annotrust.core.arrays import Floats
from annotrust.core.threads import in_threads
from annotrust.kinds.choice.audit.checked import Counts
from annotrust.kinds.choice.audit.overlap import Overlap
from annotrust.stats.calibration import annotator_range
from annotrust.stats.intervals import Interval

PRIOR_LABELS = 4.0
"""How many labels the crowd's accuracy is worth, before seeing someone's own."""
SHARED_BY_ANY, SHARED_BY_FEW = 0.016, 0.1
"""`shared` is the first, plus the second over the number of annotators, since a small team has
fewer points of view. They are set so that intervals cover gold on real crowds."""
SHARED_FACTORS = 2.0 ** np.arange(8)
"""What gold may multiply `shared` by. A factor is as many times less likely beforehand."""


@dataclass(frozen=True, eq=False)
class Accuracy:
    mean: Floats
    low: Floats
    high: Floats
    """The middle 90%, if the crowd as a whole is sound. Flags go by it."""
    exposure: Floats
    """See `annotator_range`."""
    size: Floats
    """How many gold answers would give an interval about this wide."""
    evidence: Floats
    """What `size` would be if the crowd shared no mistakes."""
    compared_weight: Floats
    """What one compared answer counts for, beside a gold one."""
    has_camp: bool = False

    @property
    def stated(self) -> Interval:
        return annotator_range(
            Interval(self.mean, self.low, self.high), self.exposure, self.has_camp
        )


def estimate_accuracy(counts: Counts, overlap: Overlap) -> Accuracy:
    n = np.maximum(counts.compared, 1)
    compared = np.clip(counts.compared_right / n + overlap.correction, 0, 1)
    spread = (n * compared + 1) * (n * (1 - compared) + 1) / (n + 2) ** 2
    worth = counts.compared / (1 + n * overlap.variance / spread)

    before_gold = worth + PRIOR_LABELS
    mean = (worth * compared + PRIOR_LABELS * _crowd_accuracy(counts)) / before_gold
    shared = (SHARED_BY_ANY + SHARED_BY_FEW / _crowd_size(counts)) * (worth / before_gold) ** 2
    sizes = 1 / (1 / before_gold + SHARED_FACTORS[:, None] * shared)
    by_crowd = sizes[_best_factor(counts, mean, sizes)]

    # The posterior may have learned from the same gold. Then gold does not add to what the crowd
    # is worth, but takes its place. The interval holds both readings.
    size = np.maximum(by_crowd, counts.gold + PRIOR_LABELS)
    weights = np.array([by_crowd, size - counts.gold])
    means = (weights * mean + counts.gold_right) / (weights + counts.gold)
    # With a sliver of one error, a Beta would be sure of a flawless record however small it is.
    right, wrong = np.maximum([means * size, (1 - means) * size], 0.5)

    def quantile(share: float) -> Floats:
        """Per reading. It is slow, and without gold the two are the same."""
        ends, tested = (
            np.tile(special.betaincinv(right[0], wrong[0], share), (2, 1)),
            counts.gold > 0,
        )
        ends[1, tested] = special.betaincinv(right[1, tested], wrong[1, tested], share)
        return ends

    low, high = in_threads(quantile, (0.05, 0.95))
    return Accuracy(
        mean=means[0],
        low=np.minimum(low.min(axis=0), means[0]),
        high=np.maximum(high.max(axis=0), means[0]),
        exposure=np.minimum(counts.colleagues / n / _crowd_size(counts), 1)
        * (PRIOR_LABELS / (PRIOR_LABELS + counts.gold)),
        size=size,
        evidence=before_gold + counts.gold,
        compared_weight=by_crowd / before_gold * worth / n,
    )


def _crowd_accuracy(counts: Counts) -> float:
    """At least one of the prior's labels is wrong, so that a short clean run proves little."""
    right = counts.gold_right.sum() + counts.compared_right.sum()
    return float(min((right + 1.5) / (counts.checked.sum() + 2), 1 - 1 / PRIOR_LABELS))


def _crowd_size(counts: Counts) -> float:
    """How many annotators with equal workloads would be as varied (Kish's effective number)."""
    total, squares = float(counts.checked.sum()), float(counts.checked @ counts.checked)
    return max(total**2, 1) / max(squares, 1)


def _best_factor(counts: Counts, mean: Floats, sizes: Floats) -> int:
    """The row of `sizes` under which the gold answers are likeliest, by the Beta-binomial."""
    tested = counts.gold > 0
    right, wrong = (mean * sizes)[:, tested], ((1 - mean) * sizes)[:, tested]
    gold, gold_right = counts.gold[tested], counts.gold_right[tested]
    after = special.betaln(right + gold_right, wrong + gold - gold_right)
    log_likelihood = (after - special.betaln(right, wrong)).sum(axis=1)
    return int(np.argmax(log_likelihood - np.log(SHARED_FACTORS)))
