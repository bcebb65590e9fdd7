"""`TrainedMethod`: a method with what it learned, and the ids that it learned it for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Floats
from annotrust.core.checksums import by_reading, name_of, overlap, sketch
from annotrust.core.fit import BaseFit, Parameters
from annotrust.core.ids import locate
from annotrust.core.responses import Responses
from annotrust.methods.frames.base import BaseMethod

M = TypeVar("M", bound=BaseMethod)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TrainedMethod(Generic[M]):
    """What a model file holds."""

    method: M
    classes: pd.Index
    annotators: pd.Index
    parameters: Parameters
    track_record: Floats
    """Per annotator: how many of their answers are expected to be right, and how many they gave."""
    earlier_record: Floats | None = None
    """The part of `track_record` that came with the prior of the latest fit, if it had one."""
    seed: int
    counted: tuple[str, ...] = ()
    """The name of a `sketch` of each batch that it has learned from."""
    sketches: Mapping[str, Array] = field(default_factory=dict)
    """The sketches at hand, by name.

    They give answers away, so only the model's folder keeps them.
    """

    @classmethod
    def of(cls, method: M, data: Responses, fit: BaseFit, track_record: Floats, seed: int) -> Self:
        """What `method` learned in its `fit` to `data`."""
        name = name_of(own := sketch(data))
        return cls(
            method=method,
            classes=data.classes,
            annotators=data.annotators,
            parameters=fit.parameters,
            track_record=track_record,
            seed=seed,
            counted=(name,),
            sketches={name: own},
        )

    @property
    def settings(self) -> dict[str, Any]:
        """The method's options and the seed."""
        return {**self.method.settings(), "seed": self.seed}

    def has_counted(self, data: Responses) -> bool:
        """Whether it has learned from this batch or, going by its sketches, from much of it."""
        if name_of(sketch(data)) in self.counted:
            return True
        readings = by_reading(data)
        return any(overlap(readings, earlier).is_the_same for earlier in self.sketches.values())

    def parameters_for(self, annotators: pd.Index) -> Parameters:
        """The parameters with a row for each of these annotators, newcomers included."""
        return self.parameters.for_annotators(locate(annotators, self.annotators))

    def for_annotators(self, annotators: pd.Index) -> Self:
        """This model with a row for each of these annotators, newcomers included."""
        rows = locate(annotators, self.annotators)

        def taken(record: Floats) -> Floats:
            return np.pad(record, ((0, 1), (0, 0)))[rows]

        return replace(
            self,
            annotators=annotators,
            parameters=self.parameters.for_annotators(rows),
            track_record=taken(self.track_record),
            earlier_record=None if self.earlier_record is None else taken(self.earlier_record),
        )

    def after(self, earlier: Self | None) -> Self:
        """This model, with the annotators whom only an earlier one has seen."""
        if earlier is None:
            return self
        absent = np.flatnonzero(locate(earlier.annotators, self.annotators) < 0)
        annotators = self.annotators.append(earlier.annotators[absent])
        rows = locate(annotators, self.annotators)
        parameters = self.parameters.for_annotators(rows)
        for name, before in earlier.parameters.per_annotator.items():
            array = None if name in self.method.tied_to_fit else parameters.per_annotator.get(name)
            if array is not None and array.shape[1:] == before.shape[1:]:
                array[rows < 0] = before[absent]
        earlier_record = np.zeros((len(annotators), 2))
        earlier_record[locate(earlier.annotators, annotators)] = earlier.track_record
        return replace(
            self,
            annotators=annotators,
            parameters=parameters,
            track_record=np.pad(self.track_record, ((0, len(absent)), (0, 0))) + earlier_record,
            earlier_record=earlier_record,
            counted=(*earlier.counted, *self.counted),
            sketches={**earlier.sketches, **self.sketches},
        )
