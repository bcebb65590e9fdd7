"""`PairResult`: a score and a rank per item, and a winner per pair."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from annotrust.core.arrays import Floats, Ints
from annotrust.core.comparisons import Comparisons, PairFit, mean_sigmoid
from annotrust.core.errors import SettingError, plural, preview
from annotrust.core.ids import locate
from annotrust.kinds.pair import order
from annotrust.kinds.pair.audit import PairAuditor
from annotrust.kinds.pair.measure import PairMeasure
from annotrust.pipeline.results import Result


class PairResult(Result[Comparisons, PairFit, PairMeasure]):
    """A score and a rank per item, a winner per pair, and each annotator's skill and side bias."""

    measure_type, auditor_type = PairMeasure, PairAuditor

    def final_answers(self) -> Floats:
        return self.fit.score

    def item_table(self) -> pd.DataFrame:
        data, fit = self.data, self.fit
        columns = {"score": fit.score, "low": fit.low, "high": fit.high, **self._ranks}
        columns |= {"group": fit.group + 1, "n_annotations": data.n_compared}
        return pd.DataFrame({**columns, "win_rate": data.win_rate}, index=data.items.copy())

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Per pair that was compared: the `winner`, and the `confidence` that it is the better."""
        return self.pair_table()

    def pair_table(self) -> pd.DataFrame:
        data, (first, second, pair, *_) = self.data, self.data.pairs
        counts = {"left_votes": 1, "ties": 0.5, "right_votes": 0}
        ids = data.id_columns(np.arange(data.n_units))
        return pd.DataFrame(
            {
                **{side: ids.pop(side) for side in ("left", "right")},
                "winner": data.winners(first, second, self.measure.final(slice(None))),
                "confidence": self.measure.confidence,
                **{
                    name: np.bincount(pair[data.first_won == share], minlength=len(first))
                    for name, share in counts.items()
                },
                **ids,
            }
        )

    def win_probability(self, left: Any, right: Any, *, annotator: Any = None) -> Any:
        """The chance that `left` wins one more comparison with `right`, a tie being half a win.

        It is for a typical annotator without a side bias, unless one is named. Each argument is an
        id or a list of them. The chance is NaN for items that no chain of comparisons links.
        """
        gap, variance = self.fit.gap(self._codes(left), self._codes(right))
        if annotator is not None:
            habits = self.model.parameters_for(_listed(annotator))
            skill, unknown = habits["skill"], habits["skill_variance"]
            variance = skill**2 * variance + unknown * (gap**2 + variance)
            gap, variance = (
                skill * gap + habits["side_bias"],
                variance + habits["side_bias_variance"],
            )
        return _as_given(mean_sigmoid(gap, variance), left, right, annotator)

    def lead_probability(self, left: Any, right: Any) -> Any:
        """The chance that `left` truly has the higher score. It nears 0 or 1 as answers come in."""
        gap, variance = self.fit.gap(self._codes(left), self._codes(right))
        return _as_given(special.ndtr(gap / np.sqrt(variance)), left, right)

    def tables(self) -> dict[str, Callable[[], pd.DataFrame]]:
        return super().tables() | {"pairs": self.pair_table}

    def own_facts(self) -> dict[str, Any]:
        data = self.data
        measured = np.sum(data.known[data.sampled] != 0.5) * (self.quality.basis == "sample")
        return {
            "n_pairs": data.n_units,
            "n_groups": len(order.group_sizes(data, self.fit)),
            "n_ties": np.sum(data.won == 0.5),
            "accuracy": {"n_pairs": measured},
            "warnings": self._unlinked(),
        }

    @cached_property
    def _ranks(self) -> dict[str, Any]:
        return order.ranks(self.fit)

    def _unlinked(self) -> list[str]:
        data, sizes, warnings = self.data, order.group_sizes(self.data, self.fit), []
        if len(sizes) > 1:
            warnings.append(
                f"The items fall into {len(sizes):,} groups that were never compared with each "
                f"other, of which the largest has {sizes[0]:,}. Scores and ranks hold only within "
                "a group."
            )
        if len(alone := data.items[self.fit.group >= len(sizes)]):
            count = plural(len(alone), "item")
            warnings.append(
                f"There is no rank for {count} that nobody compared: {preview(alone, 3)}."
            )
        return warnings

    def _codes(self, items: Any) -> Ints:
        codes = locate(ids := _listed(items), self.data.items)
        if (codes < 0).any():
            known = preview(self.data.items)
            raise SettingError(
                f"There is no item {preview(ids[codes < 0])}. The items are {known}."
            )
        return codes


def _is_several(ids: Any) -> bool:
    return pd.api.types.is_list_like(ids) and not isinstance(ids, tuple)


def _listed(ids: Any) -> pd.Index:
    return pd.Index(ids if _is_several(ids) else [ids], tupleize_cols=False)


def _as_given(values: Floats, *arguments: Any) -> Any:
    return values if any(map(_is_several, arguments)) else float(values[0])
