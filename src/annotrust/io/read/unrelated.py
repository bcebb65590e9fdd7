"""Batches that have the same ids, and whose answers show that they are about something else.

Answers to one item are closer than answers to two. If that holds within each batch and not between
them, the ids name other items, or the question is another.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from annotrust.core.arrays import Floats
from annotrust.core.encoding import Repeats
from annotrust.core.errors import AmbiguousInput, AnnotrustError, InputError
from annotrust.core.ids import as_text, joined_names, locate
from annotrust.core.regions import Regions
from annotrust.core.responses import R, Responses
from annotrust.core.selections import Selections
from annotrust.core.turns import rows_among
from annotrust.io.read.batches import side_by_side
from annotrust.io.read.codec import Codec
from annotrust.io.read.id_scopes import ID_WAYS, WHICH_IDS
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers, pool

UNRELATED = 0.25
"""Batches are unrelated if they have under this much of the likeness that there is within them."""
STANDARD_ERRORS = 3
"""By so many the two must differ, which no fewer than ten units can."""
FEW = 3
"""Fewer images than this may well have been redrawn from scratch."""
SOME = 0.1
"""On a smaller share of the images, two groups may well have seen different objects."""
MOST_ITEMS, MOST_READINGS, SHUFFLES = 300, 6, 4
"""How many shared items are looked at per batch, and how many readings of each on either side."""
PROJECT = "the project"


def refuse_unrelated(
    parts: list[RawAnswers], codec: Codec[R], options: ReadOptions, repeats: Repeats
) -> None:
    """Compare each batch with all that came before it, and ask if it does not fit them."""
    parts = [own for part in parts for own in _by_batch(part)]
    batches = [PROJECT, *dict.fromkeys(part.batch for part in parts)]
    is_told = options.item_ids == "shared"
    may_split_ticks = codec.data_type is Selections and repeats == "distinct"
    if (is_told and not may_split_ticks) or (len(batches) < 3 and options.earlier is None):
        return
    number = [batches.index(part.batch, 1) for part in parts]
    if (data := _encoded(_sample(parts, number, options.earlier), codec, options)) is None:
        return
    readings = _readings(data, batches)
    for k in np.unique(readings["batch"])[1:]:
        if may_split_ticks:
            _refuse_split_ticks(data, readings, k, parts[number.index(k)].name)
        earlier, later = _on_shared_units(data, readings, k)
        if is_told or later["unit"].nunique() <= (0 if data.SHOWS_ITEM else STANDARD_ERRORS**2):
            continue
        may_be_layers = isinstance(data, Regions) and not _share_a_class(data, earlier, later)
        if may_be_layers and not data.SHOWS_ITEM and _has_texts(parts, options):
            continue  # Marks that are checked against one text are of one item.
        gains = _gains(data, earlier, later)
        if _are_other_images(gains) if data.SHOWS_ITEM else _are_unrelated(gains):
            unit = np.array([gains["between"].idxmin()])
            first = readings["batch"][readings["unit"].isin(unit)].min()
            example = joined_names(data.id_columns(unit))[0]
            names = [parts[number.index(j)].name if j else PROJECT for j in (first, k)]
            both = " and ".join(names) if len({*names}) > 1 else "two tables"
            raise _question(both, example, may_be_layers, options)


def goes_with_project(part: RawAnswers, codec: Codec[R], options: ReadOptions) -> bool:
    """Whether its answers are well closer than by chance to the project's with the same ids."""
    if (data := _encoded(_sample([part], [1], options.earlier), codec, options)) is None:
        return False
    earlier, later = _on_shared_units(data, _readings(data, [PROJECT, part.batch]), 1)
    gains = _gains(data, earlier, later)
    return bool(gains["between"].mean() > UNRELATED * gains["equal"].mean())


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
    who = data.annotator[rows]
    columns = {"unit": data.unit[rows], "batch": batch[who], "who": np.array(people)[who]}
    return pd.DataFrame({"row": rows, **columns}).sample(frac=1, random_state=0)


