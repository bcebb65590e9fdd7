"""A source's tables, each handed to the reader of its format."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from annotrust.core.errors import AmbiguousInput, SettingError, check_choice, preview
from annotrust.core.source import LAYOUTS
from annotrust.io.read import columns
from annotrust.io.read.criteria import (
    chosen_in_paths,
    has_column_for,
    questions_in_paths,
    tables_about,
    with_criteria,
    without_question,
)
from annotrust.io.read.formats.choices import all_questions
from annotrust.io.read.formats.export import parse_export
from annotrust.io.read.formats.recognition import TOOLS, recognise
from annotrust.io.read.formats.tool import Tool
from annotrust.io.read.id_scopes import ID_WAYS
from annotrust.io.read.once import once
from annotrust.io.read.options import Flags, ReadOptions
from annotrust.io.read.owners import Owners, owners_of
from annotrust.io.read.per_person import of_their_owners
from annotrust.io.read.plain.matrix import read_matrix
from annotrust.io.read.plain.reader import read_table
from annotrust.io.read.raw import RawAnswers, differing_fields
from annotrust.io.read.reader import MATRICES, Reader
from annotrust.io.read.renumbering import with_texts_as_ids
from annotrust.io.read.rounds import ALSO_PEOPLE, names_nobody
from annotrust.io.read.tables.files import SHEET_MARK, Route, route_to
from annotrust.io.read.tables.loading import load_tables
from annotrust.io.read.tables.table import Table

FORMATS = (*LAYOUTS, *MATRICES, *TOOLS)


def read_answers(source: Any, options: ReadOptions, reader: Reader) -> list[RawAnswers]:
    """The answers in each table of `source`."""
    if options.format is not None:
        check_choice("format", options.format, FORMATS)
    header = options.header and options.format not in MATRICES
    tables = _without_summaries(load_tables(source, "annotations", options, header=header))
    tables = _without_side_tables(tables, options)
    if options.format in (*LAYOUTS, *MATRICES) and options.format not in reader.layouts:
        raise SettingError(f"answer={options.answer!r} cannot have the format {options.format!r}.")
    if options.format in MATRICES and len(tables) > 1:
        raise SettingError(f"A {options.format} matrix has no ids to join files by. Pass one file.")
    asked = [""] * len(tables) if reader.is_gold else questions_in_paths(tables, options)
    if question := chosen_in_paths(asked, options):
        tables = tables_about(question, tables, asked)
        asked = [question] * len(tables)
    tables, owners = _with_owners(tables, question, options)
    by_tool: dict[Tool | None, dict[int, Table]] = defaultdict(dict)
    for k, table in enumerate(tables):
        tool, table = recognise(table, options)
        by_tool[tool][k] = table
    for name in options.ignore if None in by_tool else ():
        having = [table for table in tables if columns.matching(table.columns, name)]
        (having or tables)[0].find("ignored", name)
    read, unasked = {}, replace(options, question=None)
    for tool, numbered in by_tool.items():
        own = list(numbered.values())
        if tool is not None:
            exports = [table.with_distinct_names() for table in own]
            is_all = question and len(all_questions(parse_export(tool, exports, None)[1])) < 2
            answers = reader.export(tool, exports, unasked if is_all else options)
        elif options.format in MATRICES:
            answers = [read_matrix(table, options) for table in own]
        else:
            are_own = len(tables) > 1 or (bool(tables[0].path.suffix) and _is_ones_own(options))
            is_all = question and not any(has_column_for(question, table) for table in own)
            how = unasked if is_all else options
            answers = [read_table(t, how, reader, own_file=are_own and bool(t.owner)) for t in own]
        for (k, table), part in zip(numbered.items(), answers, strict=True):
            read[k] = replace(part, warnings=[*table.warnings, *part.warnings])
    parts = with_criteria([read[k] for k in range(len(tables))], asked, options)
    if question:
        parts = [replace(p, source=replace(p.source, question=options.question)) for p in parts]
    are_chosen = options.item is not None or options.item_ids == "per-batch" or options.batch
    if not are_chosen and not any(tool and tool.has_lasting_ids for tool in by_tool):
        parts = with_texts_as_ids(parts, options.earlier)
    if owners is not None and not reader.is_gold:
        of_files = [part for part, table in zip(parts, tables, strict=True) if table.owner]
        of_frames = [part for part, table in zip(parts, tables, strict=True) if not table.owner]
        parts = [*of_frames, *of_their_owners(of_files, owners, options)]
    _refuse_pooled_items(parts)
    if options.format is None and not options.annotators:
        _refuse_pooled_questions(parts, options)
        _refuse_judged_models(parts)
    return parts


def _without_summaries(tables: list[Table]) -> list[Table]:
    """Drop the small sheets of a workbook whose columns are like no other sheet's."""
    users = Counter(columns.simplify(name) for table in tables for name in table.columns)
    kept, others = list[Table](), list[Table]()
    for table in tables:
        is_apart = all(
            users[columns.simplify(c)] < 2 and not columns.is_usual_name(c) for c in table.columns
        )
        is_small = any(t.path == table.path and t.frame.size > 2 * table.frame.size for t in tables)
        (others if is_apart and is_small and table.from_file else kept).append(table)
    warning = (
        f"Left out {preview([table.name for table in others])}, whose columns are unlike the other "
        f"sheets'. To read a sheet, name it as book.xlsx{SHEET_MARK}SHEET."
    )
    return (
        [replace(kept[0], warnings=(*kept[0].warnings, warning)), *kept[1:]] if others else tables
    )


