"""From the rows that were read to `Comparisons`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from annotrust.core.comparisons import SHOWN, Comparisons
from annotrust.core.encoding import Repeats, encode_responses, sort_responses
from annotrust.core.errors import plural
from annotrust.core.ids import BLANK, encode
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import EMPTY, RawAnswers
from annotrust.io.read.tables.table import spell

ENOUGH = 20
"""If one side won this many comparisons and lost none, the table was sorted by the outcome."""


def to_comparisons(raw: RawAnswers, options: ReadOptions, repeats: Repeats) -> Comparisons:
    """`label` is the left item's share of the win."""
    answers = raw.answers
    given = answers["label"].notna().to_numpy()
    answers = answers if given.all() else answers[given]
    won, has_sides = answers["label"].to_numpy(float), answers["has_sides"].to_numpy(bool)
    data = encode_responses(Comparisons, answers, won=won, has_sides=has_sides, gold=won[:0])
    if "prompt" in answers and len(answers):
        data = _with_prompts(data, answers, by_prompt=options.prompt is not False)
    differs = data.item != data.right
    skipped = {EMPTY: int(np.sum(~given)), "comparing an item with itself": int(np.sum(~differs))}
    data = _without_repeats(replace(data.take(differs), skipped=skipped), repeats)
    code = 6 * data.right.astype(np.int64) + (4 * data.won).astype(int) + data.has_sides
    # Repeats are of pairs, and have been dealt with.
    data = _with_texts_once(replace(sort_responses(data, code, "all"), warnings=data.warnings))
    decided = data.won[data.has_sides & (data.won != 0.5)]
    if len(decided) >= ENOUGH and not np.ptp(decided):
        data = replace(data, has_sides=np.zeros(len(data), dtype=bool)).with_warnings(
            f"The {'left' if decided[0] else 'right'} item never lost, so the sides are taken to "
            "record the outcome rather than how the items were shown. No side bias is estimated."
        )
    return data


def _with_prompts(data: Comparisons, answers: pd.DataFrame, *, by_prompt: bool) -> Comparisons:
    code, prompts = encode(answers["prompt"].fillna(BLANK), "prompt")
    metadata = {**data.metadata, "prompt": prompts.to_numpy()[code]}
    for name in answers.columns.intersection(SHOWN) if by_prompt else ():
        metadata[name] = answers[name].to_numpy(object, na_value="")
    return replace(data, metadata=metadata, by_prompt=by_prompt)


def _with_texts_once(data: Comparisons) -> Comparisons:
    metadata = dict(data.metadata)
    for name in metadata.keys() & SHOWN:
        rows = np.flatnonzero(metadata[name] != "")
        rows = rows[np.unique(data.unit[rows], return_index=True)[1]]
        metadata[name] = np.full(len(data), "", object)
        metadata[name][rows] = [spell(text) for text in data.metadata[name][rows]]
    return replace(data, metadata=metadata)


def _without_repeats(data: Comparisons, repeats: Repeats) -> Comparisons:
    """Two systems are compared on many prompts, so by default every row counts.

    On one prompt, the other order is no repeat.
    """
    keys = pd.Series(data.pairs.of_answer * data.n_annotators + data.annotator)
    keys = 2 * keys + (data.by_prompt & data.has_sides & (data.item < data.right))
    again = keys.duplicated("last" if repeats == "last" else "first").to_numpy()
    if repeats == "all" or not again.any():
        return data
    found = f"Found {plural(int(again.sum()), 'comparison')} of a pair that the annotator had seen"
    if repeats in ("first", "last"):
        return data.take(~again).with_warnings(f"{found}; only the {repeats} answer counts.")
    if data.by_prompt:
        return data.with_warnings(f"{found} on that prompt; they share one voice.")
    if "prompt" in data.metadata:
        return data
    return data.with_warnings(
        f"{found}. All count, as they should if each was about another prompt. If a column has the "
        "prompt, name it (--prompt-column). Otherwise set the repeats option to first or last."
    )
