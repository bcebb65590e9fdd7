"""Bradley-Terry with the workers' skills and biases."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from annotrust.compat.crowdkit.aggregation.base import BasePairwiseAggregator
from annotrust.compat.crowdkit.answers import answers_in
from annotrust.core.arrays import Floats
from annotrust.core.comparisons import Comparisons
from annotrust.methods.frames.base import Context
from annotrust.methods.pair import Auto

__all__ = ["NoisyBradleyTerry"]


@dataclass
class NoisyBradleyTerry(BasePairwiseAggregator):
    """See `annotrust.methods.pair.Auto`. A label that is neither item is a tie.

    `skills_` is the mean chance that a worker knew and did not guess, and `biases_` is their chance
    of taking the left of two equal items. `regularization_ratio` and `random_state` have no effect.
    """

    n_iter: int = 100
    tol: float = 1e-5
    regularization_ratio: float = 1e-5
    random_state: int = 0

    def fit(self, data: pd.DataFrame) -> Self:
        frame = answers_in(data, ["worker", "left", "right", "label"])
        codes, items = pd.factorize(frame[["left", "right"]].to_numpy().ravel(), sort=True)
        worker, workers = pd.factorize(frame["worker"].to_numpy(), sort=True)
        left_won, right_won = (
            frame["label"].to_numpy() == frame[side].to_numpy() for side in ("left", "right")
        )
        answers = Comparisons(
            item=codes[::2],
            right=codes[1::2],
            annotator=worker,
            won=(1.0 + left_won - right_won) / 2,
            has_sides=np.ones(len(frame), dtype=bool),
            items=pd.Index(items, name="label", tupleize_cols=False),
            annotators=pd.Index(workers, tupleize_cols=False),
        )
        answers = answers.take(np.lexsort((worker, answers.item)))
        answers = answers.take(answers.item != answers.right)
        score: Floats = np.zeros(len(items))
        bias, skill = np.zeros((2, len(workers)))
        if len(answers):
            fit = Auto(max_iter=max(self.n_iter, 1), tol=self.tol).fit(answers, Context())
            score, bias = fit.score, fit.parameters["side_bias"]
            skill = answers.sum_by_annotator(
                np.asarray(fit.reliability)
            ) / answers.per_annotator.clip(1)
        self.scores_ = pd.Series(special.expit(score), answers.items, name="agg_score")
        self.skills_ = pd.Series(skill, answers.annotators, name="skill")
        self.biases_ = pd.Series(special.expit(bias), answers.annotators, name="bias")
        return self
