"""From intervals to flags, each with the evidence in a sentence.

How the other annotators did can clear someone, but never accuses them.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from annotrust.analysis.audit.auditor import MIN_CHECKED
from annotrust.analysis.audit.terms import COPIER, SPAMMER, TOO_FEW, Flag
from annotrust.core.annotations import Annotations
from annotrust.core.errors import plural
from annotrust.kinds.choice.audit.skill import Profile
from annotrust.methods.copies import Links
from annotrust.stats.intervals import Z_STRICT, Z

FLAGS = {
    "ok": Flag("plain", "Better than guessing, and not biased or copying."),
    "too-few": TOO_FEW,
    "biased": Flag(
        "warn",
        "Gives one class too often. May need retraining.",
        ("favours one class", "favour one class"),
    ),
    "copier": COPIER,
    "spammer": SPAMMER,
    "adversarial": Flag(
        "bad",
        "Worse than guessing. May have swapped classes.",
        ("is systematically wrong", "are systematically wrong"),
    ),
}
MAX_WIDTH = 0.5
"""A wider interval says too little for any flag."""
SPAMMER_SKILL = 1 / 3
"""With two balanced classes, this is 67% right."""
USEFUL_ACCURACY = 0.72
"""Someone who may be right this often is a spammer only if they show no skill at all."""
BEYOND_LUCK = 0.1
"""Among many classes a low accuracy can be far above guessing, so the line is chance plus this."""
EXPERT_SKILL = 0.5
"""Someone who knows one class this well is of use, however they do on the rest."""
BIAS = 0.1
"""The share of their labels by which someone must overuse a class."""
ADD_GOLD = "Only gold can show who is right."


def flag_annotators(
    profiles: Iterable[Profile], links: Links, data: Annotations
) -> tuple[list[str], list[str]]:
    """A flag and a reason per annotator."""
    everyone = list(profiles)
    only_rules = all(p.one_class for p in everyone)
    usual = pd.Series([p.accuracy for p in everyone if p.n_checked >= MIN_CHECKED]).median()
    copies = _closest(links.copies(data.who.kin), data.annotators)
    alike = _closest(links, data.annotators)
    flags, reasons = [], []
    for j, p in enumerate(everyone):
        if reason := _too_little_evidence(p, data.n_classes, only_rules):
            flag = "too-few"
        else:
            flag, reason = _judge(p, usual, data.classes)
        if j in copies and flag != "adversarial":
            flag = "copier"
            remark = "The labels do not show who copied whom."
            if data.who.is_machine[j]:
                remark = "If they are one family, say so in the table of annotators."
            reason = f"{copies[j]} {remark} {_accuracy(p)}."
        elif j in alike and flag in ("spammer", "adversarial") and p.n_gold < MIN_CHECKED:
            flag = "too-few"
            reason = f"Disagrees with most others, but is not guessing. {alike[j]} {ADD_GOLD}"
        elif j in alike:
            reason += f" {alike[j]} Alike models do so too, and it shows no misconduct."
        flags.append(flag)
        reasons.append(reason)
    return flags, reasons


def _too_little_evidence(p: Profile, n_classes: int, only_rules: bool) -> str | None:
    if p.n_checked == 0:
        return "No other annotator or gold label overlaps with their items."
    if n_classes == 1:
        return "Only one class was ever given, so no label could be wrong."
    if p.n_checked < MIN_CHECKED or p.high - p.low > MAX_WIDTH:
        return f"{_accuracy(p)}: too little evidence to judge."
    if only_rules and not _is_selective(p):
        return f"{_accuracy(p)}, but everyone gives one class only."
    return None


def _judge(p: Profile, usual: float, classes: pd.Index) -> tuple[str, str]:
    found, guessing = _accuracy(p), f"guessing would give {p.chance:.0%}"
    if _is_selective(p):
        return "ok", f"{found}. Gives one class only, but picks the items that it fits."
    if p.skill + Z_STRICT * p.skill_error < 0:
        return "adversarial", f"{found}, while {guessing}: their errors are systematic."
    habit = _habit(p, classes) if p.excess - Z * p.excess_error > BIAS else ""
    has_some_skill = p.skill - Z * p.skill_error > 0
    if _is_spammer(p, has_some_skill, usual):
        return "spammer", f"{found}; {guessing}. {habit}".rstrip()
    if habit:
        return "biased", f"{habit} {found}."
    if _has_little_skill(p, SPAMMER_SKILL) and p.low > USEFUL_ACCURACY:
        return "biased", f"Misses most items of the rarer classes. {found}; {guessing}."
    if not has_some_skill:
        return "too-few", f"{found}, and {guessing}: more labels would tell them apart."
    return "ok", f"{found}; {guessing}."


def _is_spammer(p: Profile, has_some_skill: bool, usual: float) -> bool:
    if has_some_skill:
        # On a hard task everyone has little skill, so they must also be below the usual accuracy.
        return _has_little_skill(p, SPAMMER_SKILL) and p.high < min(USEFUL_ACCURACY, usual)
    return _has_little_skill(p, SPAMMER_SKILL if p.high < USEFUL_ACCURACY else SPAMMER_SKILL / 2)


def _has_little_skill(p: Profile, line: float) -> bool:
    line = min(line, p.chance + BEYOND_LUCK)
    return p.skill + Z * p.skill_error < line and p.best_class_skill < EXPERT_SKILL


def _is_selective(p: Profile) -> bool:
    """Whether they work like a labelling rule, whose skill lies in when it abstains."""
    return p.selection > Z_STRICT


def _accuracy(p: Profile) -> str:
    labels = plural(int(p.n_checked), "checked label")
    return (
        f"Right on about {p.accuracy:.0%} ({p.stated_low:.0%} to {p.stated_high:.0%}) of {labels}"
    )


def _habit(p: Profile, classes: pd.Index) -> str:
    return (
        f"Gave '{classes[p.favourite]}' on {p.favourite_given:.0%} of items, "
        f"where it is true of about {p.favourite_true:.0%}."
    )


def _closest(links: Links, annotators: pd.Index) -> dict[int, str]:
    """A sentence for each linked annotator, about the colleague who is most like them."""
    sentences = {}
    for pair in np.argsort(links.likeness, kind="stable"):
        first, second, shared, agreement, expected = (column[pair] for column in links)
        for j, other in ((first, second), (second, first)):
            sentences[int(j)] = (
                f"Gave the same label as {annotators[other]} on {agreement:.0%} of {shared:,} "
                f"shared items, errors included; working apart would give about {expected:.0%}."
            )
    return sentences
