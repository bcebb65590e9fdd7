"""`read` for a cluster: the workers end up with the shards, and the client with their outline."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any, get_args

import numpy as np
import pandas as pd
from dask.delayed import delayed
from distributed import Client

from annotrust.core import ids
from annotrust.core.annotations import NO_GOLD, Annotations
from annotrust.core.arrays import Bools
from annotrust.core.encoding import Repeats, repeat_warnings
from annotrust.core.errors import InputError, UnsupportedDataError, check_choice, plural, preview
from annotrust.core.joining import join, only_items
from annotrust.core.source import Source
from annotrust.engine.cluster import Spread
from annotrust.engine.shards import Shape
from annotrust.io.read.items import unused_content_warnings
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.partitioned import answers, items
from annotrust.io.read.partitioned.answers import Census, Codebook
from annotrust.io.read.partitioned.dealing import deal, item_hash
from annotrust.io.read.partitioned.sources import Partitioned, partitioned, require_files
from annotrust.io.read.raw import EMPTY
from annotrust.io.read.rulings import with_rulings
from annotrust.io.read.tables.loading import is_dask, load_table
from annotrust.kinds.choice.codec import ChoiceCodec

SHARD_ROWS = 1_000_000
MIN_SHARDS = 4
SHARD_CELLS = 2**27
"""Annotations times classes, which bounds a shard's posterior."""
CONTENT_WEIGHT = 4
"""Features take so much memory that shards with content are this many times smaller."""


@dataclass(frozen=True)
class SpreadAnnotations:
    """Annotations on a cluster. Every shard has all the annotators and classes."""

    shards: Spread
    warnings: tuple[str, ...] = ()
    n_skipped: int = 0

    def with_warnings(self, *warnings: str) -> SpreadAnnotations:
        return replace(self, warnings=(*self.warnings, *warnings))

    def map(self, change: Callable[..., Annotations], *args: Any) -> SpreadAnnotations:
        return replace(self, shards=self.shards.map(change, *args))

    def fetch(self, chosen: Callable[..., Bools], *args: Any) -> Annotations:
        """Bring the items that `chosen(shard, *args)` marks to the client, with their rows."""
        return join(self.shards.map(_chosen_items, chosen, args).gather())

    def sample(self, share: float) -> Annotations:
        """About this share of the items. Their ids alone decide which."""
        return self.fetch(_is_sampled, share)

    def knowing(self, other: Annotations) -> SpreadAnnotations:
        """These data with the gold and rulings of `other`, a part of them that is on the client."""
        return self.map(with_known_answers, only_items(other, other.has_gold))

    @cached_property
    def n_items(self) -> int:
        return int(sum(count for count, _ in self.shards.map(_size).gather()))

    def excerpt(self, size: int) -> Annotations:
        """The items with known answers and about `size` others, with all that is not per item."""
        data = self.fetch(_is_in_excerpt, size / self.n_items)
        return replace(
            data,
            warnings=tuple(dict.fromkeys((*self.warnings, *data.warnings))),
            skipped={EMPTY: self.n_skipped} if self.n_skipped else {},
            source=Source(format="long"),
        )

    def filled(self, outline: Annotations) -> tuple[Spread, Shape]:
        """The shards that have any items, and the size of the whole."""
        sizes = np.array(self.shards.map(_size).gather())
        futures = [f for f, size in zip(self.shards.futures, sizes, strict=True) if size[0]]
        n_items, n_annotations = sizes.sum(axis=0).tolist()
        shape = Shape(n_items, outline.n_annotators, outline.n_classes, n_annotations)
        return replace(self.shards, futures=futures), shape


def read_spread(
    client: Client,
    source: Any,
    listed: Any,
    gold: Any,
    rulings: Any,
    options: ReadOptions,
    repeats: Repeats,
) -> SpreadAnnotations:
    """Read annotations, with the `listed` items and the known answers if there are any."""
    check_choice("repeats", repeats, get_args(Repeats))
    require_files(source)
    whole = partitioned(source, "annotations", options.limits)
    if whole is None:
        raise UnsupportedDataError(
            "A cluster reads annotations from a Dask DataFrame or from Parquet files alone. "
            "Convert them, or leave the scheduler out to read them on this machine."
        )
    spread = _annotations(client, whole, options, repeats, has_content=listed is not None)
    if listed is not None:
        spread = _with_items(spread, listed, options)
    if gold is not None and gold is not False:
        spread = _with_gold(spread, gold, options)
    return spread if rulings is None else _with_rulings(spread, rulings, options)


