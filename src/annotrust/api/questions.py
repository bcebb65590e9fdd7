"""`aggregate_questions`: every question of one export or table."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annotrust.api.aggregation import aggregate
from annotrust.api.overview import Results
from annotrust.core.errors import AmbiguousInput, InputError, SettingError, plural, preview
from annotrust.core.plain import plain
from annotrust.core.responses import Responses
from annotrust.io.read.columns import matching
from annotrust.io.read.formats.tool import UNNAMED
from annotrust.io.read.known import column_called, sheets_in, unguarded
from annotrust.io.read.once import sharing_work
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.questions import list_questions
from annotrust.io.read.tables.loading import load_table, load_tables, paths_in, routes_in
from annotrust.io.read.tables.table import Table, spell
from annotrust.pipeline.reading import (
    OTHER_SOURCES,
    READING,
    read_batch,
    read_options,
    remembered,
    with_sheets,
)
from annotrust.registry import DEFAULT, KINDS, Kind, kind_named

BY_QUESTION = ("answer", "order", "gold", "rulings", "method", "prior", "target", "min_accuracy")
"""The keywords that may be a dict by question."""
OF_ANSWERS = ("answer", "order", "gold", "rulings", "probabilities")
"""The keywords of `read` that cannot be used before a question's kind is known."""
NOT_FOR_TABLES = ("items", "annotators", "embeddings", "repeats")
MIN_FREE_TEXT = 10
ALL = "all"
"""This stands for every question, in the place of one's name."""


def aggregate_questions(annotations: Any, **options: Any) -> Results:
    """Read an export or a table once, and give a `Result` for each of its questions, by name.

    A question is of the kind that its export declares. Where none does, labels that look like a
    scale are ratings, and others are classes. Free text is left out, with a warning.

    Parameters
    ----------
    annotations
        Whatever `read` takes.
    **options
        Those of `aggregate`, for each question whose kind takes them. `answer`, `order`, `gold`,
        `rulings`, `method`, `prior`, `target` and `min_accuracy` may be a dict by question. One
        `order` is for the questions whose labels are all among its steps, one `target` or
        `min_accuracy` for those whose figure is a share, and one table of `gold` has a column per
        question. Sheets of `rulings` name their question.

    Examples
    --------
    >>> results = annotrust.aggregate_questions("annotations.csv")
    >>> kinds = {question: result.summary["answer"] for question, result in results.items()}
    """
    questions, warnings = read_questions(annotations, options)
    results = {
        name: aggregate(with_sheets(data, sheets), **fitting)
        for name, (data, sheets, fitting) in questions.items()
    }
    return Results(results, warnings, lasting_options(options))


class ReadQuestion(NamedTuple):
    data: Any
    sheets: list[Any]
    """The rulings that are about it."""
    fitting: dict[str, Any]
    """The keywords of `aggregate`."""


