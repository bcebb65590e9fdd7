"""`read`: any supported input to `Annotations`, or to the answers of another kind."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from annotrust.core.encoding import Repeats
from annotrust.core.errors import AmbiguousInput, InputError, SettingError, preview
from annotrust.core.memory import release_unused
from annotrust.core.plain import plain
from annotrust.core.progress import stage
from annotrust.core.responses import R, Responses
from annotrust.io.read.columns import matching
from annotrust.io.read.formats.export import declared_kind
from annotrust.io.read.formats.tool import Tool
from annotrust.io.read.images import with_images
from annotrust.io.read.items import text_columns, with_item_table
from annotrust.io.read.offers import with_offers
from annotrust.io.read.once import sharing_work
from annotrust.io.read.options import BESIDE_ANSWERS, Limits, ReadOptions
from annotrust.io.read.raw import RawAnswers, completed, pool
from annotrust.io.read.reader import Reader
from annotrust.io.read.roster import with_roster
from annotrust.io.read.rulings import with_rulings
from annotrust.io.read.scoping import with_ids_in_scope, with_pictures_matched
from annotrust.io.read.sources import read_answers
from annotrust.io.read.tables.files import Route, route_to
from annotrust.io.read.tables.loading import (
    buffered,
    containers_among,
    load_table,
    paths_in,
    routes_in,
)
from annotrust.io.read.tables.table import Table
from annotrust.io.read.unrelated import refuse_unrelated
from annotrust.io.read.vectors import with_embeddings, with_probabilities
from annotrust.methods.trained import TrainedMethod
from annotrust.registry import KINDS, Kind, kind_named, kind_of

OTHER_SOURCES = ("items", "annotators", "gold", "rulings", "embeddings", "probabilities")
_OF_CELLS = ("order", "left", "right", "prompt", "start_column", "end_column", "offsets")
OF_SOME_KINDS = (*_OF_CELLS, "separator")
ONLY_WHILE_READING = (
    *_OF_CELLS,
    *BESIDE_ANSWERS,
    *("format", "question", "label", "ignore", "missing", "map", "annotator_like"),
)


def read(
    source: Any,
    *,
    answer: str | None = None,
    order: Sequence[Any] | None = None,
    separator: str | None = None,
    left: str | Sequence[str] | None = None,
    right: str | Sequence[str] | None = None,
    prompt: str | Sequence[str] | Literal[False] | None = None,
    start_column: str | None = None,
    end_column: str | None = None,
    offsets: str | None = None,
    items: Any = None,
    annotators: Any = None,
    gold: Any = None,
    rulings: Any = None,
    embeddings: Any = None,
    probabilities: Any = None,
    images: str | PathLike[str] | None = None,
    format: str | None = None,
    question: str | None = None,
    item: str | Sequence[str] | None = None,
    annotator: str | Sequence[str] | Literal[False] | None = None,
    annotator_like: str | None = None,
    item_ids: str | None = None,
    batch: str | None = None,
    label: str | Sequence[str] | None = None,
    text: str | Literal[False] | None = None,
    text_pair: str | None = None,
    time: str | None = None,
    duration: str | None = None,
    confidence: str | None = None,
    reason: str | None = None,
    ignore: str | Sequence[str] | None = None,
    header: bool = True,
    missing: str | Sequence[Any] | None = None,
    map: Mapping[Any, Any] | None = None,
    repeats: Repeats = "distinct",
    skip_multiple: bool = False,
    merge_labels: bool = True,
    encoding: str | None = None,
    limits: Mapping[str, int] | None = None,
) -> Any:
    """Read annotations from a table or a tool's export, with what is known about the items.

    Parameters
    ----------
    source
        A path (`-` is standard input), a DataFrame, a list of them, or `Annotations` to add to.
        With None, there are only `items`.
    answer
        What kind of answer each is, such as `rating`. The default is `choice`, one class per item,
        unless an export declares another kind.
    order
        For ratings: the steps of the scale, from lowest to highest.
    separator
        For `multi`: what stands between the classes of one answer, if not a bar or a semicolon.
    left, right
        For pairs: the columns or fields that name the two items, where their names do not tell.
        Several columns of a table are joined.
    prompt
        For pairs: the column or field that says what two systems were compared on, if it is not
        called `prompt` or the like. With False, a pair is one unit over all prompts.
    start_column, end_column, offsets
        For spans: the columns of their offsets, and how those count if not from 0 with the end
        after the last character: `inclusive`, `from-1` or `from-1-inclusive`. `exact` allows spans
        that cut words.
    items
        A table with `item` and any of `text`, `text_pair`, numeric columns and others.
    annotators
        A table with `annotator` and any of `type` (`person`, `model` or `rule`), `family` and
        `cost`. The members of a family share one voice.
    gold
        Known labels: a table with `item` and `label`, a Series or a dict. They replace an export's
        own gold, which False ignores.
    rulings
        Final labels: filled-in review sheets, or anything that `gold` takes.
    embeddings, probabilities
        Your own vectors, or out-of-sample class probabilities: a table keyed by item, or an array
        with a row for each row of `items`.
    images
        The folder of the pictures that the column `image`, or the items' ids, name. By default
        they are looked for beside the input files.
    format
        A tool, or the layout of a plain table: `long`, `wide`, `transposed`, `slots`, `lists` or
        `counts`. It is recognised from the content, except for `mace` and `snorkel`.
    question
        Which question to read, where there are several.
    item, annotator, label, text, text_pair
        The columns or fields to use, where their names do not tell. Several names for `annotator`
        are the columns of a wide table. `text=False` ignores the texts in `source`, and
        `annotator=False` says that the votes are unnamed. See docs/reference/input.md.
    annotator_like
        Where paths such as `east/ann.csv` name the annotators: any one of those, such as `ann`.
    item_ids
        `shared` if an id means the same item in every file and folder, or `per-batch` if each batch
        numbers its own. By default they are shared, and the run stops if the answers deny that.
    batch
        The name of the batch whose own ids these are. The items are then named as `batch/id`.
    time, duration
        The columns of a long table that say when each answer was given, and in how many seconds.
    confidence, reason
        Those that say how sure the annotator was, on any scale, and why they answered so.
    ignore
        Columns of a plain table to leave out.
    header
        With False, the first row is data, and the columns are called 1, 2 and so on.
    missing
        The labels that mean no answer. A judge's `__invalid__` always does, as do `NA` or 99 beside
        a scale, unless this is an empty list.
    map
        What to read in the place of some labels, as in `{"pos": "positive"}`. It is for the
        annotations, and not for gold or rulings.
    repeats
        When one annotator answered one item more than once, keep the `distinct` answers in their
        proportions, `all` of them, or the `first` or `last`.
    skip_multiple
        Leave out the answers that tick several classes, where there should be one.
    merge_labels
        Whether labels that differ only by case, space, Unicode form or `.0` are one class.
    encoding
        The encoding of files that are not Unicode. By default it is guessed, with a warning.
    limits
        Changes to `cell_size`, `json_depth`, `unpacked_size` and `classes`.

    Examples
    --------
    >>> data = annotrust.read("annotations.csv", items="items.csv")
    """
    return _read(None, None, **locals())


READING = frozenset(signature(read).parameters) - {"source"}


def read_batch(
    source: Any,
    model: TrainedMethod | None,
    options: dict[str, Any],
    earlier: Responses | None = None,
) -> Any:
    """`read`, in the terms of `model` and by the names in `earlier`, if there are such."""
    if model is not None:
        kind = KINDS[model.method.answer]
        if (answer := options.get("answer")) not in (None, kind.name):
            raise SettingError(f"The model is one of answer={kind.name!r}, not {answer!r}.")
        is_read = source is None or isinstance(source, Responses)
        own = {} if is_read else kind.codec.options_for(model.classes)
        options = {**own, **options, "answer": kind.name}
    keywords = signature(read).bind(source, **options)
    keywords.apply_defaults()
    return _read(None if model is None else model.classes, earlier, **keywords.arguments)


def _read(
    classes: pd.Index | None,
    earlier: Responses | None,
    source: Any,
    repeats: Repeats,
    **keywords: Any,
) -> Any:
    others = [keywords.pop(name) for name in OTHER_SOURCES]
    items, annotators, gold, rulings, embeddings, probabilities = others
    if source is None and items is None and embeddings is None and probabilities is None:
        raise InputError("There is nothing to read. Pass annotations, items or both.")
    if isinstance(source, Iterator) and not hasattr(
        source, "read"
    ):  # As from Path.glob, which can be gone through once.
        source = list(source)
    if keywords["images"] is not None:
        keywords["images"] = str(Path(keywords["images"]).expanduser().absolute())
    options, data = read_options(**keywords, earlier=earlier), source
    options = replace(
        options,
        classes=() if classes is None else tuple(classes),
        folders=tuple(map(route_to, containers_among(source))),
    )
    read_with = remembered({**keywords, "repeats": repeats})
    own = {name: keywords[name] for name in OF_SOME_KINDS}
    own["probabilities"] = probabilities
    with stage("Reading"):
        table = None if items is None else load_table(items, "items", options)
        if source is None or isinstance(source, Responses):
            kind = kind_named(options.answer)
            data = _no_answers(kind) if source is None else source
            _check_already_read(data, options, repeats)
            kind_of(data).check_options(**own)
            data = _with_items(data, table, options)
        else:
            besides = routes_in(*others)
            run = partial(
                _answers, buffered(source, options), table, besides, repeats, own, gold is None
            )
            try:
                data = replace(run(options), read_with=read_with)
            except AmbiguousInput as error:
                raise with_offers(error, options, run) from None
        codec = kind_of(data).codec
        if classes is not None:  # A known answer may be a class that this batch lacks.
            data = codec.adopt(data, classes)
        if annotators is not None:
            data = with_roster(data, annotators, options)
        if gold is not None:
            data = data.without_gold() if gold is False else codec.with_gold(data, gold, options)
        if rulings is not None:
            data = with_rulings(codec, data, codec.ruling_rows(data, rulings, options), options)
        if embeddings is not None:
            data = with_embeddings(data, embeddings, table, options)
        if probabilities is not None:
            data = with_probabilities(data, probabilities, table, options)
    # Arrow would keep what it took for the texts, several times their size, for the whole fit.
    del table
    release_unused()
    data = data if classes is None else codec.adopt(data, classes)
    paths = paths_in(source, *others)
    data = with_images(data, options.images, [*paths_in(items), *paths])
    return replace(data, paths=(*data.paths, *paths)) if paths else data


def remembered(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of `read` that say how to read and are not at their default, as JSON."""
    usual = signature(read).parameters
    # A later batch goes by the names that the project has.
    passing = (*OTHER_SOURCES, "annotator_like", "item_ids", "batch")
    own = (name for name in keywords if name in usual and name not in passing)
    given = {name: keywords[name] for name in own if keywords[name] is not usual[name].default}
    listed: dict[str, Any] = {
        k: list(v) for k, v in given.items() if pd.api.types.is_list_like(v) and k != "limits"
    }
    listed |= (
        {"map": {str(old): new for old, new in given["map"].items()}} if given.get("map") else {}
    )
    return {k: v for k, v in plain(given | listed).items() if v != usual[k].default}


