"""`Auto`: the default method, which puts the steps of this package in order."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Array, Floats
from annotrust.core.content import Content
from annotrust.core.errors import check_choice
from annotrust.core.fit import Fit, Parameters
from annotrust.engine.shards import Shape, Shard, Shards
from annotrust.methods.auto import kernels, saved, steps
from annotrust.methods.auto.content import ContentModel, learn_content
from annotrust.methods.auto.crowd import Crowd
from annotrust.methods.auto.tallies import MAX_OWN_CELLS
from annotrust.methods.base import Context
from annotrust.methods.sharded import Learned, Scores, ShardedMethod

STEPS = ("pooling", "classifier", "expertise", "dependence", "copies", "rules")


@dataclass(frozen=True, kw_only=True)
class Auto(ShardedMethod):
    """Pooled confusions, a cross-fitted classifier, reliability per item and honest confidence.

    `encoder` names a sentence-transformers model, or its folder, whose embeddings join the
    built-in text features; it runs on `device`, by default a GPU if there is one. `without`
    switches off any of `STEPS`, to see what each adds.
    """

    name = "auto"
    citation = (
        "annotrust, after Li, Myrman, Mu and Ananiadou (2019) and Winn et al., "
        "Model-Based Machine Learning, section 7.3"
    )
    takes_prior = True

    encoder: str | None = None
    device: str | None = None
    without: tuple[str, ...] = ()
    max_iter: int = 50
    tol: float = 2e-5

    def __post_init__(self) -> None:
        super().__post_init__()
        without = self.without.split(",") if isinstance(self.without, str) else self.without
        object.__setattr__(self, "without", tuple(without))
        for step in self.without:
            check_choice("Each step in without", step, STEPS)

    def learn(self, shards: Shards, context: Context) -> Learned:
        return self._finish(self._learn_crowd(shards, context), None)

    def fit(self, data: Annotations, context: Context) -> Fit:
        shards = self._shards(data)
        crowd, content = self._learn_crowd(shards, context), None
        if data.content and data.n_classes > 1:
            data = replace(data, content=self._encoded(data.content))
            content = learn_content(data, shards, crowd, self.without, self.max_iter)
        learned = self._finish(crowd, content)
        held_out = crowd.calibration.cross_fitted(*crowd.judge_gold()) if crowd.n_gold else None
        return replace(self._conclude(shards, learned), held_out=held_out)

    def predict(self, data: Annotations, parameters: Parameters) -> Fit:
        shards = self._shards(data)
        if data.content and (model := ContentModel.of(parameters)):
            content = self._encoded(data.content)
            features = model.space.transform(content)
            shards.scatter("shift", by_annotation=model.shift(features, data.item, data.annotator))
            if (log_prior := model.log_prior(content, features)) is not None:
                shards.scatter("log_prior", by_item=log_prior)
        return self._conclude(shards, Learned(parameters=parameters))

    def score(self, shard: Shard, parameters: Parameters) -> Scores:
        panel, posterior, gold = saved.panel(parameters), shard.posterior, shard.votes.gold
        shard.state["voice"] = saved.copies(parameters).voices(shard)
        expected_accuracy, _ = kernels.foresee(panel, steps.batch_of(shard, panel), posterior)
        steps.log_joint(shard, panel, np.arange(len(posterior)), out=posterior)
        saved.calibration(parameters).apply(posterior)
        known = np.flatnonzero(gold >= 0)
        posterior[known] = 0
        posterior[known, gold[known]] = 1
        return Scores(expected_accuracy)

    def expected_accuracy(self, data: Annotations, parameters: Parameters) -> Floats | None:
        if not data.content or (model := ContentModel.of(parameters)) is None:
            return None
        return None

    def statistics(self, shape: Shape) -> int:
        cells = shape.n_annotators * shape.n_classes
        return min(cells * shape.n_classes, MAX_OWN_CELLS) + 2 * cells

    def annotator_columns(self, parameters: Parameters) -> Mapping[str, Array]:
        return {}

    def _learn_crowd(self, shards: Shards, context: Context) -> Crowd:
        earlier = saved.tallies(context.prior) if context.prior else None
        crowd = Crowd(shards, earlier, self.without, self.tol)
        crowd.settle(self.max_iter)
        if crowd.review():
            crowd.settle(self.max_iter)
        return crowd

    def _finish(self, crowd: Crowd, content: ContentModel | None) -> Learned:
        crowd.weigh_gold(self.max_iter)
        calibration = crowd.calibration
        if crowd.n_gold:
            calibration = calibration.tuned(*crowd.judge_gold())
        details: dict[str, Any] = {
            "error_correlation": float(crowd.dependence.correlation),
            "se": float(crowd.dependence.standard_error),
            "damping": float(calibration.damping),
            "n_rules": int(crowd.is_rule.sum()),
            "n_copies": int(np.count_nonzero(crowd.copies.group)),
        }
        parameters = saved.parameters(crowd, calibration, content)
        return Learned(
            parameters=parameters, history=crowd.history, converged=crowd.converged, details=details
        )

    def _encoded(self, content: Content) -> Content:
        if self.encoder is None:
            return content
        from annotrust.features.encoders import encode

        texts = [content.parts()[kind] for kind in ("text", "text_pair") if kind in content.parts()]
        vectors = [encode(list(text), self.encoder, device=self.device) for text in texts]
        return replace(content, embeddings=np.hstack(vectors))
