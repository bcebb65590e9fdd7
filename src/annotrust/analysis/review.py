"""The review sheet: which units a person should rule on, with all that they need to see."""

from collections.abc import Collection, Sequence
from textwrap import shorten

import numpy as np
import pandas as pd

from annotrust.analysis.outcome import Outcome
from annotrust.analysis.strata import draw
from annotrust.analysis.stratifying import stratified
from annotrust.core.arrays import Ints, ranges
from annotrust.core.batches import Design
from annotrust.core.errors import SettingError, check_counts, preview
from annotrust.core.ids import joined_names, natural_order
from annotrust.core.responses import Responses
from annotrust.core.rulings import DOUBT, SAMPLE
from annotrust.io.read.sheets import prefilled_mark
from annotrust.io.read.tables.table import spell

OWN_COLUMNS = (
    *("item", "purpose", "text", "text_pair", "ruling", "suggestion", "votes", "reasons"),
    *("question", "round", "reviewer", "drawn_from", "entered", "draft"),
)
MAX_VOTES = 200
"""More would not fit a spreadsheet's cell."""
REASONS_LENGTH = 30_000
"""Characters in all, for the same reason."""
MAX_NUMBERS = 20
"""More columns of numbers are a vector, which nobody reads."""
OVERLAP = 0.1


def review_sheet(
    result: Outcome,
    shown: Outcome,
    *,
    doubtful: int,
    sample: int,
    stratify: str | None,
    seed: int,
    round: int,
) -> pd.DataFrame:
    """The sample is drawn first, from all units, and the doubtful ones come from the rest.

    `shown` is the result as reviewers may see it. The sheet's index has the codes of its units.
    """
    check_counts(doubtful=doubtful, sample=sample, seed=seed)
    data, measure = result.data, result.measure
    order, design = np.random.default_rng(seed).permutation(data.n_units), Design()
    if stratify is not None:
        order, design = stratified(result, str(stratify), order, sample)
    drawn, frames = draw(data, measure.expected_loss, order, sample, design.by)
    again = result.to_ask_again
    doubted = pd.unique(np.append(again, measure.least_sure(order)))
    doubted = doubted[~np.isin(doubted, drawn)][:doubtful]

    units = np.concatenate([drawn, doubted])
    ruling, is_known = np.full(len(units), None), data.is_known[units] & ~np.isin(units, again)
    ruling[is_known] = data.spell(data.known[units[is_known]])
    drawn_from = [frame.write(data.UNIT) + design.write() for frame in frames]
    drawn_from += [data.frame.write(data.UNIT)] * len(doubted)
    data = shown.data
    return pd.DataFrame(
        {
            "item": unit_names(data, units),
            "purpose": np.repeat([SAMPLE, DOUBT], [len(drawn), len(doubted)]),
            **unit_content(data, units),
            "ruling": pd.Series(ruling, units, object),
            "suggestion": measure.suggestions(units),
            "votes": spell_votes(data.by_unit(), units),
            **({"reasons": spell_reasons(data, units)} if "reason" in data.metadata else {}),
            **({"question": data.source.question} if data.source.question else {}),
            "round": round,
            "drawn_from": [
                text + ("" if own is None else prefilled_mark(spell(own)))
                for text, own in zip(drawn_from, ruling, strict=True)
            ],
        },
        units,
    )


def shared_out(sheet: pd.DataFrame, reviewers: Sequence[str], seed: int) -> pd.DataFrame:
    """The rows dealt out in turn, so that each part is a random one, and a few to the next too."""
    if not all(reviewers) or len(set(map(str.casefold, reviewers))) < len(reviewers):
        raise SettingError(f"reviewers must be names that differ, not {preview(reviewers)}.")
    if not reviewers:
        return sheet
    rows, is_open = np.arange(len(sheet)), sheet["ruling"].isna().to_numpy()
    turn = np.where(is_open, np.cumsum(is_open) - 1, rows)
    count = int(np.ceil(OVERLAP * is_open.sum())) * (len(reviewers) > 1)
    twice = np.random.default_rng(seed).permutation(rows[is_open])[:count]
    rows, who = np.append(rows, twice), np.append(turn, turn[twice] + 1) % len(reviewers)
    order = np.lexsort((rows, who))
    return sheet.iloc[rows[order]].assign(reviewer=np.array(reviewers, object)[who[order]])