def with_sheets(data: R, sources: Sequence[Any], reviewer: str | None = None) -> R:
    """Add the rulings of each source in turn. `reviewer` is for the rows that name none."""
    codec, options = kind_of(data).codec, read_options(**data.read_with)
    sheets = [rows for source in sources for rows in codec.ruling_rows(data, source, options)]
    for rows in sheets if reviewer else ():
        rows.loc[(rows["reviewer"] == "") & (rows["entered"] == ""), "reviewer"] = reviewer
    data = with_rulings(codec, data, sheets, options) if sheets else data
    return replace(data, paths=(*data.paths, *paths_in(*sources)))


def read_options(
    annotator: Any = None,
    ignore: Any = None,
    missing: Any = None,
    limits: Any = None,
    order: Any = None,
    repeats: Any = None,
    **others: Any,
) -> ReadOptions:
    """The keywords of `read`, as its readers take them. `repeats` is not for those."""
    for part in others.keys() & {"item", "label", "left", "right", "prompt"}:
        names = _several(others[part])
        others[part] = names if len(names) > 1 else next(iter(names), None)
    if order is not None and not pd.api.types.is_list_like(order, allow_sets=False):
        raise SettingError(f"order must be a list of steps from lowest to highest, not {order!r}.")
    if others.get("question") is not None:
        others["question"] = str(others["question"])
    if not isinstance(others.get("map"), Mapping | None):
        raise SettingError(f'map must be a dict like {{"pos": "positive"}}, not {others["map"]!r}.')
    others["map"] = others.get("map") or {}
    others["order"] = () if order is None else tuple(order)
    return ReadOptions(
        annotators=() if annotator is False else _several(annotator),
        named=annotator is not False,
        ignore=_several(ignore),
        missing=None if missing is None else _several(missing),
        limits=Limits.changed(limits),
        **others,
    )


