"""`Assessment`: a labelling with the analyses that nearly every use of it needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.audit import Audit, Audited, accuracy_by_group, timed_remarks
from annotrust.analysis.explanation import explain
from annotrust.analysis.outcome import Outcome
from annotrust.analysis.summary import summarize
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints
from annotrust.core.errors import InputError
from annotrust.core.fit import Fit
from annotrust.core.ids import locate
from annotrust.core.labelling import Labelling
from annotrust.methods.frames.base import Method
from annotrust.methods.trained import TrainedMethod


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Assessment(Labelling, Outcome[Annotations, Fit]):
    """The `Outcome` of one class per item, which the report, routing and denoising take."""

    model: TrainedMethod[Method]

    @property
    def class_probabilities(self) -> Floats:
        return self.fit.posterior

    @property
    def doubt(self) -> Floats:
        return -self.confidence

    def suggestions(self, items: Ints) -> pd.Index:
        return self.data.classes[self.winners[0][items]]

    @cached_property
    def audited_posterior(self) -> Audited:
        """What annotators' answers are checked against."""
        return Audited.of(self, self.model.method)

    @cached_property
    def account(self) -> Audit:
        """The one account of each annotator, behind `audit` and their confusion matrices."""
        cells = self.data.n_annotators * self.data.n_classes
        return Audit.of(self.audited_posterior.shards(self.data, cells), self)

    @cached_property
    def audit(self) -> pd.DataFrame:
        """The table of annotators, of which users get a copy."""
        timed = timed_remarks(self.data, self.audited_posterior)
        return self.account.table(self.model, self.bars, timed)

    def annotators_by(self, column: Any) -> pd.DataFrame:
        if self.data.source.unnamed:
            raise InputError("The votes are unnamed, so there are no annotators to break down.")
        return accuracy_by_group(self.account, self.audited_posterior, column)

    def confusion_table(self) -> pd.DataFrame:
        return self.account.confusion_table()

    def confusion(self, annotator: Any) -> pd.DataFrame:
        (code,) = locate([annotator], self.data.annotators)
        if code < 0:
            raise InputError(f"There is no annotator {annotator!r}. See result.annotators.")
        return self.account.confusion_table(np.array([code])).droplevel(0)

    @cached_property
    def facts(self) -> dict[str, Any]:
        """The summary, of which users get a copy."""
        return summarize(self, self.model, self.bars)

    def explain(self, item: Any) -> pd.DataFrame:
        return explain(self, self.model.method, item)
