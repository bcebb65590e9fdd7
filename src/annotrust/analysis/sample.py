"""Known answers: which of them teach the model, which measure it, and which only fix their unit."""

from dataclasses import replace
from typing import Any

import numpy as np

from annotrust.analysis.groups import SYSTEM, item_groups
from annotrust.analysis.late_classes import late_classes
from annotrust.analysis.measure import Measure
from annotrust.analysis.randomness import Selection, favours, find_selection
from annotrust.analysis.strata import Draws, Weighed, weigh
from annotrust.core.arrays import Bools
from annotrust.core.errors import plural, preview
from annotrust.core.responses import R, Responses


def with_evaluation_sample(blind: Measure[R, Any], n_units: int) -> R:
    """The data of a fit that saw no known answer, with each of those in its proper place.

    Afterwards `gold` has what a fit may learn from, `rulings` what it may not, and
    `rulings.sample` what measures the result. `n_units` counts any that are held elsewhere too.
    """
    data, alerts = blind.data, []
    gold = data.has_gold & ~data.sampled
    sheets, of_gold = Draws.of_sheets(data), Draws.of_gold(data, gold)
    all_gold = _weigh(data, of_gold, n_units, answered=gold)
    if late := late_classes(data):
        is_old, is_old_gold = (late.predates(draws.frames[:, 2]) for draws in (sheets, of_gold))
        sheets, of_gold = sheets.take(~is_old), of_gold.take(~is_old_gold)
        if (is_old.any() or is_old_gold.any()) and not len(sheets.ids):
            alerts.append(
                f"The sample was ruled on before {preview(data.classes[late.classes])} was among "
                "the classes, so it no longer measures the result. Draw a new one."
            )
    drawn = data.among(sheets.ids) & data.is_known
    teaching, n_drawn, n_ruled = gold | drawn, len(sheets.ids), int(drawn.sum())
    weighed = weigh(data, sheets, n_units)
    if n_ruled and (how := find_selection(blind, drawn, weighed, n_drawn - n_ruled)):
        alerts.append(
            f"The {plural(n_ruled, 'ruling')} whose purpose is sample cannot be a random "
            f"sample: {how.sign}. They fix their own {data.UNIT}s and measure nothing. Rule on "
            "every sample row of the sheet and keep it, also where the suggestion is right."
        )
        teaching, sheets = (
            teaching & (~drawn | blind.needs_gold),
            sheets.take(np.zeros(n_drawn, bool)),
        )
    elif n_drawn > n_ruled:
        alerts.append(
            f"Of {plural(n_drawn, data.UNIT)} in the sample, {n_drawn - n_ruled:,} got no ruling. "
            "They may have been skipped for being hard, so the interval allows for them all to be "
            "wrong. Rule on them too: the next review starts with them."
        )
    gold_measures = data.is_known & data.gold_can_measure
    if gold.any() and (how := find_selection(blind, gold, all_gold, None)):
        how = how._replace(misleads=how.misleads and not blind.needs_gold)
        alerts.append(_gold_alert(int(gold.sum()), how, data.UNIT))
        teaching, gold_measures = teaching & ~(gold & how.misleads), np.zeros_like(gold)
    of_gold = of_gold.take(gold_measures[data.locate_units(of_gold.ids)])

    weights, _, coverage = _weigh(data, sheets + of_gold, n_units)
    ruled = data.is_ruled | (data.has_gold & ~teaching)
    rulings = replace(
        data.rulings,
        units=data.unit_ids(ruled),
        values=data.known[ruled],
        n_offered=data.n_offered[ruled],
        sample=data.unit_ids(weights > 0),
        frames=None,
        coverage=coverage,
        given_gold=data.unit_ids(data.has_gold),
        alerts=tuple(alerts),
    )
    return replace(data.with_gold_of(teaching), rulings=rulings)


def _weigh(data: Responses, draws: Draws, n_units: int, answered: Bools | None = None) -> Weighed:
    """Known answers that are plainly more of some systems stand for each system by itself."""
    weights, covered, _ = weighed = weigh(data, draws, n_units, answered)
    if covered is None or data.has_two_sides or SYSTEM not in data.item_fields:
        return weighed
    system = item_groups(data, SYSTEM, most=np.inf).code
    if favours(system[covered], weights[covered], np.flatnonzero(covered)):
        return weigh(data, draws, n_units, answered, also_by=(SYSTEM,))
    return weighed


def _gold_alert(count: int, how: Selection, unit: str) -> str:
    found = f"The {plural(count, 'gold label')} cannot be a random sample: {how.sign}."
    if not how.misleads:
        return (
            f"{found} The fit learns from them, but they do not measure its accuracy. "
            "A review draws a sample that does."
        )
    return (
        f"{found} They were treated as rulings, which fix their own {unit}s and say nothing about "
        "the rest. Pass such answers as rulings (--rulings). A review draws a random sample."
    )
