"""Krippendorff's alpha, Fleiss' kappa, Gwet's AC1 and raw agreement, from sums over items."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from annotrust.core.arrays import Floats, Ints
from annotrust.core.voices import one_per_voice
from annotrust.engine.shards import Votes

Coefficients = dict[str, float | None]


class Tally(NamedTuple):
    """Sums over the items with two or more annotators. Those of separate shards add up."""

    n_items: float
    agreeing: float
    """Each item's share of agreeing pairs."""
    matches: float
    """The same, with each item counting once per label: the trace of the coincidence matrix."""
    labels: Floats
    """Per class, how often it was given."""
    shares: Floats
    """Per class, its share of each item's labels."""
    alone: Floats
    """Per class, the other items: those whose only annotator gave it. Only AC1 counts these."""
    given: Floats
    """Per class, how often it was given on any item, whatever the weights."""


class Units:
    """The items with two or more annotators, as sparse counts per class."""

    def __init__(self, counts: sparse.csr_array, alone: Floats, given: Floats) -> None:
        self.alone, self.given = alone, given
        self.counts, self.size = counts, counts.sum(axis=1)
        self.by_class = counts.T
        pairs = self.size * (self.size - 1)
        self.agreeing = (self.counts.power(2).sum(axis=1) - self.size) / pairs

    @classmethod
    def of(cls, votes: Votes, n_classes: int) -> "Units":
        item = np.repeat(np.arange(len(votes.gold)), np.diff(votes.offsets))
        entries = (one_per_voice(item, votes.annotator) * 1.0, votes.label, votes.offsets)
        counts = sparse.csr_array(entries, shape=(len(votes.gold), n_classes), copy=True)
        counts.sum_duplicates()
        start, stop = votes.offsets[:-1], votes.offsets[1:]
        items = np.flatnonzero(stop > start)
        shared = counts[items[votes.annotator[start[items]] != votes.annotator[stop[items] - 1]]]
        given = counts.sum(axis=0)
        return cls(shared, given - shared.sum(axis=0), given)

    def __len__(self) -> int:
        return len(self.size)

    def __getitem__(self, rows: Ints) -> "Units":
        return Units(self.counts[rows], self.alone, self.given)

    def tally(self, weights: Floats | None = None) -> Tally:
        """Add up the items, each once or as often as `weights` says."""
        weights = np.ones(len(self)) if weights is None else weights
        return Tally(
            n_items=weights.sum(),
            agreeing=weights @ self.agreeing,
            matches=weights @ (self.agreeing * self.size),
            labels=self.by_class @ weights,
            shares=self.by_class @ (weights / self.size),
            alone=self.alone,
            given=self.given,
        )

    def scaled_alpha(self, positions: Floats, weights: Floats) -> float | None:
        """Alpha where two labels differ by the squared distance of their classes' `positions`."""
        labels = self.by_class @ weights
        total = labels.sum()
        if len(np.unique(positions[labels > 0])) < 2:
            return None
        x = positions - labels @ positions / total
        spread = self.size * (self.counts @ x**2) - (self.counts @ x) ** 2
        observed = weights @ (spread / (self.size - 1))
        return float(1 - observed * (total - 1) / (total * (labels @ x**2)))


def nominal(tally: Tally) -> Coefficients:
    """The coefficients for classes without an order. One that is 0/0 is None."""
    alpha = kappa = raw = ac1 = None
    if tally.n_items:
        raw = float(tally.agreeing / tally.n_items)
    if raw is not None and np.count_nonzero(tally.labels) > 1:
        total = tally.labels.sum()
        expected = (total**2 - tally.labels @ tally.labels) / (total - 1)
        alpha = float(1 - (total - tally.matches) / expected)
        # Averaging over items extends Fleiss' formula to uneven numbers of labels.
        chance = np.sum((tally.shares / tally.n_items) ** 2)
        kappa = float((raw - chance) / (1 - chance)) if chance < 1 else None
    if raw is not None and (n_classes := np.count_nonzero(tally.given)) > 1:
        # Gwet takes the classes' shares from every item that has an answer.
        shares = (tally.shares + tally.alone) / (tally.n_items + tally.alone.sum())
        chance = shares @ (1 - shares) / (n_classes - 1)
        ac1 = float((raw - chance) / (1 - chance))
    return {
        "krippendorff_alpha": alpha,
        "fleiss_kappa": kappa,
        "raw_agreement": raw,
        "gwet_ac1": ac1,
    }


def remarks(values: Coefficients, n_annotators: int) -> list[str]:
    """A sentence on coefficients that are undefined or that tend to surprise."""
    alpha, raw = values["krippendorff_alpha"], values["raw_agreement"]
    if raw is None:
        return overlap_remarks(n_annotators)
    if alpha is None:
        return [
            "Alpha and kappa are undefined, because only one class was given on the items with "
            "several labels: chance alone would explain all the agreement."
        ]
    if alpha < 0.4 and raw >= 0.8:
        return [
            f"{raw:.0%} of label pairs agree, yet alpha is only {alpha:.2f}. One class dominates, "
            "so chance alone would agree nearly as often; the rare classes are in dispute."
        ]
    if alpha < 0:
        return [
            f"Alpha is negative ({alpha:.2f}): annotators agree less than chance would. Look for "
            "swapped classes, or for annotators who were given different instructions."
        ]
    return []


def overlap_remarks(n_annotators: int) -> list[str]:
    """A sentence for annotations of any kind in which no item has two annotators."""
    if n_annotators == 0:
        return []
    if n_annotators == 1:
        return [
            "There is only one annotator, so neither agreement between annotators nor their "
            "reliability can be estimated from the annotations, and confidences are a guess."
        ]
    return [
        "There is no overlap: no item has two annotators, so neither agreement nor reliability "
        "can be estimated from the annotations, and confidences are a guess. "
        "Give some items to several annotators."
    ]
