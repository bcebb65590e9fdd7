"""The default method for boxes, and its baseline."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from annotrust.core.annotations import NO_GOLD, Annotations
from annotrust.core.arrays import Bools, Floats, Ints, normalize, sum_by
from annotrust.core.boxes import MATCHING, TOUCHING, Boxes, BoxFit, Rectangles, one_to_one
from annotrust.core.fit import Fit, Parameters
from annotrust.engine.em import run_em
from annotrust.methods import auto as classes
from annotrust.methods.boxes.clusters import Clusters, cluster, medians, scatter, stray_share
from annotrust.methods.boxes.detection import Belief, Rates, Sightings, pooled
from annotrust.methods.boxes.parts import class_shares, parts_of
from annotrust.methods.frames.base import BaseMethod, Context
from annotrust.methods.frames.options import option
from annotrust.methods.specialists import ignored_classes, specialist_warnings, still_ignored
from annotrust.stats.calibration import FITTED, damping

PER_ANNOTATOR = Rates._fields[:3]
OF_CLASSES = "classes."
"""What starts the names of the parameters for the objects' classes."""


@dataclass(frozen=True, kw_only=True)
class BoxMethod(BaseMethod[Boxes, BoxFit]):
    """A way to aggregate boxes."""

    answer = Boxes.answer


@dataclass(frozen=True, kw_only=True)
class BoxVote(BoxMethod):
    """Cluster at an IoU of 0.5, and keep the median of each cluster that over half drew."""

    name = "box-vote"
    citation = "a majority vote on clusters of boxes"
    probabilistic = False

    def fit(self, data: Boxes, context: Context) -> BoxFit:
        return self.predict(data, Parameters())

    def predict(self, data: Boxes, parameters: Parameters) -> BoxFit:
        clusters, marks = cluster(data, MATCHING), data.marks
        ones, label = np.ones(len(marks.item)), clusters.labels(marks)
        boxes = Rectangles.between(clusters.item, medians(clusters, marks.corners, ones), label)
        share = clusters.total(ones) / data.per_unit[clusters.item]
        right = share[clusters.of_mark] * (marks.label == label[clusters.of_mark])
        return _as_fit(data, clusters, boxes, share, share > 0.5, right, np.zeros(data.n_items))


@dataclass(frozen=True, kw_only=True)
class Auto(BoxMethod):
    """Learn each annotator's misses, false boxes, tightness and mix-ups of classes.

    Boxes are clustered loosely. Having seen an image and not drawn a cluster is evidence against
    it. An object's corners are the median of its boxes, weighted by their annotators' tightness,
    and its class is decided as that of an item is. docs/kinds/boxes.md has the model.

    >>> crowd = annotrust.simulate.boxes(n_items=50)
    >>> annotrust.aggregate(crowd.annotations, answer="boxes").boxes
    """

    name = "auto"
    citation = "annotrust, after Branson, Van Horn and Perona (2017)"

    max_iter: int = option(100, minimum=1)
    tol: float = option(1e-4, minimum=0)

    def fit(self, data: Boxes, context: Context) -> BoxFit:
        clusters = cluster(data, TOUCHING)
        if (ignores := _ignored(data, clusters)).any():
            clusters = cluster(data, TOUCHING, ignores)
        looseness, true_class = _looseness(data, clusters), _true_classes(data, clusters)
        has_gold, is_true = data.has_gold[clusters.item], true_class != NO_GOLD
        shares = class_shares(data, ignores)
        sightings = Sightings(data, clusters, parts_of(data, clusters, ignores, shares))

        def step(rates: Rates) -> tuple[Rates, float]:
            real, unseen = sightings.believe(rates)
            own = real[has_gold] + 1e-300
            real[has_gold] = own / own.sum(axis=1, keepdims=True) * is_true[has_gold, None]
            learned = sightings.learn(Belief(real, unseen), rates)
            # Where nobody agrees, the likeliest story is that all boxes are false. It helps nobody.
            if data.has_gold.any() or sightings.credits_someone(sightings.believe(learned)):
                rates = learned
            return rates, float(real.sum() / max(clusters.size, 1))

        run = run_em(step, sightings.start(), max_iter=self.max_iter, tol=self.tol)
        votes = replace(_class_votes(data, clusters), gold=true_class)
        inner = replace(context, holds_out=False)
        named = classes.Auto().fit(votes, inner) if _has_choice(votes) else None
        of_classes = Parameters() if named is None else named.parameters
        own = {name: getattr(run.state, name) for name in PER_ANNOTATOR} | {"looseness": looseness}
        shared = {
            "plain": run.state.plain,
            "stray": stray_share(clusters, data.marks),
            "shares": shares,
        }
        parameters = Parameters(
            shared={k: np.array(v) for k, v in shared.items()} | _renamed(of_classes.shared),
            per_annotator={k: v[:-1] for k, v in own.items()}
            | {"ignores": ignores}
            | _renamed(of_classes.per_annotator),
            newcomer={k: v[-1:].reshape(()) for k, v in own.items()}
            | _renamed(of_classes.newcomer),
        )
        fit = _fused(sightings, parameters, named)
        return replace(
            fit,
            parameters=parameters,
            history=run.history,
            converged=run.converged,
            warnings=specialist_warnings(data, ignores),
        )

    def predict(self, data: Boxes, parameters: Parameters) -> BoxFit:
        clusters = cluster(data, TOUCHING, ignores := still_ignored(data, parameters))
        of_classes = Parameters(
            **{k: _of_classes(arrays) for k, arrays in vars(parameters).items()}
        )
        votes = _class_votes(data, clusters)
        can_tell = of_classes.shared and _has_choice(votes)
        named = classes.Auto().predict(votes, of_classes) if can_tell else None
        parts = parts_of(data, clusters, ignores, parameters["shares"])
        return _fused(Sightings(data, clusters, parts), parameters, named)