def read_questions(
    annotations: Any,
    options: dict[str, Any],
    earlier: Mapping[str, Responses] | None = None,
) -> tuple[dict[str, ReadQuestion], list[str]]:
    """The questions that can be read, and why others cannot.

    `earlier` has the answers that were read before, whose questions keep their kind and order.
    """
    if given := [name for name in ("question", "label", "scheduler") if options.get(name)]:
        raise SettingError(f"{preview(given)} cannot be used when all questions are aggregated.")
    shared = READING - {*OF_ANSWERS, *NOT_FOR_TABLES}
    earlier = earlier or {}
    reading = read_options(
        **{name: options[name] for name in shared if name in options},
        earlier=next(map(_names_only, earlier.values()), None),
        besides=routes_in(*map(options.get, OTHER_SOURCES)),
    )
    tables = load_tables(annotations, "annotations", reading, header=reading.header)
    with sharing_work():
        answer = options.get("answer") if isinstance(options.get("answer"), str) else None
        reader = kind_named(answer).codec.reader
        questions = list_questions(tables, replace(reading, answer=answer), reader)
        chosen = _by_question(questions or [UNNAMED], options, reading)
        found, refusals = {}, {}
        for question, own in chosen.items():
            if (before := earlier.get(question)) is not None:
                own |= {"answer": before.answer, "order": before.read_with.get("order")}
            try:
                asking = _asking(question, questions, tables, reading)
                project = earlier.get(question, reading.earlier)
                data = _read(tables, own | asking | {"rulings": None}, project)
            except InputError as error:
                # Whoever says something about a question wants it read.
                if question in earlier or any(
                    question in options[name] for name in _dicts(options)
                ):
                    raise
                refusals[question] = str(error)
            else:
                data = replace(
                    data, paths=(*data.paths, *paths_in(annotations, own.get("rulings")))
                )
                fitting = _fitting(data, without_foreign_shares(data, own, _dicts(options)))
                found[question] = data, fitting
    if not found:
        raise InputError(" ".join(["No question could be read.", *refusals.values()]))
    sheets = sheets_by_question(options.get("rulings"), list(found), reading)
    warnings = [f"Left out the question {preview([q])}. {why}" for q, why in refusals.items()]
    return {
        q: ReadQuestion(data, sheets[q], fitting) for q, (data, fitting) in found.items()
    }, warnings


def _names_only(data: Responses) -> Responses:
    """Another question has the same people and items, and its answers say nothing of this one."""
    return replace(data.take(np.zeros(0, int)), source=replace(data.source, criteria=None))


def lasting_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that hold for questions to come as well."""
    shared = {name: value for name, value in options.items() if name not in _dicts(options)}
    fitting = {name: shared.get(name) for name in ("target", "min_accuracy", "seed", "method")}
    return remembered(shared) | plain(
        {k: v for k, v in fitting.items() if isinstance(v, str | Real)}
    )


def sheets_by_question(
    rulings: Any, questions: list[str], reading: ReadOptions
) -> dict[str, list[Any]]:
    """A review's sheet names its question. Another table may have a column named after each."""
    sheets: dict[str, list[Any]] = {question: [] for question in questions}
    if isinstance(rulings, Mapping) and rulings.keys() <= sheets.keys():
        return sheets | {question: [own] for question, own in rulings.items() if own is not None}
    for table in () if rulings is None else sheets_in(rulings, reading):
        for question, frame in _frames_by_question(table, questions).items():
            sheets[question].append(replace(table, frame=frame))
    return sheets


def _frames_by_question(table: Table, questions: list[str]) -> dict[str, pd.DataFrame]:
    named = {q: found[0] for q in questions if (found := matching(table.columns, q))}
    if named and column_called(table, "ruling") is None:
        return {q: table.frame.rename(columns={column: "ruling"}) for q, column in named.items()}
    if len(questions) == 1:
        return {questions[0]: table.frame}
    if (column := column_called(table, "question")) is None:
        raise table.error(
            "this does not say which question it is about. Give it a column question, or name its "
            f"column of rulings after one: {preview(questions, 30)}."
        )
    asked = pd.Series(unguarded(table.trimmed(column), table), table.frame.index).map(spell)
    if len(unknown := asked[~asked.isin(questions)]):
        problem = f"{preview(unknown[:1])} is none of the questions ({preview(questions, 30)})."
        raise table.error(problem, unknown.index[0])
    return {question: table.frame[asked == question] for question in asked.unique()}


def _dicts(options: Mapping[str, Any]) -> list[str]:
    return [name for name in BY_QUESTION if isinstance(options.get(name), Mapping)]


