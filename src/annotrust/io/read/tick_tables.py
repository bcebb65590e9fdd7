"""Where multi-select answers and their gold lie in tables and exports."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.errors import preview
from annotrust.core.selections import UNKNOWN
from annotrust.core.source import Source
from annotrust.io.read.formats.export import read_export
from annotrust.io.read.formats.tool import Answer, Tool
from annotrust.io.read.formats.values import chosen, is_structured, split_joined
from annotrust.io.read.items import text_columns
from annotrust.io.read.known import as_table
from annotrust.io.read.labels import class_key
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.plain.times import chosen_timing
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.selections import parse_sets
from annotrust.io.read.sources import Reader
from annotrust.io.read.tables.table import Table, spell

BOXES = {"1": 1, "true": 1, "yes": 1, "x": 1, "0": 0, "false": 0, "no": 0, "": UNKNOWN}
SILENT_TOOLS = ("doccano", "argilla")
"""In their exports, an answer without ticks cannot be told from an item that was never seen."""


class TickReader(Reader):
    """Long tables with a set or a tick per row, a column per option, or one per annotator."""

    def own_table(self, table: Table, options: ReadOptions) -> RawAnswers:
        table = replace(table, frame=with_tuples(table.frame))
        if (column := table.find("item", options.item)) is None:
            raise table.lacks("item")
        item, texts = table.ids(column, "item"), text_columns(table, options)
        taken = [column, *texts.values(), *(table.find("ignore", name) for name in options.ignore)]
        timed, timing = chosen_timing(table, options)
        rest = table.filled(name for name in table.columns if name not in taken + timed)
        chosen_people = [table.find("annotator", name) for name in options.annotators]
        who = None if len(chosen_people) > 1 else next(iter(chosen_people), table.find("annotator"))
        if who is None:
            used, layout = chosen_people or rest, "wide"
            answers = _by_annotator(table, item, used, options, named=bool(chosen_people))
        else:
            used, labels = _labels(table, [c for c in rest if c != who], options)
            used, layout, people = [who, *used], "long", table.ids(who, "annotator")
            answers = pd.DataFrame({"item": item, "annotator": people, "label": labels, **timing})
            answers = _with_ticks_joined(answers, options)
        unused = [name for name in rest if name not in used]
        shown = {} if options.text is False else {k: table.cells(c) for k, c in texts.items()}
        return RawAnswers(
            name=table.name,
            answers=answers,
            items=pd.DataFrame({"item": item, **shown}) if shown else None,
            warnings=[f"Did not use {preview(unused, 8)} in {table.name}."] if unused else [],
            source=Source(format=layout),
        )

    def export(self, tool: Tool, tables: list[Table], options: ReadOptions) -> list[RawAnswers]:
        return read_export(tool, tables, options, partial(_ticked, tool))


def with_tuples(source: Any) -> Any:
    """A frame, or a dict or Series by item, with tuples for lists. Others come back as they are."""
    if isinstance(source, Mapping) and "item" not in source:
        source = pd.Series(source, dtype=object)
    if not isinstance(frame := as_table(source), pd.DataFrame):
        return source
    frame = frame.copy(deep=False)
    for name in [c for c in frame if frame[c].dtype == object or "list" in str(frame[c].dtype)]:
        cells = (tuple(c) if isinstance(c, list | set | np.ndarray) else c for c in frame[name])
        frame[name] = pd.Series(cells, frame.index, dtype=object)
    return frame


def _labels(table: Table, rest: list[Any], options: ReadOptions) -> tuple[list[Any], Any]:
    """The columns that hold the answers, and a label or a tuple of classes per row."""
    if (label := table.find("label", options.label or options.question)) is not None:
        return [label], table.frame[label]
    boxes = {name: state for name in rest if (state := boxes_in(table, name)) is not None}
    if len(boxes) < 2:
        if len(rest) == 1:
            return rest, table.frame[rest[0]]
        raise table.lacks("label", " Or give each option a column of 1 and 0.")
    names, ticks = np.array(list(boxes), dtype=object), np.column_stack(list(boxes.values())) == 1
    return list(boxes), pd.Series([tuple(names[row]) for row in ticks], table.frame.index, object)


def boxes_in(table: Table, name: Any) -> Any:
    """A column of ticks as 1, 0 or `UNKNOWN`, or None if it holds anything else."""
    codes, distinct = pd.factorize(table.frame[name])
    states = [BOXES.get(class_key(value)) for value in distinct]
    return None if None in states else np.array([*states, UNKNOWN])[codes]


def _by_annotator(
    table: Table, item: pd.Series, names: list[Any], options: ReadOptions, *, named: bool
) -> pd.DataFrame:
    """Unless they are `named`, the columns must each share a class with another."""
    found = [parse_sets(table.frame[name], options)[1] for name in names]
    given = [{class_key(label) for labels in sets for label in labels} for sets in found]
    is_shared = [sum(bool(own & other) for other in given) > 1 for own in given]
    are_boxes = all(boxes_in(table, name) is not None for name in names)
    if not named and (are_boxes or not all(is_shared) or not item.is_unique):
        raise table.lacks("annotator", " For a column per annotator, name each in that way.")
    cells = table.frame[names].astype(object).set_axis(pd.Index(item, name="item"))
    answers = cells.melt(var_name="annotator", value_name="label", ignore_index=False)
    return answers[answers["label"].notna() & (answers["label"] != "")].reset_index()


def _with_ticks_joined(answers: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Where no row has two classes, a row is one tick, and someone's rows on an item one answer."""
    codes, sets = parse_sets(answers["label"], options)
    if any(len(names) > 1 for names in sets) or not answers.duplicated(["item", "annotator"]).any():
        return answers
    ticks = answers[codes >= 0].assign(label=[sets[code] for code in codes[codes >= 0]])
    by_answer = ticks.groupby(["item", "annotator"], sort=False)
    joined = by_answer.first().assign(label=by_answer["label"].agg(lambda s: sum(s, ())))
    return pd.concat([joined.reset_index(), answers[codes < 0]])


def _ticked(tool: Tool, answers: list[Answer], question: str, joiner: str | None) -> list[Any]:
    """`LabelsOf` for sets."""
    picks = [chosen(answer.values.get(question), answer.row.table.limits) for answer in answers]
    alone = {options[0] for options in picks if len(options) == 1 and isinstance(options[0], str)}
    labels: list[Any] = []
    for answer, options in zip(answers, picks, strict=True):
        if any(map(is_structured, options)):
            problem = f"the answer to {question!r} is {preview(options)}, and no list of classes."
            raise answer.row.table.error(problem, answer.row.number)
        if joiner and options and isinstance(answer.values[question], str) and len(options) == 1:
            options = _split(options[0], joiner, alone)
        is_seen = options or (answer.only in (None, question) and tool.name not in SILENT_TOOLS)
        counts = answer.annotator and not answer.skip and is_seen
        labels.append(tuple(map(spell, options)) if counts else None)
    return labels


def _split(label: str, joiner: str, alone: set[str]) -> list[str]:
    parts = label.split(joiner)
    is_plain = all(parts) and len(split_joined(label, joiner, alone)) > 1
    return parts if is_plain else split_joined(label, joiner, alone)
