"""From the rows of review sheets and of a ledger to one final answer per unit."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Ints
from annotrust.core.batches import Frame
from annotrust.core.errors import plural, preview
from annotrust.core.ids import as_text, joined_names, locate
from annotrust.core.responses import R, Responses
from annotrust.core.rulings import DOUBT, SAMPLE, Rulings
from annotrust.io.read import known
from annotrust.io.read.codec import Codec
from annotrust.io.read.id_scopes import as_named_in
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.sheets import taken_in
from annotrust.io.read.tables.table import spell
from annotrust.stats.intervals import wilson

LOGGED = ("ruling", "purpose", "round", "reviewer", "drawn_from", "entered", "file")
"""The columns of a log, after those that name the unit."""


def with_rulings(codec: Codec[R], data: R, sheets: list[pd.DataFrame], options: ReadOptions) -> R:
    """Attach what `Codec.ruling_rows` found. Of several rulings on a unit, the last is final."""
    n_earlier = len(data.warnings)
    sheets = [_in_full(data, sheet, options) for sheet in sheets]
    rows = pd.concat(_of_question(data, sheet).assign(sheet=k) for k, sheet in enumerate(sheets))
    data, rows = codec.located(data, rows.assign(is_new=rows["entered"] == ""))
    data = data.with_warnings(*_lost(data, rows), *_unfinished(data, rows))
    _refuse_other_texts(
        data, rows[(rows["unit"] >= 0) & (rows["drawn_from"] != "") & (rows["text"] != "")]
    )
    data, ruled, values = codec.parsed(data, rows, options, is_gold=False)
    rows = rows.assign(drawn_from=_narrowed(data, rows), ruling="", value=-1)
    rows.loc[ruled.index, "ruling"] = written(data, values)
    rows.loc[ruled.index, "value"] = range(len(ruled))
    rows, idle = taken_in(data, rows[rows["unit"] >= 0])
    if not len(ruled):
        data = data.with_warnings("No ruling was used: the column of rulings is empty.")
    elif idle:
        names = preview(list(filter(None, idle)), 3) or "one sheet"
        data = data.with_warnings(f"There is no new ruling in {names}, which changes nothing.")

    answered = rows[rows["ruling"] != ""]
    final = answered.drop_duplicates("unit", keep="last").sort_values("unit")
    disputed = _disputed(answered, final)
    final = final[~final["unit"].isin(disputed)]
    unit, values = final["unit"].to_numpy(), values[final["value"]]
    gold = data.unit_gold[unit]
    overruled = unit[(data.is_given(gold) & np.column_stack([gold != values])).any(axis=1)]
    data = data.with_warnings(*_changes(data, answered, overruled, disputed))
    sample, frames = _sample(rows[rows["is_sample"]])
    rulings = Rulings(
        units=data.unit_ids(unit),
        values=values,
        n_offered=_frames(final)[:, 2],
        disputed=data.unit_ids(disputed),
        overruled=data.unit_ids(overruled),
        overruled_gold=data.unit_gold[overruled],
        log=log_of(data, rows),
        warnings=data.warnings[n_earlier:],
        sample=data.unit_ids(sample),
        frames=frames,
    )
    return replace(data, rulings=rulings).with_gold_of(data.has_gold)


def written(data: Responses, values: Array) -> list[str]:
    """Known answers as a ledger has them."""
    return [spell(answer) for answer in data.spell(values)]


def log_of(data: Responses, rows: pd.DataFrame) -> pd.DataFrame:
    """Rows with a `unit`, as text that can be read as a sheet again."""
    sides = data.id_columns(rows["unit"].to_numpy())
    rows = rows.assign(purpose=np.where(rows["is_sample"], SAMPLE, DOUBT))
    columns = {side: as_text(ids) for side, ids in sides.items()}
    columns |= {name: rows.get(name, [""] * len(rows)) for name in LOGGED}
    return pd.DataFrame({name: list(cells) for name, cells in columns.items()}, dtype=object)


def _in_full(data: Responses, sheet: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """A review's sheet and the ledger name the items in full, and a typed table may not."""
    is_typed = sheet[["entered", "drawn_from"]].eq("").all(axis=None)
    return as_named_in(data, sheet, options) if is_typed else sheet


def _of_question(data: Responses, rows: pd.DataFrame) -> pd.DataFrame:
    """Items may have a column called question too, so only a review's own must fit."""
    is_own = rows["question"] == data.source.question
    is_foreign = (rows["question"] != "") & (rows["drawn_from"] != "")
    if data.source.question and not is_own.any() and is_foreign.any():
        asked, own = preview(rows["question"][is_foreign][:1]), preview([data.source.question])
        raise known.error_in(rows, is_foreign, f"this is about the question {asked}, not {own}.")
    return rows[is_own | (rows["question"] == "")] if is_own.any() else rows


