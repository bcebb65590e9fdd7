"""What a method hands back: arrays in the codes of the data that it was given."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Array, Floats, Ints

MAX_CONFUSION_CELLS = 2**27
"""The most numbers that the confusion matrices of all annotators may take together."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Parameters:
    """All that a method learned, as named arrays, so that it can be saved without pickle."""

    shared: Mapping[str, Array] = field(default_factory=dict)
    per_annotator: Mapping[str, Array] = field(default_factory=dict)
    """Arrays with one row per annotator."""
    newcomer: Mapping[str, Array] = field(default_factory=dict)
    """The row of an annotator who was not seen, by the same names. Without one it is zeros."""

    def __getitem__(self, name: str) -> Array:
        return self.per_annotator[name] if name in self.per_annotator else self.shared[name]

    def __contains__(self, name: str) -> bool:
        return name in self.per_annotator or name in self.shared

    def for_annotators(self, rows: Ints) -> Parameters:
        """The parameters of the given annotators. Row -1 stands for a newcomer."""
        taken = {name: array[rows] for name, array in self.per_annotator.items()}
        for name, array in taken.items():
            array[rows < 0] = self.newcomer.get(name, np.zeros((), array.dtype))
        return replace(self, per_annotator=taken)


@dataclass(frozen=True, eq=False, kw_only=True)
class BaseFit:
    """What a fit has for every kind of answer. Each kind adds its conclusions about the items."""

    parameters: Parameters = field(default_factory=Parameters)
    reliability: Floats | None = None
    """Per answer: the chance that the annotator knew rather than guessed."""
    history: tuple[float, ...] = ()
    """The objective after each round."""
    converged: bool = True
    is_prediction: bool = False
    """Whether a saved model judged these annotations, and learned nothing from them."""
    evidence: float | None = None
    """A lower bound on the log evidence, with all its constants."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON-ready facts about the fit, for the summary."""
    warnings: tuple[str, ...] = ()
    held_out: Floats | None = None
    """Per unit with a known answer: the model's prediction without that answer.

    A method may leave it out. The kind's `Measure` says what a prediction is.
    """

    def made_final(self, data: Any) -> Self:
        """This fit, certain of every known answer."""
        return self


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(BaseFit):
    """A method's conclusions on one class per item. What is left as None is derived."""

    posterior: Floats
    """(n_items, n_classes), rows summing to 1."""
    expected_accuracy: Floats | None = None
    """Per annotation: the chance of being right, judged without that answer."""
    raw_correct: Floats | None = None
    """Per annotation: the chance of being right by the model, if the posterior is calibrated."""
    confusions: Floats | None = None
    """(annotator, true, given), for a method that learns them."""
    log_odds_shift: Floats | None = None
    """Per annotation: what the item's content adds to the log odds that it is right."""
    workings: Mapping[str, Array] = field(default_factory=dict)
    """Arrays that the method needs in order to explain an item. Nothing else reads them."""
    item_columns: Mapping[str, Array] = field(default_factory=dict)
    annotator_columns: Mapping[str, Array] = field(default_factory=dict)

    def made_final(self, data: Annotations) -> Self:
        """The posterior is changed in place, since there may be no room for a second one."""
        items, posterior = np.flatnonzero(data.is_known), self.posterior
        reliability = self.reliability
        if reliability is not None and len(items):
            # Knowing implies being right, so only the chance of being right is revised.
            rows = np.flatnonzero(data.is_known[data.item])
            was_right = posterior[data.item[rows], data.label[rows]]
            knew = np.minimum(reliability[rows] / np.maximum(was_right, np.finfo(float).tiny), 1)
            reliability = reliability.copy()
            reliability[rows] = knew * (data.label[rows] == data.known[data.item[rows]])
        posterior[items] = 0
        posterior[items, data.known[items]] = 1
        return replace(self, reliability=reliability)