def _several(names: Any) -> tuple[Any, ...]:
    return () if names is None else tuple(names) if pd.api.types.is_list_like(names) else (names,)


def _no_answers(kind: Kind) -> Any:
    """The kind's data without any answer, to add items to."""
    raw = RawAnswers(name="", answers=pd.DataFrame(columns=kind.codec.reader.columns, dtype=object))
    return replace(kind.codec.encode(raw, ReadOptions(), "distinct"), skipped={})


def _answers(
    source: Any,
    items: Table | None,
    besides: frozenset[Route],
    repeats: Repeats,
    own: dict[str, Any],
    with_gold: bool,
    options: ReadOptions,
) -> Any:
    """The answers with their items. `own` has the keywords that only some kinds take."""
    answering = replace(_without_texts_of(items, options), besides=besides)
    with sharing_work():
        kind, raw = _raw_answers(source, answering, own, repeats)
    data = completed(kind.codec.encode(raw, answering, repeats), raw)
    if with_gold and raw.items is not None and "gold" in raw.items:
        data = kind.codec.with_export_gold(data, raw.items[["item", "gold"]].dropna(), options)
    return _with_items(data, items, options)


def _with_items(data: Any, items: Table | None, options: ReadOptions) -> Any:
    data = data if items is None else with_item_table(data, items, options)
    return kind_of(data).codec.with_content_checked(data, options)


