"""`Outcome`: answers of any kind with a fit to them, and the analyses that every use needs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd

from annotrust.analysis.audit.auditor import Auditor
from annotrust.analysis.audit.terms import Column
from annotrust.analysis.late_classes import (
    LateClasses,
    late_classes,
    second_look,
    second_look_warning,
)
from annotrust.analysis.measure import Measure
from annotrust.analysis.quality import Quality, estimate_quality
from annotrust.analysis.totals import Totals
from annotrust.analysis.verdict import first_sample, verdict
from annotrust.core.arrays import Array, Floats, Ints
from annotrust.core.errors import plural
from annotrust.core.plain import plain
from annotrust.core.responses import R
from annotrust.core.thresholds import Thresholds
from annotrust.core.version import __version__
from annotrust.methods.frames.base import F
from annotrust.methods.trained import TrainedMethod

M = TypeVar("M", bound=Measure[Any, Any])

LOW_ALPHA = 0.2
CHECK = "Check with a random sample, which a review draws."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Outcome(ABC, Generic[R, F, M]):
    """What the package's own code reads of a `Result`.

    A table is built anew on each call, and shares nothing with the fit.
    """

    measure_type: ClassVar[type[Any]]
    auditor_type: ClassVar[type[Auditor[Any]]]

    data: R
    fit: F
    model: TrainedMethod
    thresholds: Thresholds = field(default_factory=Thresholds)
    prior: TrainedMethod | None = None
    """The model that the fit built on."""
    whole: Totals | None = None
    """The sums over all units, where `data` has only the known ones and an excerpt of the rest."""

    @abstractmethod
    def item_table(self) -> pd.DataFrame:
        """A row for each of `data.items`."""

    def final_answers(self) -> Array:
        """Each item's final answer as a ruling would be written, or its score."""
        return np.asarray(self.measure.suggestions(np.arange(self.data.n_items)), dtype=object)

    @property
    def columns(self) -> list[Column]:
        """The annotators' figures. The first is written so that it agrees with `min_accuracy`."""
        (first, *others), least = self.auditor.columns, self.thresholds.min_accuracy
        return [first._replace(lines=() if least is None else (least,)), *others]

    def annotation_table(self) -> pd.DataFrame:
        return self.data.to_frame().assign(reliability=self.fit.reliability, **self.data.stated())

    def tables(self) -> dict[str, Callable[[], pd.DataFrame]]:
        """What is written beside the table of annotators, by the stems of the files."""
        return {"items": self.item_table, "annotations": self.annotation_table}

    def own_facts(self) -> dict[str, Any]:
        """What the kind adds to the summary, its figure, its `alerts` and its `warnings`."""
        return {}

    @property
    def settings(self) -> dict[str, Any]:
        """The method's options and the seed."""
        return self.model.settings

    @cached_property
    def measure(self) -> M:
        measure: M = self.measure_type(self.data, self.fit, self.model.method)
        return measure

    @cached_property
    def auditor(self) -> Any:
        return self.auditor_type(self.measure, self.model)

    @cached_property
    def audit(self) -> pd.DataFrame:
        """A row for each of `data.annotators`, with `n_annotations`, `flag` and `reason`."""
        return self.auditor.table(self.thresholds.min_accuracy)

    @cached_property
    def class_probabilities(self) -> Floats | None:
        return self.measure.class_probabilities(self.measure.predictions)

    @property
    def chance_right(self) -> Floats:
        """Per unit, for deciding whether it needs more answers."""
        return self.measure.confidence

    @cached_property
    def totals(self) -> Totals:
        measure = self.measure
        return self.whole or Totals.of(self.data, measure.expected_losses, measure.own_totals())

    @cached_property
    def late_classes(self) -> LateClasses | None:
        return late_classes(self.data)

    @cached_property
    def second_look(self) -> Ints:
        """The earlier units that may belong to a class that came later."""
        return second_look(self.measure, self.late_classes)

    @property
    def to_ask_again(self) -> Ints:
        """The units on which reviewers differed, and then those for a second look."""
        return pd.unique(
            np.append(self.data.locate_units(self.data.rulings.disputed), self.second_look)
        )

    @cached_property
    def quality(self) -> Quality:
        return estimate_quality(self.measure, self.totals, self.late_classes)

    @cached_property
    def unmeasured_poorest(self) -> float:
        """The poor end of the figure for units that no sample speaks for, such as one group's."""
        quality, rest = self.quality, self.totals.open
        if not (self.data.sampled.any() and rest.count):
            return quality.poorest
        by_model = self.measure.presumed_loss(self.totals).high / max(rest.cases, 1e-9)
        return float(quality.figure.value(max(by_model, quality.loss.high / quality.cases)))

    @cached_property
    def facts(self) -> dict[str, Any]:
        """The summary, of which users get a copy."""
        data, fit, totals, own = self.data, self.fit, self.totals, self.own_facts()
        key, target = self.measure.figure.key, self.thresholds.target
        agreement, remarks = self.measure.agreement(totals)
        alerts = [*data.rulings.alerts, *own.pop("alerts", ())]
        alpha, has_range = agreement.get("krippendorff_alpha"), np.isfinite(self.quality.poorest)
        if self.quality.basis == "model" and has_range and alpha is not None and alpha < LOW_ALPHA:
            alerts.append(
                f"Annotators agree little more than chance would (alpha is {alpha:.2f}), which "
                f"cannot support an estimate of the {key}. {CHECK}"
            )
        if self.late_classes and len(self.second_look):
            alerts.append(second_look_warning(data, self.late_classes, self.second_look))
        warnings = [*alerts, *data.warnings, *fit.warnings, *remarks, *own.pop("warnings", ())]
        if not fit.converged:
            warnings.append(
                "The fit was still moving when it stopped after "
                f"{plural(len(fit.history), 'round')}. A higher max_iter lets it run on."
            )
        facts = {
            "answer": data.answer,
            "method": self.model.method.name,
            "probabilistic": self.model.method.probabilistic,
            "n_annotators": data.n_annotators,
            **totals.counts._asdict(),
            "n_unmeasured": self.quality.n_unmeasured,
            "first_sample": first_sample(self.quality, totals, data),
            "n_skipped": sum(data.skipped.values()),
            "skipped": data.skipped,
            "classes": data.classes.tolist(),
            key: self.quality.as_facts() | own.pop(key, {}),
            "verdict": None if target is None else verdict(target, self.quality, totals, data),
            "agreement": agreement,
            **own,
            "alerts": alerts,
            "warnings": warnings,
            "converged": fit.converged,
            "history": fit.history,
            "evidence": fit.evidence,
            "details": fit.details,
            "source": data.source,
            "content": list(data.content.parts()),
            "settings": self.settings,
            "version": __version__,
        }
        return dict(plain(facts))
