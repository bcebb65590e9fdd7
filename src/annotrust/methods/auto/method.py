"""`Auto`: the default method, which puts the steps of this package in order."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike, fspath

import numpy as np
from scipy.special import log_softmax

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Array, Floats, Ints
from annotrust.core.content import Content
from annotrust.core.errors import SettingError, check_choice, plural
from annotrust.core.fit import Fit, Parameters
from annotrust.engine.shards import ClusterShard, LocalShards, Shape, Shard, Shards, Sums, Votes
from annotrust.features.embedding import (
    count_cuts,
    cut_warnings,
    takes_images,
    unused_image_warnings,
    with_embeddings,
)
from annotrust.features.encoders import check_prompt
from annotrust.methods.auto import saved
from annotrust.methods.auto.calibration import Calibration, calibrate
from annotrust.methods.auto.content import ContentModel, ContentTerms, learn_content
from annotrust.methods.auto.counts import MAX_OWN_CELLS
from annotrust.methods.auto.crowd import fit_crowd
from annotrust.methods.auto.em import Assumptions, EMState
from annotrust.methods.auto.sampling import Sampled, apply_content
from annotrust.methods.auto.scoring import Scorer
from annotrust.methods.frames.base import Context
from annotrust.methods.frames.options import option
from annotrust.methods.frames.sharded import Learned, Scores, ShardedMethod
from annotrust.stats.shift import label_shift

STEPS = ("pooling", "classifier", "expertise", "dependence", "copies", "rules")
SAMPLE_ITEMS = 1_000_000
"""A regression on terms still gains from this many. An encoder is slow, and needs fewer."""


@dataclass(frozen=True, kw_only=True)
class Auto(ShardedMethod):
    """Pooled confusions, a cross-fitted classifier, reliability per item and honest confidence.

    `encoder` names a sentence-transformers model or a model for images, or its folder, whose
    embeddings join the built-in features. It reads `encoder_prompt` before each text, and runs on
    `device`, by default a GPU if there is one. `without` switches off any of `STEPS`, to see what
    each adds. docs/kinds/choice.md has the equations.

    As a `prior`, it carries over the annotators' confusions, how far they err together, and which
    are rules or copies. It learns from content afresh in each batch.

    >>> aggregate(frame, method=Auto(without=("dependence",))).items["difficulty"]
    """

    name = "auto"
    citation = (
        "annotrust, after Li et al. (2019), Modelling Instance-Level Annotator Reliability, and "
        "section 7.3 of Model-Based Machine Learning"
    )
    calibrated = True
    takes_prior = True
    tied_to_fit = saved.TIED_TO_FIT

    encoder: str | None = None
    encoder_prompt: str | None = None
    device: str | None = None
    without: tuple[str, ...] = ()
    max_iter: int = option(50, minimum=0)
    tol: float = option(2e-5, minimum=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        without = self.without or ()
        if not isinstance(without, list | tuple | set):
            without = str(without).split(",")
        object.__setattr__(self, "without", tuple(without))
        if isinstance(self.encoder, PathLike):
            object.__setattr__(self, "encoder", fspath(self.encoder))
        if not isinstance(self.encoder, str | None):
            raise SettingError(
                f"encoder must be a model's name or folder, not {type(self.encoder).__name__}. "
                "Pass vectors of your own as embeddings."
            )
        check_prompt(self.encoder_prompt, self.encoder)
        for step in self.without:
            check_choice("Each step in without", step, STEPS)

    @property
    def sample_items(self) -> int:
        return SAMPLE_ITEMS if self.encoder is None else SAMPLE_ITEMS // 5

    def fit(self, data: Annotations, context: Context) -> Fit:
        shards, state, content, terms = self._fit_locally(self._encoded(data), context)
        calibration = self._calibration(shards, state, context)
        counted = np.concatenate([shard.state["counted"] for shard in shards.shards])
        learned = _with_cuts(_learned(state, calibration, content), self._cuts(data.content))
        unused = unused_image_warnings(data.content, self.encoder)
        fit = self._conclude(shards, replace(learned, warnings=(*learned.warnings, *unused)))
        held_out = calibration.held_out() if context.holds_out else None
        return terms.onto(replace(fit, held_out=held_out, workings={"counted": counted}))

    def learn(self, shards: Shards, context: Context) -> Learned:
        state = self._fit_crowd(shards, context)
        return _learned(state, self._calibration(shards, state, context), None)

    def learn_with_sample(self, shards: Shards, sample: Annotations, context: Context) -> Learned:
        if not len(sample) or sample.n_classes == 1:
            return self.learn(shards, context)
        state = self._fit_crowd(shards, context)
        *_, content, terms = self._fit_locally(self._encoded(sample), context)
        assert content is not None
        sampled = Sampled(sample.items, sample.offsets, terms, content)
        state = apply_content(shards, state, sampled, self._encoded)
        learned = _learned(state, self._calibration(shards, state, context), content)
        if self.encoder is None:
            return learned
        return _with_cuts(learned, *shards.sweep(self._cuts_of_shard))

    def predict(self, data: Annotations, parameters: Parameters) -> Fit:
        shards, terms = self._shards(data), ContentTerms()
        learned = Learned(parameters=saved.for_new_items(parameters))
        if self._has_content(data) and (content := ContentModel.of(parameters)):
            terms = content.read(self._encoded(data))
            learned = _with_cuts(learned, self._cuts(data.content))
        terms.scatter(shards)
        raw = np.concatenate(list(shards.map((scorer := self._scorer(learned.parameters)).raw)))
        if (shift := label_shift(raw[data.per_item > 0], scorer.model.shares)).any():
            usual = scorer.model.prior.log_prior if terms.log_prior is None else terms.log_prior
            log_prior = np.broadcast_to(log_softmax(usual + shift, axis=-1), raw.shape)
            (terms := terms._replace(log_prior=log_prior.copy())).scatter(shards)
        return terms.onto(self._conclude(shards, learned))

    def score(self, shard: Shard, parameters: Parameters) -> Scores:
        return self._scorer(parameters).score(shard)

    def expected_accuracy(self, data: Annotations, parameters: Parameters) -> Floats | None:
        if not self._has_content(data) or (content := ContentModel.of(parameters)) is None:
            return None
        scorer, items = self._scorer(parameters), self._encoded(data).content
        return content.expected_accuracy(items, scorer.model, scorer.accuracy_offset)

    def contributions(self, data: Annotations, fit: Fit, items: Ints) -> Iterator[Floats]:
        state = {**fit.workings, "kin_share": data.kin_share}
        if fit.log_odds_shift is not None:
            state["shift"] = fit.log_odds_shift
        shard = Shard(Votes.from_data(data), data.n_annotators, fit.posterior, state).take(items)
        parameters = fit.parameters if "counted" in state else saved.for_new_items(fit.parameters)
        return self._scorer(parameters).explain(shard)

    def as_fit(self, learned: Learned, posterior: Floats) -> Fit:
        # The column is there from the start, since a cluster's tables take their layout from this.
        columns = {"difficulty": np.full(len(posterior), np.nan)}
        return replace(super().as_fit(learned, posterior), item_columns=columns)

    def statistics(self, shape: Shape) -> int:
        cells = shape.n_annotators * shape.n_classes**2
        return cells if cells <= MAX_OWN_CELLS else shape.n_classes**2

    def annotator_columns(self, parameters: Parameters) -> Mapping[str, Array]:
        is_rule = parameters["presumed_precision"] > 0
        return {"copy_group": parameters["copy_group"], "is_rule": is_rule}

    def _scorer(self, parameters: Parameters) -> Scorer:
        return saved.scorer(parameters, is_pooled="dependence" not in self.without)

    def _has_content(self, data: Annotations) -> bool:
        return bool(data.content) or takes_images(data.content, self.encoder)

    def _encoded(self, data: Annotations) -> Annotations:
        if self.encoder is None:
            return data
        content = with_embeddings(data.content, self.encoder, self.encoder_prompt, self.device)
        return replace(data, content=content)

    def _cuts(self, content: Content) -> Counter[int]:
        if self.encoder is None:
            return Counter()
        return count_cuts(content, self.encoder, self.encoder_prompt, self.device)

    def _cuts_of_shard(self, shard: ClusterShard) -> Sums:
        return (self._cuts(shard.data.content),)

    def _fit_crowd(self, shards: Shards, context: Context) -> EMState:
        earlier = saved.earlier(context.prior) if context.prior else None
        return fit_crowd(shards, earlier, self.without, self.max_iter, self.tol)

    def _fit_locally(
        self, data: Annotations, context: Context
    ) -> tuple[LocalShards, EMState, ContentModel | None, ContentTerms]:
        """Learn from the answers, and then from any content."""
        shards = self._shards(data)
        state = self._fit_crowd(shards, context)
        if not data.content or data.n_classes == 1:
            return shards, state, None, ContentTerms()
        return shards, *learn_content(data, shards, state, self.without)

    def _calibration(self, shards: Shards, state: EMState, context: Context) -> Calibration:
        earlier = saved.earlier(context.prior) if context.prior else None
        return calibrate(shards, state, earlier, pooled="dependence" not in self.without)


def _learned(state: EMState, calibration: Calibration, content: ContentModel | None) -> Learned:
    dependence, scorer = calibration.scorer.dependence, calibration.scorer
    details = {
        "error_correlation": dependence.correlation,
        "damping": 1 - scorer.power,
        "pseudo_counts": scorer.model.prior.row_weight,
    }
    if scorer.stack is not None:
        details["model_weight"] = scorer.stack.model
    return Learned(
        parameters=saved.parameters(state, calibration, content),
        history=state.history,
        converged=state.converged,
        details=details,
        warnings=tuple(_warnings(state.assumptions, has_gold=scorer.stack is not None)),
    )


def _with_cuts(learned: Learned, cuts: Counter[int]) -> Learned:
    return replace(learned, warnings=(*learned.warnings, *cut_warnings(cuts)))


def _warnings(assumptions: Assumptions, has_gold: bool) -> Iterator[str]:
    if (group := assumptions.copies.group).any():
        yield (
            f"{np.count_nonzero(group):,} annotators, in {plural(int(group.max()), 'group')}, "
            "agree with each other far more than their accuracy explains. Each group counts as "
            "about one annotator."
        )
    if n_rules := int(assumptions.is_rule.sum()):
        caution = "" if has_gold else " Without gold, their precision is largely presumed."
        yield (
            f"Found {plural(n_rules, 'labelling rule')}: annotators who give one class and skip "
            f"the other items.{caution}"
        )
