"""Ratings as people write them, to numbers on one scale."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Floats
from annotrust.core.encoding import Repeats, encode_responses, sort_responses
from annotrust.core.errors import InputError, SettingError, preview
from annotrust.core.ratings import Ratings, is_in_words, step_values
from annotrust.io.read.labels import (
    class_key,
    is_meant,
    locate_classes,
    mapped,
    no_answer_warnings,
    with_agreed_codes,
)
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import EMPTY, RawAnswers
from annotrust.io.read.vocabulary import MARKERS, SKIPS, codes_among, is_failure

MAX_STEPS = 11
"""Whole numbers that span no more than 0 to 10 does are the steps of a scale."""
TOPS = (1, 5, 10, 100)
"""Where the usual scales end."""
LARGEST = 1e100
"""The square of a larger number could overflow."""

# A comma before three digits may separate thousands, and is therefore not read.
_NUMBER = re.compile(
    r"(?P<number>[-+]?(\d+(\.\d*|,(?!\d{3}\b)\d+)?|\.\d+)(e[-+]?\d+)?)"
    r"( ?(/|out of) ?(?P<top>\d+))?( ?%|[ :.)=-]\D*)?"
)


def to_ratings(raw: RawAnswers, options: ReadOptions, repeats: Repeats) -> Ratings:
    """A number per answer."""
    steps, answers = declared_steps(options.order), raw.answers
    answers = answers.assign(label=mapped(answers["label"], options))
    value, is_wrong = numbers_in(answers["label"], steps, options)
    options = with_agreed_codes(answers, options, ["-1"]) if np.any(value == 0) else options
    scale = pd.unique(np.append(value[np.isfinite(value) & ~is_wrong], step_values(steps)))
    codes = codes_among(scale.tolist(), is_scale=True) - {*step_values(steps)}
    value = np.where(np.isin(value, [x for x in codes if not is_meant(x, options)]), np.nan, value)
    if len(steps):
        is_wrong |= ~np.isnan(value) & ~np.isin(value, step_values(steps))
    if is_wrong.any():
        first, wrong = answers[is_wrong].iloc[0], answers["label"][is_wrong].unique()
        raise InputError(
            f"{raw.name}: {first['annotator']} gave item {first['item']} the rating "
            f"{preview(wrong[:1])}, which is {expected_rating(steps)}."
            + (f" So did others with {preview(wrong[1:], 8)}." if len(wrong) > 1 else "")
            + " Mend it, give its number with --map, or list every step from lowest to highest as "
            "order (--order)."
        )
    given = ~np.isnan(value)
    unrated = answers["label"][~given].map(class_key).to_numpy(object) != ""
    data = encode_responses(
        Ratings,
        answers if given.all() else answers[given],
        value=value[given],
        skipped={EMPTY: int(np.sum(~unrated)), "marked as no rating": int(np.sum(unrated))},
    )
    data = sort_responses(data, pd.factorize(data.value, sort=True)[0], repeats)
    left_out = sorted(answers["label"][~given][unrated].unique(), key=str)
    left_out = [x for x in left_out if class_key(x) not in map(class_key, options.missing or ())]
    data = data.with_warnings(*no_answer_warnings(left_out, raw.name))
    data = data if len(steps) else on_one_scale(data)
    return replace(data, classes=steps_of(data.value, options.order))


def on_one_scale(data: Ratings) -> Ratings:
    """Bring whoever answers from 0 to 1, say, to the scale of 1 to 5 that most answers are on."""
    if not len(data) or not 0 <= data.value.min() <= data.value.max() <= TOPS[-1]:
        return data
    own = pd.Series(data.value).groupby(data.annotator).agg(["min", "max", "std", "size"])
    top = pd.Series(np.take(TOPS, np.searchsorted(TOPS, own["max"])), own.index)
    is_usual = top == own["size"].groupby(top).sum().idxmax()
    usual_low, usual = own["min"][is_usual].min(), own["max"][is_usual].max()
    low = 1.0 * ((own["min"] >= 1) & (top > 1) & (top < 100))
    stretch = (usual - usual_low or np.nan) / (top - low)
    # A harsh or cautious rater has a low top too, but does not fill that scale.
    spread = np.log(own["std"] * stretch / own["std"][is_usual].dropna().median() + 1e-9)
    is_other = ~is_usual & (own["size"] >= max(10, len(data) / 50))
    is_other &= (own["max"] - own["min"] > 0.7 * (top - low)) & ~stretch.between(1 / 2, 2)
    is_other &= spread.abs() < np.abs(np.log(stretch)) / 3
    if not is_other.any():
        return data
    moved = is_other.reindex(data.annotator).to_numpy()
    at = data.annotator[moved]
    value = data.value.copy()
    value[moved] = usual_low + (value[moved] - low[at].to_numpy()) * stretch[at].to_numpy()
    scales = [f"{data.annotators[j]} from {low[j]:g} to {top[j]:g}" for j in own.index[is_other]]
    return replace(data, value=value).with_warnings(
        f"Some answer on another scale: {'; '.join(scales[:5])}. Their ratings were brought to "
        f"that of the others, from {usual_low:g} to {usual:g}. If all had one scale, list its "
        "steps as order (--order)."
    )


def declared_steps(order: Sequence[Any]) -> pd.Index:
    """The steps of `order`: numbers if they are rising numbers, and otherwise words."""
    keys = pd.Series([class_key(step) for step in order], dtype=object)
    if len(order) == 1 or keys.duplicated().any() or (keys == "").any():
        raise SettingError(f"order must name two or more steps, each once, not {preview(order)}.")
    numbers = pd.to_numeric(keys, errors="coerce")
    if len(order) and np.isfinite(numbers).all() and (numbers.diff()[1:] > 0).all():
        return pd.Index(numbers, name="label")
    return pd.Index([str(step).strip() for step in order], dtype=object, name="label")


def numbers_in(labels: pd.Series, steps: pd.Index, options: ReadOptions) -> tuple[Floats, Any]:
    """The number that each label stands for, or NaN; and which are neither a number nor blank."""
    codes, distinct = pd.factorize(labels)
    written = pd.Series(np.asarray(distinct, dtype=object), dtype=object)
    if is_in_words(steps):
        found = locate_classes(pd.Index(written), steps, merge=options.merge_labels)
        value = np.append(step_values(steps), np.nan)[found]
    else:
        value = pd.to_numeric(written, errors="coerce").to_numpy(float, copy=True)
        value[np.isnan(value)] = _leading_numbers(written[np.isnan(value)])
    if declared := set(map(class_key, options.missing or ())):
        value[[class_key(label) in declared for label in written]] = np.nan
    is_wrong = np.abs(value) > LARGEST
    unread = np.isnan(value)
    is_wrong[unread] = [
        not (key in {"", *MARKERS, *SKIPS, *declared} or is_failure(key))
        for key in map(class_key, written[unread])
    ]
    return np.append(value, np.nan)[codes], np.append(is_wrong, False)[codes]


def _leading_numbers(written: pd.Series) -> list[float]:
    """The number in `3,5`, `80%`, `4 - good` or `4 stars`, and in `4/5` if all are out of 5."""
    found = [_NUMBER.fullmatch(class_key(label)) for label in written]
    has_one_top = len({match["top"] for match in found if match and match["top"]}) < 2
    return [
        float(match["number"].replace(",", "."))
        if match and (has_one_top or not match["top"])
        else np.nan
        for match in found
    ]


def expected_rating(steps: pd.Index) -> str:
    return f"none of the steps ({preview(steps, 12)})" if len(steps) else "not a plain number"


def steps_of(value: Floats, order: Sequence[Any]) -> pd.Index:
    """The steps of `order`, or else those that the ratings make evident."""
    is_whole = len(value) and (value == value.round()).all() and np.abs(value).max() < 2**31
    if not len(order) and is_whole and 0 < np.ptp(value) < MAX_STEPS:
        return pd.Index(np.arange(int(value.min()), int(value.max()) + 1), name="label")
    return declared_steps(order)
