"""What the exports of all tools share: from each record's answers to `Votes`."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from annotrust.core.errors import InputError, plural, preview
from annotrust.io.formats.choices import choose_field, choose_question, choose_texts
from annotrust.io.options import ReadOptions
from annotrust.io.tables import Record, Table, spell
from annotrust.io.votes import EMPTY, Votes

UNNAMED = "label"
"""The name of the question in a tool that has only one."""

_EMAIL = re.compile(r"@[\w-]+(\.[\w-]+)+")


@dataclass(frozen=True, kw_only=True, slots=True)
class Answer:
    """One annotator's work on one item. Without an annotator, it only says that the item exists."""

    item: Any
    annotator: Any = None
    values: Mapping[str, Any] = field(default_factory=dict)
    """By question: a label, or a list of the options that were ticked."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """What the annotator was shown. A tool that does not say which is which has a name in both."""
    gold: Mapping[str, Any] = field(default_factory=dict)
    skip: str | None = None
    """Why it does not count."""
    only: str | None = None
    """The one question that it is about, if it says nothing of the others."""
    facts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By question, for `Annotations.source`."""


@dataclass(frozen=True, kw_only=True)
class Tool:
    """An annotation tool's export format."""

    name: str
    recognises: Callable[[Table], bool]
    answers: Callable[[Record, Table], Iterable[Answer]]
    """The answers in one record. A record of the wrong shape may raise what it will."""
    advice: Callable[[Table], list[str]] = lambda table: []
    """Warnings about the table as a whole."""


@dataclass(frozen=True, slots=True)
class _Found:
    answer: Answer
    table: Table
    row: Any
    record: Record


def is_true(value: Any) -> bool:
    return str(value).strip().lower() in ("true", "1", "yes")


def prefixed(record: Record, prefix: str) -> Record:
    """The cells whose names start with `prefix`, by the rest of their names."""
    return {k.removeprefix(prefix): v for k, v in record.items() if k.startswith(prefix)}


def read_export(tool: Tool, tables: Sequence[Table], options: ReadOptions) -> list[Votes]:
    """The votes on one question, table by table."""
    name = tables[0].name if len(tables) == 1 else f"{tables[0].name} (and the other files)"
    by_table = [list(_parse(tool, table)) for table in tables]
    found = [entry for entries in by_table for entry in entries]
    question, questions, warnings = _question(found, options, name)
    # An answer to another question is not something that the annotator was shown.
    fields = pd.DataFrame([_scalars(entry.answer.fields, besides=questions) for entry in found])
    items = pd.Series([_item(entry, options, fields, name) for entry in found], dtype=object)
    texts = choose_texts(fields[~items.duplicated()] if fields.size else fields, options, name)
    people = _without_addresses({spell(entry.answer.annotator).strip() for entry in found})
    if any(person != alias for person, alias in people.items()):
        warnings.append("Annotators are named by the part of their e-mail address before the @.")
    facts: dict[str, Any] = {"format": tool.name, **texts}
    if question != UNNAMED:
        facts["question"] = question
    for entry in found:
        facts.update(entry.answer.facts.get(question, {}))
    if options.item is not None:
        facts["item"] = str(options.item)

    listed = pd.DataFrame({"item": items, **{kind: fields[f] for kind, f in texts.items()}})
    parts, start = [], 0
    for table, entries in zip(tables, by_table, strict=True):
        own, start = listed[start : start + len(entries)], start + len(entries)
        answers, gold, skipped = _tally(entries, own["item"], question, people)
        parts.append(
            Votes(
                name=table.name,
                answers=pd.DataFrame(answers, columns=["item", "annotator", "label"]),
                items=pd.concat([own, pd.DataFrame(gold, columns=["item", "gold"])])
                if gold
                else own,
                skipped=skipped,
                warnings=[*tool.advice(table), *warnings],
                facts=facts,
            )
        )
    return parts


def _parse(tool: Tool, table: Table) -> Iterable[_Found]:
    for row, record in table.records():
        try:
            for answer in tool.answers(record, table):
                spell(answer.item), spell(answer.annotator), answer.fields.keys()
                yield _Found(answer, table, row, record)
        except InputError as error:
            raise table.error(str(error), row) from error
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            fault = f"{error} is missing" if isinstance(error, KeyError) else error
            raise table.error(
                f"this is not as {tool.name} writes it ({fault}). Export the file again.", row
            ) from error


