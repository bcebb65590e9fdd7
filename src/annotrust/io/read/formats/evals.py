"""What the tools that evaluate models share: each item is one system's output for one prompt.

Runs of one model that put the same prompt through another solver, setting or template are different
systems, named `MODEL (SETUP)`. Different outputs under one id become items named `ID:HASH`. Both
show only among files that are read together.
"""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

from annotrust.core.errors import preview
from annotrust.io.read.formats.identity import digest, kept_apart
from annotrust.io.read.formats.tool import Answer
from annotrust.io.read.tables.records import with_numbers
from annotrust.io.read.tables.table import Record, spell

JUDGE_FAILED, SYSTEM_FAILED = "judge failed", "system failed"
SETUP = "setup"
"""The field that says how a system was run, until `with_runs_apart` has used it."""


def as_score(value: Any) -> Any:
    """A float if this is a number or spells one, or else the value as it is."""
    with suppress(TypeError, ValueError):
        return value if isinstance(value, bool) else float(value)
    return value


def kind_of_scores(question: str, labels: list[Any]) -> str | None:
    """Numbers are ratings, unless they only say yes and no."""
    are_numbers = all(isinstance(label, float) for label in labels)
    return "rating" if are_numbers and {*labels} - {0, 1} else None


def in_words(value: Any) -> str:
    """A text as it is, and a list or an object as JSON."""
    if isinstance(value, list | dict):
        return json.dumps(with_numbers(value), ensure_ascii=False)
    return spell(value)


def filled(fields: Record) -> Record:
    """The fields without the empty ones, which would become empty columns."""
    return {name: value for name, value in fields.items() if value not in (None, "")}


def on_question(answers: list[Answer], wanted: str | None) -> list[Answer]:
    """The answers to one question, for a tool whose questions are each about other items."""
    return [answer for answer in answers if answer.only == wanted] or answers


def with_runs_apart(answers: list[Answer], wanted: str | None) -> list[Answer]:
    """A model in two setups on one prompt is two systems, and two outputs are never one item."""
    setups = defaultdict(set)
    for answer in answers:
        setups[answer.fields["system"], answer.fields["prompt"]].add(answer.fields[SETUP])
    varied = {system for (system, _), found in setups.items() if len(found) > 1}
    answers = [_with_setup_named(a, a.fields["system"] in varied) for a in answers]

    contents = [digest([a.fields.get(f) for f in ("prompt", "text_pair")]) for a in answers]
    by_id = defaultdict(set)
    for answer, content in zip(answers, contents, strict=True):
        by_id[answer.item].add(content)
    shared = {item for item, found in by_id.items() if len(found) > 1}
    warning = (
        f"Several runs have different inputs or outputs under one id, such as "
        f"{preview(sorted(shared)[:3])}. Each is an item, named by that id and a hash of its texts."
    )
    return kept_apart(answers, contents, shared, warning)


def _with_setup_named(answer: Answer, is_varied: bool) -> Answer:
    fields = dict(answer.fields)
    setup = fields.pop(SETUP)
    suffix = f" ({setup})" if is_varied else ""
    fields["system"] += suffix
    return replace(answer, item=answer.item + suffix, fields=filled(fields))
