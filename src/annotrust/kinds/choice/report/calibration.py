"""Whether confidence means what it says, checked on the items with known answers."""

from dataclasses import dataclass

import numpy as np

from annotrust.core import scores
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.joining import only_items
from annotrust.kinds.choice import metrics as evaluation
from annotrust.kinds.choice.result import ChoiceResult
from annotrust.stats.intervals import wilson

EDGES = np.array([0.5, 0.6, 0.7, 0.8, 0.9, 0.95])


@dataclass(frozen=True, eq=False)
class Hits:
    """Known items whose labels were inferred with a mean `confidence`, and how many were right."""

    n_items: int
    confidence: float
    accuracy: float

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 90% interval of the accuracy."""
        return wilson(self.accuracy, self.n_items)[1:]


@dataclass(frozen=True, eq=False)
class GoldCheck:
    """How known items fare when they are judged without their answers."""

    overall: Hits
    bins: list[Hits]
    majority_accuracy: float
    held_out: bool
    """False if the gold was only hidden afterwards, from parameters that had learned from it."""

    @property
    def axis_start(self) -> float:
        """A round number under everything that a chart of the bins has to show."""
        lowest = min(min(hits.confidence, hits.interval[0]) for hits in self.bins)
        return 0.5 if lowest >= 0.5 else 0.0


def calibrate(result: ChoiceResult, known: Bools) -> GoldCheck | None:
    """Score those of the `known` items that have annotations. None if there are none."""
    data = result.data
    scored = known & (data.per_item > 0)
    if not scored.any():
        return None
    posterior = result.measure.held_out[scored[data.is_known]]
    gold, part = data.known[scored], only_items(data, scored)
    bins = np.searchsorted(EDGES, posterior.max(axis=1) + scores.TIE_TOLERANCE)
    return GoldCheck(
        overall=_hits(posterior, gold),
        bins=[_hits(posterior[bins == b], gold[bins == b]) for b in np.unique(bins)],
        majority_accuracy=_hits(part.votes(part.voice), gold).accuracy,
        held_out=result.fit.held_out is not None,
    )


def _hits(posterior: Floats, gold: Ints) -> Hits:
    confidence = float(posterior.max(axis=1).mean())
    return Hits(len(gold), confidence, evaluation.accuracy(posterior, gold) / 100)
