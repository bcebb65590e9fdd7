"""The first stage of a fit: what the answers alone say about the annotators."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Bools
from annotrust.engine.shards import Shard, Shards, Sums, add, dense
from annotrust.methods.auto import counts, rules
from annotrust.methods.auto.copies import Copies, find_copies
from annotrust.methods.auto.counts import SoftCounts
from annotrust.methods.auto.dependence import Dependence, measure_dependence
from annotrust.methods.auto.em import (
    Assumptions,
    EMState,
    fit_confusions,
    log_likelihood,
    start_from_vote,
)
from annotrust.methods.auto.gold import Stack

PSEUDO_COUNTS_PER_CLASS = (3.0, 15.0, 100.0)
"""What the crowd may lend to a row of confusions: from nearly a free matrix to nearly one coin."""
ONE_COIN_SHARE = 0.4
"""Confusion matrices mistake shared errors for truth. One accuracy each is less easily misled."""
UNCHECKED = 0.05
"""A crowd is unchecked if less than this share of its answers has a second opinion."""


class Earlier(NamedTuple):
    """What a fit to earlier annotations passes on."""

    counts: SoftCounts
    dependence: Dependence
    copies: Copies
    is_rule: Bools
    stack: Stack | None


def fit_crowd(
    shards: Shards, earlier: Earlier | None, without: Collection[str], max_iter: int, tol: float
) -> EMState:
    """Fit the confusions, use that fit to revise the assumptions, and fit them again."""
    _, n_annotators, n_classes, _ = shards.shape
    answers, n_items = shards.sweep(_count_answers)
    given = dense(answers)
    copies = Copies.none(n_annotators) if "copies" in without else find_copies(shards)
    is_rule = rules.rule_by_numbers(given, n_items) & ("rules" not in without)
    own_tables = n_annotators * n_classes**2 <= counts.MAX_OWN_CELLS
    if earlier is not None:
        # What gold showed about copies, answers without gold cannot disprove.
        copies = copies.or_else(earlier.copies, given.sum(axis=1) * (earlier.stack is None))
        is_rule |= earlier.is_rule & (np.count_nonzero(given, axis=1) <= 1)
        own_tables &= len(earlier.counts.confusions) == n_annotators
    presumed, row_weights = (
        rules.presumed_precision(given, n_items),
        [per_class * n_classes for per_class in PSEUDO_COUNTS_PER_CLASS],
    )
    assumptions = Assumptions(
        given=given,
        copies=copies,
        presumed_precision=is_rule * presumed,
        own_tables=own_tables,
        row_weight=None if "pooling" in without else row_weights[0],
        earlier=earlier.counts if earlier else None,
    )
    state = fit_confusions(shards, start_from_vote(shards, assumptions, max_iter, tol))

    # Only now, because the vote overstates a rare class, which would then pass for a hard one.
    state = state.assuming(hard_classes=True)
    if "rules" not in without:
        is_rule |= rules.rule_by_record(given, n_items, state.model.counts)
        state = state.assuming(presumed_precision=is_rule * presumed)
    if own_tables and "pooling" not in without:
        candidates = (state.assuming(row_weight=weight) for weight in row_weights)
        state = max(candidates, key=lambda candidate: log_likelihood(shards, candidate))
    if "dependence" not in without:
        share = ONE_COIN_SHARE * dependence_of(shards, state, earlier).shrinkage
        state = state.assuming(one_coin_share=share)
    return fit_confusions(shards, state)


def dependence_of(shards: Shards, state: EMState, earlier: Earlier | None) -> Dependence:
    """What these annotations and any earlier ones show."""
    sums = measure_dependence(shards, state.model, state.assumptions.is_ordinary)
    return Dependence(*add(sums, earlier.dependence)) if earlier else sums


def count_lone_votes(shards: Shards, state: EMState) -> EMState:
    """If hardly any answer has a second opinion, start again with the content as that opinion."""
    given = state.assumptions
    if given.is_rule.any() or state.model.total.sum() >= UNCHECKED * given.given.sum():
        return state
    assumptions = state.assuming(lone_votes=True).assumptions
    return start_from_vote(shards, assumptions, state.max_iter, state.tol)


def _count_answers(shard: Shard) -> Sums:
    """Each annotator's answers by class, and the number of items that have any."""
    return shard.sum_by_answer(), np.count_nonzero(np.diff(shard.votes.offsets))
