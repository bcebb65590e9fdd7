"""Langfuse's scores: a record each in an export, or a page of them from its API.

Scores of the types `TEXT` and `CORRECTION` are offered only if there are no others. Exports to blob
storage name no author, so all people are then the annotator `ANNOTATION`. Scores that were sent
through the API without an author belong to the annotator `API`.
"""

from collections.abc import Iterator

from annotrust.core.errors import InputError
from annotrust.core.roster import MODEL, PERSON
from annotrust.io.read.columns import simplify
from annotrust.io.read.formats.evals import as_score, in_words, kind_of_scores, on_question
from annotrust.io.read.formats.tool import Answer, Row, Timing, Tool, is_true
from annotrust.io.read.formats.values import parsed
from annotrust.io.read.tables.table import Record, Table

_OF_SCORE = ("name", "value", "source", "dataType")
_SUBJECTS = ("traceId", "observationId", "sessionId", "datasetRunId")
_AUTHORS = ("authorUserName", "authorUserId")
_SPELLINGS = {simplify(name): name for name in ("dataType", "stringValue", *_SUBJECTS, *_AUTHORS)}
_TYPES = {"ANNOTATION": PERSON, "EVAL": MODEL}
_PROSE = ("TEXT", "CORRECTION")
_NO_AUTHORS = (
    "Some scores by people do not name their author, and count as those of one annotator, "
    "ANNOTATION. Export the table of scores, or ask the API for fields=details,subject,annotation."
)


def _is_page(table: Table) -> bool:
    scores = next(iter(table.frame["data"]), None) if table.has("data", "meta") else None
    return isinstance(scores, list) and any(
        isinstance(score, dict) and score.keys() >= {*_OF_SCORE} for score in scores[:1]
    )


def _answers(row: Row) -> Iterator[Answer]:
    for score in row.cells.get("data", [row.cells]):
        question, source, annotator = f"{score['name']}", score["source"], _annotator(row, score)
        is_unnamed = source == annotator == "ANNOTATION"
        yield Answer(
            row=row,
            item=_subject(score),
            annotator=annotator,
            annotator_type=_TYPES.get(source, ""),
            values={question: _label(score)},
            only=question,
            minor=[question] * (score["dataType"] in _PROSE),
            warnings={question: _NO_AUTHORS} if is_unnamed else {},
            reason=in_words(score.get("comment")),
            id=score.get("id"),
            timing=Timing(end=score.get("timestamp")),
        )


def _subject(score: Record) -> str:
    subject = score.get("subject") or {}
    trace, observation, *others = (score.get(name) for name in _SUBJECTS)
    for ids in ([subject.get("traceId"), subject.get("id")], [trace, observation], others):
        if any(ids):
            return "|".join(map(str, filter(None, ids)))
    raise InputError(
        "a score does not say what it is about. Ask the API for fields=details,subject,annotation."
    )


def _annotator(row: Row, score: Record) -> str:
    """`userId` is not the author, but the customer whose trace it is."""
    names = [score.get(name) for name in _AUTHORS]
    if score["source"] == "EVAL":
        metadata = parsed(score.get("metadata"), row.table.limits) or {}
        names = [metadata.get("evaluator_id"), metadata.get("job_configuration_id")]
    return in_words(next(filter(None, names), score["source"]))


def _label(score: Record) -> object:
    """Beside a `stringValue`, the `value` is a code, which is 0 for every unconfigured category."""
    if score["dataType"] == "NUMERIC":
        return as_score(score.get("value"))
    label = score["stringValue"] if score.get("stringValue") else score.get("value")
    if score["dataType"] == "BOOLEAN" and label is not None:
        return is_true(label)
    return in_words(label)


def _advice(table: Table) -> list[str]:
    meta = table.frame["meta"].iloc[-1] if _is_page(table) else None
    if not isinstance(meta, dict):
        return []
    has_more = meta.get("cursor") or meta.get("page") != meta.get("totalPages")
    warning = "Langfuse's scores go on over several pages. Check that you passed them all."
    return [warning] if has_more else []


LANGFUSE = Tool(
    name="langfuse",
    recognises=lambda table: table.has(*_OF_SCORE, "traceId") or _is_page(table),
    answers=_answers,
    revise=on_question,
    kind=kind_of_scores,
    advice=_advice,
    respell=lambda name: _SPELLINGS.get(simplify(name), name.lower()),
)
