"""`agreement`: from any input to its agreement."""

from collections.abc import Sequence
from typing import Any

from annotrust.analysis.agreement import INTERVAL, Agreement, check_interval
from annotrust.core.errors import SettingError, check_counts
from annotrust.core.responses import Responses
from annotrust.pipeline.reading import read
from annotrust.pipeline.results import Result
from annotrust.registry import DEFAULT, kind_named, kind_of


def agreement(
    annotations: Any,
    *,
    level: str | None = None,
    order: Sequence[Any] | None = None,
    interval: float = INTERVAL,
    seed: int = 0,
    **options: Any,
) -> Agreement:
    """The kind's coefficients of agreement, such as Krippendorff's alpha, with intervals.

    Parameters
    ----------
    annotations
        Whatever `read` takes, or a `Result`.
    level
        How alpha weighs a disagreement: `nominal`, `ordinal` or `interval`. The default is
        `nominal` for classes, `interval` for numbers, and `ordinal` for steps in words or classes
        with an `order`. If classes look like a scale, `notes` has alpha at the other levels.
    order
        The classes from lowest to highest, for labels that are not numbers.
    interval
        The confidence level of the intervals, from 0.5 to 0.999.
    seed
        For the bootstrap.
    **options
        The options of `read`, such as `answer`, which decides what coefficients there are.

    Examples
    --------
    >>> annotrust.agreement("annotations.csv").coefficients
    """
    check_counts(seed=seed)
    check_interval(interval)
    source = annotations.data if isinstance(annotations, Result) else annotations
    answer = None if isinstance(source, Responses) else options.get("answer")
    if answer is not None and "order" in kind_named(answer).codec.options:
        options["order"], order = order, None
    data = read(source, **options)
    found = kind_of(data).measure.agreeing(data, level, order)
    if level is None and order is None and not options.get("answer", data.read_with.get("answer")):
        found = found._replace(notes=(*found.notes, *_scale_notes(data)))
    return found.with_intervals(data, seed, float(interval))


def _scale_notes(data: Responses) -> list[str]:
    """Numbers may be mere codes, so classes that look like a scale stay nominal, with a note."""
    scale = kind_named("rating").codec.suits(data, None) if data.answer == DEFAULT else None
    if scale is None:
        return []
    agreeing, order = kind_of(data).measure.agreeing, scale["order"]
    try:
        ordinal, interval = (
            agreeing(data, level, order).values()[0]["krippendorff_alpha"]
            for level in ("ordinal", "interval")
        )
    except SettingError:  # An export declares a scale, but its labels have no known order.
        return []
    if ordinal is None or interval is None:
        return []
    steps = f' and order (--order "{",".join(order)}")' if order else ""
    return [
        "The labels look like a scale, but this alpha is nominal: a near miss counts as much as a "
        f"far one. Ordinal alpha is {ordinal:.3f} and interval alpha is {interval:.3f}. Choose "
        f'with level="ordinal" (--level ordinal){steps}, or pass answer="rating" (--answer rating) '
        "for the intraclass correlations too."
    ]