class _AnyKind(Reader):
    """Reads the default kind, unless the tool names another or its export fits only another."""

    kind: Kind | None = None

    def export(self, tool: Tool, tables: list[Table], options: ReadOptions) -> list[RawAnswers]:
        if (name := declared_kind(tool, tables, options)) is not None:
            self.kind = KINDS[name]
            return self.kind.codec.reader.export(tool, tables, options)
        try:
            return super().export(tool, tables, options)
        except InputError as error:
            if isinstance(error, AmbiguousInput) and error.questions:
                raise
            declared = (k for k in KINDS.values() if k.codec.recognises(tool, tables, options))
            if (kind := next(declared, None)) is None:
                raise
        self.kind = kind
        return kind.codec.reader.export(tool, tables, options)


def _raw_answers(
    source: Any, options: ReadOptions, own: dict[str, Any], repeats: Repeats
) -> tuple[Kind, RawAnswers]:
    if options.answer is None:
        parts = read_answers(source, options, reader := _AnyKind())
        (kind := reader.kind or kind_named(None)).check_options(**own)
    else:
        (kind := kind_named(options.answer)).check_options(**own)
        parts = kind.codec.read_answers(source, options)
    parts = [kind.codec.reader.finished(part, options) for part in parts]
    parts = with_ids_in_scope(parts, kind.codec, options)
    if kind.codec.data_type.SHOWS_ITEM:
        parts = with_pictures_matched(parts, options.earlier)
    refuse_unrelated(parts, kind.codec, options, repeats)
    return kind, pool(parts)


def _check_already_read(data: Responses, options: ReadOptions, repeats: Repeats) -> None:
    late = {
        "answer": options.answer not in (None, data.answer),
        "repeats": repeats != "distinct",
        "item_ids": len(data) and options.item_ids == "per-batch",
        "batch": len(data)
        and options.batch
        and options.batch not in (data.source.id_prefixes or ()),
        **{name: getattr(options, name) for name in ONLY_WHILE_READING},
    }
    if given := [name for name, value in late.items() if value]:
        raise SettingError(f"These annotations are already read. Pass {preview(given)} to read.")


def _without_texts_of(items: Table | None, options: ReadOptions) -> ReadOptions:
    """Where the items table has the texts, the annotations need not have those columns too."""
    if items is not None and (texts := text_columns(items, options)):
        options = replace(options, guess_text=False)
        for part, column in texts.items():
            if matching([column], getattr(options, part) or None):
                options = replace(options, **{part: None})  # type: ignore[arg-type]
    return options
