"""Bayesian weighted average."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats
from annotrust.core.fit import Fit, Parameters
from annotrust.engine.em import run_em
from annotrust.methods.frames.base import Context, Method
from annotrust.methods.frames.options import option
from annotrust.methods.frames.unsharded import observed, shares, with_history

Averages = tuple[Floats, Parameters]


@dataclass(frozen=True, kw_only=True)
class BWA(Method):
    """For each class, average the annotators' yes or no, weighted by their precision on it.

    An annotator's 1 or 0 for a class is normal around the item's score for it, with a precision
    that has a gamma prior.

    `strength` is how many labels the prior on a precision is worth, and `shrinkage` is the weight
    of the class's mean score in every average.

    >>> result = aggregate(frame, method=BWA(strength=10))
    >>> precision = result.annotators["precision"]
    """

    name = "bwa"
    citation = (
        "Li, Rubinstein and Cohn (2019), Truth Inference at Scale: A Bayesian Model for "
        "Adjudicating Highly Redundant Crowd Annotations"
    )
    probabilistic = False

    strength: float = option(15.0, above=0)
    shrinkage: float = option(1.0, above=0)
    max_iter: int = option(500, above=0)
    tol: float = option(1e-8, minimum=0)

    def fit(self, data: Annotations, context: Context) -> Fit:
        answers, seen = YesOrNo.of(data), observed(data)
        per_item, total = answers.asked.sum(axis=1), max(answers.asked.sum(), 1)
        voted = answers.with_gold(answers.yes.votes() / np.maximum(per_item, 1)[:, None])
        # The vote's own spread sets the prior error. Unanimous labels would make it zero.
        spread = 4 * (1 - 1 / data.n_classes) * per_item @ (voted * (1 - voted)) / total
        prior_error = self.strength * np.maximum(spread, 1e-6)
        counts = self.strength + answers.asked.sum(axis=0)[:, None]

        def step(state: Averages) -> tuple[Averages, float]:
            errors, scores = prior_error + answers.squared_errors(state[0]), state[0][seen]
            mean = scores.sum(axis=0) / max(len(scores), 1)
            parameters = Parameters(
                per_annotator={"precision": counts / errors},
                shared={"mean": mean},
                newcomer={"precision": self.strength / prior_error},
            )
            loss = (counts * np.log(errors)).sum() + self.shrinkage * ((scores - mean) ** 2).sum()
            return (self._average(answers, parameters), parameters), -loss / (2 * total)

        run = run_em(step, (voted, Parameters()), max_iter=self.max_iter, tol=self.tol)
        return with_history(self.predict(data, run.state[1]), run)

    def predict(self, data: Annotations, parameters: Parameters) -> Fit:
        return Fit(
            posterior=shares(data, self._average(YesOrNo.of(data), parameters)),
            parameters=parameters,
            annotator_columns={"precision": parameters["precision"].mean(axis=1)},
        )

    def _average(self, answers: "YesOrNo", parameters: Parameters) -> Floats:
        precision, yes = parameters["precision"], answers.yes
        total = self.shrinkage * parameters["mean"] + yes.votes(precision[yes.annotator, yes.label])
        return answers.with_gold(total / (self.shrinkage + answers.asked @ precision))


class YesOrNo(NamedTuple):
    """One yes or no per class from each annotator of an item, however often they labelled it."""

    yes: Annotations
    asked: Any
    """Sparse (item, annotator)."""

    @classmethod
    def of(cls, data: Annotations) -> "YesOrNo":
        changes = np.diff([data.item, data.annotator, data.label], prepend=-1).any(axis=0)
        return cls(data.take(np.asarray(changes)), data.seen_by(1).sign())

    def with_gold(self, scores: Floats) -> Floats:
        return np.where(self.yes.has_gold[:, None], shares(self.yes, scores), scores)

    def squared_errors(self, scores: Floats) -> Floats:
        """(annotator, class): every answer taken as a no, then put right where it was a yes."""
        yes, errors = self.yes, self.asked.T @ scores**2
        np.add.at(errors, (yes.annotator, yes.label), 1 - 2 * scores[yes.item, yes.label])
        return np.maximum(errors, 0)
