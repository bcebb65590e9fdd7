"""`agreement`: from any input to its agreement."""

from collections.abc import Sequence
from typing import Any

from annotrust.analysis.agreement import Agreement
from annotrust.core.errors import check_counts
from annotrust.core.responses import Responses
from annotrust.pipeline.reading import read
from annotrust.pipeline.results import Result
from annotrust.registry import kind_named, kind_of


def agreement(
    annotations: Any,
    *,
    level: str | None = None,
    order: Sequence[Any] | None = None,
    seed: int = 0,
    **options: Any,
) -> Agreement:
    """The kind's coefficients of agreement, such as Krippendorff's alpha, with 90% intervals.

    Parameters
    ----------
    annotations
        Whatever `read` takes, or a `Result`.
    level
        How alpha weighs a disagreement: `nominal`, `ordinal` or `interval`. The default is
        `nominal` for classes, `interval` for numbers and `ordinal` for steps in words.
    order
        The classes from lowest to highest, for labels that are not numbers.
    seed
        For the bootstrap.
    **options
        The options of `read`, such as `answer`, which decides what coefficients there are.

    Examples
    --------
    >>> annotrust.agreement("annotations.csv").coefficients
    """
    check_counts(seed=seed)
    source = annotations.data if isinstance(annotations, Result) else annotations
    answer = None if isinstance(source, Responses) else options.get("answer")
    if answer is not None and "order" in kind_named(answer).codec.options:
        options["order"], order = order, None
    data = read(source, **options)
    return kind_of(data).measure.agreeing(data, level, order).with_intervals(data, seed)
