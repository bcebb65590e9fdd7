"""Choosing among an export's questions, or saying what there is to choose from."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.io.read.columns import matching
from annotrust.io.read.formats.content import is_address, is_prose
from annotrust.io.read.formats.tool import UNNAMED, Answer
from annotrust.io.read.formats.values import chosen, is_structured, ticked
from annotrust.io.read.options import ReadOptions

CHOOSE_QUESTION = "Choose one question with question= (--question), or aggregate --question all."
MANY_ITEMS = 20
"""Among this many items, some share a label."""


def bare(name: str) -> str:
    """A question or field without what a tool puts around it in a header."""
    return re.sub(r"^(Answer\.|Input\.|OUTPUT:|INPUT:)|\.(label|responses)$", "", name)


def wanted_question(options: ReadOptions) -> str | None:
    return options.question if options.label is None else str(options.label)


def find_question(
    answers: list[Answer], options: ReadOptions, name: str
) -> tuple[str, set[str], list[str]]:
    """The question to read, all of them, and a warning if the choice had no effect."""
    wanted = wanted_question(options)
    examples = {q: a for a in answers for q, value in a.values.items() if ticked(value)}
    if examples.keys() <= {UNNAMED} and not any(UNNAMED in answer.fields for answer in answers):
        ignored = wanted not in (None, UNNAMED, "accept")
        warning = f"{name} names no question {wanted!r}; read its only labels instead."
        return UNNAMED, {UNNAMED}, [warning] if ignored else []
    asked = examples.keys() & _questions(answers)
    minor = {question for answer in answers for question in answer.minor}
    structured = {
        question
        for question, answer in examples.items()
        if any(map(is_structured, chosen(answer.values[question], answer.row.table.limits)))
    }
    # Free text cannot be read, and a choice per region belongs to the regions.
    marked = {
        q
        for q in structured & asked
        if _are_spans(chosen(examples[q].values[q], examples[q].row.table.limits))
    }
    likely = asked - structured - minor or asked - structured or marked or asked
    likely = likely if options.answer else likely | marked
    if not likely and len(left := examples.keys() - structured - _contents(answers)) == 1:
        likely = left  # Everyone agreed on every item.
    question = choose_question(likely, examples, wanted, name)
    others = sorted(asked - {question}) if wanted is None else []
    warning = (
        f"{name} also has answers to {preview(others, 8)}, which were not read. {CHOOSE_QUESTION}"
    )
    return question, {question, *asked}, [warning] * bool(others)


def _are_spans(values: list[Any]) -> bool:
    first = values[0]
    return isinstance(first, list) or (
        isinstance(first, dict) and "start" in str([*first]) and "label" in str([*first])
    )


def all_questions(answers: list[Answer]) -> list[str]:
    """Every question that someone answered, in the order of their first answers."""
    asked = _questions(answers)
    answered = (q for a in answers for q, value in a.values.items() if q in asked and ticked(value))
    return list(dict.fromkeys(answered))


def choose_question(
    asked: Collection[str], possible: Collection[str], wanted: str | None, name: str
) -> str:
    """The one question that was `asked`, or any `possible` one that is `wanted`."""
    found = list(asked)
    if wanted is not None:
        found = matching(possible, wanted) or matching(possible, bare(wanted))
        # Zooniverse's 5001:T0 may be given by either half.
        found = found or [question for question in possible if wanted in question.split(":")]
    if len(found) == 1:
        return found[0]
    names = sorted(found or asked or possible)
    problem = (
        f"{name} has several questions:"
        if found
        else f"In {name}, any of these could hold the answers:"
    )
    problem = f"{name} has no question {wanted!r}. It has" if wanted and not found else problem
    ways = [{"question": question} for question in names]
    raise AmbiguousInput(f"{problem} {preview(names, 50)}. {CHOOSE_QUESTION}", ways)


def _questions(answers: list[Answer]) -> set[str]:
    """The fields that are questions. Unlike an input, an answer can differ within one item."""
    questions: set[str] = set()
    first: dict[tuple[str, str], Any] = {}
    for answer in answers:
        questions.update(answer.gold)
        for name, value in answer.values.items():
            if name not in answer.fields or first.setdefault((answer.item, name), value) != value:
                questions.add(name)
    return questions


def _contents(answers: list[Answer]) -> set[str]:
    """The columns that are surely what the items show: addresses, and what no two items share."""
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for answer in answers:
        for name, value in answer.fields.items():
            columns[name][answer.item] = str(value)
    return {name for name, by_item in columns.items() if _is_content(list(by_item.values()))}


def _is_content(values: list[str]) -> bool:
    is_distinct = len(set(values)) == len(values)
    enough = 3 if is_prose(values) else MANY_ITEMS
    return all(map(is_address, values)) or (is_distinct and len(values) >= enough)
