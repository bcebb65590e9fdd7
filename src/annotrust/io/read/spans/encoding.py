"""Rows of spans to `Spans`, and their offsets against the texts once those are known."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from annotrust.core.encoding import Repeats, encode_responses
from annotrust.core.errors import AmbiguousInput, InputError, check_choice, plural, preview
from annotrust.core.ids import encode
from annotrust.core.source import LAYOUTS
from annotrust.core.spans import NOTHING, Marks, Spans
from annotrust.io.read.labels import mapped, merge_spellings
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.spans.offsets import in_code_points, is_tidy
from annotrust.io.read.spans.silence import with_presumed_readings

OFFSETS = {"exact": (0, 0), "inclusive": (0, 1), "from-1": (-1, -1), "from-1-inclusive": (-1, 0)}
"""By how they count: what to add to a start and an end."""
PENDING = ("words", "place")
"""What stays among the metadata until the texts have come."""


def to_spans(raw: RawAnswers, options: ReadOptions, repeats: Repeats) -> Spans:
    """An annotator's span counts once, however often they gave it."""
    check_choice("repeats", repeats, get_args(Repeats))
    _refuse_versions(raw)
    rows, doubts = with_presumed_readings(raw.answers, raw.name)
    rows, warnings = _turns(_shifted(rows.reset_index(drop=True), options), repeats)
    labels, remarks = merge_spellings(mapped(rows["label"], options), raw.name, options)
    is_mark = labels.codes >= 0
    own = {
        name: rows[name].fillna(NOTHING).to_numpy(np.int32, copy=True) for name in ("start", "end")
    }
    own["label"] = np.full(len(rows), NOTHING, np.int32)
    own["label"][is_mark], classes = encode(labels[is_mark], "label")
    options.limits.check(
        "cell_size", int(own["end"].max(initial=0)), f"A span of {raw.name} ends too far in"
    )
    data = encode_responses(Spans, rows, classes=classes, **own)
    pending = {name: rows[name].to_numpy(object, na_value=None) for name in PENDING}
    data = replace(
        data, metadata={**data.metadata, **pending}, warnings=(*doubts, *warnings, *remarks)
    )
    return distinct(data)


