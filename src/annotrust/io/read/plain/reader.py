"""Read a plain table in the one way that explains it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.errors import AmbiguousInput, plural, preview
from annotrust.core.source import Source
from annotrust.io.read import columns
from annotrust.io.read.once import once
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.plain.deciding import work_out
from annotrust.io.read.plain.extraction import extract
from annotrust.io.read.plain.metadata import read_metadata
from annotrust.io.read.plain.nesting import unnested
from annotrust.io.read.plain.other_kinds import check_kind, other_kinds
from annotrust.io.read.plain.panels import vocabularies
from annotrust.io.read.plain.profile import SAMPLE_ROWS, Profile
from annotrust.io.read.plain.reading import Reading
from annotrust.io.read.plain.roles import (
    column_roles,
    describe_columns,
    reading_warnings,
)
from annotrust.io.read.plain.trimming import trimmed
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.reader import Reader
from annotrust.io.read.tables.table import Table, spell

_NEEDS = (
    "Name its columns with --item-column, --annotator-column and --label-column. For a column per "
    "annotator, repeat --annotator-column; for a file per annotator, pass all the files together."
)


def read_table(table: Table, options: ReadOptions, reader: Reader, *, own_file: bool) -> RawAnswers:
    """The answers, or `AmbiguousInput`. One of several tables may be an annotator's `own_file`."""
    key = read_table, table, options.ignore, type(reader)
    table = once(
        key,
        lambda: _without_merged_rows(unnested(trimmed(table), options, reader), options, reader),
    )
    if not len(table.frame):
        nothing = pd.DataFrame(columns=reader.columns)
        return RawAnswers(name=table.name, answers=nothing, warnings=table.warnings)
    profile = Profile(table, options, reader, own_file)
    try:
        check_kind(profile)
        return _read(profile, work_out(profile))
    except AmbiguousInput as error:
        ways = [*other_kinds(profile), *error.ways]
        placed = AmbiguousInput(str(table.error(str(error))), ways, error.advice)
        needs = "" if error.advice else f" {_NEEDS}{reader.own_flags}"
        placed.last_resort = needs + describe_columns(profile)
        raise placed from None


def _read(profile: Profile, reading: Reading) -> RawAnswers:
    table, options, reader, texts = profile.table, profile.options, profile.reader, profile.texts
    if reading.question_column is not None:
        asked = table.trimmed(reading.question_column).map(spell) == reading.question
        table = replace(table, frame=table.frame[asked.to_numpy(bool)])
    answers, item = extract(table, reading, reader)
    is_chosen = options.label or options.question or (options.annotators and not reading.annotator)
    if not (is_chosen or reader.is_numeric or reader.is_free or reader.is_set or reading.parts):
        _check_classes(answers["label"], reading)

    others = table.filled(profile.besides(*reading.used, *texts.values()))
    metadata, warnings = read_metadata(profile, table, reading, others)
    setting = reader.setting_columns(table, reading.item, others, options)
    beside = {kind: [name] for kind, (name, _) in metadata.items()} | setting
    others = [name for name in others if not any(name in names for names in beside.values())]
    items = None if item is None else _items(profile, table, reading, item, others)
    roles = {role: [name] for role, name in texts.items() if items is not None} | beside
    is_numbered = (
        item is not None and reading.format != "long" and not reading.parts and _counts_rows(item)
    )
    raw = RawAnswers(
        name=table.name,
        answers=answers.assign(**{kind: values for kind, (_, values) in metadata.items()}),
        items=items,
        warnings=[
            *table.warnings,
            *reading.warnings,
            *warnings,
            *reading_warnings(profile, reading, others),
        ],
        source=Source(
            format=reading.format,
            question=reading.question,
            n_rows=len(table.frame) if is_numbered else None,
            columns=column_roles(profile, reading, roles, [] if items is None else list(items)),
            unnamed=None if reading.named else True,
        ),
    )
    own = {"label": reading.label[0], **texts, **reading.parts, **setting}
    raw = reader.parse(raw, table, own, options)
    return replace(raw, answers=raw.answers.drop(columns="row", errors="ignore"))


def _without_merged_rows(table: Table, options: ReadOptions, reader: Reader) -> Table:
    """Rows over which all the annotators' cells are merged down are one row."""
    if not table.merged or columns.naming(table.columns, "annotator"):
        return table
    panel = [
        name
        for group in vocabularies(Profile(table, options, reader, False), table.columns)
        for name in group
    ]
    if not panel or not all(name in table.merged for name in panel):
        return table
    frame = table.frame
    is_merged = np.column_stack([frame.index.isin(list(table.merged[name])) for name in panel])
    adds_nothing = (is_merged | (frame[panel] == "").to_numpy()).all(axis=1) & is_merged.any(axis=1)
    return replace(table, frame=frame[~adds_nothing])


def _check_classes(labels: pd.Series, reading: Reading) -> None:
    """Refuse a reading whose classes are nearly as many as its answers, and prose or countless."""
    sample = labels[:SAMPLE_ROWS].dropna()
    classes = [spell(label) for label in sample.unique()]
    is_prose = np.mean([len(label.split()) > 3 for label in classes or [""]]) > 0.5
    most = max(len(sample) / 4, 9) if is_prose else max(len(sample) / 2, 999)
    if len(classes) > most:
        raise AmbiguousInput(
            f"{preview(reading.label)} would give {plural(len(classes), 'class')} or more, such as "
            f"{preview(classes[:2])}, which look like texts or ids and not labels.",
            [{"answer": "text" if is_prose else "rating"}, {"ignore": reading.label}],
            "If they are the labels, name their columns with --label-column or --annotator-column.",
        )


def _items(
    profile: Profile,
    table: Table,
    reading: Reading,
    item: pd.Series,
    others: list[Any],
) -> pd.DataFrame | None:
    """The texts, and the other columns that describe the item and give away no label."""
    own = [c for c in others if columns.is_item_field(c) and not profile[c].is_nested]
    own = [
        name
        for name in own
        if name not in reading.decisions and not _is_answer(profile, reading, name)
    ]
    fields = {
        str(name): table.trimmed(name)
        for name in own
        if profile.follows(name, *reading.item) or not reading.item
    }
    if reading.format == "long" and len(table.frame) > profile.n_rows and fields:
        codes = pd.factorize(item)[0]
        fields = {n: c for n, c in fields.items() if c.groupby(codes).nunique().max() <= 1}
    cells = table.cells if profile.reader.exact_text else table.trimmed
    fields |= {kind: cells(name) for kind, name in profile.texts.items()}
    if reading.format == "long" and not fields:
        return None
    return pd.DataFrame({"item": item, **fields}).dropna(subset="item")


def _is_answer(profile: Profile, reading: Reading, name: Any) -> bool:
    """Whether a column goes with the answers, like `rater1_note` or a long table's `rater_age`."""
    if reading.format == "long":
        single = profile.n_distinct(*reading.item) == profile.n_rows
        return single and not (profile[name].is_wordy or profile[name].is_address)
    return columns.mentions(name, "annotator")


def _counts_rows(item: pd.Series) -> bool:
    return item.astype(str).tolist() == list(map(str, range(len(item))))