def _without_side_tables(tables: list[Table], options: ReadOptions) -> list[Table]:
    """Among files per annotator, `items.csv`, or one that is also passed as gold, is nobody's."""
    stems = Counter(table.path.stem.casefold() for table in tables)
    kept, left = [], []
    for table in tables:
        stem, has = table.path.stem.casefold(), partial(columns.candidates, table.columns)
        is_passed = route_to(table.path) in options.besides
        is_usual = stem in ("items", "annotators") and stems[stem] == 1
        if not (is_passed or is_usual) or (has("annotator") and has("item")):
            kept.append(table)
        else:
            why = "it is passed as something else" if is_passed else f"it belongs to --{stem}"
            left.append(f"Read no answers from {table.name}, since {why}.")
    if len(kept) < 2 and not (kept and columns.candidates(kept[0].columns, "annotator")):
        return tables
    return [replace(kept[0], warnings=(*kept[0].warnings, *left)), *kept[1:]] if left else tables


def _with_owners(
    tables: list[Table], question: str, options: ReadOptions
) -> tuple[list[Table], Owners | None]:
    """The tables, of which those from files are each taken for one annotator's."""
    files = [table for table in tables if table.owner]
    if not files:
        return tables, None
    names = options.known_annotators | {t.sheet for t in files if t.sheet == t.owner}

    def route(table: Table) -> Route:
        """A workbook's only sheet may be called anything, unless it is a person's like others."""
        stem = table.path.stem
        is_named = table.sheet in names or (
            names
            and names_nobody(stem)
            and stem.casefold() not in ALSO_PEOPLE
            and not names_nobody(table.sheet)
        )
        sheet = [table.sheet] if is_named and table.sheet else []
        return without_question(route_to(table.path.parent, stem, *sheet), question)

    routes = list(map(route, files))
    owners = owners_of(routes, options, are_folders=False)
    named = {
        table: once((_with_owners, table, name), partial(replace, table, owner=name))
        for table, name in zip(files, owners.names, strict=True)
        if name != table.owner
    }
    return [named.get(table, table) for table in tables], owners


def _is_ones_own(options: ReadOptions) -> bool:
    """Whether a lone table is an annotator's: if so named, or if the project's were."""
    if options.annotator_like is not None or options.earlier is None:
        return options.annotator_like is not None
    source = options.earlier.source
    return source.format in TOOLS or (
        source.format == "long" and not source.columns_for("annotator")
    )


def _cells(parts: list[RawAnswers]) -> pd.DataFrame:
    """Who answered which item, once for each part in which they did."""
    return pd.concat(part.answers[["item", "annotator"]].drop_duplicates() for part in parts)


def _refuse_pooled_items(parts: list[RawAnswers]) -> None:
    """With a file per system, the same people answer the same ids, and only a column differs."""
    listed = [part.items for part in parts if part.items is not None and part.source.columns]
    if len(parts) < 2 or len(listed) < len(parts):
        return
    differing = differing_fields([own.drop_duplicates("item").set_index("item") for own in listed])
    if differing and _cells(parts).duplicated().mean() > 1 / 4:
        item = parts[0].source.columns_for("item")
        raise AmbiguousInput(
            f"{preview([part.name for part in parts], 3)} have the same ids and annotators, and "
            f"differ in {preview(differing)}, which may be a part of the item's name.",
            [{"item": (*item, *differing)}, {"ignore": differing}],
        )


def _refuse_judged_models(parts: list[RawAnswers]) -> None:
    """In a file per judge, a column `model` names what was judged."""
    named = {tuple(part.source.columns_for("annotator")) for part in parts}
    if len(parts) < 2 or [[*map(columns.simplify, own)] for own in named] != [["model"]]:
        return
    if _cells(parts).duplicated().mean() > 1 / 4:
        item, column = parts[0].source.columns_for("item"), named.pop()
        raise AmbiguousInput(
            f"{preview([part.name for part in parts], 3)} have the same items and models. If each "
            f"is one judge's, {preview(column)} is a part of the item's name.",
            [{"item": (*item, *column)}, {"annotators": column}],
        )


def _refuse_pooled_questions(parts: list[RawAnswers], options: ReadOptions) -> None:
    """Annotators' own files with a column per question look just like wide tables."""
    tables = [part for part in parts if part.source.format == "wide"]
    if len(tables) < 2 or "right" in tables[0].answers or options.item_ids is not None:
        return
    cells = _cells(tables)
    if cells.duplicated().sum() > len(cells) / 4:
        ways: list[Flags] = [{"question": str(name)} for name in cells["annotator"].unique()]
        are_rounds = all(names_nobody(part.batch) for part in tables)
        raise AmbiguousInput(
            f"{preview([part.name for part in tables], 3)} fill the same columns "
            f"({preview(cells['annotator'].unique())}) for the same items. If each is one "
            "annotator's work, those columns are questions. If they are annotators, and each "
            "table numbers its own items, the ids are per-batch.",
            [*ID_WAYS, *ways] if are_rounds else [*ways, *ID_WAYS],
        )