def _shifted(rows: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    check_choice("offsets", how := options.offsets or "exact", OFFSETS)
    start, end = rows["start"] + OFFSETS[how][0], rows["end"] + OFFSETS[how][1]
    for place in rows["place"][(start < 0) | (start >= end)][:1]:
        problem = (
            f"{place}: the span has no characters. Offsets count from 0 and end after the last."
        )
        raise AmbiguousInput(problem, [{"offsets": "inclusive"}])
    return rows.assign(start=start, end=end)


def _check_words_are_whole(data: Spans) -> None:
    """Offsets that count in another way cut nearly every word, or miss what they quote."""
    marks = data.marks.take(np.arange(len(data.marks.item))[:: len(data) // 500 + 1])
    texts, quotes = data.texts[marks.item], data.metadata.get("words")
    distinct = {
        (t, int(a), int(b)) for t, a, b in zip(texts, marks.start, marks.end, strict=True) if t
    }
    whole = {
        how: sum(
            a + i >= 0 and b + j <= len(t) and is_tidy(t, a + i, b + j) for t, a, b in distinct
        )
        for how, (i, j) in OFFSETS.items()
    }
    if len(distinct) >= 3 and whole["exact"] < len(distinct) / 3:
        better = [how for how in whole if whole[how] > 2 * len(distinct) / 3]
        if better or quotes is None or not any(quotes):
            text, start, end = min(distinct)
            raise AmbiguousInput(
                f"Most spans cut a word, as in {preview([text[start:end]])}. Offsets should count "
                "characters from 0, and end after the last one. If parts of words are meant, add "
                "--offsets exact.",
                [{"offsets": how} for how in better],
            )


def with_checked_offsets(data: Spans, options: ReadOptions) -> Spans:
    """Offsets that fit the texts, in code points, and without white space at either end."""
    if data.content.text is None:
        return data
    if (
        options.offsets is None
        and "place" in data.metadata
        and data.source.format in (*LAYOUTS, None)
    ):
        _check_words_are_whole(data)
    metadata, texts = dict(data.metadata), data.texts[data.item]
    rows = pd.DataFrame(
        {"start": data.start, "end": data.end, "words": metadata.pop("words", None)}
    )
    place = (
        metadata.pop("place")
        if "place" in metadata
        else "Item " + data.items.astype(str)[data.item]
    )
    rows = in_code_points(rows.assign(place=place), texts)
    ends = {name: rows[name].to_numpy(np.int32) for name in ("start", "end")}
    data = replace(data, metadata=metadata, **ends)

    start, end, label = data.start.copy(), data.end.copy(), data.label.copy()
    start[data.is_mark], end[data.is_mark] = trimmed(data, data.marks)[1:3]
    is_blank = data.is_mark & (start >= end)
    start[is_blank] = end[is_blank] = label[is_blank] = NOTHING
    if n_changed := int(np.sum((start != data.start) | (end != data.end))):
        blank = f", which left nothing of {is_blank.sum():,}" if is_blank.any() else ""
        data = data.with_warnings(
            f"Trimmed the white space around {plural(n_changed, 'span')}{blank}."
        )
    return distinct(replace(data, start=start, end=end, label=label))


def without_pending(data: Spans) -> Spans:
    return replace(data, metadata={k: v for k, v in data.metadata.items() if k not in PENDING})


def trimmed(data: Spans, marks: Marks) -> Marks:
    """Without white space at either end. A span that has nothing else ends before it starts."""
    words = data.words(marks)
    before = np.array([len(text) - len(text.lstrip()) for text in words], np.int32)
    after = np.array([len(text) - len(text.rstrip()) for text in words], np.int32)
    return marks._replace(start=marks.start + before, end=marks.end - after)


def distinct(data: Spans) -> Spans:
    """Sorted, with each span once, and a row for no span only where it stands alone."""
    data = data.take(np.lexsort((data.label, data.end, data.start, data.annotator, data.item)))
    rows = np.column_stack([data.reading, data.start, data.end, data.label])
    is_new = np.diff(rows, axis=0, prepend=-2).any(axis=1)
    has_marks = np.bincount(data.reading, data.is_mark)[data.reading] > 0
    if n_twice := int(np.sum(~is_new & data.is_mark)):
        data = data.with_warnings(
            f"Found {plural(n_twice, 'span')} twice in one annotator's work; each counts once."
        )
    return data.take(is_new & (data.is_mark | ~has_marks))


def _turns(rows: pd.DataFrame, repeats: Repeats) -> tuple[pd.DataFrame, list[str]]:
    """Apply `repeats` where one annotator handed in one item more than once."""
    turn = pd.Series(pd.factorize(rows["turn"])[0])
    by_reading = turn.groupby([rows["item"], rows["annotator"]], sort=False)
    first, last = by_reading.transform("min"), by_reading.transform("max")
    if (again := rows[first != last].drop_duplicates(["item", "annotator"])).empty:
        return rows, []
    fate = "the spans of all of them count"
    if repeats in ("first", "last"):
        rows, fate = (
            rows[turn == (first if repeats == "first" else last)],
            f"only the {repeats} counts",
        )
    return rows, [
        f"Found {plural(len(again), 'repeated answer')}, such as annotator "
        f"{again['annotator'].iloc[0]} on item {again['item'].iloc[0]}; {fate}. "
        "The repeats option (distinct, first or last) sets this rule."
    ]


def _refuse_versions(raw: RawAnswers) -> None:
    if raw.items is not None and "text" in raw.items:
        items = raw.items[["item", "text"]].dropna().drop_duplicates()["item"]
        if len(differing := items[items.duplicated()].unique()):
            raise InputError(
                f"In {raw.name}, the text of {preview(differing, 3)} is not always the same, so "
                "its offsets cannot be compared. Give all annotators the same text and ids."
            )
