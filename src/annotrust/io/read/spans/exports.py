"""Spans in the exports of annotation tools."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from annotrust.core.errors import InputError, plural, preview
from annotrust.core.turns import turns_in
from annotrust.io.read.columns import ENDS, STARTS, simplify
from annotrust.io.read.formats.choices import find_question
from annotrust.io.read.formats.export import only_questions, parse_export, read_export
from annotrust.io.read.formats.tool import UNNAMED, Answer, Row, Timing, Tool, scalars
from annotrust.io.read.formats.values import parsed
from annotrust.io.read.marks import as_written
from annotrust.io.read.options import Limits, ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.silence import doubts_about
from annotrust.io.read.spans import offsets
from annotrust.io.read.spans.offsets import CODE_POINTS, UTF_16, Span, Unit
from annotrust.io.read.tables.table import Table, spell

UNLABELLED = "\0"
"""Stands for the class of a region that was drawn and given none."""
UNITS: dict[str, Unit] = {"doccano": UTF_16, "argilla": UTF_16}
"""Other tools count code points."""
UNSURE = ("argilla", "mturk", "sagemaker")
"""These tools do not settle their unit, and do not quote what was marked."""


class Marked(NamedTuple):
    answer: Answer
    spans: list[Span]
    is_gold: bool


def spans_in(value: Any, limits: Limits) -> list[Span] | None:
    """The spans in a cell, which may be JSON text. None if it holds something else."""
    value = parsed(value, limits)
    value = value.get("entities") if isinstance(value, dict) else value
    if not isinstance(value, list):
        return None
    spans = []
    for entry in (entry.tolist() if hasattr(entry, "tolist") else entry for entry in value):
        if isinstance(entry, list | tuple) and len(entry) == 3 and str(entry[0]).isdecimal():
            spans.append(Span(*entry))
            continue
        keys = {simplify(k): v for k, v in entry.items()} if isinstance(entry, dict) else {}
        start, end = (next((keys[n] for n in names if n in keys), None) for names in (STARTS, ENDS))
        labels = keys.get("labels", [keys["label"]] if "label" in keys else None)
        # Spans of sound, of paragraphs and of HTML are not offsets into one text.
        if start is None or end is None or labels is None or "channel" in keys:
            return None
        words = spell(keys["text"]) if isinstance(keys.get("text"), str) else None
        spans += [Span(start, end, label, words) for label in labels or [UNLABELLED]]
    return spans


def declares_spans(tool: Tool, tables: list[Table], options: ReadOptions) -> bool:
    """Whether the export's question is about spans."""
    try:
        answers = parse_export(_adapted(tool) if tool.name == "prodigy" else tool, tables, None)[1]
        question = find_question(answers, options, "")[0]
    except InputError:
        return False
    return question in _span_questions(answers)


def read_span_export(tool: Tool, tables: list[Table], options: ReadOptions) -> list[RawAnswers]:
    fields: dict[int, Any] = {}

    def marked(answers: list[Answer], question: str, _: str | None) -> list[Marked | None]:
        for answer in answers:  # A record's first answer has its fields.
            fields.setdefault(id(answer.row.cells), answer.fields)
        return [_marked(answer, question) for answer in answers]

    parts = read_export(_adapted(tool), tables, options, marked)
    frames, remarks = [], []
    for part in parts:
        given, shown = part.answers.reset_index(drop=True), part.source.text
        given = given.assign(turn=turns_in(given, part.name))
        readings = [
            (k, None, _place(m.answer), [span for span in m.spans if span.label != UNLABELLED])
            for k, m in enumerate(given["label"])
        ]
        if n_bare := sum(
            len(m.spans) - len(r[3]) for m, r in zip(given["label"], readings, strict=True)
        ):
            remarks.append(f"Left out {plural(n_bare, 'region')} without a label in {part.name}.")
        rows = offsets.with_numbers(offsets.span_rows(readings))
        own = given.iloc[rows["item"].to_numpy(int)].reset_index(drop=True)
        # The texts among `part.items` have been trimmed, which would shift the offsets.
        texts = [spell(fields[id(m.answer.row.cells)].get(shown)) for m in own["label"]]
        rows = rows.assign(is_gold=[m.is_gold for m in own["label"]], text=texts)
        rows["in_doubt"] = [m.answer.in_doubt for m in own["label"]]
        frames.append(rows.assign(**own.drop(columns="label")))

    unit, warnings = UNITS.get(tool.name, CODE_POINTS), []
    everything = pd.concat(frames)
    if tool.name in UNSURE and (
        found := offsets.likelier_unit(everything, everything["text"], unit)
    ):
        unit = found
        warnings = [
            f"The export does not say how it counts characters such as emoji. Its offsets were "
            f"read as {unit}, by which the spans fit the words best. Check a few in the report."
        ]
    return [
        _completed(part, offsets.in_code_points(rows, rows["text"], unit), warnings + remarks)
        for part, rows in zip(parts, frames, strict=True)
    ]


