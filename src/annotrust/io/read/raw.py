"""`RawAnswers`: what every format's reader returns, and how they become `Responses`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.annotations import Annotations
from annotrust.core.content import Content
from annotrust.core.encoding import Repeats, encode_annotations, metadata_in
from annotrust.core.errors import InputError, plural, preview
from annotrust.core.ids import locate
from annotrust.core.responses import R, Responses
from annotrust.core.roster import Roster
from annotrust.core.source import Source
from annotrust.io.read.columns import mentions
from annotrust.io.read.known import with_classes_for
from annotrust.io.read.labels import is_blank, mapped, merge_spellings, with_agreed_codes
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.plausibility import shape_warnings

EMPTY = "empty"


@dataclass(frozen=True, eq=False, kw_only=True)
class RawAnswers:
    """The answers in one table, as they were written."""

    name: str
    answers: pd.DataFrame
    """`item`, `annotator`, `label` and any of `METADATA`. A row without a label is an empty answer.

    `time` holds timestamps without a zone, `duration` floats and `answer_id` text.
    """
    items: pd.DataFrame | None = None
    """`item`, and any of `text`, `text_pair`, `gold` and more. Items may repeat or lack answers."""
    roster: Roster = field(default_factory=Roster)
    """What the table itself says of its annotators."""
    offered: Sequence[str] = ()
    """The labels that annotators could choose from, if the table says."""
    skipped: Counter[str] = field(default_factory=Counter)
    warnings: Sequence[str] = ()
    source: Source = field(default_factory=Source)
    batch: str = ""
    """What it was handed in with. Where that differs by row, `answers` has such a column."""


def pool(parts: Sequence[RawAnswers]) -> RawAnswers:
    """The answers of one or more tables as one. `items` also has the number of each `table`."""
    listed = [part.items.assign(table=k) for k, part in enumerate(parts) if part.items is not None]
    facts = {k: v for part in parts[::-1] for k, v in vars(part.source).items() if v is not None}
    return RawAnswers(
        name=parts[0].name if len(parts) == 1 else preview([part.name for part in parts], 3),
        answers=_stack(_votes_apart(parts) if facts.get("unnamed") else [p.answers for p in parts]),
        items=_stack(listed) if listed else None,
        roster=reduce(Roster.updated, (part.roster for part in parts), Roster()),
        offered=sorted({label for part in parts for label in part.offered}),
        skipped=sum((part.skipped for part in parts), Counter()),
        warnings=[warning for part in parts for warning in part.warnings],
        source=Source(**facts),
    )


def to_annotations(raw: RawAnswers, options: ReadOptions, repeats: Repeats) -> Annotations:
    """One class per answer."""
    options = with_agreed_codes(raw.answers, options)
    labels, warnings = merge_spellings(mapped(raw.answers["label"], options), raw.name, options)
    given = labels.codes >= 0
    kept = raw.answers if given.all() else raw.answers[given]
    data = encode_annotations(
        kept["item"], kept["annotator"], labels[given], repeats=repeats, metadata=metadata_in(kept)
    )
    n_empty = int(is_blank(raw.answers["label"][~given]).sum())
    skipped = {EMPTY: n_empty, "given as no answer": int((~given).sum()) - n_empty}
    data = replace(data, skipped=skipped, warnings=(*warnings, *data.warnings))
    if data.n_classes == 1:  # One class would make every label look certain.
        offered = pd.Index(raw.offered)
        data = with_classes_for(data, offered, "they were offered", merge=options.merge_labels)
    return data


def completed(data: R, raw: RawAnswers) -> R:
    """The encoded answers, with what else `raw` tells: what was left out, and about the items."""
    skipped = dict(sorted((raw.skipped + Counter(data.skipped)).items()))
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.items())
    skips = [f"Skipped {plural(sum(skipped.values()), 'answer')}: {reasons}."] if skipped else []
    if not len(data):
        raise InputError(" ".join([f"Found no annotations in {raw.name}.", *skips]))
    tables = [raw.answers if any(data.skipped.values()) else None, raw.items]
    unanswered = _unanswered([table["item"] for table in tables if table is not None], data)
    warnings = tuple(
        dict.fromkeys([*raw.warnings, *skips, *unanswered, *data.warnings, *shape_warnings(data)])
    )
    data = replace(data, skipped=skipped, warnings=warnings, source=raw.source, roster=raw.roster)
    if (items := raw.items) is None:
        return data
    data = _with_texts(data, items, raw.name)
    others = items.columns.difference(["item", "text", "text_pair", "gold", "table"], sort=False)
    if len(others):
        data = data.with_item_fields(items.groupby("item", sort=False)[list(others)].first())
    return data


def differing_fields(fields: Sequence[pd.DataFrame]) -> list[str]:
    """The items' fields, such as a system's name, that differ for most of the shared ids."""
    rows = pd.concat(fields).drop(columns=["text", "text_pair"], errors="ignore")
    shared = rows[rows.index.duplicated(keep=False)].astype("str").groupby(level=0).nunique()
    return [
        name
        for name in shared
        if (shared[name] > 1).mean() > 0.5 and not mentions(name, "remark", "fact")
    ]


def _votes_apart(parts: Sequence[RawAnswers]) -> list[pd.DataFrame]:
    """Each table numbers an item's unnamed votes from 1, so later ones go on from the earlier."""
    frames, before = [], Counter[Any]()
    for part in parts:
        answers = part.answers
        if len(parts) > 1 and part.source.unnamed:
            place = answers["annotator"].str.removeprefix("vote ").astype(int)
            place += [before[item] for item in answers["item"]]
            before |= Counter(place.groupby(answers["item"].to_numpy()).max().to_dict())
            answers = answers.assign(annotator="vote " + place.astype(str))
        frames.append(answers)
    return frames


