"""Free texts as people and tools write them, to `Texts`."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.encoding import Repeats, encode_responses, sort_responses
from annotrust.core.errors import InputError, preview
from annotrust.core.texts import Texts
from annotrust.io.read import columns
from annotrust.io.read.formats.content import is_address
from annotrust.io.read.formats.export import only_questions, read_export
from annotrust.io.read.formats.tool import Answer, Tool
from annotrust.io.read.formats.values import parsed, ticked
from annotrust.io.read.labels import class_key, is_meant, mapped, no_answer_warnings
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import EMPTY, RawAnswers
from annotrust.io.read.reader import Reader
from annotrust.io.read.tables.table import Table, spell
from annotrust.io.read.vocabulary import is_failure

TEXT_AREA = "textarea"
MAX_WORDS = 10_000
"""The most words in one answer. The time to align two grows with the square of their length."""


class TextReader(Reader):
    label_names = ("transcription", "transcript", "translation", "caption", "output")
    is_free = True

    def own_columns(self, table: Table, options: ReadOptions) -> dict[str, Any]:
        """Where a row has one annotator and no other answer, `text` is the answer."""
        names = table.columns
        usual = ("label", "annotation", "answer", "response", *self.label_names)
        if options.label or options.question or any(columns.matching(names, n) for n in usual):
            return {}
        found = [
            c for n in ("text", "sentence") for c in columns.matching(names, n) if c != options.text
        ]
        has_people = len(options.annotators) == 1 or columns.naming(names, "annotator")
        return {"label": found[0]} if found and (has_people or _is_alone(table, found[0])) else {}

    def comparable(self, table: Table) -> Callable[[Any, list[str]], list[str]]:
        """Two answers to one item are seldom equal, but their lengths are alike."""

        def coarse(name: Any, keys: list[str]) -> list[str]:
            is_prose = sum(" " in key for key in keys) > len(keys) / 2 and not columns.is_id(name)
            return (
                [key and f"{2 * np.log(len(key)):.0f} long" for key in keys] if is_prose else keys
            )

        return coarse

    def export(self, tool: Tool, tables: list[Table], options: ReadOptions) -> list[RawAnswers]:
        def revise(answers: list[Answer], wanted: str | None) -> list[Answer]:
            answers = list(map(_unwrapped, tool.revise(answers, wanted)))
            typed = {q for a in answers for q, own in a.controls.items() if own.type == TEXT_AREA}
            if wanted is not None:
                return answers
            return only_questions(answers, typed) if typed else _without_addresses(answers)

        return read_export(replace(tool, revise=revise), tables, options, _labels)


def to_texts(raw: RawAnswers, options: ReadOptions, repeats: Repeats) -> Texts:
    """A text per answer, without the space around it."""
    code, distinct = pd.factorize(mapped(raw.answers["label"], options))
    texts = [*(spell(text).strip() for text in distinct), ""]
    declared, keys = set(map(class_key, options.missing or ())), list(map(class_key, texts))
    failed = {
        t for t, k in zip(texts, keys, strict=True) if is_failure(k) and not is_meant(t, options)
    }
    is_empty = np.array([not text for text in texts])[code]
    is_void = np.array([k in declared or t in failed for t, k in zip(texts, keys, strict=True)])[
        code
    ]
    given = ~(is_empty | is_void)
    data = encode_responses(
        Texts,
        raw.answers[given],
        value=np.array(texts, object)[code[given]],
        skipped={
            EMPTY: int(is_empty.sum()),
            "given as no answer": int(np.sum(is_void & ~is_empty)),
        },
        warnings=tuple(no_answer_warnings(sorted(failed), raw.name)),
    )
    long = data.take(np.array([len(text) > MAX_WORDS for text in data.value], bool))
    for row in np.flatnonzero(long.length > MAX_WORDS)[:1]:
        raise InputError(
            f"{raw.name}: the answer of {long.annotators[long.annotator[row]]} to item "
            f"{long.items[long.item[row]]} has {long.length[row]:,} words, and at most "
            f"{MAX_WORDS:,} can be aligned. Split the item into parts, such as pages or minutes."
        )
    return sort_responses(data, pd.factorize(data.value, sort=True)[0], repeats)


def _is_alone(table: Table, text: Any) -> bool:
    """Whether the other columns only name the item, as in one annotator's own file."""
    others = [c for c in table.columns if c != text and not columns.has_role(c, "remark")]
    left = [c for c in others if not columns.is_id(c) and not _are_addresses(table.frame[c][:20])]
    return len(others) == 1 or not left


def _are_addresses(cells: Iterable[Any]) -> bool:
    return all(is_address(str(cell)) for cell in cells)


def _without_addresses(answers: list[Answer]) -> list[Answer]:
    """A flat export does not tell answers from what was shown, such as a recording."""
    asked = {q for a in answers for q, value in a.values.items() if not _are_addresses([value])}
    if not asked:
        return answers
    return [replace(a, values={q: a.values[q] for q in a.values if q in asked}) for a in answers]


def _unwrapped(answer: Answer) -> Answer:
    """Label Studio has a list of lines under `text`, which its CSV has as JSON."""

    def lines(value: Any) -> Any:
        parts = ticked(found := parsed(value, answer.row.table.limits))
        if isinstance(found, list) and all(isinstance(part, str) for part in parts):
            return parts
        if not (parts and all(isinstance(part, dict) and {*part} == {"text"} for part in parts)):
            return value
        return "\n".join(spell(line) for part in parts for line in ticked(part["text"]))

    values, gold = ({q: lines(v) for q, v in own.items()} for own in (answer.values, answer.gold))
    return replace(answer, values=values, gold=gold)


def _labels(answers: list[Answer], question: str, joiner: str | None) -> list[Any]:
    """`LabelsOf`: several entries in one answer are its lines."""
    labels = []
    for answer in answers:
        table, row, _ = answer.row
        lines = [] if answer.skip else ticked(answer.values.get(question))
        if any(isinstance(line, list | dict) for line in lines):
            raise table.error(
                f"the answer to {question!r} is {preview(lines)}, and not one text for the whole "
                "item. Texts per region are not read. Choose another question (--question).",
                row,
            )
        if lines and not answer.annotator:
            raise table.error("the annotator is missing. Export the file again.", row)
        labels.append("\n".join(map(spell, lines)) or None)
    return labels
