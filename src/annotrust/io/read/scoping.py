"""Which batch's ids each table has, where batches number their own items."""

import re
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from annotrust.core.checksums import by_reading, overlap, sketch
from annotrust.core.content import Content
from annotrust.core.errors import AmbiguousInput, AnnotrustError, InputError, preview
from annotrust.core.images import bare
from annotrust.core.responses import R, Responses
from annotrust.io.read.codec import Codec
from annotrust.io.read.columns import words
from annotrust.io.read.id_scopes import (
    ID_WAYS,
    WHICH_IDS,
    batches_with,
    id_columns,
    ids_in,
    prefixed,
    with_endings_of,
)
from annotrust.io.read.once import once
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.rounds import REDONE
from annotrust.io.read.unrelated import goes_with_project

AS_WRITTEN = ""
"""The batch of ids that have no prefix."""
MOST_ROWS, FEW_DIFFERENT = 500, 5
"""Copies are sought among so many answers, of which at least so many would differ by chance."""


def with_ids_in_scope(
    parts: list[RawAnswers], codec: Codec[R], options: ReadOptions
) -> list[RawAnswers]:
    """Name the items as `batch/id` where that is asked for, or where the project has them so."""
    known = () if options.earlier is None else options.earlier.source.id_prefixes or ()
    parts = _with_frames_numbered(parts, [*known], options)
    if options.batch is None and (options.item_ids == "shared" or not (known or options.item_ids)):
        return parts
    is_alone, used, named = len({part.batch for part in parts}) == 1, list[str](), []
    for part in parts:
        if "batch" in part.answers and options.batch is None:  # Paths have named its items.
            used += [own.rpartition("/")[0] for own in ids_in(part.answers) if options.item_ids]
        elif batch := options.batch or _batch_of(part, is_alone, codec, options):
            part = _in_batch(part, batch)
            used.append(batch)
        named.append(part)
    prefixes = [*filter(None, dict.fromkeys(used))] or None
    return [replace(part, source=replace(part.source, id_prefixes=prefixes)) for part in named]


def with_pictures_matched(parts: list[RawAnswers], earlier: Responses | None) -> list[RawAnswers]:
    """Name each picture as the project does, or else with its ending if any table has that."""

    def named(part: RawAnswers, known: pd.Index) -> RawAnswers:
        items = None if part.items is None else with_endings_of(known, part.items)
        return replace(part, answers=with_endings_of(known, part.answers), items=items)

    if earlier is not None:
        parts = [named(part, earlier.items) for part in parts]
    ids = pd.Index([]).append([ids_in(part.answers) for part in parts]).unique()
    stems = ids.map(bare)
    if not stems.has_duplicates:
        return parts
    return [named(part, ids[stems != ids]) for part in parts]


def _with_frames_numbered(
    parts: list[RawAnswers], known: list[str], options: ReadOptions
) -> list[RawAnswers]:
    """A table without a path is a batch of its own, whose number follows the project's."""
    numbers = [int(own[5:]) for own in known if re.fullmatch(r"batch\d+", own)]
    first = max(numbers, default=int(options.earlier is not None)) + 1
    return [replace(part, batch=part.batch or f"batch{k}") for k, part in enumerate(parts, first)]


def _in_batch(part: RawAnswers, batch: str) -> RawAnswers:
    """The answers, with their items named as those of this batch."""
    if batch == AS_WRITTEN:
        return part
    columns, ids = id_columns(part.answers), ids_in(part.answers)
    items = None if part.items is None else prefixed(part.items, columns, ids, batch)
    return replace(part, answers=prefixed(part.answers, columns, ids, batch), items=items)


def _batch_of(part: RawAnswers, is_alone: bool, codec: Codec[R], options: ReadOptions) -> str:
    """The one of its name, the one that has its answers already, or else a new one."""
    if (project := options.earlier) is None or part.answers.empty:
        return part.batch
    known, is_new = project.source.id_prefixes or (), options.item_ids == "per-batch"
    own = [word for word in words(part.batch) if word not in REDONE]
    named = next((batch for batch in known if [*words(batch)] == own), None)
    if named and not (is_new and is_alone):
        return named
    found = batches_with(ids_in(part.answers), project)
    for batch in (AS_WRITTEN, *found):
        if _has_already(project, part, batch, codec, options):
            return batch
    if named:
        raise InputError(
            f"The project has a batch {named} already. For more work on it, pass --batch {named} "
            "in place of --item-ids. For new items, give --batch another name."
        )
    if found and not is_new:
        new, shared = ID_WAYS
        ways = {batch: {"batch": batch} if batch else shared for batch in (*found, AS_WRITTEN)}
        likely = [ways[x] for x in ways if goes_with_project(_in_batch(part, x), codec, options)]
        raise AmbiguousInput(
            f"{part.name} has ids that the project has in {preview(found, 3)}.",
            [*likely, new, *ways.values()],
            WHICH_IDS,
        )
    return part.batch if is_new else AS_WRITTEN


def _has_already(
    project: Responses, part: RawAnswers, batch: str, codec: Codec[R], options: ReadOptions
) -> bool:
    is_early = part.answers["item"].isin(part.answers["item"][:MOST_ROWS])
    part = replace(part, answers=part.answers[is_early], items=None)
    with suppress(AnnotrustError):  # Reading the whole says better what is wrong.
        data = codec.encode(_in_batch(part, batch), options, "distinct")
        plain = replace(project, content=Content())  # Or its spans would be spelled with words.
        found = overlap(once((by_reading, project), lambda: by_reading(plain)), sketch(data))
        return found.is_the_same and found.by_chance >= FEW_DIFFERENT
    return False