def _on_shared_units(
    data: Responses, readings: pd.DataFrame, batch: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A few readings per unit from before this batch, and from it."""
    if data.PICKS_CLASSES:  # An empty answer tells nothing, and may stand for an unread item.
        readings = readings[readings["row"].isin(data.picks[0])]
    earlier, later = readings[readings["batch"] < batch], readings[readings["batch"] == batch]
    later = later[later["unit"].isin(earlier["unit"])].groupby("unit").head(MOST_READINGS)
    earlier = earlier[earlier["unit"].isin(later["unit"])]
    earlier = earlier.assign(is_redone=rows_among(earlier[["unit", "who"]], later))
    earlier = earlier.sort_values("is_redone", ascending=False, kind="stable")
    return earlier.groupby("unit").head(MOST_READINGS), later


def _refuse_split_ticks(data: Responses, readings: pd.DataFrame, batch: int, name: str) -> None:
    """A person's files for a class each would be taken for answers that contradict one another."""
    earlier, later = readings[readings["batch"] < batch], readings[readings["batch"] == batch]
    earlier = earlier[rows_among(earlier[["unit", "who"]], later)]
    later = later[rows_among(later[["unit", "who"]], earlier)]
    is_ticked = all(side["row"].isin(data.picks[0]).any() for side in (earlier, later))
    is_many = later["unit"].nunique() > STANDARD_ERRORS**2
    if is_many and is_ticked and not _share_a_class(data, earlier, later):
        raise InputError(
            f"In {name}, annotators answer the same ids again, with none of their earlier classes. "
            "If each file asks about other classes, put all in one table with a row per tick. For "
            "corrections, add --repeats last, and for other items, --item-ids per-batch."
        )


def _share_a_class(data: Responses, *sides: pd.DataFrame) -> bool:
    rows, classes = data.picks
    one, other = (classes[np.isin(data.reading[rows], data.reading[x["row"]])] for x in sides)
    return bool(np.isin(one, other).any())


def _has_texts(parts: list[RawAnswers], options: ReadOptions) -> bool:
    in_project = options.earlier is not None and options.earlier.content.text is not None
    in_answers = all(part.items is not None and "text" in part.items for part in parts)
    in_item_table = not options.guess_text
    return in_project or in_answers or in_item_table


def _gains(data: Responses, earlier: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    """By unit, how much closer than by chance each sort of pair of its readings is.

    The pairs are within the `earlier` or the `later` readings, or `between` the two. `redone` has
    the earlier pairs of those who answer again, and `equal` is the gain of equal readings.
    """
    between = earlier.merge(later, on="unit")
    before, after = (x.merge(x, on="unit") for x in (earlier, later))
    before, after = (x[x["who_x"] < x["who_y"]] for x in (before, after))
    redone = before[before["is_redone_x"] | before["is_redone_y"]]
    chance = _chance(data, between, 1)

    def gain(pairs: pd.DataFrame) -> pd.Series:
        by_chance = chance if pairs is between else _chance(data, pairs, chance)
        return by_chance - _unlikeness(data, pairs).groupby(pairs["unit"]).mean()

    sorts = {"earlier": before, "later": after, "redone": redone, "between": between}
    gains = {sort: gain(pairs) for sort, pairs in sorts.items() if len(pairs)}
    return pd.DataFrame(gains).reindex(columns=[*sorts]).assign(equal=chance)


def _chance(data: Responses, pairs: pd.DataFrame, default: float) -> float:
    """How far apart such readings are if they are of different units."""
    pairs = pd.concat([pairs] * SHUFFLES, ignore_index=True)
    drawn = pairs.sample(frac=1, random_state=0, ignore_index=True)
    pairs = pairs.assign(row_y=drawn["row_y"])[pairs["unit"] != drawn["unit"]]
    return float(_unlikeness(data, pairs).mean()) if len(pairs) else default


def _unlikeness(data: Responses, pairs: pd.DataFrame) -> pd.Series:
    rows, at = np.unique(np.append(pairs["row_x"], pairs["row_y"]), return_inverse=True)
    found: Floats = data.unlikeness(rows, *np.split(at, 2)) if len(rows) else np.zeros(0)
    return pd.Series(found, pairs.index)


def _is_closer(gains: pd.DataFrame, sort: str) -> bool:
    return bool(max(gains["between"].mean(), 1e-9) < UNRELATED * gains[sort].mean())


def _are_unrelated(gains: pd.DataFrame) -> bool:
    """The later side must agree within itself, or have agreed before. Else it may just be poor."""

    def is_surely_closer(sort: str) -> bool:
        excess = (gains[sort] - gains["between"]).dropna()
        return _is_closer(gains, sort) and excess.sum() > STANDARD_ERRORS * np.linalg.norm(excess)

    return is_surely_closer("earlier") and any(map(is_surely_closer, ("later", "redone")))


def _are_other_images(gains: pd.DataFrame) -> bool:
    """Even poor boxes lie near an image's objects. Only some of the names may have been reused."""
    within = gains[["earlier", "later"]]
    least = within.min(axis=1, skipna=False)
    is_other = (least > gains["equal"] / 2) & (gains["between"] < UNRELATED * least / 2)
    if is_other.sum() >= max(FEW, SOME * len(gains)) or is_other.all():
        return True
    sides = [*within.dropna(axis=1, how="all")] or ["equal"]
    return len(gains) >= FEW and all(_is_closer(gains, sort) for sort in sides)


def _question(names: str, example: str, may_be_layers: bool, options: ReadOptions) -> InputError:
    problem = (
        f"The same ids, such as {example}, have answers in {names} that do not go together, as if "
        "to other items or another question."
    )
    advice = f"{WHICH_IDS} Aggregate each question by itself."
    if may_be_layers:
        problem = (
            f"The same ids, such as {example}, have marks in {names} with no class in common. They "
            "may be other items, or layers of the same ones."
        )
        advice = f"{WHICH_IDS} Layers with shared ids add up."
    if options.batch is not None or options.item_ids == "per-batch":
        mend = "For new items, give --batch a name that is new. If not, add --item-ids shared."
        return InputError(f"{problem} {mend}")
    return AmbiguousInput(problem, ID_WAYS, advice)
