"""What the exports of all tools share: from each record's answers to `RawAnswers`."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd

from annotrust.core.errors import AmbiguousInput, InputError, preview
from annotrust.core.roster import Roster
from annotrust.core.source import Source
from annotrust.io.read.columns import listed
from annotrust.io.read.formats.choices import find_question, wanted_question
from annotrust.io.read.formats.fields import describe_items
from annotrust.io.read.formats.timing import metadata
from annotrust.io.read.formats.tool import UNNAMED, Answer, Row, Tool
from annotrust.io.read.formats.values import chosen, is_structured, split_joined, ticked
from annotrust.io.read.labels import SEVERAL_TICKS
from annotrust.io.read.once import once
from annotrust.io.read.options import ReadOptions, refuse_columns
from annotrust.io.read.raw import EMPTY, RawAnswers
from annotrust.io.read.tables.table import Table, spell

_EMAIL = re.compile(r"@[\w-]+(\.[\w-]+)+")

LabelsOf = Callable[[list[Answer], str, str | None], list[Any]]
"""Given the question and the tool's joiner: each answer's label, or None if it does not count."""


def read_export(
    tool: Tool, tables: Sequence[Table], options: ReadOptions, labels_of: LabelsOf
) -> list[RawAnswers]:
    """The answers to one question, table by table."""
    refuse_columns(options, tool.name, but=("item", "label"))
    name, answers = parse_export(tool, tables, wanted_question(options))
    question, questions, warnings = find_question(answers, options, name)
    control = next((a.controls[question] for a in answers if question in a.controls), None)
    items, texts, remarks = describe_items(answers, questions, options, name, control)
    warnings += remarks
    people = _without_addresses({answer.annotator for answer in answers})
    if any(person != alias for person, alias in people.items()):
        warnings.append("Annotators are named by the part of their e-mail address before the @.")
    warnings += {a.warnings[question]: None for a in answers if question in a.warnings}
    source = Source(
        format=tool.name,
        question=None if question == UNNAMED else question,
        item=":".join(map(str, listed(options.item))) or None,
        text=texts.get("text"),
        text_pair=texts.get("text_pair"),
        to_name=control.to_name if control else None,
        control=control.type if control else None,
        **tool.source(list(tables)),
    )

    labels = labels_of(answers, question, tool.joiner if options.merge_labels else None)
    annotators = [people[answer.annotator] for answer in answers]
    given = metadata(answers).assign(item=items["item"], annotator=annotators, label=labels)
    given["has_sides"] = [answer.has_sides for answer in answers]
    types = {people[a.annotator]: a.annotator_type for a in answers if a.annotator_type}
    roster = Roster.from_frame(pd.Series(types, dtype=object).to_frame("type"))
    rows: dict[Table, list[int]] = {table: [] for table in tables}
    for position, answer in enumerate(answers):
        rows[answer.row.table].append(position)
    return [
        RawAnswers(
            name=table.name,
            answers=given.take([k for k in own if labels[k] is not None]),
            items=_with_gold(items.take(own), [answers[k] for k in own], question),
            roster=roster,
            offered=[*{o for k in own if labels[k] is not None for o in answers[k].offered}],
            skipped=_skipped([answers[k] for k in own if labels[k] is None], question),
            warnings=[*tool.advice(table), *warnings],
            source=source,
        )
        for table, own in rows.items()
    ]


def declared_kind(tool: Tool, tables: Sequence[Table], options: ReadOptions) -> str | None:
    """The name of the kind of answer that the chosen question has, if the tool tells."""
    if tool.kind is None:
        return None
    name, answers = parse_export(tool, tables, wanted_question(options))
    question, *_ = find_question(answers, options, name)
    return tool.kind(question, [a.values[question] for a in answers if question in a.values])


def only_questions(answers: list[Answer], asked: Collection[str]) -> list[Answer]:
    """The answers as if no other question had been asked."""
    return [
        replace(
            answer,
            values={name: value for name, value in answer.values.items() if name in asked},
            fields={name: value for name, value in answer.fields.items() if name not in asked},
        )
        for answer in answers
    ]


def parse_export(
    tool: Tool, tables: Sequence[Table], wanted: str | None
) -> tuple[str, list[Answer]]:
    """A name for the tables, and their answers to all questions."""
    name = tables[0].name if len(tables) == 1 else f"{tables[0].name} (and the other files)"
    parsed = once((tool, *tables), lambda: [a for table in tables for a in _parse(tool, table)])
    with blaming(tool, replace(tables[0], name=name)):
        return name, tool.revise(list(parsed), wanted)


def _parse(tool: Tool, table: Table) -> Iterator[Answer]:
    for number, cells in table.records():
        with blaming(tool, table, number):
            for answer in tool.answers(Row(table, number, cells)):
                # This raises where a record has a list or an object in the wrong place.
                item, annotator = spell(answer.item).strip(), spell(answer.annotator).strip()
                fields = dict(answer.fields.items())
                yield replace(answer, item=item, annotator=annotator, fields=fields)


@contextmanager
def blaming(tool: Tool, table: Table, row: Any = None) -> Iterator[None]:
    """Say where in an export a tool's reader failed."""
    try:
        yield
    except InputError as error:
        raise table.error(str(error), row) from error
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise table.error(
            f"this is not as {tool.name} writes it ({fault}). Export the file again.", row
        ) from error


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


