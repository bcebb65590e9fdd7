"""From intervals to flags, each with the evidence in a sentence.

People's pay hangs on a flag, so each needs a whole interval to be on the wrong side of a fixed
line. How the other annotators did never matters.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from annotrust.analysis.audit.intervals import Accuracy
from annotrust.analysis.audit.profiles import Profile, profiles
from annotrust.analysis.audit.referee import Referee
from annotrust.core.errors import plural

MIN_CHECKED = 10
MAX_WIDTH = 0.5  # A wider interval says too little for any flag.
SPAMMER_SKILL = 1 / 3
LOWEST_SPAM_LINE = 0.1
EXPERT_SKILL = 0.5
BIAS = 0.1
Z = 1.96
Z_STRICT = 3.09  # One in a thousand, for lines that blameless annotators stand right on.

Finding = tuple[str, str]


@dataclass(frozen=True, eq=False, kw_only=True)
class Case:
    """The evidence on every annotator."""

    referee: Referee
    accuracy: Accuracy
    copies: pd.DataFrame
    annotators: pd.Index
    classes: pd.Index

    def findings(self) -> Iterator[Finding]:
        """A flag and a reason per annotator."""
        only_rules = bool(self.referee.one_class.all())
        for j, profile in enumerate(profiles(self.referee, self.accuracy)):
            yield self._too_few(profile, only_rules) or self._verdict(j, profile)

    def _too_few(self, p: Profile, only_rules: bool) -> Finding | None:
        if p.n_checked == 0:
            return "too-few", "No other annotator or gold label overlaps with their items."
        if len(self.classes) == 1:
            return "too-few", "Only one class was ever given, so no label could be wrong."
        if p.n_checked < MIN_CHECKED or p.high - p.low > MAX_WIDTH:
            return "too-few", f"{_accuracy(p)}: too little evidence to judge."
        if only_rules and not _is_selective(p):
            return "too-few", f"{_accuracy(p)}, but everyone gives one class only."
        return None

    def _verdict(self, j: int, p: Profile) -> Finding:
        found, guessing = _accuracy(p), f"guessing would give {p.chance:.0%}"
        if _is_selective(p):
            return "ok", f"{found}. Gives one class only, but picks the items that it fits."
        if p.skill + Z_STRICT * p.skill_error < 0:
            return "adversarial", f"{found}, while {guessing}: their errors are systematic."
        if j in self._copied:
            return "copier", f"{self._copied[j]} {found}."
        habit = self._habit(p) if p.excess - Z * p.excess_error > BIAS else ""
        if p.skill + Z * p.skill_error < _spam_line(p) and p.best_class_skill < EXPERT_SKILL:
            return "spammer", f"{found}; {guessing}. {habit}".rstrip()
        if habit:
            return "biased", f"{habit} {found}."
        if p.skill - Z * p.skill_error <= 0:
            return "too-few", f"{found}, and {guessing}: more labels would tell them apart."
        return "ok", f"{found}; {guessing}."

    def _habit(self, p: Profile) -> str:
        return (
            f"Gave '{self.classes[p.favourite]}' on {p.favourite_given:.0%} of items, "
            f"where it is true of about {p.favourite_true:.0%}."
        )

    @cached_property
    def _copied(self) -> dict[int, str]:
        """The evidence against each copier, from the pair with the most shared items."""
        evidence = {}
        for pair in self.copies.sort_values("shared", kind="stable").itertuples():
            for j, other in ((pair.first, pair.second), (pair.second, pair.first)):
                evidence[j] = (
                    f"Gave the same label as {self.annotators[other]} on "
                    f"{1 - pair.differing / pair.shared:.0%} of {int(pair.shared):,} shared items, "
                    f"errors included; working apart would give about {1 - pair.expected:.0%}. "
                    "The labels do not show who copied whom."
                )
        return evidence


def _accuracy(p: Profile) -> str:
    labels = plural(int(p.n_checked), "checked label")
    return f"Right on about {p.accuracy:.0%} ({p.low:.0%} to {p.high:.0%}) of {labels}"


def _spam_line(p: Profile) -> float:
    """Among many classes, a low accuracy can still be far better than guessing."""
    return min(SPAMMER_SKILL, LOWEST_SPAM_LINE + p.chance)


def _is_selective(p: Profile) -> bool:
    """Whether they work like a labelling rule, whose skill lies in when it abstains."""
    return p.selection > Z_STRICT
