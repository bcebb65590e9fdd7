"""`compare` and `evaluate`: which method to use, and how good a result is."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.comparison import tabulate
from annotrust.analysis.evaluation import evaluation
from annotrust.api.aggregation import choose_method
from annotrust.core.errors import InputError, SettingError, check_counts, plural
from annotrust.methods.frames.base import BaseMethod
from annotrust.pipeline.reading import read
from annotrust.pipeline.results import Result, load_result
from annotrust.registry import kind_of


def compare(
    annotations: Any,
    *,
    methods: str | BaseMethod | Sequence[str | BaseMethod] | None = None,
    use_gold: bool = False,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Run several methods on the same annotations, and give each a row.

    The columns are `evidence`, `seconds`, `agrees_with_<method>` and `note`, and for classes
    `held_out_log_likelihood`. With gold there are also the scores of `evaluate`, each with a
    `_low` and a `_high` (90%). Warnings about the input are in `attrs["warnings"]`.

    `evidence` is a lower bound on the log probability of the annotations, for Bayesian methods.
    `held_out_log_likelihood` is the mean log probability of a random fifth of the annotations, from
    a fit to the rest.

    Parameters
    ----------
    annotations
        Whatever `read` takes.
    methods
        Names or configured objects, or `"all"`. The default is the kind's usual ones.
    use_gold
        Let every method learn from the gold, and score it by cross-validation. Otherwise only
        the methods that need gold see any.
    seed
        The same input and seed give the same figures, apart from the times.
    **options
        The options of `read`, such as `items` and `gold`.

    Examples
    --------
    >>> annotrust.compare("annotations.csv", gold="gold.csv", methods=["majority", "ibcc"])
    """
    check_counts(seed=seed)
    kind = kind_of(data := read(annotations, **options))
    if methods is None or methods == "all":
        methods = (methods is None and kind.usual_methods) or list(kind.methods)
    listed = [methods] if isinstance(methods, str | BaseMethod) else methods
    if not (chosen := [choose_method(kind, method, {}, None) for method in listed]):
        raise SettingError('There are no methods to compare. Name some, or pass "all".')
    if use_gold and not data.has_gold.any():
        raise SettingError("use_gold needs gold labels. Pass them as gold (--gold).")
    table = tabulate(
        kind.codec.finished(data), kind.measure, chosen, use_gold=use_gold, seed=int(seed)
    )
    table.attrs["warnings"] = list(data.warnings)
    return table


def evaluate(result: Result | str | PathLike[str], gold: Any, *, seed: int = 0) -> pd.DataFrame:
    """Score a result, or the folder that it was written to, against gold labels.

    The rows are the kind's scores: for classes `accuracy`, `macro_f1`, `log_loss` and `ece`. The
    columns are `value`, `low` and `high` (90%) and `n_items`. What was left out, and why, is in
    `attrs["warnings"]`.

    Gold that the fit was given is not scored. The intervals are 1.645 standard errors either side,
    from 200 bootstrap samples of the items.

    >>> annotrust.evaluate(result, "gold.csv").loc["accuracy"]
    """
    check_counts(seed=seed)
    result = result if isinstance(result, Result) else load_result(result)
    fitted = result.data
    data = read(replace(fitted.without_gold(), warnings=()), gold=gold)
    scored, warnings = data.has_gold, list(data.warnings)
    unfit = {
        # A result without any annotations is a prediction from content, and is scored as such.
        "no annotations": (data.per_unit == 0) & bool(len(data)),
        "a ruling": data.is_ruled,
        "gold that the fit saw": data.among(fitted.unit_ids(fitted.has_gold)),
    }
    for reason, left_out in unfit.items():
        if count := int((scored & left_out).sum()):
            warnings.append(f"Left out {plural(count, f'gold {data.UNIT}')} with {reason}.")
        scored = scored & ~left_out
    if not scored.any():
        raise InputError(
            " ".join(["No item is left to score.", *warnings])
            + " Give gold for annotated items that the fit was not told about, or use compare."
        )
    measure, units = result.measure.against(data), np.flatnonzero(scored)
    table = evaluation(measure, measure.predictions[units], units, int(seed))
    table["n_items"] = len(units)
    if "log_loss" in table.index and not result.model.method.probabilistic:
        warnings.append(
            f"The scores of {result.model.method.name} are not probabilities, so log loss and "
            "ECE say little."
        )
    table.attrs["warnings"] = warnings
    return table
