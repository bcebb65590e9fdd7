"""How good the final answers are, in words: for the head of a page, and for the terminal."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from annotrust.analysis.measure import Figure
from annotrust.analysis.outcome import Outcome
from annotrust.analysis.verdict import review_command
from annotrust.core.errors import plural
from annotrust.core.rounding import rounded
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
    target = (summary["verdict"] or {}).get("target")
    ends = [figure.write(facts[end] or 0, target) for end in ("estimate", "low", "high")]
    if facts["basis"] == "sample" and facts["estimate"] is not None:
        sample = plural(summary["n_sampled"], f"random {unit}")
        lines[figure.title] = "{} ({} to {}), measured on {}".format(*ends, sample)
    elif facts["basis"] == "model":
        lines[figure.title] = f"{_unmeasured(summary, figure, unit)}."
        if facts["estimate"] is not None:
            lines[figure.title] += " It could be anywhere from {1} to {2}.".format(*ends)
        if not summary["verdict"]:  # That has the same advice.
            lines[figure.title] += f" To measure it: {_command(summary)}"
    if verdict := summary["verdict"]:
        lines["Target"] = (
            f"{_target(figure, verdict['target'])}: {verdict['outcome']}. {verdict['advice']}"
        )
    return lines


def _unmeasured(summary: Mapping[str, Any], figure: Figure, unit: str) -> str:
    """Say that nothing is measured, and give the least error that the answers leave room for."""
    facts, count = summary[figure.key], summary[figure.count_key]
    if later := summary["n_unmeasured"]:
        return f"not yet measured on the {plural(later, unit)} that the sample does not cover"
    disagree = any(
        value is not None and value < 1 - 1e-9 for value in summary["agreement"].values()
    )
    if facts["estimate"] is None or not disagree:
        return "not yet measured"
    if figure.is_error:
        least = f"an error of at least {_write(figure, facts['low'])}"
    elif errors := int(count * (1 - facts["high"])):
        least = f"at least {plural(errors, 'error')} in {plural(count, figure.noun)}"
    else:
        return "not yet measured"
    return f"not yet measured; disagreement alone suggests {least}"


def _command(summary: Mapping[str, Any]) -> str:
    return review_command(sample=summary["first_sample"])


def _title(result: Outcome) -> str:
    figure, count = result.measure.figure, result.facts[result.measure.figure.count_key]
    facts, answers = result.facts[figure.key], f"the {plural(count, figure.noun)}"
    if result.data.is_known.all():
        return f"Known answers settle {answers}"
    if not count:
        return f"No {figure.noun} was found"
    if not has_evidence(result):
        verb = "is" if count == 1 else "are"
        return f"Not yet measured; nothing here shows how good {answers} {verb}"
    if facts["basis"] == "model":
        return _unmeasured(result.facts, figure, result.data.UNIT)
    written = _write(figure, facts["estimate"], result.thresholds.target)
    value = f"about {written}".replace("about >", "over ")
    return str(figure.claim.format(value=value, answers=answers))


def _basis(result: Outcome) -> str:
    figure = result.measure.figure
    facts = result.facts[figure.key]
    advice = f"To measure it, rule on a random sample: {_command(result.facts)}"
    if result.data.is_known.all():
        return f"Every {result.data.UNIT} has gold or a ruling, which counts as right."
    if facts["estimate"] is None:
        return advice
    estimate, low, high = (
        _write(figure, facts[end], result.thresholds.target) for end in ("estimate", "low", "high")
    )
    note = f"{figure.note} ".lstrip()
    if facts["basis"] == "sample":
        sample = plural(result.facts["n_sampled"], "known answer")
        return (
            f"{note}The 90% interval is {low} to {high}, measured on a random sample of {sample}."
        )
    return (
        f"{note}{figure.title} could be anywhere from {low} to {high}, since the answers cannot "
        f"show the errors that annotators share. The model's guess is {estimate}. {advice}"
    )


def _write(figure: Figure, value: float, target: float | None = None) -> str:
    if not figure.is_error:
        return percent(value, *figure.lines(target)["under"])
    scale, sign = (100, "%") if figure.is_share else (1, "f")
    decimals = max(1 - int(np.floor(np.log10(scale * value or 10))), 0)
    return rounded(value, f".{decimals}{sign}", **figure.lines(target))


def _target(figure: Figure, target: float) -> str:
    return f"{100 * target:g}%" if figure.is_share else f"{target:g}"