def _question(
    found: list[_Found], options: ReadOptions, name: str
) -> tuple[str, set[str], list[str]]:
    """The chosen question, all of them, and a warning if the choice had no effect."""
    answers = [entry.answer for entry in found]
    possible = {q for answer in answers for q, value in answer.values.items() if _ticked(value)}
    wanted = options.question if options.label is None else str(options.label)
    if possible <= {UNNAMED} and not any(UNNAMED in answer.fields for answer in answers):
        ignored = wanted not in (None, UNNAMED, "accept")
        warning = f"{name} names no question {wanted!r}; read its only labels instead."
        return UNNAMED, {UNNAMED}, [warning] if ignored else []
    asked = possible & _questions(answers)
    question = choose_question(asked, possible, wanted, name)
    return question, {question, *asked}, []


def _questions(answers: list[Answer]) -> set[str]:
    """Where inputs and answers look alike, only an answer can differ within one item."""
    questions: set[str] = set()
    first: dict[tuple[str, str], Any] = {}
    for answer in answers:
        questions.update(answer.gold)
        for name, value in answer.values.items():
            if name not in answer.fields or first.setdefault((answer.item, name), value) != value:
                questions.add(name)
    return questions


def _ticked(value: Any) -> list[Any]:
    options = value if isinstance(value, list) else [value]
    return [option for option in options if option is not None and str(option).strip()]


def _scalars(fields: Mapping[str, Any], *, besides: set[str]) -> dict[str, str]:
    return {
        name: text
        for name, value in fields.items()
        if name not in besides and not isinstance(value, list | dict) and (text := spell(value))
    }


def _item(entry: _Found, options: ReadOptions, fields: pd.DataFrame, name: str) -> str:
    item = entry.answer.item
    if options.item is not None:
        cells = {**entry.record, **entry.answer.fields}
        known = str(options.item) in cells
        key = (
            str(options.item) if known else choose_field({*fields, *cells}, str(options.item), name)
        )
        item = _scalars({key: cells.get(key)}, besides=set()).get(key)
    if not (item := spell(item).strip()):
        raise entry.table.error("the item's id is missing. Export the file again.", entry.row)
    return item


def _without_addresses(people: set[str]) -> dict[str, str]:
    """A name for each annotator that is no e-mail address, and is nobody else's."""
    sharing = defaultdict(list)
    for person in people:
        sharing[_EMAIL.sub("", person)].append(person)
    return {
        person: alias
        if len(group) == 1 or person == alias
        else f"{alias}-{hashlib.sha256(person.encode()).hexdigest()[:6]}"
        for alias, group in sharing.items()
        for person in group
    }


def _tally(
    entries: list[_Found], items: pd.Series, question: str, people: dict[str, str]
) -> tuple[list[tuple[str, ...]], list[tuple[str, str]], Counter[str]]:
    answers: list[tuple[str, ...]] = []
    gold: list[tuple[str, str]] = []
    skipped: Counter[str] = Counter()
    for entry, item in zip(entries, items, strict=True):
        answer = entry.answer
        annotator, ticked = spell(answer.annotator).strip(), _ticked(answer.values.get(question))
        if answer.only not in (None, question):
            continue
        gold += [(item, spell(label)) for label in _ticked(answer.gold.get(question))]
        if answer.skip or (annotator and not ticked):
            skipped[answer.skip or EMPTY] += 1
        elif ticked and not annotator:
            raise entry.table.error("the annotator is missing. Export the file again.", entry.row)
        elif len(ticked) > 1 or any(isinstance(option, list | dict) for option in ticked):
            raise entry.table.error(
                f"the answer to {question!r} has {plural(len(ticked), 'part')}, {preview(ticked)}. "
                "annotrust takes single-choice answers, not multi-select ones, spans or drawings. "
                "Choose another question, or ask one yes/no question per option.",
                entry.row,
            )
        elif ticked:
            answers.append((item, people[annotator], spell(ticked[0])))
    return answers, gold, skipped