def _stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    filled = [frame for frame in frames if len(frame)] or frames
    if len(filled) == 1:
        return filled[0]
    return pd.concat(filled, ignore_index=True)


def _unanswered(seen: list[pd.Series], data: Responses) -> list[str]:
    ids = [item for column in seen if len(column) for item in _absent(column, data.items)]
    if not ids:
        return []
    left = sorted(set(ids), key=str)
    return [f"Left out {plural(len(left), 'item')} that nobody labelled: {preview(left, 3)}."]


def _absent(ids: pd.Series, among: pd.Index) -> list[Any]:
    distinct = pd.Index(ids.dropna().unique())
    return list(distinct[locate(distinct, among) < 0])


def _with_texts(data: R, items: pd.DataFrame, name: str) -> R:
    for kind in ("text", "text_pair"):
        if kind not in items:
            continue
        found = items[["item", kind, "table"]].dropna().drop_duplicates()
        versions = found.drop_duplicates(["item", kind])
        if (twice := versions["item"].duplicated()).any():
            differing = versions["item"][twice].unique()
            _refuse_reused_ids(found, differing, name)
            versions = versions.sort_values(kind, key=lambda texts: texts.astype(str))
            versions = versions.drop_duplicates("item")
            data = data.with_warnings(
                f"The {kind} differs between rows for {plural(len(differing), 'item')}, such as "
                f"{preview(sorted(differing, key=str)[:3])}; the alphabetically first counts."
            )
        if len(versions):
            texts: dict[str, Any] = {kind: np.array(list(map(str, versions[kind])), dtype=object)}
            rows = locate(data.items, pd.Index(versions["item"].to_numpy()))
            parts: dict[str, Any] = Content(**texts).take(rows).parts()
            data = replace(data, content=replace(data.content, **parts))
    return data


def _refuse_reused_ids(found: pd.DataFrame, differing: Any, name: str) -> None:
    """Tools number their tasks afresh in each project, so one id can mean two items."""
    per_table = found.drop_duplicates(["item", "table"])["item"]
    shared = per_table[per_table.duplicated()].drop_duplicates()
    if shared.isin(differing).sum() > len(shared) / 2:
        raise InputError(
            f"{name} use the same ids for different texts, such as {preview(differing[:3])}. "
            "Name a field that identifies items across files with item= (--item-column), or "
            "read the files one at a time. If the items are the same, pass text=False (--no-text)."
        )
