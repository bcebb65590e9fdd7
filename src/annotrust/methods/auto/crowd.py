"""The first stage of a fit: what the answers alone say about the annotators."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from annotrust.core.arrays import Bools
from annotrust.engine.shards import Shard, Shards, Sums, dense
from annotrust.methods.auto import counts, rules
from annotrust.methods.auto.copies import Copies, find_copies
from annotrust.methods.auto.counts import SoftCounts
from annotrust.methods.auto.dependence import Dependence
from annotrust.methods.auto.em import (
    PULL_WITH_CONTENT,
    Assumptions,
    EMState,
    fit_confusions,
    start_from_vote,
)
from annotrust.methods.frames.coin import Tosses
from annotrust.stats.stacking import Stack

PSEUDO_COUNTS_PER_CLASS = 2.0
"""What the crowd and an annotator's overall accuracy lend to each row of their confusions."""
UNCHECKED = 0.05
"""A crowd is unchecked if less than this share of its answers has a second opinion."""


class Earlier(NamedTuple):
    """What a fit to earlier annotations passes on."""

    counts: SoftCounts
    guessing: Tosses
    dependence: Dependence
    copies: Copies
    is_rule: Bools
    stack: Stack | None


def fit_crowd(
    shards: Shards, earlier: Earlier | None, without: Collection[str], max_iter: int, tol: float
) -> EMState:
    """Fit the confusions, and once more if that fit shows further rules."""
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
    presumed = rules.presumed_precision(given, n_items)
    assumptions = Assumptions(
        given=given,
        copies=copies,
        presumed_precision=is_rule * presumed,
        own_tables=own_tables,
        row_weight=None if "pooling" in without else PSEUDO_COUNTS_PER_CLASS * n_classes,
        earlier=earlier.counts if earlier else None,
    )
    state = fit_confusions(shards, start_from_vote(shards, assumptions, max_iter, tol))
    found = rules.rule_by_record(given, n_items, state.model.counts) & ("rules" not in without)
    if not (found & ~is_rule).any():
        return state
    return fit_confusions(shards, state.assuming(presumed_precision=(is_rule | found) * presumed))


def ready_for_content(shards: Shards, state: EMState) -> EMState:
    """If hardly any answer has a second opinion, start again with the content as that opinion."""
    given = (state := state.assuming(vote_pull=PULL_WITH_CONTENT)).assumptions
    if given.is_rule.any() or state.model.total.sum() >= UNCHECKED * given.given.sum():
        return state
    assumptions = state.assuming(lone_votes=True).assumptions
    return start_from_vote(shards, assumptions, state.max_iter, state.tol)


def _count_answers(shard: Shard) -> Sums:
    """Each annotator's answers by class, and the number of items that have any."""
    return shard.sum_by_answer(), np.count_nonzero(np.diff(shard.votes.offsets))
