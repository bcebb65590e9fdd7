"""How good the final answers are, in words: for the head of a page, and for the terminal."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from annotrust.analysis.measure import Figure
from annotrust.analysis.outcome import Outcome
from annotrust.core.errors import plural
from annotrust.report.wording import percent

TONES = {"met": "good", "not met": "bad", "cannot tell yet": "warn"}


class Verdict(NamedTuple):
    tone: str
    title: str
    advice: str


class Headline(NamedTuple):
    title: str
    basis: str
    """The range around the figure, and what it rests on."""
    verdict: Verdict | None = None


def headline(result: Outcome) -> Headline:
    title, figure = _title(result), result.measure.figure
    banner = None
    if verdict := result.facts["verdict"]:
        target = _target(figure, verdict["target"])
        outcome = verdict["outcome"]
        banner = Verdict(
            TONES[outcome], f"Target of {target} {figure.aim}: {outcome}", verdict["advice"]
        )
    return Headline(title[0].upper() + title[1:], _basis(result), banner)


def has_evidence(result: Outcome) -> bool:
    facts = result.facts[result.measure.figure.key]
    is_supported = facts["basis"] == "sample" or result.measure.can_compare
    return is_supported and facts["estimate"] is not None


def terminal_lines(summary: Mapping[str, Any], figure: Figure, unit: str) -> dict[str, str]:
    """The figure and any verdict, by topic."""
    facts, lines = summary[figure.key], {}
    style = ".1%" if figure.is_share else ".3g"
    if facts["estimate"] is not None:
        value = format(facts["estimate"], style)
        if facts["low"] is not None:
            value += f" ({facts['low']:{style}} to {facts['high']:{style}})"
        lines[figure.title] = (
            f"about {value}, " + _unmeasured(summary["n_unmeasured"], unit)
            if facts["basis"] == "model"
            else f"{value}, measured on {plural(summary['n_sampled'], f'random {unit}')}"
        )
    if verdict := summary["verdict"]:
        target = _target(figure, verdict["target"])
        lines["Target"] = f"{target}: {verdict['outcome']}. {verdict['advice']}"
    return lines


def _unmeasured(count: int, unit: str) -> str:
    later = f"not measured on the {plural(count, unit)} that came after the sample"
    return later if count else "by the model alone; a review measures it"


def _title(result: Outcome) -> str:
    figure, count = result.measure.figure, result.facts[result.measure.figure.count_key]
    facts, answers = result.facts[figure.key], f"the {plural(count, figure.noun)}"
    if result.data.is_known.all():
        return f"Known answers settle {answers}"
    if not count:
        return f"No {figure.noun} was found"
    if not has_evidence(result):
        return f"Nothing here shows how good {answers} {'is' if count == 1 else 'are'}"
    claim = (facts["basis"] == "model" and figure.unmeasured) or figure.claim
    value = f"about {_write(figure, facts['estimate'])}".replace("about >", "over ")
    return str(claim.format(value=value, answers=answers))


def _basis(result: Outcome) -> str:
    figure = result.measure.figure
    facts, advice = (
        result.facts[figure.key],
        "To measure it, rule on a random sample, which a review draws.",
    )
    if result.data.is_known.all():
        return f"Every {result.data.UNIT} has gold or a ruling, which counts as right."
    if facts["estimate"] is None:
        return advice
    model = "the model, which cannot see mistakes that the annotators share"
    if count := result.quality.n_unmeasured:
        model = f"the model for {plural(count, result.data.UNIT)} that came after the sample"
    if facts["low"] is None:
        return f"This rests on {model}. {advice}"
    estimate, low, high = (_write(figure, facts[end]) for end in ("estimate", "low", "high"))
    note = "" if figure.is_share else "That is the root mean square error. "
    if facts["basis"] == "sample":
        sample = plural(result.facts["n_sampled"], "known answer")
        return (
            f"{note}The 90% interval is {low} to {high}, measured on a random sample of {sample}."
        )
    if not has_evidence(result):
        return f"The model assumes {estimate}, in a range of {low} to {high}. {advice}"
    return f"{note}It could be anywhere from {low} to {high}, since this rests on {model}. {advice}"


def _write(figure: Figure, value: float) -> str:
    return (
        percent(value)
        if figure.is_share
        else np.format_float_positional(value, 2, False, False).rstrip(".")
    )


def _target(figure: Figure, target: float) -> str:
    return f"{100 * target:g}%" if figure.is_share else f"{target:g}"
