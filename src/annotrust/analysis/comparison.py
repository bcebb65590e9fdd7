"""Several methods on the same annotations, side by side."""

from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis import evaluation
from annotrust.core import progress, scores
from annotrust.core.annotations import NO_GOLD, Annotations
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.errors import MissingExtraError, UnsupportedDataError
from annotrust.core.fit import Fit
from annotrust.methods import Method
from annotrust.methods.frames.base import Context
from annotrust.methods.frames.unsharded import one_hot, overlap

FOLDS = 5
HELD_OUT_SHARE = 0.2
SMOOTHING = 10
AGREES = "agrees_with_"


def tabulate(
    data: Annotations, methods: Sequence[Method], *, use_gold: bool, seed: int
) -> pd.DataFrame:
    """A row per method. One that cannot take the data has only a `note`, which says why."""
    rows: dict[str, dict[str, Any]] = {}
    labels: dict[str, Ints] = {}
    with progress.stage("Comparing", len(methods)) as advance:
        for method in methods:
            name = describe(method)
            try:
                rows[name], labels[name] = _trial(method, data, use_gold, Context(seed=seed))
            except (UnsupportedDataError, MissingExtraError) as error:
                rows[name] = {"note": str(error)}
            advance()
    if not labels:
        raise UnsupportedDataError(" ".join(row["note"] for row in rows.values()))
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="method"))
    notes = table.pop("note")
    for other, theirs in labels.items():
        same = {name: 100 * np.mean(own == theirs) for name, own in labels.items()}
        table[AGREES + other] = pd.Series(same)
    return table.assign(note=notes)


def describe(method: Method) -> str:
    """A method's name, with the options that differ from its defaults."""
    defaults = type(method)().settings()
    changed = [f"{k}={v}" for k, v in method.settings().items() if v != defaults.get(k)]
    return f"{method.name}({', '.join(changed)})" if changed else method.name


def held_out_log_likelihood(method: Method, data: Annotations, context: Context) -> float:
    """The mean log probability of a fifth of the annotations, by a fit to the others."""
    held = _hold_out(data, context.rng())
    if not held.any():
        return np.nan
    kept = data.select(~held)
    chances = _chances(method.fit(kept, context), kept, data.select(held))
    return float(np.log(np.maximum(chances, evaluation.SMALLEST_PROBABILITY)).mean())


def _trial(
    method: Method, data: Annotations, use_gold: bool, context: Context
) -> tuple[dict[str, Any], Ints]:
    """One method's row, and its labels for the annotated items."""
    learns = use_gold or method.needs.gold
    seen = data if learns else _hiding(data, data.has_gold)
    method.check(seen)
    # This fit comes first, so that compiling and importing are not timed.
    held_out = held_out_log_likelihood(method, seen, context)
    started = perf_counter()
    fit = method.fit(seen, context)
    # Evidence can be compared only between models of the same observations.
    comparable = fit.evidence is not None and not method.needs.content
    row: dict[str, Any] = {
        "evidence": fit.evidence if comparable else np.nan,
        "held_out_log_likelihood": held_out,
        "seconds": perf_counter() - started,
    }
    notes = list(fit.warnings)
    if (scored := data.has_gold & (data.per_item > 0)).any():
        posterior = _cross_validated(method, data, context) if learns else fit.posterior
        table = evaluation.with_intervals(posterior[scored], data.gold[scored], context.seed)
        for metric, (value, low, high) in table.iterrows():
            row |= {metric: value, f"{metric}_low": low, f"{metric}_high": high}
        if learns:
            notes.append("Cross-validated over the gold.")
    if not method.probabilistic:
        notes.append("Its scores are not probabilities.")
    return row | {"note": " ".join(notes)}, scores.winners(fit.posterior)[0][data.per_item > 0]


def _cross_validated(method: Method, data: Annotations, context: Context) -> Floats:
    """Each gold item's posterior, from a fit that saw only the gold of the other folds."""
    known = context.rng().permutation(np.flatnonzero(data.has_gold))
    posterior = np.zeros((data.n_items, data.n_classes))
    for fold in np.array_split(known, min(FOLDS, len(known))):
        posterior[fold] = method.fit(_hiding(data, fold), context).posterior[fold]
    return posterior


def _hiding(data: Annotations, items: Bools | Ints) -> Annotations:
    gold = data.gold.copy()
    gold[items] = NO_GOLD
    return replace(data, gold=gold)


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
    met = (overlap(kept).T @ fit.posterior)[held.annotator]
    given = (gave + SMOOTHING * usual) / (met + SMOOTHING)
    return np.einsum("ak,ak->a", belief, given)
