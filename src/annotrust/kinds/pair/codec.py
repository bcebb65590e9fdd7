"""Reading which of two items is the better. A known answer's row has the `right` item too."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.comparisons import TIE, Comparisons
from annotrust.core.errors import InputError, preview
from annotrust.core.ids import locate
from annotrust.core.responses import Responses
from annotrust.io.read import columns, known, sides
from annotrust.io.read.codec import Codec
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.pairs.encoding import to_comparisons
from annotrust.io.read.pairs.tables import WINNERS, pair_columns, prompt_columns
from annotrust.io.read.pairs.tasks import PairReader, is_pairwise
from annotrust.io.read.tables.table import Table


class PairCodec(Codec[Comparisons]):
    data_type = Comparisons
    reader = PairReader()
    options = ("left", "right", "prompt")

    recognises = staticmethod(is_pairwise)
    encode = staticmethod(to_comparisons)

    def suits(self, labels: Responses, order: Sequence[Any] | None) -> dict[str, Any] | None:
        return {} if labels.source.control == "pairwise" else None

    def finished(self, data: Comparisons) -> Comparisons:
        return data.without_idle_pairs()

    def skips(self, data: Comparisons, rows: pd.DataFrame, options: ReadOptions) -> Bools:
        return known.is_skip(rows["label"], options, data.items)

    def locate(self, data: Comparisons, rows: pd.DataFrame) -> tuple[Comparisons, Ints]:
        left, right = _items(data, rows)
        given = rows.reindex(columns=["prompt"])["prompt"]
        is_bare, unit = (known.keys(given) == ""), data.locate_pairs(left, right)
        if data.by_prompt:
            is_vague = is_bare & (unit < 0) & (left >= 0) & (right >= 0)
            if (is_vague := is_vague & (known.keys(rows["label"]) != "")).any():
                is_own = not is_bare.all() or (rows["drawn_from"][is_vague] != "").all()
                if is_own or data.has_gold.any() or len(data.batches.ends):
                    problem = "this names no prompt, and the pairs are compared on several."
                    raise known.error_in(rows, is_vague, f"{problem} Add the column 'prompt'.")
                return self.locate(_over_all_prompts(data), rows)
            prompt = known.locate_resaved(given.astype(object).mask(is_bare, ""), data.prompts)
            prompt = np.where(is_bare, np.append(data.pairs.prompt, -1)[unit], prompt)
        on = prompt if data.by_prompt else None
        data = data.listing(left, right, on)
        return data, data.locate_pairs(left, right, on)

    def parse(
        self, data: Comparisons, rows: pd.DataFrame, options: ReadOptions, *, is_gold: bool
    ) -> tuple[Comparisons, Floats]:
        def error(problem: str, row: int) -> InputError:
            return known.error_in(rows[row:], True, problem)

        won = sides.shares_won(rows["item"], rows["right"], rows["label"], error)
        return data, np.where(np.less(*_items(data, rows)), won, 1 - won)

    def ruling_rows(
        self, data: Comparisons, source: Any, options: ReadOptions
    ) -> list[pd.DataFrame]:
        options = replace(options, left=None, right=None)
        return [_rows(table, options) for table in known.sheets_in(source, options)]

    def with_gold(self, data: Comparisons, source: Any, options: ReadOptions) -> Comparisons:
        """Read gold from a table of pairs and their winners, or of items and their true scores."""
        options = replace(options, left=None, right=None)
        table = known.gold_table(source, data, options)
        if pair_columns(table, options):
            return self.attach_gold(data, _rows(table, options), table, options)
        gold = known.gold_rows(table, data, options).dropna().drop_duplicates(["item", "label"])
        is_skip = known.is_skip(gold["label"], options)
        data, gold = known.with_skips(data, gold["label"][is_skip], "gold label"), gold[~is_skip]
        scores = pd.to_numeric(gold["label"], errors="coerce").to_numpy(float)
        if (is_wrong := np.isnan(scores) | gold["item"].duplicated().to_numpy()).any():
            raise known.error_in(
                gold,
                is_wrong,
                "gold for pairs is one number per item, or else a table with left, right and "
                f"label. Mend it for {preview(gold['item'][is_wrong][:1])}.",
            )
        data = data.without_gold()
        data = data if data.entries is None else _over_all_prompts(data)
        score = np.append(scores, np.nan)[locate(data.items, pd.Index(gold["item"].tolist()))]
        gap = score[data.pairs.first] - score[data.pairs.second]
        if not (differs := np.abs(gap) > 0).any():
            unused = f"No gold was used: {table.name} orders no pair that was compared."
            return data.with_warnings(unused)
        data = data.with_units(data.unit_ids(differs))
        return replace(data.with_gold(np.where(differs, gap > 0, np.nan)), gold_is_implied=True)

    def with_export_gold(
        self, data: Comparisons, gold: pd.DataFrame, options: ReadOptions
    ) -> Comparisons:
        """Each `gold` is the right item, with the left one's share and any prompt."""
        right, won, prompt = (pd.Series(own, gold.index) for own in zip(*gold["gold"], strict=True))
        winner = gold["item"].astype(object).where(won > 0.5, right).mask(won == 0.5, TIE)
        gold = gold.assign(right=right, prompt=prompt, gold=winner)
        return super().with_export_gold(data, gold, options)


def _over_all_prompts(data: Comparisons) -> Comparisons:
    return data.over_all_prompts().with_warnings(
        "The known answers name no prompt, so they are taken for verdicts on two items over all "
        "prompts. If each is about one prompt, give them a column 'prompt'."
    )


def _items(data: Comparisons, rows: pd.DataFrame) -> list[Ints]:
    return [known.locate_resaved(rows[side], data.items) for side in ("item", "right")]


def _rows(table: Table, options: ReadOptions) -> pd.DataFrame:
    if not (own := pair_columns(table, options)):
        raise table.error("rulings on pairs need the columns left and right. Use this job's sheet.")
    pair, names = (own["left"], own["right"]), (options.label, "label", options.question, *WINNERS)
    called = [c for name in names for c in columns.matching(table.columns, name)]
    found = own.get("label"), known.column_called(table, "ruling"), table.find("gold"), *called
    if (column := next(filter(None, found), None) or table.find("label", besides=pair)) is None:
        raise table.error("there is no column 'ruling' or 'label' that says which item is better.")
    given = *(table.ids(name, "item") for name in pair), table.trimmed(column)
    left, right, label = (known.unguarded(column, table) for column in given)
    cells = {"item": left, "right": right, "label": label}
    if on := _prompt_columns(table, options):
        cells["prompt"] = known.unguarded(table.joined_ids(on, "prompt", needed=False), table)
    return known.rows_of(table, **cells)


def _prompt_columns(table: Table, options: ReadOptions) -> list[Any]:
    """A sheet has its own. Any other table has those of the annotations, or one of a usual name."""
    if known.column_called(table, "drawn_from") is not None:
        return columns.matching(table.columns, "prompt")
    asked = [
        c for c in columns.listed(options.prompt or None) if columns.matching(table.columns, c)
    ]
    among = [c for c in table.columns if asked or c != known.column_called(table, "question")]
    return prompt_columns(among, replace(options, prompt=asked)).get("prompt", [])
