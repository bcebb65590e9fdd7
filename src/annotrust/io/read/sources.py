"""A source's tables, each handed to the reader of its format."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any

from annotrust.core.errors import SettingError, check_choice
from annotrust.core.source import LAYOUTS
from annotrust.io.read.formats.export import read_export, single_labels
from annotrust.io.read.formats.recognition import TOOLS, recognise
from annotrust.io.read.formats.tool import Tool
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.plain.ambiguity import read_plain, refuse_pooled_questions
from annotrust.io.read.plain.matrix import read_matrix
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.tables.loading import load_tables
from annotrust.io.read.tables.table import Table

MATRICES = ("mace", "snorkel")
FORMATS = (*LAYOUTS, *MATRICES, *TOOLS)


class Reader:
    """Takes one label per answer from tables and exports. A kind overrides where it differs."""

    columns: tuple[str, ...] = ("item", "annotator", "label")
    """Those of `RawAnswers.answers`."""

    def own_table(self, table: Table, options: ReadOptions) -> RawAnswers | None:
        """A plain table in a layout that only this kind has. None leaves it to the usual ones."""
        return None

    def export(self, tool: Tool, tables: list[Table], options: ReadOptions) -> list[RawAnswers]:
        """The answers in each of one tool's tables."""
        keep_several = options.skip_multiple and options.merge_labels
        return read_export(tool, tables, options, partial(single_labels, keep_several=keep_several))


def read_answers(source: Any, options: ReadOptions, reader: Reader) -> list[RawAnswers]:
    """The answers in each table of `source`."""
    if options.format is not None:
        check_choice("format", options.format, FORMATS)
    header = options.header and options.format not in MATRICES
    tables = load_tables(source, "annotations", options, header=header)
    if options.format in MATRICES and len(tables) > 1:
        raise SettingError(f"A {options.format} matrix has no ids to join files by. Pass one file.")
    by_tool: dict[Tool | None, list[Table]] = defaultdict(list)
    for table in tables:
        tool, table = recognise(table, options)
        by_tool[tool].append(table)
    parts = []
    for tool, own in by_tool.items():
        if tool is not None:
            answers = reader.export(tool, [table.with_distinct_names() for table in own], options)
        elif options.format in MATRICES:
            answers = [read_matrix(table, options) for table in own]
        else:
            answers = [
                reader.own_table(table, options)
                or read_plain(table, options, alone=len(tables) == 1)
                for table in own
            ]
        for table, part in zip(own, answers, strict=True):
            parts.append(replace(part, warnings=[*table.warnings, *part.warnings]))
    if options.format is None and not options.annotators:
        refuse_pooled_questions(parts)
    return parts