def single_labels(
    answers: list[Answer], question: str, joiner: str | None, *, keep_several: bool = False
) -> list[str | None]:
    """`LabelsOf` for answers that are one option each.

    With `keep_several`, an answer with more is written as a list, for the caller to leave out.
    """
    choices = [
        [] if a.skip else chosen(a.values.get(question), a.row.table.limits) for a in answers
    ]
    if joiner is not None:
        single = {options[0] for options in choices if options and isinstance(options[0], str)}
        parts = {label: split_joined(label, joiner, single) for label in single}
        # A label that came in a list was not joined.
        choices = [
            parts.get(value, options) if options and isinstance(value, str) else options
            for options, value in zip(
                choices, (a.values.get(question) for a in answers), strict=True
            )
        ]
    for answer, options in zip(answers, choices, strict=True):
        table, row, _ = answer.row
        if options and not answer.annotator:
            raise table.error("the annotator is missing. Export the file again.", row)
        if any(map(is_structured, options)):
            raise table.error(
                f"the answer to {question!r} is {preview(options)}, and not a single-choice one. "
                "Choose another question, or name its kind with answer= (--answer).",
                row,
            )
        if len(options) > 1 and not keep_several:
            problem = f"the answer to {question!r} is {preview(options)}, as in a multi-select one."
            raise AmbiguousInput(str(table.error(problem, row)), *SEVERAL_TICKS)
    spelled = [[spell(option) for option in options] for options in choices]
    return [str(own) if len(own) > 1 else next(iter(own), None) for own in spelled]


def _with_gold(items: pd.DataFrame, answers: list[Answer], question: str) -> pd.DataFrame:
    gold = [
        (item, spell(label))
        for item, answer in zip(items["item"], answers, strict=True)
        for label in chosen(answer.gold.get(question), answer.row.table.limits)
        if not is_structured(label)
    ]
    return pd.concat([items, pd.DataFrame(gold, columns=["item", "gold"])]) if gold else items


def _skipped(unlabelled: list[Answer], question: str) -> Counter[str]:
    return Counter(
        answer.skip or _why_empty(answer, question)
        for answer in unlabelled
        if answer.only in (None, question) and (answer.skip or answer.annotator)
    )


def _why_empty(answer: Answer, question: str) -> str:
    others = answer.values.keys() - answer.fields.keys() - {question, *answer.minor}
    return "on other questions only" if any(ticked(answer.values[q]) for q in others) else EMPTY