def _annotations(
    client: Client, whole: Partitioned, options: ReadOptions, repeats: Repeats, *, has_content: bool
) -> SpreadAnnotations:
    if not whole.tables:
        raise InputError(f"Found no annotations in {whole.name}.")
    # Partitions are read twice, since their ids as text are far larger than all that is kept.
    counted = [delayed(Census.of)(table, whole.name, options) for table in whole.tables]
    census = Spread(client, client.compute(counted)).total(operator.add)
    book, label_warnings = Codebook.of(census, whole.name, options)
    n_given = int(census.spellings[book.class_of >= 0].sum())
    if not n_given:
        raise InputError(f"Found no annotations in {whole.name}.")

    size = min(SHARD_ROWS, SHARD_CELLS / len(book.classes)) / (CONTENT_WEIGHT if has_content else 1)
    shared = delayed(book, traverse=False)
    coded = [delayed(answers.coded)(t, k, shared, options) for k, t in enumerate(whole.tables)]
    dealt = deal(coded, answers.no_rows(census, repeats), max(ceil(n_given / size), MIN_SHARDS))
    sort = delayed(answers.sorted_shard)
    pairs = client.compute([sort(rows, shared, repeats) for rows in dealt])
    shards, found = Spread(client, pairs).split()
    exact, changed, unlabelled = found.total()

    warnings, n_skipped = list(census.warnings), census.n_rows - n_given
    if n_skipped:
        warnings.append(f"Skipped {plural(n_skipped, 'answer')}: {n_skipped:,} {EMPTY}.")
    if unlabelled.count:
        warnings.append(
            f"Left out {plural(unlabelled.count, 'item')} that nobody labelled, such as "
            f"{preview(unlabelled.examples)}."
        )
    warnings += label_warnings + repeat_warnings(repeats, exact, changed)
    return SpreadAnnotations(shards, tuple(warnings), n_skipped)


def _with_items(spread: SpreadAnnotations, source: Any, options: ReadOptions) -> SpreadAnnotations:
    client, shards = spread.shards.client, spread.shards.futures
    if (whole := partitioned(source, "items", options.limits)) is None:
        table = load_table(source, "items", options)
        spread = spread.with_warnings(*table.warnings)
        whole = Partitioned(table.name, [delayed(table, traverse=False)])
    surveys = client.compute([delayed(items.survey)(table, options) for table in whole.tables])
    types, unused = Spread(client, surveys).total() if surveys else ([], [])
    if not types:
        raise InputError(f"{whole.name}: there are no items in it.")

    plain = [delayed(items.plain_items)(table, options) for table in whole.tables]
    dealt = deal(plain, items.common_columns(types, unused), len(shards))
    joined = map(delayed(items.with_content), shards, dealt, [whole.name] * len(shards))
    held, found = Spread(client, client.compute(list(joined))).split()
    absent, n_matched = found.total()
    if not n_matched:
        raise InputError(
            f"{whole.name}: none of its items is among the annotated ones "
            f"({preview(absent.examples)}). Use the same ids in both."
        )
    warnings = unused_content_warnings(list(dict.fromkeys(unused)), whole.name)
    if absent.count:
        warnings.append(
            f"There is no row in {whole.name} for {plural(absent.count, 'item')}, such as "
            f"{preview(absent.examples)}."
        )
    return replace(spread, shards=held).with_warnings(*warnings)


def _with_gold(spread: SpreadAnnotations, source: Any, options: ReadOptions) -> SpreadAnnotations:
    """Gold is scarce, so it is matched on the client, with a copy of the items that it is for."""
    source = source.compute() if is_dask(source) else source
    # Some items are enough to tell whether a table without ids is meant to name them by row.
    gold, table = ChoiceCodec().gold_rows(spread.fetch(_is_early), source, options)
    known = spread.fetch(Annotations.among, pd.Index(gold["item"].unique()))
    known = ChoiceCodec().attach_gold(known, gold, table, options)
    return spread.knowing(known).with_warnings(*known.warnings)


def _with_rulings(
    spread: SpreadAnnotations, source: Any, options: ReadOptions
) -> SpreadAnnotations:
    sheets = ChoiceCodec().ruling_rows(spread.fetch(_is_early), source, options)
    known = spread.fetch(_is_ruled_or_known, pd.Index(pd.concat(sheets)["item"].unique()))
    known = with_rulings(ChoiceCodec(), known, sheets, options)
    return spread.knowing(known).with_warnings(*known.warnings)


def with_known_answers(data: Annotations, known: Annotations) -> Annotations:
    """A shard with the classes, the gold and the rulings of `known`."""
    data = data if known.classes.equals(data.classes) else data.with_classes(known.classes)
    gold, item = np.full(data.n_items + 1, NO_GOLD, np.int32), ids.locate(known.items, data.items)
    gold[item] = known.gold
    return replace(data, gold=gold[:-1], rulings=known.rulings)


def _is_ruled_or_known(data: Annotations, ruled: pd.Index) -> Bools:
    return data.among(ruled) | data.is_known


def _chosen_items(data: Annotations, chosen: Callable[..., Bools], args: Any) -> Annotations:
    return only_items(data, chosen(data, *args))


def _is_early(data: Annotations) -> Bools:
    return np.arange(data.n_items) < 100


def _is_sampled(data: Annotations, share: float) -> Bools:
    return item_hash(data.items) < share * 2**32 if share else np.zeros(data.n_items, dtype=bool)


def _is_in_excerpt(data: Annotations, share: float) -> Bools:
    return _is_sampled(data, share) | data.is_known


def _size(data: Annotations) -> tuple[int, int]:
    return data.n_items, len(data)
