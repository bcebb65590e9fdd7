"""Rows of spans to `Spans`, and their offsets against the texts once those are known."""

from dataclasses import replace

import numpy as np
import pandas as pd

from annotrust.core.encoding import Repeats
from annotrust.core.errors import AmbiguousInput, check_choice, plural, preview
from annotrust.core.regions import NOTHING
from annotrust.core.source import LAYOUTS
from annotrust.core.spans import Marks, Spans
from annotrust.io.read.marks import counted_rows, encode_marks, refuse_versions
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.spans.offsets import in_code_points, is_tidy

OFFSETS = {"exact": (0, 0), "inclusive": (0, 1), "from-1": (-1, -1), "from-1-inclusive": (-1, 0)}
"""What to add to a start and an end, for each way of counting them."""
PENDING = ("words", "place")
"""What stays among the metadata until the texts have come."""


def to_spans(raw: RawAnswers, options: ReadOptions, repeats: Repeats) -> Spans:
    """An annotator's span counts once, however often they gave it."""
    refuse_versions(raw, ["text"], "text", "offsets")
    rows, warnings = counted_rows(Spans, raw, options, repeats)
    data = encode_marks(Spans, rows := _shifted(rows, options), raw.name, options, np.int32)
    options.limits.check(
        "cell_size", int(data.end.max(initial=0)), f"A span of {raw.name} ends too far in"
    )
    pending = {name: rows[name].to_numpy(object, na_value=None) for name in PENDING}
    metadata = {**data.metadata, **pending}
    return replace(data, metadata=metadata, warnings=(*warnings, *data.warnings)).distinct()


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
    return replace(data, start=start, end=end, label=label).distinct()


def without_pending(data: Spans) -> Spans:
    return replace(data, metadata={k: v for k, v in data.metadata.items() if k not in PENDING})


def trimmed(data: Spans, marks: Marks) -> Marks:
    """Trim white space off the spans. One that has nothing else then ends before it starts."""
    words = data.words(marks)
    before = np.array([len(text) - len(text.lstrip()) for text in words], np.int32)
    after = np.array([len(text) - len(text.rstrip()) for text in words], np.int32)
    return marks._replace(start=marks.start + before, end=marks.end - after)
