"""Known answers: which of them teach the model, which measure it, and which only fix their unit."""

from dataclasses import replace
from typing import Any

from annotrust.analysis.measure import Measure
from annotrust.analysis.randomness import Selection, find_selection
from annotrust.core.errors import plural
from annotrust.core.responses import R
from annotrust.core.rulings import Rulings


def with_evaluation_sample(blind: Measure[R, Any]) -> R:
    """The data of a fit that saw no known answer, with each of those in its proper place.

    Afterwards `gold` has what a fit may learn from, `rulings` what it may not, and
    `rulings.sample` what measures the result.
    """
    data, alerts = blind.data, []
    gold, drawn = data.has_gold & ~data.sampled, data.sampled
    n_drawn, n_ruled = len(data.rulings.sample), int(drawn.sum())
    teaching, measuring = gold | drawn, drawn | (gold & data.is_known & data.gold_can_measure)
    if n_ruled and (how := find_selection(blind, drawn, n_drawn - n_ruled)):
        alerts.append(
            f"The {plural(n_ruled, 'ruling')} whose purpose is sample cannot be a random "
            f"sample: {how.sign}. They fix their own {data.UNIT}s and measure nothing. Rule on "
            "every sample row of the sheet and keep it, also where the suggestion is right."
        )
        teaching, measuring = teaching & (~drawn | blind.needs_gold), measuring & ~drawn
    elif n_drawn > n_ruled:
        alerts.append(
            f"Of {plural(n_drawn, data.UNIT)} in the sample, {n_drawn - n_ruled:,} got no ruling. "
            "They may have been skipped for being hard, so the interval allows for them all to be "
            "wrong. Rule on them too, or delete those that you never reached."
        )
    if gold.any() and (how := find_selection(blind, gold, None)):
        how = how._replace(misleads=how.misleads and not blind.needs_gold)
        alerts.append(_gold_alert(int(gold.sum()), how, data.UNIT))
        teaching, measuring = teaching & ~(gold & how.misleads), measuring & ~gold

    ruled = data.is_ruled | (data.has_gold & ~teaching)
    rulings = Rulings(
        units=data.unit_ids(ruled),
        values=data.known[ruled],
        sample=data.unit_ids(measuring),
        n_skipped=n_drawn - n_ruled,
        alerts=tuple(alerts),
    )
    return replace(data.with_gold_of(teaching), rulings=rulings)


def _gold_alert(count: int, how: Selection, unit: str) -> str:
    found = f"The {plural(count, 'gold label')} cannot be a random sample: {how.sign}."
    if not how.misleads:
        return (
            f"{found} The fit learns from them, but they do not measure its accuracy. "
            "`annotrust review` draws a sample that does."
        )
    return (
        f"{found} They were treated as rulings, which fix their own {unit}s and say nothing about "
        "the rest. Pass such answers as rulings (--rulings); `annotrust review` draws a sample."
    )
