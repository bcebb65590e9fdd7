"""A sample for comparing groups: as many units of each, and the same prompts where that helps."""

import numpy as np
import pandas as pd

from annotrust.analysis.groups import PAIR, prompt_column, prompts_of, unit_groups
from annotrust.analysis.means import ENOUGH_IN_GROUP, MIN_IN_GROUP
from annotrust.analysis.outcome import Outcome
from annotrust.core.arrays import Ints, pair_codes
from annotrust.core.batches import Design
from annotrust.core.errors import SettingError, plural
from annotrust.stats.powered import correlation_within

ALIKE = 0.2
"""Replies to one prompt are drawn together if their predictions are at least this correlated."""


def stratified(result: Outcome, by: str, order: Ints, count: int) -> tuple[Ints, Design]:
    """The order in which to draw, given a random one. Within any group it is still random."""
    data = result.data
    group, names = unit_groups(data, by)
    if count < (least := int(np.bincount(group).clip(max=MIN_IN_GROUP).sum() - data.sampled.sum())):
        raise SettingError(
            f"{by!r} has {plural(len(names), 'group')}, so the sample must be at least {least:,} "
            f"(--sample). It takes {ENOUGH_IN_GROUP} or more of each for a first comparison."
        )
    if data.unit_prompt is not None:  # Each unit compares its two systems on one prompt already.
        return order, Design((PAIR,))
    column = prompt_column(data)
    if column in (None, by) or _likeness(result, group, prompt := prompts_of(data, column)) < ALIKE:
        return order, Design((by,))
    # A system's second reply to a prompt goes with the others' second replies.
    turn = pd.Series(order).groupby([group[order], prompt[order]]).cumcount().to_numpy()
    batch = pair_codes(turn, prompt[order])
    place = np.random.default_rng(order[:4]).permutation(batch.max() + 1)[batch]
    return order[np.argsort(place, kind="stable")], Design((by,), (str(column),))


def _likeness(result: Outcome, group: Ints, prompt: Ints) -> float:
    """The correlation between the predictions for two groups on one prompt."""
    measure, probabilities = result.measure, result.class_probabilities
    if (quantity := measure.own_quantity) is None:
        assert probabilities is not None
        quantity = measure.share_of(int(probabilities.sum(axis=0).argmax()))
    cells = pd.Series(quantity.predicted).groupby([group, prompt]).mean()
    apart = (cells - cells.groupby(level=0).transform("mean")).to_numpy()
    spread = np.full(len(apart), apart.std())
    return correlation_within(apart, spread, cells.index.get_level_values(1).to_numpy())
