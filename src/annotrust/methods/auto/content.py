"""What `auto` learns from content: a prior for each item, and who is good at which subject."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core import progress
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Array, Floats
from annotrust.core.content import Content
from annotrust.core.errors import InputError
from annotrust.core.fit import Fit, Parameters
from annotrust.core.voices import one_per_voice
from annotrust.engine.shards import LocalShards, Shard
from annotrust.features import Features, FeatureSpace
from annotrust.features.duplicates import DuplicateItems
from annotrust.features.space import View
from annotrust.features.subjects import Subjects
from annotrust.methods.auto.annotators import AnnotatorModel
from annotrust.methods.auto.classifier import Blend, Classifier
from annotrust.methods.auto.crowd import ready_for_content
from annotrust.methods.auto.difficulty import fitted_accuracy
from annotrust.methods.auto.em import EMState, em_round, fit_confusions
from annotrust.methods.auto.expertise import MAX_SHIFT, Expertise
from annotrust.methods.auto.likelihood import ShardArrays, weigh_items

ROUNDS, EXPERTISE_STEPS = 3, 3
"""Alternations of content and crowd, and Newton steps in each. More of either changes little."""
OWN_MODEL = "probabilities"


class ContentTerms(NamedTuple):
    """What the content says about some items and their annotations."""

    log_prior: Floats | None = None
    ease: Floats | None = None
    """Per item, what it adds to everyone's log odds of being right."""
    shift: Floats | None = None
    """Per annotation, what the item's subject adds to that annotator's."""

    def arrays(self) -> dict[str, Floats]:
        """The arrays that are set, by their names in a shard's state."""
        return {name: array for name, array in self._asdict().items() if array is not None}

    def onto(self, fit: Fit) -> Fit:
        """`fit`, with what it takes to explain its items again."""
        prior = {} if self.log_prior is None else {"log_prior": self.log_prior}
        return replace(fit, workings={**fit.workings, **prior}, log_odds_shift=self.shift)

    def scatter(self, shards: LocalShards) -> None:
        shards.scatter("log_prior", by_item=self.log_prior)
        shards.scatter("ease", by_item=self.ease)
        shards.scatter("shift", by_annotation=self.shift)


class ContentModel(NamedTuple):
    """The fits to all items, which are only ever applied to new ones."""

    space: FeatureSpace
    weights: Mapping[str, Floats]
    """Per view, (feature, class)."""
    sources: tuple[str, ...]
    blend: Blend
    subjects: Subjects
    expertise: Floats
    """(annotator, subject)."""
    ease: Mapping[str, Floats]
    """Per view, a weight per feature."""

    def as_parameters(self) -> Parameters:
        shared: dict[str, Array] = {
            **self.space.arrays(),
            **{f"classifier.{view}": weights for view, weights in self.weights.items()},
            **{f"ease.{view}": weights for view, weights in self.ease.items()},
            "subjects.centres": self.subjects.centres,
            "subjects.mean": self.subjects.mean,
            "subjects.axes": self.subjects.axes,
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
            subjects=Subjects(
                *(parameters[f"subjects.{name}"] for name in ("centres", "mean", "axes"))
            ),
            expertise=parameters["expertise"],
            ease={s: parameters[f"ease.{s}"] for s in sources if f"ease.{s}" in parameters},
        )

    def read(self, data: Annotations) -> ContentTerms:
        features = self.space.transform(data.content)
        subjects = self.subjects.transform(features.dense)
        shift = np.einsum("nd,nd->n", subjects[data.item], self.expertise[data.annotator])
        log_prior, ease = self._log_prior(data.content, features), self._ease(features)
        return ContentTerms(log_prior, ease, shift.clip(-MAX_SHIFT, MAX_SHIFT))

    def expected_accuracy(self, content: Content, model: AnnotatorModel, offset: Floats) -> Floats:
        """(item, annotator): the chance of a right answer, before any answer is seen."""
        features = self.space.transform(content)
        log_prior = self._log_prior(content, features)
        prior = np.exp(model.prior.log_prior[None] if log_prior is None else log_prior)
        shift = self.subjects.transform(features.dense) @ self.expertise.T
        shift = shift.clip(-MAX_SHIFT, MAX_SHIFT) + self._ease(features)[:, None] + offset
        expected = np.zeros_like(shift)
        for share, accuracy in zip(prior.T, model.accuracies().T, strict=True):
            expected += share[:, None] * scipy.special.expit(scipy.special.logit(accuracy) + shift)
        return expected

    def _ease(self, features: Features) -> Floats:
        views = _views(features)
        parts = (views[name] @ weights for name, weights in self.ease.items())
        return sum(parts, np.zeros(len(features.dense)))

    def _log_prior(self, content: Content, features: Features) -> Floats | None:
        if not self.sources:
            return None
        if OWN_MODEL in self.sources and content.probabilities is None:
            raise InputError(
                "The model learned from your own model's probabilities, which these items lack. "
                "Pass them as probabilities (--probabilities)."
            )
        views = _views(features)
        scores = {name: views[name] @ weights for name, weights in self.weights.items()}
        scores |= _own_scores(content)
        return self.blend.log_prior({source: scores[source] for source in self.sources})


