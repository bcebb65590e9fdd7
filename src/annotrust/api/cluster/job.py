"""A fit on a cluster: the method learns on the client, from sums that the workers make."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from annotrust.api.cluster.reading import SpreadAnnotations, read_spread, with_known_answers
from annotrust.api.cluster.result import ClusterResult
from annotrust.core import progress, scores
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Floats, Ints
from annotrust.core.errors import SettingError, UnsupportedDataError, preview
from annotrust.core.fit import Fit, Parameters
from annotrust.core.ids import locate
from annotrust.core.joining import only_items
from annotrust.engine.cluster import ClusterShards, connect
from annotrust.engine.shards import ClusterShard, Sums
from annotrust.io.read.options import BESIDE_ANSWERS, ReadOptions
from annotrust.io.read.tables.loading import paths_in
from annotrust.kinds.choice.kind import KIND
from annotrust.methods import REGISTRY, Method
from annotrust.methods.frames.base import Context
from annotrust.methods.frames.sharded import ShardedMethod
from annotrust.methods.trained import TrainedMethod
from annotrust.pipeline.jobs import AnyMeasure, Job
from annotrust.pipeline.reading import read_options

SAMPLE_ANNOTATIONS = 5_000_000
"""About the most that the client fetches, for a method that learns from content."""
EXCERPT_ITEMS = 20_000
"""About how many items the client fetches in order to compare the known ones with."""
LOCAL_OPTIONS = (
    *("annotator_like", "item_ids", "batch"),
    "annotators",
    "embeddings",
    "probabilities",
    "images",
    "format",
    "question",
    *BESIDE_ANSWERS,
)


class ClusterJob(Job):
    """`cleanup` stops a cluster that was started for this job, until the result takes it over."""

    def __init__(
        self,
        cleanup: ExitStack,
        annotations: Any,
        scheduler: Any,
        method: Method,
        earlier: TrainedMethod | None,
        *,
        items: Any,
        gold: Any,
        rulings: Any,
        repeats: Any = "distinct",
        **reading: Any,
    ) -> None:
        """Read onto the workers. `reading` has the other options of `read`."""
        _sharded(method)
        options = _options(reading)
        client, is_ours = connect(scheduler)
        if is_ours:
            cleanup.callback(client.close)
        with progress.stage("Reading"):
            self.spread = read_spread(client, annotations, items, gold, rulings, options, repeats)
        excerpt = self.spread.excerpt(0 if gold is None and rulings is None else EXCERPT_ITEMS)
        super().__init__(
            KIND,
            replace(excerpt, paths=tuple(paths_in(annotations, items, gold, rulings))),
            self.spread.n_items,
        )
        if earlier is not None:
            adopt = partial(KIND.codec.adopt, classes=earlier.classes)
            self.spread, self.data = self.spread.map(adopt), adopt(self.data)
        self.cleanup = cleanup
        self.attempts: list[tuple[Parameters, ClusterShards, Floats]] = []

    def attempt(self, method: Any, context: Context, seen: Annotations) -> Fit:
        method, spread = _sharded(method), self.spread
        del self.spread  # Or the workers would keep a second copy of any shard that moves.
        spread = spread.knowing(seen)
        shards = ClusterShards(*spread.filled(seen))
        n_items, *_, n_annotations = shards.shape
        share = min(method.sample_items / n_items, SAMPLE_ANNOTATIONS / n_annotations)
        sample = spread.sample(share if seen.content else 0)
        del spread
        learned = method.learn_with_sample(shards, sample, context)
        track_record = _score(shards, method, learned.parameters)
        self.spread = SpreadAnnotations(shards.held.map(attrgetter("data")))
        posterior = np.zeros((seen.n_items, seen.n_classes))
        for rows, part in shards.held.map(_posterior_of, seen.items).gather():
            posterior[rows] = part
        self.attempts.append((learned.parameters, shards, track_record))
        del self.attempts[2:]  # Any after the blind and the taught fit are folds.
        return method.as_fit(learned, posterior)

    def track_record(self, final: AnyMeasure) -> Floats:
        self.attempts = [each for each in self.attempts if each[0] is final.fit.parameters]
        return self.attempts[0][2]

    def deliver(self, result: Any) -> ClusterResult:
        """What the caller gets, given the `Result` for the items on this machine."""
        shards = self.attempts[0][1]
        if result.data.is_known.any():
            shards.sweep(_make_final, only_items(result.data, result.data.has_gold))
        return ClusterResult(_shards=shards, _outline=result, _cleanup=self.cleanup.pop_all())


def _posterior_of(shard: ClusterShard, items: pd.Index) -> tuple[Ints, Floats]:
    """The positions of those of `items` that are in this shard, and their posterior."""
    found = locate(items, shard.data.items)
    return np.flatnonzero(found >= 0), shard.posterior[found[found >= 0]]


def _make_final(shard: ClusterShard, known: Annotations) -> Sums:
    shard.data = with_known_answers(shard.data, known)
    shard.votes = shard.votes._replace(gold=shard.data.gold)
    fit = Fit(posterior=shard.posterior, reliability=shard.state.get("reliability"))
    if (reliability := fit.made_final(shard.data).reliability) is not None:
        shard.state["reliability"] = reliability
    return ()


def _sharded(method: Method) -> ShardedMethod:
    if isinstance(method, ShardedMethod):
        return method
    able = [name for name, kind in REGISTRY.items() if issubclass(kind, ShardedMethod)]
    raise UnsupportedDataError(
        f"{method.name} needs all the annotations on one machine, so it cannot run on a "
        f"cluster. These can: {', '.join(able)}."
    )


def _options(reading: dict[str, Any]) -> ReadOptions:
    if reading.get("format") == "long":
        del reading["format"]
    if given := [name for name in LOCAL_OPTIONS if reading.pop(name, None) is not None]:
        raise SettingError(
            f"{preview(given)} cannot be used on a cluster, which reads one row per annotation "
            "without its time, and takes all content from the items table."
        )
    options = read_options(**reading)
    if len(options.annotators) > 1:
        raise SettingError("A cluster reads one row per annotation. Name one annotator column.")
    return options


def _score(shards: ClusterShards, method: ShardedMethod, parameters: Parameters) -> Floats:
    """Leave the final scores in the shards, and return the model's track record."""
    with progress.stage("Scoring"):
        right, given, n_unscored = shards.sweep(_score_shard, method, parameters)
        if n_unscored:
            shards.sweep(_score_by_record, right, given)
    return np.column_stack([right, given])


def _score_shard(shard: ClusterShard, method: ShardedMethod, parameters: Parameters) -> Sums:
    data, found = shard.data, method.score(shard, parameters)
    shard.state |= {name: array for name, array in found._asdict().items() if array is not None}
    unscored = found.expected_accuracy is None
    right = shard.posterior[data.item, data.label] if unscored else shard.state["expected_accuracy"]
    return data.sum_by_annotator(right), data.per_annotator, int(unscored)


def _score_by_record(shard: ClusterShard, right: Floats, given: Any) -> Sums:
    """What `ChoiceMeasure.expected_accuracy` derives, from the records of all shards."""
    data = shard.data
    p_correct, who = shard.posterior[data.item, data.label], data.annotator
    crowd = right.sum() / given.sum()
    expected = scores.accuracy_elsewhere(p_correct, right[who], given[who], crowd)
    shard.state["expected_accuracy"] = expected
    return ()
