"""`Model`: what a fit learned, ready for new items."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from annotrust.api.reading import read
from annotrust.api.services import ResultServices
from annotrust.core.annotations import Annotations
from annotrust.core.fit import Fit, Parameters
from annotrust.core.ids import locate
from annotrust.core.result import Result
from annotrust.methods import Method


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """A method with the parameters that it learned."""

    method: Method
    classes: pd.Index
    annotators: pd.Index
    parameters: Parameters
    seed: int

    @classmethod
    def learned(cls, method: Method, data: Annotations, fit: Fit, *, seed: int) -> Model:
        return cls(
            method=method,
            classes=data.classes,
            annotators=data.annotators,
            parameters=fit.parameters,
            seed=seed,
        )

    def predict(self, annotations: Any = None, **options: Any) -> Result:
        """Judge a new batch with what was learned."""
        data = read(annotations, **options).with_classes(self.classes)
        parameters = self.parameters.for_annotators(locate(data.annotators, self.annotators))
        return self.result(data, self.method.predict(data, parameters))

    def result(self, data: Annotations, fit: Fit) -> Result:
        settings = {**self.method.settings(), "seed": self.seed}
        return Result(data=data, fit=fit, model=self, settings=settings, _services=ResultServices())
