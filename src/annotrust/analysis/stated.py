"""Annotators' own confidence, which counts only as far as a random sample bears it out."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import special

from annotrust.analysis.measure import Measure
from annotrust.core.arrays import Floats
from annotrust.core.responses import Responses

M = TypeVar("M", bound=Measure[Any, Any])

WEIGHTS = np.geomspace(0.05, 3, 15)
"""The weights that are tried for one standard deviation of stated confidence."""
LEAST_ODDS = 10
"""How much likelier the sample must be with the confidence than without it."""
UNUSED = "The annotators' own confidence was not used"


def heeding_confidence(measure: M) -> M:
    """The fit and its held-out predictions, with any confidence that has proved good."""
    data, fit = measure.data, measure.fit
    if "confidence" not in data.metadata:
        return measure

    def unused(why: str) -> M:
        warnings = (*fit.warnings, f"{UNUSED}, since {why}.")
        return replace(measure, fit=replace(fit, warnings=warnings))

    if (pull := measure.pull(_standardised(data) * data.say)) is None:
        return unused(f"it has no meaning for these {data.UNIT}s")
    if data.sampled.sum() < measure.figure.min_sample:
        return unused("only a random sample of known answers can show what it is worth")
    known, held_out = np.flatnonzero(data.is_known), measure.held_out
    tried = (measure.pulled(held_out, weight * pull[known]) for weight in (0, *WEIGHTS))
    without, *losses = (measure.log_loss(predictions, known) for predictions in tried)
    gains = (without - np.array(losses)) * data.sampled[known]
    if special.logsumexp(total := gains.sum(axis=1)) < np.log(LEAST_ODDS * len(WEIGHTS)):
        return unused("the sample does not show that surer answers are better")
    weight = float(WEIGHTS @ special.softmax(total))
    without_own = WEIGHTS @ special.softmax(total[:, None] - gains, axis=0)
    fit = measure.with_predictions(measure.pulled(measure.predictions, weight * pull))
    held_out = measure.pulled(held_out, without_own[:, None] * pull[known])
    details = {**fit.details, "confidence_weight": weight}
    return replace(measure, fit=replace(fit, held_out=held_out, details=details))


def _standardised(data: Responses) -> Floats:
    """Each confidence by its rank among the annotator's own, so that no scale or habit matters."""
    own = pd.Series(data.metadata["confidence"], dtype=float).groupby(data.annotator)
    return np.asarray((((own.rank() - 0.5) / own.transform("count") - 0.5) * 12**0.5).fillna(0))
