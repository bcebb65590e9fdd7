"""CoNLL columns: a token and its tags per line, and a blank line between items."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

import pandas as pd

from annotrust.core.errors import InputError, preview
from annotrust.core.source import Source
from annotrust.core.spans import parse_spans
from annotrust.core.turns import READING, turns_in
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.spans import offsets
from annotrust.io.read.spans.offsets import Span

UNSEEN = ("?", "_")
_TAG = re.compile(r"O|[BIESLU](-\S.*)?|[?_]")
CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "INTJ", "CONJP", "LST"}
_COMMENT = re.compile(r"# (\w+) = (.*)")


class Block(NamedTuple):
    notes: dict[str, str]
    """The keys and values of comments such as `# id = 7`."""
    lines: list[list[str]]
    numbers: list[int]


def looks_like_conll(text: str) -> bool:
    """Whether nearly all of the first lines end in a tag, and none of those is a table's header."""
    lines = [line for block in _blocks(text[:5000].rpartition("\n")[0]) for line in block.lines]
    tags = [line[-1] for line in lines if len(line) > 1 and _TAG.fullmatch(line[-1])]
    return bool(tags) and len(tags) >= 0.9 * (len(lines) - 1)


def read_conll(
    text: str, name: str, owner: str | None, prefix: str, missing: Sequence[str]
) -> RawAnswers:
    """Read a file whose last column is its `owner`'s, or else with a column of tags per person.

    A header line names the annotators, and then counts for more than the owner.
    """
    blocks, header = list(_blocks(text)), None
    lines = [cells for block in blocks for cells in block.lines]
    ends = Counter(cells[-1] for cells in lines[1:])
    is_bare = "O" in ends and not any(end[:2] in ("B-", "I-") or end in "BI" for end in ends)

    def as_tag(cell: str) -> str:
        """Bare classes, such as `PER` beside `O`, run together where they are neighbours."""
        return (
            "?"
            if cell in missing
            else f"I-{cell}"
            if is_bare and cell in ends and not _TAG.fullmatch(cell)
            else cell
        )

    if blocks and not _TAG.fullmatch(as_tag(lines[0][-1])):
        header, _, _ = blocks[0].lines.pop(0), blocks[0].numbers.pop(0), lines.pop(0)
    blocks, first = [block for block in blocks if block.lines], lines[0] if lines else []
    is_numbered = (
        len(first) > 2
        and all(b.lines[0][0] in "01" for b in blocks)
        and all(c[0].isdecimal() for c in lines)
    )
    columns = [set(map(as_tag, cells)) for cells in zip(*lines[:2000], strict=False)][
        1 + is_numbered :
    ]
    tagged = takewhile(
        lambda tags: sum(bool(_TAG.fullmatch(t)) for t in tags) > len(tags) / 2, columns[:-1][::-1]
    )
    n_tags = 1 + len([*takewhile(lambda tags: not {tag[2:] for tag in tags} & CHUNKS, tagged)])
    annotators = [str(k + 1) for k in range(n_tags)] if header is None else header[-n_tags:]
    if owner is not None and (header is None or n_tags < 2):
        annotators = [owner]
    readings, texts = [], []
    for number, block in enumerate(blocks, 1):
        item = block.notes.get("id", block.notes.get("sent_id", f"{prefix}{number}"))
        for cells, line in zip(block.lines, block.numbers, strict=True):
            cells[-len(annotators) :] = tags = [*map(as_tag, cells[-len(annotators) :])]
            if len(cells) != len(first) or len(cells) < 2 or not all(map(_TAG.fullmatch, tags)):
                raise InputError(
                    f"{name}, line {line}: found {preview(cells)}. Each line needs a token and "
                    "tags such as O, B-PER and I-PER, in as many columns as the first line has."
                )
        whole, places = placed(
            [cells[is_numbered] for cells in block.lines], block.notes.get("text", "")
        )
        texts.append((item, whole))
        nested = parse_spans(block.notes.get("nested", "")) or []
        for column, annotator in enumerate(annotators, -len(annotators)):
            tags = [cells[column] for cells in block.lines]
            if not set(tags) <= set(UNSEEN):
                spans = spans_from_tags(tags, places) + [
                    Span(*s.group("start", "end", "label")) for s in nested
                ]
                readings.append((item, annotator, f"{name}, line {block.numbers[0]}", spans))
    turns = turns_in(pd.DataFrame([own[:2] for own in readings], columns=READING), name)
    rows = offsets.with_numbers(offsets.span_rows(readings))
    return RawAnswers(
        name=name,
        answers=rows.assign(turn=turns.repeat([len(own[-1]) or 1 for own in readings]).array),
        items=pd.DataFrame(texts, columns=["item", "text"]),
        source=Source(format="conll"),
    )


def _blocks(text: str) -> Iterator[Block]:
    block = Block({}, [], [])
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if comment := _COMMENT.fullmatch(line.rstrip("\r")):
            block.notes[comment[1]] = _unquoted(comment[2])
        elif re.fullmatch(r"\s+\t\S+", line.rstrip()) or (
            line[:1] == "#" and not _TAG.fullmatch(line.split()[-1]) and "\t" not in line
        ):
            continue  # A token of white space, or a comment.
        elif line.strip() and not line.startswith("-DOCSTART-"):
            block.lines.append(line.strip().split("\t" if "\t" in line.strip() else None))
            block.numbers.append(number)
        else:
            if block.lines:
                yield block
            block = Block({}, [], [])


def _unquoted(value: str) -> str:
    """A value with line ends or outer spaces is written as a JSON string."""
    with suppress(ValueError):
        if value.startswith('"') and isinstance(inner := json.loads(value), str):
            return inner
    return value


def placed(tokens: list[str], text: str = "") -> tuple[str, list[tuple[int, int]]]:
    """The text and each token's offsets. Where `text` is not theirs, spaces join the tokens."""
    places, end = [], 0
    if "".join(text.split()) != "".join(tokens):
        text = " ".join(tokens)
    for token in tokens:
        start = text.index(token, end)
        places.append((start, end := start + len(token)))
    return text, places


def spans_from_tags(tags: Sequence[str], places: list[tuple[int, int]]) -> list[Span]:
    """Reads IOB1, IOB2, BIOES and BILOU alike: a tag that continues nothing begins a span."""
    spans: list[Span] = []
    still_open = None
    for tag, (start, end) in zip(tags, places, strict=True):
        role, _, label = (f"{tag}-span" if tag in "BIESLU" else tag).partition("-")
        if label and role in "IEL" and label == still_open:
            spans[-1] = spans[-1]._replace(end=end)
        elif label:
            spans.append(Span(start, end, label))
        still_open = label if role in "BI" else None
    return spans
