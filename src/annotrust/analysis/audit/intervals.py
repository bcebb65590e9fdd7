"""What is known of each annotator's accuracy, as a Beta distribution."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from annotrust.analysis.audit.referee import PRIOR_LABELS, Referee
from annotrust.analysis.pairs import pair_rows, sum_by_pair
from annotrust.core.arrays import Floats, Ints
from annotrust.engine.shards import Shard, Shards, Sums

# Two annotators alone cannot be told apart, but each has made between none and all of the errors
# behind their disagreements. A Beta that has seen this many errors is about that wide.
ERRORS_BETWEEN_TWO = 4.0
# The class shares and the rates per class are estimates too, which matters as far as the truth
# is inferred. Without this discount, simulated crowds were covered 88% of the time.
LOST_TO_CLASS_RATES = 0.25


@dataclass(frozen=True, eq=False)
class Accuracy:
    mean: Floats
    size: Floats
    """The sum of the Beta's two parameters."""
    own_share: Floats
    """Near 0 for someone whose errors cannot be told from those of their only colleague."""

    @cached_property
    def interval(self) -> tuple[Floats, Floats]:
        """The middle 90%."""
        return self.quantile(0.05), self.quantile(0.95)

    def quantile(self, level: float) -> Floats:
        bound = special.betaincinv(self.mean * self.size, (1 - self.mean) * self.size, level)
        return np.asarray(bound)


def estimate_accuracy(shards: Shards, referee: Referee, stride: int) -> Accuracy:
    """Discount the referee's evidence, which takes the other annotators' accuracies as known."""
    floor = ERRORS_BETWEEN_TWO / np.maximum(referee.n_checked * (1 - referee.accuracy), 1)
    own_share = _own_share(shards, referee, stride)
    kept = np.minimum(np.maximum(own_share, floor), 1)
    inferred = 1 - referee.evidence / np.maximum(referee.n_checked, 1)
    kept *= 1 - LOST_TO_CLASS_RATES * inferred
    return Accuracy(referee.accuracy, referee.evidence * kept + PRIOR_LABELS, own_share)


def _own_share(shards: Shards, referee: Referee, stride: int) -> Floats:
    """The share of the information on an accuracy that survives not knowing the colleagues'.

    Each colleague takes away the squared correlation between the two annotators' scores.
    """
    products, noise, squares = shards.sweep(
        _score_products, referee.accuracy, referee.voice, stride
    )
    pairs = (products.power(2) - noise).tocoo()
    scale = np.maximum(squares[pairs.row] * squares[pairs.col], 1e-12)
    lost = np.log1p(-np.clip(pairs.data / scale, -0.99, 0.99))
    size = len(squares)
    return np.exp(np.bincount(pairs.row, lost, size) + np.bincount(pairs.col, lost, size))


def _score_products(shard: Shard, accuracy: Floats, voice: Ints, stride: int) -> Sums:
    who, n = shard.votes.annotator, shard.n_annotators
    score = np.nan_to_num(shard.state["checked"] - accuracy[who])
    left, right = pair_rows(shard.votes, slice(None, None, stride))
    product = score[left] * score[right] * (voice[who[left]] != voice[who[right]])
    sampled = shard.item % stride == 0
    return (
        sum_by_pair(product, who[left], who[right], n),
        sum_by_pair(product**2, who[left], who[right], n),
        np.bincount(who[sampled], score[sampled] ** 2, n),
    )
