"""Read a plain table in its one plausible layout."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.errors import InputError, plural, preview
from annotrust.core.source import Source
from annotrust.io.read import columns
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.plain.deciding import work_out
from annotrust.io.read.plain.extraction import extract
from annotrust.io.read.plain.layout import NAMED, AmbiguousLayout, Layout
from annotrust.io.read.plain.nesting import unnested
from annotrust.io.read.plain.panels import vocabularies
from annotrust.io.read.plain.profile import SAMPLE_ROWS, Profile
from annotrust.io.read.plain.roles import column_roles, layout_warnings, why_taken
from annotrust.io.read.plain.times import read_timing, timing_columns
from annotrust.io.read.plain.trimming import trimmed
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.tables.table import Table, spell


def read_table(table: Table, options: ReadOptions, *, own_file: bool) -> RawAnswers:
    """The answers, or `AmbiguousLayout`. One of several tables may be an annotator's `own_file`."""
    table = unnested(trimmed(table), options)
    if not len(table.frame):
        nothing = pd.DataFrame(columns=["item", "annotator", "label"])
        return RawAnswers(name=table.name, answers=nothing, warnings=table.warnings)
    for name in options.ignore:
        table.find("ignored", name)
    table = _without_merged_rows(table, options)
    profile, texts = Profile(table, options), _text_columns(table, options)
    layout = work_out(profile, texts, own_file=own_file)
    if layout.question_column is not None:
        asked = table.trimmed(layout.question_column).map(spell) == layout.question
        table = replace(table, frame=table.frame[asked.to_numpy(bool)])
    answers, item = extract(table, layout)
    if not (options.numeric or all(layout.why.get(name) == NAMED for name in layout.label)):
        _check_classes(answers["label"], layout)

    others = table.filled(profile.besides(*layout.used, *texts.values()))
    timing, warnings = _timing(profile, table, layout, others)
    others = [name for name in others if name not in (column for column, _ in timing.values())]
    items = None if item is None else _items(profile, table, layout, item, texts, others)
    roles = {c: (kind, why_taken(options, kind)) for kind, c in texts.items() if items is not None}
    roles |= {c: (kind, why_taken(options, kind)) for kind, (c, _) in timing.items()}
    is_numbered = item is not None and layout.format != "long" and _counts_rows(item)
    return RawAnswers(
        name=table.name,
        answers=answers.assign(**{kind: values for kind, (_, values) in timing.items()}),
        items=items,
        warnings=[
            *table.warnings,
            *layout.warnings,
            *warnings,
            *layout_warnings(profile, layout, others, texts),
        ],
        source=Source(
            format=layout.format,
            question=layout.question,
            n_rows=len(table.frame) if is_numbered else None,
            columns=column_roles(profile, layout, roles, [] if items is None else list(items)),
            unnamed=None if layout.named else True,
        ),
    )


def _without_merged_rows(table: Table, options: ReadOptions) -> Table:
    """Rows over which all the annotators' cells are merged down are one row."""
    if not table.merged or columns.naming(table.columns, "annotator"):
        return table
    panel = [
        name for group in vocabularies(Profile(table, options), table.columns) for name in group
    ]
    if not panel or not all(name in table.merged for name in panel):
        return table
    frame = table.frame
    is_merged = np.column_stack([frame.index.isin(list(table.merged[name])) for name in panel])
    adds_nothing = (is_merged | (frame[panel] == "").to_numpy()).all(axis=1) & is_merged.any(axis=1)
    return replace(table, frame=frame[~adds_nothing])


def _text_columns(table: Table, options: ReadOptions) -> dict[str, Any]:
    if options.text is False:
        return {}
    chosen = {"text": options.text, "text_pair": options.text_pair}
    ignored = [c for name in options.ignore for c in columns.matching(table.columns, name)]
    found = {kind: table.find(kind, name, besides=ignored) for kind, name in chosen.items()}
    return {kind: column for kind, column in found.items() if column is not None}


def _check_classes(labels: pd.Series, layout: Layout) -> None:
    """Refuse a reading whose classes are nearly as many as its answers, and prose or countless."""
    sample = labels[:SAMPLE_ROWS].dropna()
    classes = [spell(label) for label in sample.unique()]
    is_prose = np.mean([len(label.split()) > 3 for label in classes or [""]]) > 0.5
    most = max(len(sample) / 4, 9) if is_prose else max(len(sample) / 2, 999)
    if len(classes) > most:
        raise AmbiguousLayout(
            f"{preview(layout.label)} would give {plural(len(classes), 'class')} or more, such as "
            f"{preview(classes[:2])}, which look like texts or ids and not labels.",
            [{"ignore": layout.label}],
            "If they are the labels, name their columns with --label-column or --annotator-column. "
            "If they are scores, add --answer rating.",
        )


def _timing(
    profile: Profile, table: Table, layout: Layout, others: list[Any]
) -> tuple[dict[str, tuple[Any, Any]], list[str]]:
    """The column and the values of `time` and `duration`. Only a chosen one stops the run."""
    options = profile.options
    if layout.format != "long":
        if options.time is not None or options.duration is not None:
            raise table.error("times and durations are read from tables with a row per annotation.")
        return {}, []
    found, warnings = {}, []
    for kind, name in timing_columns(profile, layout.item, others).items():
        try:
            found[kind] = name, read_timing(table, kind, name)
        except InputError as error:
            if getattr(options, kind) is not None:
                raise
            warnings.append(f"Did not read the {kind} of the answers. {error}")
    return found, warnings


def _items(
    profile: Profile,
    table: Table,
    layout: Layout,
    item: pd.Series,
    texts: dict[str, Any],
    others: list[Any],
) -> pd.DataFrame | None:
    """The texts, and the other columns that describe the item and give away no label."""
    own = [c for c in others if columns.is_item_field(c) and not profile[c].is_nested]
    own = [
        name
        for name in own
        if name not in layout.decisions and not _is_answer(profile, layout, name)
    ]
    fields = {
        str(name): table.trimmed(name)
        for name in own
        if profile.follows(name, *layout.item) or not layout.item
    }
    if layout.format == "long" and len(table.frame) > profile.n_rows and fields:
        codes = pd.factorize(item)[0]
        fields = {n: c for n, c in fields.items() if c.groupby(codes).nunique().max() <= 1}
    fields |= {kind: table.trimmed(name) for kind, name in texts.items()}
    if layout.format == "long" and not fields:
        return None
    return pd.DataFrame({"item": item, **fields}).dropna(subset="item")


def _is_answer(profile: Profile, layout: Layout, name: Any) -> bool:
    """Whether a column goes with the answers, like `rater1_note` or a long table's `rater_age`."""
    if layout.format == "long":
        single = profile.n_distinct(*layout.item) == profile.n_rows
        return single and not (profile[name].is_wordy or profile[name].is_address)
    return columns.mentions(name, "annotator")


def _counts_rows(item: pd.Series) -> bool:
    return item.astype(str).tolist() == list(map(str, range(len(item))))
