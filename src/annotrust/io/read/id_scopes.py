"""Ids that hold only within their batch, as where every export begins with `frame_0`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from annotrust.core.errors import AmbiguousInput, InputError, preview
from annotrust.core.ids import as_text, locate
from annotrust.io.read.options import ITEM_IDS, ReadOptions
from annotrust.io.read.raw import RawAnswers

ID_WAYS = [{"item_ids": way} for way in ITEM_IDS]
WHICH_IDS = (
    "Ids are shared if each means the same item everywhere, and per-batch if each batch numbers "
    "its own."
)


def with_ids_in_scope(parts: list[RawAnswers], options: ReadOptions) -> list[RawAnswers]:
    """Name the items as `batch/id` where that is asked for, or where the project has them so."""
    earlier = options.earlier
    known = pd.Index([], dtype=str) if earlier is None else as_text(earlier.items)
    if earlier is not None and earlier.unit_prompt is not None:
        known = as_text(earlier.id_columns(np.arange(earlier.n_units))["prompt"].unique())
    scoped = known[known.str.contains("/", regex=False)]
    if options.item_ids != "per-batch" and scoped.empty:
        return parts
    return [_in_scope(part, known, scoped, options) for part in parts]


def _in_scope(
    part: RawAnswers, known: pd.Index, scoped: pd.Index, options: ReadOptions
) -> RawAnswers:
    if "batch" in part.answers:  # Its items are named by their paths already.
        return part
    ids = as_text(pd.Index(pd.concat(part.answers[c] for c in _id_columns(part)).dropna().unique()))
    own = f"{part.batch}/" + ids
    if options.item_ids == "per-batch" or own.isin(scoped).any():
        return _renamed(part, pd.Series(own, ids))
    namesakes = pd.Series(scoped, scoped.str.partition("/").get_level_values(2))
    if (namesakes := namesakes[namesakes.index.isin(ids)]).empty:
        return part
    if options.item_ids is None:
        raise AmbiguousInput(
            f"It is unclear whether {namesakes.index[0]} in {part.name} is a new item, since the "
            f"project has {namesakes.iloc[0]}.",
            ID_WAYS,
            f"{WHICH_IDS} More work on an earlier batch needs a file or folder of that name.",
        )
    namesakes = namesakes[~namesakes.index.isin(known)]
    for name in namesakes.index[namesakes.index.duplicated()][:1]:
        raise several_namesakes(part.name, namesakes[name].tolist())
    return _renamed(part, namesakes)


def several_namesakes(name: str, namesakes: Sequence[str]) -> InputError:
    return InputError(
        f"{name} could correct any of {preview(namesakes, 3)}. Put it in a folder that is called "
        "as that item's is."
    )


def _id_columns(part: RawAnswers) -> list[str]:
    """Where two items are compared on prompts, it is those that a batch has of its own."""
    return ["prompt"] if "prompt" in part.answers else [*part.answers.filter(["item", "right"])]


def _renamed(part: RawAnswers, names: pd.Series) -> RawAnswers:
    def renamed(table: pd.DataFrame) -> pd.DataFrame:
        ids = table.filter(_id_columns(part)).astype(object)
        at = {column: locate(ids[column], names.index) for column in ids}
        new = np.append(names, "")
        return table.assign(**{c: ids[c].mask(at[c] >= 0, new[at[c]]) for c in ids})

    items = None if part.items is None else renamed(part.items)
    return replace(part, answers=renamed(part.answers), items=items)
