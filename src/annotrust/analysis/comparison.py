"""Several methods on the same annotations, side by side."""

from collections.abc import Sequence
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.evaluation import evaluation
from annotrust.analysis.measure import Measure
from annotrust.core import progress
from annotrust.core.errors import MissingExtraError, UnsupportedDataError
from annotrust.core.responses import Responses
from annotrust.methods.frames.base import BaseMethod, Context

AGREES = "agrees_with_"


def tabulate(
    data: Responses,
    measure_type: type[Measure],
    methods: Sequence[BaseMethod],
    *,
    use_gold: bool,
    seed: int,
) -> pd.DataFrame:
    """A row per method. One that cannot take the data has only a `note`, which says why."""
    rows: dict[str, dict[str, Any]] = {}
    answers, answered = {}, np.flatnonzero(data.per_unit)
    with progress.stage("Comparing", len(methods)) as advance:
        for method in methods:
            name = describe(method)
            try:
                rows[name], measure = _trial(
                    data, measure_type, method, use_gold, Context(seed=seed)
                )
                answers[name] = np.column_stack([measure.final(answered)])
            except (UnsupportedDataError, MissingExtraError) as error:
                rows[name] = {"note": str(error)}
            advance()
    if not answers:
        raise UnsupportedDataError(" ".join({row["note"]: None for row in rows.values()}))
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="method"))
    notes = table.pop("note")
    for other, theirs in answers.items():
        same = {name: 100 * (own == theirs).all(axis=1).mean() for name, own in answers.items()}
        table[AGREES + other] = pd.Series(same)
    return table.assign(note=notes)


def describe(method: BaseMethod) -> str:
    """A method's name, with the options that differ from its defaults."""
    defaults = type(method)().settings()
    changed = [f"{k}={v}" for k, v in method.settings().items() if v != defaults.get(k)]
    return f"{method.name}({', '.join(changed)})" if changed else method.name


def _trial(
    data: Responses,
    measure_type: type[Measure],
    method: BaseMethod,
    use_gold: bool,
    context: Context,
) -> tuple[dict[str, Any], Measure]:
    """One method's row, and its fit."""
    learns, fit = use_gold or method.needs.gold, partial(method.fit, context=context)
    seen = data.knowing(data.has_gold & learns)
    method.check(seen)
    # These fits come first, so that compiling and importing are not timed.
    row: dict[str, Any] = measure_type.explanatory_power(method, seen, context)
    started = perf_counter()
    measure = measure_type(seen, fit(seen), method)
    row["seconds"], notes = perf_counter() - started, list(measure.fit.warnings)
    # Evidence can be compared only between models of the same observations.
    evidence = None if method.needs.content else measure.fit.evidence
    row = {"evidence": np.nan if evidence is None else evidence, **row}
    if len(units := np.flatnonzero(data.has_gold & (data.per_unit > 0))):
        scored = measure.against(data)
        predictions = scored.predictions[units]
        if learns:
            predictions = scored.cross_predicted(data.has_gold, fit, context)
            predictions = predictions[data.per_unit[data.has_gold] > 0]
            notes.append("Cross-validated over the gold.")
        for metric, ends in evaluation(scored, predictions, units, context.seed).iterrows():
            row |= dict(zip((metric, f"{metric}_low", f"{metric}_high"), ends, strict=True))
    if not method.probabilistic:
        notes.append("Its scores are not probabilities.")
    return row | {"note": " ".join(notes)}, measure
