"""The posterior that answers are checked against.

It is the method's own, with two exceptions. Vote shares and other scores are no probabilities, so
the default method stands in for them, without the items' content. And that method's calibration
suits the labels but draws every annotator toward chance, so its model's raw posterior is used.
"""

import numpy as np

from annotrust.core import progress
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats
from annotrust.core.fit import Fit, Parameters
from annotrust.engine.shards import LocalShards, Shape, Shard, Shards, Sums
from annotrust.kinds.choice.measure import ChoiceMeasure
from annotrust.methods.auto import Auto
from annotrust.methods.frames.base import Context, Method


def audited_fit(measure: ChoiceMeasure) -> Fit:
    """The fit that answers are checked against, for annotations on this machine."""
    if (method := measure.method).probabilistic:
        return measure.fit
    data = measure.data
    prepare_posterior(shards := LocalShards(data, Auto().statistics(Shape.of(data))), method)
    raw = np.concatenate([shard.state["raw_correct"] for shard in shards.shards])
    return Fit(posterior=shards.posterior, raw_correct=raw).made_final(data)


def audited_shards(data: Annotations, fit: Fit, statistics: int) -> LocalShards:
    shards = LocalShards(data, statistics, fit.posterior)
    shards.scatter("raw_correct", by_annotation=fit.raw_correct)
    return shards


def prepare_posterior(shards: Shards, method: Method) -> None:
    """Make scored shards ready for the audit. Rulings are the caller's to put back."""
    if not method.probabilistic:
        with progress.stage("Auditing annotators"):
            shards.sweep(_score, Auto().learn(shards, Context()).parameters)


def chance_right(shard: Shard) -> Floats:
    """Per answer. Only a known answer makes a calibrated probability 0 or 1."""
    final = shard.posterior[shard.item, shard.votes.label].astype(float)
    return np.where((final > 0) & (final < 1), shard.state.get("raw_correct", final), final)


def class_chances(shard: Shard) -> Floats:
    """(item, class). What the answers leave goes to the other classes, as the posterior has it."""
    if "raw_correct" not in shard.state:
        return shard.posterior
    chances, cells = shard.posterior.copy(), (shard.item, shard.votes.label)
    chances[cells] = 0
    unvoted = chances.sum(axis=1)
    chances[cells] = right = chance_right(shard)
    left = np.maximum(1 + unvoted - chances.sum(axis=1), 0)
    chances *= np.divide(left, unvoted, out=np.zeros_like(left), where=unvoted > 0)[:, None]
    chances[cells] = right
    return chances


def _score(shard: Shard, parameters: Parameters) -> Sums:
    Auto().score(shard, parameters)
    return ()