def learn_content(
    data: Annotations, shards: LocalShards, state: EMState, without: Collection[str]
) -> tuple[EMState, ContentModel, ContentTerms]:
    """Alternate between content and crowd. The terms are cross-fitted, and are left in `shards`."""
    state = ready_for_content(shards, state)
    # Without a second opinion, nothing shows on which items an annotator goes wrong.
    per_item = "expertise" not in without and not state.assumptions.lone_votes
    with progress.stage("Learning from content", ROUNDS + 1) as advance:
        (space, features), duplicates = FeatureSpace.fit(data.content), DuplicateItems.of(data)
        views, known = {} if "classifier" in without else _views(features), data.per_item > 0
        outside, known = _own_scores(data.content), known | data.has_gold
        classifier = Classifier(views, outside, known, duplicates, data.n_classes)
        subjects, is_rule = Subjects.fit(features.dense), state.assumptions.is_rule
        is_repeat = duplicates.is_repeat | ~one_per_voice(data.item, data.annotator)
        expertise = Expertise(data, subjects.transform(features.dense), is_rule, is_repeat)
        terms, ease_weights = ContentTerms(), dict[str, Floats]()
        advance()
        for _ in range(ROUNDS):
            if classifier.sources:
                evidence = np.concatenate([*shards.map(_evidence, state.model)])
                terms = terms._replace(
                    log_prior=classifier.fit(evidence, state.model.prior.log_prior)
                )
                terms.scatter(shards)
                state = fit_confusions(shards, state)
            for _ in range(EXPERTISE_STEPS if per_item else 0):
                expertise.step(*_found_and_fitted(data, shards, state.model))
                terms = terms._replace(shift=expertise.shift)
                terms.scatter(shards)
                state, _ = em_round(shards, state)
            advance()
        if per_item and classifier.ridges:
            found, fitted = _found_and_fitted(data, shards, state.model)
            # One Newton step from 0 for each item's log odds, at the items' mean information.
            information = np.sum(fitted * (1 - fitted)) / known.sum() + 1e-9
            ease, ease_weights = classifier.regress(data.sum_by_item(found - fitted) / information)
            terms = terms._replace(ease=ease)
            terms.scatter(shards)
    blend = classifier.weights, classifier.sources, classifier.blend
    return state, ContentModel(space, *blend, subjects, expertise.weights, ease_weights), terms


def _views(features: Features) -> Mapping[str, View]:
    """Terms are so many that they fit noise too, so their main directions get a model as well."""
    return {**features.views, **({"dense": features.dense} if "terms" in features.views else {})}


def _own_scores(content: Content) -> dict[str, Floats]:
    """The user's own model as a source of scores: centred logs, and 0 where it says nothing."""
    if content.probabilities is None:
        return {}
    logs = np.log(content.probabilities + 1e-3)
    return {OWN_MODEL: np.nan_to_num(logs - logs.mean(axis=1, keepdims=True))}


def _evidence(shard: Shard, model: AnnotatorModel) -> Floats:
    """Per item and class, the log likelihood of the votes. Gold rules the other classes out."""
    evidence, gold = np.empty_like(shard.posterior), shard.votes.gold[:, None]
    weigh_items(shard, model, ShardArrays.of(shard, model), evidence)
    return np.where(gold < 0, evidence, np.where(gold == np.arange(shard.n_classes), 0, -50))


def _found_and_fitted(
    data: Annotations, shards: LocalShards, model: AnnotatorModel
) -> tuple[Floats, Floats]:
    """Per annotation: the chance that it is right, and its annotator's accuracy on such an item."""
    fitted = shards.map(fitted_accuracy, model)
    return shards.posterior[data.item, data.label], np.concatenate([*fitted])
