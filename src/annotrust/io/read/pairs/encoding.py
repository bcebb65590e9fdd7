"""From the rows that were read to `Comparisons`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from annotrust.core.comparisons import Comparisons
from annotrust.core.encoding import Repeats, encode_responses, sort_responses
from annotrust.core.errors import plural
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import EMPTY, RawAnswers

ENOUGH = 20
"""If one side won this many comparisons and lost none, the table was sorted by the outcome."""


def to_comparisons(raw: RawAnswers, options: ReadOptions, repeats: Repeats) -> Comparisons:
    """`label` is the left item's share of the win."""
    answers = raw.answers
    given = answers["label"].notna().to_numpy()
    answers = answers if given.all() else answers[given]
    won, has_sides = answers["label"].to_numpy(float), answers["has_sides"].to_numpy(bool)
    data = encode_responses(Comparisons, answers, won=won, has_sides=has_sides, gold=won[:0])
    differs = data.item != data.right
    skipped = {EMPTY: int(np.sum(~given)), "comparing an item with itself": int(np.sum(~differs))}
    data = _without_repeats(replace(data.take(differs), skipped=skipped), repeats)
    code = 6 * data.right.astype(np.int64) + (4 * data.won).astype(int) + data.has_sides
    # Repeats are of pairs, and have been dealt with.
    data = replace(sort_responses(data, code, "all"), warnings=data.warnings)
    decided = data.won[data.has_sides & (data.won != 0.5)]
    if len(decided) >= ENOUGH and not np.ptp(decided):
        data = replace(data, has_sides=np.zeros(len(data), dtype=bool)).with_warnings(
            f"The {'left' if decided[0] else 'right'} item never lost, so the sides are taken to "
            "record the outcome rather than how the items were shown. No side bias is estimated."
        )
    return data


def _without_repeats(data: Comparisons, repeats: Repeats) -> Comparisons:
    """Two systems are compared on many prompts, so by default every row counts."""
    keys = pd.Series(data.pairs.of_answer * data.n_annotators + data.annotator)
    again = keys.duplicated("last" if repeats == "last" else "first").to_numpy()
    if repeats == "all" or not again.any():
        return data
    found = f"Found {plural(int(again.sum()), 'comparison')} of a pair that the annotator had seen"
    if repeats in ("first", "last"):
        return data.take(~again).with_warnings(f"{found}; only the {repeats} answer counts.")
    return data.with_warnings(
        f"{found}. All count, as they should if each was about another prompt. Otherwise set the "
        "repeats option to first or last."
    )