def unit_names(data: Responses, units: Ints) -> pd.Index:
    return joined_names(data.id_columns(units))


def unit_content(data: Responses, units: Ints) -> dict[str, object]:
    """The ids. Then what a unit's items share stands once, and anything else once for each side."""
    columns: dict[str, object] = {**data.id_columns(units), **data.unit_texts(units)}
    taken, sides = (*OWN_COLUMNS, *columns), data.items_of(units)
    content = {side: content_columns(data, items, besides=taken) for side, items in sides.items()}
    for name, cells in next(iter(content.values())).items():
        is_shared = all(pd.Series(cells).equals(pd.Series(own[name])) for own in content.values())
        if is_shared and name not in columns:
            columns[name] = cells
        else:
            columns |= {f"{name} ({side})": own[name] for side, own in content.items()}
    return columns


def content_columns(data: Responses, items: Ints, *, besides: Collection[str]) -> dict[str, object]:
    """The items' texts and other columns, renamed where they could be taken for those `besides`."""
    texts = {"text": data.content.text, "text_pair": data.content.text_pair}
    taken = {name.lower() for name in (*besides, *texts)}
    others = {name: column.array[items] for name, column in data.item_fields.items()}
    if (numbers := data.content.numbers) is not None and numbers.shape[1] <= MAX_NUMBERS:
        for name, column in zip(data.content.number_names, numbers[items].T, strict=True):
            others.setdefault(name, pd.Series(column).convert_dtypes().array)
    return {kind: cells[items] for kind, cells in texts.items() if cells is not None} | {
        f"item's {name}" if name.strip().lower() in taken else name: column
        for name, column in others.items()
    }


def spell_reasons(data: Responses, units: Ints) -> list[str]:
    """Each unit's reasons, a line each, as `ann (yes): It names the right city.`"""
    rows = np.flatnonzero(np.isin(data.unit, units) & (data.metadata["reason"] != ""))
    lines: dict[int, list[str]] = {unit: [] for unit in units.tolist()}
    given = data.unit[rows], data.annotators[data.annotator[rows]], data.labels(rows)
    for unit, who, label, reason in zip(*given, data.metadata["reason"][rows], strict=True):
        lines[unit].append(f"{who} ({spell(label)}): {' '.join(reason.split())}")
    return [
        "\n".join(shorten(line, REASONS_LENGTH // len(own)) for line in own)
        for own in (sorted(lines[unit])[:MAX_VOTES] for unit in units)
    ]


def spell_votes(data: Responses, items: Ints) -> list[str]:
    """Each item's votes as `ann: yes; bob: no`."""
    data = data.as_votes()
    rows, counts = rows_by_name(data, items), data.per_item[items]
    given = zip(data.annotators[data.annotator[rows]], data.labels(rows), strict=True)
    votes = [f"{annotator}: {spell(label)}" for annotator, label in given]
    return [
        "; ".join(votes[end - count : end - more] + [f"and {more:,} more"] * bool(more))
        for end, count, more in zip(
            np.cumsum(counts), counts, (counts - MAX_VOTES).clip(0), strict=True
        )
    ]


def rows_by_name(data: Responses, items: Ints) -> Ints:
    """The answers to one item after another's. Their own order could give away a pseudonym."""
    place, rows = ranges(data.offsets[items], data.offsets[items + 1])
    rank = np.argsort(natural_order(data.annotators))[data.annotator[rows]]
    return rows[np.lexsort((rank, place))]