def written_spans(rows: pd.DataFrame) -> pd.DataFrame:
    return as_written(rows, map("{:.0f}-{:.0f}".format, rows["start"], rows["end"]))


def _completed(part: RawAnswers, rows: pd.DataFrame, warnings: list[str]) -> RawAnswers:
    assert part.items is not None
    items = [part.items.drop(columns=["text", "gold"], errors="ignore")]
    if part.source.text is not None:
        items.append(rows.loc[rows["text"] != "", ["item", "text"]].drop_duplicates())
    if rows["is_gold"].any():
        items.append(written_spans(rows[rows["is_gold"]]))
    answers = rows.drop(columns=["text", "is_gold"]).assign(words=None)
    return replace(
        part, answers=answers, items=pd.concat(items), warnings=[*part.warnings, *warnings]
    )


def _place(answer: Answer) -> str:
    table, number, _ = answer.row
    return f"{table.name}, {table.unit} {number}"


def _marked(answer: Answer, question: str) -> Marked | None:
    """Whoever handed in an item without a span found nothing in it."""
    if answer.skip or not answer.annotator or answer.only not in (None, question):
        return None
    table, number, _ = answer.row
    if (spans := spans_in(value := answer.values.get(question) or [], table.limits)) is None:
        raise table.error(f"the answer to {question!r} is {preview([value])}, not spans.", number)
    return Marked(answer, spans, bool(answer.gold))


def _span_questions(answers: list[Answer]) -> set[str]:
    return {
        question
        for answer in answers
        for question, value in answer.values.items()
        if spans_in(value, answer.row.table.limits)
    }


def _adapted(tool: Tool) -> Tool:
    """The tool with no questions but those about spans."""
    if tool.name == "prodigy":
        tool = replace(tool, answers=_prodigy, revise=lambda answers, _: answers)

    def revise(answers: list[Answer], wanted: str | None) -> list[Answer]:
        asked = _span_questions(answers := tool.revise(answers, wanted))
        regions = {
            c.type for a in answers for c in a.controls.values() if c.type.endswith("labels")
        }
        if not asked and regions - {"labels"}:
            raise InputError(
                f"its regions are {preview(sorted(regions))}. annotrust reads spans of one plain "
                "text, and not of paragraphs, HTML, sound or images."
            )
        answers = only_questions(answers, asked)
        return _with_empty_examples(answers) if tool.name == "doccano" else answers

    return replace(tool, revise=revise)


def _prodigy(row: Row) -> Iterator[Answer]:
    task = row.cells
    view, verdict = task.get("_view_id", "ner_manual"), task["answer"].strip().lower()
    if (annotator := task.get("_annotator_id", task.get("_session_id"))) is None:
        raise InputError("it names no annotator. Annotate in named sessions (?session=NAME).")
    if view not in ("review", "ner_manual", "spans_manual", "relations", "blocks"):
        raise InputError(
            f"in the interface {view!r} annotators do not mark spans themselves. To aggregate "
            "their choices, or their verdicts on suggested spans, leave answer (--answer) out."
        )
    shown = {
        k: v for k, v in scalars(task).items() if k[0] != "_" and k not in ("answer", "flagged")
    }
    yield Answer(
        row=row,
        item=task["_input_hash"],
        annotator=annotator,
        values={UNNAMED: task.get("spans", [])},
        fields={**scalars(task.get("meta", {})), **shown},
        skip="from the review recipe"
        if view == "review"
        else {"accept": None, "ignore": "ignored", "reject": "rejected"}[verdict],
        timing=Timing(end=task.get("_timestamp")),
    )


def _with_empty_examples(answers: list[Answer]) -> list[Answer]:
    """doccano lists an example without spans alike whether or not the member has read it.

    They have if only confirmed examples were exported. The files then list different ones.
    """
    may_doubt = doubts_about((answer.row.table.owner, answer.item) for answer in answers)
    return [
        replace(a, annotator=a.row.table.owner, in_doubt=may_doubt and not a.annotator)
        for a in answers
    ]
