"""The last stage of a fit: how far to trust the model, by the dependence of errors and by gold."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Floats
from annotrust.engine.shards import Shards, add
from annotrust.methods.auto.crowd import Earlier
from annotrust.methods.auto.dependence import Dependence, measure_dependence
from annotrust.methods.auto.em import EMState
from annotrust.methods.auto.guessing import fit_guessing
from annotrust.methods.auto.pooling import FEW_ANSWERS
from annotrust.methods.auto.scoring import Scorer, count_right, judge_gold
from annotrust.stats.stacking import Judged, Stack, cross_fit, fit_stack


class Calibration(NamedTuple):
    scorer: Scorer
    gold: Judged
    start: Stack
    """The stack before it saw `gold`."""

    def held_out(self) -> Floats | None:
        """The probabilities of the gold items, each from a fit that did not use its gold."""
        return cross_fit(self.gold, self.start) if len(self.gold.gold) else None


def calibrate(shards: Shards, state: EMState, earlier: Earlier | None, pooled: bool) -> Calibration:
    """Measure the dependence of errors, fit the second opinion, and stack the pool on the gold."""
    assumptions = state.assumptions
    dependence = measure_dependence(shards, state.model, assumptions.is_ordinary)
    scorer = Scorer(
        model=state.model._replace(vote_pull=0.0),
        copies=assumptions.copies,
        guessing=fit_guessing(shards, state, earlier.guessing if earlier else None),
        dependence=Dependence(*add(dependence, earlier.dependence)) if earlier else dependence,
        is_pooled=pooled,
        accuracy_offset=np.zeros(len(assumptions.given)),
    )

    gold = Judged(*map(np.concatenate, zip(*shards.sweep(judge_gold, scorer)[0], strict=True)))
    inherited = earlier.stack if earlier else None
    start = inherited or Stack.neutral(*assumptions.given.shape)
    if len(gold.gold) or inherited:
        stack = fit_stack(gold, start)
        total = assumptions.given.sum(axis=1) + FEW_ANSWERS
        before, after = (
            scipy.special.logit((right + FEW_ANSWERS / 2) / total)
            for right in shards.sweep(count_right, scorer, stack)
        )
        scorer = replace(scorer, stack=stack, accuracy_offset=after - before)
    return Calibration(scorer, gold, start)
