"""Batches that have the same ids, and whose answers show that they are about something else.

Answers to one item are closer than answers to two. If that holds within each batch and not between
them, the ids name other items, or the question is another.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from annotrust.core.arrays import Floats
from annotrust.core.errors import AmbiguousInput, AnnotrustError, InputError
from annotrust.core.ids import as_text, joined_names, locate
from annotrust.core.responses import R, Responses
from annotrust.core.turns import rows_among
from annotrust.io.read.batches import side_by_side
from annotrust.io.read.codec import Codec
from annotrust.io.read.id_scopes import ID_WAYS, WHICH_IDS
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers, pool
from annotrust.io.read.rounds import names_nobody

UNRELATED = 0.25
"""Batches are strangers if they have under this much of the likeness that there is within them."""
SURE = 3
"""The standard errors by which the two must differ."""
FEW = 3
"""Fewer corrections than this may well have nothing in common with what they correct."""
MOST_ITEMS, MOST_READINGS, SHUFFLES = 300, 6, 4
"""How many shared items are looked at per batch, and how many readings of each on either side."""
PROJECT = "the project"


def refuse_strangers(parts: list[RawAnswers], codec: Codec[R], options: ReadOptions) -> None:
    """Compare each batch with all that came before it, and ask if it does not fit them."""
    parts = [own for part in parts for own in _by_batch(part)]
    batches = [PROJECT, *dict.fromkeys(part.batch for part in parts)]
    if options.item_ids == "shared" or (len(batches) < 3 and options.earlier is None):
        return
    number = [batches.index(part.batch, 1) for part in parts]
    if (data := _encoded(_sample(parts, number, options.earlier), codec, options)) is None:
        return
    readings = _readings(data, batches)
    for k in np.unique(readings["batch"])[1:]:
        gains = _gains(data, readings[readings["batch"] < k], readings[readings["batch"] == k])
        if _are_strangers(gains, data.SHOWS_ITEM):
            unit = np.array([gains["between"].idxmin()])
            first = readings["batch"][readings["unit"].isin(unit)].min()
            example = joined_names(data.id_columns(unit))[0]
            one, other = (parts[number.index(j)] if j else None for j in (first, k))
            raise _question(one, other, example, options)


def _by_batch(part: RawAnswers) -> list[RawAnswers]:
    if "batch" not in part.answers:
        return [part]
    groups = part.answers.groupby("batch", sort=False)
    return [replace(part, answers=rows, name=name, batch=name) for name, rows in groups]


def _sample(
    parts: list[RawAnswers], number: list[int], earlier: Responses | None
) -> list[RawAnswers]:
    """The answers to some of the ids that recur. Annotators are named as `batch:name`."""
    listed = [part.answers.filter(["item", "right", "prompt"]) for part in parts]
    rows = pd.concat(listed, keys=number, names=["batch"]).reset_index("batch")
    rows["key"] = rows.groupby([*rows.columns[1:]], sort=False, dropna=False).ngroup().to_numpy()
    ids = rows.drop_duplicates(["batch", "key"]).sort_values("batch", kind="stable")
    is_known = earlier is not None and locate(ids["item"], earlier.items) >= 0
    chosen = ids[ids.duplicated("key") | is_known].sample(frac=1, random_state=0)
    is_chosen = rows["key"].isin(chosen.groupby("batch").head(MOST_ITEMS)["key"]).to_numpy()
    ends, sample = np.cumsum([len(own) for own in listed]), []
    for part, k, is_taken in zip(parts, number, np.split(is_chosen, ends[:-1]), strict=True):
        if len(answers := part.answers[is_taken].dropna(subset="annotator")):
            who = f"{k}:" + as_text(pd.Index(answers["annotator"].astype(object), dtype=object))
            answers, source = answers.assign(annotator=who), replace(part.source, unnamed=None)
            sample.append(replace(part, answers=answers, items=None, source=source))
    return sample


def _encoded(sample: list[RawAnswers], codec: Codec[R], options: ReadOptions) -> R | None:
    """The sample, beside any earlier answers to its units."""
    with suppress(AnnotrustError):  # Reading the whole says better what is wrong.
        if sample and len(data := codec.encode(pool(sample), options, "all")):
            if not isinstance(earlier := options.earlier, codec.data_type):
                return data
            data = data.in_units_of(earlier)
            is_shared = earlier.among(data.unit_ids(np.arange(data.n_units)))
            earlier = earlier.take(is_shared[earlier.unit])
            earlier = replace(earlier, annotators="0:" + as_text(earlier.annotators))
            return side_by_side(earlier, data, merge=options.merge_labels)
    return None


def _readings(data: Responses, batches: list[str]) -> pd.DataFrame:
    """In random order: the first `row` of each reading, with its `unit`, `batch` and `who`."""
    number, names = zip(*(name.split(":", 1) for name in data.annotators), strict=True)
    batch = np.array(number, int)
    people = [name.removesuffix(f"_{batches[k]}") for name, k in zip(names, batch, strict=True)]
    rows = np.flatnonzero(data.opens_reading)
    if data.PICKS_CLASSES:  # An empty answer tells nothing, and may stand for an unread item.
        rows = np.intersect1d(rows, data.picks[0])
    who = data.annotator[rows]
    columns = {"unit": data.unit[rows], "batch": batch[who], "who": np.array(people)[who]}
    return pd.DataFrame({"row": rows, **columns}).sample(frac=1, random_state=0)


def _gains(data: Responses, earlier: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    """By unit, how much closer than by chance each sort of pair of its readings is.

    The pairs are within the `earlier` or the `later` readings, or `between` the two. `own` has the
    earlier pairs of those who answer again, and `most` is what equal readings would have.
    """
    later = later[later["unit"].isin(earlier["unit"])].groupby("unit").head(MOST_READINGS)
    earlier = earlier[earlier["unit"].isin(later["unit"])]
    earlier = earlier.assign(is_back=rows_among(earlier[["unit", "who"]], later))
    earlier = earlier.sort_values("is_back", ascending=False, kind="stable")
    earlier = earlier.groupby("unit").head(MOST_READINGS)
    if _are_layers(data, earlier["row"], later["row"]):
        earlier, later = earlier[:0], later[:0]
    before, after = (own.merge(own, on="unit").query("who_x < who_y") for own in (earlier, later))
    pairs = {
        "earlier": before,
        "later": after,
        "own": before[before["is_back_x"] | before["is_back_y"]],
        "between": earlier.merge(later, on="unit"),
    }
    most = _chance(data, pairs["between"], 1)
    gains = {
        sort: _chance(data, own, most) - _apart(data, own).groupby(own["unit"]).mean()
        for sort, own in pairs.items()
    }
    return pd.DataFrame(gains).assign(most=most)


def _are_layers(data: Responses, *rows: pd.Series) -> bool:
    """Whether they have no class in common, so that nothing could be alike."""
    picked, classes = data.picks
    one, other = (classes[np.isin(data.reading[picked], data.reading[own])] for own in rows)
    return data.PICKS_CLASSES and not np.isin(one, other).any()


def _chance(data: Responses, pairs: pd.DataFrame, default: float) -> float:
    """How far apart such readings are if they are of different units."""
    pairs = pd.concat([pairs] * SHUFFLES, ignore_index=True)
    drawn = pairs.sample(frac=1, random_state=0, ignore_index=True)
    pairs = pairs.assign(row_y=drawn["row_y"])[pairs["unit"] != drawn["unit"]]
    return float(_apart(data, pairs).mean()) if len(pairs) else default


def _apart(data: Responses, pairs: pd.DataFrame) -> pd.Series:
    rows, at = np.unique(np.append(pairs["row_x"], pairs["row_y"]), return_inverse=True)
    found: Floats = data.unlikeness(rows, *np.split(at, 2)) if len(rows) else np.zeros(0)
    return pd.Series(found, pairs.index)


def _are_strangers(gains: pd.DataFrame, shows_item: bool) -> bool:
    """A poor annotator or two are none: a side counts only if it agrees within itself."""

    def is_closer(sort: str) -> bool:
        return bool(max(gains["between"].mean(), 1e-9) < UNRELATED * gains[sort].mean())

    def is_surely_closer(sort: str) -> bool:
        """The signs of the differences could be a coin's, so this takes ten units at the least."""
        excess = (gains[sort] - gains["between"]).dropna()
        return is_closer(sort) and bool(excess.sum() > SURE * np.sqrt((excess**2).sum()))

    if not shows_item:
        return is_surely_closer("earlier") and any(map(is_surely_closer, ("later", "own")))
    sides = [sort for sort in ("earlier", "later") if gains[sort].notna().any()]
    return (len(gains) >= FEW or len(sides) == 2) and all(map(is_closer, sides or ["most"]))


def _question(
    one: RawAnswers | None, other: RawAnswers | None, example: str, options: ReadOptions
) -> InputError:
    names = " and ".join(PROJECT if part is None else part.name for part in (one, other))
    problem = (
        f"The same ids, such as {example}, have answers in {names} that do not go together, as if "
        "to other items or another question."
    )
    if options.item_ids == "per-batch":
        return InputError(f"{problem} Give the new file or folder a name of its own.")
    asked = [part.batch for part in (one, other) if one and part and not names_nobody(part.batch)]
    advice = f"{WHICH_IDS} Each question is aggregated by itself."
    return AmbiguousInput(problem, [*ID_WAYS, *({"question": name} for name in asked)], advice)
