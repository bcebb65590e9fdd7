"""Methods that only ever look at one shard of items at a time, and so can run on a cluster."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from annotrust.core import progress
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Array, Floats
from annotrust.core.fit import Fit, Parameters
from annotrust.engine.em import EMRun
from annotrust.engine.shards import LocalShards, Shape, Shard, Shards
from annotrust.methods.frames.base import Context, Method


@dataclass(frozen=True, kw_only=True)
class Learned:
    """The part of a `Fit` that does not grow with the number of items."""

    parameters: Parameters
    history: tuple[float, ...] = ()
    converged: bool = True
    evidence: float | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


class Scores(NamedTuple):
    """A shard's scores per annotation. Those left as None are derived."""

    expected_accuracy: Floats | None = None
    reliability: Floats | None = None
    difficulty: Floats | None = None
    """Per item, if the method has it."""
    raw_correct: Floats | None = None


@dataclass(frozen=True, kw_only=True)
class ShardedMethod(Method):
    """`learn` from sums over shards, then `score` each shard by itself."""

    @property
    def sample_items(self) -> int:
        """The most items that `learn_with_sample` has a use for."""
        return 0

    @property
    def has_evidence(self) -> bool:
        """Whether its objective is a lower bound on the log evidence, per annotation."""
        return False

    @abstractmethod
    def learn(self, shards: Shards, context: Context) -> Learned:
        """Find the parameters, touching the data only through `shards.sweep`."""

    def learn_with_sample(self, shards: Shards, sample: Annotations, context: Context) -> Learned:
        """`learn` from `ClusterShard`s, given a copy of some of their items with their content."""
        return self.learn(shards, context)

    @abstractmethod
    def score(self, shard: Shard, parameters: Parameters) -> Scores:
        """Set `shard.posterior`, and return the scores of its annotations."""

    def statistics(self, shape: Shape) -> int:
        """About how many numbers a sweep returns per shard."""
        return shape.n_annotators * shape.n_classes

    def confusions(self, parameters: Parameters) -> Floats | None:
        """(annotator, true, given), if the method has them."""
        return None

    def annotator_columns(self, parameters: Parameters) -> Mapping[str, Array]:
        """The method's own scores for the table of annotators."""
        return {}

    def as_fit(self, learned: Learned, posterior: Floats) -> Fit:
        """All of a `Fit` but the scores of annotations."""
        return Fit(
            posterior=posterior,
            confusions=self.confusions(learned.parameters),
            annotator_columns=self.annotator_columns(learned.parameters),
            **vars(learned),
        )

    def _learned(
        self, run: EMRun[Any], parameters: Parameters, shards: Shards, context: Context
    ) -> Learned:
        # After an earlier fit, the bound would mix this batch with the earlier ones.
        is_bound = self.has_evidence and context.prior is None and run.history
        return Learned(
            parameters=parameters,
            history=run.history,
            converged=run.converged,
            evidence=run.history[-1] * shards.shape.n_annotations if is_bound else None,
        )

    def fit(self, data: Annotations, context: Context) -> Fit:
        shards = self._shards(data)
        return self._conclude(shards, self.learn(shards, context))

    def predict(self, data: Annotations, parameters: Parameters) -> Fit:
        return self._conclude(self._shards(data), Learned(parameters=parameters))

    def _shards(self, data: Annotations) -> LocalShards:
        shape = Shape.of(data)
        return LocalShards(data, self.statistics(shape))

    def _conclude(self, shards: LocalShards, learned: Learned) -> Fit:
        scores = []
        with progress.stage("Scoring", len(shards.shards)) as advance:
            for part in shards.map(self.score, learned.parameters):
                scores.append(part)
                advance()
        expected_accuracy, reliability, difficulty, raw_correct = (
            None if parts[0] is None else np.concatenate(parts)
            for parts in zip(*scores, strict=True)
        )
        fit = self.as_fit(learned, shards.posterior)
        columns = {} if difficulty is None else {"difficulty": difficulty}
        fit = replace(fit, item_columns=columns, raw_correct=raw_correct)
        return replace(fit, expected_accuracy=expected_accuracy, reliability=reliability)