def _lost(data: Responses, rows: pd.DataFrame) -> list[str]:
    """About new rulings on units that the data lacks. If it lacks all, this is the wrong sheet."""
    rows = rows[(known.keys(rows["label"]) != "") & rows["is_new"]]
    if (lost := rows[rows["unit"] < 0]).empty:
        return []
    ids = lost.reindex(columns=lost.columns.intersection(["item", "right", "prompt"])).fillna("")
    names = joined_names({role: pd.Index(cells) for role, cells in ids.items()})
    problem = f"{plural(len(lost), 'ruling')} for no known {data.UNIT}: {preview(names, 3)}"
    if len(lost) == len(rows):
        raise known.error_in(lost, True, f"found {problem}. Use this job's sheet.")
    return [f"Ignored {problem}."]


def _unfinished(data: Responses, rows: pd.DataFrame) -> list[str]:
    """About what a reviewer entered on the page, and left without ruling it."""
    units = rows["unit"][(rows["draft"] != "") & (rows["drawn_from"] != "") & (rows["unit"] >= 0)]
    if units.empty:
        return []
    names = preview(joined_names(data.id_columns(units.to_numpy())), 3)
    return [
        f"Left out the draft on {plural(len(units), data.UNIT)} ({names}), since a draft is no "
        "ruling. Finish it on the review page and download again, or move it to the column ruling."
    ]


def _refuse_other_texts(data: Responses, rows: pd.DataFrame) -> None:
    """A spreadsheet may cut a text or damage its accents, so only its first ASCII letters count."""
    if data.content.text is None or rows.empty or data.unit_prompt is not None:
        return
    items = next(iter(data.items_of(rows["unit"].to_numpy()).values()))
    own, theirs = (
        pd.Series(list(texts)).str[:200].str.replace(r"[^A-Za-z]", "", regex=True).str[:40]
        for texts in (data.content.text[items], rows["text"])
    )
    if (differs := ((own != theirs) & (own != "")).to_numpy()).mean() > 0.5:
        raise known.error_in(rows, differs, "the item has another text here. Use this job's sheet.")


def _narrowed(data: Responses, rows: pd.DataFrame) -> pd.Series:
    """`drawn_from`, less the share of each frame that its sample shows not to be in this data."""
    drawn = rows[rows["is_sample"] & (rows["drawn_from"] != "")]
    is_here = drawn["unit"] >= 0
    if not is_here.all():  # Units that a project has dropped keep their places in it.
        dropped = pd.Index(np.ravel(list(data.batches.units)).tolist(), dtype=object)
        is_here |= locate(drawn["item"].to_numpy(), dropped.unique()) >= 0
    frames, narrowed = drawn["drawn_from"].map(Frame.parse), rows["drawn_from"].copy()
    for frame in set(frames[~is_here]):
        here = is_here[frames.isin([frame])]
        size = math.ceil((frame.stop - frame.start) * wilson(here.mean(), len(here)).high)
        old, new = (
            own.write(data.UNIT) for own in (frame, frame._replace(stop=frame.start + size))
        )
        narrowed[here.index] = narrowed[here.index].str.replace(old, new)
    return narrowed


def _disputed(answered: pd.DataFrame, final: pd.DataFrame) -> Ints:
    """The units on which the reviewers of their latest round differ."""
    named = answered[(answered["round"] != "") & (answered["reviewer"] != "")]
    latest = named.merge(final[["unit", "round"]]).drop_duplicates(
        ["unit", "reviewer"], keep="last"
    )
    return np.flatnonzero(np.bincount(latest.drop_duplicates(["unit", "ruling"])["unit"]) > 1)


def _changes(data: Responses, answered: pd.DataFrame, overruled: Ints, disputed: Ints) -> list[str]:
    distinct, warnings = answered.drop_duplicates(["unit", "ruling"])["unit"], []
    # A change is reported when it comes in.
    revised = np.intersect1d(distinct[distinct.duplicated()], answered["unit"][answered["is_new"]])
    revised = np.setdiff1d(revised, disputed)
    for changed, what in ((revised, "an earlier sheet"), (overruled, "their gold")):
        if len(changed):
            warnings.append(
                f"The rulings on {plural(len(changed), data.UNIT)} differ from {what}, and are "
                f"final: {preview(data.unit_ids(changed), 3)}."
            )
    if len(disputed):
        warnings.append(
            f"Reviewers differ on {plural(len(disputed), data.UNIT)}, which the next review asks "
            f"about again. Until then neither ruling counts: {preview(data.unit_ids(disputed), 5)}."
        )
    return warnings


def _frames(rows: pd.DataFrame) -> Ints:
    code, distinct = pd.factorize(rows["drawn_from"])
    return np.array([Frame.parse(text) for text in distinct], int).reshape(-1, 3)[code]


def _sample(drawn: pd.DataFrame) -> tuple[Ints, Ints]:
    """Each unit with the latest frame that it was drawn from."""
    frames, unit = _frames(drawn), drawn["unit"].to_numpy()
    latest_first = np.lexsort((frames[:, 0], -frames[:, 1], -frames[:, 2]))
    unit, first = np.unique(unit[latest_first], return_index=True)
    return unit, frames[latest_first[first]]
