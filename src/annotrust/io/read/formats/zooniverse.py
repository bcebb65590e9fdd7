"""Zooniverse's classifications.

A question is a workflow and a task. If a task is worded differently in two versions of its
workflow, the caller chooses one, as in `5001:T0:version-12.8`, or pools them with
`5001:T0:all-versions`. A guest is named by a fragment of their hash.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from annotrust.core.errors import InputError, preview
from annotrust.core.selections import NONE
from annotrust.io.read.columns import simplify
from annotrust.io.read.formats.tool import Answer, Row, Timing, Tool, is_true, scalars
from annotrust.io.read.tables.records import parse_cell
from annotrust.io.read.tables.table import Record, spell

_GUEST = "not-logged-in-"
MIN_USES = 3
"""An answer that was given this often under one version would be expected under another."""


def _answers(row: Row) -> Iterator[Answer]:
    table, _, cells = row
    values = {question: _value(entry) for question, entry in _tasks(row).items()}
    subjects = parse_cell(cells.get("subject_data", {}), table.limits)
    # A leading # or // hides a field from the volunteers.
    fields = {k.lstrip("#/"): v for subject in subjects.values() for k, v in subject.items()}
    session = parse_cell(cells.get("metadata", {}), table.limits)
    name = spell(cells["user_name"])
    yield Answer(
        row=row,
        item=cells["subject_ids"],
        # A guest's name holds a hash of their IP address, of which only a part may get out.
        annotator=f"guest-{name[-10:]}" if name.startswith(_GUEST) else name,
        values=values,
        fields={k: v for k, v in scalars(fields).items() if k != "retired"},
        gold=values if is_true(cells.get("gold_standard")) else {},
        id=cells["classification_id"],
        timing=Timing(
            session.get("started_at"), session.get("finished_at", cells.get("created_at"))
        ),
    )


def _tasks(row: Row) -> dict[str, Record]:
    """The entries of a classification by question, with those inside combo tasks."""
    entries: list[Record] = []
    for entry in parse_cell(row.cells["annotations"], row.table.limits):
        inner = entry.get("value")
        is_combo = isinstance(inner, list) and inner and all(map(_is_task, inner))
        entries += inner if is_combo else [entry]
    return {f"{spell(row.cells['workflow_id'])}:{entry['task']}": entry for entry in entries}


def _is_task(value: Any) -> bool:
    return isinstance(value, dict) and "task" in value


def _value(entry: Record) -> Any:
    match entry.get("value"):
        case "unknown answer label" | ["unknown answer label"]:
            return None
        case []:
            return NONE
        case [{"select_label": _} as dropdown]:
            return dropdown.get("label", dropdown.get("value"))
        case value:
            return value


def _revise(answers: list[Answer], wanted: str | None) -> list[Answer]:
    """A task keeps its name when a later version of the workflow asks something else under it."""
    wordings: dict[str, dict[str, str]] = defaultdict(dict)
    labels: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for answer in answers:
        for question, entry in _tasks(answer.row).items():
            if wording := spell(entry.get("task_label")):
                wordings[question][_version(answer)] = wording
            if isinstance(label := answer.values[question], str):
                labels[question][_version(answer)][simplify(label)] += 1
    changed = {q: _first_versions(found) for q, found in wordings.items()}
    changed = {q: first for q, first in changed.items() if len(set(first.values())) > 1}
    for question, first in changed.items():
        if wanted in (question, *question.split(":")) or (wanted is None and len(labels) == 1):
            asked = {f"{question}:version-{v}": wordings[question][v] for v in first.values()}
            raise InputError(
                f"task {question} asks {preview(asked.values())} in different versions of the "
                f"workflow. Choose one with --question, from {preview(asked, 50)}; or, if they "
                f"mean the same, pass --question {question}:all-versions."
            )
    warnings = {q: warning for q, found in labels.items() if (warning := _renaming(q, found))}
    return [_by_version(answer, changed, warnings) for answer in answers]


def _version(answer: Answer) -> str:
    return spell(answer.row.cells.get("workflow_version"))


def _first_versions(wordings: dict[str, str]) -> dict[str, str]:
    """For each version, the first one with the same wording."""
    ordered = sorted(wordings, key=lambda version: [(len(n), n) for n in version.split(".")])
    first = {simplify(wordings[version]): version for version in reversed(ordered)}
    return {version: first[simplify(wordings[version])] for version in ordered}


def _renaming(question: str, labels: dict[str, Counter[str]]) -> str | None:
    """A label is the answer's wording, so a reworded answer is another class."""
    for (version, given), (other, later) in combinations(sorted(labels.items()), 2):
        pairs = ((given, later), (later, given))
        if all(any(n >= MIN_USES and k not in b for k, n in a.items()) for a, b in pairs):
            return (
                f"Versions {version} and {other} of the workflow each have answers to {question} "
                "that the other lacks. If an answer was reworded, it counts as two classes."
            )
    return None


def _by_version(
    answer: Answer, changed: dict[str, dict[str, str]], warnings: dict[str, str]
) -> Answer:
    values, minor = {}, []
    for question, value in answer.values.items():
        if question in changed:
            minor.append(f"{question}:all-versions")
            values[minor[-1]] = value
            question += f":version-{changed[question].get(_version(answer), _version(answer))}"
        values[question] = value
    gold = values if answer.gold else {}
    return replace(answer, values=values, gold=gold, minor=minor, warnings=warnings)


ZOONIVERSE = Tool(
    name="zooniverse",
    recognises=lambda table: table.has("classification_id", "user_name", "annotations"),
    answers=_answers,
    revise=_revise,
)