def _fused(sightings: Sightings, parameters: Parameters, named: Fit | None) -> BoxFit:
    data, clusters, parts = sightings.data, sightings.clusters, sightings.parts
    marks = data.marks
    hit, false, objects = (np.append(parameters[k], parameters.newcomer[k]) for k in PER_ANNOTATOR)
    belief = sightings.believe(Rates(hit, false, objects, float(parameters["plain"])))
    odds, own = special.logit(belief.real.sum(axis=1).clip(0, 1)), clusters.of_mark
    real = special.expit(odds / damping(parts.saw.sum(axis=1))[parts.of_cluster])
    chances = np.ones((clusters.size, 1)) if named is None else named.posterior
    if named is not None and parameters["ignores"].any():
        # Only mix-ups are then seen beside another class, so they seem to be the rule.
        is_given = np.zeros(chances.shape, bool)
        is_given[own, marks.label] = True
        chances = normalize(chances * is_given)
    weight = (data.kin_share / np.sqrt(parameters["looseness"][data.annotator]))[data.is_mark]
    corners = medians(clusters, marks.corners, weight)
    boxes = Rectangles.between(clusters.item, corners, chances.argmax(axis=1))
    # All of its boxes may be astray, and even where they agree the truth may be drawn otherwise.
    astray = parameters["stray"] ** sightings.drew.sum(axis=1).clip(1)
    placed = real * (1 - astray) * (1 - FITTED["spans"]["shared"])
    probability = placed * chances.max(axis=1, initial=0)
    unlisted = sum_by(parts.item, belief.unseen.sum(axis=1), data.n_items)
    unlisted += sum_by(clusters.item, real - probability, data.n_items)
    right = placed[own] * chances[own, marks.label.clip(max=chances.shape[1] - 1)]
    return _as_fit(data, clusters, boxes, probability, real > 0.5, right, unlisted)


def _as_fit(
    data: Boxes,
    clusters: Clusters,
    boxes: Rectangles,
    probability: Floats,
    chosen: Any,
    right: Floats,
    unlisted: Floats,
) -> BoxFit:
    """`right` is each box's chance of being right, provided that it matches its cluster's."""
    reliability = np.zeros(len(data))
    reliability[data.is_mark] = right * (data.marks.iou(boxes.take(clusters.of_mark)) >= MATCHING)
    return BoxFit(
        boxes=np.column_stack(boxes).astype(float).round(8),
        probability=probability,
        chosen=chosen,
        unlisted=unlisted,
        reliability=reliability,
    )


def _ignored(data: Boxes, clusters: Clusters) -> Bools:
    is_true = (_true_classes(data, clusters) != NO_GOLD)[clusters.of_mark]
    is_false = data.has_gold[data.marks.item] & ~is_true
    return ignored_classes(data, clusters.of_mark, is_true, is_false)


def _looseness(data: Boxes, clusters: Clusters) -> Floats:
    """Each annotator's variance of a corner, in units of the object's size, and the crowd's."""
    who, n = data.annotator[data.is_mark], data.n_annotators
    variance: Floats = np.ones(n + 1)
    for _ in range(3):
        square, others = scatter(clusters, data.marks, 1 / variance[who])
        # The others' mean has a variance too, so only a share of the distance is one's own.
        own = square * variance[who] * others / (variance[who] * others + 1)
        usual = float(own.mean()) if len(own) else 0
        variance = pooled(sum_by(who, own, n), sum_by(who, others > 0, n), usual) + 1e-9
    return variance


def _true_classes(data: Boxes, clusters: Clusters) -> Ints:
    """Per cluster, the class of the gold box that it is of, or `NO_GOLD`."""
    marks, ones = data.marks, np.ones(len(clusters.of_mark))
    means = clusters.total(marks.corners) / clusters.total(ones)[:, None]
    gold = data.known_marks
    pairs = Rectangles.between(clusters.item, means, clusters.item).overlaps(gold, TOUCHING)
    return np.append(gold.label, NO_GOLD)[one_to_one(*pairs, clusters.size)].astype(np.int32)


def _class_votes(data: Boxes, clusters: Clusters) -> Annotations:
    votes = clusters.of_mark.astype(np.int32), data.annotator[data.is_mark], data.marks.label
    coded = Annotations.coded(data, *votes, pd.RangeIndex(clusters.size), data.classes)
    return replace(coded, roster=data.roster)


def _has_choice(votes: Annotations) -> bool:
    return votes.n_classes > 1 and len(votes) > 0


def _renamed(arrays: Any) -> dict[str, Any]:
    return {OF_CLASSES + name: array for name, array in arrays.items()}


def _of_classes(arrays: Any) -> dict[str, Any]:
    return {k.removeprefix(OF_CLASSES): v for k, v in arrays.items() if k.startswith(OF_CLASSES)}
