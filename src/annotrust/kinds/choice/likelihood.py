"""How well a method predicts annotations that it has not seen."""

import numpy as np

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools, Floats
from annotrust.core.fit import Fit
from annotrust.kinds.choice.metrics import SMALLEST_PROBABILITY
from annotrust.methods.frames.base import BaseMethod, Context
from annotrust.methods.frames.unsharded import one_hot

HELD_OUT_SHARE = 0.2
SMOOTHING = 10


def held_out_log_likelihood(
    method: BaseMethod[Annotations, Fit], data: Annotations, context: Context
) -> float:
    """The mean log probability of a fifth of the annotations, by a fit to the others."""
    held = _hold_out(data, context.rng())
    if not held.any():
        return np.nan
    kept = data.take(~held)
    chances = _chances(method.fit(kept, context), kept, data.take(held))
    return float(np.log(np.maximum(chances, SMALLEST_PROBABILITY)).mean())


def _hold_out(data: Annotations, rng: np.random.Generator) -> Bools:
    """A random share of the annotations, but for one on every item."""
    held, annotated = rng.random(len(data)) < HELD_OUT_SHARE, data.per_item > 0
    bare = annotated & (data.sum_by_item(held) == data.per_item)
    held[data.offsets[:-1][bare] + rng.integers(data.per_item[bare])] = False
    return held


def _chances(fit: Fit, kept: Annotations, held: Annotations) -> Floats:
    """The probability of each held-out label, through its annotator's confusion matrix.

    For a method without any, that is the soft counts, drawn towards the annotator's accuracy.
    """
    belief, k = fit.posterior[held.item], kept.n_classes
    if fit.confusions is not None:
        return np.einsum("ak,ak->a", belief, fit.confusions[held.annotator, :, held.label])
    right = fit.posterior[kept.item, kept.label]
    accuracy = (kept.sum_by_annotator(right) + right.mean()) / (kept.per_annotator + 1)
    usual = accuracy[held.annotator, None]
    usual = np.where(held.label[:, None] == np.arange(k), usual, (1 - usual) / max(k - 1, 1))

    answers = [part.annotator.astype(np.int64) * k + part.label for part in (kept, held)]
    distinct, answer = np.unique(np.concatenate(answers), return_inverse=True)
    items_by_answer = one_hot(answer[: len(kept)], len(distinct)).T @ one_hot(
        kept.item, kept.n_items
    )
    gave = (items_by_answer @ fit.posterior)[answer[len(kept) :]]
    met = (kept.seen_by(1).T @ fit.posterior)[held.annotator]
    given = (gave + SMOOTHING * usual) / (met + SMOOTHING)
    return np.einsum("ak,ak->a", belief, given)