def _by_question(
    questions: Sequence[str], options: dict[str, Any], reading: ReadOptions
) -> dict[str, dict[str, Any]]:
    """Each question's own keywords."""
    for name in _dicts(options):
        if unknown := [key for key in options[name] if key not in questions]:
            raise SettingError(
                f"{name} names {preview(unknown)}, but the questions are {preview(questions, 30)}."
            )
    if options.get("prior") is not None and "prior" not in _dicts(options) and len(questions) > 1:
        raise SettingError(
            "prior must belong to one question. Pass a dict by question, or aggregate that "
            "question alone (--question)."
        )
    chosen = {
        q: options | {name: options[name].get(q) for name in _dicts(options)} for q in questions
    }
    gold = options.get("gold")
    if gold is not None and gold is not False and "gold" not in _dicts(options) and len(chosen) > 1:
        table = load_table(gold, "gold labels", reading)
        lacking = [question for question in questions if not matching(table.columns, question)]
        if len(lacking) == len(questions):
            raise table.error(f"gold needs a column named after a question: {preview(questions)}.")
        for question in lacking:
            chosen[question]["gold"] = None
    return chosen


def _asking(
    question: str, questions: list[str], tables: list[Table], reading: ReadOptions
) -> dict[str, Any]:
    """The keywords that choose a question, and spare it a warning about the others' columns."""
    others = [q for q in questions if q != question and all(q in t.columns for t in tables)]
    return {"question": question, "ignore": [*reading.ignore, *others]} if questions else {}


def _read(tables: list[Table], options: dict[str, Any], earlier: Responses | None) -> Responses:
    """The answers to one question, as its kind, with what is known of the items."""
    reading = {name: options[name] for name in READING if name in options}
    if reading.get("answer") is None:
        reading |= _kind_for(tables, reading, earlier)
    data: Responses = read_batch(tables, None, _taken_by(reading["answer"], reading), earlier)
    return data


def _kind_for(
    tables: list[Table], reading: dict[str, Any], earlier: Responses | None
) -> dict[str, Any]:
    """`answer`, and any keyword that goes with it."""
    bare = {name: value for name, value in reading.items() if name not in OF_ANSWERS}
    try:
        data = read_batch(tables, None, bare | {"gold": False}, earlier)
    except AmbiguousInput as error:
        if error.offers and (flags := error.offers[0][0])[0] == "--answer" and len(flags) == 2:
            return _unless_free(flags[1])
        raise
    if data.answer != DEFAULT:
        return _unless_free(data.answer)
    for kind in KINDS.values():
        if (own := kind.codec.suits(data, reading.get("order"))) is not None:
            return {"answer": kind.name, **own}
    if data.n_classes >= MIN_FREE_TEXT and data.n_classes > len(data) / 2:
        raise InputError(
            f"It looks like free text: {plural(len(data), 'answer')} have "
            f"{data.n_classes:,} different labels."
        )
    return {"answer": data.answer}


def _unless_free(answer: str) -> dict[str, Any]:
    """Refuse free text, which beside other questions is more often a remark than an answer."""
    if KINDS[answer].codec.reader.is_free:
        raise InputError(f"It is free text. To aggregate it, give it the answer {answer!r}.")
    return {"answer": answer}


def without_foreign_shares(
    data: Responses, options: dict[str, Any], by_question: list[str]
) -> dict[str, Any]:
    """A threshold for all questions, such as 0.95, is not meant as an error or a correlation."""
    result = kind_named(data.answer).result
    is_share = {
        "target": not result.measure_type.figure.is_error,
        "min_accuracy": result.auditor_type.columns[0].format.endswith("%"),
    }
    return {k: v for k, v in options.items() if k in by_question or is_share.get(k, True)}


def _fitting(data: Responses, options: dict[str, Any]) -> dict[str, Any]:
    names = options.keys() - READING
    return _taken_by(data.answer, {name: options[name] for name in names})


def _taken_by(answer: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options without the keywords, and the method, that only other kinds have."""
    own = _names_of(kind_named(answer))
    foreign = set().union(*map(_names_of, KINDS.values())) - own
    kept = {name: value for name, value in options.items() if name not in foreign}
    is_foreign = isinstance(method := kept.get("method"), str) and method in foreign
    return kept | {"method": None} if is_foreign else kept


def _names_of(kind: Kind) -> set[str]:
    settings = (option.name for method in kind.methods.values() for option in fields(method))
    return {*kind.codec.options, *kind.methods, *settings}
