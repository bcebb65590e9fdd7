"""Ruling on the review page by changing a list of marks."""

from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from annotrust.core.arrays import Array
from annotrust.core.regions import NO_MARKS
from annotrust.kinds.regions.measure import RegionMeasure
from annotrust.report.review.editor import Editor

M = TypeVar("M", bound=RegionMeasure[Any, Any])


class RegionEditor(Editor[M]):
    none = NO_MARKS

    @cached_property
    def classes(self) -> list[str]:
        return list(self.measure.data.class_names)

    def values(self, answers: Array) -> list[list[list[float]]]:
        """The place and then the class of each mark."""
        parsed = (self.measure.data.parse([written], [0]) for written in answers)
        return [np.column_stack(marks[1:]).tolist() for marks in parsed]
