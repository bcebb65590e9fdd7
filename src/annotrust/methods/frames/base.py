"""What every method declares and provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints
from annotrust.core.errors import UnsupportedDataError, plural, preview
from annotrust.core.fit import MAX_CONFUSION_CELLS, BaseFit, Fit, Parameters
from annotrust.core.responses import R
from annotrust.methods.frames.contributions import log_likelihoods, score_shares
from annotrust.methods.frames.options import check_options

F = TypeVar("F", bound=BaseFit)


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a method cannot do without."""

    two_classes: bool = False
    content: bool = False
    text: bool = False
    """Whether the content must include texts."""
    gold: bool = False
    few_classes: bool = False
    """Whether the method keeps a whole confusion matrix for every annotator."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a fit gets besides the data."""

    seed: int = 0
    prior: Parameters | None = None
    """An earlier fit's parameters, with rows for the annotators of this one."""
    holds_out: bool = True
    """False if the fit is a part of another, which has no use for its `held_out`."""

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


@dataclass(frozen=True, kw_only=True)
class BaseMethod(ABC, Generic[R, F]):
    """A way to aggregate. Its fields are its options; it holds no fitted state."""

    answer: ClassVar[str]
    """The kind of answer that it takes."""
    name: ClassVar[str]
    citation: ClassVar[str]
    probabilistic: ClassVar[bool] = True
    """False when its confidences are normalised scores, such as shares of the votes."""
    takes_prior: ClassVar[bool] = False
    """Whether `fit` builds on `Context.prior`."""
    tied_to_fit: ClassVar[tuple[str, ...]] = ()
    """The arrays per annotator that mean nothing in a later fit, which therefore drops them."""

    def __post_init__(self) -> None:
        """Refuse options that do not fit their type or bounds. Subclasses add their own rules."""
        check_options(self)

    @property
    def needs(self) -> Needs:
        return Needs()

    @abstractmethod
    def fit(self, data: R, context: Context) -> F:
        """Learn from `data`, whose gold is a random sample. It never has rulings."""

    @abstractmethod
    def predict(self, data: R, parameters: Parameters) -> F:
        """Judge new items with what `fit` learned, which has rows for `data`'s annotators."""

    def check(self, data: R) -> None:
        """Refuse data that does not meet `needs`, naming a method that can take it."""

    def expected_accuracy(self, data: R, parameters: Parameters) -> Floats | None:
        """(n_items, n_annotators), from content alone. None if it is the same on every item."""
        raise data.refusal("expected_accuracy")

    def settings(self) -> dict[str, Any]:
        """The options, as JSON from which `type(self)(**settings)` makes this method again."""
        options = {option.name: getattr(self, option.name) for option in fields(self)}
        return {name: v.item() if isinstance(v, np.generic) else v for name, v in options.items()}


@dataclass(frozen=True, kw_only=True)
class Method(BaseMethod[Annotations, Fit]):
    """A way to aggregate one class per item. Its fields are its options; it holds no state."""

    answer = Annotations.answer
    calibrated: ClassVar[bool] = False
    """Whether its probabilities allow for errors that annotators share."""

    def expected_accuracy(self, data: Annotations, parameters: Parameters) -> Floats | None:
        return None

    def contributions(self, data: Annotations, fit: Fit, items: Ints) -> Iterator[Floats]:
        """Per item, (1 + votes, class): its log prior, and what each of its votes added.

        A method that is not probabilistic gives shares of the item's scores instead of logs.
        `fit.expected_accuracy` is filled in. Whatever these leave out is shown as a remainder.
        """
        if self.probabilistic:
            counts = self.class_counts(data, fit.parameters)
            return (np.vstack(log_likelihoods(data, fit, item, counts)) for item in items)
        weights = self.vote_weights(data, fit.parameters)
        return (np.vstack(score_shares(data, fit, item, weights)) for item in items)

    def class_counts(self, data: Annotations, parameters: Parameters) -> Floats:
        """How common each class is, for `contributions`. By default all are alike."""
        return np.ones(data.n_classes)

    def vote_weights(self, data: Annotations, parameters: Parameters) -> Floats:
        """Each annotator's weight in the scores, for `contributions`. By default all are alike."""
        return np.ones(data.n_annotators)

    def check(self, data: Annotations) -> None:
        needs, classes = self.needs, plural(data.n_classes, "class")
        if needs.two_classes and data.n_classes != 2:
            raise UnsupportedDataError(
                f"{self.name} needs exactly 2 classes, but these annotations use {classes}: "
                f"{preview(data.classes)}. auto and dawid-skene take any number."
            )
        if needs.content and not data.content:
            raise UnsupportedDataError(
                f"{self.name} needs the items' texts or features, but there are none. Pass them "
                "as items (--items), or use auto, which also works without."
            )
        if needs.text and data.content.text is None:
            raise UnsupportedDataError(
                f"{self.name} needs the items' texts, but there are none. Pass them as a text "
                "column of items (--items), or use auto, which also works without."
            )
        if needs.gold and not data.has_gold.any():
            raise UnsupportedDataError(
                f"{self.name} needs gold labels for some items, but there are none. Pass them "
                "as gold (--gold), or use auto, which also works without."
            )
        if needs.few_classes and data.n_annotators * data.n_classes**2 > MAX_CONFUSION_CELLS:
            raise UnsupportedDataError(
                f"{self.name} keeps a confusion matrix per annotator, which is too large for "
                f"{plural(data.n_annotators, 'annotator')} and {classes}. Use auto or one-coin."
            )
