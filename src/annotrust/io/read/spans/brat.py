"""brat's standoff files: `doc.ann` beside `doc.txt`, in a folder per annotator."""

import re
from collections.abc import Mapping
from pathlib import PurePath

import pandas as pd

from annotrust.core.errors import InputError, plural
from annotrust.core.source import Source
from annotrust.io.read.namesakes import ItemFiles, Named
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.spans import offsets
from annotrust.io.read.spans.offsets import Span

_SPAN = re.compile(r"T\S*\t(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\t(.*))?")


def read_brat(files: Mapping[PurePath, str], items: ItemFiles) -> RawAnswers:
    """`files` has the text of each `.ann` and `.txt`."""
    readings: list[tuple[str, str, str, list[Span]]] = []
    texts, turns, n_broken = [], [], 0
    for path, (item, annotator, turn) in items.named.items():
        name, n_before = f"{annotator}/{item}.ann", len(readings)
        if (text := files.get(path.with_suffix(".txt"))) is None:
            raise InputError(f"{name} has no {path.stem}.txt beside it. Pass the whole folder.")
        has_mark, text = text.startswith("\ufeff"), text.removeprefix("\ufeff")
        texts.append((item, text))
        readings.append((item, annotator, name, []))
        for number, line in enumerate(files[path].removeprefix("\ufeff").split("\n"), 1):
            if not line.startswith("T"):  # Relations, events, attributes and notes.
                continue
            if (found := _SPAN.fullmatch(line.rstrip("\r"))) is None:
                raise InputError(
                    f"{name}, line {number}: expected an id, a tab, a class with its offsets, "
                    "a tab and the marked text, as brat writes them."
                )
            spans = _fragments(text, has_mark, *found.groups())
            if (
                has_mark
                and spans[0].words
                and not text.startswith(spans[0].words[:3], spans[0].start)
            ):
                spans = _fragments(text, 0, *found.groups())  # An editor added it later.
            n_broken += len(spans) > 1
            readings.append((item, annotator, f"{name}, line {number}", spans))
        turns += [(turn, text)] * sum(len(own[-1]) or 1 for own in readings[n_before:])
    rows = offsets.with_numbers(offsets.span_rows(readings))
    rows[["turn", "text"]] = pd.DataFrame(turns, rows.index)
    rows = rows[rows["label"].notna() | ~rows.duplicated([*Named._fields], keep=False)]
    rows["in_doubt"] = rows["label"].isna()  # brat makes the file before anyone opens the text.
    warning = (
        f"Read each fragment of {plural(n_broken, 'discontinuous span')} as a span of its own."
    )
    raw = RawAnswers(
        name="the brat folders",
        answers=rows,
        items=pd.DataFrame(texts, columns=["item", "text"]),
        warnings=[warning] if n_broken else [],
        source=Source(format="brat"),
    )
    return items.confirmed(raw)


def _fragments(text: str, shift: int, label: str, places: str, words: str | None) -> list[Span]:
    """brat also breaks a span at each line end, and such fragments are joined again."""
    spans: list[Span] = []
    quoted = 0
    for start, end in ([int(k) - shift for k in place.split()] for place in places.split(";")):
        own = (
            None
            if words is None
            else words[quoted : quoted + end - start]
            if ";" in places
            else words
        )
        quoted += end - start + 1
        if spans and text[spans[-1].end : start].isspace():
            before = spans.pop()
            start, own = before.start, own and f"{before.words} {own}"
        spans.append(Span(start, end, label, own))
    return spans
