"""What `auto` learns from content: a prior for each item, and who is good at which subject."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core import progress
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Array, Floats
from annotrust.core.content import Content
from annotrust.core.errors import InputError
from annotrust.core.fit import Parameters
from annotrust.engine.shards import LocalShards, Shard
from annotrust.features import Features, FeatureSpace
from annotrust.methods.auto import kernels, steps
from annotrust.methods.auto.classifier import Blend, DenseRidge, SparseRidge
from annotrust.methods.auto.crowd import Crowd
from annotrust.methods.auto.expertise import MAX_SHIFT, Expertise
from annotrust.methods.auto.kernels import Panel

ROUNDS = 3
EXPERTISE_STEPS = 3
MIN_ITEMS = 10
OWN_MODEL = "probabilities"


class ContentModel(NamedTuple):
    """The fits to all items, which are only ever applied to new ones."""

    space: FeatureSpace
    weights: Mapping[str, Floats]
    """Per view, (feature, class)."""
    sources: tuple[str, ...]
    blend: Blend
    expertise: Floats
    """(annotator, dense feature)."""

    def as_parameters(self) -> Parameters:
        shared: dict[str, Array] = {
            **self.space.arrays(),
            **{f"classifier.{view}": weights for view, weights in self.weights.items()},
            "blend.sources": np.array(self.sources, dtype=str),
            "blend.scales": self.blend.scales,
            "blend.bias": self.blend.bias,
        }
        return Parameters(shared=shared, per_annotator={"expertise": self.expertise})

    @classmethod
    def of(cls, parameters: Parameters) -> ContentModel | None:
        if "expertise" not in parameters:
            return None
        sources = tuple(parameters["blend.sources"].tolist())
        return cls(
            space=FeatureSpace.from_arrays(parameters.shared),
            weights={s: parameters[f"classifier.{s}"] for s in sources if s != OWN_MODEL},
            sources=sources,
            blend=Blend(parameters["blend.scales"], parameters["blend.bias"]),
            expertise=parameters["expertise"],
        )

    def log_prior(self, content: Content, features: Features) -> Floats | None:
        if not self.sources:
            return None
        if OWN_MODEL in self.sources and content.probabilities is None:
            raise InputError(
                "The model learned from your own model's probabilities, which these items lack. "
                "Pass them as probabilities (--probabilities)."
            )
        scores = {view: features.views[view] @ weights for view, weights in self.weights.items()}
        scores |= _own_scores(content)
        return self.blend.log_prior({source: scores[source] for source in self.sources})

    def shift(self, features: Features, item: Array, annotator: Array) -> Floats:
        shift = np.einsum("nd,nd->n", features.dense[item], self.expertise[annotator])
        return np.asarray(shift.clip(-MAX_SHIFT, MAX_SHIFT))


def learn_content(
    data: Annotations, shards: LocalShards, crowd: Crowd, without: Collection[str], max_iter: int
) -> ContentModel | None:
    """Alternate between content and crowd, leaving cross-fitted priors and shifts in `shards`."""
    known = (data.per_item > 0) | data.has_gold
    with progress.stage("Learning from content", ROUNDS + 1) as advance:
        space, features = FeatureSpace.fit(data.content)
        ridges = {
            name: (SparseRidge if scipy.sparse.issparse(view) else DenseRidge)(view, known)
            for name, view in features.views.items()
            if view.shape[1] and "classifier" not in without
        }
        expertise = Expertise(data, features.dense)
        weights: dict[str, Floats] = {}
        scores = _own_scores(data.content)
        blend = Blend(np.zeros(0), np.zeros(data.n_classes))
        advance()
        for _ in range(ROUNDS):
            evidence = np.concatenate([*shards.map(_evidence, crowd.panel)])
            targets = (shards.posterior - shards.posterior[known].mean(axis=0)) * known[:, None]
            for name, ridge in ridges.items():
                scores[name], weights[name] = ridge.fit(targets)
            if scores:
                blend = Blend.fit(scores, evidence, known)
                shards.scatter("log_prior", by_item=blend.log_prior(scores))
                crowd.settle(max_iter)
            for _ in range(0 if "expertise" in without else EXPERTISE_STEPS):
                fitted = np.concatenate([*shards.map(_fitted_accuracy, crowd.panel)])
                expertise.step(shards.posterior[data.item, data.label], fitted)
                shards.scatter("shift", by_annotation=expertise.shift)
                crowd.settle(2)
            advance()
    return ContentModel(space, weights, tuple(scores), blend, expertise.weights)


def _own_scores(content: Content) -> dict[str, Floats]:
    """The user's own model as a source of scores: centred logs, and 0 where it says nothing."""
    if content.probabilities is None:
        return {}
    logs = np.log(content.probabilities + 1e-3)
    return {OWN_MODEL: np.nan_to_num(logs - logs.mean(axis=1, keepdims=True))}


def _evidence(shard: Shard, panel: Panel) -> Floats:
    """Per item and class, the log likelihood of the votes. Gold rules the other classes out."""
    evidence, gold = np.empty_like(shard.posterior), shard.votes.gold[:, None]
    items = np.arange(len(evidence))
    kernels.weigh_items(panel, steps.batch_of(shard, panel), items, shard.posterior, evidence)
    return np.where(gold < 0, evidence, np.where(gold == np.arange(shard.n_classes), 0, -50))


def _fitted_accuracy(shard: Shard, panel: Panel) -> Floats:
    return kernels.foresee(panel, steps.batch_of(shard, panel), shard.posterior)[1]
