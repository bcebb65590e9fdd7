"""Where multi-select answers and their gold lie in tables and exports."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.core.selections import NONE, UNKNOWN
from annotrust.io.read.columns import matching
from annotrust.io.read.formats.export import read_export
from annotrust.io.read.formats.tool import Answer, Tool
from annotrust.io.read.formats.values import chosen, is_structured, split_joined
from annotrust.io.read.known import as_table
from annotrust.io.read.labels import class_key
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.reader import Reader
from annotrust.io.read.selections import parse_sets
from annotrust.io.read.tables.table import Table, as_tuples, spell
from annotrust.io.read.vocabulary import TICKED, UNTICKED

BOXES = {**dict.fromkeys(TICKED, 1), **dict.fromkeys(UNTICKED, 0), "": UNKNOWN}
APPLIES = ("applies", "value", "selected", "checked", "ticked", "present")
STRAY = 0.05
"""If fewer rows than this have several ticks, the others may be meant to have one each."""
SILENT_TOOLS = ("doccano", "argilla")
"""In their exports, an answer without ticks cannot be told from an item that was never seen."""


class TickReader(Reader):
    layouts = ("long", "wide", "transposed", "slots", "mace")
    label_names = ("labels", "tags")
    is_set = True

    def own_columns(self, table: Table, options: ReadOptions) -> dict[str, Any]:
        """A row per class may say whether it `applies`."""
        found = [c for name in APPLIES for c in matching(table.columns, name)]
        is_only = (
            found
            and [c for c in table.filled(table.columns) if boxes_in(table, c) is not None]
            == found[:1]
        )
        return {"applies": found[0]} if is_only and not matching(found, options.label) else {}

    def comparable(self, table: Table) -> Callable[[Any, list[str]], list[str]]:
        """The first class of each set."""
        return lambda name, keys: [re.split(r"[|;]|['\"],", key)[0].strip("[]'\" ") for key in keys]

    def parse(
        self, raw: RawAnswers, table: Table, own: Mapping[str, Any], options: ReadOptions
    ) -> RawAnswers:
        """If few rows have two classes, someone's rows on an item are the ticks of one answer."""
        answers = raw.answers
        if "applies" in own:
            is_off = boxes_in(table, own["applies"])[answers["row"]] != 1
            answers = answers.assign(label=answers["label"].astype(object).mask(is_off, NONE))
        for cell in answers["label"] if answers["label"].dtype == object else ():
            if isinstance(cell, dict) or (
                isinstance(cell, tuple) and any(map(pd.api.types.is_list_like, cell))
            ):
                problem = f"{preview([cell])} is no list of classes. Such lists are spans of text."
                raise AmbiguousInput(problem, [{"answer": "spans"}])
        codes, sets = parse_sets(answers["label"], options)
        several = np.array([*(len(names) > 1 for names in sets), False])[codes]
        if several.mean() > STRAY or not answers.duplicated(["item", "annotator"]).any():
            return replace(raw, answers=answers)
        ticks = answers[codes >= 0].assign(label=[sets[code] for code in codes[codes >= 0]])
        by_answer = ticks.groupby(["item", "annotator"], sort=False)
        joined = by_answer.first().assign(label=by_answer["label"].agg(lambda s: sum(s, ())))
        return replace(raw, answers=pd.concat([joined.reset_index(), answers[codes < 0]]))

    def export(self, tool: Tool, tables: list[Table], options: ReadOptions) -> list[RawAnswers]:
        return read_export(tool, tables, options, partial(_ticked, tool))


def with_tuples(source: Any) -> Any:
    """A frame, or a dict or Series by item, with tuples for lists. Others come back as they are."""
    if isinstance(source, Mapping) and "item" not in source:
        source = pd.Series(source, dtype=object)
    if not isinstance(frame := as_table(source), pd.DataFrame):
        return source
    frame = frame.copy(deep=False)
    for name, column in frame.items():
        frame[name] = as_tuples(column)
    return frame


def boxes_in(table: Table, name: Any) -> Any:
    """A column of ticks as 1, 0 or `UNKNOWN`, or None if it holds anything else."""
    codes, distinct = pd.factorize(table.frame[name])
    states = [BOXES.get(class_key(value)) for value in distinct]
    return None if None in states else np.array([*states, UNKNOWN])[codes]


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
