"""EM for the annotators' confusions, from sums over shards. The posterior lives in the shards."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annotrust.core.arrays import Bools, Floats, normalize
from annotrust.core.voices import one_per_voice
from annotrust.engine.em import run_em
from annotrust.engine.lanes import add_at
from annotrust.engine.shards import Shard, Shards, Sums
from annotrust.methods.auto.annotators import AnnotatorModel
from annotrust.methods.auto.copies import Copies
from annotrust.methods.auto.counts import SoftCounts, blank_counts, sums_of
from annotrust.methods.auto.likelihood import ShardArrays, count_items, e_step
from annotrust.methods.auto.pooling import Batches, CrowdPrior, class_shares

VOTE_PULL, PULL_WITH_CONTENT = 0.3, 0.1
"""What each vote adds to the log odds of its class, during EM alone. Where annotators hardly agree,
many fits are about as likely, and this makes EM end near the vote. Content steadies it too."""
SETTLED = 0.01
"""Where there are too many classes for a table per annotator, later rounds leave an item's other
classes out once they have less probability than this. Its final probabilities have them all."""
LONE_VOTE_SMOOTHING = 0.12
LONE_VOTE_ROUNDS = 2
"""With one label per item, noise and a weak classifier look alike. So such labels start out nearly
always right, and EM is not let far."""


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """What is decided outside EM."""

    given: Floats
    """(annotator, class): how many answers."""
    copies: Copies
    presumed_precision: Floats
    """Per annotator; 0 for anyone who is not a rule."""
    own_tables: bool
    row_weight: float | None
    """How many answers the crowd lends to a row of confusions. None lends next to nothing."""
    earlier: SoftCounts | None
    vote_pull: float = VOTE_PULL
    lone_votes: bool = False
    """Whether items with one vote count. Such a vote can only agree with itself or the content."""

    @property
    def is_rule(self) -> Bools:
        return self.presumed_precision > 0

    @property
    def is_ordinary(self) -> Bools:
        """Everyone but rules and surplus copies, whose dependence is allowed for in other ways."""
        return ~self.is_rule & self.copies.representatives()


@dataclass(frozen=True, kw_only=True)
class EMState:
    """Where EM stands. It matches the posterior in the shards."""

    assumptions: Assumptions
    counts: SoftCounts
    """The counts of these shards alone, without those of an earlier fit."""
    max_iter: int
    tol: float
    history: tuple[float, ...] = ()
    converged: bool = True

    @cached_property
    def model(self) -> AnnotatorModel:
        """The M step."""
        given, counts = self.assumptions, self.counts
        if given.earlier is not None:
            counts = counts.plus(given.earlier)
        log_prior = np.log(class_shares(counts))
        prior = CrowdPrior.weak(log_prior)
        if given.row_weight is not None:
            prior = CrowdPrior.of(counts, given.row_weight, log_prior)
        batches = Batches.alike()
        if given.own_tables and not given.lone_votes:
            # That a rule fires on items of its own class is counted already, as its precision.
            seen = self.counts.seen() * ~given.is_rule[:, None]
            batches = Batches.of(seen, class_shares(counts))
        model = AnnotatorModel.of(
            counts, prior, batches, given.own_tables, given.presumed_precision
        )
        return model._replace(vote_pull=given.vote_pull, lone_share=float(bool(given.earlier)))

    def assuming(self, **changes: object) -> "EMState":
        return replace(self, assumptions=replace(self.assumptions, **changes))  # type: ignore[arg-type]


def start_from_vote(shards: Shards, assumptions: Assumptions, max_iter: int, tol: float) -> EMState:
    """Set the posterior to the shares of a vote, and count it."""
    given = assumptions.given
    # Someone whose answer never varies starts with next to no say, or a few such could win.
    variety = 1 - (normalize(given + 0.5 / given.shape[1]) ** 2).sum(axis=1)
    weight = np.where(assumptions.is_rule, 0.5, variety + 1e-6)
    settings = assumptions.copies, assumptions.is_rule, assumptions.lone_votes
    counts = SoftCounts.of(*shards.sweep(_start, weight, assumptions.own_tables, *settings))
    return EMState(assumptions=assumptions, counts=counts, max_iter=max_iter, tol=tol)


def fit_confusions(shards: Shards, state: EMState) -> EMState:
    """Run EM until the likelihood of each item, judged by the others, stops changing."""
    cut_short = state.assumptions.lone_votes
    max_iter = min(state.max_iter, LONE_VOTE_ROUNDS) if cut_short else state.max_iter
    run = run_em(lambda state: em_round(shards, state), state, max_iter=max_iter, tol=state.tol)
    history = state.history + run.history
    return replace(run.state, history=history, converged=run.converged or cut_short)


def em_round(shards: Shards, state: EMState) -> tuple[EMState, float]:
    """The next state, and the log likelihood per annotation."""
    total, *counts = shards.sweep(_update, state.model)
    return replace(state, counts=SoftCounts.of(*counts)), total / max(shards.shape.n_annotations, 1)


def clamp_gold(shard: Shard) -> None:
    known = np.flatnonzero(shard.votes.gold >= 0)
    shard.posterior[known] = 0
    shard.posterior[known, shard.votes.gold[known]] = 1


def _start(
    shard: Shard, weight: Floats, own_tables: bool, copies: Copies, is_rule: Bools, lone_votes: bool
) -> Sums:
    votes, posterior, item, n_items = shard.votes, shard.posterior, shard.item, len(shard.posterior)
    # The mean of an annotator's repeats is surer than one answer, so EM hears just one of them.
    heard = one_per_voice(item, votes.annotator) if len(shard.voice) > 1 else np.ones(1)
    vote_weight = shard.state["vote_weight"] = copies.vote_weights(shard, heard * 1.0)
    shard.state.pop("settled", None)
    smoothing = LONE_VOTE_SMOOTHING * lone_votes
    posterior[:] = 1e-9
    say = weight[votes.annotator] * vote_weight
    add_at(posterior, (item, votes.label), say)
    totals = np.bincount(item, say, n_items) + 1e-9 * shard.n_classes
    posterior *= ((1 - smoothing) / totals[:, None]).astype(posterior.dtype)
    posterior += smoothing / shard.n_classes
    clamp_gold(shard)

    total_weight = np.bincount(item, np.broadcast_to(vote_weight, item.shape), n_items)
    checked = total_weight >= (0.5 if lone_votes else 1.5)
    # Rules cannot check each other: they agree whenever they match the same words.
    if is_rule.any():
        checked &= np.bincount(item, ~is_rule[votes.annotator], n_items) > 0
    counted = shard.state["counted"] = (checked | (votes.gold >= 0)).astype(float)
    counts = blank_counts(shard, own_tables)
    count_items(shard, posterior, counted, vote_weight, *counts)
    return sums_of(shard, *counts)


def _update(shard: Shard, model: AnnotatorModel) -> Sums:
    counts = blank_counts(shard, model.own_tables)
    arrays, settled = ShardArrays.of(shard, model), shard.state.get("settled")
    total = e_step(shard, model, arrays, *counts, settled=settled)
    if not model.own_tables:
        best = shard.posterior.argmax(axis=1)
        is_settled = shard.posterior[np.arange(len(best)), best] > 1 - SETTLED
        shard.state["settled"] = np.where(is_settled, best, -1)
    return total, *sums_of(shard, *counts)
