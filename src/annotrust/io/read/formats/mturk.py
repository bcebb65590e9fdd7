"""Amazon Mechanical Turk's batch results.

Numbered inputs with answers numbered to match are several items in a HIT, named `HITId:slot`. They
could also be several questions, such as `Q1` and `Q2` about a pair of sentences. Then the run
stops: `--question Q1` reads one question, and `--question Q` reads items.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from shlex import quote
from typing import Any

import pandas as pd

from annotrust.core.errors import InputError, preview
from annotrust.io.read.columns import matching, simplify
from annotrust.io.read.formats.choices import bare
from annotrust.io.read.formats.forms import NUMBERED, with_choices, with_unticked
from annotrust.io.read.formats.tool import Answer, Row, Timing, Tool, is_boolean, prefixed
from annotrust.io.read.formats.values import ticked
from annotrust.io.read.tables.records import parse_cell
from annotrust.io.read.tables.table import Record, Table, spell

_REQUIRED = ("HITId", "WorkerId", "AssignmentStatus")
_VAGUE = ("q", "question", "answer")
_OTHERS = ("AssignmentId", "AcceptTime", "SubmitTime", "WorkTimeInSeconds")


def _answers(row: Row) -> Iterator[Answer]:
    cells = row.cells
    status = simplify(cells.get("AssignmentStatus"))
    # The requester's mark in the file comes before the upload that changes the status.
    is_marked = status != "approved" and simplify(cells.get("Reject", "")) not in ("", "false", "0")
    yield Answer(
        row=row,
        item=cells["HITId"],
        annotator=cells["WorkerId"],
        values=_form(prefixed(cells, "Answer."), row.table),
        fields=prefixed(cells, "Input."),
        skip="rejected" if status == "rejected" or is_marked else None,
        id=cells.get("AssignmentId"),
        timing=Timing(
            start=cells.get("AcceptTime"),
            end=cells.get("SubmitTime"),
            seconds=cells.get("WorkTimeInSeconds"),
            page=(cells["HITId"], cells["WorkerId"]),
        ),
    )


def _form(cells: Record, table: Table) -> Record:
    """The form as it was submitted, whether the file has it as JSON or spread over columns."""
    form: Record = {}
    for name, cell in cells.items():
        question, dot, part = name.partition(".")
        if name.lower() == "taskanswers":
            (submitted,) = parse_cell(cell, table.limits)
            form.update(submitted)
        elif dot and (part in ("label", "labels") or is_boolean(cell)):
            form.setdefault(question, {})[part] = cell
        else:
            form[name] = cell
    return form


def _revise(answers: list[Answer], wanted: str | None) -> list[Answer]:
    answers = with_unticked(with_choices(answers), is_minor=False)
    if not _has_slots(answers, None if wanted is None else bare(wanted)):
        return answers
    return [part for answer in answers for part in _per_slot(answer)]


def _has_slots(answers: list[Answer], wanted: str | None) -> bool:
    """Whether a HIT holds several items: numbered inputs, with answers numbered to match."""
    labels: dict[str, set[str]] = defaultdict(set)
    for answer in answers:
        for name in answer.values.keys() - set(answer.minor):
            labels[name].update(map(str, ticked(answer.values[name])))
    header = {str(name): None for table in {a.row.table for a in answers} for name in table.columns}
    shown, answered = _by_slot(prefixed(header, "Input."))[1], _by_slot(labels)[1]
    asked = {name.partition(".")[0]: None for name in prefixed(header, "Answer.")}
    numbers = answered.keys() | _by_slot(asked)[1].keys()
    if not answered or len(numbers) < 2 or not numbers <= shown.keys() or matching(labels, wanted):
        return False
    is_full = all(_by_slot(answer.fields)[1].keys() == shown.keys() for answer in answers)
    if wanted is None and is_full and len(answered) > 1 and not _is_one_question(answered):
        names = sorted(name for name in labels if NUMBERED.fullmatch(name))
        raise InputError(
            f"{preview(names)} could be different questions about a HIT's inputs together, or one "
            f"question about each input. For the first, choose as in --question {quote(names[0])}. "
            f"For the second, pass --question {quote(min(answered[min(answered)]))}."
        )
    return True


def _is_one_question(labels: Mapping[int, Mapping[str, set[str]]]) -> bool:
    """Slots share a name and labels. Q1 and Q2 may do that too, about a pair of texts."""
    first, *others = labels.values()
    return any(
        given & other.get(name, set()) and (len(others) > 1 or simplify(name) not in _VAGUE)
        for name, given in first.items()
        for other in others
    )


def _per_slot(answer: Answer) -> list[Answer]:
    (shared, shown), (_, answered) = _by_slot(answer.fields), _by_slot(answer.values)
    minor = {found[1] for name in answer.minor if (found := NUMBERED.fullmatch(name))}
    return [
        replace(
            answer,
            item=f"{answer.item}:{slot}",
            values=answered[slot],
            fields=shared | fields,
            minor=minor,
        )
        for slot, fields in shown.items()
    ] or [answer]


def _by_slot(cells: Mapping[str, Any]) -> tuple[Record, dict[int, Record]]:
    """The cells without a number, and those with one by number."""
    plain: Record = {}
    slots: dict[int, Record] = defaultdict(dict)
    for name, cell in cells.items():
        if numbered := NUMBERED.fullmatch(name):
            slots[int(numbered[2])][numbered[1] or "Q"] = cell
        else:
            plain[name] = cell
    return plain, slots


def _respell(column: str) -> str:
    known = (name for name in (*_REQUIRED, *_OTHERS) if name.lower() == column.lower())
    return next(known, column.capitalize())


def _batch(tables: list[Table]) -> dict[str, pd.DataFrame]:
    rows = pd.concat([table.frame.astype(object) for table in tables], ignore_index=True)
    return {
        "batch": rows.map(lambda cell: str(cell) if isinstance(cell, list | dict) else spell(cell))
    }


MTURK = Tool(
    name="mturk",
    recognises=lambda table: table.has(*_REQUIRED),
    answers=_answers,
    revise=_revise,
    respell=_respell,
    joiner="|",
    source=_batch,
)
